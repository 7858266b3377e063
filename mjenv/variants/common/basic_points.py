"""Explains the basic points, or fu, that several games give for pungs and kongs."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array

from mjenv.hand.readings import SIMPLES, Hand, Kinds, Reading, best_reading
from mjenv.hand.shapes import ORPHANS, Shapes

Items = dict[str, Array]  # int32[] points, by their titles

_TILES = {"2 to 8": (SIMPLES, 1), "ones, nines or honours": (ORPHANS, 2)}
_SETS = {"open pungs": 2, "concealed pungs": 4, "open kongs": 8, "concealed kongs": 16}
OF_PUNGS = {
    f"{sets} of {tiles}": f"{points * factor} each."
    for sets, points in _SETS.items()
    for tiles, (_, factor) in _TILES.items()
}


def of_pungs(reading: Reading) -> Items:
    """Splits `reading.pung_points` by the titles of `OF_PUNGS`."""
    items = {}
    for tiles, (kinds, factor) in _TILES.items():
        hidden_kongs = Kinds(reading.hand.melds.concealed_kongs).count(kinds)
        hidden, kongs = reading.concealed_pungs.count(kinds), reading.kongs.count(kinds)
        open_pungs = reading.pungs.count(kinds) - hidden - kongs + hidden_kongs
        counts = open_pungs, hidden - hidden_kongs, kongs - hidden_kongs, hidden_kongs
        for (sets, points), count in zip(_SETS.items(), counts, strict=True):
            items[f"{sets} of {tiles}"] = points * factor * count
    return items


def adding_up_to(
    total: Array, shapes: Shapes, hand: Hand, others: Callable[[Reading], Items]
) -> Items:
    """Itemises the reading of a complete hand whose pungs and `others` make this total."""

    def judge(reading: Reading) -> tuple[Array, Items]:
        items = of_pungs(reading) | others(reading)
        return jnp.int32(sum(items.values()) == total), items

    return best_reading(shapes, hand, judge)
