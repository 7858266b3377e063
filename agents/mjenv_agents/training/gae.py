"""Advantages in a game where turns do not alternate and rewards come on others' turns."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from mjenv._arrays import sum_of
from mjenv._tracing import usual_promotion
from mjenv._util.validation import require
from mjenv.wrappers.rollout import Transition


class _Ahead(NamedTuple):
    """What follows a point in time, up to each player's next decision. All are [player]."""

    rewards: Array  # earned on the way there
    value: Array  # of that decision; zero if the episode ends first
    advantage: Array  # likewise
    is_known: Array  # the decision, or the episode's end, lies inside the rollout


def advantages(
    steps: Transition, values: ArrayLike, discount: ArrayLike = 1.0, gae_lambda: ArrayLike = 0.5
) -> tuple[Array, Array]:
    """Computes generalised advantage estimates along each player's own decisions.

    A decision earns all that its player gets until their next one. A step with one legal action is
    no decision. With a `gae_lambda` of 1, `advantage + values` is the Monte Carlo return, and where
    the rollout cuts an episode short, the value of the player's last decision stands for the rest.

    Args:
        steps: A `Transition` of `[step, table]`, as from `mjenv.rollout`. Its `observation` and
            `action` are not read.
        values: `float32[step, table]`, what the player who acts expects at each step.
        discount: From one of a player's decisions to their next.
        gae_lambda: From 0, which trusts the next value, to 1, which trusts the rewards.

    Returns:
        `advantage` as `float32[step, table]`, and `is_known`, which marks where there is one: not
        at a step without a choice, nor at a player's last decision in an unfinished episode.

    Example:
        >>> env = mjenv.make("sparrow_mahjong")
        >>> agent = mjenv_agents.load("ppo", env, temperature=1.0)
        >>> states = jax.vmap(env.init)(jax.random.split(jax.random.key(0), 6))
        >>> _, steps = mjenv.rollout(env, agent, steps=32)(states, jax.random.key(1))
        >>> values = jax.jit(jax.vmap(jax.vmap(agent.value)))(steps.observation)
        >>> advantage, is_known = mjenv_agents.advantages(steps, values)
        >>> advantage.shape
        (32, 6)
    """
    shape, found = jnp.shape(steps.current_player), jnp.shape(values)
    require(len(shape) == 2, f"advantages takes steps of [step, table], not of {shape}")
    require(found == shape, f"values must have the steps' shape {shape}, not {found}")
    with usual_promotion():
        deciders = jnp.where(sum_of(steps.legal_action_mask) > 1, steps.current_player, -1)
        arrays = deciders, jnp.float32(values), jnp.float32(steps.rewards), steps.terminated
        return jax.vmap(partial(gae, discount=discount, gae_lambda=gae_lambda), 1, 1)(*arrays)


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
