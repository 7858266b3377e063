"""Instant payouts, and the settlement of a Singapore hand."""

import jax.numpy as jnp
from jax import Array

from mjenv._arrays import any_of, either, i32, sum_of, union_of
from mjenv.core.actions import Move
from mjenv.core.flow import Flow
from mjenv.core.table import (
    FROM_ADDED_KONG,
    FROM_CONCEALED_KONG,
    NOBODY,
    SELF_DRAW,
    Table,
    Value,
    with_ledger,
    with_scores,
)
from mjenv.tiles.bonus_tiles import ANIMALS, BITES, SERIES, has_all, of_seat
from mjenv.variants.common import flowers, liability, losing_hands
from mjenv.variants.singapore import scoring
from mjenv.variants.singapore.ledger import ledger_of
from mjenv.variants.singapore.options import SingaporeOptions


def _pay_out(options: SingaporeOptions, table: Table, amounts: Array, sole_payer: Array) -> Table:
    """Pays each seat its entry of `amounts` three times: from each opponent, or all from one."""
    table = with_ledger(table, has_paid_out=ledger_of(table).has_paid_out | any_of(amounts))
    if not options.pays_instantly:
        return table
    total = sum_of(amounts)
    owed = jnp.where(sole_payer == NOBODY, total - amounts, 3 * total * (table.seats == sole_payer))
    return with_scores(table, table.match.scores + 3 * amounts - owed)


def pay_for_kong(options: SingaporeOptions, table: Table, claim: Move) -> Table:
    is_claimed, origin = claim.named("claim kong"), table.offer_from
    amount = 4 * i32(is_claimed | (origin == FROM_ADDED_KONG)) + 8 * i32(
        origin == FROM_CONCEALED_KONG
    )
    owner = jnp.where(is_claimed, table.claimant, table.turn)
    pays_alone = is_claimed & ((ledger_of(table).kong_feeder != NOBODY) | options.shooter_pays)
    return _pay_out(
        options, table, amount * (table.seats == owner), jnp.where(pays_alone, table.turn, NOBODY)
    )


def _bonus_payouts(bonus: Array, dealt: Array, seat_wind: Array) -> Array:
    """All that each opponent owes for these tiles, of which `dealt` were in the first hand."""
    couples = (*BITES, of_seat(seat_wind))
    owed = sum(4 * (i32(has_all(bonus, tiles)) + has_all(dealt, tiles)) for tiles in couples)
    return i32(owed + sum(8 * i32(has_all(bonus, tiles)) for tiles in (*SERIES, ANIMALS)))


def after_bonus(
    options: SingaporeOptions, flow: Flow, table: Table, tiles: Array, dealt: bool
) -> Table:
    """Payouts for the `tiles` that each seat has laid out, and any flower win."""
    before, winds = table.bonus & ~tiles, table.places_after(table.match.dealer, table.seats)
    table, was_robbed = flowers.rob_the_eighth(table, tiles)
    amounts = _bonus_payouts(table.bonus, table.bonus & tiles * dealt, winds)
    amounts -= _bonus_payouts(before, 0 * before, winds)
    table = _pay_out(options, table, amounts * (flow.tiles_left(table) > 0), i32(NOBODY))
    return flowers.end_on_all_eight(table, tiles, was_robbed)


def settlement(options: SingaporeOptions, table: Table, values: Value, liable: Array) -> Array:
    """Each seat's change in points."""
    return for_the_win(options, table, values, liable) + between_losers(options, table, values)


def for_the_win(options: SingaporeOptions, table: Table, values: Value, liable: Array) -> Array:
    if options.is_modern:
        owed = _modern_debts(options, table, values)
    else:
        owed = losing_hands.debts(table, values.points)[0]
    return table.winners * sum_of(owed) - liability.pay_for_all(table, owed, liable)


def between_losers(options: SingaporeOptions, table: Table, values: Value) -> Array:
    return i32(0) if options.is_modern else losing_hands.debts(table, values.points)[1]


def _modern_debts(options: SingaporeOptions, table: Table, values: Value) -> Array:
    """What each seat owes the winner, as int32[seat]."""
    is_discarder, patterns = i32(table.seats == table.turn), union_of(values.patterns.T)
    shares = 4 * is_discarder if options.shooter_pays else 1 + is_discarder
    is_self_draw = (table.ending == SELF_DRAW) | _counts_as_self_draw(options, patterns)
    points = sum_of(values.points * table.winners)
    return points * jnp.where(is_self_draw, 2, shares) * ~table.winners


def _counts_as_self_draw(options: SingaporeOptions, patterns: Array) -> Array:
    limits = (*scoring.LIMITS, *["all_green"] * (options.all_green == "limit"))
    names = {"thirteen_wonders": ["thirteen_wonders"], "all_limit_hands": limits, "none": []}
    is_met = (
        scoring.PATTERNS.count(patterns, name) > 0 for name in names[options.paid_as_self_draw]
    )
    return either([jnp.bool_(False), *is_met])
