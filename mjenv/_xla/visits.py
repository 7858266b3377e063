"""Two exact ways in which `rarely` visits the tables that need an update.

Both take `needed`, as bool[] or bool[table], then the leaves that `program` replaces, then those
that it only reads.
"""

import math

import jax.numpy as jnp
from jax import Array, lax
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun

from mjenv._xla import ways
from mjenv._xla.arrays import i32, iota, row, sum_of
from mjenv._xla.kernels import as_call, as_kernel
from mjenv._xla.programs import Leaves, as_function, on_tables

_BLOCK, _MOST_COMPARISONS = 128, 1 << 23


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

    def advance(carry: tuple[Array, Leaves]) -> tuple[Array, Leaves]:
        waiting, batch = carry
        places, lanes = line_up(waiting, chunk)
        taken = [x.at[lanes].get(mode="clip", wrap_negative_indices=False) for x in batch + context]
        return waiting & (places >= chunk), [
            leaf.at[lanes].set(new, mode="drop", wrap_negative_indices=False)
            for leaf, new in zip(batch, on_tables(program, (chunk,))(*taken), strict=True)
        ]

    return lax.while_loop(lambda carry: carry[0].any(), advance, (needed, old))[1]


def in_one_kernel(needed: Array, *leaves: Array, program: ClosedJaxpr, one_in: int) -> Leaves:
    """Visits the tables in need in one native loop on a CPU, in which branches are real."""
    run, count = as_function(program), len(program.out_avals)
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
