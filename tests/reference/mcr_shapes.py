"""The five winning shapes of Chinese Official mahjong, and the waits that earn a fan."""

from itertools import permutations

from .hands import Group, Hand
from .splits import Arrangement, is_seven_pairs, is_thirteen_orphans, sets_and_pair
from .tiles import HONOURS, KINDS, SUITS, parse, without

KNITTED_STRAIGHTS = [frozenset(parse(f"147{a}258{b}369{c}")) for a, b, c in permutations(SUITS)]


def arrangements(hand: Hand) -> list[Arrangement]:
    """Every reading of the hand. The sets of a knitted one leave the straight out."""
    tiles = sorted(hand.unmelded)
    if len(tiles) + 3 * len(hand.melds) != 14:
        return []
    found = _with_sets("regular", hand.melds, tiles)
    if straight := knitted_straight(tiles):
        found += _with_sets("knitted", hand.melds, without(tiles, straight))
    if is_seven_pairs(tiles):
        found.append(Arrangement("seven_pairs", (), tuple(tiles[::2])))
    if is_thirteen_orphans(tiles):
        found.append(Arrangement("thirteen_orphans", (), ()))
    if _is_honours_and_knitted(tiles):
        found.append(Arrangement("honours_and_knitted", (), ()))
    return found


def knitted_straight(tiles: list[str]) -> frozenset[str] | None:
    """Fourteen tiles have no room for two different straights."""
    return next(filter(set(tiles).issuperset, KNITTED_STRAIGHTS), None)


def _with_sets(shape: str, melds: list[Group], tiles: list[str]) -> list[Arrangement]:
    return [Arrangement(shape, (*melds, *sets), (pair,)) for sets, pair in sets_and_pair(tiles)]


def _is_honours_and_knitted(tiles: list[str]) -> bool:
    kinds = set(tiles)
    return len(kinds) == 14 and any(
        kinds.difference(HONOURS) <= straight for straight in KNITTED_STRAIGHTS
    )


def unmelded_chows(arrangement: Arrangement) -> list[Group]:
    return [group for group in arrangement.sets if group.kind == "chow" and group.concealed]


def wait_fan(hand: Hand, arrangement: Arrangement) -> list[str]:
    """The wait fan of a regular or knitted arrangement, if it earns one."""
    fitting = _fitting_waits(hand.win_tile, arrangement)
    return fitting[:1] if fitting and _has_one_wait(hand, arrangement) else []


def _fitting_waits(tile: str, arrangement: Arrangement) -> list[str]:
    runs = [chow.tiles for chow in unmelded_chows(arrangement)]
    fits = {
        "edge_wait": any(
            (tile == high and low[0] == "1") or (tile == low and high[0] == "9")
            for low, _, high in runs
        ),
        "closed_wait": any(tile == middle for _, middle, _ in runs),
        "single_wait": tile in arrangement.pairs,
    }
    return [fan for fan, holds in fits.items() if holds]


def _has_one_wait(hand: Hand, arrangement: Arrangement) -> bool:
    """The winning tile fits a chow or the pair, so a knitted straight was whole without it."""
    held = hand.concealed
    if arrangement.shape == "knitted":
        held = without(held, knitted_straight(held))
    completed = (sorted([*held, kind]) for kind in KINDS if kind != hand.win_tile)
    return not any(sets_and_pair(tiles) or is_seven_pairs(tiles) for tiles in completed)
