"""Builds hands in tenpai from the unseen tiles.

A hand that the tiles or the rules do not allow is thrown back, and so are nearly all that are
furiten. Any that a player could hold has a chance, so the search for declared hands succeeds.
"""

from functools import partial
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from mjenv._arrays import any_of, i32, row, sum_of, with_row
from mjenv._tracing import while_loop
from mjenv.core.resample import chance
from mjenv.core.resample.parts import FURITEN_ODDS, Parts
from mjenv.core.rules import Rules
from mjenv.core.table import Table
from mjenv.hand import packed

# After so many failures furiten and weights stop counting, and then only declared hands are built.
_FAILURES_FOR_ODDS, _FAILURES_FOR_BELIEFS = 1 << 10, 1 << 11
_MOST_FAILURES = 1 << 18  # A typed position can declare a hand that cannot be.


class Request(NamedTuple):
    """Whose hands to build, and from what."""

    is_declared: Array  # bool[seat]
    is_wanted: Array  # bool[seat]: declared, or believed by the user to be in tenpai
    unseen: Array  # uint32[suit], packed
    weights: Array | None  # float32[seat, kind], at most 1


class _Search(NamedTuple):
    failures: Array  # int32[]
    hands: Array  # uint32[seat, suit], packed: those built so far
    waiting: Array  # bool[seat]: who has yet to get one


def build(rules: Rules, table: Table, request: Request, key: Array) -> Array:
    """Gives the wanted hands as uint32[seat, suit], packed. The others are empty."""

    def goes_on(search: _Search) -> Array:
        return any_of(search.waiting) & (search.failures < _MOST_FAILURES)

    try_one = partial(_try_one, rules, table, request, rules.unlikely_waits(table), key)
    start = _Search(i32(0), jnp.zeros_like(table.hands), request.is_wanted)
    return while_loop(goes_on, try_one, start).hands


def _try_one(
    rules: Rules, table: Table, request: Request, unlikely: Array, key: Array, search: _Search
) -> _Search:
    """Tries a hand for any waiting seat. A failure starts all again, as they may have caused it."""
    flow, (failures, hands, waiting) = rules.flow, search
    fractions = chance.fractions(chance.subkey(key, failures, sum_of(waiting)), 8 + flow.seats)
    seat, has_odds = i32(jnp.argmax(waiting * fractions[8:])), failures < _FAILURES_FOR_ODDS
    weights = request.weights
    weights = None if weights is None else jnp.where(has_odds, row(weights, seat), 1)
    parts = Parts(flow, weights, row(unlikely, seat) * has_odds)

    size = flow.shapes.hand_size - 3 * (row(table.melds, seat).count if flow.allows_melds else 0)
    free = request.unseen - hands.sum(0, dtype=jnp.uint32)
    hand, began_furiten = parts.hand(free, i32(size), fractions[:7])
    waits = flow.shapes.waits(hand)
    # Where the waiting part was furiten by itself, its odds have already allowed for that.
    is_likely = ~any_of(waits & parts.unlikely) | began_furiten | (fractions[7] < FURITEN_ODDS)
    is_good = is_likely & (packed.total(hand) == size)
    is_good &= rules.may_be_tenpai(table, seat, hand, waits)

    again = jnp.where(failures < _FAILURES_FOR_BELIEFS, request.is_wanted, request.is_declared)
    return _Search(
        failures + ~is_good,
        with_row(hands, seat, hand) * is_good,
        jnp.where(is_good, with_row(waiting, seat, False), again),
    )
