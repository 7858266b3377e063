"""Turns gradients into changes of the weights."""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array

from mjenv_agents.networks.network import Weights

Learner = tuple[Weights, Any]  # with the optimiser's state

_NARROWEST_MATRIX = 16  # Anything narrower is a head, which is left to Adam.
_ADAMS_SIZE, _WEIGHT_DECAY = 0.2, 0.02


def learned(weights: Weights) -> Weights:
    """The part of a module's variables that is trained. Its other collections stay as they are."""
    return {"params": weights["params"]}


@dataclass(frozen=True)
class Optimiser:
    """Adam or Muon with clipping, or a user's `own`, which brings its learning rate with it."""

    max_grad_norm: float
    own: optax.GradientTransformation | None = None
    name: str = "adam"

    @property
    def _steps(self) -> optax.GradientTransformation:
        steps = optax.scale_by_adam(b2=0.99, eps=1e-5)
        if self.name == "muon":
            steps = optax.partition({"muon": _muon(), "adam": steps}, _labels)
        return self.own or optax.chain(optax.clip_by_global_norm(self.max_grad_norm), steps)

    def init(self, weights: Weights) -> Any:
        return self._steps.init(learned(weights))

    def update(
        self, weights: Weights, state: Any, gradients: Weights, learning_rate: Array | float
    ) -> Learner:
        changes, state = self._steps.update(gradients, state, learned(weights))
        if self.own is None:
            changes = jax.tree.map(lambda change: -learning_rate * change, changes)
        return weights | optax.apply_updates(learned(weights), changes), state


def _labels(weights: Weights) -> Any:
    def label(x: Array) -> str:
        return "muon" if x.ndim == 2 and min(x.shape) >= _NARROWEST_MATRIX else "adam"

    return jax.tree.map(label, weights)


def _muon() -> optax.GradientTransformation:
    """Orthogonalises each matrix's momentum, and scales it to the size of Adam's steps.

    The matrices are padded with zeros into one stack, which spares a GPU hundreds of kernels.
    """
    axes = optax.contrib.MuonDimensionNumbers(1, 2)
    orthogonalise = optax.contrib.scale_by_muon(weight_dimension_numbers=axes)

    def stacked(matrices: Any) -> Array:
        wide = [x.T if len(x) > len(x.T) else x for x in jax.tree.leaves(matrices)]
        shape = [max((x.shape[axis] for x in wide), default=1) for axis in (0, 1)]
        stack = jnp.zeros((len(wide), *shape), jnp.float32)
        for place, x in enumerate(wide):
            stack = stack.at[place, : len(x), : len(x.T)].set(x)
        return stack

    def update(gradients: Any, state: Any, weights: Any) -> tuple[Any, Any]:
        stack, state = orthogonalise.update(stacked(gradients), state)
        layers = iter(stack)

        def change(old: Array) -> Array:
            short, long = sorted(old.shape)
            x = next(layers)[:short, :long] * _ADAMS_SIZE * long**0.5
            return (x if len(old) == short else x.T) + _WEIGHT_DECAY * old

        return jax.tree.map(change, weights), state

    return optax.GradientTransformation(lambda x: orthogonalise.init(stacked(x)), update)
