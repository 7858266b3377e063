"""The value of a two-player hand. A count means at least so many, and a kong serves as a pung."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from mjenv import kit
from mjenv.variants.two_player.fan import FAN, PATTERNS

SHAPES = kit.Shapes(seven_pairs="any", thirteen_orphans=False)
TILES = replace(kit.WITH_FLOWERS, missing=kit.STANDARD.kinds[9:27])

_FIRST_TURN = kit.Flag(melds="none", excludes=("last_tile", "robbing_kong", "ready"))
FLAGS = {
    "last_tile": kit.Flag(),
    "replacement": kit.Flag(self_draw=True, after_kongs=1),
    "robbing_kong": kit.Flag(self_draw=False, other_copies="in_kong"),
    "fourth_copy": kit.Flag(other_copies="on_table"),
    "heavenly": _FIRST_TURN._replace(self_draw=True, dealer=True),
    "earthly": _FIRST_TURN._replace(self_draw=True, dealer=False),
    "humanly": _FIRST_TURN._replace(self_draw=False, dealer=False),
    "ready": kit.Flag(),
    "heavenly_ready": kit.Flag(needs=("ready",)),
}

_NUMBERS = kit.SUITS[0]
_ENDS = (_NUMBERS[0], _NUMBERS[-1], *kit.HONOURS)
_RANK = 3  # bits in a packed suit, which has an octal digit for each rank

Found = dict[str, Array]


def _in_a_row(ranks: Array, count: int, step: int = 1) -> Array:
    """Whether a packed set of numbers has so many that rise by equal steps."""
    starts = ranks
    for place in range(1, count):
        starts &= ranks >> _RANK * step * place
    return starts != 0


def _of_tiles(reading: kit.Reading) -> Found:
    kinds, hand, are_pairs = reading.kinds, reading.hand, reading.is_seven_pairs
    hogs = kit.packed.at_least(hand.concealed + hand.melds.tiles, 4) & ~hand.melds.kongs
    return {
        "nine_gates": reading.true_nine_gates,
        "seven_shifted_pairs": are_pairs & _in_a_row(kinds.numbers[0], 7),
        "big_seven_honors": are_pairs & (kinds.count(kit.HONOURS) == 7),
        "upper_four": kinds.only(_NUMBERS[5:]),
        "lower_four": kinds.only(_NUMBERS[:4]),
        "all_honors": reading.all_pungs & kinds.only(kit.HONOURS),
        "four_winds_seven_pairs": are_pairs & (kinds.count(kit.WINDS) == 4),
        "three_dragons_seven_pairs": are_pairs & (kinds.count(kit.DRAGONS) == 3),
        "all_terminals_and_honors": reading.all_pungs & kinds.only(_ENDS),
        "seven_pairs": are_pairs,
        "full_flush": reading.full_flush,
        "half_flush": reading.half_flush,
        "outside_hand": reading.outside | are_pairs & kinds.only(_ENDS),
        "tile_hog": kit.Kinds(hogs).any(),
        "all_simples": kinds.only(_NUMBERS[1:-1]),
    }


def _of_chows(reading: kit.Reading) -> Found:
    chows, twice = reading.chows.numbers[0], reading.chows_repeated(2)
    ends = _NUMBERS[0], _NUMBERS[6]  # 123 and 789, by their lowest kinds
    return {
        "pure_terminal_chows": (twice.count(ends) == 2) & reading.pair.any(_NUMBERS[4:5]),
        "quadruple_chow": reading.chows_repeated(4).any(),
        "four_pure_shifted_chows": _in_a_row(chows, 4) | _in_a_row(chows, 4, step=2),
        "pure_triple_chow": reading.chows_repeated(3).any(),
        "pure_straight": reading.straight,
        "pure_shifted_chows": _in_a_row(chows, 3) | _in_a_row(chows, 3, step=2),
        "all_chows": reading.all_chows & reading.pair.any(_NUMBERS),
        "pure_double_chow": twice.any(),
        "short_straight": _in_a_row(chows, 2, step=3),
        "two_terminal_chows": reading.chows.count(ends) == 2,
    }


def _of_pungs(reading: kit.Reading, kongs_shift: bool) -> Found:
    hand, pungs, pair = reading.hand, reading.pungs, reading.pair
    winds, dragons = pungs.count(kit.WINDS), pungs.count(kit.DRAGONS)
    shifting = pungs.numbers[0] if kongs_shift else pungs.numbers[0] & ~reading.kongs.numbers[0]
    claimed = kit.packed.one(hand.winning_kind, 4) * ~hand.self_draw
    concealed = kit.Kinds(reading.held_pungs & ~claimed | hand.melds.concealed_kongs).count()
    kongs, hidden = reading.kongs.count(), kit.Kinds(hand.melds.concealed_kongs).count()
    return {
        "big_four_winds": winds == 4,
        "big_three_dragons": dragons == 3,
        "four_kongs": kongs == 4,
        "little_four_winds": (winds == 3) & pair.any(kit.WINDS),
        "little_three_dragons": (dragons == 2) & pair.any(kit.DRAGONS),
        "four_concealed_pungs": concealed == 4,
        "four_pure_shifted_pungs": _in_a_row(shifting, 4),
        "three_kongs": kongs >= 3,
        "four_honor_pungs": winds + dragons == 4,
        "big_three_winds": winds >= 3,
        "pure_shifted_pungs": _in_a_row(shifting, 3),
        "three_concealed_pungs": concealed >= 3,
        "all_pungs": reading.all_pungs,
        "little_three_winds": (winds >= 2) & pair.any(kit.WINDS),
        "two_dragon_pungs": dragons >= 2,
        "two_concealed_kongs": hidden >= 2,
        "two_melded_kongs": kongs - hidden >= 2,
        "dragon_pung": dragons >= 1,
        "two_concealed_pungs": concealed >= 2,
        "concealed_kong": hidden >= 1,
        "melded_kong": kongs > hidden,
    }


def _of_the_wait(win: kit.Win, reading: kit.Reading) -> Found:
    """These look at where the winning tile lies, not at how many waits there were."""
    kind, chows = win.hand.winning_kind, kit.packed.kinds(reading.held_chows)[0]
    tile = kit.packed.one(kind, 4)[0]
    is_above, is_top, is_middle, is_bottom, is_below = (
        shifted & chows != 0
        for shifted in (tile >> 3 * _RANK, tile >> 2 * _RANK, tile >> _RANK, tile, tile << _RANK)
    )
    is_edge = (kind == 2) & is_top & ~is_bottom | (kind == 6) & is_bottom & ~is_top
    is_apart = ~(is_above | is_top | is_middle | is_bottom | is_below)
    return {
        "edge_wait": is_edge & ~is_middle,
        "closed_wait": is_middle & ~is_top & ~is_bottom,
        "single_wait": reading.fits_pair & is_apart & ~win.flags["heavenly"],
    }


def _of_the_win(win: kit.Win, reading: kit.Reading) -> Found:
    hand, flags, self_draw = win.hand, win.flags, win.hand.self_draw
    flowers = kit.flowers.number(win.bonus)
    has_four_melds = (hand.melds.count == 4) & ~kit.Kinds(hand.melds.concealed_kongs).any()
    has_melded_the_rest = kit.packed.count(hand.melds.tiles, hand.winning_kind) == 3
    return {
        "heavenly_hand": flags["heavenly"],
        "earthly_hand": flags["earthly"],
        "humanly_hand": flags["humanly"],
        "heavenly_ready_hand": flags["heavenly_ready"],
        "all_flowers": flowers == 8,
        "last_tile_claim": flags["last_tile"],
        "out_with_replacement_tile": flags["replacement"],
        "robbing_the_kong": flags["robbing_kong"],
        "melded_hand": has_four_melds & ~self_draw,
        "fully_concealed_hand": reading.is_closed & self_draw,
        "last_tile": flags["fourth_copy"] | has_melded_the_rest,
        "ready_hand": flags["ready"],
        "concealed_hand": reading.is_closed & ~self_draw,
        "self_drawn": self_draw,
        "flower_tiles": flowers,
    }


def score(win: kit.Win, kongs_shift: bool) -> tuple[kit.Value, Array]:
    def judge(reading: kit.Reading) -> tuple[Array, tuple[Array, Array, Array]]:
        found = _of_tiles(reading) | _of_chows(reading) | _of_pungs(reading, kongs_shift)
        found |= _of_the_wait(win, reading) | _of_the_win(win, reading)
        for fan in FAN.values():  # A fan that has been struck out excludes nothing.
            for name in (FAN[number].name for number in fan.excludes):
                found[name] *= ~found[fan.name]
        points = jnp.int32(sum(fan.points * jnp.int32(found[fan.name]) for fan in FAN.values()))
        return points, (points, PATTERNS.pack(found), reading.is_complete)

    points, patterns, is_complete = kit.best_reading(SHAPES, win.hand, judge)
    value = kit.Value(points * is_complete, patterns * is_complete, jnp.float32(0), jnp.int32(0))
    return value, is_complete
