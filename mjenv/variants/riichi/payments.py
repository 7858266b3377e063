"""Who pays what at the end of a riichi hand."""

from dataclasses import replace
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from mjenv._arrays import any_of, i32, row, sum_of
from mjenv.core import river
from mjenv.core.table import EXHAUSTED, NOBODY, SELF_DRAW, Table, Value, with_ledger, with_scores
from mjenv.hand import packed
from mjenv.hand.shapes import ORPHANS
from mjenv.variants.riichi import tenpai, yaku
from mjenv.variants.riichi.ledger import ACCEPTED, DEPOSIT, NAGASHI, ledger_of
from mjenv.variants.riichi.options import RiichiOptions


def settle(options: RiichiOptions, table: Table, values: Value) -> Table:
    """Makes the payments, and sets the honba, the deposits and the dealer of the next hand."""
    ledger, dealer = ledger_of(table), table.match.dealer
    is_won, is_exhausted = any_of(table.winners), table.ending == EXHAUSTED
    owed = jax.vmap(partial(_owed_to, options, table))(table.seats, values)
    owed *= table.winners[:, None]

    is_tenpai = tenpai.is_tenpai(options, table.hands, table.melds, table.waits)
    has_nagashi = _has_nagashi(table) & is_exhausted & options.nagashi_mangan
    mangans = jax.vmap(lambda seat: _shares(table, seat, i32(yaku.MANGAN)))(table.seats)
    owed += mangans * has_nagashi[:, None]
    changes = sum_of(owed) - sum_of(owed.T) + _deposits(options, table) * is_won
    changes += _noten_payments(options, is_tenpai) * (is_exhausted & ~any_of(has_nagashi))

    stays = jnp.where(is_won, row(table.winners, dealer), row(is_tenpai, dealer) | ~is_exhausted)
    table = replace(table, ending=jnp.where(any_of(has_nagashi), NAGASHI, table.ending))
    return with_ledger(
        with_scores(table, table.match.scores + changes),
        honba=(ledger.honba + 1) * (stays | ~is_won),
        deposits=ledger.deposits * ~is_won,
        dealer_stays=stays,
    )


def itemise(options: RiichiOptions, table: Table, values: Value) -> dict[str, Array]:
    def paid(table: Table) -> Array:
        owed = jax.vmap(partial(_owed_to, options, table))(table.seats, values)
        return _as_changes(owed * table.winners[:, None])

    nobody, no_honba = jnp.full_like(table.seats, NOBODY), with_ledger(table, honba=i32(0))
    plain = paid(with_ledger(no_honba, liable=nobody, liable_for_kongs=nobody))
    mangans = jax.vmap(lambda seat: _shares(table, seat, i32(yaku.MANGAN)))(table.seats)
    has_nagashi = _has_nagashi(table) & (table.ending == NAGASHI)
    is_tenpai = tenpai.is_tenpai(options, table.hands, table.melds, table.waits)
    return {
        "win": plain,
        "liability": paid(no_honba) - plain,
        "honba": paid(table) - paid(no_honba),
        "deposits": jnp.diag(_deposits(options, table) * table.winners),
        "nagashi mangan": _as_changes(mangans * has_nagashi[:, None]),
        "not ready": _noten_payments(options, is_tenpai) * (table.ending == EXHAUSTED),
    }


def _as_changes(owed: Array) -> Array:
    """Turns int32[winner, payer] debts into each seat's change on each winner's account."""
    return jnp.diag(sum_of(owed)) - owed


def _shares(table: Table, winner: Array, base: Array) -> Array:
    """What each seat pays for a self-draw, as int32[seat]."""
    is_doubled = (table.seats == table.match.dealer) | (winner == table.match.dealer)
    return yaku.round_up(base << i32(is_doubled)) * (table.seats != winner)


def _owed_to(options: RiichiOptions, table: Table, winner: Array, value: Value) -> Array:
    """What each seat pays one winner, honba included, as int32[seat]."""
    ledger, seats = ledger_of(table), table.seats
    self_draw, is_discarder = table.ending == SELF_DRAW, seats == table.turn
    total = partial(
        yaku.total_points,
        options.seats,
        is_dealer=winner == table.match.dealer,
        self_draw=self_draw,
    )
    limits = {name: yaku.PATTERNS.count(value.patterns, name) for name in yaku.LIMITS}
    yakuman = yaku.count_yakuman(options, list(limits.values()))
    base = yaku.base_points(options, i32(value.doubles), value.minipoints, yakuman)

    owed, answerable = jnp.zeros_like(seats), i32(NOBODY)
    for liable, its_yakuman in (
        (row(ledger.liable, winner), limits["daisangen"] + limits["daisuushii"]),
        (row(ledger.liable_for_kongs, winner), limits["suukantsu"]),
    ):
        part = (
            base if options.pao_covers == "hand" else jnp.minimum(base, its_yakuman * yaku.YAKUMAN)
        )
        part *= (liable != NOBODY) & (its_yakuman > 0)
        halves = i32(seats == liable) + jnp.where(self_draw, seats == liable, is_discarder)
        owed, base = owed + halves * (total(part) // 2), base - part
        answerable = jnp.where((answerable == NOBODY) & (part > 0), liable, answerable)
    owed += jnp.where(self_draw, _shares(table, winner, base), is_discarder * total(base))

    gets_honba = (winner == table.nearest(table.winners)) | (options.honba_to == "each")
    honba = ledger.honba * options.honba_points * gets_honba
    usual = jnp.where(
        self_draw, (seats != winner) * (honba // (options.seats - 1)), is_discarder * honba
    )
    falls_on_liable = (answerable != NOBODY) & (self_draw | (options.pao_honba == "liable"))
    return owed + jnp.where(falls_on_liable, (seats == answerable) * honba, usual)


def _deposits(options: RiichiOptions, table: Table) -> Array:
    ledger = ledger_of(table)
    own = i32(table.winners & (ledger.stage == ACCEPTED) & (options.deposits_to == "owners"))
    is_nearest = table.seats == table.nearest(table.winners)
    return DEPOSIT * (own + is_nearest * (ledger.deposits - sum_of(own)))


def _noten_payments(options: RiichiOptions, is_tenpai: Array) -> Array:
    alike = sum_of(is_tenpai[:, None] == is_tenpai)
    return jnp.where(is_tenpai, 1, -1) * (options.noten_points // alike) * (alike < options.seats)


def _has_nagashi(table: Table) -> Array:
    was_called = river.was_claimed(table.rivers) & (
        river.seat(table.rivers) == table.seats[:, None]
    )
    only_orphans = packed.only(table.discarded, packed.constant(ORPHANS, 4))
    return only_orphans & any_of(table.discarded) & ~any_of(was_called)
