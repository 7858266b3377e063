"""Lays out a gradient's matrix products in the form that a CPU multiplies fastest."""

from collections.abc import Callable
from typing import Any, TypeVar

import jax
from jax import Array, lax
from jax.extend.core import ClosedJaxpr, JaxprEqn, jaxpr_as_fun

from mjenv._arrays import Leaves
from mjenv._fast.programs import shorthand

T = TypeVar("T")


def with_plain_products(function: Callable[..., T], *arguments: Any) -> T:
    """Calls `function`, with each product that sums over leading axes as one of plain matrices.

    Those are the gradients of a layer's weights, for which XLA otherwise takes twice as long.
    """
    program, types = jax.make_jaxpr(function, return_shape=True)(*arguments)
    equations = [
        each.replace(primitive=_PLAIN_PRODUCT, params={"types": (each.outvars[0].aval,)})
        if _sums_leading_axes(each)
        else each
        for each in program.eqns
    ]
    run = jaxpr_as_fun(ClosedJaxpr(program.jaxpr.replace(eqns=equations), program.consts))
    return jax.tree.unflatten(jax.tree.structure(types), run(*jax.tree.leaves(arguments)))


def _sums_leading_axes(equation: JaxprEqn) -> bool:
    if equation.primitive is not lax.dot_general_p:
        return False
    summed, (batch, _) = equation.params["dimension_numbers"]
    types: list[Any] = [each.aval for each in (*equation.invars, *equation.outvars)]
    *operands, result = types
    leading = [tuple(range(operand.ndim - 1)) for operand in operands]
    is_float32 = all(each.dtype == "float32" for each in types)
    is_matrix = result.ndim == 2 and min(result.shape) > 1
    return is_float32 and is_matrix and not batch and [*map(tuple, summed)] == leading


def _plain_product(first: Array, second: Array) -> Leaves:
    first, second = (x.reshape(-1, x.shape[-1]) for x in (first, second))
    # JAX puts a layer's inputs second and transposes the product, which undoes this transposition.
    return [(lax.optimization_barrier(second.T) @ first).T]


_PLAIN_PRODUCT = shorthand("plain_product", _plain_product)
