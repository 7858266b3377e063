"""Liability (pao, bao): the discards that make a player answer for another's whole hand."""

import jax.numpy as jnp
from jax import Array

from mjenv._arrays import any_of, either, i32, sum_of
from mjenv.core import river
from mjenv.core.table import NOBODY, Table
from mjenv.hand import packed
from mjenv.hand.melds import Melds
from mjenv.hand.readings import DRAGONS, WINDS, Kinds


def is_last_honour(melds: Melds, kind: Array) -> Array:
    """Whether `kind` is the only dragon, or the only wind, that `melds` have no pung of."""
    pungs = Kinds(melds.pungs)
    is_last = either(
        (pungs.count(kinds) == len(kinds) - 1) & (kinds[0] <= kind) & (kind <= kinds[-1])
        for kinds in (DRAGONS, WINDS)
    )
    return is_last & ~packed.has(melds.pungs, kind)


def has_three_kongs(melds: Melds) -> Array:
    """Whether one more kong would be the fourth."""
    return packed.size(melds.kongs) == 3


def is_one_suit(kinds: Kinds) -> Array:
    """Whether all the tiles are of one numbered suit, or all are honours."""
    return i32(sum(i32(suit != 0) for suit in kinds.suits)) == 1


def is_fresh(table: Table, kind: Array) -> Array:
    """Whether the latest discard, of `kind`, has no copy in a river or in a melded pung."""
    copies = river.of_kind(table, kind)
    is_earlier = (copies != 0) & (river.number(copies) < table.num_discards)
    lies_in_river = is_earlier & ~river.was_claimed(copies)
    return ~any_of(lies_in_river) & ~any_of(packed.has(table.melds.pungs, kind))


def pay_for_all(table: Table, owed: Array, liable: Array) -> Array:
    """Move all of the int32[seat] debts `owed` to the seat `liable`, unless that is NOBODY."""
    return jnp.where(liable == NOBODY, owed, sum_of(owed) * (table.seats == liable))


def as_seen_by(table: Table, seat: Array, liable: Array) -> Array:
    """Numbers int32[seat] `liable` seats as tokens do: 0 for NOBODY, 1 for `seat`, and so on."""
    return jnp.where(liable == NOBODY, 0, 1 + table.places_after(seat, liable))
