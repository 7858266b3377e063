"""The operations of `mjenv._ops`, on JAX's public API alone. `rarely` has a file of its own."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax

from mjenv._arrays import Leaves, any_of, stack, with_row
from mjenv._tracing import usual_promotion, while_loop, with_auto_axes

T = TypeVar("T")


def once(tree: T) -> T:
    """Has XLA compute some integer arrays once, rather than again inside every reader.

    On a CPU it repeats any amount of elementwise work, and drops `optimization_barrier` before it
    does so. It never repeats a reduction. Other devices need no such hint.
    """

    def as_reduction(x: Any) -> Any:
        is_traced = isinstance(x, jax.core.Tracer)
        return lax.reduce_or(lax.broadcast(x, (2,)), [0]) if is_traced else x

    return jax.tree.map(as_reduction, tree) if jax.default_backend() == "cpu" else tree


@usual_promotion()
def fused(function: Callable[..., T], *arguments: Any) -> T:
    """Calls one stage of a step, which must take every traced array as an argument."""
    return with_auto_axes(function)(*arguments)


def short_loop(goes_on: Callable[[T], Array], turn: Callable[[T], T], start: T, usually: int) -> T:
    """Computes `lax.while_loop(goes_on, turn, start)`. Results do not depend on `usually`.

    That is a number of turns which about one table in a million may exceed on a step.
    """
    return while_loop(goes_on, turn, start)


def for_marked(marks: Array, compute: Callable[[Array], T], default: T) -> T:
    """Puts `compute(index)` in the rows of `default` that bool[row] `marks` marks.

    It takes them one after another, since nearly always there is one or none.
    """

    def next_row(carry: tuple[Array, T]) -> tuple[Array, T]:
        remaining, rows = carry
        index = lax.argmax(remaining, 0, jnp.int32)
        return with_row(remaining, index, False), with_row(rows, index, compute(index))

    return while_loop(lambda carry: any_of(carry[0]), next_row, (marks, default))[1]


def unpack_bits(words: Sequence[Array], width: int) -> Array:
    """Gives the lowest `width` bits of some uint32[...] words, as bool[..., width]."""
    # Whole vectors are unpacked and the spare bits cut off, which is several times faster.
    joined = once(stack(words)) if len(words) > 1 else words[0][..., None]
    bits = (joined[..., None] >> lax.iota(joined.dtype, 16 if width <= 16 else 32)) & 1 != 0
    bits = lax.collapse(bits, words[0].ndim)
    return bits if bits.shape[-1] == width else once(bits)[..., :width]


def words_behind(function: Callable[..., Array], *arguments: Any) -> Leaves | None:
    """Gives the words that `function` ends by unpacking, or None if they cannot be had."""
    return None


def with_plain_products(function: Callable[..., T], *arguments: Any) -> T:
    """Calls a function that computes a network's gradient."""
    return function(*arguments)


def step_device() -> jax.Device:
    """Gives the device for steps of one table, which take NumPy arrays and are read as such."""
    return jax.local_devices()[0]
