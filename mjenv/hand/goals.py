"""Tables with a row for the tiles of one suit, and a column for each goal that the suit may have.

A goal is the sets and the pair that the suit is to supply, numbered `2 * sets + pairs`.
"""

import functools
from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from mjenv._arrays import either, i32, row
from mjenv._ops import once
from mjenv.hand.packed import DIGIT
from mjenv.hand.shapes import Shapes
from mjenv.hand.tables import SuitTables, digits
from mjenv.tiles.kinds import RANKS, TileSet

GOALS = 10


class Grid(NamedTuple):
    """Every way to hold one suit. A cell's number has a digit in base 5 for each of `ranks`."""

    ranks: tuple[int, ...]  # those that the game has, from 0
    meets: np.ndarray  # bool[cell, goal]: the cell is exactly those sets and pairs
    cells: np.ndarray  # int[row]: those that fit in a hand
    counts: np.ndarray  # int8[rank, row]: their digits


Fill = Callable[[Grid], np.ndarray]  # computes a table's [row, goal]


class _Suit(NamedTuple):
    ranks: tuple[int, ...]
    has_runs: bool


def look_up(fill: Fill, shapes: Shapes, tile_set: TileSet, words: Array, suit: Array) -> Array:
    """Reads the rows of packed `words` of these suits, as [..., goal]."""
    suits = _suits(tile_set)
    table, starts = _table(fill, shapes.tables, suits)
    closed = either(_without_gaps(words, each) * (suit == n) for n, each in enumerate(suits))
    start = either(i32(start) * (suit == n) for n, start in enumerate(starts))
    rows = once(jnp.minimum(shapes.tables.suit_rows(once(closed)) + start, len(table) - 1))
    return row(table, rows)


def _suits(tile_set: TileSet) -> tuple[_Suit, ...]:
    by_suit = [[kind % RANKS for kind in tile_set.in_game if kind // RANKS == n] for n in range(4)]
    return tuple(_Suit(tuple(ranks), number < 3) for number, ranks in enumerate(by_suit))


@functools.cache
def _table(
    fill: Fill, tables: SuitTables, suits: tuple[_Suit, ...]
) -> tuple[np.ndarray, list[int]]:
    """The rows of every different suit, end to end, and where each suit's rows start."""
    parts = {suit: _suit_table(fill, tables, suit) for suit in dict.fromkeys(suits)}
    starts = dict(zip(parts, accumulate(map(len, parts.values()), initial=0), strict=False))
    return np.concatenate([*parts.values()]), [starts[suit] for suit in suits]


def _suit_table(fill: Fill, tables: SuitTables, suit: _Suit) -> np.ndarray:
    """Builds one suit's [row, goal]. Its rows leave the missing ranks out."""
    size = len(suit.ranks)
    counts = np.indices((5,) * size, np.int8).reshape(size, 5**size)
    cells = np.flatnonzero(counts.sum(0) <= tables.max_tiles)
    complete = digits(np.unique(tables.complete(suit.has_runs)[0]))
    sizes, complete = complete.sum(-1), complete[:, list(suit.ranks)]
    goals, is_possible = 2 * (sizes // 3) + (sizes % 3 == 2), complete.sum(-1) == sizes
    meets = np.zeros((5**size, GOALS), bool)
    meets[(complete @ 5 ** np.arange(size)[::-1])[is_possible], goals[is_possible]] = True
    found = fill(Grid(suit.ranks, meets, cells, counts[:, cells]))
    rows = tables.host_rows((1 << DIGIT * np.arange(size)) @ counts[:, cells])
    table = np.zeros((rows.max() + 1, GOALS), found.dtype)
    table[rows] = found
    return table


def _without_gaps(word: Array, suit: _Suit) -> Array:
    """One suit's counts, with those of the ranks that the game has moved together."""
    if suit.ranks == tuple(range(len(suit.ranks))):
        return word
    return either(
        (word >> DIGIT * rank & 7) << DIGIT * place for place, rank in enumerate(suit.ranks)
    )
