"""One decision at one table."""

import jax.numpy as jnp
from jax import Array

from mjenv._arrays import row
from mjenv._ops import once
from mjenv.core import claims, deal, turn, wall
from mjenv.core.actions import NO_ACTION, Move
from mjenv.core.rules import Rules
from mjenv.core.table import CLAIMS, ENDED, REPLACE, TURN, Table


def play(rules: Rules, table: Table, action: Array) -> Table:
    """Make a legal move and play on to the next decision, or to the end of the hand.

    `NO_ACTION` changes nothing. There are no branches: each stage does nothing to a table that is
    not in its phase.
    """
    flow = rules.flow
    on_turn = table.phase == TURN
    move = Move(flow.actions, once(jnp.where(on_turn, action, NO_ACTION)))
    if not flow.automatic_wins:
        answer = jnp.where(table.phase == CLAIMS, action, NO_ACTION)
        table = claims.record(rules, table, Move(flow.actions, answer))
    mover = table.turn
    table = rules.after_move(turn.make_move(rules, table, move), move)
    has_offered = once(on_turn & (table.phase == CLAIMS))
    table = claims.resolve(rules, claims.ask(rules, table, has_offered))
    if flow.bonus_win_at:
        table = deal.resume_opening(rules, table)
    # One hand at most has changed: the offerer's, or that of a seat that claimed a kong.
    changed = once(jnp.where(has_offered, mover, table.turn))
    table = wall.refresh_waits(flow, table, changed, has_offered | (table.phase == REPLACE))
    return turn.draw(rules, table)


def to_act(table: Table) -> Array:
    return table.nearest((table.claims != 0) & (table.phase == CLAIMS))


def legal_actions(rules: Rules, table: Table) -> Array:
    """One bit for each action open to the seat that is to act, as uint32[word]."""
    actions = rules.flow.actions
    answers = row(table.claims, to_act(table)) * (table.phase == CLAIMS)
    # A hand that the deal itself has won still takes one step, so that it can pay a reward:
    # a pass, or where there is none, any discard.
    answers |= actions.pack_named({"pass": table.phase == ENDED})
    on_turn = (table.phase == TURN) | (table.phase == ENDED) & rules.flow.automatic_wins
    return actions.pack(turn.legal_moves(rules, table), on_turn, answers)
