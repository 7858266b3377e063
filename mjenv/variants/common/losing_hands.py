"""Classical scoring, in which the losers' hands count too and the losers settle with each other."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from mjenv._arrays import any_of, i32, row, sum_of
from mjenv._ops.masks import when
from mjenv.core.table import CLAIMED_WIN, FROM_ADDED_KONG, FROM_CONCEALED_KONG, Table
from mjenv.core.win import Win
from mjenv.hand import packed
from mjenv.hand.melds import ADDED_KONG, CONCEALED_KONG, PUNG
from mjenv.hand.readings import Hand, Reading
from mjenv.tiles.kinds import NO_TILE, kind_of


def as_it_stands(table: Table, seat: Array, win: Win) -> Win:
    """Replaces the hand in `win` by the tiles that `seat` holds, if another seat has won."""
    has_lost = any_of(table.winners) & ~row(table.winners, seat)
    return when(has_lost, replace(win, hand=_losing_hand(table, seat)), win)


def _losing_hand(table: Table, seat: Array) -> Hand:
    """Reads a loser's hand. A robbed kong is void, and its other tiles are what they were."""
    concealed, melds = row((table.hands, table.melds), seat)
    was_robbed = (table.ending == CLAIMED_WIN) & (seat == table.turn)
    tile = packed.one(kind_of(table.offer), 4) * was_robbed
    added, hidden = (
        tile * (table.offer_from == each) for each in (FROM_ADDED_KONG, FROM_CONCEALED_KONG)
    )
    melds = replace(
        melds, alike=melds.alike - (ADDED_KONG - PUNG) * added - CONCEALED_KONG * hidden
    )
    return Hand(concealed + 3 * hidden, melds, i32(NO_TILE), jnp.bool_(False))


def unfinished_reading(hand: Hand) -> Reading:
    """Reads a hand that is not complete: three alike are a pung, two a pair, and nothing a chow."""
    no, nothing = jnp.bool_(False), jnp.zeros_like(hand.concealed)
    # With a fourth copy as the last tile, the pung was there before it and stays concealed.
    fourth = packed.one(hand.winning_kind, 4) & packed.at_least(hand.concealed, 4)
    pairs = fourth | packed.exactly(hand.concealed, 2)
    return Reading(hand, no, no, no, nothing, packed.at_least(hand.concealed, 3), pairs)


def debts(table: Table, points: Array, east_double: bool = True) -> tuple[Array, Array]:
    """What each seat owes the winner, and what it gains from the other losers, as int32[seat].

    `points` is each hand's score. Losers settle their differences, and East may pay and get double.
    """
    winners, stakes = table.winners, _stakes(table, east_double)
    to_winner = sum_of(points * winners) * row(stakes, table.nearest(winners)) * ~winners
    return to_winner, sum_of(_gaps(table, points) * stakes)


def each_debt(table: Table, points: Array, east_double: bool = True) -> Array:
    """Splits what `debts` has the losers settle, as int32[to, from, seat]."""
    owed = jnp.maximum(_gaps(table, points) * _stakes(table, east_double), 0)
    is_seat = jnp.eye(table.num_seats, dtype=jnp.int32)
    return owed[..., None] * (is_seat[:, None] - is_seat)


def _stakes(table: Table, east_double: bool) -> Array:
    is_dealer = table.seats == table.match.dealer
    return 1 + i32((is_dealer | is_dealer[:, None]) & east_double)


def _gaps(table: Table, points: Array) -> Array:
    return (points[:, None] - points) * (~table.winners & ~table.winners[:, None])
