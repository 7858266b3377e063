"""The 44 patterns of Zung Jung, and the value of a hand."""

from itertools import groupby

import jax.numpy as jnp
from jax import Array

from mjenv._arrays import either, i32
from mjenv._ops import once
from mjenv.core.traits import Flag
from mjenv.core.win import Win
from mjenv.hand.packed import DIGIT
from mjenv.hand.patterns import Patterns
from mjenv.hand.readings import DRAGONS, HONOURS, SIMPLES, TERMINALS, WINDS, Reading, best_reading
from mjenv.hand.shapes import Shapes
from mjenv.variants.common import four_sets

SHAPES = Shapes(seven_pairs="any")
_LATER = "last_tile", "robbing_kong"
FLAGS = four_sets.FLAGS | {
    "heavenly": Flag(self_draw=True, dealer=True, melds="none", excludes=_LATER),
    "earthly": Flag(self_draw=False, dealer=False, melds="none", excludes=_LATER),
}
LIMIT = 320

# The first two parts of a number name its series.
_LIST = {
    "1.1": (5, "all sequences"),
    "1.2": (5, "concealed hand"),
    "1.3": (5, "no terminals"),
    "2.1.1": (40, "mixed one-suit"),
    "2.1.2": (80, "pure one-suit"),
    "2.2": (480, "nine gates"),
    "3.1": (10, "value honor"),
    "3.2.1": (40, "small three dragons"),
    "3.2.2": (130, "big three dragons"),
    "3.3.1": (30, "small three winds"),
    "3.3.2": (120, "big three winds"),
    "3.3.3": (320, "small four winds"),
    "3.3.4": (400, "big four winds"),
    "3.4": (320, "all honors"),
    "4.1": (30, "all triplets"),
    "4.2.1": (5, "two concealed triplets"),
    "4.2.2": (30, "three concealed triplets"),
    "4.2.3": (125, "four concealed triplets"),
    "4.3.1": (5, "one kong"),
    "4.3.2": (20, "two kongs"),
    "4.3.3": (120, "three kongs"),
    "4.3.4": (480, "four kongs"),
    "5.1.1": (10, "two identical sequences"),
    "5.1.2": (60, "two identical sequences twice"),
    "5.1.3": (120, "three identical sequences"),
    "5.1.4": (480, "four identical sequences"),
    "6.1": (35, "three similar sequences"),
    "6.2.1": (30, "small three similar triplets"),
    "6.2.2": (120, "three similar triplets"),
    "7.1": (40, "nine-tile straight"),
    "7.2.1": (100, "three consecutive triplets"),
    "7.2.2": (200, "four consecutive triplets"),
    "8.1.1": (40, "mixed lesser terminals"),
    "8.1.2": (50, "pure lesser terminals"),
    "8.1.3": (100, "mixed greater terminals"),
    "8.1.4": (400, "pure greater terminals"),
    "9.1.1": (10, "final draw"),
    "9.1.2": (10, "final discard"),
    "9.2": (10, "win on kong"),
    "9.3": (10, "robbing a kong"),
    "9.4.1": (155, "blessing of heaven"),
    "9.4.2": (155, "blessing of earth"),
    "10.1": (160, "thirteen terminals"),
    "10.2": (30, "seven pairs"),
}
POINTS = {number: points for number, (points, _) in _LIST.items()}
PATTERNS = Patterns(
    tuple(_LIST), most={"3.1": 4}, titles={number: name for number, (_, name) in _LIST.items()}
)

_LISTED_LIMITS = sorted(
    (name for name in POINTS if POINTS[name] >= LIMIT), key=lambda name: -POINTS[name]
)


