"""Runs heavy work only on the few tables of a batch that need it.

This is a JAX primitive, so that `vmap` merely widens its operands, and the way to visit the tables
is chosen when the program is lowered and the platform is known.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import chex
import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.extend.core import ClosedJaxpr, Primitive, Var
from jax.interpreters import batching, mlir

from mjenv._xla import visits
from mjenv._xla.kernels import Leaves, suits_one_kernel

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


def rarely(update: Callable[..., T], needed: Array, value: T, *context: Any, one_in: int) -> T:
    """Computes `update(value, *context) if needed else value`.

    Under `vmap` a conditional runs both branches for every table. This instead visits only the
    tables that need the update, at most about one in `one_in`, and writes back only the leaves that
    it changes. Results do not depend on `one_in`. `update` must take every traced array as an
    argument, not from a closure.
    """
    chex.assert_shape(needed, ())
    if _IS_PLAIN.get():
        return lax.cond(needed, update, lambda same, *_: same, value, *context)
    leaves, structure = jax.tree.flatten(value)
    inputs = jax.tree.leaves((value, context))
    program = jax.make_jaxpr(update)(value, *context)
    given, results = program.jaxpr.invars, program.jaxpr.outvars
    changed = [i for i, result in enumerate(results) if result is not given[i] and result.aval.size]
    if not changed:
        return value
    operands = [*(var for eqn in program.jaxpr.eqns for var in eqn.invars)]
    operands += [results[i] for i in changed]
    read = {var for var in operands if isinstance(var, Var)}
    used = changed + [i for i, var in enumerate(given) if var in read and i not in changed]
    trimmed = program.jaxpr.replace(
        invars=[given[i] for i in used],
        outvars=[results[i] for i in changed],
        debug_info=program.jaxpr.debug_info.with_unknown_names(),
    )
    arrays = [jnp.asarray(inputs[i]) for i in used]
    program = ClosedJaxpr(trimmed, program.consts)
    updated = _RARELY.bind(needed, *arrays, update=program, one_in=one_in)
    for i, leaf in zip(changed, updated, strict=True):
        leaves[i] = leaf
    return jax.tree.unflatten(structure, leaves)


def _result_types(needed: Any, *operands: Any, update: ClosedJaxpr, one_in: int) -> Sequence[Any]:
    return [old.update(weak_type=False) for old in operands[: len(update.out_avals)]]


def _widen(operands: Leaves, axes: Sequence[int | None], **params: Any) -> tuple[Leaves, list[int]]:
    """The `vmap` rule. Nested batches become one, which has more tables to choose from."""
    pairs = list(zip(operands, axes, strict=True))
    size = next(x.shape[axis] for x, axis in pairs if axis is not None)
    wide = [
        lax.broadcast(x, (size,)) if axis is None else jnp.moveaxis(x, axis, 0) for x, axis in pairs
    ]
    flat = [lax.collapse(x, 0, wide[0].ndim) for x in wide]
    updated = _RARELY.bind(*flat, **params)
    results = [new.reshape(wide[i].shape) for i, new in enumerate(updated, 1)]
    return results, [0] * len(results)


def _lower_for_cpu(context: mlir.LoweringRuleContext, *operands: Any, **params: Any) -> Any:
    is_native = suits_one_kernel(params["update"], context)
    visit = visits.in_one_kernel if is_native else visits.in_chunks
    return mlir.lower_fun(visit)(context, *operands, **params)


_RARELY = Primitive("rarely")
_RARELY.multiple_results = True
_RARELY.def_impl(visits.in_chunks)
_RARELY.def_abstract_eval(_result_types)
batching.primitive_batchers[_RARELY] = _widen
mlir.register_lowering(_RARELY, mlir.lower_fun(visits.in_chunks))
mlir.register_lowering(_RARELY, _lower_for_cpu, platform="cpu")
