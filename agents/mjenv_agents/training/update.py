"""Learns from one iteration's decisions, a minibatch at a time."""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from mjenv._arrays import i32, iota, u32
from mjenv._devices.sharding import TABLES
from mjenv._ops import once, with_plain_products
from mjenv._util.validation import require
from mjenv.wrappers.policies import Memories
from mjenv_agents.networks.network import Network, Weights
from mjenv_agents.training.config import Config
from mjenv_agents.training.decisions import apply_to_batch
from mjenv_agents.training.losses import Metrics, Minibatch, Scale, loss, scale_of
from mjenv_agents.training.optimiser import Learner, Optimiser, learned
from mjenv_agents.training.schedule import Hyperparameters

_PART = 144  # So many decisions fit a core's cache. A power of two would crowd its lines.


@dataclass(frozen=True)
class Update:
    network: Network
    config: Config
    optimiser: Optimiser
    devices: int
    on_cpu: bool

    def __post_init__(self) -> None:
        enough = "minibatches leave no decisions for each device"
        if self.network.is_recurrent:
            enough = (
                "a recurrent network learns from whole tables: minibatches x devices is too many"
            )
        require(self._size > 0, enough)

    @property
    def _size(self) -> int:
        """The decisions in a device's minibatch, or its tables if the network is recurrent."""
        config, shares = self.config, self.config.minibatches * self.devices
        if self.network.is_recurrent:
            return config.tables // shares
        # Against others, only the learner's share counts.
        seats = 1 if config.opponent == "self" else self.network.env.num_players
        return int(config.steps_per_iteration * config.learned_share) // (shares * seats)

    def improve(
        self,
        learner: Learner,
        reference: Weights | None,
        hyper: Hyperparameters,
        played: Minibatch,
        memories: Memories,
        key: Array,
    ) -> tuple[Learner, Metrics]:
        """Learns from `played` of [step, table], before which the seats had these `memories`."""
        is_recurrent = self.network.is_recurrent
        data = played if is_recurrent else jax.tree.map(lambda x: lax.collapse(x, 0, 2), played)

        def gradients(weights: Weights, rows: Array, scale: Scale, is_new: Any = True) -> Any:
            part = jax.tree.map(lambda x: _take(x, rows, int(is_recurrent)), data)
            part = part._replace(weight=jnp.where(is_new, part.weight, 0))
            seen = part.positions, jax.tree.map(lambda x: _take(x, rows, 0), memories)
            theirs = None if reference is None else apply_to_batch(self.network, reference, *seen)

            def of(trained: Weights) -> tuple[Array, Metrics]:
                found = apply_to_batch(self.network, weights | trained, *seen)
                return loss(found, theirs, part, scale, hyper)

            differentiate = jax.grad(of, has_aux=True)
            if self.on_cpu:
                return with_plain_products(differentiate, learned(weights))
            return differentiate(learned(weights))

        def update(learner: Learner, rows: Array) -> tuple[Learner, Metrics]:
            advantage, weight = (
                _take(x, rows, int(is_recurrent)) for x in (data.advantage, data.weight)
            )
            scale = scale_of(advantage, weight)
            if self.on_cpu and not is_recurrent and len(rows) > _PART:
                found = _in_parts(
                    lambda *part: gradients(learner[0], part[0], scale, part[1]), rows, weight > 0
                )
            else:
                found = gradients(learner[0], rows, scale)
            changes, metrics = lax.pmean(found, TABLES)
            return self.optimiser.update(*learner, changes, hyper.learning_rate), metrics

        is_useful = data.counts.any(0) if is_recurrent else data.counts
        epochs = jax.vmap(self._minibatches, (None, 0))(
            is_useful, jax.random.split(key, self.config.epochs)
        )
        learner, metrics = lax.scan(update, learner, lax.collapse(epochs, 0, 2))
        return learner, jax.tree.map(jnp.mean, metrics)

    def _minibatches(self, is_useful: Array, key: Array) -> Array:
        """Shuffles rows into int32[minibatch, place]: the useful ones, then any to fill up."""
        minibatches = self.config.minibatches
        # Each row's index goes in the low bits of its random key. That sorts faster than pairs do.
        numbers = np.uint32((1 << (len(is_useful) - 1).bit_length()) - 1)
        sort_keys = jax.random.bits(key, is_useful.shape, jnp.uint32) >> 1 & ~numbers
        sort_keys |= u32(~is_useful) << 31 | u32(iota(len(is_useful)))
        order = i32(lax.sort(sort_keys, is_stable=False) & numbers)
        return order[: minibatches * self._size].reshape(-1, minibatches).T


def _take(x: Array, rows: Array, axis: int) -> Array:
    index: Any = *[slice(None)] * axis, rows
    shape = (*x.shape[:axis], len(rows), *x.shape[axis + 1 :])
    x = x.reshape(*x.shape[: axis + 1], -1)
    taken = x.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)
    return (once(taken) if jnp.issubdtype(x.dtype, jnp.integer) else taken).reshape(shape)


def _in_parts(compute: Any, rows: Array, counts: Array) -> Any:
    """Sums `compute(some rows, which are real)` over parts, up to the last one that counts."""
    parts = jnp.pad(rows, (0, -len(rows) % _PART)).reshape(-1, _PART)
    is_real = jnp.arange(parts.size).reshape(parts.shape) < len(rows)

    def add(index: Array, total: Any) -> Any:
        return jax.tree.map(jnp.add, total, compute(parts[index], is_real[index]))

    nothing = jax.tree.map(jnp.zeros_like, jax.eval_shape(compute, parts[0], is_real[0]))
    return lax.fori_loop(0, -(-counts.sum() // _PART), add, nothing)
