"""Counts of tiles, packed as uint32[suit] with one octal digit for each rank.

Adding and subtracting tiles is then plain arithmetic. A *set of kinds* is the same with every
count 0 or 1, so `&`, `|` and `& ~` work on it. All functions accept leading axes.
"""

import functools
from collections.abc import Iterable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from mjenv._arrays import any_of, columns, either, i32, iota, stack, sum_of, u32, union_of
from mjenv._ops import once
from mjenv.tiles.kinds import RANKS, RED

DIGIT = 3  # bits
EVERY_RANK = 0o111111111
RUN = 0o111  # a set of kinds times this is the chows that start on them


def from_tiles(tiles: Iterable[int], num_suits: int) -> np.ndarray:
    """Pack tiles that are known before tracing."""
    words = np.zeros(num_suits, np.uint32)
    for tile in tiles:
        suit, rank = divmod(tile % RED, RANKS)
        words[suit] += 1 << DIGIT * rank
    return words


def to_kinds(tiles: Any) -> list[int]:
    """The inverse of `from_tiles`, in order."""
    words = enumerate(np.asarray(tiles).tolist())
    return [RANKS * suit + rank for suit, word in words for rank in _ranks(word)]


@functools.lru_cache(maxsize=1 << 14)
def _ranks(word: int) -> tuple[int, ...]:
    return tuple(rank for rank in range(RANKS) for _ in range(word >> DIGIT * rank & 7))


def constant(kinds: Iterable[int], num_suits: int) -> Array:
    """A fixed set of kinds, built from scalars so that the loops that use it vectorise."""
    return stack([u32(int(word)) for word in from_tiles(kinds, num_suits)])


def _shifts(kind: ArrayLike, num_suits: int) -> Array:
    """Finds where the kind's digit starts in each suit's word: out of range in other suits."""
    return u32(DIGIT * (jnp.expand_dims(once(i32(kind)), -1) - RANKS * iota(num_suits)))


def one(kind: ArrayLike, num_suits: int) -> Array:
    """One tile of `kind`; nothing for a bonus tile or `NO_TILE`."""
    return (1 << _shifts(kind, num_suits)) & EVERY_RANK


def count(tiles: Array, kind: ArrayLike) -> Array:
    """How many of `kind` there are, as int32."""
    return i32(union_of(tiles >> _shifts(kind, tiles.shape[-1])) & 7)


def has(tiles: Array, kind: ArrayLike) -> Array:
    return count(tiles, kind) > 0


def counts_of(tiles: Array, kinds: Array | np.ndarray) -> Array:
    """Counts each of a long int32[n] list of kinds, as int32[..., n]."""
    shifts, words = DIGIT * kinds, enumerate(columns(tiles[..., None, :]))
    return i32(either(word >> u32(shifts - DIGIT * RANKS * suit) for suit, word in words) & 7)


def unpack(tiles: Array, num_kinds: int) -> Array:
    """The counts as int32[..., kind]."""
    return counts_of(tiles, iota(num_kinds))


def pack(counts: Array) -> Array:
    """The inverse of `unpack`."""
    num_kinds = counts.shape[-1]
    each = one(iota(num_kinds), num_kinds // RANKS + 1) * u32(counts)[..., None]
    return each.sum(-2, dtype=jnp.uint32)


def run_start(tile: Array, place: int) -> Array:
    """The lowest tile of the run that has `tile` at `place`; nothing if no run has."""
    num_suits = tile.shape[-1]
    return (tile >> DIGIT * place) & 0o1111111 * u32(iota(num_suits) < num_suits - 1)


def run_partners(tile: Array, place: int) -> Array:
    """The other two tiles of that run."""
    return RUN * run_start(tile, place) & ~tile


def at_least(tiles: Array, copies: int) -> Array:
    """The set of kinds held `copies` times or more."""
    return ((tiles + (4 - copies) * EVERY_RANK) >> 2) & EVERY_RANK


def kinds(tiles: Array) -> Array:
    return at_least(tiles, 1)


def exactly(tiles: Array, copies: int) -> Array:
    return at_least(tiles, copies) & ~at_least(tiles, copies + 1)


def among(tiles: Array, wanted: Array) -> Array:
    """Keeps only the tiles whose kind is in the set `wanted`."""
    return tiles & (wanted * 7)


def only(tiles: Array, allowed: Array) -> Array:
    """Whether every tile's kind is in the set `allowed`."""
    return ~any_of(tiles & ~(allowed * 7))


def size(kind_set: Array) -> Array:
    """The number of kinds in a set."""
    return sum_of(lax.population_count(kind_set))


def total(tiles: Array) -> Array:
    """The number of tiles."""
    bits = (lax.population_count(tiles & (EVERY_RANK << place)) << place for place in range(DIGIT))
    return sum_of(sum(bits, start=u32(0)))


def from_bits(bits: Array) -> Array:
    """The inverse of `as_bits`."""
    triples = (bits | bits << 6 | bits << 12) & 0o007007007
    return (triples | triples << 2 | triples << 4) & EVERY_RANK


def as_bits(kind_set: Array) -> Array:
    """A set of kinds with one bit for each rank instead of a digit."""
    triples = (kind_set | kind_set >> 2 | kind_set >> 4) & 0o007007007
    return (triples | triples >> 6 | triples >> 12) & 0o777
