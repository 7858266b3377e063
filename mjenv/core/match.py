"""The end of a hand, and of a match."""

from dataclasses import replace
from typing import Any

import jax.numpy as jnp
from jax import Array

from mjenv._arrays import i32
from mjenv._ops.masks import when
from mjenv.core import deal, seating
from mjenv.core.flow import Flow
from mjenv.core.rules import Rules
from mjenv.core.table import ILLEGAL_ACTION, SETTLED, Match, Result, Table, with_scores


def finish_hand(rules: Rules, table: Table) -> Table:
    """Settle a hand that has ended and, if the match goes on, deal the next."""
    table = _settle(rules, table)
    if rules.episode == "hand":
        return _end_episode(table)
    is_last, closed, match, ledger = prepare_next_hand(rules, table)
    return when(is_last, closed, deal.deal(rules, match, ledger))


def prepare_next_hand(rules: Rules, table: Table) -> tuple[Array, Table, Match, Any]:
    """Tells whether a settled hand was the last, with the table if so and the next start if not."""
    stays = rules.keeps_deal(table)
    match = replace(
        table.match,
        hand_number=table.match.hand_number + 1,
        dealer_rotations=table.match.dealer_rotations + ~stays,
        dealer=table.seat_after(table.match.dealer, ~stays),
    )
    match = seating.carry_over(rules, table, match)
    closed = _end_episode(rules.close_match(table))
    return rules.match_ends(table, stays), closed, match, rules.new_ledger(table.ledger)


def _settle(rules: Rules, table: Table) -> Table:
    values = rules.values(table)
    paid = rules.settle(table, values)
    payments = paid.match.scores - table.match.scores
    hands = table.match.result.hands + 1
    result = Result(hands, paid.ending, table.winners, table.turn, values, payments)
    return replace(paid, match=replace(paid.match, packed_result=result.pack()))


def _end_episode(table: Table) -> Table:
    return replace(table, phase=i32(SETTLED), match=replace(table.match, is_over=jnp.bool_(True)))


def forfeit(flow: Flow, table: Table, offender: Array) -> Table:
    """Ends the episode on an illegal action. If that has a penalty, `turn` becomes the offender."""
    if flow.penalty:
        table = replace(table, turn=offender)
        table = with_scores(table, table.match.scores + penalties(flow, table))
    return replace(_end_episode(table), ending=i32(ILLEGAL_ACTION))


def penalties(flow: Flow, table: Table) -> Array:
    """What a forfeit paid to each seat, as int32[seat]."""
    return flow.penalty * (1 - flow.seats * i32(table.seats == table.turn))
