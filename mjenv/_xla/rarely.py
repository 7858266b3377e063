"""Runs heavy work only on the few tables of a batch that need it.

This is a JAX primitive, so that `vmap` merely widens its operands, and the way to visit the tables
is chosen when the program is lowered and the platform is known.
"""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import chex
import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.extend.core import ClosedJaxpr

from mjenv._xla import visits, ways
from mjenv._xla.kernels import suits_one_kernel
from mjenv._xla.programs import Leaves, table_primitive, trace, trimmed

T = TypeVar("T")

_IS_PLAIN = ContextVar("is_plain", default=False)


@contextmanager
def as_plain_conditionals() -> Iterator[None]:
    """Traces `rarely` as `lax.cond`, since `checkify` cannot look inside an unknown primitive."""
    token = _IS_PLAIN.set(True)
    try:
        yield
    finally:
        _IS_PLAIN.reset(token)


def is_plain() -> bool:
    return _IS_PLAIN.get()


def rarely(update: Callable[..., T], needed: Array, value: T, *context: Any, one_in: int) -> T:
    """Computes `update(value, *context) if needed else value`.

    Under `vmap` a conditional runs both branches for every table. This instead visits only the
    tables that need the update, and writes back only the leaves that it changes.

    Args:
        update: Must take every traced array as an argument, not from a closure.
        needed: `bool[]`, whether this table needs it.
        value: Any tree of arrays.
        *context: Further trees that it reads.
        one_in: About how many tables there are for each that needs it. Results do not depend on it.
    """
    chex.assert_shape(needed, ())
    if is_plain():
        return lax.cond(needed, update, lambda same, *_: same, value, *context)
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
    is_native = platform == "cpu" and ways.chosen(platform, context.avals_in[0].size) == "native"
    is_native = is_native and suits_one_kernel(program, context)
    visit = visits.in_one_kernel if is_native else visits.in_chunks
    return functools.partial(visit, program=program, one_in=one_in)


_RARELY = table_primitive("rarely", _lower)
