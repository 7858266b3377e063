"""Lookup tables over the tiles that a hand can hold in one suit, built once with NumPy."""

import functools
from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from mjenv._arrays import iota, row
from mjenv.hand.packed import DIGIT, EVERY_RANK, RUN
from mjenv.tiles.kinds import RANKS

# An entry of `shapes` holds three interleaved sets of ranks, and two flags above them.
DRAW_COMPLETES = 0
DISCARD_COMPLETES = 1
DISCARD_LEAVES_WAIT = 2
IS_SETS = 1 << 27
IS_SETS_AND_PAIR = 1 << 28

MAX_SPLITS = 4  # 11122233344455 has as many; only one suit of a hand can have more than one
HONOUR_RANKS = 7
_LOW_BITS = 4 * DIGIT


def digits(words: np.ndarray) -> np.ndarray:
    return (words[..., None] >> DIGIT * np.arange(RANKS)) & 7


@dataclass(frozen=True)
class SuitTables:
    """Tables for suits of at most `max_tiles` tiles; the honours' rows follow the numbers'.

    A suit's row is `starts[its high digits] + places[its low digits]`. Low digits are ranked by
    their sum, so those that fit beside given high digits come first and no row is wasted.
    """

    max_tiles: int
    fifth_copy: bool = False  # a suit may wait on a rank that it holds four of

    @functools.cached_property
    def _layout(self) -> tuple[np.ndarray, np.ndarray, int]:
        counts = digits(np.arange(1 << RANKS * DIGIT - _LOW_BITS))
        sums = np.where(counts.max(-1) <= 4, counts.sum(-1), 99)
        low_sums = sums[: 1 << _LOW_BITS]
        places = np.argsort(np.argsort(low_sums, kind="stable"))
        room = np.searchsorted(np.sort(low_sums), self.max_tiles - sums, side="right")
        starts = np.cumsum(room) - room
        return starts.astype(np.int32), places.astype(np.int32), int(room.sum())

    @property
    def num_rows(self) -> int:
        """Rows of the numbered suits."""
        return self._layout[2]

    def host_rows(self, words: Any) -> np.ndarray:
        starts, places, _ = self._layout
        return starts[words >> _LOW_BITS] + places[words & (1 << _LOW_BITS) - 1]

    def suit_rows(self, words: Array) -> Array:
        """The row of each packed word, as if it were a numbered suit."""
        starts, places, _ = self._layout
        return row(starts, words >> _LOW_BITS) + row(places, words & (1 << _LOW_BITS) - 1)

    def rows(self, tiles: Array) -> Array:
        """The row of each suit of packed `tiles`, as int32[..., suit]."""
        num_suits = tiles.shape[-1]
        return self.suit_rows(tiles) + self.num_rows * (iota(num_suits) == num_suits - 1)

    def shapes_of(self, tiles: Array) -> Array:
        # The row is clipped, since a batched step also looks up moves that were not made.
        return row(self._shapes, jnp.minimum(self.rows(tiles), len(self._shapes) - 1))

    def chows_of(self, tiles: Array) -> Array:
        """The chows of each way to split a complete hand, as uint32[split, suit].

        Pungs and pair are what remains. With fewer than `MAX_SPLITS` ways, some repeat.
        """
        split_ids, chows = self._splits
        return row(chows, row(split_ids, jnp.minimum(self.rows(tiles), self.num_rows))).T

    def complete(self, has_runs: bool) -> tuple[np.ndarray, np.ndarray]:
        """Every suit made of sets and at most one pair, and its chows, once for each split."""
        ranks = 1 << DIGIT * np.arange(RANKS if has_runs else HONOUR_RANKS)
        starts = ranks[: RANKS - 2 if has_runs else 0]
        sets = np.concatenate([np.stack([3 * ranks, 0 * ranks]), [RUN * starts, starts]], axis=1).T
        layer = np.stack([np.append(2 * ranks, 0), np.zeros(len(ranks) + 1, int)], axis=1)
        layers = [layer]
        for _ in range(self.max_tiles // 3):
            layer = (layer[:, None] + sets).reshape(-1, 2)
            keys = np.unique(layer[:, 0] << 32 | layer[:, 1])
            layer = np.stack([keys >> 32, keys & 0xFFFFFFFF], axis=1)
            layer = layer[self._fits(layer[:, 0])]
            layers.append(layer)
        words, chows = np.concatenate(layers).T
        return words, chows

    def _fits(self, words: np.ndarray) -> np.ndarray:
        counts = digits(words)
        return (counts.max(-1) <= 4) & (counts.sum(-1) <= self.max_tiles)

    @functools.cached_property
    def _shapes(self) -> np.ndarray:
        honour_rows = self.host_rows(1 << DIGIT * HONOUR_RANKS)
        numbers, honours = self._suit_shapes(True), self._suit_shapes(False)[:honour_rows]
        return np.concatenate([numbers, honours]).astype(np.uint32)

    def _suit_shapes(self, has_runs: bool) -> np.ndarray:
        shapes = np.zeros(self.num_rows, np.int64)
        complete = np.unique(self.complete(has_runs)[0])
        has_pair = digits(complete).sum(-1) % 3 == 2
        shapes[self.host_rows(complete)] = np.where(has_pair, IS_SETS_AND_PAIR, IS_SETS)
        ranks = [1 << DIGIT * rank for rank in range(RANKS)]
        one_short = [complete[complete & 7 * rank != 0] - rank for rank in ranks]
        if self.fifth_copy:
            fifths = [self._short_of_a_fifth(complete, has_pair, rank) for rank in ranks]
            one_short = list(map(np.concatenate, zip(one_short, fifths, strict=True)))
        waiting = np.unique(np.concatenate(one_short))
        for rank, short in zip(ranks, one_short, strict=True):
            shapes[self.host_rows(short)] |= rank << DRAW_COMPLETES
        for words, mark in ((complete, DISCARD_COMPLETES), (waiting, DISCARD_LEAVES_WAIT)):
            words = words[digits(words).sum(-1) < self.max_tiles]
            for rank in ranks:
                shapes[self.host_rows(words[words & 4 * rank == 0] + rank)] |= rank << mark
        return shapes

    def _short_of_a_fifth(self, complete: np.ndarray, has_pair: np.ndarray, rank: int) -> Any:
        """Five copies hold a pung or the pair, and what is left without that is complete."""
        copies = complete // rank & 7
        but_pung, but_pair = complete[copies == 2], complete[(copies == 3) & ~has_pair]
        words = np.concatenate([but_pung + 2 * rank, but_pair + rank])
        return words[digits(words).sum(-1) < self.max_tiles]

    @functools.cached_property
    def _splits(self) -> tuple[np.ndarray, np.ndarray]:
        words, chows = self.complete(has_runs=True)
        order = np.argsort(words, kind="stable")
        complete, first, ways = np.unique(words[order], return_index=True, return_counts=True)
        # Id 0 is the empty suit, without chows. It also serves the honours, in one last row.
        split_ids = np.zeros(self.num_rows + 1, np.uint16)
        split_ids[self.host_rows(complete)] = np.arange(len(complete))
        each_way = first[:, None] + np.arange(MAX_SPLITS) % ways[:, None]
        return split_ids, chows[order][each_way].astype(np.uint32)


@functools.cache
def suit_tables(max_tiles: int, fifth_copy: bool) -> SuitTables:
    return SuitTables(max_tiles, fifth_copy)


def ranks_marked(shapes: Array, mark: int) -> Array:
    return (shapes >> mark) & EVERY_RANK
