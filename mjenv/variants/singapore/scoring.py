"""The doubles of a Singapore hand, and its points under classical scoring.

Doubles are counted in halves here, for the house rule that makes pinghu 3.5.
"""

import jax
import jax.numpy as jnp
from jax import Array

from mjenv._arrays import any_of, either, i32
from mjenv._ops import once
from mjenv._ops.masks import when
from mjenv.core.table import Value
from mjenv.core.traits import Flag
from mjenv.core.win import Win
from mjenv.hand import packed
from mjenv.hand.patterns import Patterns
from mjenv.hand.readings import (
    DRAGONS,
    GREENS,
    HONOURS,
    TERMINALS,
    WINDS,
    Hand,
    Kinds,
    Reading,
    best_reading,
    splits,
)
from mjenv.tiles import bonus_tiles
from mjenv.tiles.kinds import GREEN_DRAGON, NO_TILE
from mjenv.variants.common import basic_points, flowers, four_sets, losing_hands
from mjenv.variants.singapore.options import SingaporeOptions

_LATER = "last_tile", "robbing_kong"
FLAGS = four_sets.FLAGS | {
    "kong_on_kong": Flag(self_draw=True, after_kongs=2),
    "heavenly": Flag(self_draw=True, dealer=True, melds="concealed", excludes=_LATER),
    "earthly": Flag(dealer=False, melds="none", excludes=_LATER),
    "humanly": Flag(self_draw=False, dealer=False, melds="none", excludes=(*_LATER, "earthly")),
    "flower_win": Flag(has_tile=False),
}
DOUBLES = {
    **dict.fromkeys(("dragon_pung", "seat_wind", "round_wind", "seat_flower", "animal"), 1),
    **dict.fromkeys(("flower_set", "animal_set", "pinghu", "small_dragons", "concealed"), 1),
    **dict.fromkeys(("replacement", "robbing_kong", "last_tile"), 1),
    **dict.fromkeys(("all_pungs", "half_flush", "mixed_terminals", "small_winds"), 2),
    **dict.fromkeys(("full_flush", "all_green"), 4),
}
LIMITS = (
    *("thirteen_wonders", "big_dragons", "big_winds", "all_honours", "all_terminals"),
    *("nine_gates", "hidden_treasure", "four_kongs", "kong_on_kong", "heavenly", "earthly"),
    *("humanly", "eight_flowers", "robbing_eighth", "seven_pairs"),
)
PATTERNS = Patterns(
    (*DOUBLES, *LIMITS), most={"dragon_pung": 3, "seat_flower": 2, "animal": 4, "flower_set": 2}
)
_EARLY_DRAGONS = 5  # doubles


def standing_doubles(win: Win, pungs: Kinds) -> dict[str, Array]:
    """Counts the doubles of honour pungs and bonus tiles, which need no complete hand."""
    bonus = win.bonus
    return {
        "dragon_pung": pungs.count(DRAGONS),
        "seat_wind": i32(pungs.has_wind(win.seat_wind)),
        "round_wind": i32(pungs.has_wind(win.round_wind)),
        "seat_flower": flowers.seat_flowers(win),
        "animal": bonus_tiles.count(bonus, bonus_tiles.ANIMALS),
        "flower_set": flowers.whole_series(win),
        "animal_set": i32(bonus_tiles.has_all(bonus, bonus_tiles.ANIMALS)),
    }


def is_all_green(options: SingaporeOptions, kinds: Kinds) -> Array:
    return kinds.only(GREENS) & kinds.any([GREEN_DRAGON]) & (options.all_green != "off")


def honours_win_early(tiles: Array, melded_pungs: Array) -> dict[str, Array]:
    pungs = Kinds(packed.at_least(tiles, 3) | melded_pungs)
    return {"big_dragons": pungs.count(DRAGONS) == 3, "big_winds": pungs.count(WINDS) == 4}


