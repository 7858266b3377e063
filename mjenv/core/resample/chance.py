"""Random choices that compile to a few short loops."""

import operator
from collections.abc import Callable
from functools import reduce

import jax.numpy as jnp
from jax import Array

from mjenv._arrays import i32, iota, row, stack, sum_of, u32
from mjenv._ops import once
from mjenv._ops.threefry import random_words, threefry

_INDEX_BITS, _BLOCK, _TINY = 8, 16, 1e-30


def subkey(key: Array, stream: Array | int, number: Array | int = 0) -> Array:
    """Derives a uint32[2] key from another."""
    return once(stack(threefry(key, u32(stream), u32(number))))


def words(key: Array, count: int) -> Array:
    return random_words(key, u32(0), u32(0), count)[:count]


def fractions(key: Array, count: int) -> Array:
    """Draws float32[count], uniformly between 0 and 1."""
    return ((words(key, count) >> 9).astype(jnp.float32) + 0.5) / (1 << 23)


def ranks(groups: Array, random: Array | None = None) -> Array:
    """Ranks up to 256 items by their `groups`, from 0 to 3, and then by uint32 `random` words.

    Items that tie keep their order. Counting is several times faster than sorting.
    """
    keys = i32(groups) << _INDEX_BITS | iota(len(groups))
    if random is None:
        keys = keys.astype(jnp.int16)
    else:
        keys = keys >> _INDEX_BITS << 29 | i32(random >> 11 << _INDEX_BITS) | keys & 0xFF
    keys = once(keys)
    return i32(_long_sum(lambda other: (other < keys).astype(keys.dtype), keys))


def at_ranks(values: Array, own_ranks: Array, wanted: Array) -> Array:
    """Finds the uint8 value that has each `wanted` rank."""
    values, own_ranks, wanted = once([x.astype(jnp.uint8) for x in (values, own_ranks, wanted)])
    return _long_sum(lambda value, rank: value * (rank == wanted), values, own_ranks)


def _long_sum(term: Callable[..., Array], *arrays: Array) -> Array:
    """Adds up `term` over the arrays' elements. XLA is slow at a sum of more than 32 on a CPU."""
    size = len(arrays[0])
    rows = next(count for count in range(1, size + 1) if size % count == 0 and size <= 18 * count)
    blocks = zip(*(x.reshape(rows, -1, 1) for x in arrays), strict=True)
    terms = reduce(operator.add, (term(*block) for block in blocks))
    return once(terms.sum(0, dtype=terms.dtype))


def long_max(values: Array) -> Array:
    """Finds the largest of some int32 values that are not negative."""
    blocks = jnp.pad(values, (0, -len(values) % _BLOCK)).reshape(-1, _BLOCK)
    return once(once(blocks.max(0)).max())


def sums_before(counts: Array) -> Array:
    """Adds up, for each of a few counts, those before it."""
    places = iota(len(counts))
    return once((i32(counts)[:, None] * (places[:, None] < places)).sum(0, dtype=jnp.int32))


def choose(odds: Array, fraction: Array) -> Array:
    """Picks an index in proportion to float32 `odds`. It is negative if they are all zero.

    The odds become whole numbers, so that no device adds them up differently.
    """
    bits = once(jnp.pad(odds, (0, -len(odds) % _BLOCK)).view(jnp.int32)).reshape(-1, _BLOCK)
    largest = long_max(bits.ravel()).view(jnp.float32).clip(_TINY)
    shares = once(i32(jnp.ceil(bits.view(jnp.float32) * ((1 << 22) / largest))))
    totals = once(shares.sum(0, dtype=jnp.int32))
    column, point = _find(totals, once(i32(fraction * sum_of(totals).astype(jnp.float32))))
    block, _ = _find(row(shares.T, column.clip(0)), point)
    return _BLOCK * block + column


def _find(shares: Array, point: Array) -> tuple[Array, Array]:
    """Lays shares end to end, and finds the one that holds a point, and how far into it."""
    starts = sums_before(shares)
    index = once(jnp.where((starts <= point) & (shares > 0), iota(len(shares)), -1).max())
    return index, point - row(starts, index.clip(0))
