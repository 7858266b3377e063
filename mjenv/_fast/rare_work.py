"""`rarely` as a primitive, which a CPU runs as one native loop."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import chex
import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.extend.core import ClosedJaxpr

from mjenv import _ways
from mjenv._arrays import Leaves
from mjenv._fast import visits
from mjenv._fast.kernels import suits_one_kernel
from mjenv._fast.programs import as_function, table_primitive, trace, trimmed
from mjenv._rarely import in_chunks

T = TypeVar("T")


def rarely(update: Callable[..., T], needed: Array, value: T, *context: Any, one_in: int) -> T:
    chex.assert_shape(needed, ())
    leaves, structure = jax.tree.flatten(value)
    inputs = jax.tree.leaves((value, context))
    whole = trace(update, value, *context)[0]
    given, results = whole.jaxpr.invars, whole.jaxpr.outvars
    changed = [i for i, result in enumerate(results) if result is not given[i] and result.aval.size]
    if not changed:
        return value
    program, used = trimmed(whole, changed, first=changed)
    operands = [jnp.asarray(inputs[place]) for place in used]
    updated = _RARELY.bind(needed, *operands, program=program, one_in=one_in)
    for place, leaf in zip(changed, updated, strict=True):
        leaves[place] = leaf
    return jax.tree.unflatten(structure, leaves)


def _lower(platform: str, context: Any, program: ClosedJaxpr, one_in: int) -> Callable[..., Leaves]:
    run, count = as_function(program), len(program.out_avals)
    is_native = (platform, _ways.chosen(platform)) == ("cpu", "native")
    if is_native and suits_one_kernel(program, context):
        return functools.partial(visits.in_one_kernel, program=program)
    if context.avals_in[0].ndim == 0:
        return lambda needed, *leaves: lax.cond(needed, run, lambda *x: [*x[:count]], *leaves)
    return functools.partial(in_chunks, run, range(count), one_in)


_RARELY = table_primitive("rarely", _lower)
