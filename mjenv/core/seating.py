"""Seats and players, in games where they are not the same. A table keeps everything by seat."""

from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from mjenv._arrays import i32, iota, row, sum_of
from mjenv.core.rules import Rules
from mjenv.core.table import NOBODY, Match, Table


def player_at(rules: Rules, table: Table, seat: Array) -> Array:
    """The player in a seat, at one table or a batch. NOBODY stays so."""
    players = rules.seating(table.match, table.ledger)
    return seat if players is None else _look_up(players, seat)


def seat_of(rules: Rules, table: Table, player: Array) -> Array:
    players = rules.seating(table.match, table.ledger)
    return player if players is None else _look_up(_inverse(players), player)


def by_player(rules: Rules, table: Table, by_seat: Array) -> Array:
    """Reorders the axis of seats, which at a batch of tables comes after the batch's own."""
    players = rules.seating(table.match, table.ledger)
    if players is None:
        return by_seat
    seats = _inverse(players).reshape(players.shape + (1,) * (by_seat.ndim - players.ndim))
    return jnp.take_along_axis(by_seat, seats, players.ndim - 1, mode="promise_in_bounds")


def moves(rules: Rules, table: Table, following: Match) -> Array | None:
    """Where each seat's player of the following hand sits in this one, as int32[seat]."""
    players = rules.seating(following, table.ledger)
    return None if players is None else seat_of(rules, table, players)


def carry_over(rules: Rules, table: Table, following: Match) -> Match:
    """Moves the scores and the last result to the seats that the players take next."""
    if (sources := moves(rules, table, following)) is None:
        return following
    result = following.result
    moved = jax.tree.map(lambda x: row(x, sources) if x.ndim else x, result)
    moved = replace(moved, turn=_look_up(_inverse(sources), result.turn))
    return replace(following, scores=row(following.scores, sources), packed_result=moved.pack())


def seated(rules: Rules, start: Match, ledger: Any) -> Match:
    """Turns a match whose dealer and scores are given by player into one by seat."""
    if rules.seating(start, ledger) is None:
        return start

    def if_dealt_from(seat: Array) -> Any:
        return rules.seating(replace(start, dealer=seat), ledger)

    each = jax.vmap(if_dealt_from)(iota(rules.flow.seats))  # [the dealer's seat, seat]
    dealer = i32(jnp.argmax(jnp.diagonal(each) == start.dealer))
    return replace(start, dealer=dealer, scores=row(start.scores, row(each, dealer)))


def _inverse(order: Array) -> Array:
    places = iota(order.shape[-1])
    return sum_of((order[..., None, :] == places[:, None]) * places)


def _look_up(order: Array, place: Array) -> Array:
    found = sum_of(order * (iota(order.shape[-1]) == i32(place)[..., None]))
    return jnp.where(place == NOBODY, NOBODY, found)


def turned(start: dict[str, Any], places: int) -> dict[str, Any]:
    """Keywords of `Env.init_from`, with everyone moved that many seats on."""
    moved = {name: np.roll(x, places) if np.ndim(x) else x for name, x in start.items()}
    return moved | {"dealer": (start["dealer"] + places) % len(start["scores"])}
