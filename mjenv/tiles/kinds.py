"""Kinds of tile, and the sets of tiles that the games use.

A kind is `9 * suit + rank`, both from 0, with the honours as the last suit. A tile is its kind,
plus `RED` for a red copy. Bonus tiles are numbered from `FIRST_BONUS`, past every suit.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jax import Array

RANKS = 9
FIRST_BONUS = 36
NO_TILE = 63
RED = 64

EAST, SOUTH, WEST, NORTH, WHITE_DRAGON, GREEN_DRAGON, RED_DRAGON = range(27, 34)


def kind_of(tile: Array) -> Array:
    return tile & (RED - 1)


def is_red(tile: Array) -> Array:
    return tile >= RED


@dataclass(frozen=True)
class TileSet:
    kinds: tuple[str, ...]  # mpsz names
    reds: tuple[str, ...] = ()  # a kind's name once for each red copy
    missing: tuple[str, ...] = ()  # kinds that keep their number but are not in the wall
    bonus: tuple[str, ...] = ()  # one copy of each

    def __hash__(self) -> int:
        return hash(self.reds)  # Readers look up names by the set, so this must be quick.

    @property
    def num_kinds(self) -> int:
        return len(self.kinds)

    @property
    def num_suits(self) -> int:
        """Numbered suits, and one more for the honours."""
        return self.num_kinds // RANKS + 1

    @cached_property
    def in_game(self) -> tuple[int, ...]:
        """The kinds that are in the wall."""
        return tuple(kind for kind, name in enumerate(self.kinds) if name not in self.missing)

    @cached_property
    def tiles(self) -> np.ndarray:
        """Every tile in the box, as uint8[tile]."""
        playing = [
            kind + RED * (copy < self.reds.count(self.kinds[kind]))
            for kind in self.in_game
            for copy in range(4)
        ]
        return np.array([*playing, *range(FIRST_BONUS, FIRST_BONUS + len(self.bonus))], np.uint8)

    def name(self, tile: int) -> str:
        """Such as `5p`, `5pr` for a red one, or `cat`."""
        if FIRST_BONUS <= tile < NO_TILE:
            return self.bonus[tile - FIRST_BONUS]
        return self.kinds[tile % RED] + "r" * (tile >= RED)


STANDARD = TileSet(
    kinds=tuple(f"{rank}{suit}" for suit in "mpsz" for rank in range(1, 8 if suit == "z" else 10))
)