def _met(win: Win, reading: Reading) -> dict[str, Array]:
    flags, pungs, kinds = win.flags, reading.pungs, reading.kinds
    couples = reading.chows_repeated(2).count()
    sets, pair = pungs.numbers, reading.pair.numbers

    def consecutive_pungs(length: int) -> Array:
        def starts(suit: Array) -> Array:
            return ~either(~(suit >> DIGIT * step) for step in range(length))

        return either(map(starts, sets)) != 0

    return {
        "1.1": reading.all_chows,
        "1.2": reading.is_regular & reading.is_closed,
        "1.3": kinds.only(SIMPLES),
        "2.1.1": reading.half_flush,
        "2.1.2": reading.full_flush,
        "2.2": reading.true_nine_gates,
        "3.1": pungs.count(DRAGONS) + pungs.has_wind(win.seat_wind),
        "3.2.1": reading.honour_pungs(DRAGONS, 2, with_pair=True),
        "3.2.2": reading.honour_pungs(DRAGONS, 3),
        "3.3.1": reading.honour_pungs(WINDS, 2, with_pair=True),
        "3.3.2": reading.honour_pungs(WINDS, 3),
        "3.3.3": reading.honour_pungs(WINDS, 3, with_pair=True),
        "3.3.4": reading.honour_pungs(WINDS, 4),
        "3.4": kinds.only(HONOURS),
        "4.1": reading.all_pungs,
        **{f"4.2.{n - 1}": reading.concealed_pungs.count() == n for n in (2, 3, 4)},
        **{f"4.3.{n}": reading.kongs.count() == n for n in (1, 2, 3, 4)},
        **{f"5.1.{n}": couples == n for n in (1, 2)},
        **{f"5.1.{n}": reading.chows_repeated(n).any() for n in (3, 4)},
        "6.1": reading.chows.in_all_suits,
        "6.2.1": either(pair[i] & sets[i - 1] & sets[i - 2] for i in range(3)) != 0,
        "6.2.2": pungs.in_all_suits,
        "7.1": reading.straight,
        "7.2.1": consecutive_pungs(3),
        "7.2.2": consecutive_pungs(4),
        "8.1.1": reading.outside,
        "8.1.2": reading.outside & ~kinds.any(HONOURS),
        "8.1.3": reading.terminals_and_honours,
        "8.1.4": kinds.only(TERMINALS),
        "9.1.1": flags["last_tile"] & win.hand.self_draw,
        "9.1.2": flags["last_tile"] & ~win.hand.self_draw,
        "9.2": flags["replacement"],
        "9.3": flags["robbing_kong"],
        "9.4.1": flags["heavenly"],
        "9.4.2": flags["earthly"],
        "10.1": reading.is_thirteen_orphans,
        "10.2": reading.is_seven_pairs,
    }


def _first_only(met: dict[str, Array], names: list[str]) -> dict[str, Array]:
    """Keeps only the first of `names` that is met."""
    kept, is_taken = {}, jnp.bool_(False)
    for name in names:
        kept[name] = i32(met[name]) * ~is_taken
        is_taken |= met[name] > 0
    return kept


def _total(counts: dict[str, Array]) -> Array:
    return i32(sum(POINTS[name] * count for name, count in counts.items()))


def points_and_patterns(win: Win) -> tuple[Array, Array, Array]:
    """Finds the best reading's points (0 for a chicken hand) and patterns, and whether it wins."""

    def judge(reading: Reading) -> tuple[Array, tuple[Array, Array, Array]]:
        met = _met(win, reading)
        counted: dict[str, Array] = {}
        for _, series in groupby(POINTS, key=lambda name: name.split(".")[:2]):
            counted |= _first_only(met, list(series)[::-1])
        listed = _first_only(met, _LISTED_LIMITS)
        compound, limit = once((_total(counted), _total(listed)))
        points = jnp.where(limit > 0, limit, jnp.minimum(compound, LIMIT))
        patterns = jnp.where(limit > 0, PATTERNS.pack(listed), PATTERNS.pack(counted))
        is_complete = reading.is_complete
        return points << 12 | compound, (points * is_complete, patterns * is_complete, is_complete)

    return best_reading(SHAPES, win.hand, judge)
