"""Has XLA compile many small operations for a CPU as one native function."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.experimental.xla_metadata import set_xla_metadata
from jax.extend.core import ClosedJaxpr, Primitive, jaxpr_as_fun
from jax.interpreters import batching, mlir

from mjenv._xla.arrays import size_of

T = TypeVar("T")
Leaves = list[Array]

CHUNK_SCALE = "MJENV_CHUNK_SCALE"  # if this variable is set, a CPU works as an accelerator does

_FIRST_UNTRIED_JAX = (0, 13)  # kernels rest on a hint that XLA does not promise to keep
_MOST_FUSED_BYTES = 2 << 20  # a larger batch is left to XLA's threads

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
    results = jax.jit(function)(*operands)
    return [set_xla_metadata(x, inlineable="false", xla_cpu_small_call="true") for x in results]


def suits_one_kernel(program: ClosedJaxpr, context: mlir.LoweringRuleContext) -> bool:
    is_known = jax.__version_info__ < _FIRST_UNTRIED_JAX and not os.environ.get(CHUNK_SCALE)
    is_simple = _KERNEL_PRIMITIVES.issuperset(_primitives(program))
    return is_known and is_simple and not _is_partitioned(context)


def _primitives(program: ClosedJaxpr) -> Iterator[str]:
    for equation in program.eqns:
        yield equation.primitive.name
        for inner in jax.tree.leaves(equation.params):
            if isinstance(inner, ClosedJaxpr):
                yield from _primitives(inner)


def _is_partitioned(context: mlir.LoweringRuleContext) -> bool:
    """Whether XLA has yet to split the batch between devices, unlike inside `shard_map`."""
    axes: Any = context.module_context.axis_context
    if hasattr(axes, "mesh"):
        return set(axes.mesh.axis_names) != set(axes.manual_axes)
    return getattr(axes, "num_devices", 1) > 1


def fused(function: Callable[..., T], *arguments: Any) -> T:
    """Calls `function`, which a CPU then runs as one kernel, for a whole batch under `vmap`.

    For light work, handing operations to other threads costs more than it saves. Like `rarely`,
    this is a primitive, and `function` must take every traced array as an argument.
    """
    program, shapes = jax.make_jaxpr(jax.jit(function), return_shape=True)(*arguments)
    results = _FUSED.bind(*jax.tree.leaves(arguments), program=program)
    return jax.tree.unflatten(jax.tree.structure(shapes), results)


def _inline(*operands: Array, program: ClosedJaxpr) -> Leaves:
    return jaxpr_as_fun(program)(*operands)


def _in_one_kernel(*operands: Array, program: ClosedJaxpr) -> Leaves:
    return as_kernel(jaxpr_as_fun(program), *operands)


def _widen(
    operands: Leaves, axes: Sequence[int | None], program: ClosedJaxpr
) -> tuple[Leaves, list[int]]:
    results = fused(jax.vmap(jaxpr_as_fun(program), tuple(axes)), *operands)
    return results, [0] * len(results)


def _lower_for_cpu(context: mlir.LoweringRuleContext, *operands: Any, program: ClosedJaxpr) -> Any:
    is_small = 0 < size_of(program.out_avals) <= _MOST_FUSED_BYTES
    run = _in_one_kernel if is_small and suits_one_kernel(program, context) else _inline
    return mlir.lower_fun(run)(context, *operands, program=program)


_FUSED = Primitive("fused")
_FUSED.multiple_results = True
_FUSED.def_impl(_inline)
_FUSED.def_abstract_eval(lambda *_, program: program.out_avals)
batching.primitive_batchers[_FUSED] = _widen
mlir.register_lowering(_FUSED, mlir.lower_fun(_inline))
mlir.register_lowering(_FUSED, _lower_for_cpu, platform="cpu")
