"""Hands a whole stage of a table's step to the way of running it that suits the platform."""

import functools
import math
from collections.abc import Callable
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax.extend.core import ClosedJaxpr

from mjenv import _ways
from mjenv._arrays import Leaves, size_of
from mjenv._fast import usual_path
from mjenv._fast.kernels import as_kernel, leaves_cores_idle, suits_one_kernel
from mjenv._fast.programs import batch_of, on_tables, table_primitive, trace, trimmed

T = TypeVar("T")

# A kernel keeps to one core, so larger batches are left to XLA's threads.
_MOST_KERNEL_BYTES = 8 << 20
_MOST_KERNEL_TABLES = 512  # This holds only beside idle cores.


def fused(function: Callable[..., T], *arguments: Any) -> T:
    """A CPU runs a small batch as one kernel, and a GPU most batches as `usual_path` describes."""
    whole, structure = trace(function, *arguments)
    inputs, given = jax.tree.leaves(arguments), list(whole.jaxpr.invars)
    # A result that is just an argument goes round the primitive, and so may carry a gradient.
    results = [inputs[given.index(var)] if var in given else None for var in whole.jaxpr.outvars]
    computed = [place for place, result in enumerate(results) if result is None]
    program, used = trimmed(whole, computed)
    is_update = structure == jax.tree.structure(arguments[0])
    replaces = tuple(used.index(i) if is_update and i in used else None for i in computed)
    operands = [jnp.asarray(inputs[place]) for place in used]
    found = _FUSED.bind(*operands, program=program, replaces=replaces)
    for place, result in zip(computed, found, strict=True):
        results[place] = result
    return jax.tree.unflatten(structure, results)


def _lower(
    platform: str, context: Any, program: ClosedJaxpr, replaces: Any
) -> Callable[..., Leaves]:
    batch = batch_of(program, context.avals_in)
    size = math.prod(batch)
    way, run = _ways.chosen(platform, size), on_tables(program, batch)
    if way == "chunk" and batch and size:
        return functools.partial(usual_path.run, program=program, replaces=replaces)
    is_native = (platform, way) == ("cpu", "native")
    if is_native and _is_small(size, context) and suits_one_kernel(program, context):
        return functools.partial(as_kernel, run)
    return run


def _is_small(tables: int, context: Any) -> bool:
    gains_from_threads = tables > _MOST_KERNEL_TABLES and leaves_cores_idle(context)
    return not gains_from_threads and 0 < size_of(context.avals_out) <= _MOST_KERNEL_BYTES


_FUSED = table_primitive("fused", _lower)
