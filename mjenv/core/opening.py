"""Replacing the bonus tiles of a deal. The last tile that the dealer takes counts as drawn."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from mjenv._arrays import any_of, columns, i32, iota, row, sum_of, u32, union_of
from mjenv._ops import once, rarely
from mjenv._ops.masks import when
from mjenv._tracing import while_loop
from mjenv.core import wall
from mjenv.core.bonus import as_bit, lay_out, lay_out_all, offer_win
from mjenv.core.rules import Rules
from mjenv.core.table import CLAIMS, TURN, Table
from mjenv.hand import packed
from mjenv.tiles.kinds import NO_TILE

HARDLY_EVER = 10**7  # as a `one_in`


def replace_dealt(rules: Rules, table: Table, dealt: Array) -> Table:
    """Replaces, from the dealer on, the bonus tiles `dealt` as uint32[seat] bits."""
    at_once = _all_at_once(rules, table, dealt)
    order_matters = rules.bonus_order_matters(at_once)
    if least := rules.flow.bonus_win_at:
        may_win = any_of(lax.population_count(at_once.bonus) >= least)
        order_matters = may_win if order_matters is None else order_matters | may_win
    if order_matters is None:
        return at_once

    def in_order(_: Table, table: Table, dealt: Array) -> Table:
        owed = i32(lax.population_count(dealt))
        return _one_by_one(rules, _Lap(table, table.nearest(dealt != 0), dealt, owed, i32(0)))

    return rarely(in_order, order_matters, at_once, table, dealt, one_in=HARDLY_EVER)


def resume(rules: Rules, table: Table) -> Table:
    """Goes on after the seat on turn has declined a win with its bonus tiles."""
    dealer, seat = table.match.dealer, table.turn
    owed = rules.flow.shapes.hand_size + (table.seats == dealer) - packed.total(table.hands)
    has_had_lap = row(owed < i32(lax.population_count(table.bonus)), seat)
    first = replace(table, turn=table.seat_after(seat, has_had_lap)).nearest(owed > 0)
    # If the dealer takes no more, any of their tiles can pass for the drawn one.
    held = packed.unpack(row(table.hands, dealer), rules.flow.tiles.num_kinds)
    table = replace(table, phase=i32(TURN), turn=dealer, drawn=lax.argmax(held, 0, jnp.int32))
    return _one_by_one(rules, _Lap(table, first, jnp.zeros_like(table.bonus), owed, i32(0)))


def _all_at_once(rules: Rules, table: Table, dealt: Array) -> Table:
    flow, dealer = rules.flow, table.match.dealer
    draws_last, from_end = flow.bonus_before_first_draw, not flow.bonus_from_front
    most, first = len(flow.tiles.bonus) + draws_last, flow.dealt + (not draws_last)
    tiles = once(i32((table.wall[::-1] if from_end else table.wall[first:])[:most]))
    owed = once(row(lax.population_count(dealt), table.seat_after(dealer, table.seats)))
    if draws_last:  # The dealer comes round again, and is owed one tile.
        owed = jnp.append(owed, u32(1))
    places, length = (_in_laps if flow.bonus_in_laps else _seat_by_seat)(tiles, owed)

    is_theirs = table.seat_after(dealer, places) == table.seats[:, None]
    taken = once(jnp.where(is_theirs & (iota(most) < length), tiles, NO_TILE))
    last = (iota(most) * (row(taken, dealer) != NO_TILE)).max()
    has_replaced = jnp.bool_(True) if draws_last else row(dealt, dealer) != 0
    table = replace(
        table,
        hands=table.hands + wall.split_reds(flow, taken)[0].sum(1, dtype=jnp.uint32),
        drawn=jnp.where(has_replaced, row(tiles, last), table.drawn),
        is_replacement=has_replaced & from_end,
        draws=table.draws if from_end else table.draws + length,
        replacements=length if from_end else table.replacements,
    )
    table = lay_out_all(rules, table, dealt, dealt=True)
    return lay_out_all(rules, table, union_of(as_bit(taken)), dealt=False)


def _in_laps(tiles: Array, owed: Array) -> tuple[Array, Array]:
    """Finds who gets each tile, by place after the dealer, and how many are taken.

    Those who are owed one form a queue, with two bits for each.
    """
    queue, length = u32(0), u32(0)
    for place, count in enumerate(columns(owed)):
        queue |= (place * 0o25252525 & (1 << 2 * count) - 1) << 2 * length
        length += count
    for index, tile in enumerate(columns(tiles)):
        joins_again = u32((index < length) & (as_bit(tile) != 0))
        queue |= ((queue >> 2 * index) & 3) * joins_again << 2 * length
        length += joins_again
    queue, length = once((queue, i32(length)))
    return i32(queue >> u32(2 * iota(len(tiles)))) & 3, length


def _seat_by_seat(tiles: Array, owed: Array) -> tuple[Array, Array]:
    """Does the same where each seat goes on until its hand is full."""
    order, seats = iota(len(tiles)), iota(len(owed))
    kept_before = once(sum_of((as_bit(tiles) == 0) & (order < order[:, None])))
    owed_so_far = once(sum_of(i32(owed) * (seats <= seats[:, None])))
    places = once(sum_of(owed_so_far <= kept_before[:, None]))
    return jnp.minimum(places, len(owed) - 1), sum_of(places < len(owed))


class _Lap(NamedTuple):
    table: Table
    seat: Array  # int32[]: who is replacing
    hidden: Array  # uint32[seat]: dealt bonus tiles, until their owner's first lap
    owed: Array  # int32[seat]: replacements still to take
    postponed: Array  # int32[]: those of `seat` that wait for the next lap


def _one_by_one(rules: Rules, start: _Lap) -> Table:
    def is_unfinished(lap: _Lap) -> Array:
        return any_of(lap.owed) & (lap.table.phase == TURN)

    table, _, hidden, *_ = while_loop(is_unfinished, partial(_replace_one, rules), start)
    if not rules.flow.bonus_win_at:
        return table
    # Hands hold no bonus tile, so the later seats show theirs before a win is offered.
    return replace(table, bonus=table.bonus | hidden * (table.phase == CLAIMS))


def _replace_one(rules: Rules, lap: _Lap) -> _Lap:
    flow, (table, seat, hidden, owed, postponed) = rules.flow, lap
    is_seat = table.seats == seat
    table = lay_out(rules, table, seat, row(hidden, seat), dealt=True)
    table = offer_win(flow, table, seat, row(hidden, seat) != 0)

    taken = wall.take(flow, table, from_end=jnp.bool_(not flow.bonus_from_front))
    tile, is_bonus = taken.drawn, as_bit(taken.drawn) != 0
    taken = wall.give(flow, taken, seat, *wall.split_reds(flow, tile))
    taken = lay_out(rules, taken, seat, as_bit(tile), dealt=False)
    not_drawn = replace(taken, drawn=table.drawn, is_replacement=table.is_replacement)
    table = when(table.phase == TURN, when(seat == table.match.dealer, taken, not_drawn), table)

    owed, postponed = owed - (is_seat & ~is_bonus), postponed + (is_bonus & flow.bonus_in_laps)
    is_done = row(owed, seat) == postponed
    table = offer_win(flow, table, seat, is_done & (postponed > 0))
    next_seat = replace(table, turn=table.seat_after(seat)).nearest(owed > 0)
    seat = jnp.where(is_done, next_seat, seat)
    return _Lap(table, seat, hidden * ~is_seat, owed, postponed * ~is_done)
