"""What the games with hands of four sets and a pair have in common."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from mjenv._arrays import any_of
from mjenv._ops import for_marked, rarely
from mjenv._util.validation import require
from mjenv.core import wall
from mjenv.core.deal import no_values
from mjenv.core.rules import Rules
from mjenv.core.table import SELF_DRAW, Source, Table, Value
from mjenv.core.traits import Flag, Traits
from mjenv.core.win import Win, win_at
from mjenv.hand.shapes import is_near_orphans
from mjenv.tiles.kinds import NO_TILE
from mjenv.variants.common import planes

# The circumstances that the core can tell.
FLAGS = {
    "last_tile": Flag(),
    "replacement": Flag(self_draw=True, after_kongs=1, after_bonus=True),
    "robbing_kong": Flag(self_draw=False, other_copies="in_kong", excludes=("last_tile",)),
}
_DEALS_FOR_A_WIN = 10**5


@dataclass(frozen=True, kw_only=True)
class FourSetRules(Rules):
    """A game with claims and melds, and with the planes of `planes`."""

    @cached_property
    def traits(self) -> Traits:
        return Traits(
            encoding="four_sets",
            match_planes=frozenset({"passes", *planes.by_player("score", self.flow.seats)}),
            flags=FLAGS,
            valued_winds=("seat_wind", "round_wind"),
        )

    def win(self, table: Table, seat: Array, self_draw: ArrayLike) -> Win:
        """Builds `seat`'s hand and circumstances, were it to win on the draw or the offer."""
        return win_at(self.flow, table, seat, self_draw)

    def may_win(self, table: Table, complete: Array, source: Source) -> Array:
        return self.meets_minimum(table, complete, source)

    def meets_minimum(
        self, table: Table, doubtful: Array, source: Source, one_in: int = 64
    ) -> Array:
        """Which of the seats in bool[seat] `doubtful` have a hand that is worth enough to win."""

        def check(seats: Array, table: Table) -> Array:
            def is_legal(seat: Array) -> Array:
                return self.score(self.win(table, seat, source != Source.OFFER))[1]

            return for_marked(seats, is_legal, seats)

        one_in = _DEALS_FOR_A_WIN if source == Source.DEAL else one_in
        return rarely(check, any_of(doubtful), doubtful, table, one_in=one_in)

    def judge_wait(self, table: Table, seat: Array, tile: Array, self_draw: Array) -> Any:
        drawn = wall.split_reds(self.flow, jnp.where(self_draw, tile, NO_TILE))
        table = replace(wall.give(self.flow, table, seat, *drawn), drawn=tile, offer=tile)
        win = self.win(table, seat, self_draw)
        return self.score(replace(win, flags=dict.fromkeys(win.flags, jnp.bool_(False))))

    def scored_seats(self, table: Table) -> Array:
        return table.winners

    def values(self, table: Table) -> Value:
        def value(seat: Array) -> Value:
            return self.score(self.win(table, seat, table.ending == SELF_DRAW))[0]

        return for_marked(self.scored_seats(table), value, no_values(self))

    @property
    def own_plane_names(self) -> tuple[str, ...]:
        return ()

    @property
    def own_kind_planes(self) -> tuple[str, ...] | None:
        """Those of its own planes that mark kinds of tile. `Env.permute_suits` needs them."""
        return None if self.own_plane_names else ()

    @property
    def kind_planes(self) -> tuple[str, ...] | None:
        own = self.own_kind_planes
        return None if own is None else (*planes.KIND_PLANES, *own)

    def own_planes(self, table: Table, seat: Array) -> list[Array]:
        """The variant's planes, each made by a function of `planes`."""
        return []

    @cached_property
    def plane_names(self) -> tuple[str, ...]:
        return planes.names(self.flow.seats, self.own_plane_names)

    def observe(self, table: Table, seat: Array) -> Array:
        own = self.own_planes(table, seat)
        is_named = self.plane_names and len(own) == len(self.own_plane_names)
        require(is_named, "own_plane_names must name each of own_planes")
        return planes.observe(self.flow, table, seat, own)


@dataclass(frozen=True, kw_only=True)
class SingleHandRules(FourSetRules):
    """A four-set game that has no matches."""

    has_matches: ClassVar[bool] = False

    @cached_property
    def traits(self) -> Traits:
        return replace(super().traits, match_length=1)

    def match_ends(self, table: Table, dealer_stays: Array) -> Array:
        return jnp.bool_(True)


def orphans_first(table: Table) -> Table:
    """Narrows the `winners` who claimed the offer to those with thirteen orphans, if any have.

    Args:
        table: The table that `choose_winners` was given.
    """
    has_orphans = table.winners & is_near_orphans(table.hands)
    return replace(table, winners=jnp.where(any_of(has_orphans), has_orphans, table.winners))


def has_discarded(table: Table) -> Array:
    """Tells who has discarded in this hand, as `bool[seat]`.

    Args:
        table: Any table.
    """
    return any_of(table.discarded)


def has_melds(table: Table) -> Array:
    """Tells whether anyone has a meld, even a concealed kong.

    Args:
        table: Any table.
    """
    return jnp.any(table.melds.chows | table.melds.alike)
