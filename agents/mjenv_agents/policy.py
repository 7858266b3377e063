"""What an agent is, and the simplest one."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from mjenv._tracing import usual_promotion
from mjenv._util.validation import InputError
from mjenv.wrappers.policies import constant

# (observation, legal_action_mask, key) -> action, for one table. See `mjenv.wrappers.policies`.
Policy = Callable[..., Any]


@usual_promotion()
def sample(weights: Array, key: Array) -> Array:
    """An index along the last axis, in proportion to `weights`. One random number a row."""
    so_far = jnp.cumsum(weights, axis=-1, dtype=jnp.float32)
    point = jax.random.uniform(key, (*weights.shape[:-1], 1), jnp.float32) * so_far[..., -1:]
    # Rounding may move a sum by a hair, so ask for a positive weight as well.
    is_past = (so_far >= point) & (weights > 0)
    chosen = jnp.where(is_past.any(-1), jnp.argmax(is_past, -1), jnp.argmax(weights, -1))
    return chosen.astype(jnp.int32)


@constant
def random_policy(observation: Array, mask: Array, key: Array) -> Array:
    return sample(mask, key)


@usual_promotion()
def best_legal(preferences: Array, mask: Array) -> Array:
    return jnp.argmax(jnp.where(mask, preferences, -jnp.inf)).astype(jnp.int32)


def seed_key(seed: int) -> Array:
    if not 0 <= seed < 2**32:
        raise InputError(f"seed must be between 0 and {2**32 - 1}, not {seed}")
    return jax.random.PRNGKey(seed)
