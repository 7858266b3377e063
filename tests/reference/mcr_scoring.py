"""The value of a Chinese Official hand."""

from collections import Counter

from .hands import Hand, count_kongs, melded_tiles, pung_tiles
from .mcr_fan import BOOKS, GREEN_BOOK, NUMBERS, Book
from .mcr_sets import chow_fan, pung_fan
from .mcr_shapes import arrangements, knitted_straight, unmelded_chows, wait_fan
from .options import Rules
from .splits import Arrangement, flush, is_nine_gates
from .tiles import (
    DRAGONS,
    GREENS,
    HONOURS,
    ORPHANS,
    SIMPLES,
    SUITED,
    SUITS,
    TERMINALS,
    WINDS,
    parse,
)


def numbered(numbers: str) -> tuple[str, ...]:
    return tuple(tile for tile in SUITED if tile[0] in numbers)


FLAGS = {"last_tile", "replacement", "robbing_kong", "fourth_copy"}
EVENS, FIVES = numbered("2468"), numbered("5")
MADE_ONLY_OF = {
    "all_green": GREENS,
    "all_terminals": TERMINALS,
    "all_honors": HONOURS,
    "upper_tiles": numbered("789"),
    "middle_tiles": numbered("456"),
    "lower_tiles": numbered("123"),
    "upper_four": numbered("6789"),
    "lower_four": numbered("1234"),
    "reversible_tiles": tuple(parse("1234589p245689s5z")),
    "all_simples": SIMPLES,
    "no_honors": SUITED,
}


def evaluate(hand: Hand, rules: Rules) -> dict:
    book = BOOKS[rules.scoring]
    readings = {_reading(hand, arrangement, book) for arrangement in arrangements(hand)}
    if not readings:
        return {"value": 0, "legal": False, "elements": []}
    totals = {fan: sum(book.points[name] for name in fan) for fan in readings}
    best, flowers = max(totals.values()), ["flower_tiles"] * len(hand.bonus)
    return {
        "value": best + len(flowers),
        "legal": best >= rules.min_points,
        "elements": sorted(sorted([*fan, *flowers]) for fan in readings if totals[fan] == best),
    }


def _reading(hand: Hand, arrangement: Arrangement, book: Book) -> tuple[str, ...]:
    """The fan that one arrangement scores, without flowers."""
    met = Counter(_by_shape(hand, arrangement) | _by_tiles(hand) | _by_manner(hand))
    if arrangement.sets:
        met.update(_by_sets(hand, arrangement))
        met.update(_by_combining(hand, arrangement, book))
    return tuple(_strike(+met, book).elements()) or ("chicken_hand",)


def _strike(met: Counter, book: Book) -> Counter:
    kept = Counter({name: met[name] for name in sorted(met, key=NUMBERS.get)})
    for name in list(kept):
        if kept[name]:
            for excluded in book.excludes[name]:
                del kept[excluded]
    if kept["nine_gates"]:
        kept -= Counter(["pung_of_terminals_or_honors"])
    if book is GREEN_BOOK and kept["seven_pairs"] and (kept["all_green"] or kept["all_terminals"]):
        del kept["tile_hog"]
    return kept


def _by_shape(hand: Hand, arrangement: Arrangement) -> dict[str, int]:
    if arrangement.shape == "regular":
        return {"nine_gates": flush(hand.tiles) == "full" and is_nine_gates(hand)}
    if arrangement.shape == "knitted":
        return {"knitted_straight": True}
    if arrangement.shape == "seven_pairs":
        return {"seven_pairs": True, "seven_shifted_pairs": _are_shifted(arrangement.pairs)}
    if arrangement.shape == "thirteen_orphans":
        return {"thirteen_orphans": True}
    return {
        "lesser_honors_and_knitted_tiles": True,
        "greater_honors_and_knitted_tiles": set(hand.tiles).issuperset(HONOURS),
        "knitted_straight": knitted_straight(hand.tiles) is not None,
    }


def _are_shifted(pairs: tuple[str, ...]) -> bool:
    numbers = "".join(pair[0] for pair in pairs)
    return flush(pairs) == "full" and numbers in "123456789"


