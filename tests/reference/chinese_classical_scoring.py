"""The points, doubles and score of a Chinese Classical hand, the winner's or a loser's."""

from typing import NamedTuple

from .hands import Group, Hand, count_kongs, melded_tiles, pung_tiles
from .options import Rules
from .points import loose_reading, set_points
from .splits import Arrangement, arrangements, flush, is_nine_gates, waits
from .tiles import DRAGONS, GREENS, HONOURS, ORPHANS, SERIES, TERMINALS, WINDS, parse, seat_flowers

DOUBLES = {
    "dragon_pung": 1,
    "seat_wind": 1,
    "round_wind": 1,
    "both_seat_flowers": 1,
    "seat_flower": 1,
    "flower_set": 1,
    "small_dragons": 1,
    "big_dragons": 2,
    "small_winds": 1,
    "big_winds": 2,
    "three_concealed_pungs": 1,
    "pinghu": 1,
    "all_pungs": 1,
    "concealed": 1,
    "half_flush": 1,
    "full_flush": 3,
    "mixed_terminals": 1,
    "replacement": 1,
    "last_tile": 1,
    "last_discard": 1,
    "robbing_kong": 1,
    "original_call": 1,
}
LIMIT_HANDS = (
    "thirteen_wonders",
    "great_scholars",
    "four_blessings",
    "all_honours",
    "all_terminals",
    "all_green",
    "hidden_treasure",
    "concealed_flush",
    "nine_gates",
    "wriggling_snake",
    "four_kongs",
    "kong_on_kong",
    "heavenly",
    "earthly",
    "plum_blossom",
    "moon",
    "carrying_pole",
    "thirteenth_win",
)


class Reading(NamedTuple):
    limits: int  # the number of limit elements
    score: int  # before the cut
    elements: tuple[str, ...]


def evaluate(hand: Hand, rules: Rules) -> dict:
    loser = "loser" in hand.flags
    readings = [_read_loser(hand, rules)] if loser else _read_winner(hand, rules)
    if not readings:
        return {"value": 0, "legal": False, "elements": []}
    best = max(readings)
    tied = {r.elements for r in readings if (r.limits, r.score) == (best.limits, best.score)}
    return {
        "value": min(best.score, rules.limit),
        "legal": not loser,
        "elements": [list(elements) for elements in sorted(tied)],
    }


def _read_loser(hand: Hand, rules: Rules) -> Reading:
    sets, pairs = loose_reading(hand)
    return _reading(_points(hand, sets, pairs), _any_hand(hand, sets, pairs, rules), rules)


def _read_winner(hand: Hand, rules: Rules) -> list[Reading]:
    return [
        _reading(
            _points(hand, a.sets, a.pairs) + _winner_points(hand, a, rules),
            _any_hand(hand, a.sets, a.pairs, rules) | _winner_only(hand, a, rules),
            rules,
        )
        for a in arrangements(hand, seven_pairs=False)
    ]


def _reading(points: int, met: dict[str, int], rules: Rules) -> Reading:
    elements = tuple(sorted(element for element, times in met.items() for _ in range(times)))
    if limits := tuple(element for element in elements if element in LIMIT_HANDS):
        return Reading(len(limits), rules.limit, limits)
    return Reading(0, points * 2 ** sum(DOUBLES[element] for element in elements), elements)


# Points.


def _points(hand: Hand, sets, pairs) -> int:
    return (
        sum(set_points(group) for group in sets)
        + sum(_pair_points(hand, tile) for tile in pairs)
        + 4 * len(hand.bonus)
    )


def _pair_points(hand: Hand, tile: str) -> int:
    return 2 * [*DRAGONS, hand.seat_wind, hand.round_wind].count(tile)


def _winner_points(hand: Hand, arrangement: Arrangement, rules: Rules) -> int:
    points = rules.win_points
    if hand.self_draw and "replacement" not in hand.flags:
        points += 2
    if fills_only_place(hand):
        points += 2
    # A tile that could be in the eyes or in a chow is never worth less in the eyes.
    if hand.win_tile in arrangement.pairs:
        points += 4 if hand.win_tile in ORPHANS else 2
    return points


def fills_only_place(hand: Hand) -> bool:
    melded = melded_tiles(hand.melds)
    return all(
        kind == hand.win_tile or kind in hand.exhausted or melded.count(kind) == 4
        for kind in waits(hand, seven_pairs=False, fifth_copies=True)
    )


