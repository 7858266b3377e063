"""A tile on offer: who is asked, what they answer, and what comes of it.

What a seat may claim is fixed when the tile is offered, and nothing is done until everyone has
answered. So nobody's legal moves reveal another's tiles or answer.
"""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from mjenv._arrays import any_of, i32
from mjenv._ops import once
from mjenv._ops.masks import when
from mjenv.core import melding
from mjenv.core.actions import NO_ACTION, Move
from mjenv.core.rules import Rules
from mjenv.core.table import (
    CLAIMED_WIN,
    CLAIMS,
    DRAW,
    EXHAUSTED,
    FROM_BONUS,
    FROM_CONCEALED_KONG,
    FROM_DISCARD,
    REPLACE,
    SELF_DRAW,
    TURN,
    Source,
    Table,
    end_hand,
)
from mjenv.hand.shapes import is_near_orphans


def completed_by_offer(rules: Rules, table: Table) -> Array:
    """The other seats whose hands the offer completes, as bool[seat]."""
    flow = rules.flow
    complete = rules.completes(table, Source.OFFER) & (table.seats != table.turn)
    if not flow.allows_melds:
        return complete
    can_rob = table.offer_from != FROM_CONCEALED_KONG
    if flow.orphans_rob_concealed_kongs:
        can_rob |= is_near_orphans(table.hands)
    return complete & can_rob


def ask(rules: Rules, table: Table, is_new: Array) -> Table:
    """Work out everyone's claims, if the offer `is_new`."""
    flow = rules.flow
    wins = rules.may_win(table, completed_by_offer(rules, table) & is_new, Source.OFFER)
    if flow.automatic_wins:
        return replace(table, winners=table.winners | wins)
    melds = {}
    if flow.allows_melds:
        melds = rules.limit_claims(table, melding.legal_claims(flow, table))
    claims = flow.actions.pack_named({**melds, "win": wins}) * (table.seats != table.turn)
    claims |= flow.actions.pack_named({"pass": claims != 0})
    return when(is_new, replace(table, claims=claims, claim=i32(NO_ACTION)), table)


def record(rules: Rules, table: Table, answer: Move) -> Table:
    """Note the answer of the seat that was being asked, if there is one."""
    seat = table.nearest(table.claims != 0)
    is_answering = (table.seats == seat) & (answer.action != NO_ACTION)
    may_win = table.claims & answer.actions.pack_named({"win": jnp.bool_(True)}) != 0
    table = rules.after_passed_win(table, is_answering & may_win & ~answer.named("win"))
    is_strongest = answer.claims_meld & (answer.action > table.claim)
    return replace(
        when(is_strongest, replace(table, claim=answer.action, claimant=seat), table),
        claims=table.claims * ~is_answering,
        winners=table.winners | is_answering & answer.named("win"),
    )


def resolve(rules: Rules, table: Table) -> Table:
    """Carries out a win, a meld or the next draw, once nobody is left to ask."""
    flow = rules.flow
    is_answered = (table.phase == CLAIMS) & ~any_of(table.claims)
    is_won = is_answered & any_of(table.winners)
    ending = i32(CLAIMED_WIN)
    if flow.bonus_win_at:
        ending = jnp.where(table.offer_from == FROM_BONUS, SELF_DRAW, ending)
    table = when(is_won, rules.choose_winners(end_hand(table, ending)), table)
    passed = rules.after_offer(table, Move(flow.actions, table.claim))
    table = when(is_answered & ~is_won, passed, table)
    goes_on = once(is_answered & (table.phase == CLAIMS))  # The variant may have ended the hand.

    next_turn = replace(table, turn=table.seat_after(table.turn), phase=i32(DRAW))
    after = when(flow.has_next_draw(table), next_turn, end_hand(table, EXHAUSTED))
    if not flow.allows_melds:
        return when(goes_on, after, table)
    claim = Move(flow.actions, once(jnp.where(goes_on, table.claim, NO_ACTION)))
    replaces = table.offer_from != FROM_DISCARD
    if flow.bonus_win_at:
        replaces &= flow.has_replacement(table)
    after = when(replaces, replace(table, phase=i32(REPLACE)), after)
    phase = i32(jnp.where(claim.named("claim kong"), REPLACE, TURN))
    after = when(claim.claims_meld, replace(table, turn=table.claimant, phase=phase), after)
    after = when(goes_on, after, table)
    melded = melding.lay_claimed(flow, table, claim)
    return replace(melded, turn=after.turn, phase=after.phase, ending=after.ending)
