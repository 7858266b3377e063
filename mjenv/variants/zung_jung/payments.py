"""The pay-off of Zung Jung, and Challenge Counters."""

import jax.numpy as jnp
from flax import struct
from jax import Array

from mjenv._arrays import any_of, i32, sum_of
from mjenv.core import river
from mjenv.core.table import FROM_DISCARD, Table
from mjenv.tiles.kinds import kind_of

_BYSTANDERS_MOST = 25
_POINTS_PER_COUNTER = 5  # that a winner sheds
_POINTS_PER_HOLD = 40


@struct.dataclass
class Counters:
    table_counters: Array  # int32[]: while there are any, the deal is held
    player_counters: Array  # int32[seat]: one for each chicken hand not yet worked off


def responsible(table: Table, winner: Array) -> Array:
    """Who first threw the winning kind since the winner's own latest discard, which counts too.

    If that is the winner, nobody is responsible.
    """
    own_latest = (river.number(table.rivers) * (river.seat(table.rivers) == winner)).max()
    copies = river.of_kind(table, kind_of(table.offer))
    first = copies[jnp.argmax((copies != 0) & (river.number(copies) >= own_latest))]
    return jnp.where(table.offer_from == FROM_DISCARD, river.seat(first), table.turn)


def pay_off(table: Table, points: Array, is_responsible: Array) -> Array:
    """Each seat's change in points; `is_responsible` is bool[seat], with one loser at most."""
    each = jnp.where(any_of(is_responsible), jnp.minimum(points, _BYSTANDERS_MOST), points)
    owed = jnp.where(is_responsible, 3 * points - 2 * each, each) * ~table.winners
    return table.winners * sum_of(owed) - owed


def challenge(counters: Counters, winners: Array, points: Array) -> tuple[Counters, Array]:
    """The counters after a hand, and how many fines each seat receives or pays."""
    is_won = any_of(winners)
    is_chicken = is_won & (points == 0)
    own = jnp.maximum(
        counters.player_counters + winners * (is_chicken - points // _POINTS_PER_COUNTER), 0
    )
    change = jnp.where(is_chicken, 1, -i32(is_won))
    on_table = jnp.maximum(counters.table_counters + change, points // _POINTS_PER_HOLD)
    fines = (sum_of(own * winners) + on_table) * is_chicken
    return Counters(on_table, own), fines * (1 - 4 * i32(winners))
