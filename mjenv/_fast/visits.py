"""Visits the tables that need rare work in one native loop on a CPU."""

from jax import Array, lax
from jax.extend.core import ClosedJaxpr

from mjenv._arrays import Leaves, i32
from mjenv._fast.kernels import as_call, as_kernel
from mjenv._fast.programs import as_function


def in_one_kernel(needed: Array, *leaves: Array, program: ClosedJaxpr) -> Leaves:
    """`needed` is bool[] or bool[table]. The first `leaves` are those that `program` replaces."""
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
