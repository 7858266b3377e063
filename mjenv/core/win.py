"""A winning hand and its circumstances: all that a scorer may look at."""

import jax.numpy as jnp
from flax import struct
from jax import Array
from jax.typing import ArrayLike

from mjenv._arrays import i32, row, sum_of, u32
from mjenv.core import river, wall
from mjenv.core.flow import Flow
from mjenv.core.table import ABSENT, FROM_ADDED_KONG, FROM_DISCARD, Table
from mjenv.hand import packed
from mjenv.hand.readings import Hand
from mjenv.tiles.kinds import NO_TILE, kind_of

MAX_INDICATORS = 5


@struct.dataclass
class Win:
    hand: Hand
    reds: Array  # uint32[suit], packed: in hand and melds
    seat_wind: Array  # int32[]: 0 for East, the dealer
    round_wind: Array  # int32[]
    bonus: Array  # uint32[]: a bit for each bonus tile
    extracted: Array  # int32[]
    indicators: Array  # int32[MAX_INDICATORS]: kinds, padded with NO_TILE
    hidden_indicators: Array  # likewise: those under them
    exhausted: Array  # uint32[suit], a set: the kinds with all four copies in rivers and melds
    flags: dict[str, Array]  # bool[]: what happened, by the names in `Traits.flags`


def win_at(flow: Flow, table: Table, seat: Array, self_draw: ArrayLike) -> Win:
    """Builds `seat`'s win on the drawn tile or the offer, with the flags that the core knows."""
    self_draw = jnp.asarray(self_draw)
    hand, reds, melds = row((table.hands, table.reds, table.melds), seat)
    claimed, claimed_red = wall.split_reds(flow, jnp.where(self_draw, NO_TILE, table.offer))
    tile = jnp.where(self_draw, table.drawn, table.offer)
    no_indicators = jnp.full(MAX_INDICATORS, NO_TILE, jnp.int32)
    is_discard = table.offer_from == FROM_DISCARD
    return Win(
        hand=Hand(hand + claimed, melds, kind_of(tile), self_draw),
        reds=reds + claimed_red + melds.reds,
        seat_wind=table.places_after(table.match.dealer, seat),
        round_wind=round_wind(table),
        bonus=u32(0) if table.bonus is ABSENT else row(table.bonus, seat),
        extracted=i32(0) if table.extracted is ABSENT else row(table.extracted, seat),
        indicators=no_indicators,
        hidden_indicators=no_indicators,
        exhausted=packed.at_least(lying_open(table), 4),
        flags={
            "last_tile": ~flow.has_next_draw(table) & (self_draw | is_discard),
            "replacement": self_draw & table.is_replacement,
            "robbing_kong": ~self_draw & (table.offer_from == FROM_ADDED_KONG),
        },
    )


def lying_open(table: Table) -> Array:
    """Counts the tiles in everyone's melds and rivers, packed. The tile on offer is among them.

    Args:
        table: Any table.
    """
    entries = table.rivers.reshape(-1, 4)
    in_rivers = packed.pack(sum_of((entries != 0) & ~river.was_claimed(entries)))
    return in_rivers + table.melds.tiles.sum(0, dtype=jnp.uint32)


def round_wind(table: Table) -> Array:
    return table.match.dealer_rotations // table.num_seats % 4
