"""The values that shape play in the core."""

from dataclasses import dataclass
from functools import cached_property

from jax import Array

from mjenv._arrays import row
from mjenv._util.validation import require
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
    replenishes_reserve: bool = True  # so a tile taken from the end uses up a draw
    kongs_from_front: bool = False  # a kong's replacement is the next draw, not the wall's end
    melds_on_empty_wall: bool = False  # a kong that then finds no tile ends the hand
    private_walls: bool = False  # each seat takes every tile from its own share of the draws
    hides_concealed_kongs: bool = False  # the others do not learn their kinds
    penalty: int = 0  # the points that an illegal action pays to each other player

    bonus_from_front: bool = False  # a bonus tile's replacement is an ordinary draw
    bonus_in_laps: bool = True  # in the opening, a replacement's own waits for the next lap
    bonus_before_first_draw: bool = False  # all dealt ones are replaced before the dealer draws
    bonus_win_at: int | None = None  # laying out just so many offers a win, before any replacement

    red_kinds: tuple[int, ...] = ()  # kinds whose red and plain copies are separate choices
    tells_drawn_tile: bool = False  # discarding it is an action of its own
    declarations: tuple[str, ...] = ()  # the variant's own actions, taken on one's turn
    automatic_wins: bool = False  # and a deal that wins by itself is dealt again

    def __post_init__(self) -> None:
        is_usual = self.bonus_in_laps and not self.bonus_from_front
        require(is_usual or not self.bonus_win_at, "bonus_win_at needs laps from the wall's end")
        is_in_order = self.bonus_from_front and not self.bonus_in_laps and self.tiles.bonus
        hint = "bonus_before_first_draw needs bonus tiles, replaced seat by seat from the front"
        require(is_in_order or not self.bonus_before_first_draw, hint)
        require(not (self.private_walls and self.tiles.bonus), "private walls hold no bonus tiles")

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
        """Draws still to come."""
        left = self.num_draws - table.draws
        return left - table.replacements if self.replenishes_reserve else left

    def tiles_left_by_seat(self, table: Table) -> Array:
        """The tiles in each private wall, as int32[seat]."""
        return self.num_draws // self.seats - table.draws_by_seat

    def has_next_draw(self, table: Table) -> Array:
        """Whether there is a tile for the seat after the one on turn. If not, this is the last."""
        if not self.private_walls:
            return self.tiles_left(table) > 0
        return row(self.tiles_left_by_seat(table), table.seat_after(table.turn)) > 0

    def has_replacement(self, table: Table) -> Array:
        """Whether there is a tile for the seat on turn, were it to take another."""
        if not self.private_walls:
            return self.tiles_left(table) > 0
        return row(self.tiles_left_by_seat(table), table.turn) > 0
