"""The end of a riichi match: when it comes, and what each place is worth."""

import jax.numpy as jnp
from jax import Array

from mjenv._arrays import any_of, i32, iota, row, sum_of
from mjenv.core.table import Table, with_ledger, with_scores
from mjenv.variants.riichi.ledger import DEPOSIT, NINE_TERMINALS, ledger_of
from mjenv.variants.riichi.options import RiichiOptions


def seat_order(table: Table) -> Array:
    """Each seat's place in turn order from the match's first dealer."""
    return (table.seats - table.match.dealer + table.match.dealer_rotations) % table.num_seats


def ranks(scores: Array, order: Array) -> Array:
    """Ranks the seats from 0, with a tie going to the lower `order`."""
    is_tied = scores == scores[:, None]
    return sum_of((scores > scores[:, None]) | is_tied & (order < order[:, None]))


def match_ends(options: RiichiOptions, table: Table, dealer_stays: Array) -> Array:
    match, seats = table.match, options.seats
    is_enough = match.scores >= options.target_points
    dealer_leads = row(is_enough & (ranks(match.scores, seat_order(table)) == 0), match.dealer)
    may_stop = any_of(table.winners) | (options.dealer_stop == "win_or_ready")
    stops = dealer_leads & may_stop & (options.dealer_stop != "never")
    most_rounds = options.rounds + options.extension_rounds
    is_extended = ~any_of(is_enough) & (match.dealer_rotations + 1 < most_rounds * seats)
    is_decided = jnp.where(dealer_stays, stops, ~is_extended)
    could_be_last = (match.dealer_rotations + 1 >= options.rounds * seats) & (
        table.ending < NINE_TERMINALS
    )
    return could_be_last & is_decided | any_of(match.scores < 0) & options.bust


def give_out_deposits(options: RiichiOptions, table: Table) -> Table:
    """Any that are lost or cannot be split stay on the table."""
    scores, sticks = table.match.scores, ledger_of(table).deposits
    is_first, is_top = ranks(scores, seat_order(table)) == 0, scores == scores.max()
    sharers = sum_of(is_top)
    if options.leftover_deposits == "split_rounded_down":
        shares = is_top * (sticks * DEPOSIT // sharers // 100 * 100)
    elif options.leftover_deposits == "split":
        each = jnp.where(sharers == 3, 300, DEPOSIT // sharers)
        shares = sticks * (is_top * each + is_first * (DEPOSIT - sharers * each))
    else:
        shares = is_first * sticks * DEPOSIT * (options.leftover_deposits == "first")
    left = sticks - (sum_of(shares) + DEPOSIT - 1) // DEPOSIT
    return with_ledger(with_scores(table, scores + shares), deposits=left, leftovers=shares)


def results(
    options: RiichiOptions, scores: Array, order: Array, leftovers: Array, dtype: type = jnp.float32
) -> Array:
    """Final results in points, a thousand to one result point, as [seat] of `dtype`.

    Places go by `scores`; `leftovers` from the deposits are added afterwards.
    """
    seats, rank = options.seats, ranks(scores, order)
    oka = options.oka_points
    umas = (
        [(0,) * seats, *options.sliding_uma, (0,) * seats]
        if options.sliding_uma
        else [options.uma] * (seats + 1)
    )
    by_afloat = jnp.array([[round(1000 * bonus) for bonus in uma] for uma in umas], jnp.int32)
    by_rank = by_afloat[sum_of(scores >= options.starting_points)] + oka * (iota(seats) == 0)
    bonus = by_rank[rank].astype(dtype)
    if options.ties == "share":
        is_tied = scores == scores[:, None]
        bonus = (bonus * is_tied).sum(-1) / sum_of(is_tied).astype(dtype)
    scores += leftovers
    if not options.round_results:
        return (scores - options.return_points).astype(dtype) + bonus
    rounded = jnp.sign(scores) * ((jnp.abs(scores) + 500) // 1000 * 1000)
    others = (i32(rounded - options.return_points).astype(dtype) + bonus) * (rank > 0)
    return others - (rank == 0) * others.sum()