def _by_tiles(hand: Hand) -> dict[str, int]:
    kinds = set(hand.tiles)
    suits = sum(any(tile[1] == suit for tile in kinds) for suit in SUITS)
    terminals, winds, dragons = (not kinds.isdisjoint(f) for f in (TERMINALS, WINDS, DRAGONS))
    fours = sum(count == 4 for count in Counter(hand.tiles).values())
    return {fan: kinds.issubset(allowed) for fan, allowed in MADE_ONLY_OF.items()} | {
        "all_terminals_and_honors": kinds.issubset(ORPHANS) and terminals and (winds or dragons),
        "full_flush": flush(kinds) == "full",
        "half_flush": flush(kinds) == "half",
        "all_types": suits == 3 and winds and dragons,
        "one_voided_suit": suits == 2,
        "tile_hog": fours - count_kongs(hand.melds),
    }


def _by_manner(hand: Hand) -> dict[str, int]:
    claimed = sum(not meld.concealed for meld in hand.melds)
    in_own_melds = melded_tiles(hand.melds).count(hand.win_tile)
    return {
        "last_tile_draw": "last_tile" in hand.flags and hand.self_draw,
        "last_tile_claim": "last_tile" in hand.flags and not hand.self_draw,
        "out_with_replacement_tile": "replacement" in hand.flags,
        "robbing_the_kong": "robbing_kong" in hand.flags,
        "melded_hand": claimed == 4 and not hand.self_draw,
        "fully_concealed_hand": claimed == 0 and hand.self_draw,
        "concealed_hand": claimed == 0 and not hand.self_draw,
        "last_tile": "fourth_copy" in hand.flags or in_own_melds == 3,
        "self_drawn": hand.self_draw,
    }


def _by_sets(hand: Hand, arrangement: Arrangement) -> dict[str, int]:
    pungs, [pair] = set(pung_tiles(arrangement.sets)), arrangement.pairs
    winds = pungs.intersection(WINDS)
    plain_winds = winds - {hand.round_wind, hand.seat_wind} if len(winds) < 3 else set()
    return {
        "all_even_pungs": len(pungs) == 4 and {*pungs, pair}.issubset(EVENS),
        "all_five": _is_in_every_part(FIVES, arrangement),
        "all_pungs": len(pungs) == 4,
        "outside_hand": _is_in_every_part(ORPHANS, arrangement),
        "dragon_pung": not pungs.isdisjoint(DRAGONS),
        "prevalent_wind": hand.round_wind in pungs,
        "seat_wind": hand.seat_wind in pungs,
        "all_chows": not pungs and pair in SUITED,
        "pung_of_terminals_or_honors": len(pungs.intersection(TERMINALS)) + len(plain_winds),
    }


def _is_in_every_part(kinds: tuple[str, ...], arrangement: Arrangement) -> bool:
    """Whether four sets and the pair each hold one of the kinds."""
    parts = [arrangement.pairs, *(group.tiles for group in arrangement.sets)]
    return len(parts) == 5 and all(any(tile in kinds for tile in part) for part in parts)


def _by_combining(hand: Hand, arrangement: Arrangement, book: Book) -> list[str]:
    chows = [group.tile for group in arrangement.sets if group.kind == "chow"]
    [pair] = arrangement.pairs
    return [
        *chow_fan(chows, pair),
        *pung_fan(pung_tiles(arrangement.sets), pair),
        *_kong_fan(hand, book),
        *_concealed_pung_fan(hand, arrangement),
        *wait_fan(hand, arrangement),
    ]


def _kong_fan(hand: Hand, book: Book) -> list[str]:
    kongs, concealed = count_kongs(hand.melds), sum(meld.concealed for meld in hand.melds)
    if kongs == 0:
        return []
    if kongs == 1:
        return ["concealed_kong" if concealed else "melded_kong"]
    if kongs == 2:
        return [
            ("two_melded_kongs", "concealed_and_melded_kongs", "two_concealed_kongs")[concealed]
        ]
    fan = ["three_kongs" if kongs == 3 else "four_kongs"]
    if book is GREEN_BOOK and concealed in (1, 2):
        fan.append("concealed_kong" if concealed == 1 else "two_concealed_kongs")
    return fan


def _concealed_pung_fan(hand: Hand, arrangement: Arrangement) -> list[str]:
    pungs = set(pung_tiles(group for group in arrangement.sets if group.concealed))
    fits_a_chow = any(hand.win_tile in chow.tiles for chow in unmelded_chows(arrangement))
    if not hand.self_draw and not fits_a_chow:
        pungs.discard(hand.win_tile)
    fan = {2: "two_concealed_pungs", 3: "three_concealed_pungs", 4: "four_concealed_pungs"}
    return [fan[len(pungs)]] if len(pungs) in fan else []
