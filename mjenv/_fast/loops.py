"""Loops that nearly always turn only a few times, which a GPU can then do without."""

from collections.abc import Callable
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun

from mjenv import _plain
from mjenv._arrays import Leaves
from mjenv._fast.programs import shorthand

T = TypeVar("T")


def short_loop(goes_on: Callable[[T], Array], turn: Callable[[T], T], start: T, usually: int) -> T:
    leaves, structure = jax.tree.flatten(start)
    (test, test_context), (body, context) = (_closed(each, start) for each in (goes_on, turn))
    operands = [*map(jnp.asarray, leaves), *test_context, *context]
    params = {"test": test, "body": body, "usually": usually, "types": tuple(body.out_avals)}
    return jax.tree.unflatten(structure, SHORT_LOOP.bind(*operands, **params))


def for_marked(marks: Array, compute: Callable[[Array], T], default: T) -> T:
    leaves, structure = jax.tree.flatten(default)
    body, context = _closed(compute, jnp.int32(0))
    types = tuple(jax.core.ShapedArray(x.shape, x.dtype) for x in leaves)
    found = FOR_MARKED.bind(marks, *leaves, *context, body=body, types=types)
    return jax.tree.unflatten(structure, found)


def _closed(function: Callable[[Any], Any], argument: Any) -> tuple[ClosedJaxpr, Leaves]:
    """Traces a function. The traced arrays in its closure become inputs after the argument."""
    program = jax.make_jaxpr(function)(argument)
    pairs = list(zip(program.jaxpr.constvars, program.consts, strict=True))
    traced = {var: x for var, x in pairs if isinstance(x, jax.core.Tracer)}
    fixed = {var: x for var, x in pairs if var not in traced}
    jaxpr = program.jaxpr.replace(
        constvars=list(fixed),
        invars=[*program.jaxpr.invars, *traced],
        debug_info=program.jaxpr.debug_info.with_unknown_names(),
    )
    return ClosedJaxpr(jaxpr, list(fixed.values())), list(traced.values())


def loop_operands(operands: Any, test: ClosedJaxpr, body: ClosedJaxpr) -> tuple[Any, Any, Any]:
    """Splits the operands of a short loop into its start and what its test and its body read."""
    carried, tested = len(body.out_avals), len(test.in_avals)
    return list(operands[:carried]), list(operands[carried:tested]), list(operands[tested:])


def _while_loop(*operands: Array, test: ClosedJaxpr, body: ClosedJaxpr, usually: int) -> Leaves:
    start, test_context, context = loop_operands(operands, test, body)
    return lax.while_loop(
        lambda carry: jaxpr_as_fun(test)(*carry, *test_context)[0],
        lambda carry: jaxpr_as_fun(body)(*carry, *context),
        start,
    )


def _row_by_row(marks: Array, *operands: Array, body: ClosedJaxpr) -> Leaves:
    default, context = list(operands[: len(body.out_avals)]), operands[len(body.out_avals) :]
    return _plain.for_marked(marks, lambda index: jaxpr_as_fun(body)(index, *context), default)


SHORT_LOOP = shorthand("short_loop", _while_loop)
FOR_MARKED = shorthand("for_marked", _row_by_row)
