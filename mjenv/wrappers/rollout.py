"""Many steps at many tables, spread over the devices of one host."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.sharding import PartitionSpec

from mjenv._util.validation import require
from mjenv._xla.sharding import TABLES, mesh_of, sharded
from mjenv.env.env import Env
from mjenv.env.state import State
from mjenv.wrappers.reset import auto_reset


class Transition(NamedTuple):
    """One decision, which `rollout` stacks as `[step, table]`.

    Attributes:
        observation: `bool[kind, plane]`, what the player saw.
        legal_action_mask: `bool[action]`, what they could do.
        current_player: `int32[]`, who they were.
        action: `int32[]`, what they did.
        rewards: `float32[player]`, what followed.
        terminated: `bool[]`, whether the action closed the episode.
    """

    observation: Array
    legal_action_mask: Array
    current_player: Array
    action: Array
    rewards: Array
    terminated: Array


def _transition(before: State, action: Array, after: State) -> Transition:
    seen = before.observation, before.legal_action_mask, before.current_player
    return Transition(*seen, action, after.rewards, after.terminated)


def rollout(
    env: Env,
    policy: Callable[..., Array],
    steps: int,
    *,
    keep: Callable[[State, Array, State], Any] = _transition,
    devices: Sequence[Any] | None = None,
) -> Callable[..., tuple[State, Any]]:
    """Compiles many steps at many tables into one call, which restarts the episodes that end.

    Args:
        env: The game.
        policy: `policy(observation, legal_action_mask, key, *arguments) -> action` for one table.
        steps: The decisions to take at each table.
        keep: `keep(before, action, after)` picks what to return of a step; by default a
            `Transition`.
        devices: Those that share the tables; by default all local ones. The games are the same.

    Returns:
        `play(states, key, *arguments) -> (states, kept)` for a batch of tables, with `kept`
        stacked as `[step, table]`.

    Example:
        >>> env = mjenv.make("sparrow_mahjong")
        >>> play = mjenv.rollout(env, mjenv_agents.load("random", env), steps=32)
        >>> states = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.key(0), 60))
        >>> states, kept = play(states, jax.random.key(1))
        >>> kept.observation.shape
        (32, 60, 11, 15)
    """
    require(isinstance(steps, int) and steps > 0, f"steps must be above 0, not {steps!r}")
    mesh = mesh_of(jax.local_devices() if devices is None else devices)
    step = auto_reset(env.step, env.init)

    def play_table(state: State, key: Array, arguments: tuple[Any, ...]) -> tuple[State, Any]:
        def decide(before: State, keys: Array) -> tuple[State, Any]:
            action = policy(before.observation, before.legal_action_mask, keys[0], *arguments)
            after = step(before, action, keys[1])
            return after, keep(before, action, after)

        return lax.scan(decide, state, jax.random.split(key, (steps, 2)))

    play_shards = sharded(
        jax.vmap(play_table, in_axes=(0, 0, None), out_axes=(0, 1)),
        mesh,
        takes=(PartitionSpec(TABLES), PartitionSpec(TABLES), PartitionSpec()),
        gives=(PartitionSpec(TABLES), PartitionSpec(None, TABLES)),
    )

    @jax.jit
    def play(states: State, key: Array, *arguments: Any) -> tuple[State, Any]:
        is_batch = states.terminated.ndim == 1 and len(states.terminated) > 0
        require(is_batch, "a rollout takes one batch of tables, as from jax.vmap(env.init)")
        tables = len(states.terminated)
        batch = states, jax.random.split(key, tables)
        if spare := -tables % mesh.size:  # Copies even out the shares, and are then dropped.
            batch = jax.tree.map(lambda x: x[jnp.arange(tables + spare) % tables], batch)
        states, kept = play_shards(*batch, arguments)
        kept = jax.tree.map(lambda x: x[:, :tables], kept)
        return jax.tree.map(lambda x: x[:tables], states), kept

    return play
