"""Riichi's part in the play of a hand: declarations, furiten, indicators and abortive draws."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from mjenv._arrays import all_of, any_of, either, i32, row, sum_of
from mjenv._ops.masks import when
from mjenv.core import river
from mjenv.core.actions import LegalMoves, Move
from mjenv.core.flow import Flow
from mjenv.core.table import (
    FROM_ADDED_KONG,
    FROM_CONCEALED_KONG,
    FROM_DISCARD,
    Table,
    end_hand,
    with_ledger,
    with_scores,
)
from mjenv.hand import packed
from mjenv.hand.readings import WINDS
from mjenv.hand.shapes import ORPHANS
from mjenv.tiles.kinds import NO_TILE, NORTH, kind_of
from mjenv.variants.common import liability
from mjenv.variants.common.four_sets import has_discarded
from mjenv.variants.riichi import tenpai
from mjenv.variants.riichi.ledger import (
    ACCEPTED,
    ALL_RIICHI,
    DECLARED,
    DEPOSIT,
    DISCARDED,
    FOUR_KONGS,
    FOUR_WINDS,
    NINE_TERMINALS,
    UNDECLARED,
    ledger_of,
)
from mjenv.variants.riichi.options import RiichiOptions
from mjenv.variants.riichi.yaku import SHAPES

MAX_KONGS = 4

_KIND_BITS = 6


def is_first_turn(table: Table) -> Array:
    """Who has yet to discard in a first lap that no call has broken, as bool[seat]."""
    return ~has_discarded(table) & ~ledger_of(table).is_interrupted


def is_furiten(table: Table) -> Array:
    """Who may not win on another's tile, as bool[seat]."""
    return ledger_of(table).missed_win | any_of(table.waits & packed.kinds(table.discarded))


def laid_in_riichi(table: Table) -> Array:
    """The kinds that a seat in riichi has made a kong of or could have robbed: uint32[seat, suit].

    The ledger lists them, each as its kind plus one, since sets would cost every step a kernel.
    """
    listed = (ledger_of(table).laid_in_riichi >> _KIND_BITS * x for x in range(MAX_KONGS + 1))
    return either(packed.one(each % (1 << _KIND_BITS) - 1, 4) for each in listed)


def let_pass(table: Table) -> Array:
    """The kinds that would have set `Ledger.missed_win`, as sets of uint32[seat, suit]."""
    return river.let_pass(table, 34) | laid_in_riichi(table)


def keeps_waits_of_riichi(options: RiichiOptions, table: Table, seat: Array, hand: Array) -> Array:
    """Whether the kongs that `seat` made in riichi would have been allowed with this hand."""
    kongs = row(laid_in_riichi(table) & table.melds.concealed_kongs, seat)
    waits = SHAPES.waits(hand + 3 * kongs)
    return ~any_of(kongs) | tenpai.may_kong_in_riichi(options, hand + 4 * kongs, kongs, waits)


def limit_turn(options: RiichiOptions, flow: Flow, table: Table, moves: LegalMoves) -> LegalMoves:
    ledger = ledger_of(table)
    by_seat = table.hands, table.melds, table.waits, ledger.stage, table.match.scores
    hand, melds, waits, stage, score = row(by_seat, table.turn)
    drawn = packed.one(kind_of(table.drawn), 4)
    is_free, in_riichi = stage == UNDECLARED, stage == ACCEPTED

    may_declare = ~melds.is_open & (flow.tiles_left(table) >= options.riichi_min_tiles)
    may_declare &= (score >= DEPOSIT) | (not options.riichi_needs_points)
    stay_tenpai = tenpai.tenpai_discards(options, hand, melds, may_declare & ~in_riichi)
    from_hand = jnp.where(is_free, packed.EVERY_RANK, stay_tenpai * ~in_riichi)

    kongs = moves.kongs * (ledger.kongs < MAX_KONGS)
    drawn_kong = kongs & drawn * in_riichi
    kongs = jnp.where(
        is_free, kongs, drawn_kong * tenpai.may_kong_in_riichi(options, hand, drawn_kong, waits)
    )

    orphans = packed.size(packed.kinds(hand) & packed.constant(ORPHANS, 4))
    may_abort = row(is_first_turn(table), table.turn) & is_free & options.abort_nine_terminals
    named = {
        "riichi": is_free & may_declare & any_of(stay_tenpai),
        "nine terminals": may_abort & (orphans >= 9),
        "win": moves.named["win"] & (stage != DECLARED),
        "discard drawn": (table.drawn != NO_TILE)
        & ((stage != DECLARED) | any_of(stay_tenpai & drawn)),
    }
    if "extract" in moves.named:
        named["extract"] = moves.named["extract"] & (is_free | in_riichi & (table.drawn == NORTH))
    return LegalMoves(moves.discards & from_hand, moves.red_discards & from_hand, kongs, named)


