"""Sums up the hands that were played, with intervals."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mjenv._util.validation import require
from mjenv.core.table import ILLEGAL_ACTION
from mjenv.env.env import Env
from mjenv.env.internals import rules_of, traits_of
from mjenv_agents.evaluation.hands import Hands, patterns_by_name

# The rule of three: what never came up may, at 95%, have been due so often.
UNSEEN = 3


@dataclass(frozen=True)
class Rates:
    """How one side played its hands. The fields mean what they do in a `Report`."""

    win_rate: float
    deal_in_rate: float
    call_rate: float
    riichi_rate: float | None
    hand_value: float | None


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
        riichi_rate: The share of hands in which it declared riichi; None if the game has none.
        places: The share of episodes that it ended first, second and so on.
        reward: Its reward an episode for points and for its place, uma and oka included, less the
            table's mean, whatever the `unit`. A single hand pays nothing for places.
        reward_ci95: The half-width of the 95% interval of `reward`.
        opponents: The `Rates` of the other seats, taken together.
        chicken_rate: The share of its wins that had no pattern, or None if there were none.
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
    unit: str
    points: float
    points_ci95: float
    riichi_rate: float | None
    places: tuple[float, ...]
    reward: float
    reward_ci95: float
    opponents: Rates
    chicken_rate: float | None


@dataclass(frozen=True)
class Comparison:
    """How two agents did against the same opponent, on the same deals.

    Attributes:
        difference: The agent's `mean`, less the baseline's.
        ci95: The half-width of the 95% interval of `difference`, with each deal's as one sample.
        agent: The agent's `Report`.
        baseline: The baseline's.
    """

    difference: float
    ci95: float
    agent: Report
    baseline: Report


class Rating(NamedTuple):
    """An agent's strength in a round robin, in the reports' `unit`. The ratings add up to zero.

    Attributes:
        mean: Its rating. An agent can expect the difference between its own and its opponent's.
        ci95: The half-width of the 95% interval of `mean`, with each deal as one sample.
    """

    mean: float
    ci95: float


def require_legal_play(hands: Hands) -> None:
    forfeits = np.count_nonzero(hands.outcome.ending == ILLEGAL_ACTION)
    require(forfeits == 0, f"a policy chose an illegal action in {forfeits} episodes")


def summarise(env: Env, hands: Hands) -> Report:
    require_legal_play(hands)
    is_agent = hands.agent[:, None] == np.arange(env.num_players)
    won = hands.outcome.patterns[is_agent & hands.outcome.winners] > 0
    counts = {name: int(x[is_agent].sum()) for name, x in patterns_by_name(env, hands).items()}
    commonest = sorted(filter(counts.__getitem__, counts), key=lambda name: -counts[name])
    earned, places = _earnings(env, hands), _places(env, hands)
    unit, figures = rules_of(env).reward, dict[str, Any](vars(_rates(env, hands, is_agent)))
    for name, key in {"mean": unit, "points": "points", "reward": "both"}.items():
        half_width = "ci95" if name == "mean" else f"{name}_ci95"
        figures[name], figures[half_width] = interval(earned[key], _swing(env, key))
    mean_places, swing = places @ np.arange(1, env.num_players + 1), 1 - 1 / env.num_players
    figures["placement"], figures["placement_ci95"] = interval(mean_places, swing)
    return Report(
        deals=len(places),
        hands=len(hands.deal),
        draw_rate=float(np.mean(~hands.outcome.winners.any(-1))),
        patterns={name: counts[name] / len(won) for name in commonest},
        unit=unit,
        places=tuple(places.mean(0).tolist()),
        opponents=_rates(env, hands, ~is_agent),
        chicken_rate=float(np.mean(~won.any(-1))) if len(won) else None,
        **figures,
    )


def paired(env: Env, first: Hands, second: Hands) -> Comparison:
    unit, reports = rules_of(env).reward, (summarise(env, first), summarise(env, second))
    differences = _earnings(env, first)[unit] - _earnings(env, second)[unit]
    return Comparison(*interval(differences, _swing(env, unit)), *reports)


def rate(env: Env, results: Mapping[tuple[str, str], Hands]) -> dict[str, Rating]:
    """Fits ratings by least squares to a round robin on the same deals, the best first."""
    unit = rules_of(env).reward
    earned = {pair: _earnings(env, each)[unit] for pair, each in results.items()}
    names = list(dict.fromkeys(agent for agent, _ in results))
    ratings = {}
    for name in names:
        gaps = [earned[name, other] - earned[other, name] for other in names if other != name]
        ratings[name] = Rating(*interval(np.sum(gaps, 0) / (2 * len(names)), _swing(env, unit)))
    return dict(sorted(ratings.items(), key=lambda item: -item[1].mean))


def interval(samples: Any, swing: float) -> tuple[float, float]:
    """Computes the mean of independent samples, and half the width of its 95% interval.

    Samples can agree by chance, so it always leaves room for `UNSEEN` that differ by a `swing`.
    """
    from scipy.special import stdtrit  # slow to import, and only needed here

    error = samples.std(ddof=1) / math.sqrt(len(samples))
    student = float(stdtrit(len(samples) - 1, 0.975) * error)
    return float(samples.mean()), max(student, UNSEEN * swing / len(samples))


def with_interval(mean: float, ci95: float, digits: int, sign: str = "+") -> str:
    """Writes both to so many decimal places. The interval is rounded up, and so never to zero."""
    return f"{mean:{sign},.{digits}f} +/- {math.ceil(ci95 * 10**digits) / 10**digits:,.{digits}f}"


def _swing(env: Env, unit: str) -> float:
    """How far a deal's mean moves if one of its games goes otherwise by a reward of 1."""
    return (env.reward_scale if unit == "points" else 1) / env.num_players


def _rates(env: Env, hands: Hands, seats: np.ndarray) -> Rates:
    """Counts what the players that bool[hand, player] `seats` marks did."""
    outcome, has_riichi = hands.outcome, traits_of(env).tenpai_declaration == "riichi"
    values = outcome.points[seats & outcome.winners]
    return Rates(
        win_rate=float(outcome.winners[seats].mean()),
        deal_in_rate=float(
            (outcome.discarder[:, None] == np.arange(env.num_players))[seats].mean()
        ),
        call_rate=float(hands.has_called[seats].mean()),
        riichi_rate=float(hands.has_declared[seats].mean()) if has_riichi else None,
        hand_value=float(values.mean()) if len(values) else None,
    )


def _at_the_end(env: Env, hands: Hands, by_player: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Takes a figure from each last hand: the agent's as [deal, seat, 1], and everyone's."""
    shape = (-1, env.num_players)
    everyone = by_player[hands.is_last].reshape(*shape, env.num_players).astype(np.float64)
    return np.take_along_axis(everyone, hands.agent[hands.is_last].reshape(*shape, 1), -1), everyone


def _earnings(env: Env, hands: Hands) -> dict[str, np.ndarray]:
    """Computes the agent's mean lead over the table in each deal, by the names of `reward`."""
    points, placement = (
        np.subtract(*_at_the_end(env, hands, each)).mean((1, 2))
        for each in (hands.scores_after, hands.placement_rewards)
    )
    return {"points": points, "placement": placement, "both": placement + points / env.reward_scale}


def _places(env: Env, hands: Hands) -> np.ndarray:
    """Computes the agent's share of each place, as [deal, place]."""
    own, everyone = _at_the_end(env, hands, hands.scores_after)
    is_level = np.sort(everyone)[..., ::-1] == own
    return (is_level / is_level.sum(-1, keepdims=True)).mean(1)
