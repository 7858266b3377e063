"""Every seat at many tables, for a learner that works in NumPy."""

from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from mjenv._tracing import usual_promotion
from mjenv._util.validation import require
from mjenv.env import internals
from mjenv.env.env import Env
from mjenv.env.forks import refuse_fork
from mjenv.env.state import State
from mjenv.wrappers import stepping
from mjenv.wrappers.reset import auto_reset


class Turn(NamedTuple):
    """The next decision at each table, and what the last step earned, as NumPy arrays.

    Attributes:
        observation: `bool[table, kind, plane]`, what the current player may know.
        legal_action_mask: `bool[table, action]`, what they may do.
        current_player: `int32[table]`, who they are.
        rewards: `float32[table, player]`, what the last step earned each player.
        terminated: `bool[table]`, whether it ended an episode. The first three fields then belong
            to the next one.
    """

    observation: Any
    legal_action_mask: Any
    current_player: Any
    rewards: Any
    terminated: Any


class SelfPlayEnv:
    """Many tables at which you take every seat, as `to_self_play` gives them."""

    def __init__(self, env: Env, num_envs: int) -> None:
        self.env, self.num_envs = env, stepping.checked_count(num_envs)
        self._rng, self._tables = np.random.default_rng(), tuple[Any, ...]()

    def reset(self, seed: int | None = None) -> Turn:
        """Begins an episode at every table. The same seed and actions give the same games."""
        refuse_fork()
        self._rng = self._rng if seed is None else np.random.default_rng(seed)
        return self._show(*_start(self.env, self.num_envs, stepping.next_key(self._rng)))

    def step(self, actions: Any) -> Turn:
        """Plays an action at each table, from `int[table]`, and restarts the episodes that end."""
        require(self._tables, "call reset() first")
        actions = stepping.as_actions(actions, self.num_envs, self.env.num_actions)
        return self._show(*_step(self.env, *self._tables, actions))

    @property
    def state(self) -> State:
        """The batch of states, for `env.outcome`, pictures or a critic's `env.observe_hidden`."""
        require(self._tables, "call reset() first")
        return _observed(self.env, self._tables[0])

    def _show(self, tables: tuple[State, Array], turn: Turn) -> Turn:
        self._tables = tables
        return Turn(stepping.handed_over(turn.observation), *map(np.array, turn[1:]))


def to_self_play(env: Env, num_envs: int = 1024) -> SelfPlayEnv:
    """Wraps every seat at many tables, with NumPy arrays in and out.

    Args:
        env: The game.
        num_envs: The number of tables.

    Returns:
        A `SelfPlayEnv`, whose `reset(seed)` and `step(actions)` each give a `Turn`.

    Example:
        >>> tables = mjenv.to_self_play(mjenv.make("sparrow_mahjong"), num_envs=8)
        >>> turn = tables.reset(seed=0)
        >>> tables.step(turn.legal_action_mask.argmax(-1)).rewards.shape
        (8, 3)
    """
    return SelfPlayEnv(env, num_envs)


def _parted(states: State, key: Array) -> tuple[tuple[State, Array], Turn]:
    return (internals.unobserved(states), key), Turn(*(getattr(states, x) for x in Turn._fields))


@partial(jax.jit, static_argnums=0)
@usual_promotion()
def _observed(env: Env, states: State) -> State:
    return jax.vmap(partial(internals.observed, env))(states)


def _keys(words: Array, count: int) -> tuple[Array, Array]:
    keys = jax.random.split(jax.random.wrap_key_data(words, impl="threefry2x32"), 1 + count)
    return jax.random.key_data(keys[0]), keys[1:]


@partial(jax.jit, static_argnums=(0, 1))
@usual_promotion()
def _start(env: Env, count: int, words: Array) -> tuple[tuple[State, Array], Turn]:
    words, keys = _keys(words, count)
    return _parted(jax.vmap(env.init)(keys), words)


@partial(jax.jit, static_argnums=0)
@usual_promotion()
def _step(
    env: Env, states: State, words: Array, actions: Array
) -> tuple[tuple[State, Array], Turn]:
    words, keys = _keys(words, len(actions))
    step = jax.vmap(auto_reset(env.step, env.init))
    return _parted(step(_observed(env, states), actions, keys), words)
