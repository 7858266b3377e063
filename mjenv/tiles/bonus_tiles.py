"""Flowers and animals, as the bits of `Table.bonus`."""

from dataclasses import replace

from jax import Array, lax
from jax.typing import ArrayLike

from mjenv._arrays import i32, u32
from mjenv.tiles.kinds import STANDARD

_FLOWERS = (f"{series}{number}" for series in ("flower", "season") for number in range(1, 5))
WITH_FLOWERS = replace(STANDARD, bonus=tuple(_FLOWERS))
TILES = replace(STANDARD, bonus=(*WITH_FLOWERS.bonus, "cat", "rat", "rooster", "centipede"))

SERIES = (0x00F, 0x0F0)
FLOWERS = 0x0FF  # seasons included
BITES = (0x300, 0xC00)
ANIMALS = 0xF00


def of_seat(seat_wind: ArrayLike) -> Array:
    """The flower and the season that bear a seat's number."""
    return 0x011 << u32(seat_wind)


def count(bonus: Array, among: Array | int = FLOWERS | ANIMALS) -> Array:
    return i32(lax.population_count(bonus & among))


def has_all(bonus: Array, tiles: Array | int) -> Array:
    return bonus & tiles == tiles