def _count_waits(options: SingaporeOptions, hand: Hand, only_chows: bool) -> Array:
    """The kinds that would have completed the hand, leaving out any it holds four of."""
    before = hand.concealed - packed.one(hand.winning_kind, 4)
    waits = options.shapes.waits(before) & ~packed.at_least(before + hand.melds.tiles, 4)
    if not only_chows:
        return packed.size(waits)
    # All-chow waits lie three apart.
    tiles = packed.one(hand.winning_kind + jnp.arange(-6, 7, 3, dtype=jnp.int32), 4) & waits
    is_in_suit = any_of(tiles * (packed.one(hand.winning_kind, 4) != 0))
    pungs = jax.vmap(lambda tile: splits(options.shapes, before + tile)[1])(tiles)
    is_regular = options.shapes.is_regular(before + tiles)
    return i32(is_in_suit & is_regular & any_of(~any_of(pungs))).sum(dtype=jnp.int32)


def _valued_pairs(win: Win, pairs: Kinds) -> Array:
    is_other_wind = win.round_wind != win.seat_wind
    winds = i32(pairs.has_wind(win.seat_wind)) + (pairs.has_wind(win.round_wind) & is_other_wind)
    return pairs.count(DRAGONS) + winds


def _doubles(
    options: SingaporeOptions, win: Win, reading: Reading, may_be_pinghu: Array
) -> dict[str, Array]:
    flags, self_draw = win.flags, win.hand.self_draw
    all_green = is_all_green(options, reading.kinds)
    return standing_doubles(win, reading.pungs) | {
        "pinghu": reading.all_chows & may_be_pinghu & (_valued_pairs(win, reading.pair) == 0),
        "all_pungs": reading.all_pungs,
        "half_flush": reading.half_flush & ~all_green,
        "full_flush": reading.full_flush,
        "all_green": all_green,
        "mixed_terminals": reading.terminals_and_honours,
        "small_dragons": reading.honour_pungs(DRAGONS, 2, with_pair=True),
        "small_winds": reading.honour_pungs(WINDS, 3, with_pair=True),
        "concealed": self_draw & reading.is_closed & options.concealed,
        "replacement": flags["replacement"],
        "robbing_kong": flags["robbing_kong"],
        "last_tile": flags["last_tile"] & self_draw & ~flags["replacement"],
    }


def _limits(options: SingaporeOptions, win: Win, reading: Reading) -> dict[str, Array]:
    return {
        "thirteen_wonders": reading.is_thirteen_orphans,
        "big_dragons": reading.honour_pungs(DRAGONS, 3),
        "big_winds": reading.honour_pungs(WINDS, 4),
        "all_honours": reading.kinds.only(HONOURS),
        "all_terminals": reading.kinds.only(TERMINALS),
        "nine_gates": reading.true_nine_gates,
        "hidden_treasure": reading.all_pungs & reading.is_closed & win.hand.self_draw,
        "four_kongs": reading.kongs.count() == 4,
        "seven_pairs": reading.is_seven_pairs,
        "all_green": is_all_green(options, reading.kinds) & (options.all_green == "limit"),
        "humanly": win.flags["humanly"] & options.humanly,
        **{name: win.flags[name] for name in ("kong_on_kong", "heavenly", "earthly")},
    }


def _halves(options: SingaporeOptions, win: Win, found: dict[str, Array]) -> Array:
    is_flowerless = found["pinghu"] & (win.bonus == 0)
    flowerless = round(2 * options.pinghu_flowerless) if options.is_modern else 2
    is_combination = found["full_flush"] & (found["all_pungs"] | is_flowerless)
    halves = sum(2 * DOUBLES[name] * i32(count) for name, count in found.items())
    return i32(
        halves
        + (flowerless - 2) * i32(is_flowerless)
        + 2 * options.flush_combo_bonus * i32(is_combination)
    )


def _value(options: SingaporeOptions, halves: Array, points: Array, patterns: Array) -> Value:
    """Builds a value, whose points are a bystander's share in base units or the classical score."""
    halves = jnp.minimum(halves, 2 * options.limit)
    if options.is_modern:
        share = jnp.where(halves & 1, 10 << (halves - 7 >> 1), 1 << (halves >> 1))
        return Value(i32(share), patterns, halves.astype(jnp.float32) / 2, jnp.zeros_like(halves))
    return Value(points << (halves >> 1), patterns, halves.astype(jnp.float32) / 2, points)


