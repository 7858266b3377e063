"""The elements and faan of a Hong Kong hand."""

from .hands import Hand, count_kongs, pung_tiles
from .options import Rules
from .splits import Arrangement, arrangements, flush, is_nine_gates
from .tiles import DRAGONS, HONOURS, ORPHANS, SERIES, TERMINALS, WINDS, nine_gates, seat_flowers

FAAN = {
    "pinghu": 1,
    "dragon_pung": 1,
    "seat_wind": 1,
    "round_wind": 1,
    "no_flowers": 1,
    "seat_flower": 1,
    "flower_set": 1,
    "self_draw": 1,
    "concealed": 1,
    "replacement": 1,
    "robbing_kong": 1,
    "last_tile": 1,
    "mixed_terminals": 1,
    "all_pungs": 3,
    "half_flush": 3,
    "small_dragons": 3,
    "big_dragons": 5,
    "full_flush": 7,
    "seven_flowers": 3,
    "seven_pairs": 4,
}
LIMIT_HANDS = (
    "thirteen_wonders",
    "small_winds",
    "big_winds",
    "all_honours",
    "all_terminals",
    "nine_gates",
    "hidden_treasure",
    "four_kongs",
    "kong_on_kong",
    "heavenly",
    "earthly",
    "eight_flowers",
)
FLOWER_FAAN = ("no_flowers", "seat_flower", "flower_set")


def evaluate(hand: Hand, rules: Rules) -> dict:
    readings = [_listed(met) for met in _readings(hand, rules)]
    if not readings:
        return {"value": 0, "legal": False, "elements": []}
    best = max(readings, key=_rank)
    tied = {elements for elements in readings if _rank(elements) == _rank(best)}
    counted = [element for element in best if rules.flower_minimum or element not in FLOWER_FAAN]
    return {
        "value": _value(best, rules),
        "legal": _value(counted, rules) >= rules.min_faan,
        "elements": [list(elements) for elements in sorted(tied)],
    }


def _listed(met: dict[str, int]) -> tuple[str, ...]:
    """Each element once per occurrence, or only the limit elements if there are any."""
    elements = sorted(element for element, times in met.items() for _ in range(times))
    return tuple([element for element in elements if element in LIMIT_HANDS] or elements)


def _rank(elements) -> tuple[int, int]:
    """The number of limit elements, and the faan before the cut."""
    return sum(e in LIMIT_HANDS for e in elements), sum(FAAN.get(e, 0) for e in elements)


def _value(elements, rules: Rules) -> int:
    limits, faan = _rank(elements)
    return rules.limit if limits else min(faan, rules.limit)


def _readings(hand: Hand, rules: Rules) -> list[dict[str, int]]:
    """For each way the hand could win, how often it meets each element."""
    if "flower_win" in hand.flags:
        seven = {"seven_flowers": True} | _by_draw(hand)
        return {7: [seven], 8: [{"eight_flowers": True}]}.get(len(hand.bonus), [])
    return [
        _by_shape(hand, arrangement)
        | _by_tiles(hand)
        | _by_flowers(hand, rules)
        | _by_manner(hand, rules)
        | _by_draw(hand)
        for arrangement in arrangements(hand, rules.seven_pairs)
    ]


def _by_shape(hand: Hand, arrangement: Arrangement) -> dict[str, int]:
    if arrangement.shape == "thirteen_orphans":
        return {"thirteen_wonders": True}
    if arrangement.shape == "seven_pairs":
        return {"seven_pairs": True}
    pungs, [eyes] = set(pung_tiles(arrangement.sets)), arrangement.pairs
    dragons, winds = len(pungs.intersection(DRAGONS)), len(pungs.intersection(WINDS))
    hidden = not hand.melds and all(group.concealed for group in arrangement.sets)
    return {
        "pinghu": arrangement.all_chows,
        "dragon_pung": dragons,
        "seat_wind": hand.seat_wind in pungs,
        "round_wind": hand.round_wind in pungs,
        "all_pungs": len(pungs) == 4,
        "small_dragons": dragons == 2 and eyes in DRAGONS,
        "big_dragons": dragons == 3,
        "small_winds": winds == 3 and eyes in WINDS,
        "big_winds": winds == 4,
        "hidden_treasure": len(pungs) == 4 and hidden,
        "four_kongs": count_kongs(hand.melds) == 4,
    }


def _by_tiles(hand: Hand) -> dict[str, int]:
    kinds = set(hand.tiles)
    honours, terminals = kinds.issubset(HONOURS), kinds.issubset(TERMINALS)
    return {
        "mixed_terminals": kinds.issubset(ORPHANS) and not honours and not terminals,
        "half_flush": flush(kinds) == "half",
        "full_flush": flush(kinds) == "full",
        "all_honours": honours,
        "all_terminals": terminals,
        "nine_gates": flush(kinds) == "full" and _is_nine_gates(hand),
    }


def _is_nine_gates(hand: Hand) -> bool:
    if not hand.self_draw:
        return is_nine_gates(hand)
    gates, tiles = nine_gates(hand.win_tile[1]), hand.unmelded
    return all(tiles.count(tile) >= gates.count(tile) for tile in gates)


def _by_flowers(hand: Hand, rules: Rules) -> dict[str, int]:
    bonus = set(hand.bonus)
    return {
        "no_flowers": rules.flowers and not bonus,
        "seat_flower": len(bonus.intersection(seat_flowers(hand.seat_wind))),
        "flower_set": sum(bonus.issuperset(series) for series in SERIES),
    }


def _by_manner(hand: Hand, rules: Rules) -> dict[str, int]:
    return {
        "self_draw": hand.self_draw,
        "concealed": not hand.melds and (rules.concealed == "always" or not rules.flowers),
        "robbing_kong": "robbing_kong" in hand.flags,
        "heavenly": "heavenly" in hand.flags,
        "earthly": "earthly" in hand.flags,
    }


def _by_draw(hand: Hand) -> dict[str, int]:
    """The elements that can join seven flowers too."""
    names = ("replacement", "last_tile", "kong_on_kong")
    return {name: hand.self_draw and name in hand.flags for name in names}
