"""Runs heavy work only on the few tables of a batch that need it, in plain JAX."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import chex
import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.custom_batching import custom_vmap
from jax.typing import ArrayLike

from mjenv import _ways
from mjenv._arrays import Leaves, i32, iota, row, sum_of
from mjenv._tracing import usual_promotion, varying_as, with_auto_axes

T = TypeVar("T")

_BLOCK, _MOST_COMPARISONS = 128, 1 << 23


def rarely(update: Callable[..., T], needed: Array, value: T, *context: Any, one_in: int) -> T:
    """Computes `update(value, *context) if needed else value`.

    Under `vmap` a conditional runs both branches for every table. This instead visits only the
    tables that need the update, and writes back only the leaves that it changes.

    Args:
        update: Must take every traced array as an argument, not from a closure.
        needed: `bool[]`, whether this table needs it.
        value: Any tree of arrays.
        *context: Further trees that it reads.
        one_in: About how many tables there are for each that needs it. Results do not depend on it.
    """
    chex.assert_shape(needed, ())
    if _ways.in_use.value == _ways.CONDITIONAL:
        return lax.cond(needed, update, lambda same, *_: same, value, *context)
    operands, arguments = jax.tree.flatten((value, *context))
    operands = varying_as(needed, [jnp.asarray(x) for x in operands])
    changed: list[int] = []

    @jax.jit
    @usual_promotion()
    def changes(*old: Array) -> Leaves:
        new = jax.tree.leaves(update(*jax.tree.unflatten(arguments, old)))
        changed[:] = [place for place, x in enumerate(new) if x is not old[place] and jnp.size(x)]
        return [new[place] for place in changed]

    jax.eval_shape(changes, *operands)
    leaves, structure = jax.tree.flatten(value)
    if changed:
        found = with_auto_axes(_where_needed(changes, tuple(changed), one_in))(needed, *operands)
        for place, leaf in zip(changed, found, strict=True):
            leaves[place] = leaf
    return jax.tree.unflatten(structure, leaves)


def _where_needed(
    changes: Callable[..., Leaves], changed: Sequence[int], one_in: int
) -> Callable[..., Leaves]:
    """Makes a conditional for one table, which `vmap` turns into `in_chunks`."""

    @custom_vmap
    def at_one(needed: Array, *leaves: Array) -> Leaves:
        old = [leaves[place] for place in changed]
        return lax.cond(needed, lambda: varying_as(needed, changes(*leaves)), lambda: old)

    @custom_vmap
    @usual_promotion()
    def at_many(needed: Array, *leaves: Array) -> Leaves:
        return in_chunks(changes, changed, one_in, needed, *leaves)

    def over_a_batch(size: int, is_batched: list[bool], *operands: Array) -> Any:
        pairs = zip(operands, is_batched, strict=True)
        needed, *leaves = (x if has_axis else lax.broadcast(x, (size,)) for x, has_axis in pairs)
        # Nested batches become one, which has more tables to choose from.
        found = at_many(*(lax.collapse(x, 0, needed.ndim) for x in (needed, *leaves)))
        return [x.reshape(*needed.shape, *x.shape[1:]) for x in found], [True] * len(found)

    at_one.def_vmap(over_a_batch)
    at_many.def_vmap(over_a_batch)
    return at_one


def in_chunks(
    changes: Callable[..., Leaves],
    changed: Sequence[int],
    one_in: int,
    needed: Array,
    *leaves: Array,
) -> Leaves:
    """Gathers some of the bool[table] `needed`, updates them, scatters them back, and repeats.

    `changes(*leaves)` gives one table's new values for the leaves at the places `changed`.
    """
    old, size = [leaves[place] for place in changed], len(needed)
    if size == 0:
        return old
    chunk = min(math.ceil(size / one_in * _ways.chunk_scale()), size)

    def advance(carry: tuple[Array, Leaves]) -> tuple[Array, Leaves]:
        waiting, batch = carry
        places, lanes = line_up(waiting, chunk)
        latest = dict(enumerate(leaves)) | dict(zip(changed, batch, strict=True))
        found = jax.vmap(changes)(*(take(x, lanes) for x in latest.values()))
        return waiting & (places >= chunk), [
            put(leaf, lanes, new) for leaf, new in zip(batch, found, strict=True)
        ]

    return lax.while_loop(lambda carry: carry[0].any(), advance, (needed, old))[1]


def take(array: Array, lanes: Array) -> Array:
    return array.at[lanes].get(mode="clip", wrap_negative_indices=False)


def put(array: Array, lanes: Array, values: ArrayLike) -> Array:
    return array.at[lanes].set(values, mode="drop", wrap_negative_indices=False)


def line_up(needed: Array, length: int, on_gpu: bool = False) -> tuple[Array, Array]:
    """Queues the tables in need. Returns each table's place, and the first `length` in the queue.

    Past its end the queue holds indices past the batch's, at which writes are dropped.
    """
    size = len(needed)
    # Newer JAX exports `cumsum` as a loop with a 64-bit counter. XLA makes this form as fast.
    places = lax.reduce_window(i32(needed), i32(0), lax.add, (size,), (1,), [(size - 1, 0)]) - 1
    wanted = iota(length)[:, None]
    if on_gpu and length * size <= _MOST_COMPARISONS:  # This takes the fewest kernels.
        return places, sum_of(places < wanted)
    # Counting finds each table's block and then its place there, in fewer kernels than a scatter.
    blocks = jnp.pad(places, (0, _BLOCK - size % _BLOCK), constant_values=length)
    blocks = blocks.reshape(-1, _BLOCK)
    block = sum_of(blocks[:, -1] < wanted)
    return places, _BLOCK * block + sum_of(row(blocks, block) < wanted)
