"""Advantages in a game where turns do not alternate and rewards come on others' turns."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike


class _Ahead(NamedTuple):
    """What follows a point in time, up to each player's next decision. All are [player]."""

    rewards: Array  # earned on the way there
    value: Array  # of that decision; zero if the episode ends first
    advantage: Array  # likewise
    is_known: Array  # the decision, or the episode's end, lies inside the rollout


def gae(
    players: Array,
    values: Array,
    rewards: Array,
    ends: Array,
    discount: ArrayLike,
    gae_lambda: ArrayLike,
) -> tuple[Array, Array]:
    """Generalised advantage estimates along each player's own decisions, for one table.

    At step t, `players[t]` decided with the estimate `values[t]`; everyone then got
    `rewards[t, player]`, and `ends[t]` says whether that closed the episode. A player of -1
    marks a step without a choice, which is no decision: its rewards go to the one before.

    Also returns which steps have an estimate. A player's last decision in an unfinished episode
    has none, and serves only as the target of the one before.
    """
    nothing = jnp.zeros_like(rewards[0])
    everyone = jnp.arange(len(nothing))

    def step_back(ahead: _Ahead, step: tuple[Array, ...]) -> tuple[_Ahead, tuple[Array, Array]]:
        player, value, reward, end = step
        earned = ahead.rewards * ~end + reward
        later = (ahead.value + gae_lambda * ahead.advantage) * ~end
        is_known = ahead.is_known | end
        advantage = (earned + discount * later - value) * is_known
        decides = everyone == player
        before = _Ahead(
            rewards=earned * ~decides,
            value=jnp.where(decides, value, ahead.value * ~end),
            advantage=jnp.where(decides, advantage, ahead.advantage * ~end),
            is_known=is_known | decides,
        )
        return before, (advantage[player], is_known[player] & (player >= 0))

    start = _Ahead(nothing, nothing, nothing, nothing != 0)
    return lax.scan(step_back, start, (players, values, rewards, ends), reverse=True)[1]
