"""Lowers one table's work for a CPU with as few reductions as can be.

On every call, XLA's runtime allocates three buffers for each reduction in a program. A step has
hundreds, and allocating for them takes ten times as long as the step does.
"""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from jax import Array, lax
from jax.extend.core import Primitive
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import mlir

from mjenv._fast.hints import ONCE

_LONGEST_UNROLLED = 5


def _reduce(join: Callable[..., Array], x: Array, axes: Sequence[int], **_: Any) -> Array:
    if len(axes) == 1 and 0 < x.shape[axes[0]] <= _LONGEST_UNROLLED:
        parts = (lax.index_in_dim(x, place, axes[0], False) for place in range(x.shape[axes[0]]))
        return functools.reduce(join, parts)
    # JAX would recognise a bare `join`, and bind the primitive that this is lowering.
    return lax.reduce(x, _identity(join, x.dtype), lambda a, b: join(a, b), axes)


def _identity(join: Callable[..., Array], dtype: Any) -> np.ndarray:
    if join not in (lax.min, lax.max) or dtype == np.bool_:
        return np.array(-1 if join in (lax.bitwise_and, lax.min) else 0).astype(dtype)
    is_whole = np.issubdtype(dtype, np.integer)
    least, most = (np.iinfo(dtype).min, np.iinfo(dtype).max) if is_whole else (-np.inf, np.inf)
    return np.array(most if join is lax.min else least, dtype)


def _once(x: Array) -> Array:
    """Raises to the first power. XLA takes that for too costly to repeat, and LLVM removes it."""
    wide = x if x.dtype.itemsize >= 4 else x.astype(np.int32)
    one = lax.optimization_barrier(np.ones((), wide.dtype))
    return _POWER.bind(wide, lax.broadcast(one, x.shape)).astype(x.dtype)


_POWER = Primitive("power")  # JAX has none for an integer exponent that is an array.
_POWER.def_abstract_eval(lambda base, _: base)
mlir.register_lowering(_POWER, lambda _, base, exponent: [stablehlo.power(base, exponent)])

_JOINS = {
    lax.reduce_or_p: lax.bitwise_or,
    lax.reduce_and_p: lax.bitwise_and,
    lax.reduce_sum_p: lax.add,
    lax.reduce_min_p: lax.min,
    lax.reduce_max_p: lax.max,
}
_RULES = (
    (ONCE, mlir.lower_fun(_once, False)),
    *((p, mlir.lower_fun(functools.partial(_reduce, join), False)) for p, join in _JOINS.items()),
)


def lowering(context: mlir.LoweringRuleContext) -> mlir.LoweringRuleContext:
    """Gives a context in which all that is lowered follows these rules."""
    module = context.module_context
    rules: Any = (*(module.lowering_parameters.override_lowering_rules or ()), *_RULES)
    parameters = dataclasses.replace(module.lowering_parameters, override_lowering_rules=rules)
    return context.replace(module_context=module.replace(lowering_parameters=parameters))
