"""Many steps at many tables, spread over the devices of one host."""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array, lax
from jax.sharding import Mesh, PartitionSpec

from mjenv._devices.sharding import (
    TABLES,
    copied_to_mesh,
    is_on_a_mesh,
    mesh_of,
    prepared,
    put_on_mesh,
    sharded,
)
from mjenv._tracing import reaches_result
from mjenv._util.validation import require
from mjenv.env.env import Env
from mjenv.env.state import State
from mjenv.wrappers import policies
from mjenv.wrappers.policies import Entry, Memories, Policy
from mjenv.wrappers.reset import KEPT_BY_A_RESET, auto_reset, step_then_reset

_Table = tuple[State, Memories]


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


@struct.dataclass
class _RememberingState(State):
    """A state that carries a policy's memories from one call of a rollout to the next."""

    _memories: Memories  # [seat, ...]


def _fields(state: State) -> dict[str, Any]:
    return {field.name: getattr(state, field.name) for field in fields(State)}


def _joined(state: State, memories: Memories) -> State:
    return state if memories is None else _RememberingState(**_fields(state), _memories=memories)


def _transition(before: State, action: Array, after: State) -> Transition:
    seen = before.observation, before.legal_action_mask, before.current_player
    return Transition(*seen, action, after.rewards, after.terminated)


def _looks_at_the_table(keep: Callable[..., Any], before: State, action: Array) -> bool:
    """Whether `keep` reads more of `after` than a reset leaves. If not, a faster step will do."""
    kept = {name: getattr(before, name) for name in KEPT_BY_A_RESET}
    return reaches_result(lambda after: keep(before, action, replace(after, **kept)), before)


def rollout(
    env: Env,
    policy: Callable[..., Any],
    steps: int,
    *,
    keep: Callable[[State, Array, State], Any] = _transition,
    final_states: bool = True,
    devices: Sequence[Any] | None = None,
) -> Callable[..., tuple[State, Any]]:
    """Compiles many steps at many tables into one call, which restarts the episodes that end.

    Args:
        env: The game.
        policy: `policy(observation, legal_action_mask, key, *arguments) -> action` for one table.
            One with memory takes it before the `arguments`. The states that `play` returns carry
            it on to the next call.
        steps: The decisions to take at each table.
        keep: `keep(before, action, after)` picks what to return of a step; by default a
            `Transition`. `after` is the state that the action led to, before any reset.
        final_states: If false, an episode's last `after` is the first state of the next, with the
            old one's rewards and end flags. The games are the same.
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
    entry, has_memory = policies.as_entry(policy), policies.initial_memory(policy) is not None
    if keep is _transition and not policies.may_change(entry):
        play = _kept(env, steps, mesh, jax.tree.structure(entry))
    else:
        play = _program(env, steps, mesh, keep, final_states)

    def placed(entry: Entry, states: State, key: Array, *arguments: Any) -> tuple[Any, ...]:
        """Lays a first call's arrays out as later ones will be, so that one program takes both."""
        is_seated = has_memory == isinstance(states, _RememberingState)
        if not (is_seated and is_on_a_mesh(states.terminated)):
            states = put_on_mesh(_joined(*_seated(env, policy, states)), mesh)
        return entry, states, *copied_to_mesh((key, *arguments), mesh)

    with jax.ensure_compile_time_eval():  # The caller may be a function under `jit`.
        return prepared(play, placed, copied_to_mesh(entry, mesh))


@lru_cache(maxsize=4)
def _kept(env: Env, steps: int, mesh: Mesh, entry_structure: Any) -> Any:
    """Keeps the latest programs for policies that differ only in their weights."""
    return _program(env, steps, mesh, _transition, final_states=False)


def _seated(env: Env, policy: Policy, states: State) -> _Table:
    is_batch = states.terminated.ndim == 1 and len(states.terminated) > 0
    require(is_batch, "a rollout takes one batch of tables, as from jax.vmap(env.init)")
    if policies.initial_memory(policy) is not None and isinstance(states, _RememberingState):
        memories = states._memories
    else:
        memories = policies.new_memories(policy, len(states.terminated), env.num_players)
    return State(**_fields(states)), memories


def _program(env: Env, steps: int, mesh: Mesh, keep: Callable[..., Any], final_states: bool) -> Any:
    step = auto_reset(env.step, env.init)

    def play_table(table: _Table, key: Array, entry: Entry, arguments: Any) -> tuple[_Table, Any]:
        policy = policies.unwrapped(entry)

        def decide(table: _Table, keys: Array) -> tuple[_Table, Any]:
            before, memories = table
            action, memories = policies.act(env, policy, before, keys[0], memories, *arguments)
            if final_states and _looks_at_the_table(keep, before, action):
                shown, after = step_then_reset(env.step, env.init, before, action, keys[1])
            else:
                shown = after = step(before, action, keys[1])
            memories = policies.after_step(policy, memories, before, after)
            return (after, memories), keep(before, action, shown)

        return lax.scan(decide, table, jax.random.split(key, (steps, 2)))

    shared_out, whole = PartitionSpec(TABLES), PartitionSpec()
    play_shards = sharded(
        jax.vmap(play_table, in_axes=(0, 0, None, None), out_axes=(0, 1)),
        mesh,
        takes=(shared_out, shared_out, whole, whole),
        gives=(shared_out, PartitionSpec(None, TABLES)),
    )

    @jax.jit
    def play(entry: Entry, states: State, key: Array, *arguments: Any) -> tuple[State, Any]:
        first, tables = _seated(env, policies.unwrapped(entry), states), len(states.terminated)
        batch = first, jax.random.split(key, tables)
        if spare := -tables % mesh.size:  # Copies even out the shares, and are then dropped.
            batch = jax.tree.map(lambda x: x[jnp.arange(tables + spare) % tables], batch)
        after, kept = play_shards(*batch, entry, arguments)
        states = _joined(*jax.tree.map(lambda x: x[:tables], after))
        return states, jax.tree.map(lambda x: x[:, :tables], kept)

    return play
