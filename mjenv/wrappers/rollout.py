"""Many steps at many tables, spread over the devices of one host."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import Mesh, PartitionSpec

from mjenv.env import Env
from mjenv.options import require
from mjenv.state import State
from mjenv.wrappers.reset import auto_reset

TABLES = "tables"  # the mesh's one axis


class Transition(NamedTuple):
    """One decision: what the player saw, what they did, and what came of it."""

    observation: Array  # bool[kind, plane]
    legal_action_mask: Array  # bool[action]
    current_player: Array  # int32[]
    action: Array  # int32[]
    rewards: Array  # float32[player]: that followed the action
    terminated: Array  # bool[]: the action closed the episode


def _transition(before: State, action: Array, after: State) -> Transition:
    seen = before.observation, before.legal_action_mask, before.current_player
    return Transition(*seen, action, after.rewards, after.terminated)


def mesh_of(devices: Sequence[Any]) -> Mesh:
    require(len(devices) > 0, "devices must name at least one device")
    return Mesh(np.array(devices), (TABLES,))


def sharded(function: Callable[..., Any], mesh: Mesh, takes: Any, gives: Any) -> Callable[..., Any]:
    """`function` on each device's share. `takes` and `gives` say how its arrays are shared out."""
    return jax.shard_map(function, mesh=mesh, in_specs=takes, out_specs=gives, check_vma=False)


def rollout(
    env: Env,
    policy: Callable[..., Array],
    steps: int,
    *,
    keep: Callable[[State, Array, State], Any] = _transition,
    devices: Sequence[Any] | None = None,
) -> Callable[..., tuple[State, Any]]:
    """A compiled `play(states, key, *arguments) -> (states, kept)` for a batch of tables.

    It takes `steps` decisions at each table by `policy(observation, mask, key, *arguments)`, and
    restarts the episodes that end. `kept` stacks `keep(before, action, after)` as [step, table].
    The tables are shared out between `devices`, by default all local ones. The games do not depend
    on how many there are.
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
        if spare := -tables % mesh.size:  # copies even out the shares, and are then dropped
            batch = jax.tree.map(lambda x: x[jnp.arange(tables + spare) % tables], batch)
        states, kept = play_shards(*batch, arguments)
        kept = jax.tree.map(lambda x: x[:, :tables], kept)
        return jax.tree.map(lambda x: x[:tables], states), kept

    return play
