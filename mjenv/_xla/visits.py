"""Two exact ways in which `rarely` visits the tables that need an update.

Both take `needed`, as bool[] or bool[table], then the leaves that `program` replaces, then those
that it only reads.
"""

import math

import jax.numpy as jnp
from jax import Array, lax
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun

from mjenv._xla import ways
from mjenv._xla.arrays import i32, iota, sum_of
from mjenv._xla.kernels import as_call, as_kernel
from mjenv._xla.programs import Leaves, on_tables

_MOST_COMPARISONS = 1 << 25


def line_up(needed: Array, length: int) -> tuple[Array, Array]:
    """Queues the tables in need. Returns each table's place, and the first `length` in the queue.

    The queue is padded with an index past the end of the batch, at which writes are dropped.
    """
    places = _places(needed)
    if length * len(needed) <= _MOST_COMPARISONS:  # One kernel counts, where three would scatter.
        return places, sum_of(places < iota(length)[:, None])
    return places, _scattered(places, needed, length)


def _places(needed: Array) -> Array:
    size = len(needed)
    # Newer JAX exports `cumsum` as a loop with a 64-bit counter. XLA makes this form as fast.
    return lax.reduce_window(i32(needed), i32(0), lax.add, (size,), (1,), [(size - 1, 0)]) - 1


def _scattered(places: Array, needed: Array, length: int) -> Array:
    slots = jnp.full(length, len(needed), jnp.int32).at[jnp.where(needed, places, length)]
    return slots.set(iota(len(needed)), mode="drop", wrap_negative_indices=False)


def _put_back(batch: Leaves, lanes: Array, updated: Leaves) -> Leaves:
    return [
        leaf.at[lanes].set(new, mode="drop", wrap_negative_indices=False)
        for leaf, new in zip(batch, updated, strict=True)
    ]


def in_chunks(needed: Array, *leaves: Array, program: ClosedJaxpr, one_in: int) -> Leaves:
    """Gathers a share of the batch, updates it, scatters it back, and repeats."""
    count = len(program.out_avals)
    old, context = list(leaves[:count]), list(leaves[count:])
    if needed.ndim == 0:
        return lax.cond(needed, lambda: jaxpr_as_fun(program)(*leaves), lambda: old)
    size = len(needed)
    if size == 0:
        return old
    chunk = min(math.ceil(size / one_in * ways.chunk_scale()), size)
    queue = _scattered(_places(needed), needed, size + chunk)

    def advance(carry: tuple[Array, Leaves]) -> tuple[Array, Leaves]:
        done, batch = carry
        lanes = lax.dynamic_slice_in_dim(queue, done, chunk, allow_negative_indices=False)
        taken = [x.at[lanes].get(mode="clip", wrap_negative_indices=False) for x in batch + context]
        return done + chunk, _put_back(batch, lanes, on_tables(program, (chunk,))(*taken))

    return lax.while_loop(lambda carry: queue[carry[0]] < size, advance, (i32(0), old))[1]


def in_one_kernel(needed: Array, *leaves: Array, program: ClosedJaxpr, one_in: int) -> Leaves:
    """Visits the tables in need in one native loop on a CPU, in which branches are real."""
    run, count = jaxpr_as_fun(program), len(program.out_avals)
    if needed.ndim == 0:
        return lax.cond(needed, lambda: as_kernel(run, *leaves), lambda: list(leaves[:count]))
    if len(needed) == 0:
        return list(leaves[:count])

    def visit_all(needed: Array, *leaves: Array) -> Leaves:
        def next_in_need(start: Array) -> Array:
            def is_skipped(lane: Array) -> Array:
                return (lane < len(needed)) & ~_lane(needed, lane)

            return lax.while_loop(is_skipped, lambda lane: lane + 1, start)

        def visit(carry: tuple[Array, Leaves]) -> tuple[Array, Leaves]:
            lane, batch = carry
            # Fused with the writes, the update would make XLA copy the batch for every table.
            updated = as_call(run, *(_lane(x, lane) for x in (*batch, *leaves[count:])))
            return next_in_need(lane + 1), [
                lax.dynamic_update_index_in_dim(x, new, lane, 0, allow_negative_indices=False)
                for x, new in zip(batch, updated, strict=True)
            ]

        start = next_in_need(i32(0)), list(leaves[:count])
        return lax.while_loop(lambda carry: carry[0] < len(needed), visit, start)[1]

    return as_kernel(visit_all, needed, *leaves)


def _lane(batch: Array, lane: Array) -> Array:
    return lax.dynamic_index_in_dim(batch, lane, keepdims=False, allow_negative_indices=False)
