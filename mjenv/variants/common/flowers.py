"""What flowers and seasons score, and the two ways to win with all eight."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from mjenv._arrays import any_of, i32, u32, union_of
from mjenv._ops.masks import when
from mjenv.core.table import ABSENT, CLAIMED_WIN, SELF_DRAW, Table, end_hand
from mjenv.core.win import Win
from mjenv.tiles.bonus_tiles import FLOWERS, SERIES, count, has_all, of_seat
from mjenv.tiles.kinds import NO_TILE
from mjenv.variants.common import planes


def seat_flowers(win: Win) -> Array:
    """How many of the player's flowers and seasons bear their seat's number."""
    return count(win.bonus, of_seat(win.seat_wind))


def whole_series(win: Win) -> Array:
    """How many of the two series, flowers and seasons, the player has all four of."""
    return i32(sum(i32(has_all(win.bonus, each)) for each in SERIES))


def own_by_wind() -> tuple[int, ...]:
    """The flower and the season of each seat wind, for `Traits.scoring_bonus`."""
    return tuple(int(of_seat(wind)) for wind in range(4))


def number(bonus: Array) -> Array:
    """How many flowers and seasons are among the uint32 bits `bonus`."""
    return count(bonus, FLOWERS)


def planes_of(table: Table, seat: Array) -> list[Array]:
    """The planes `playerN/bonus`, which are empty in a game without bonus tiles."""
    bonus = jnp.zeros(table.num_seats, jnp.uint32) if table.bonus is ABSENT else table.bonus
    return planes.binary_by_player(table, seat, bonus)


def has_all_eight(bonus: Array) -> Array:
    return has_all(bonus, FLOWERS)


def rob_the_eighth(table: Table, laid_out: Array) -> tuple[Table, Array]:
    """Give a flower among the uint32[seat] bits `laid_out` to a seat that has the other seven.

    Also returns whether that happened.
    """
    flowers = union_of(laid_out) & FLOWERS
    robs = (laid_out == 0) & (number(table.bonus & ~laid_out) == 7) & (flowers != 0)
    robbed = flowers * u32(any_of(robs))
    return replace(table, bonus=table.bonus & ~robbed | robs * robbed), any_of(robs)


def end_on_all_eight(table: Table, laid_out: Array, was_robbed: ArrayLike = False) -> Table:
    """End the hand in a win if the tiles just `laid_out` have brought a seat its eighth flower."""
    winners, seat = has_all_eight(table.bonus), table.nearest(laid_out != 0)
    won = end_hand(table, jnp.where(was_robbed, CLAIMED_WIN, SELF_DRAW))
    won = replace(won, winners=winners, turn=seat, offer=i32(NO_TILE), drawn=i32(NO_TILE))
    return when(any_of(winners) & any_of(laid_out), won, table)


def may_have_won(table: Table) -> Array:
    """Whether all eight are laid out and one seat has seven or more, so that order decides."""
    return has_all_eight(union_of(table.bonus)) & any_of(number(table.bonus) >= 7)
