"""The result of a hand, as users read it."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from mjenv._arrays import i32
from mjenv._ops.masks import when
from mjenv.core import match, seating
from mjenv.core.rules import Rules
from mjenv.core.table import CLAIMED_WIN, ILLEGAL_ACTION, NOBODY, Table


class Outcome(NamedTuple):
    """How the episode's latest finished hand ended.

    Attributes:
        hands: `int32[]`, how many hands have ended in this episode.
        ending: `int32[]`, an index into `Env.ending_names`; 0 if no hand has ended.
        winners: `bool[player]`, who won.
        discarder: `int32[]`, who gave up the winning tile, or -1.
        payments: `int32[player]`, the points gained or lost when the hand was settled.
        points: `int32[player]`, the value of each hand that was scored.
        doubles: `float32[player]`, its han or tai, in games that have them.
        minipoints: `int32[player]`, its fu, or the points that its doubles multiply.
        patterns: `int32[player, pattern]`, what it scored for, by `Env.pattern_names`.
    """

    hands: Array
    ending: Array
    winners: Array
    discarder: Array
    payments: Array
    points: Array
    doubles: Array
    minipoints: Array
    patterns: Array


def read_outcome(rules: Rules, table: Table) -> Outcome:
    result, values = table.match.result, table.match.result.values
    outcome = Outcome(
        hands=result.hands,
        ending=result.ending,
        winners=result.winners,
        discarder=jnp.where(result.ending == CLAIMED_WIN, result.turn, NOBODY),
        payments=result.payments,
        points=values.points,
        doubles=values.doubles,
        minipoints=values.minipoints,
        patterns=rules.patterns.unpack(values.patterns),
    )
    nothing = jax.tree.map(jnp.zeros_like, outcome)
    forfeit = nothing._replace(
        hands=result.hands + 1,
        ending=table.ending,
        discarder=i32(NOBODY),
        payments=match.penalties(rules.flow, table),
    )
    outcome = when(table.ending == ILLEGAL_ACTION, forfeit, outcome)
    by_player = partial(seating.by_player, rules, table)
    outcome = jax.tree.map(lambda x: by_player(x) if x.ndim else x, outcome)
    return outcome._replace(discarder=seating.player_at(rules, table, outcome.discarder))
