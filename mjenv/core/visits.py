"""The two ways in which `rarely` visits the tables that need an update.

Both take `needed`, as bool[] or bool[table], then the leaves that `update` replaces, then those
that it only reads.
"""

import math
import os
from collections.abc import Callable, Iterator

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.experimental.xla_metadata import set_xla_metadata
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun

from mjenv.arrays import i32, iota
from mjenv.options import require

Leaves = list[Array]

_CHUNK_SCALE = "MJENV_CHUNK_SCALE"  # if this variable is set, a CPU works in chunks too
_FIRST_UNTRIED_JAX = (0, 13)  # kernels rest on a hint that XLA does not promise to keep

# What XLA can compile as part of a kernel. It cannot scatter or sort there, for example.
_KERNEL_PRIMITIVES = frozenset(
    """
    abs add and argmax argmin bitcast_convert_type broadcast_in_dim ceil clamp clz concatenate cond
    convert_element_type copy cumsum div dynamic_slice dynamic_update_slice eq floor gather ge gt
    integer_pow iota jit le lt max min mul ne neg not optimization_barrier or pad population_count
    pvary random_bits random_split random_unwrap random_wrap rarely reduce_and reduce_max reduce_min
    reduce_or reduce_sum rem reshape rev round select_n shift_left shift_right_arithmetic
    shift_right_logical sign slice split squeeze stack sub tile transpose unstack while xor
    """.split()  # noqa: SIM905
)


def in_chunks(needed: Array, *leaves: Array, update: ClosedJaxpr, one_in: int) -> Leaves:
    """For accelerators: gather a share of the batch, update it, scatter it back, and repeat."""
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
    """A GPU pays a round trip to the host for each chunk, so the best size depends on it."""
    text = os.environ.get(_CHUNK_SCALE) or "1"
    is_number = text.replace(".", "", 1).isdecimal()
    require(is_number and float(text) > 0, f"{_CHUNK_SCALE} must be above 0, not {text!r}")
    return float(text)


def in_one_kernel(needed: Array, *leaves: Array, update: ClosedJaxpr, one_in: int) -> Leaves:
    """For CPUs: a native loop over the tables in need, in which branches are real."""
    run, count = jaxpr_as_fun(update), len(update.out_avals)
    if needed.ndim == 0:
        return lax.cond(needed, lambda: _kernel(run, *leaves), lambda: list(leaves[:count]))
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
            updated = _call(run, *(_lane(x, lane) for x in (*batch, *leaves[count:])))
            return next_in_need(lane + 1), [
                lax.dynamic_update_index_in_dim(x, new, lane, 0, allow_negative_indices=False)
                for x, new in zip(batch, updated, strict=True)
            ]

        start = next_in_need(i32(0)), list(leaves[:count])
        return lax.while_loop(lambda carry: carry[0] < len(needed), visit, start)[1]

    return _kernel(visit_all, needed, *leaves)


def _lane(batch: Array, lane: Array) -> Array:
    return lax.dynamic_index_in_dim(batch, lane, keepdims=False, allow_negative_indices=False)


def _kernel(function: Callable[..., Leaves], *operands: Array) -> Leaves:
    """Has XLA compile `function` as one native function, as it does its own small loops.

    Otherwise it schedules each operation by itself, which takes longer than the work on one table.
    XLA aborts on a kernel with an unused parameter. So each is handed on to an inner call, and none
    is empty or a known constant, which XLA would substitute.
    """

    def outer(*filled: Array) -> Leaves:
        rest = iter(filled)
        return _call(function, *(next(rest) if x.size else jnp.zeros_like(x) for x in operands))

    return _call(outer, *lax.optimization_barrier([x for x in operands if x.size]))


def _call(function: Callable[..., Leaves], *operands: Array) -> Leaves:
    results = jax.jit(function)(*operands)
    return [set_xla_metadata(x, inlineable="false", xla_cpu_small_call="true") for x in results]


def suits_one_kernel(update: ClosedJaxpr) -> bool:
    is_known = jax.__version_info__ < _FIRST_UNTRIED_JAX and not os.environ.get(_CHUNK_SCALE)
    return is_known and _KERNEL_PRIMITIVES.issuperset(_primitives(update))


def _primitives(program: ClosedJaxpr) -> Iterator[str]:
    for equation in program.eqns:
        yield equation.primitive.name
        for inner in jax.tree.leaves(equation.params):
            if isinstance(inner, ClosedJaxpr):
                yield from _primitives(inner)
