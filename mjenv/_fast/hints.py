"""Steers how XLA groups operations into loops on a CPU. Elsewhere the hint is the identity."""

from typing import Any, TypeVar

import jax
from jax import Array, lax
from jax.extend.core import Primitive
from jax.interpreters import batching, mlir

T = TypeVar("T")


def once(tree: T) -> T:
    return jax.tree.map(lambda x: ONCE.bind(x) if isinstance(x, jax.core.Tracer) else x, tree)


def _as_reduction(x: Array) -> Array:
    axis = min(x.ndim, 1)  # The batch stays the outer loop.
    others = [each for each in range(x.ndim + 1) if each != axis]
    return lax.reduce_or(lax.broadcast_in_dim(x, (*x.shape[:1], 2, *x.shape[1:]), others), [axis])


def _lower_as_identity(_: Any, x: Any) -> list[Any]:
    return [x]


ONCE = Primitive("once")
ONCE.def_impl(lambda x: x)
ONCE.def_abstract_eval(lambda aval: aval)
batching.defvectorized(ONCE)
mlir.register_lowering(ONCE, _lower_as_identity)
mlir.register_lowering(ONCE, mlir.lower_fun(_as_reduction, multiple_results=False), platform="cpu")
