"""Looks back at a hand that has just been settled, on the host."""

from collections import OrderedDict
from functools import partial
from typing import NamedTuple

import jax
import numpy as np

from mjenv._tracing import usual_promotion
from mjenv.core.rules import Rules
from mjenv.core.table import HostTable, Table, with_ledger, with_scores


class Transfer(NamedTuple):
    reason: str  # a name from `Rules.itemise`
    winner: int | None  # the seat on whose account it is made
    changes: np.ndarray  # int32[seat]


def as_played(rules: Rules, before: HostTable, after: HostTable) -> HostTable:
    """Gives a settled table the counters of its own hand again, from the step `before`."""
    counters = {name: getattr(before.ledger, name) for name in rules.situation}
    return with_ledger(after, **counters) if counters else after


def transfers(rules: Rules, before: HostTable, after: HostTable) -> list[Transfer]:
    """Splits the payments of the step that settled a hand."""
    found = []
    for reason, changes in jax.device_get(
        _itemised(rules, as_played(rules, before, after))
    ).items():
        unowned = [(None, each) for each in changes.reshape(-1, after.num_seats)]
        by_winner = enumerate(changes) if changes.ndim == 2 else unowned
        found += [Transfer(reason, seat, each) for seat, each in by_winner if each.any()]
    return found


@partial(jax.jit, static_argnums=0)
@usual_promotion()
def _itemised(rules: Rules, table: Table) -> OrderedDict[str, jax.Array]:
    result = table.match.result
    unpaid = with_scores(table, table.match.scores - result.payments)
    return OrderedDict(rules.itemise(unpaid, result.values))  # JAX would sort a plain dict.


@partial(jax.jit, static_argnums=0)
@usual_promotion()
def basic_points(rules: Rules, table: Table, seat: jax.Array) -> dict[str, jax.Array]:
    return rules.basic_points(table, seat)
