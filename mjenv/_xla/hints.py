"""Steers how XLA groups operations into loops."""

from typing import Any, TypeVar

import jax
from jax import lax

T = TypeVar("T")


def once(tree: T) -> T:
    """The identity, but XLA computes its argument once rather than again inside every reader.

    On a CPU it repeats any amount of elementwise work, and drops `optimization_barrier` before it
    does so. It never repeats a reduction.
    """

    def pin(x: Any) -> Any:
        return lax.reduce_or(lax.broadcast(x, (2,)), [0]) if isinstance(x, jax.core.Tracer) else x

    return jax.tree.map(pin, tree)
