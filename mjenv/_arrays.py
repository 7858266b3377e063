"""Small array idioms that compile to fast code under `vmap`.

Shifts by 32 or more, negative ones included, give zero in XLA: several of these rely on it.
"""

import functools
import operator
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar, overload

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

T = TypeVar("T")
Leaves = list[Array]


def _convert(x: Any, dtype: type) -> Any:
    # A NumPy scalar is written into the program; a JAX one would be passed to every kernel.
    return np.int64(x).astype(dtype) if isinstance(x, int) else lax.convert_element_type(x, dtype)


def u32(x: ArrayLike) -> Array:
    return _convert(x, np.uint32)


def i32(x: ArrayLike) -> Array:
    return _convert(x, np.int32)


def iota(size: int) -> Array:
    """Counts from 0 in int32. A constant array in its place would stop a loop from vectorising."""
    return lax.iota(jnp.int32, size)


def padded(size: int) -> int:
    """The next length that fills whole vectors. A loop's last few turns otherwise cost the most."""
    return -(-size // 8) * 8


def size_of(tree: Any) -> int:
    """The bytes in a tree of arrays, or of their shapes."""
    return sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(tree))


def columns(x: Array) -> list[Array]:
    return [lax.index_in_dim(x, i, x.ndim - 1, keepdims=False) for i in range(x.shape[-1])]


def union_of(x: Array) -> Array:
    """Bitwise or over the last axis."""
    return lax.reduce_or(x, [x.ndim - 1])


def any_of(x: Array) -> Array:
    """Whether the last axis holds anything but zeros."""
    return union_of(x if x.dtype == bool else u32(x)).astype(bool)


def all_of(x: Array) -> Array:
    return lax.reduce_and(x, [x.ndim - 1])


def sum_of(x: Array) -> Array:
    return lax.reduce_sum(i32(x), [x.ndim - 1])


def either(terms: Iterable[Any]) -> Array:
    return functools.reduce(operator.or_, terms)


@overload
def row(tree: np.ndarray, index: ArrayLike) -> Array: ...
@overload
def row(tree: T, index: ArrayLike) -> T: ...
def row(tree: Any, index: ArrayLike) -> Any:
    """Takes one row of every array, faster than indexing does.

    Args:
        tree: An array, or any tree of them.
        index: A row that is in range.
    """

    def pick(x: ArrayLike) -> Array:
        return jnp.asarray(x).at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)

    return jax.tree.map(pick, tree)


def with_row(tree: T, index: ArrayLike, value: Any) -> T:
    """Every leaf with row `index` replaced. An index out of range changes nothing."""

    def put(x: Array, new: ArrayLike) -> Array:
        is_row = lax.broadcasted_iota(jnp.int32, x.shape, 0) == index
        return jnp.where(is_row, lax.convert_element_type(new, x.dtype), x)

    return jax.tree.map(put, tree, value)


def stack(items: Sequence[Array]) -> Array:
    """Join arrays of one shape along a new last axis."""
    stacked, place = items[0][..., None], iota(len(items))
    for index, item in enumerate(items[1:], 1):
        stacked = jnp.where(place == index, item[..., None], stacked)
    return stacked


def pack_fields(fields: Sequence[tuple[ArrayLike, int]]) -> Array:
    """Lay (value, width in bits) pairs end to end, lowest bit first, as uint32[..., word]."""
    words: list[list[Array]] = [[] for _ in range(-(-sum(width for _, width in fields) // 32))]
    start = 0
    for value, width in fields:
        word, offset = divmod(start, 32)
        words[word].append(u32(value) << offset)
        if offset + width > 32:
            words[word + 1].append(u32(value) >> (32 - offset))
        start += width
    return stack(jnp.broadcast_arrays(*map(either, words)))


def bit(words: Array, index: ArrayLike) -> Array:
    """Bit `index` of uint32[word], or False when there is no such bit."""
    shifted = (word >> u32(index - 32 * i) for i, word in enumerate(columns(words)))
    return either(shifted) & 1 != 0
