"""A player's own turn: the draw, the moves that are open, and making one."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from mjenv._arrays import any_of, i32, row
from mjenv._ops import once
from mjenv._ops.masks import gate, when
from mjenv.core import bonus, melding, river, wall
from mjenv.core.actions import LegalMoves, Move
from mjenv.core.flow import Flow
from mjenv.core.rules import Rules
from mjenv.core.table import (
    CLAIMS,
    DRAW,
    EXHAUSTED,
    FROM_ADDED_KONG,
    FROM_CONCEALED_KONG,
    FROM_DISCARD,
    FROM_EXTRACTION,
    REPLACE,
    SELF_DRAW,
    TURN,
    Source,
    Table,
    end_hand,
)
from mjenv.hand import packed
from mjenv.tiles.kinds import NO_TILE, RED


def draw(rules: Rules, table: Table) -> Table:
    """Draw for the seat whose turn it is, if a draw is due."""
    flow = rules.flow
    if flow.private_walls or flow.melds_on_empty_wall:  # A kong may find no tile to take.
        is_out = (table.phase == REPLACE) & ~flow.has_replacement(table)
        table = when(is_out, end_hand(table, EXHAUSTED), table)
    from_end = table.phase == REPLACE if flow.allows_melds else jnp.bool_(False)
    is_due = from_end | (table.phase == DRAW)
    table = when(is_due, replace(wall.take(flow, table, from_end), phase=i32(TURN)), table)
    if flow.tiles.bonus:
        table = bonus.replace_drawn(rules, table, is_due)
    table = wall.give(flow, table, table.turn, *wall.split_reds(flow, _drawn_if(is_due, table)))
    return look_at_draw(rules, table, is_due & (table.phase == TURN), Source.WALL)


def _drawn_if(condition: Array, table: Table) -> Array:
    return jnp.where(condition, table.drawn, NO_TILE)


def look_at_draw(rules: Rules, table: Table, has_drawn: Array, source: Source) -> Table:
    """Note whether the drawn tile wins, and end the hand where that leaves nothing to decide."""
    flow = rules.flow
    completes = rules.completes(table, source) & (table.seats == table.turn)
    wins = any_of(rules.may_win(table, completes & has_drawn, source))
    if flow.automatic_wins:
        return when(wins, _self_draw(table), table)
    table = replace(table, can_self_draw=jnp.where(has_drawn, wins, table.can_self_draw))
    if not flow.final_discard:
        is_last = has_drawn & ~flow.has_next_draw(table)
        table = when(is_last & ~wins, end_hand(table, EXHAUSTED), table)
    return table


def legal_moves(rules: Rules, table: Table) -> LegalMoves:
    flow = rules.flow
    hand, reds = row((table.hands, table.reds), table.turn)
    has_drawn = table.drawn != NO_TILE
    can_replace = flow.has_replacement(table) & flow.has_next_draw(table)
    named = {"win": has_drawn & table.can_self_draw, "discard drawn": has_drawn}
    if not flow.final_discard:
        named["pass"] = ~can_replace  # This declines the win, with no discard to make.
    if flow.extractable_kind is not None:
        named["extract"] = has_drawn & can_replace & packed.has(hand, flow.extractable_kind)

    kongs = jnp.zeros_like(hand)
    if flow.allows_melds:
        kongs = melding.legal_kongs(flow, table)
        kongs = kongs if flow.melds_on_empty_wall else gate(kongs, can_replace)
    if flow.tells_drawn_tile:
        drawn, drawn_reds = wall.split_reds(flow, table.drawn)
        hand, reds = hand - drawn, reds - drawn_reds
    reds = packed.among(reds, packed.constant(flow.red_kinds, len(hand)))
    allowed = ~table.banned if flow.final_discard else gate(~table.banned, can_replace)
    discards, red_discards = packed.kinds(hand - reds) & allowed, packed.kinds(reds) & allowed
    return rules.limit_turn(table, LegalMoves(discards, red_discards, kongs, named))


def make_move(rules: Rules, table: Table, move: Move) -> Table:
    """Carry out a move made on one's own turn. Most of them put a tile on offer."""
    flow = rules.flow
    tile = once(_chosen_tile(flow, table, move))
    copies, origin = i32(move.is_discard), i32(FROM_DISCARD)
    flags = move.named("discard drawn") * river.WAS_DRAWN
    flags |= rules.marks_discard(table) * river.IS_MARKED
    table = river.add(table, jnp.where(move.is_discard, tile, NO_TILE), flags)
    if flow.extractable_kind is not None:
        extracts = move.named("extract")
        copies, origin = copies + extracts, jnp.where(extracts, FROM_EXTRACTION, origin)
        table = replace(table, extracted=table.extracted + (table.seats == table.turn) * extracts)
    counts, reds = wall.split_reds(flow, jnp.where(copies > 0, tile, NO_TILE))
    if flow.allows_melds:
        table, kong, kong_reds = melding.declare_kong(flow, table, move)
        counts, reds = counts + kong, reds + kong_reds
        kong_origin = jnp.where(
            any_of(kong & ~packed.kinds(kong)), FROM_CONCEALED_KONG, FROM_ADDED_KONG
        )
        origin = jnp.where(move.is_kong, kong_origin, origin)
    table = wall.give(flow, table, table.turn, -counts, -reds)

    offered = replace(table, phase=i32(CLAIMS), offer=tile, offer_from=origin, drawn=i32(NO_TILE))
    if flow.bans_swap_discards:
        offered = replace(offered, banned=jnp.zeros_like(table.banned))
    table = when((copies > 0) | move.is_kong, offered, table)
    if not flow.final_discard:
        table = when(move.named("pass"), end_hand(table, EXHAUSTED), table)
    return table if flow.automatic_wins else when(move.named("win"), _self_draw(table), table)


def _chosen_tile(flow: Flow, table: Table, move: Move) -> Array:
    """The tile that the move gives up. A red copy goes only if chosen or if there is no other."""
    kind = move.kind
    if flow.extractable_kind is not None:
        kind = jnp.where(move.named("extract"), flow.extractable_kind, kind)
    has_plain = packed.has(row(table.hands - table.reds, table.turn), kind)
    tile = kind + RED * i32(move.is_red_discard | ~has_plain)
    return jnp.where(move.named("discard drawn"), table.drawn, tile)


def _self_draw(table: Table) -> Table:
    return replace(end_hand(table, SELF_DRAW), winners=table.seats == table.turn)
