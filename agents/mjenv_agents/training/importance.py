"""Picks the decisions that have most to teach, so that the update can skip the rest."""

import jax
import jax.numpy as jnp
from jax import Array

from mjenv_agents.training.losses import Minibatch, centred_advantage, scale_of

_ROUNDS = 4


def importance_sample(played: Minibatch, share: float, key: Array) -> Minibatch:
    """Keeps about this `share` of the decisions, each by a chance that grows with its gradient.

    That is large where the advantage is, and where the action was unlikely. A decision that is kept
    weighs the inverse of its chance, so the gradient's expectation stays the same.
    """
    scale = scale_of(played.advantage, played.weight)
    surprise = 1.25 - jnp.exp(played.decisions.log_probability)
    size = jnp.abs(centred_advantage(played, scale)) / scale.std + 0.2
    if played.luck is not None:  # The critic still learns from the whole advantage.
        size += 0.4 * jnp.abs(played.advantage) / scale.std
    chance = jnp.where(played.counts, surprise * size, 0)
    for _ in range(_ROUNDS):  # What a chance loses by stopping at 1 is shared among the others.
        chance = jnp.minimum(chance * share * scale.decisions / (chance.sum() + 1e-6), 1)
    is_kept = jax.random.uniform(key, chance.shape, jnp.float32) < chance
    return played._replace(weight=jnp.where(is_kept, played.weight / chance, 0))
