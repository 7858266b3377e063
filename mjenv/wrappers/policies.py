"""Puts a policy at a table: shows it what it reads, and keeps a memory for each of its seats.

A policy is `policy(observation, legal_action_mask, key) -> action` for one table. It may also have
`inputs`, `initial_memory` and `forgets_each_hand`, which docs/evaluate/agents.md describes.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias, TypeVar
from weakref import WeakValueDictionary

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.tree_util import Partial

from mjenv._arrays import i32, row, with_row
from mjenv._util.validation import InputError, choose, require
from mjenv.env.env import Env
from mjenv.env.internals import table_of, without_step_count
from mjenv.env.state import State

Policy = Callable[..., Any]
Memories: TypeAlias = (
    chex.ArrayTree
)  # a tree of [seat, ...] arrays; None for a policy without memory

_VIEWS = ("planes", "tokens", "world")
_WORLD_STREAM = 0x3071D
_NOT_JAX = (jax.errors.TracerArrayConversionError, jax.errors.ConcretizationTypeError)

P = TypeVar("P", bound=Policy)
_constants: WeakValueDictionary[int, Policy] = WeakValueDictionary()


def constant(policy: P) -> P:
    """Marks a policy whose play never changes, so that programs compiled for it can be reused.

    Any other function may read weights that its user has replaced since it was last traced.
    """
    _constants[id(policy)] = policy
    return policy


def is_constant(policy: Policy) -> bool:
    return id(policy) in _constants


class Weighted:
    """A policy that is a tree of its weights, and reads nothing else that can change."""


@jax.tree_util.register_static
@dataclass(frozen=True)
class Fixed:
    """Passes a policy to a compiled function as part of the program."""

    policy: Policy

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fixed) and self.policy is other.policy

    def __hash__(self) -> int:
        return id(self.policy)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class _Described:
    """A `Partial` with the attributes that JAX would drop from it."""

    policy: Partial
    attributes: tuple[tuple[str, Any], ...] = field(metadata={"static": True})


Entry: TypeAlias = Fixed | Weighted | _Described  # a policy as an argument of a compiled function


def as_entry(policy: Policy) -> Entry:
    if isinstance(policy, Partial):
        # JAX would trace an argument that is a number, and cannot compare a dict or a list.
        are_arrays = {isinstance(x, Array | np.ndarray) for x in jax.tree.leaves(policy)}
        if are_arrays == {True} and all(isinstance(x, Hashable) for x in vars(policy).values()):
            return _Described(policy, tuple(vars(policy).items()))
    return policy if isinstance(policy, Weighted) else Fixed(policy)


def unwrapped(entry: Entry) -> Any:
    if isinstance(entry, _Described):
        vars(entry.policy).update(entry.attributes)
    return entry if isinstance(entry, Weighted) else entry.policy


def may_change(entry: Entry) -> bool:
    """Whether a program that was compiled for this entry may be out of date by the next call."""
    return isinstance(entry, Fixed) and not is_constant(entry.policy)


def view(env: Env, policy: Policy, state: State, key: Array) -> Any:
    """Shows a policy what its `inputs` name, for the current player. `key` is the policy's own."""

    def show(name: Any) -> Any:
        if callable(name):
            return name(env, state.observation)
        if choose(name, _VIEWS, "input of a policy") == "world":
            # A reset or a pause leaves end flags that would stop the policy's own steps.
            is_over = table_of(state).match.is_over
            live = replace(state, terminated=is_over, truncated=jnp.zeros_like(is_over))
            live = without_step_count(live)
            return env.resample(live, live.current_player, jax.random.fold_in(key, _WORLD_STREAM))
        return state.observation if name == "planes" else env.observe_tokens(state)

    return jax.tree.map(show, inputs_of(policy))


def inputs_of(policy: Policy) -> Any:
    return getattr(policy, "inputs", "planes")


def reads_a_world(policy: Policy) -> bool:
    return "world" in jax.tree.leaves(inputs_of(policy))


def initial_memory(owner: Any) -> Any:
    """What one seat of a policy or a network remembers at first; None if it has no memory."""
    make = getattr(owner, "initial_memory", None)
    return None if make is None else jax.tree.map(_with_fixed_type, make())


def _with_fixed_type(x: Any) -> Array:
    return jnp.asarray(x).astype(jnp.result_type(x))


def new_memories(owner: Any, *batch: int) -> Memories:
    """Makes first memories. The last of the `batch` axes is that of the seats."""
    return jax.tree.map(lambda x: lax.broadcast(x, batch), initial_memory(owner))


def act(
    env: Env, policy: Policy, state: State, key: Array, memories: Memories, *arguments: Any
) -> tuple[Array, Memories]:
    """Has a policy decide for the current player."""
    seen = view(env, policy, state, key), state.legal_action_mask, key
    memory = row(memories, state.current_player)
    try:
        answer = policy(*seen, *arguments) if memory is None else policy(*seen, memory, *arguments)
    except _NOT_JAX as error:
        hint = "wrap a plain Python agent in mjenv_agents.NumpyAgent"
        raise InputError(f"a policy must be a function that JAX can trace: {hint}") from error
    is_pair = isinstance(answer, tuple) and len(answer) == 2
    wanted = "(action, memory) if it has initial_memory, and otherwise an action"
    require(is_pair == (memory is not None), f"a policy must return {wanted}")
    action, after = answer if is_pair else (answer, None)
    require(jnp.ndim(action) == 0, f"a policy must return one action, not {jnp.shape(action)}")
    require_same_memory(memory, after, "a policy")
    return i32(action), with_row(memories, state.current_player, after)


def require_same_memory(before: Any, after: Any, owner: str) -> None:
    wanted, found = (jax.tree.map(jnp.shape, memory) for memory in (before, after))
    complaint = f"{owner} returned a memory of shape {found}, but its initial_memory is {wanted}"
    require(wanted == found, complaint)


def forget(owner: Any, memories: Memories, is_due: Array) -> Memories:
    """Clears every seat's memory at one table, if bool[] `is_due`."""
    return jax.tree.map(
        lambda new, old: jnp.where(is_due, new, old), initial_memory(owner), memories
    )


def after_step(policy: Policy, memories: Memories, before: State, after: State) -> Memories:
    """Clears the memories if the step ended what the policy remembers."""
    is_due = after.terminated | after.truncated
    if forgets_each_hand(policy):
        is_due |= table_of(before).match.hand_number != table_of(after).match.hand_number
    return forget(policy, memories, is_due)


def forgets_each_hand(policy: Policy) -> bool:
    return getattr(policy, "forgets_each_hand", False)
