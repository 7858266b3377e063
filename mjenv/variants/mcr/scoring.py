"""The value of a Chinese Official hand: its fan, less those that others exclude."""

from itertools import combinations, permutations

import jax.numpy as jnp
from jax import Array, lax

from mjenv._arrays import any_of, either, i32
from mjenv._ops import once
from mjenv.core.table import Value
from mjenv.core.traits import Flag
from mjenv.core.win import Win
from mjenv.hand import packed
from mjenv.hand.packed import DIGIT
from mjenv.hand.readings import (
    DRAGONS,
    GREENS,
    HONOURS,
    SIMPLES,
    TERMINALS,
    WINDS,
    Kinds,
    Reading,
    best_reading,
)
from mjenv.hand.shapes import Shapes
from mjenv.tiles import notation
from mjenv.tiles.kinds import STANDARD
from mjenv.variants.common import flowers, four_sets
from mjenv.variants.mcr import chows
from mjenv.variants.mcr.chows import Found
from mjenv.variants.mcr.fan import CALCULATOR, GREEN_BOOK, PATTERNS, Fan

SHAPES = Shapes(seven_pairs="any", knitted=True)
FLAGS = four_sets.FLAGS | {
    "replacement": Flag(self_draw=True, after_kongs=1),
    "fourth_copy": Flag(other_copies="on_table"),
}

_FOR_WAITS = Shapes(seven_pairs="any", thirteen_orphans=False)
_REVERSIBLE = notation.parse("1234589p245689s5z", STANDARD)
_SEVEN_PAIRS_IN_A_ROW = [0o2222222 << DIGIT * low for low in range(3)]


def numbered(ranks: str) -> tuple[int, ...]:
    """The kinds of these ranks in all three suits."""
    return tuple(notation.parse(f"{ranks}m{ranks}p{ranks}s", STANDARD))


def _of_tiles(reading: Reading) -> Found:
    """The fan that depend only on which kinds a hand holds."""
    kinds, hand = reading.kinds, reading.hand
    suits = i32(sum(i32(suit != 0) for suit in kinds.numbers))
    has_both = kinds.any(TERMINALS) & kinds.any(HONOURS)
    hogs = packed.at_least(hand.concealed + hand.melds.tiles, 4) & ~hand.melds.kongs
    return {
        "all_green": kinds.only(GREENS),
        "all_terminals": kinds.only(TERMINALS),
        "all_honors": kinds.only(HONOURS),
        "all_terminals_and_honors": kinds.only(TERMINALS + HONOURS) & has_both,
        "full_flush": reading.full_flush,
        "upper_tiles": kinds.only(numbered("789")),
        "middle_tiles": kinds.only(numbered("456")),
        "lower_tiles": kinds.only(numbered("123")),
        "upper_four": kinds.only(numbered("6789")),
        "lower_four": kinds.only(numbered("1234")),
        "reversible_tiles": kinds.only(_REVERSIBLE),
        "half_flush": reading.half_flush,
        "all_types": (suits == 3) & kinds.any(WINDS) & kinds.any(DRAGONS),
        "tile_hog": Kinds(hogs).count(),
        "all_simples": kinds.only(SIMPLES),
        "one_voided_suit": suits == 2,
        "no_honors": ~kinds.any(HONOURS),
    }


def _of_shape(reading: Reading) -> Found:
    is_loose, is_plain = reading.is_honours_and_knitted, reading.is_regular & ~reading.is_knitted
    has_fives = reading.chows.only(numbered("345")) & reading.pungs.only(numbered("5"))
    in_a_row = either(any_of(reading.hand.concealed[:3] == x) for x in _SEVEN_PAIRS_IN_A_ROW)
    return {
        "nine_gates": reading.true_nine_gates,
        "seven_shifted_pairs": reading.is_seven_pairs & in_a_row,
        "thirteen_orphans": reading.is_thirteen_orphans,
        "seven_pairs": reading.is_seven_pairs,
        "greater_honors_and_knitted_tiles": is_loose & (reading.kinds.count(HONOURS) == 7),
        "all_even_pungs": reading.all_pungs & reading.kinds.only(numbered("2468")),
        "all_five": is_plain & has_fives & reading.pair.any(numbered("5")),
        "lesser_honors_and_knitted_tiles": is_loose,
        "knitted_straight": reading.is_knitted | is_loose & (reading.kinds.count(HONOURS) == 5),
        "all_pungs": reading.all_pungs,
        "outside_hand": is_plain & reading.outside,
        "all_chows": reading.all_chows & ~reading.pair.any(HONOURS),
    }


def _of_pungs(win: Win, reading: Reading) -> Found:
    pungs, suits = reading.pungs, reading.pungs.numbers
    winds, dragons = pungs.count(WINDS), pungs.count(DRAGONS)
    threes = [x & x >> DIGIT & x >> 2 * DIGIT for x in suits]
    has_four_in_a_row = either(x & x >> DIGIT for x in threes) != 0
    shifted = either(a & b >> DIGIT & c >> 2 * DIGIT for a, b, c in permutations(suits))
    doubles = i32(sum(lax.population_count(a & b) for a, b in combinations(suits, 2)))
    own, prevalent = pungs.has_wind(win.seat_wind), pungs.has_wind(win.round_wind)
    plain_winds = winds - own - (prevalent & (win.round_wind != win.seat_wind))
    return {
        "big_four_winds": winds == 4,
        "big_three_dragons": dragons == 3,
        "little_four_winds": reading.honour_pungs(WINDS, 3, with_pair=True),
        "little_three_dragons": reading.honour_pungs(DRAGONS, 2, with_pair=True),
        "four_pure_shifted_pungs": has_four_in_a_row,
        "pure_shifted_pungs": (either(threes) != 0) & ~has_four_in_a_row,
        "triple_pung": pungs.in_all_suits,
        "big_three_winds": winds == 3,
        "mixed_shifted_pungs": shifted != 0,
        "two_dragon_pungs": dragons == 2,
        "dragon_pung": dragons > 0,
        "prevalent_wind": prevalent,
        "seat_wind": own,
        "double_pung": doubles * ~pungs.in_all_suits,
        "pung_of_terminals_or_honors": pungs.count(TERMINALS) + plain_winds * (winds < 3),
    }


