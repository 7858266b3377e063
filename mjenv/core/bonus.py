"""Bonus tiles: laid out as they arrive, and replaced from the end of the wall."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from mjenv._xla.arrays import any_of, columns, i32, iota, row, u32, union_of, when
from mjenv._xla.hints import once
from mjenv._xla.loops import short_loop
from mjenv._xla.rarely import rarely
from mjenv.core import wall
from mjenv.core.rules import Rules
from mjenv.core.table import EXHAUSTED, TURN, Table, end_hand
from mjenv.tiles.kinds import FIRST_BONUS, NO_TILE


def as_bit(tile: Array) -> Array:
    """A tile's bit in `Table.bonus`; zero for a playing tile."""
    return (1 << u32(i32(tile) - FIRST_BONUS)) * (tile < NO_TILE)


def _lay_out(rules: Rules, table: Table, seat: Array, tiles: Array, dealt: bool) -> Table:
    return _lay_out_all(rules, table, (table.seats == seat) * tiles, dealt)


def _lay_out_all(rules: Rules, table: Table, tiles: Array, dealt: bool) -> Table:
    tiles = once(tiles)
    return rules.after_bonus(replace(table, bonus=table.bonus | tiles), tiles, dealt)


def replace_drawn(rules: Rules, table: Table, has_drawn: Array) -> Table:
    """Replace `drawn` until it is a playing tile, or the hand ends and it is `NO_TILE`."""

    def replace_once(table: Table) -> Table:
        emptied = replace(table, drawn=i32(NO_TILE))
        table = _lay_out(rules, emptied, table.turn, as_bit(table.drawn), dealt=False)
        replaced = wall.take(rules.flow, table, from_end=jnp.bool_(True))
        going_on = when(rules.flow.tiles_left(table) > 0, replaced, end_hand(table, EXHAUSTED))
        return when(table.phase == TURN, going_on, table)

    def holds_bonus(table: Table) -> Array:
        return as_bit(table.drawn) != 0

    chain = partial(short_loop, holds_bonus, replace_once, usually=6)
    return rarely(chain, has_drawn & holds_bonus(table), table, one_in=10)


class _Opening(NamedTuple):
    table: Table
    seat: Array  # int32[]: who is replacing
    hidden: Array  # uint32[seat]: dealt bonus tiles, until their owner's first lap
    owed: Array  # int32[seat]: replacements still to take
    postponed: Array  # int32[]: those of `seat` that wait for the next lap


def replace_dealt(rules: Rules, table: Table, dealt: Array) -> Table:
    """The opening laps, from the dealer, for the bonus tiles `dealt` as uint32[seat] bits.

    The last tile that the dealer takes counts as drawn.
    """
    at_once = _all_at_once(rules, table, dealt)

    def in_order(_: Table, table: Table, dealt: Array) -> Table:
        return _one_by_one(rules, table, dealt)

    order_matters = rules.bonus_order_matters(at_once)
    return rarely(in_order, order_matters, at_once, table, dealt, one_in=10**7)


def _all_at_once(rules: Rules, table: Table, dealt: Array) -> Table:
    """Works out who gets each tile from the end: those owed one form a queue, two bits a seat."""
    flow, dealer = rules.flow, table.match.dealer
    most = len(flow.tiles.bonus)
    tiles = once(i32(table.wall[: -most - 1 : -1]))
    owed = once(row(lax.population_count(dealt), table.seat_after(dealer, table.seats)))
    queue, length = u32(0), u32(0)
    for place, count in enumerate(columns(owed)):
        queue |= (place * 0o25252525 & (1 << 2 * count) - 1) << 2 * length
        length += count
    for index, tile in enumerate(columns(tiles)):
        joins_again = u32((index < length) & (as_bit(tile) != 0))
        queue |= ((queue >> 2 * index) & 3) * joins_again << 2 * length
        length += joins_again
    queue, length = once((queue, i32(length)))

    owners = table.seat_after(dealer, i32(queue >> u32(2 * iota(most))) & 3)
    taken = once(
        jnp.where((owners == table.seats[:, None]) & (iota(most) < length), tiles, NO_TILE)
    )
    hands = table.hands + wall.split_reds(flow, taken)[0].sum(1, dtype=jnp.uint32)
    last = (iota(most) * (row(taken, dealer) != NO_TILE)).max()
    has_replaced = row(dealt, dealer) != 0
    drawn = jnp.where(has_replaced, row(tiles, last), table.drawn)
    table = replace(
        table, hands=hands, drawn=drawn, is_replacement=has_replaced, replacements=length
    )
    table = _lay_out_all(rules, table, dealt, dealt=True)
    return _lay_out_all(rules, table, union_of(as_bit(taken)), dealt=False)


def _one_by_one(rules: Rules, table: Table, dealt: Array) -> Table:
    flow, dealer = rules.flow, table.match.dealer

    def replace_one(opening: _Opening) -> _Opening:
        table, seat, hidden, owed, postponed = opening
        is_seat = table.seats == seat
        table = _lay_out(rules, table, seat, row(hidden, seat), dealt=True)

        taken = wall.take(flow, table, from_end=jnp.bool_(True))
        tile, is_bonus = taken.drawn, as_bit(taken.drawn) != 0
        taken = wall.give(flow, taken, seat, *wall.split_reds(flow, tile))
        taken = _lay_out(rules, taken, seat, as_bit(tile), dealt=False)
        not_drawn = replace(taken, drawn=table.drawn, is_replacement=table.is_replacement)
        table = when(table.phase == TURN, when(seat == dealer, taken, not_drawn), table)

        owed, postponed = owed - (is_seat & ~is_bonus), postponed + is_bonus
        lap_is_done = row(owed, seat) == postponed
        next_seat = replace(table, turn=table.seat_after(seat)).nearest(owed > 0)
        seat = jnp.where(lap_is_done, next_seat, seat)
        return _Opening(table, seat, hidden * ~is_seat, owed, postponed * ~lap_is_done)

    def is_unfinished(opening: _Opening) -> Array:
        return any_of(opening.owed) & (opening.table.phase == TURN)

    start = _Opening(
        table, table.nearest(dealt != 0), dealt, i32(lax.population_count(dealt)), i32(0)
    )
    return lax.while_loop(is_unfinished, replace_one, start).table