def _basics(win: Win, reading: Reading) -> dict[str, Array]:
    """Classical points for pairs and bonus tiles."""
    concealed = win.hand.concealed
    twice = _valued_pairs(win, Kinds(packed.exactly(concealed, 2)))
    four_times = _valued_pairs(win, Kinds(packed.at_least(concealed, 4))) * reading.is_seven_pairs
    return {"pairs": 2 * (twice + 2 * four_times), "bonus tiles": 4 * bonus_tiles.count(win.bonus)}


def _tile_points(win: Win, reading: Reading) -> Array:
    return sum(_basics(win, reading).values(), reading.pung_points)


def _for_winning(options: SingaporeOptions, hand: Hand) -> Array:
    return 30 + 2 * (i32(hand.self_draw) + (_count_waits(options, hand, False) == 1))


def items(options: SingaporeOptions, win: Win, total: Array) -> dict[str, Array]:
    """Splits a hand's `total` of classical points."""
    hand, winning = win.hand, {"winning": _for_winning(options, win.hand)}
    complete = basic_points.adding_up_to(
        total, options.shapes, hand, lambda reading: _basics(win, reading) | winning
    )
    reading = losing_hands.unfinished_reading(hand)
    unfinished = basic_points.of_pungs(reading) | _basics(win, reading)
    unfinished["winning"] = total - _tile_points(win, reading)
    is_complete = _complete_hand(options, win)[1] & ~win.flags["flower_win"]
    return when(is_complete, complete, unfinished)


def _complete_hand(options: SingaporeOptions, win: Win) -> tuple[Value, Array]:
    hand = win.hand
    has_waits = _count_waits(options, hand, only_chows=options.pinghu_wait == "chow") >= 2
    may_be_pinghu = once((hand.self_draw | has_waits) & (hand.melds.count < 4))
    for_winning = _for_winning(options, hand)

    def judge(reading: Reading) -> tuple[Array, tuple[Value, Array]]:
        found = _doubles(options, win, reading, may_be_pinghu)
        limits = _limits(options, win, reading)
        halves, is_limit = once((_halves(options, win, found), either(limits.values())))
        patterns = jnp.where(is_limit, PATTERNS.pack(limits), PATTERNS.pack(found))
        halves = jnp.where(is_limit, 127, halves)
        value = _value(options, halves, _tile_points(win, reading) + for_winning, patterns)
        return value.points << 7 | halves, (value, reading.is_complete)

    return best_reading(options.shapes, hand, judge)


def _unfinished_hand(options: SingaporeOptions, win: Win) -> tuple[Value, Array]:
    """A flower win, an early win with honours, or a loser's hand; and whether it is a win."""
    hand, is_flower_win = win.hand, win.flags["flower_win"]
    has_last_tile = hand.winning_kind != NO_TILE
    reading = losing_hands.unfinished_reading(hand)

    may_win_early = has_last_tile & ~is_flower_win & options.early_honour_win
    early = honours_win_early(hand.concealed, hand.melds.pungs)
    wins = {name: is_met & may_win_early for name, is_met in early.items()}
    wins |= {
        "eight_flowers": is_flower_win & hand.self_draw,
        "robbing_eighth": is_flower_win & ~hand.self_draw,
    }
    is_win = either(wins.values())
    standing = standing_doubles(win, reading.pungs)
    doubles = jnp.where(wins["big_dragons"], _EARLY_DRAGONS, options.limit)
    doubles = i32(jnp.where(is_win, doubles, sum(standing.values())))
    points = _tile_points(win, reading) + (30 + 2 * i32(hand.self_draw & ~is_flower_win)) * is_win
    patterns = jnp.where(is_win, PATTERNS.pack(wins), PATTERNS.pack(standing))
    value = _value(options, 2 * doubles, points, patterns)
    is_scored = is_win | ~has_last_tile & (not options.is_modern)
    return when(is_scored, value, jax.tree.map(jnp.zeros_like, value)), is_win


def score(options: SingaporeOptions, win: Win) -> tuple[Value, Array]:
    complete, is_complete = _complete_hand(options, win)
    unfinished, is_win = _unfinished_hand(options, win)
    is_complete &= ~win.flags["flower_win"]
    value = when(is_complete, complete, unfinished)
    return value, (is_complete | is_win) & (value.doubles >= options.least_doubles)
