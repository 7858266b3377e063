"""The two ways in which `rarely` visits the tables that need an update.

Both take `needed`, as bool[] or bool[table], then the leaves that `update` replaces, then those
that it only reads.
"""

import math
import os

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun

from mjenv._util.validation import require
from mjenv._xla.arrays import i32, iota
from mjenv._xla.kernels import CHUNK_SCALE, Leaves, as_call, as_kernel


def in_chunks(needed: Array, *leaves: Array, update: ClosedJaxpr, one_in: int) -> Leaves:
    """Gathers a share of the batch, updates it, scatters it back, and repeats."""
    run, count = jaxpr_as_fun(update), len(update.out_avals)
    old, context = list(leaves[:count]), list(leaves[count:])
    if needed.ndim == 0:
        return lax.cond(needed, lambda: run(*leaves), lambda: old)
    size = len(needed)
    if size == 0:
        return old
    chunk = min(math.ceil(size / one_in * _chunk_scale()), size)
    # Newer JAX exports `cumsum` as a loop with a 64-bit counter. XLA makes this form as fast.
    so_far = lax.reduce_window(i32(needed), i32(0), lax.add, (size,), (1,), [(size - 1, 0)])
    # The tables in need, then an index past the end, at which writes are dropped.
    places = jnp.where(needed, so_far - 1, size + chunk)
    queue = jnp.full(size + chunk, size, jnp.int32).at[places].set(iota(size), mode="drop")

    def advance(carry: tuple[Array, Leaves]) -> tuple[Array, Leaves]:
        done, batch = carry
        lanes = lax.dynamic_slice_in_dim(queue, done, chunk, allow_negative_indices=False)
        taken = [x.at[lanes].get(mode="clip", wrap_negative_indices=False) for x in batch + context]
        return done + chunk, [
            leaf.at[lanes].set(new, mode="drop", wrap_negative_indices=False)
            for leaf, new in zip(batch, jax.vmap(run, axis_size=chunk)(*taken), strict=True)
        ]

    return lax.while_loop(lambda carry: queue[carry[0]] < size, advance, (i32(0), old))[1]


def _chunk_scale() -> float:
    """Reads the user's factor for a chunk's size. The best one depends on the device."""
    text = os.environ.get(CHUNK_SCALE) or "1"
    is_number = text.replace(".", "", 1).isdecimal()
    require(is_number and float(text) > 0, f"{CHUNK_SCALE} must be above 0, not {text!r}")
    return float(text)


def in_one_kernel(needed: Array, *leaves: Array, update: ClosedJaxpr, one_in: int) -> Leaves:
    """Visits the tables in need in one native loop on a CPU, in which branches are real."""
    run, count = jaxpr_as_fun(update), len(update.out_avals)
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
