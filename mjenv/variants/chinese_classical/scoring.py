"""The points and doubles of a Chinese Classical hand, a winner's or a loser's."""

from collections.abc import Callable
from dataclasses import replace

import jax
import jax.numpy as jnp
from jax import Array

from mjenv import kit
from mjenv.variants.chinese_classical.options import ClassicalOptions

SHAPES = kit.Shapes()
_LATER = "last_tile", "robbing_kong"
FLAGS = {
    "replacement": kit.Flag(self_draw=True, after_kongs=1),
    "flower_replacement": kit.Flag(self_draw=True, after_bonus=True, excludes=("replacement",)),
    "kong_on_kong": kit.Flag(self_draw=True, after_kongs=2),
    "heavenly": kit.Flag(self_draw=True, dealer=True, melds="concealed", excludes=_LATER),
    "earthly": kit.Flag(self_draw=False, dealer=False, melds="none", excludes=_LATER),
    "original_call": kit.Flag(melds="none", excludes=("heavenly", "earthly")),
    "thirteenth_win": kit.Flag(dealer=True),
    "loser": kit.Flag(has_tile=False),
}
DOUBLES = {
    **dict.fromkeys(("dragon_pung", "seat_wind", "round_wind", "seat_flower"), 1),
    **dict.fromkeys(("both_seat_flowers", "flower_set", "small_dragons", "small_winds"), 1),
    **dict.fromkeys(("big_dragons", "big_winds"), 2),
    **dict.fromkeys(("three_concealed_pungs", "pinghu", "all_pungs", "concealed", "half_flush"), 1),
    "full_flush": 3,
    **dict.fromkeys(("mixed_terminals", "replacement", "last_tile", "last_discard"), 1),
    **dict.fromkeys(("robbing_kong", "original_call"), 1),
}
LIMITS = (
    *("thirteen_wonders", "great_scholars", "four_blessings", "all_honours", "all_terminals"),
    *("all_green", "hidden_treasure", "concealed_flush", "nine_gates", "wriggling_snake"),
    *("four_kongs", "kong_on_kong", "heavenly", "earthly", "plum_blossom", "moon"),
    *("carrying_pole", "thirteenth_win"),
)
PATTERNS = kit.Patterns(
    (*DOUBLES, *LIMITS), most={"dragon_pung": 3, "seat_flower": 2, "flower_set": 2}
)

_MAJORS = (*kit.TERMINALS, *kit.HONOURS)
_PLUM_BLOSSOM, _MOON, _CARRYING_POLE = map(kit.STANDARD.kinds.index, ("5p", "1p", "2s"))

Found = dict[str, Array]


def _pair_points(win: kit.Win, pairs: kit.Kinds) -> Array:
    winds = jnp.int32(pairs.has_wind(win.seat_wind)) + pairs.has_wind(win.round_wind)
    return 2 * (pairs.count(kit.DRAGONS) + winds)


def _basics(win: kit.Win, reading: kit.Reading) -> Found:
    """Gives the basic points that any hand has beside its pungs'."""
    return {"pairs": _pair_points(win, reading.pair), "flowers": 4 * kit.flowers.number(win.bonus)}


def _winners_basics(options: ClassicalOptions, win: kit.Win) -> Callable[[kit.Reading], Found]:
    for_winning = {
        "winning": jnp.int32(options.win_points),
        "self-draw": 2 * jnp.int32(win.hand.self_draw & ~win.flags["replacement"]),
        "the only place": 2 * jnp.int32(_fills_the_only_place(win)),
    }

    def of(reading: kit.Reading) -> Found:
        eyes = 2 * reading.fits_pair * (1 + jnp.int32(reading.pair.any(_MAJORS)))
        return _basics(win, reading) | for_winning | {"fishing the eyes": eyes}

    return of


def items_of_winner(options: ClassicalOptions, win: kit.Win, total: Array) -> Found:
    return kit.basic_points.adding_up_to(total, SHAPES, win.hand, _winners_basics(options, win))


def items_of_loser(win: kit.Win) -> Found:
    reading = kit.losing_hands.unfinished_reading(win.hand)
    return kit.basic_points.of_pungs(reading) | _basics(win, reading)


def _claimed_but_concealed(options: ClassicalOptions, win: kit.Win) -> Array:
    """Counts the kongs that are exposed for points, but concealed for doubles and limits."""
    return kit.Kinds(win.hand.melds.claimed_kongs).count() * options.claimed_kong_concealed


def _doubles_of_any_hand(options: ClassicalOptions, win: kit.Win, reading: kit.Reading) -> Found:
    own_flowers = kit.flowers.seat_flowers(win)
    concealed = reading.concealed_pungs.count() + _claimed_but_concealed(options, win)
    return {
        "dragon_pung": reading.pungs.count(kit.DRAGONS),
        "seat_wind": reading.pungs.has_wind(win.seat_wind),
        "round_wind": reading.pungs.has_wind(win.round_wind),
        "seat_flower": own_flowers * (options.own_flowers == "each"),
        "both_seat_flowers": (own_flowers == 2) & (options.own_flowers == "both"),
        "flower_set": kit.flowers.whole_series(win),
        "small_dragons": reading.honour_pungs(kit.DRAGONS, 2, with_pair=True),
        "big_dragons": reading.honour_pungs(kit.DRAGONS, 3),
        "small_winds": reading.honour_pungs(kit.WINDS, 3, with_pair=True),
        "big_winds": reading.honour_pungs(kit.WINDS, 4),
        "three_concealed_pungs": concealed >= 3,
    }


