"""The faan of a Hong Kong hand, and the share that they make."""

import jax
import jax.numpy as jnp
from jax import Array

from mjenv import kit
from mjenv.variants.hong_kong.options import HongKongOptions

_LATER = "last_tile", "robbing_kong"
FLAGS = {
    "replacement": kit.Flag(self_draw=True, after_kongs=1),
    "flower_replacement": kit.Flag(self_draw=True, after_bonus=True, excludes=("replacement",)),
    "kong_on_kong": kit.Flag(self_draw=True, after_kongs=2),
    "heavenly": kit.Flag(self_draw=True, dealer=True, melds="none", excludes=_LATER),
    "earthly": kit.Flag(self_draw=False, dealer=False, melds="none", excludes=_LATER),
    "flower_win": kit.Flag(has_tile=False),
}
FOR_FLOWERS = ("no_flowers", "seat_flower", "flower_set")
FAAN = {
    **dict.fromkeys(("pinghu", "dragon_pung", "seat_wind", "round_wind", *FOR_FLOWERS), 1),
    **dict.fromkeys(("self_draw", "concealed", "replacement", "robbing_kong", "last_tile"), 1),
    "mixed_terminals": 1,
    **dict.fromkeys(("all_pungs", "half_flush", "small_dragons", "seven_flowers"), 3),
    "seven_pairs": 4,
    "big_dragons": 5,
    "full_flush": 7,
}
LIMITS = (
    *("thirteen_wonders", "small_winds", "big_winds", "all_honours", "all_terminals", "nine_gates"),
    *("hidden_treasure", "four_kongs", "kong_on_kong", "heavenly", "earthly", "eight_flowers"),
)
PATTERNS = kit.Patterns(
    (*FAAN, *LIMITS), most={"dragon_pung": 3, "seat_flower": 2, "flower_set": 2}
)

Found = dict[str, Array]


def _faan(options: HongKongOptions, win: kit.Win, reading: kit.Reading) -> Found:
    return {
        "pinghu": reading.all_chows,
        "dragon_pung": reading.pungs.count(kit.DRAGONS),
        "seat_wind": reading.pungs.has_wind(win.seat_wind),
        "round_wind": reading.pungs.has_wind(win.round_wind),
        "no_flowers": (win.bonus == 0) & options.flowers,
        "seat_flower": kit.flowers.seat_flowers(win),
        "flower_set": kit.flowers.whole_series(win),
        "self_draw": win.hand.self_draw,
        "concealed": (win.hand.melds.count == 0) & options.counts_concealed,
        "robbing_kong": win.flags["robbing_kong"],
        "mixed_terminals": reading.terminals_and_honours,
        "all_pungs": reading.all_pungs,
        "half_flush": reading.half_flush,
        "small_dragons": reading.honour_pungs(kit.DRAGONS, 2, with_pair=True),
        "seven_pairs": reading.is_seven_pairs,
        "big_dragons": reading.honour_pungs(kit.DRAGONS, 3),
        "full_flush": reading.full_flush,
    } | _for_the_last_tile(win)


def _for_the_last_tile(win: kit.Win) -> Found:
    is_last = win.flags["last_tile"] & win.hand.self_draw
    return {"replacement": win.flags["replacement"], "last_tile": is_last}


def _limits(win: kit.Win, reading: kit.Reading) -> Found:
    self_draw, is_unmelded = win.hand.self_draw, win.hand.melds.count == 0
    return {
        "thirteen_wonders": reading.is_thirteen_orphans,
        "small_winds": reading.honour_pungs(kit.WINDS, 3, with_pair=True),
        "big_winds": reading.honour_pungs(kit.WINDS, 4),
        "all_honours": reading.kinds.only(kit.HONOURS),
        "all_terminals": reading.kinds.only(kit.TERMINALS),
        "nine_gates": reading.true_nine_gates | reading.nine_gates & self_draw,
        "hidden_treasure": reading.all_pungs & is_unmelded & (self_draw | reading.fits_pair),
        "four_kongs": reading.kongs.count() == 4,
        **{name: win.flags[name] for name in ("kong_on_kong", "heavenly", "earthly")},
    }


def _total(found: Found) -> Array:
    return jnp.int32(sum(FAAN[name] * jnp.int32(count) for name, count in found.items()))


def _judge(options: HongKongOptions, found: Found, limits: Found) -> tuple[Array, Array, Array]:
    """Adds up some elements. Returns their rank, their faan before the cut, and their patterns."""
    faan, count = _total(found), jnp.int32(sum(map(jnp.int32, limits.values())))
    patterns = jnp.where(count > 0, PATTERNS.pack(limits), PATTERNS.pack(found))
    return count << 8 | faan, jnp.where(count > 0, 99, faan), patterns


def share(options: HongKongOptions, faan: Array) -> Array:
    """What a hand is worth in base units. Half spicy takes two faan to double, from four on."""
    if options.spicy == "full":
        return 1 << faan
    return jnp.where(faan < 4, 1 << faan, 2 + (faan & 1) << faan // 2 + 1)


def score(options: HongKongOptions, win: kit.Win) -> tuple[kit.Value, Array]:
    def judge(reading: kit.Reading) -> tuple[Array, tuple[Array, Array, Array]]:
        found = _faan(options, win, reading)
        rank, faan, patterns = _judge(options, found, _limits(win, reading))
        uncounted = _total(
            {name: found[name] for name in FOR_FLOWERS if not options.flower_minimum}
        )
        is_complete, is_enough = reading.is_complete, faan - uncounted >= options.min_faan
        return rank, (faan * is_complete, patterns * is_complete, is_complete & is_enough)

    flowers = kit.flowers.number(win.bonus)
    _, *with_flowers = _judge(
        options,
        {"seven_flowers": flowers == 7} | _for_the_last_tile(win),
        {"eight_flowers": flowers == 8, "kong_on_kong": win.flags["kong_on_kong"] & (flowers == 7)},
    )
    faan, patterns, is_legal = jax.tree.map(
        lambda *both: jnp.where(win.flags["flower_win"], *both),
        (*with_flowers, flowers >= 7),
        kit.best_reading(options.shapes, win.hand, judge),
    )
    faan = jnp.minimum(faan, options.limit)
    return kit.Value(share(options, faan), patterns, jnp.float32(faan), jnp.int32(0)), is_legal


def minimum(options: HongKongOptions) -> kit.Minimum:
    """Lists the same aims under all options, since trained networks read a feature for each."""
    aims = (
        kit.Aim("any"),
        *(kit.Aim("flush", FAAN["half_flush"], suit + kit.HONOURS) for suit in kit.SUITS),
        kit.Aim("all_pungs", FAAN["all_pungs"], shape="pungs"),
        kit.Aim("seven_pairs", FAAN["seven_pairs"] if options.seven_pairs else -99, shape="pairs"),
    )
    flowers_count = options.flowers and options.flower_minimum
    extras = {"valued_pung": 1, "scoring_bonus": flowers_count, "no_bonus": flowers_count}
    extras["closed"] = options.counts_concealed
    return kit.Minimum(points=options.min_faan, aims=aims, extras=extras, luck=0.15)
