"""The values that shape play in the core."""

from dataclasses import dataclass
from functools import cached_property

from jax import Array

from mjenv.core.actions import CHOWS, Actions
from mjenv.core.table import Table
from mjenv.hand.shapes import Shapes
from mjenv.tiles.kinds import TileSet


@dataclass(frozen=True, kw_only=True)
class Flow:
    """The tiles and moves of a game. It is static under `jit`, so unused rules cost nothing."""

    seats: int
    tiles: TileSet
    shapes: Shapes
    reserve: int  # tiles that are never drawn
    starting_points: int = 0

    allows_melds: bool = True
    allows_chows: bool = True
    bans_swap_discards: bool = False  # after a claim, of a tile that would have made the same meld
    kong_after_claim: bool = False
    orphans_rob_concealed_kongs: bool = False
    extractable_kind: int | None = None  # may be set aside for a replacement
    final_discard: bool = True  # whoever draws the last tile goes on to discard

    red_kinds: tuple[int, ...] = ()  # kinds whose red and plain copies are separate choices
    tells_drawn_tile: bool = False  # discarding it is an action of its own
    declarations: tuple[str, ...] = ()  # the variant's own actions, taken on one's turn
    automatic_wins: bool = False  # and a deal that wins by itself is dealt again

    @cached_property
    def actions(self) -> Actions:
        suffixes = ("", " red") if self.red_kinds else ("",)
        chows = [name + suffix for suffix in suffixes for name in CHOWS if self.allows_chows]
        melds = [*chows, *(f"pung{suffix}" for suffix in suffixes), "claim kong"]
        named = (
            *(["discard drawn"] if self.tells_drawn_tile else []),
            *(["extract"] if self.extractable_kind is not None else []),
            *self.declarations,
            *([] if self.automatic_wins else ["pass"]),
            *(melds if self.allows_melds else []),
            *([] if self.automatic_wins else ["win"]),
        )
        return Actions(self.tiles, self.red_kinds, self.allows_melds, named)

    @property
    def dealt(self) -> int:
        """Tiles dealt before the dealer's first draw."""
        return self.seats * self.shapes.hand_size

    @property
    def num_draws(self) -> int:
        return len(self.tiles.tiles) - self.reserve - self.dealt

    @property
    def hand_ends_one_in(self) -> int:
        """Sizes the share of a batch that is settled or dealt at once, to suit good players."""
        return self.num_draws * 4 // 7 if self.allows_melds else min(self.num_draws // 2, 9)

    def tiles_left(self, table: Table) -> Array:
        """Draws still to come. A replacement uses one up."""
        return self.num_draws - table.draws - table.replacements