def _kongs_end_hand(options: RiichiOptions, table: Table) -> Array:
    is_shared = all_of(packed.size(table.melds.kongs) < MAX_KONGS)
    return (ledger_of(table).kongs == MAX_KONGS) & is_shared & options.abort_four_kongs


def limit_claims(options: RiichiOptions, table: Table, melds: dict[str, Array]) -> dict[str, Array]:
    ledger = ledger_of(table)
    may_claim = (ledger.stage == UNDECLARED) & ~_kongs_end_hand(options, table)
    melds = melds | {"claim kong": melds["claim kong"] & (ledger.kongs < MAX_KONGS)}
    return {name: can & may_claim for name, can in melds.items()}


def after_move(options: RiichiOptions, table: Table, move: Move) -> Table:
    ledger, is_mover = ledger_of(table), table.seats == table.turn
    declares, discards = is_mover & move.named("riichi"), is_mover & move.is_discard
    is_riichi_tile = discards & (ledger.stage == DECLARED)
    turns_indicator = move.is_discard
    if options.kong_dora == "until_next_kong":
        turns_indicator |= move.is_kong | move.named("extract")
    table = with_ledger(
        table,
        stage=ledger.stage + (declares | is_riichi_tile),
        is_double=ledger.is_double | declares & is_first_turn(table),
        has_ippatsu=jnp.where(discards, is_riichi_tile, ledger.has_ippatsu),
        missed_win=ledger.missed_win & ~(discards & (ledger.stage != ACCEPTED)),
        indicators=jnp.where(turns_indicator, ledger.kongs + 1, ledger.indicators),
    )
    return when(move.named("nine terminals"), end_hand(table, NINE_TERMINALS), table)


def after_offer(options: RiichiOptions, table: Table, claim: Move, passed_up: Array) -> Table:
    """Updates the ledger when nobody won. bool[seat] `passed_up` is whose wait went by."""
    ledger, origin = ledger_of(table), table.offer_from
    pays = ledger.stage == DISCARDED
    interrupts = claim.claims_meld | (origin != FROM_DISCARD)
    is_open_kong = claim.named("claim kong") | (origin == FROM_ADDED_KONG)
    kongs = ledger.kongs + (is_open_kong | (origin == FROM_CONCEALED_KONG))
    # Nobody but its owner has a say in a concealed kong, and anybody else may rob the rest.
    has_a_say = (table.seats == table.turn) == (origin == FROM_CONCEALED_KONG)
    is_noted = has_a_say & (ledger.stage == ACCEPTED) & (origin != FROM_DISCARD)
    place = jnp.where(kongs > ledger.kongs, ledger.kongs, MAX_KONGS)
    laid = (kind_of(table.offer) + 1) << _KIND_BITS * place
    before = table
    table = with_ledger(
        with_scores(table, table.match.scores - DEPOSIT * i32(pays)),
        deposits=ledger.deposits + sum_of(pays),
        stage=ledger.stage + pays,
        has_ippatsu=ledger.has_ippatsu & ~interrupts,
        missed_win=ledger.missed_win | passed_up,
        laid_in_riichi=ledger.laid_in_riichi | laid * is_noted,
        is_interrupted=ledger.is_interrupted | interrupts,
        kongs=kongs,
        indicators=kongs + 1 - (is_open_kong & (options.kong_dora != "at_once")),
    )
    table = _note_liability(options, table, claim)

    all_alike = packed.count(table.discarded, kind_of(table.offer)) == 1
    is_wind = (WINDS[0] <= table.offer) & (table.offer <= WINDS[-1])
    is_first_lap = (table.num_discards == table.num_seats) & ~ledger_of(table).is_interrupted
    aborts = {
        FOUR_KONGS: _kongs_end_hand(options, before),
        ALL_RIICHI: all_of(ledger.stage >= DISCARDED) & options.abort_all_riichi,
        FOUR_WINDS: is_first_lap & is_wind & all_of(all_alike) & options.abort_four_winds,
    }
    for ending, happens in aborts.items():
        table = when(happens & (origin == FROM_DISCARD), end_hand(table, ending), table)
    return table


def _note_liability(options: RiichiOptions, table: Table, claim: Move) -> Table:
    """Make the discarder liable (pao) if the claim completes a yakuman on the table."""
    ledger, is_claimant = ledger_of(table), table.seats == table.claimant
    is_kong = claim.named("claim kong")
    is_last = liability.is_last_honour(table.melds, kind_of(table.offer))
    completes = is_claimant & (claim.is_pung | is_kong) & is_last
    ledger = replace(ledger, liable=jnp.where(completes, table.turn, ledger.liable))
    if options.pao_four_kongs:
        is_fourth = is_claimant & is_kong & liability.has_three_kongs(table.melds)
        ledger = replace(
            ledger, liable_for_kongs=jnp.where(is_fourth, table.turn, ledger.liable_for_kongs)
        )
    return replace(table, ledger=ledger)
