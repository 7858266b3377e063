"""Traces work on one table as a program, and defines primitives that carry such a program."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.extend.core import ClosedJaxpr, Primitive, Var, jaxpr_as_fun
from jax.interpreters import batching, mlir

from mjenv._arrays import Leaves
from mjenv._fast import one_table
from mjenv._tracing import plain_type, usual_promotion


def trace(function: Callable[..., Any], *arguments: Any) -> tuple[ClosedJaxpr, Any]:
    """Traces `function` to a program over the arguments' leaves, and the tree of its results."""
    with usual_promotion():
        traced = jax.jit(function).trace(*jax.tree.map(plain_type, arguments))
    return traced.jaxpr, jax.tree.structure(traced.out_info)


def trimmed(
    program: ClosedJaxpr, results: Sequence[int], first: Sequence[int] = ()
) -> tuple[ClosedJaxpr, list[int]]:
    """Keeps only some `results`, and the inputs `first` and then those that are read.

    Also returns the places that the remaining inputs had.
    """
    jaxpr = program.jaxpr
    outvars = [jaxpr.outvars[place] for place in results]
    operands = [*(var for equation in jaxpr.eqns for var in equation.invars), *outvars]
    read = {var for var in operands if isinstance(var, Var)}
    used = [*first, *(i for i, var in enumerate(jaxpr.invars) if var in read and i not in first)]
    jaxpr = jaxpr.replace(
        invars=[jaxpr.invars[place] for place in used],
        outvars=outvars,
        debug_info=jaxpr.debug_info.with_unknown_names(),
    )
    return ClosedJaxpr(jaxpr, program.consts), used


def as_function(program: ClosedJaxpr) -> Callable[..., Leaves]:
    """For handing to JAX, which would print all of a bare `jaxpr_as_fun(program)` to name it."""
    return lambda *operands: jaxpr_as_fun(program)(*operands)


def on_tables(program: ClosedJaxpr, batch: tuple[int, ...]) -> Callable[..., Leaves]:
    """The program as a function of one table, or of a batch of that shape."""
    run = as_function(program)
    return jax.vmap(run, axis_size=batch[0]) if batch else run


def batch_of(program: ClosedJaxpr, operands: Sequence[Any]) -> tuple[int, ...]:
    """The axes that a table primitive's operands have before those of its program."""
    last = operands[-1]
    return last.shape[: last.ndim - program.in_avals[-1].ndim]


def table_primitive(name: str, lower: Callable[..., Callable[..., Leaves]]) -> Primitive:
    """Defines a primitive whose `program` is run for one table, or for each of a flat batch.

    `vmap` merely widens its operands, so how to run it is chosen only once the platform and the
    whole batch are known: `lower(platform, context, **params)` gives a function of the operands.
    """
    primitive = Primitive(name)
    primitive.multiple_results = True

    def run_now(*operands: Array, **params: Any) -> Leaves:
        return _compiled(primitive, **params)(*operands)

    def widen(operands: Leaves, axes: Sequence[int | None], **params: Any) -> tuple[Any, Any]:
        pairs = list(zip(operands, axes, strict=True))
        size = next(x.shape[axis] for x, axis in pairs if axis is not None)
        wide = [
            lax.broadcast(x, (size,)) if at is None else jnp.moveaxis(x, at, 0) for x, at in pairs
        ]
        # Nested batches become one, which has more tables to choose from.
        batch, types = batch_of(params["program"], wide), params["program"].out_avals
        found = primitive.bind(*(lax.collapse(x, 0, len(batch)) for x in wide), **params)
        shaped = [x.reshape(*batch, *aval.shape) for x, aval in zip(found, types, strict=True)]
        return shaped, [0] * len(shaped)

    def lower_for(platform: str, context: Any, *operands: Any, **params: Any) -> Any:
        plain = context.replace(
            avals_in=[_plain_aval(aval) for aval in context.avals_in],
            avals_out=[_plain_aval(aval) for aval in context.avals_out],
        )
        if platform == "cpu" and not batch_of(params["program"], plain.avals_in):
            plain = one_table.lowering(plain)
        with usual_promotion():
            return mlir.lower_fun(lower(platform, plain, **params))(plain, *operands)

    primitive.def_impl(run_now)
    primitive.def_abstract_eval(_result_types)
    batching.primitive_batchers[primitive] = widen
    mlir.register_lowering(primitive, functools.partial(lower_for, "other"))
    for platform, kind in (("cpu", "cpu"), ("cuda", "gpu")):
        mlir.register_lowering(primitive, functools.partial(lower_for, kind), platform=platform)
    return primitive


@functools.lru_cache(maxsize=64)
def _compiled(primitive: Primitive, **params: Any) -> Callable[..., Leaves]:
    bind = functools.partial(primitive.bind, **params)
    return jax.disable_jit(False)(jax.jit(bind))


def _plain_aval(aval: Any) -> Any:
    return jax.core.ShapedArray(aval.shape, aval.dtype)


def _result_types(*operands: Any, program: ClosedJaxpr, **_: Any) -> list[Any]:
    """Inside `shard_map`, the results vary between devices as the most varied operand does."""
    batch = batch_of(program, operands)
    like = max(operands, key=lambda aval: len(aval.mat.varying))
    spread = max((aval.sharding.spec[: len(batch)] for aval in operands), key=any)

    def of(aval: Any) -> Any:
        sharding = like.sharding.update(spec=(*spread, *[None] * aval.ndim))
        return like.update((*batch, *aval.shape), aval.dtype, weak_type=False, sharding=sharding)

    return [of(aval) for aval in program.out_avals]


def shorthand(name: str, expand: Callable[..., Leaves]) -> Primitive:
    """Defines a primitive that stands for `expand(*operands, **params)`.

    It is expanded when it is batched or lowered. Until then `usual_path` can still tell what it
    means, and compute it in another way. Its `types` are those of its results.
    """
    primitive = Primitive(name)
    primitive.multiple_results = True

    def run(*operands: Array, types: Any, **params: Any) -> Leaves:
        with usual_promotion():
            return expand(*operands, **params)

    def widen(operands: Leaves, axes: Sequence[int | None], **params: Any) -> tuple[Any, Any]:
        found = jax.vmap(functools.partial(run, **params), tuple(axes))(*operands)
        return found, [0] * len(found)

    primitive.def_impl(run)
    primitive.def_abstract_eval(lambda *_, types, **params: types)
    batching.primitive_batchers[primitive] = widen
    mlir.register_lowering(primitive, mlir.lower_fun(run))
    return primitive
