"""What a Sparrow player sees. With three players these are pgx's fifteen planes."""

import jax.numpy as jnp
from jax import Array

from mjenv._arrays import columns, either, i32, iota, padded, row, u32
from mjenv._ops import once
from mjenv.core import river
from mjenv.core.flow import Flow
from mjenv.core.table import Table
from mjenv.hand import packed
from mjenv.tiles.kinds import is_red, kind_of
from mjenv.variants.sparrow.scoring import TILES

RECENT = 3  # discards shown in order for each opponent

_KINDS = TILES.num_kinds
_ROWS = padded(_KINDS)


def names(seats: int) -> tuple[str, ...]:
    return (
        *(f"hand/{copies}" for copies in range(1, 5)),
        "hand/red",
        "dora",
        *(f"player{place}/discarded" for place in range(seats)),
        *(f"player{place}/recent{age}" for place in range(1, seats) for age in range(RECENT)),
    )


def words(table: Table, seat: Array, dora: Array) -> Array:
    """The planes as the bits of uint32[kind]."""
    seats, entries = table.num_seats, table.rivers
    hand, reds = row((table.hands, table.reds), seat)
    own = (1 << u32(packed.unpack(hand, _ROWS))) - 1 | u32(iota(_ROWS) == dora) << 5
    own |= u32(packed.unpack(reds, _ROWS) > 0) << 4

    place = table.places_after(seat, river.seat(entries))
    # Nobody is skipped in this game, so a discard's number tells how many laps old it is.
    turns_ago = table.num_discards - river.number(entries)
    age = sum(turns_ago >= lap * seats for lap in range(1, RECENT + 1))
    recent = u32((place > 0) & (age < RECENT)) << u32(6 + seats + RECENT * (place - 1) + age)
    marks = jnp.where(entries != 0, 1 << u32(6 + place) | recent, 0)
    return once(once(own)[:_KINDS] | either(columns(once(marks).reshape(-1, 4)[:_KINDS])))


def match_names(seats: int) -> tuple[str, ...]:
    """What Suzume-jong adds."""
    return (
        *(f"discarded/{copies}" for copies in range(1, 5)),
        *("discarded/red", "offer", "offer/red", "turn", "dealer", "tiles_left", "passes"),
        *(f"player{place}/score" for place in range(seats)),
    )


def match_words(flow: Flow, table: Table, seat: Array) -> Array:
    rows = iota(_ROWS)
    offer = table.shown_offer
    scores = row(table.match.scores, table.seat_after(seat, table.seats))
    places = (table.places_after(seat, other) for other in (table.turn, table.match.dealer))
    # Each of these is a plane that holds a number, bit k in row k.
    numbers = [
        1 << kind_of(offer),
        i32(is_red(offer)) << kind_of(offer),
        *(1 << place for place in places),
    ]
    numbers += [flow.tiles_left(table), table.match.dealer_rotations, *columns(scores)]
    planes = either(
        ((u32(number) >> u32(rows)) & 1) << place for place, number in enumerate(once(numbers), 5)
    )
    copies = packed.unpack(table.discarded.sum(0, dtype=jnp.uint32), len(rows))
    has_red = either(columns(table.rivers.reshape(-1, 4)[:_KINDS])) & river.IS_RED != 0
    return once(planes | (1 << u32(copies)) - 1)[:_KINDS] | u32(has_red) << 4
