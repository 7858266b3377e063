"""Has XLA compile many small operations for a CPU as one native function."""

from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.experimental.xla_metadata import set_xla_metadata
from jax.extend.core import ClosedJaxpr
from jax.interpreters import mlir

from mjenv._arrays import Leaves
from mjenv._devices.cores import usable_cores

# What XLA can compile as part of a kernel. It cannot scatter or sort there, for example.
_KERNEL_PRIMITIVES = frozenset(
    """
    abs add and argmax argmin bitcast_convert_type broadcast_in_dim ceil clamp clz concatenate cond
    convert_element_type copy cumsum div dynamic_slice dynamic_update_slice eq floor for_marked
    gather ge gt integer_pow iota jit le lt max min mul ne neg not once optimization_barrier
    or pad population_count pvary random_bits random_split random_unwrap random_wrap rarely
    reduce_and reduce_max reduce_min reduce_or reduce_sum rem reshape rev round select_n shift_left
    shift_right_arithmetic shift_right_logical short_loop sign slice split squeeze stack sub tile
    transpose unpack_bits unstack while xor
    """.split()  # noqa: SIM905
)


def as_kernel(function: Callable[..., Leaves], *operands: Array) -> Leaves:
    """Has XLA compile `function` as one native function, as it does its own small loops.

    Otherwise it schedules each operation by itself, which takes longer than the work on one table.
    XLA aborts on a kernel with an unused parameter. So each is handed on to an inner call, and none
    is empty or a known constant, which XLA would substitute.
    """

    def outer(*filled: Array) -> Leaves:
        rest = iter(filled)
        return as_call(function, *(next(rest) if x.size else jnp.zeros_like(x) for x in operands))

    return as_call(outer, *lax.optimization_barrier([x for x in operands if x.size]))


def as_call(function: Callable[..., Leaves], *operands: Array) -> Leaves:
    """Calls `function` without inlining it. XLA fails on such a call if it splits its one result
    between threads, so there is always a second."""
    *results, _ = jax.jit(lambda *given: [*function(*given), jnp.int32(0)])(*operands)
    return [set_xla_metadata(x, inlineable="false", xla_cpu_small_call="true") for x in results]


def suits_one_kernel(program: ClosedJaxpr, context: mlir.LoweringRuleContext) -> bool:
    return not is_partitioned(context) and _KERNEL_PRIMITIVES.issuperset(_primitives(program))


def _primitives(program: ClosedJaxpr) -> Iterator[str]:
    for equation in program.eqns:
        yield equation.primitive.name
        for inner in jax.tree.leaves(equation.params):
            if isinstance(inner, ClosedJaxpr):
                yield from _primitives(inner)


def is_partitioned(context: mlir.LoweringRuleContext) -> bool:
    """Whether XLA has yet to split the batch between devices, unlike inside `shard_map`."""
    axes: Any = context.module_context.axis_context
    if hasattr(axes, "mesh"):
        return set(axes.mesh.axis_names) != set(axes.manual_axes)
    return getattr(axes, "num_devices", 1) > 1


def leaves_cores_idle(context: mlir.LoweringRuleContext) -> bool:
    """Whether the program has fewer devices than this process has cores."""
    axes: Any = context.module_context.axis_context
    devices = axes.mesh.size if hasattr(axes, "mesh") else getattr(axes, "num_devices", 1)
    return bool(devices < usable_cores())
