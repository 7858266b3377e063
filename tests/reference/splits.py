"""The ways a hand's tiles can be read as a complete hand."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from .hands import Group, Hand
from .tiles import KINDS, ORPHANS, RUNS, nine_gates, without


class Arrangement(NamedTuple):
    shape: str  # "regular", "seven_pairs", "thirteen_orphans" or one of a game's own
    sets: tuple[Group, ...]  # melds included
    pairs: tuple[str, ...]

    @property
    def all_chows(self) -> bool:
        return sum(group.kind == "chow" for group in self.sets) == 4


def arrangements(hand: Hand, seven_pairs: bool) -> list[Arrangement]:
    """Every reading of the hand; none if it is incomplete."""
    tiles = sorted(hand.unmelded)
    if len(tiles) + 3 * len(hand.melds) != 14:
        return []
    found = [
        Arrangement("regular", (*hand.melds, *placed), (pair,))
        for sets, pair in sets_and_pair(tiles)
        for placed in _place_winning_tile(hand, sets, pair)
    ]
    if seven_pairs and is_seven_pairs(tiles):
        found.append(Arrangement("seven_pairs", (), tuple(tiles[::2])))
    if is_thirteen_orphans(tiles):
        found.append(Arrangement("thirteen_orphans", (), tuple(without(tiles, ORPHANS))))
    return found


def sets_and_pair(tiles: list[str]) -> list[tuple[tuple[Group, ...], str]]:
    """Every split of the sorted tiles into any number of concealed sets and one pair."""
    # Sets take a suit's tiles in threes, so only a suit with two over can hold the pair.
    suits = "".join(tiles)[1::2]
    if sum(suits.count(suit) % 3 for suit in "mpsz") != 2:
        return []
    return [
        (sets, pair)
        for pair in sorted({tile for tile, following in pairwise(tiles) if tile == following})
        if suits.count(pair[1]) % 3 == 2
        for sets in _split_into_sets(without(tiles, [pair, pair]))
    ]


def is_seven_pairs(tiles: list[str]) -> bool:
    """The tiles are sorted, and four alike are two pairs."""
    return len(tiles) == 14 and tiles[::2] == tiles[1::2]


def is_thirteen_orphans(tiles: list[str]) -> bool:
    return len(tiles) == 14 and set(tiles) == set(ORPHANS)


def _split_into_sets(tiles: list[str]) -> Iterator[tuple[Group, ...]]:
    """`tiles` is sorted, so its first tile has to be in a pung or at the bottom of a chow."""
    if not tiles:
        yield ()
        return
    first = tiles[0]
    groups = []
    if tiles.count(first) >= 3:
        groups.append(Group("pung", first, concealed=True))
    if first in RUNS and RUNS[first][1] in tiles and RUNS[first][2] in tiles:
        groups.append(Group("chow", first, concealed=True))
    for group in groups:
        for rest in _split_into_sets(without(tiles, group.tiles)):
            yield (group, *rest)


def _place_winning_tile(hand: Hand, sets: tuple[Group, ...], pair: str) -> Iterator[tuple]:
    """An opponent's tile exposes whichever set it is put in."""
    if hand.self_draw or hand.win_tile == pair:
        yield sets
    if not hand.self_draw:
        for i, group in enumerate(sets):
            if hand.win_tile in group.tiles:
                yield (*sets[:i], group._replace(concealed=False), *sets[i + 1 :])


def waits(
    hand: Hand, seven_pairs: bool, chows_only: bool = False, fifth_copies: bool = False
) -> list[str]:
    """The kinds that complete the hand as it stood before its winning tile."""
    held = replace(hand, win_tile=None).tiles
    return [
        kind
        for kind in KINDS
        if (fifth_copies or held.count(kind) < 4)
        and any(
            arrangement.all_chows or not chows_only
            for arrangement in arrangements(Hand(hand.concealed, hand.melds, kind), seven_pairs)
        )
    ]


def is_nine_gates(hand: Hand) -> bool:
    return sorted(hand.concealed) == nine_gates(hand.win_tile[1])


def flush(tiles) -> str | None:
    """Whether the tiles are a "full" flush, a "half" flush or neither."""
    suits = {tile[1] for tile in tiles}
    if len(suits - {"z"}) != 1:
        return None
    return "half" if "z" in suits else "full"
