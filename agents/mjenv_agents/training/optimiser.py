"""Turns gradients into changes of the weights."""

from dataclasses import dataclass
from typing import Any

import jax
import optax
from jax import Array

from mjenv_agents.networks.network import Weights


def learned(weights: Weights) -> Weights:
    """The part of a module's variables that is trained. Its other collections stay as they are."""
    return {"params": weights["params"]}


@dataclass(frozen=True)
class Optimiser:
    """Adam with clipping, or a user's `own`, which brings its learning rate with it."""

    max_grad_norm: float
    own: optax.GradientTransformation | None

    @property
    def _steps(self) -> optax.GradientTransformation:
        clip = optax.clip_by_global_norm(self.max_grad_norm)
        return self.own or optax.chain(clip, optax.scale_by_adam(b2=0.99, eps=1e-5))

    def init(self, weights: Weights) -> Any:
        return self._steps.init(learned(weights))

    def update(
        self, weights: Weights, state: Any, gradients: Weights, learning_rate: Array | float
    ) -> tuple[Weights, Any]:
        changes, state = self._steps.update(gradients, state, learned(weights))
        if self.own is None:
            changes = jax.tree.map(lambda change: -learning_rate * change, changes)
        return weights | optax.apply_updates(learned(weights), changes), state
