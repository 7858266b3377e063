"""Counts what an agent does in each episode, and sums that up with intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from mjenv._util.validation import require
from mjenv.core.table import ILLEGAL_ACTION
from mjenv.env.env import Env
from mjenv.env.internals import rules_of, table_of
from mjenv.env.state import State


@dataclass(frozen=True)
class Report:
    """How an agent did against one opponent.

    Attributes:
        deals: The different deals that were played.
        hands: The hands played in all: each deal once for every seat, and many for a match.
        mean: What the agent earned in an episode, in `unit`, less the table's mean.
        ci95: The half-width of the 95% interval of `mean`, with each deal as one sample.
        placement: Its mean place by points, from 1. Tied players share their places.
        placement_ci95: The half-width of the 95% interval of `placement`.
        win_rate: The share of hands that the agent won.
        deal_in_rate: The share that another won on the agent's tile.
        call_rate: The share in which the agent claimed a tile for a meld.
        draw_rate: The share that nobody won.
        hand_value: The mean `Outcome.points` of its wins, or None if there were none.
        patterns: The share of its wins in which each pattern scored, commonest first.
        unit: The env's `reward`. With `points`, `mean` is in points, and otherwise in rewards.
        points: The agent's points an episode, less the table's mean, whatever the `unit`.
        points_ci95: The half-width of the 95% interval of `points`.
    """

    deals: int
    hands: int
    mean: float
    ci95: float
    placement: float
    placement_ci95: float
    win_rate: float
    deal_in_rate: float
    call_rate: float
    draw_rate: float
    hand_value: float | None
    patterns: dict[str, float]
    unit: str = "points"
    points: float | None = None
    points_ci95: float | None = None


class Tally(NamedTuple):
    """One episode, for the agent. All are int32[] unless they say otherwise."""

    lead: Array  # its points times the number of players, less everyone's
    placed: Array  # float32[]: its reward for its place, less the table's mean
    half_places: Array  # twice the number of players ahead, plus those level
    hands: Array
    wins: Array
    deal_ins: Array
    calls: Array
    draws: Array
    forfeits: Array
    value: Array  # summed over its wins
    patterns: Array  # int32[pattern]
    has_called: Array  # in the hand under way


def no_tally(env: Env, shape: tuple[int, ...]) -> Tally:
    nothing = Tally(*[jnp.zeros(shape, jnp.int32)] * len(Tally._fields))
    patterns = jnp.zeros((*shape, len(env.pattern_names)), jnp.int32)
    return nothing._replace(placed=jnp.zeros(shape, jnp.float32), patterns=patterns)


def stacked(tallies: Sequence[Tally]) -> Tally:
    return jax.tree.map(lambda *parts: np.stack(parts), *tallies)


def count(env: Env, tally: Tally, state: State, seat: Array) -> Tally:
    outcome, scores = env.outcome(state), env.scores(state)
    has_ended = outcome.hands > tally.hands
    has_won = has_ended & outcome.winners[seat]
    rules = rules_of(env)
    places = (
        jnp.zeros(len(scores))
        if rules.reward == "points"
        else rules.placement_rewards(table_of(state))
    )
    return Tally(
        lead=(scores[seat] - scores).sum(dtype=jnp.int32),
        placed=(places[seat] - places.mean()).astype(jnp.float32),
        half_places=(1 + jnp.sign(scores - scores[seat])).sum(dtype=jnp.int32) - 1,
        hands=outcome.hands,
        wins=tally.wins + has_won,
        deal_ins=tally.deal_ins + (has_ended & (outcome.discarder == seat)),
        calls=tally.calls + tally.has_called * has_ended,
        draws=tally.draws + (has_ended & ~outcome.winners.any()),
        forfeits=tally.forfeits + (has_ended & (outcome.ending == ILLEGAL_ACTION)),
        value=tally.value + outcome.points[seat] * has_won,
        patterns=tally.patterns + (outcome.patterns[seat] > 0) * has_won,
        has_called=tally.has_called * ~has_ended,
    )


def summarise(env: Env, tally: Tally) -> Report:
    forfeits = tally.forfeits.sum()
    require(forfeits == 0, f"a policy chose an illegal action in {forfeits} episodes")
    hands, wins = int(tally.hands.sum()), int(tally.wins.sum())
    counts = dict(zip(env.pattern_names, tally.patterns.sum((0, 1)).tolist(), strict=True))
    commonest = sorted(filter(counts.__getitem__, counts), key=lambda name: -counts[name])
    unit, lead = rules_of(env).reward, tally.lead / env.num_players
    rewards = tally.placed + (unit == "both") * lead / env.reward_scale
    points, points_ci95 = _interval(lead)
    mean, ci95 = (points, points_ci95) if unit == "points" else _interval(rewards)
    placement, placement_ci95 = _interval(1 + tally.half_places / 2)
    return Report(
        deals=len(tally.lead),
        hands=hands,
        mean=mean,
        ci95=ci95,
        placement=placement,
        placement_ci95=placement_ci95,
        win_rate=wins / hands,
        deal_in_rate=int(tally.deal_ins.sum()) / hands,
        call_rate=int(tally.calls.sum()) / hands,
        draw_rate=int(tally.draws.sum()) / hands,
        hand_value=int(tally.value.sum()) / wins if wins else None,
        patterns={name: counts[name] / wins for name in commonest},
        unit=unit,
        points=points,
        points_ci95=points_ci95,
    )


def _interval(results: Any) -> tuple[float, float]:
    """The mean of [deal, seat], and half its 95% interval. Only deals are independent."""
    from scipy import stats  # slow to import, and only needed here

    by_deal = results.mean(axis=1)
    error = by_deal.std(ddof=1) / math.sqrt(len(by_deal))
    return float(by_deal.mean()), float(stats.t.ppf(0.975, len(by_deal) - 1) * error)
