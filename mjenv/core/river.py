"""Discards, filed by kind.

No tile is discarded twice, so four entries for each kind hold every river. That is also the form
in which a player sees them: kinds by planes.
"""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from mjenv._arrays import i32, sum_of
from mjenv._ops import once
from mjenv._ops.masks import add_to_row
from mjenv.core.table import CLAIMS, FROM_DISCARD, Table
from mjenv.hand import packed
from mjenv.tiles.kinds import NO_TILE, is_red, kind_of

# The bits of an entry. An unused entry is zero.
NUMBER = 0x7F  # its place among all the hand's discards, from 1
IS_RED = 1 << 7
WAS_DRAWN = 1 << 8
IS_MARKED = 1 << 9  # turned sideways for a declaration
CLAIMANT_SHIFT = 10  # two bits: how many places after the discarder; 0 if nobody melded it
SEAT_SHIFT = 12


def _copies_discarded(table: Table, kind: Array) -> Array:
    return sum_of(packed.count(table.discarded, kind))


def add(table: Table, tile: Array, flags: ArrayLike) -> Table:
    """File `tile` as the latest discard of the seat whose turn it is. `NO_TILE` files nothing."""
    kind = once(kind_of(tile))
    entry = (table.num_discards + 1) | is_red(tile) * IS_RED | flags | table.turn << SEAT_SHIFT
    return replace(
        _mark(table, 4 * kind + _copies_discarded(table, kind), entry),
        discarded=add_to_row(table.discarded, table.turn, packed.one(kind, table.hands.shape[-1])),
        num_discards=table.num_discards + (kind != NO_TILE),
    )


def mark_claimed(table: Table, is_claimed: Array) -> Table:
    """Note on the latest discard that the claimant melded it, if so."""
    kind = jnp.where(is_claimed, kind_of(table.offer), NO_TILE)
    mark = table.places_after(table.turn, table.claimant) << CLAIMANT_SHIFT
    return _mark(table, 4 * kind + _copies_discarded(table, kind) - 1, mark)


def _mark(table: Table, slot: Array, bits: Array) -> Table:
    slot, bits = once((slot.astype(jnp.uint16), bits.astype(jnp.uint16)))
    is_slot = lax.iota(jnp.uint16, len(table.rivers)) == slot
    return replace(table, rivers=once(table.rivers | bits * is_slot))


def number(entries: Array) -> Array:
    return i32(entries & NUMBER)


def seat(entries: Array) -> Array:
    return i32(entries >> SEAT_SHIFT)


def was_claimed(entries: Array) -> Array:
    return (entries >> CLAIMANT_SHIFT) & 3 != 0


def of_kind(table: Table, kind: Array) -> Array:
    """The four entries of one kind."""
    return table.rivers.reshape(-1, 4).at[kind].get(mode="clip")


def let_pass(table: Table, num_kinds: int) -> Array:
    """The kinds that others have thrown since each seat declared, or else since its last discard.

    They are sets of uint32[seat, suit]. A tile that is still on offer has not passed.
    """
    entries = i32(table.rivers[: 4 * num_kinds]).reshape(-1, 4)
    is_on_offer = (table.phase == CLAIMS) & (table.offer_from == FROM_DISCARD)
    is_own = seat(entries) == table.seats[:, None, None]
    own = once(((entries & (NUMBER | IS_MARKED)) * is_own).max(-1))
    since = once(jnp.maximum(*(half.max(-1) for half in jnp.array_split(own, 2, -1))) & NUMBER)
    has_passed = ~is_own & (number(entries) <= table.num_discards - is_on_offer)
    return once(packed.pack(once((number(entries) * has_passed).max(-1)) > since[:, None]))
