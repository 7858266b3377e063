"""The fan that the chows of a Chinese Official hand make together, and those of its pungs.

A set is given as its tile, which for a chow is the lowest.
"""

from itertools import combinations, pairwise, product

from .mcr_fan import NUMBERS
from .tiles import DRAGONS, HONOURS, WINDS, without

# A pattern is how many suits the sets are in, and the step between their numbers.
Patterns = dict[tuple[int, int], str]

FOUR_CHOWS = {
    (1, 0): "quadruple_chow",
    (1, 1): "four_pure_shifted_chows",
    (1, 2): "four_pure_shifted_chows",
}
THREE_CHOWS = {
    (1, 0): "pure_triple_chow",
    (1, 1): "pure_shifted_chows",
    (1, 2): "pure_shifted_chows",
    (1, 3): "pure_straight",
    (3, 0): "mixed_triple_chow",
    (3, 1): "mixed_shifted_chows",
    (3, 3): "mixed_straight",
}
TWO_CHOWS = {
    (1, 0): "pure_double_chow",
    (2, 0): "mixed_double_chow",
    (1, 3): "short_straight",
    (1, 6): "two_terminal_chows",
}
FOUR_PUNGS = {(1, 1): "four_pure_shifted_pungs"}
THREE_PUNGS = {(1, 1): "pure_shifted_pungs", (3, 0): "triple_pung", (3, 1): "mixed_shifted_pungs"}
TWO_PUNGS = {(2, 0): "double_pung"}


def chow_fan(chows: list[str], pair: str) -> list[str]:
    if len(chows) == 4 and (fan := _terminal_chows(chows, pair) or _pattern(FOUR_CHOWS, chows)):
        return [fan]
    return _three_and_one(chows, THREE_CHOWS, TWO_CHOWS) or _linked_chows(chows)


def _terminal_chows(chows: list[str], pair: str) -> str | None:
    low, high = (sorted(chow[1] for chow in chows if chow[0] == number) for number in "17")
    if pair[0] != "5" or pair in HONOURS or len(low) != 2 or low != high:
        return None
    suits = len({*low, pair[1]})
    return {1: "pure_terminal_chows", 3: "three_suited_terminal_chows"}.get(suits)


def _linked_chows(chows: list[str]) -> list[str]:
    links = _patterns(TWO_CHOWS, combinations(chows, 2))
    while len(links) > len(chows) - _count_groups(chows):
        links.remove(max((fan for fan in links if links.count(fan) > 1), key=NUMBERS.get))
    return links


def _count_groups(chows: list[str]) -> int:
    groups: list[set[str]] = []
    for chow in chows:
        linked = [g for g in groups if any(_pattern(TWO_CHOWS, (chow, other)) for other in g)]
        groups = [g for g in groups if g not in linked] + [{chow}.union(*linked)]
    return len(groups)


def pung_fan(pungs: list[str], pair: str) -> list[str]:
    suited = [pung for pung in pungs if pung not in HONOURS]
    return _suit_pungs(suited) + _honour_pungs(pungs, pair)


def _suit_pungs(pungs: list[str]) -> list[str]:
    if len(pungs) == 4 and (fan := _pattern(FOUR_PUNGS, pungs)):
        return [fan]
    doubles = _patterns(TWO_PUNGS, combinations(pungs, 2))
    return _three_and_one(pungs, THREE_PUNGS, TWO_PUNGS) or doubles


def _honour_pungs(pungs: list[str], pair: str) -> list[str]:
    winds, dragons = (sum(pung in family for pung in pungs) for family in (WINDS, DRAGONS))
    if winds == 4:
        return ["big_four_winds"]
    if winds == 3:
        return ["little_four_winds" if pair in WINDS else "big_three_winds"]
    if dragons == 3:
        return ["big_three_dragons"]
    if dragons == 2:
        return ["little_three_dragons" if pair in DRAGONS else "two_dragon_pungs"]
    return []


def _three_and_one(sets: list[str], of_three: Patterns, of_two: Patterns) -> list[str]:
    """A fan of three sets, with at most one more that joins the fourth set to them."""
    for three in combinations(sets, 3):
        if fan := _pattern(of_three, three):
            return [fan, *_patterns(of_two, product(three, without(sets, three)))[:1]]
    return []


def _pattern(table: Patterns, sets) -> str | None:
    """The table's fan for these suit sets, if their numbers rise by equal steps."""
    steps = {high - low for low, high in pairwise(sorted(int(tile[0]) for tile in sets))}
    return table.get((len({tile[1] for tile in sets}), *steps)) if len(steps) == 1 else None


def _patterns(table: Patterns, choices) -> list[str]:
    """The fan of each choice of sets that makes one, the lowest number first."""
    return sorted(filter(None, (_pattern(table, sets) for sets in choices)), key=NUMBERS.get)