# Doubles and limit hands.


def _any_hand(hand: Hand, sets, pairs, rules: Rules) -> dict[str, int]:
    pungs, bonus = set(pung_tiles(sets)), set(hand.bonus)
    dragons, winds = len(pungs.intersection(DRAGONS)), len(pungs.intersection(WINDS))
    own_flowers = len(bonus.intersection(seat_flowers(hand.seat_wind)))
    concealed_pungs = pung_tiles(group for group in sets if _counts_as_concealed(group, rules))
    return {
        "dragon_pung": dragons,
        "seat_wind": hand.seat_wind in pungs,
        "round_wind": hand.round_wind in pungs,
        "both_seat_flowers": rules.own_flowers == "both" and own_flowers == 2,
        "seat_flower": own_flowers if rules.own_flowers == "each" else 0,
        "flower_set": sum(bonus.issuperset(series) for series in SERIES),
        "small_dragons": dragons == 2 and any(tile in DRAGONS for tile in pairs),
        "big_dragons": dragons == 3,
        "small_winds": winds == 3 and any(tile in WINDS for tile in pairs),
        "big_winds": winds == 4,
        "three_concealed_pungs": len(concealed_pungs) >= 3,
    }


def _counts_as_concealed(group: Group, rules: Rules) -> bool:
    claimed_kong = group.kind == "kong" and not group.added
    return group.concealed or (claimed_kong and rules.claimed_kong_concealed)


def _winner_only(hand: Hand, arrangement: Arrangement, rules: Rules) -> dict[str, int]:
    met = _by_shape(hand, arrangement) | _by_tiles(hand) | _by_manner(hand, rules)
    return met | {
        "hidden_treasure": met["concealed"] and met["all_pungs"],
        "concealed_flush": met["concealed"] and met["full_flush"],
    }


def _by_shape(hand: Hand, arrangement: Arrangement) -> dict[str, int]:
    pungs, [eyes] = set(pung_tiles(arrangement.sets)), arrangement.pairs
    return {
        "pinghu": arrangement.all_chows and _pair_points(hand, eyes) == 0,
        "all_pungs": len(pungs) == 4,
        "thirteen_wonders": arrangement.shape == "thirteen_orphans",
        "great_scholars": len(pungs) == 4 and pungs.issuperset(DRAGONS),
        "four_blessings": pungs.issuperset(WINDS),
        "wriggling_snake": _is_snake(arrangement.sets, eyes),
        "four_kongs": count_kongs(hand.melds) == 4,
    }


def _is_snake(sets, eyes: str) -> bool:
    suit, chows = eyes[1], [group for group in sets if group.kind == "chow"]
    ends, body = sorted(pung_tiles(sets)), sorted([eyes, *melded_tiles(chows)])
    return ends == parse(f"19{suit}") and body == parse(f"2345678{suit}")


def _by_tiles(hand: Hand) -> dict[str, int]:
    kinds = set(hand.tiles)
    return {
        "half_flush": flush(kinds) == "half",
        "full_flush": flush(kinds) == "full",
        "mixed_terminals": kinds.issubset(ORPHANS),
        "all_honours": kinds.issubset(HONOURS),
        "all_terminals": kinds.issubset(TERMINALS),
        "all_green": kinds.issubset(GREENS),
        "nine_gates": is_nine_gates(hand),
    }


def _by_manner(hand: Hand, rules: Rules) -> dict[str, int]:
    flags = hand.flags
    loose_tile = hand.self_draw and "replacement" in flags
    last_tile = hand.self_draw and "last_tile" in flags
    return {
        "concealed": hand.self_draw and all(_counts_as_concealed(m, rules) for m in hand.melds),
        "replacement": loose_tile,
        "last_tile": last_tile,
        "last_discard": "last_tile" in flags and not hand.self_draw,
        "robbing_kong": "robbing_kong" in flags,
        "original_call": rules.original_call and "original_call" in flags,
        "kong_on_kong": "kong_on_kong" in flags,
        "heavenly": "heavenly" in flags,
        "earthly": "earthly" in flags,
        "plum_blossom": loose_tile and hand.win_tile == "5p",
        "moon": last_tile and hand.win_tile == "1p",
        "carrying_pole": "robbing_kong" in flags and hand.win_tile == "2s",
        "thirteenth_win": "thirteenth_win" in flags,
    }
