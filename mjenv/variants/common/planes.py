"""What a player sees in the four-set games: 128 planes, built as four words for each kind."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from mjenv._arrays import columns, either, iota, padded, row, u32
from mjenv._ops import once, unpack_bits
from mjenv._util.validation import require
from mjenv.core import river
from mjenv.core.flow import Flow
from mjenv.core.table import NOBODY, Table
from mjenv.core.win import round_wind
from mjenv.hand import packed
from mjenv.tiles.kinds import EAST, NO_TILE, is_red, kind_of

NUM_KINDS = 34
NUM_PLANES = 128
_ROWS = padded(NUM_KINDS)  # planes are built this long, then cut
_SEATS = 4  # a smaller table leaves the last player's planes empty

# Rows of the plane `turn`. The first four mark whose turn it is, and the next the offer's source.
_OFFER_SOURCE, _OFFER_IS_RED, DRAWN_IS_RED, _IS_REPLACEMENT = 4, 8, 9, 10
# Rows of a player's plane `status`, in a game that has one. Each extracted tile takes a row.
HAS_DECLARED, HAS_DISCARDED_SINCE, FIRST_EXTRACTED = 0, 1, 5

_DISCARD = (
    *(f"number{place}" for place in range(7)),
    *("red", "drawn", "declared", "claimant0", "claimant1"),
    *(f"player{place}" for place in range(_SEATS)),
)
_SHOWN = ("chows0", "chows1", "chows2", "pung", "concealed_kong", "kong", "red", "discarded")
KIND_PLANES = (
    *(f"discard{copy}/{part}" for copy in range(4) for part in _DISCARD),
    *(f"player{place}/{part}" for place in range(_SEATS) for part in _SHOWN),
    *(f"hand/{copies}" for copies in range(1, 5)),
    *("hand/red", "drawn", "offer", "seat_wind", "round_wind"),
)


def by_player(name: str, seats: int) -> tuple[str, ...]:
    """The names of a plane that each player has, in turn order from the observer."""
    return tuple(f"player{place}/{name}" for place in range(seats))


def names(seats: int, own: tuple[str, ...]) -> tuple[str, ...]:
    named = (*KIND_PLANES, "turn", "tiles_left", "passes", *by_player("score", seats), *own)
    require(seats <= _SEATS, f"a four-set game has at most {_SEATS} seats, not {seats}")
    require(
        len(named) <= NUM_PLANES, f"{len(named)} planes are more than the {NUM_PLANES} that fit"
    )
    return (*named, *(f"unused{index}" for index in range(NUM_PLANES - len(named))))


def one_hot(kind: ArrayLike) -> Array:
    return iota(_ROWS) == kind


def of_kinds(tiles: Array) -> Array:
    """A plane that marks the kinds among packed `tiles`."""
    return packed.unpack(tiles, _ROWS) > 0


def binary(number: ArrayLike) -> Array:
    """A plane that holds bit k of a number in row k."""
    return (u32(number) >> u32(iota(_ROWS))) & 1 != 0


def from_observer(table: Table, seat: Array, by_seat: Array) -> Array:
    """An array of [seat, ...] in turn order from the observer."""
    return row(by_seat, table.seat_after(seat, table.seats))


def binary_by_player(table: Table, seat: Array, numbers: Array) -> list[Array]:
    return [binary(number) for number in columns(from_observer(table, seat, numbers))]


def seats_by_player(table: Table, seat: Array, others: Array) -> list[Array]:
    """Planes that mark, in row k, that `playerK` is a player's entry of int32[seat] `others`."""
    places = table.places_after(seat, others)
    return binary_by_player(table, seat, u32(others != NOBODY) << u32(places))


def observe(flow: Flow, table: Table, seat: Array, own: list[Array]) -> Array:
    copies = columns(u32(_discards(table, seat)).reshape(NUM_KINDS, 4))
    words = [
        once(copies[0] | copies[1] << 16),
        once(copies[2] | copies[3] << 16),
        once(_shown(flow, table, seat))[:NUM_KINDS],
        once(_private(flow, table, seat, own))[:NUM_KINDS],
    ]
    return unpack_bits(words, NUM_PLANES)


def _discards(table: Table, seat: Array) -> Array:
    entries = table.rivers
    place = table.places_after(seat, river.seat(entries)).astype(jnp.uint16)
    relative = entries & (1 << river.SEAT_SHIFT) - 1 | (1 << river.SEAT_SHIFT) << place
    return once(relative * (entries != 0))


def _shown(flow: Flow, table: Table, seat: Array) -> Array:
    melds = table.melds
    if flow.hides_concealed_kongs:
        hidden = melds.concealed_kongs * (table.seats != seat)[:, None]
        melds = replace(melds, alike=melds.alike & ~(7 * hidden))
    marks = packed.kinds(melds.reds) | packed.kinds(table.discarded) << 1
    parts = [from_observer(table, seat, part) for part in (melds.chows, melds.alike, marks)]
    return either(
        u32(packed.unpack(part[place], _ROWS)) << 8 * place + 3 * index
        for index, part in enumerate(parts)
        for place in range(table.num_seats)
    )


def _private(flow: Flow, table: Table, seat: Array, own: list[Array]) -> Array:
    hand, reds = row((table.hands, table.reds), seat)
    drawn = jnp.where(seat == table.turn, table.drawn, NO_TILE)
    offer = table.shown_offer
    is_offered = offer != NO_TILE
    turn = (
        1 << table.places_after(seat, table.turn) | is_offered << _OFFER_SOURCE + table.offer_from
    )
    turn |= is_red(offer) << _OFFER_IS_RED | is_red(drawn) << DRAWN_IS_RED
    turn |= ((table.drawn != NO_TILE) & table.is_replacement) << _IS_REPLACEMENT
    planes = [
        of_kinds(reds),
        *map(one_hot, once([kind_of(drawn), kind_of(offer)])),
        one_hot(EAST + table.places_after(table.match.dealer, seat)),
        one_hot(EAST + once(round_wind(table))),
        binary(once(turn)),
        binary(flow.tiles_left(table)),
        binary(table.match.dealer_rotations),
        *binary_by_player(table, seat, table.match.scores),
        *own,
    ]
    copies = (1 << u32(packed.unpack(hand, _ROWS))) - 1
    return copies | either(u32(plane) << place for place, plane in enumerate(planes, 4))
