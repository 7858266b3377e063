"""Bonus tiles: laid out as they arrive, and replaced."""

from dataclasses import replace
from functools import partial

import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from mjenv._arrays import i32, row, u32
from mjenv._ops import once, rarely, short_loop
from mjenv._ops.masks import when
from mjenv.core import wall
from mjenv.core.actions import NO_ACTION
from mjenv.core.flow import Flow
from mjenv.core.rules import Rules
from mjenv.core.table import CLAIMS, EXHAUSTED, FROM_BONUS, TURN, Table, end_hand
from mjenv.tiles.kinds import FIRST_BONUS, NO_TILE


def as_bit(tile: Array) -> Array:
    """A tile's bit in `Table.bonus`; zero for a playing tile."""
    return (1 << u32(i32(tile) - FIRST_BONUS)) * (tile < NO_TILE)


def lay_out(rules: Rules, table: Table, seat: Array, tiles: Array, dealt: bool) -> Table:
    return lay_out_all(rules, table, (table.seats == seat) * tiles, dealt)


def lay_out_all(rules: Rules, table: Table, tiles: Array, dealt: bool) -> Table:
    tiles = once(tiles)
    return rules.after_bonus(replace(table, bonus=table.bonus | tiles), tiles, dealt)


def offer_win(flow: Flow, table: Table, seat: Array, has_laid_out: ArrayLike) -> Table:
    """Asks a seat that has just laid out its `bonus_win_at`-th tile whether it will win."""
    if not flow.bonus_win_at:
        return table
    has_enough = lax.population_count(row(table.bonus, seat)) == flow.bonus_win_at
    is_asked = table.seats == seat
    asked = replace(
        table,
        phase=i32(CLAIMS),
        turn=seat,
        drawn=i32(NO_TILE),
        offer=i32(NO_TILE),
        offer_from=i32(FROM_BONUS),
        claims=flow.actions.pack_named({"pass": is_asked, "win": is_asked}),
        claim=i32(NO_ACTION),
    )
    return when(has_enough & has_laid_out & (table.phase == TURN), asked, table)


def replace_drawn(rules: Rules, table: Table, has_drawn: Array) -> Table:
    """Replace `drawn` until it is a playing tile, or play stops and it is `NO_TILE`."""
    flow = rules.flow

    def replace_once(table: Table) -> Table:
        emptied = replace(table, drawn=i32(NO_TILE))
        table = lay_out(rules, emptied, table.turn, as_bit(table.drawn), dealt=False)
        table = offer_win(flow, table, table.turn, True)
        replaced = wall.take(flow, table, from_end=jnp.bool_(not flow.bonus_from_front))
        going_on = when(flow.has_replacement(table), replaced, end_hand(table, EXHAUSTED))
        return when(table.phase == TURN, going_on, table)

    def holds_bonus(table: Table) -> Array:
        return as_bit(table.drawn) != 0

    chain = partial(short_loop, holds_bonus, replace_once, usually=6)
    return rarely(chain, has_drawn & holds_bonus(table), table, one_in=10)
