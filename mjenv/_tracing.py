"""Helps to trace functions the same way, whatever settings and devices the user has."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax

T = TypeVar("T")


@contextmanager
def usual_promotion() -> Iterator[None]:
    """Traces under JAX's default promotion of ranks and dtypes, whatever the user has chosen."""
    with jax.numpy_rank_promotion("allow"), jax.numpy_dtype_promotion("standard"):
        yield


def jit_method(method: Callable[..., T]) -> Callable[..., T]:
    """Compiles a method of a hashable object, under the usual promotion."""
    return jax.jit(usual_promotion()(method), static_argnums=0)


def plain_type(x: Any) -> jax.ShapeDtypeStruct:
    """The shape and dtype of an array, without how it is spread over devices."""
    aval = jax.typeof(x)
    return jax.ShapeDtypeStruct(aval.shape, aval.dtype)


def reaches_result(function: Callable[..., Any], argument: Any) -> bool:
    """Whether any of the results of `function(argument)` is computed from its argument."""
    with usual_promotion():
        lowered = jax.jit(function).lower(jax.tree.map(plain_type, argument))
    return "@main()" not in lowered.as_text()  # `jit` drops the arguments that nothing needs.


def varying_as(flag: Array, tree: T) -> T:
    """Inside `shard_map`, marks every leaf as varying between devices as bool[] `flag` does.

    JAX needs all that a loop carries to vary alike on every turn. This costs nothing when it runs.
    """
    if not jax.sharding.get_abstract_mesh().manual_axes:
        return tree
    return jax.tree.map(lambda x: jnp.where(flag, x, x), tree)


def while_loop(
    goes_on: Callable[[T], Array], turn: Callable[[T], T], start: T, flag: Array | None = None
) -> T:
    """Computes `lax.while_loop`, with a carry that varies as `flag` does, or else as the test."""
    varying = partial(varying_as, goes_on(start) if flag is None else flag)
    return lax.while_loop(goes_on, lambda carry: varying(turn(carry)), varying(start))


def with_auto_axes(function: Callable[..., T]) -> Callable[..., T]:
    """Leaves it to XLA to share out a function of one table, on a mesh with explicit axes.

    JAX would refuse every lookup in a table of constants there.
    """
    if not jax.sharding.get_abstract_mesh().explicit_axes:
        return function
    return jax.sharding.auto_axes(function, out_sharding=jax.sharding.PartitionSpec())