def _winners_doubles(options: ClassicalOptions, win: kit.Win, reading: kit.Reading) -> Found:
    flags, self_draw, melds = win.flags, win.hand.self_draw, win.hand.melds
    hidden_melds = kit.Kinds(melds.concealed_kongs).count() + _claimed_but_concealed(options, win)
    return {
        "pinghu": reading.all_chows & (_pair_points(win, reading.pair) == 0),
        "all_pungs": reading.all_pungs,
        "concealed": self_draw & (melds.count == hidden_melds),
        "half_flush": reading.half_flush,
        "full_flush": reading.full_flush,
        "mixed_terminals": reading.terminals_and_honours,
        "replacement": flags["replacement"],
        "last_tile": flags["last_tile"] & self_draw,
        "last_discard": flags["last_tile"] & ~self_draw,
        "robbing_kong": flags["robbing_kong"],
        "original_call": flags["original_call"] & options.original_call,
    }


def _limits(win: kit.Win, reading: kit.Reading, found: Found) -> Found:
    tile, has_every_rank = win.hand.winning_kind, reading.full_flush & (reading.kinds.count() == 9)
    return {
        "thirteen_wonders": reading.is_thirteen_orphans,
        "great_scholars": found["big_dragons"] & reading.all_pungs,
        "four_blessings": found["big_winds"],
        "all_honours": reading.kinds.only(kit.HONOURS),
        "all_terminals": reading.kinds.only(kit.TERMINALS),
        "all_green": reading.kinds.only(kit.GREENS),
        "hidden_treasure": found["concealed"] & reading.all_pungs,
        "concealed_flush": found["concealed"] & reading.full_flush,
        "nine_gates": reading.true_nine_gates,
        # Two chows and a pair can hold the seven other ranks only with the pair on 2, 5 or 8.
        "wriggling_snake": has_every_rank & (reading.pungs.count(kit.TERMINALS) == 2),
        "four_kongs": reading.kongs.count() == 4,
        "plum_blossom": found["replacement"] & (tile == _PLUM_BLOSSOM),
        "moon": found["last_tile"] & (tile == _MOON),
        "carrying_pole": found["robbing_kong"] & (tile == _CARRYING_POLE),
        **{x: win.flags[x] for x in ("kong_on_kong", "heavenly", "earthly", "thirteenth_win")},
    }


def _fills_the_only_place(win: kit.Win) -> Array:
    tile = kit.packed.one(win.hand.winning_kind, 4)
    before = win.hand.concealed - tile
    waits = SHAPES.waits(before) | SHAPES.fifth_copy_waits(before)
    return ~kit.Kinds(waits & ~tile & ~win.exhausted).any()


def _value(points: Array, found: Found) -> kit.Value:
    """Builds a value before the cut."""
    doubles = jnp.int32(sum(DOUBLES[name] * jnp.int32(count) for name, count in found.items()))
    return kit.Value(points << doubles, PATTERNS.pack(found), jnp.float32(doubles), points)


def _cut(options: ClassicalOptions, value: kit.Value) -> kit.Value:
    return replace(value, points=jnp.minimum(value.points, options.limit))


def of_loser(options: ClassicalOptions, win: kit.Win) -> kit.Value:
    reading = kit.losing_hands.unfinished_reading(win.hand)
    found = _doubles_of_any_hand(options, win, reading)
    return _cut(options, _value(sum(_basics(win, reading).values(), reading.pung_points), found))


def of_winner(options: ClassicalOptions, win: kit.Win) -> tuple[kit.Value, Array]:
    """The value of the best reading, and whether the hand is complete."""
    basics = _winners_basics(options, win)

    def judge(reading: kit.Reading) -> tuple[Array, tuple[kit.Value, Array]]:
        found = _doubles_of_any_hand(options, win, reading) | _winners_doubles(
            options, win, reading
        )
        counted = _value(sum(basics(reading).values(), reading.pung_points), found)
        limits = _limits(win, reading, found)
        count = jnp.int32(sum(map(jnp.int32, limits.values())))
        limit = kit.Value(
            jnp.int32(options.limit), PATTERNS.pack(limits), jnp.float32(0), 0 * count
        )
        value = jax.tree.map(lambda *both: jnp.where(count > 0, *both), limit, counted)
        return count << 26 | value.points, (value, reading.is_complete)

    value, is_complete = kit.best_reading(SHAPES, win.hand, judge)
    return jax.tree.map(lambda x: jnp.where(is_complete, x, 0), _cut(options, value)), is_complete