def _of_kongs(reading: Reading, is_green_book: bool) -> Found:
    kongs, hidden = reading.kongs.count(), Kinds(reading.hand.melds.concealed_kongs).count()
    concealed, adds = reading.concealed_pungs.count(), (kongs >= 3) & is_green_book
    return {
        "four_kongs": kongs == 4,
        "three_kongs": kongs == 3,
        "two_concealed_kongs": ((kongs == 2) | adds) & (hidden == 2),
        "concealed_and_melded_kongs": (kongs == 2) & (hidden == 1),
        "two_melded_kongs": (kongs == 2) & (hidden == 0),
        "concealed_kong": ((kongs == 1) | adds) & (hidden == 1),
        "melded_kong": (kongs == 1) & (hidden == 0),
        "four_concealed_pungs": concealed == 4,
        "three_concealed_pungs": concealed == 3,
        "two_concealed_pungs": concealed == 2,
    }


def _of_the_win(win: Win, reading: Reading) -> Found:
    """The fan for how the last tile came."""
    hand, flags, self_draw = win.hand, win.flags, win.hand.self_draw
    is_fourth = flags["fourth_copy"] | (packed.count(hand.melds.tiles, hand.winning_kind) == 3)
    has_four_melds = (hand.melds.count == 4) & ~any_of(hand.melds.concealed_kongs)
    return {
        "last_tile_draw": flags["last_tile"] & self_draw,
        "last_tile_claim": flags["last_tile"] & ~self_draw,
        "out_with_replacement_tile": flags["replacement"],
        "robbing_the_kong": flags["robbing_kong"],
        "melded_hand": has_four_melds & ~self_draw,
        "fully_concealed_hand": reading.is_closed & self_draw,
        "last_tile": is_fourth,
        "concealed_hand": reading.is_closed & ~self_draw,
        "self_drawn": self_draw,
    }


def _has_one_wait(win: Win) -> Array:
    """Whether no other kind would have completed the hand, or what a knitted straight left."""
    tile = packed.one(win.hand.winning_kind, 4)
    rest = win.hand.concealed - SHAPES.knitted_straight(win.hand.concealed)
    before = rest - (tile & packed.kinds(rest))
    return packed.size(_FOR_WAITS.waits(before) | _FOR_WAITS.fifth_copy_waits(before)) == 1


def _of_the_wait(reading: Reading, has_one_wait: Array) -> Found:
    edge, closed = reading.fits_edge_wait, reading.fits_closed_wait
    return {
        "edge_wait": has_one_wait & edge,
        "closed_wait": has_one_wait & closed & ~edge,
        "single_wait": has_one_wait & reading.fits_pair & ~edge & ~closed,
    }


def _strike(table: dict[int, Fan], found: Found) -> Found:
    """From No. 1 on, each fan that still stands strikes out those that it excludes."""
    found = dict(found)
    for fan in table.values():
        for name in (table[number].name for number in fan.excludes):
            found[name] = found[name] * (found[fan.name] == 0)
    return found


def score(win: Win, is_green_book: bool, min_points: int) -> tuple[Value, Array]:
    table, has_one_wait = GREEN_BOOK if is_green_book else CALCULATOR, once(_has_one_wait(win))

    def judge(reading: Reading) -> tuple[Array, tuple[Array, Array, Array]]:
        found = _of_tiles(reading) | _of_shape(reading) | _of_pungs(win, reading)
        found |= _of_kongs(reading, is_green_book) | _of_the_win(win, reading)
        found |= chows.combine(reading) | _of_the_wait(reading, has_one_wait)
        found = _strike(table, _with_exceptions(found, is_green_book))
        points = once(i32(sum(x.points * i32(found.get(x.name, 0)) for x in table.values())))
        found |= {"chicken_hand": points == 0, "flower_tiles": flowers.number(win.bonus)}
        points += table[43].points * (points == 0)
        # Three like chows may tie with three pungs, and the calculator then reports the chows.
        return 2 * points + found["pure_triple_chow"], (
            points,
            PATTERNS.pack(found),
            reading.is_complete,
        )

    points, patterns, is_complete = best_reading(SHAPES, win.hand, judge)
    total = (points + flowers.number(win.bonus)) * is_complete
    value = Value(total, patterns * is_complete, jnp.float32(0), i32(0))
    return value, is_complete & (points >= min_points)


def _with_exceptions(found: Found, is_green_book: bool) -> Found:
    """Nine Gates cancels one pung of terminals, or by the Green Book both."""
    pungs, has_gates = found["pung_of_terminals_or_honors"], found["nine_gates"]
    pungs = pungs * ~has_gates if is_green_book else jnp.maximum(pungs - has_gates, 0)
    has_no_hog = (
        found["seven_pairs"] & (found["all_green"] | found["all_terminals"]) & is_green_book
    )
    return found | {
        "pung_of_terminals_or_honors": pungs,
        "tile_hog": found["tile_hog"] * ~has_no_hog,
    }
