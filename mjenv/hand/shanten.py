"""Shanten, and the kinds of tile that lower it."""

import functools
from itertools import accumulate
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from mjenv._xla.arrays import columns, either, gate, i32, row, stack, u32
from mjenv._xla.hints import once
from mjenv.hand import packed
from mjenv.hand.packed import DIGIT
from mjenv.hand.shapes import ORPHANS, Shapes
from mjenv.hand.tables import SuitTables, digits
from mjenv.tiles.kinds import RANKS, TileSet

# A suit's goal is `2 * sets + pairs`. An entry is the tiles needed, above a bit per useful rank.
_GOALS = 10
_FAR = 99
# This gives the rest of a goal once one side meets a part of it. The last goal is out of reach.
_RESTS = np.array(
    [
        [goal - part if part <= goal and part % 2 <= goal % 2 else _GOALS for part in range(_GOALS)]
        for goal in range(_GOALS)
    ],
    np.int32,
)


class _Suit(NamedTuple):
    ranks: tuple[int, ...]  # those that the game has, from 0
    has_runs: bool


def _suits(tile_set: TileSet) -> tuple[_Suit, ...]:
    by_suit = [[kind % RANKS for kind in tile_set.in_game if kind // RANKS == n] for n in range(4)]
    return tuple(_Suit(tuple(ranks), number < 3) for number, ranks in enumerate(by_suit))


def _suit_entries(tables: SuitTables, suit: _Suit) -> np.ndarray:
    """Builds one suit's entries as uint16[row, goal]. Its rows leave the missing ranks out."""
    size = len(suit.ranks)
    counts = np.indices((5,) * size, np.int8).reshape(size, 5**size)
    cells = np.flatnonzero(counts.sum(0) <= tables.max_tiles)
    counts, strides = counts[:, cells], 5 ** np.arange(size)[::-1]
    complete = digits(np.unique(tables.complete(suit.has_runs)[0]))
    sizes, complete = complete.sum(-1), complete[:, list(suit.ranks)]
    goals, is_possible = 2 * (sizes // 3) + (sizes % 3 == 2), complete.sum(-1) == sizes
    needed = np.full((5**size, _GOALS), _FAR, np.int8)
    needed[(complete @ strides)[is_possible], goals[is_possible]] = 0
    for place in range(size):  # A spare tile costs nothing, and a missing one costs one.
        along = np.moveaxis(needed.reshape((5,) * size + (_GOALS,)), place, 0)
        for copies in range(1, 5):
            np.minimum(along[copies], along[copies - 1], out=along[copies])
        for copies in range(3, -1, -1):
            np.minimum(along[copies], along[copies + 1] + 1, out=along[copies])
    here = needed[cells]
    found = here.astype(np.uint16) << RANKS
    for rank, stride, held in zip(suit.ranks, strides, counts, strict=True):
        found |= (needed[cells + stride * (held < 4)] < here).astype(np.uint16) << rank
    rows = tables.host_rows((1 << DIGIT * np.arange(size)) @ counts)
    entries = np.zeros((rows.max() + 1, _GOALS), np.uint16)
    entries[rows] = found
    return entries


@functools.cache
def _entries(tables: SuitTables, suits: tuple[_Suit, ...]) -> tuple[np.ndarray, list[int]]:
    """The entries of every different suit, end to end, and where each suit's rows start."""
    parts = {suit: _suit_entries(tables, suit) for suit in dict.fromkeys(suits)}
    starts = dict(zip(parts, accumulate(map(len, parts.values()), initial=0), strict=False))
    return np.concatenate([*parts.values()]), [starts[suit] for suit in suits]


def shanten(shapes: Shapes, tile_set: TileSet, hands: Array) -> tuple[Array, Array]:
    """The shanten of several packed hands, and for each the set of kinds whose draw lowers it.

    That is 0 in tenpai and -1 for a complete hand. A hand may hold its drawn tile, and its size
    implies its melds. The results are int32[hand] and uint32[hand, suit].
    """
    size = once(packed.total(hands))
    ways = [_regular(shapes.tables, _suits(tile_set), hands, 2 * (size // 3) + 1)]
    if shapes.seven_pairs != "none":
        ways.append(_seven_pairs(shapes, hands, packed.constant(tile_set.in_game, 4)))
    if shapes.thirteen_orphans and set(ORPHANS) <= set(tile_set.in_game):
        ways.append(_thirteen_orphans(hands))
    needed = once([n + _FAR * i32((size < 13) & (i > 0)) for i, (n, _) in enumerate(ways)])
    least = once(functools.reduce(jnp.minimum, needed))
    best = (gate(useful, n == least) for n, (_, useful) in zip(needed, ways, strict=True))
    return least - 1, once(either(best))


def _without_gaps(word: Array, suit: _Suit) -> Array:
    """One suit's counts, with those of the ranks that the game has moved together."""
    if suit.ranks == tuple(range(len(suit.ranks))):
        return word
    return either(
        (word >> DIGIT * rank & 7) << DIGIT * place for place, rank in enumerate(suit.ranks)
    )


def _regular(
    tables: SuitTables, suits: tuple[_Suit, ...], hands: Array, goal: Array
) -> tuple[Array, Array]:
    """The tiles needed for sets and a pair. The hands lie along the last axis, which vectorises."""
    table, starts = _entries(tables, suits)
    words = stack([_without_gaps(*each) for each in zip(columns(hands), suits, strict=True)])
    rows = tables.suit_rows(words) + stack([i32(start) for start in starts])
    rows = once(jnp.minimum(rows, len(table) - 1).T)
    entries = once(u32(row(table, rows)).transpose(0, 2, 1))  # [suit, goal, hand]

    pairs = _combine(entries[0::2], entries[1::2], RANKS)  # [pair of suits, goal, hand]
    rests = once(jnp.take_along_axis(_with_far(pairs[1], 2 * RANKS), row(_RESTS, goal).T, axis=0))
    totals = (pairs[0] >> 2 * RANKS) + (rests >> 2 * RANKS)
    least = once(functools.reduce(jnp.minimum, totals))
    halves = [once(either(half * (totals == least))) for half in (pairs[0], rests)]
    bits = [half >> RANKS * upper & 0o777 for half in halves for upper in (0, 1)]
    return i32(least), packed.from_bits(stack(bits))


def _with_far(entries: Array, width: int) -> Array:
    return jnp.concatenate([entries, jnp.full_like(entries[..., :1, :], _FAR << width)], axis=-2)


def _combine(first: Array, second: Array, width: int) -> Array:
    """The best ways for two sides to meet each goal between them, as entries twice as wide."""
    second = once(_with_far(second, width))
    ways = [(first[:, part, None], second[:, _RESTS[:, part]]) for part in range(_GOALS)]
    totals = [(a >> width) + (b >> width) for a, b in ways]
    least, ranks = functools.reduce(jnp.minimum, totals), (1 << width) - 1
    useful = either(
        (a & ranks | (b & ranks) << width) * (total == least)
        for (a, b), total in zip(ways, totals, strict=True)
    )
    return once(least << 2 * width | useful)


def _seven_pairs(shapes: Shapes, hand: Array, in_game: Array) -> tuple[Array, Array]:
    if shapes.seven_pairs == "any":
        singles, fresh = hand & packed.EVERY_RANK, in_game & ~packed.at_least(hand, 4)
        pairs = (packed.total(hand) - packed.size(singles)) // 2
    else:
        singles, fresh = packed.exactly(hand, 1), in_game & ~packed.kinds(hand)
        pairs = packed.size(packed.at_least(hand, 2))
    short = jnp.maximum(7 - pairs - packed.size(singles), 0)  # These pairs are not even begun.
    return 7 - pairs + short, singles | gate(fresh, short > 0)


def _thirteen_orphans(hand: Array) -> tuple[Array, Array]:
    orphans = packed.constant(ORPHANS, 4)
    has_pair = packed.size(packed.at_least(hand, 2) & orphans) > 0
    held = packed.kinds(hand) & orphans
    return 14 - packed.size(held) - has_pair, orphans & ~gate(held, has_pair)
