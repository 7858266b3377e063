"""What a study measures. A statistic gives a number for each hand, or each player in each hand.

Its value is the mean of those numbers, and NaN leaves one out.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from mjenv._util.validation import choose
from mjenv.env.env import Env
from mjenv.env.internals import rules_of, traits_of
from mjenv_agents.evaluation.hands import Hands, patterns_by_name

Statistic = Callable[[Env, Hands], Any]

_PLACES = ("first", "second", "third", "fourth")


def _where(is_counted: Any, values: Any) -> np.ndarray:
    return np.where(is_counted, values, np.nan)


def _places(scores: np.ndarray) -> np.ndarray:
    """Ranks int32[hand, player] points from 0. Tied players share the better place."""
    return (scores[:, None] > scores[..., None]).sum(-1)


def _final_places(hands: Hands) -> np.ndarray:
    """Gives each hand the places at the end of its episode."""
    return _places(hands.scores_after[hands.is_last])[np.cumsum(hands.is_last) - hands.is_last]


def _is_halfway(env: Env, hands: Hands) -> np.ndarray:
    """Marks the first hand of each match's second half, as bool[hand, 1]."""
    is_late = 2 * hands.dealer_rotations >= traits_of(env).match_length
    return (is_late & ~(np.roll(is_late, 1) & ~np.roll(hands.is_last, 1)))[:, None]


def _comeback_rate(env: Env, hands: Hands) -> np.ndarray:
    was_last = _is_halfway(env, hands) & (_places(hands.scores) == env.num_players - 1)
    return _where(was_last, 2 * _final_places(hands) < env.num_players)


def _lead_lost_rate(env: Env, hands: Hands) -> np.ndarray:
    return _where(_is_halfway(env, hands) & (_places(hands.scores) == 0), _final_places(hands) > 0)


_OF_HANDS: dict[str, Statistic] = {
    "win_rate": lambda env, x: x.outcome.winners,
    "deal_in_rate": lambda env, x: x.outcome.discarder[:, None] == np.arange(env.num_players),
    "draw_rate": lambda env, x: ~x.outcome.winners.any(-1),
    "call_rate": lambda env, x: x.has_called,
    "chow_rate": lambda env, x: x.chows > 0,
    "pung_rate": lambda env, x: x.pungs > 0,
    "riichi_rate": lambda env, x: x.has_declared,
    "hand_value": lambda env, x: _where(x.outcome.winners, x.outcome.points),
    "chicken_rate": lambda env, x: _where(x.outcome.winners, ~x.outcome.patterns.any(-1)),
}
_OF_MATCHES: dict[str, Statistic] = {
    "match_length": lambda env, x: _where(x.is_last, x.outcome.hands),
    "comeback_rate": _comeback_rate,
    "lead_lost_rate": _lead_lost_rate,
}
_ENDS_FIRST: dict[str, Statistic] = {"ends_first_rate": lambda env, x: _final_places(x) == 0}
_QUALIFIERS: dict[str, Statistic] = {
    **{name: lambda env, x, n=n: _places(x.scores) == n for n, name in enumerate(_PLACES)},
    "last_hand": lambda env, x: x.dealer_rotations[:, None] + 1 >= traits_of(env).match_length,
    "dealer": lambda env, x: x.dealer[:, None] == np.arange(env.num_players),
    "threatened": lambda env, x: _of_another(x.has_declared | (x.chows + x.pungs >= 2)),
}


def _of_another(marked: np.ndarray) -> np.ndarray:
    return marked.sum(-1, keepdims=True) > marked


def usual(env: Env) -> list[str]:
    return [*_OF_HANDS, *(_OF_MATCHES if rules_of(env).episode == "match" else ())]


def by_name(env: Env, text: str) -> Statistic:
    """Reads a name with any qualifiers, such as `riichi_rate:second:last_hand`."""
    name, *qualifiers = (part.strip() for part in text.split(":"))
    known = _OF_HANDS | _OF_MATCHES | _ENDS_FIRST | _of_patterns(env)
    count = known[choose(name, known, "statistic")]
    filters = [_QUALIFIERS[choose(each, _QUALIFIERS, "qualifier")] for each in qualifiers]

    def statistic(env: Env, hands: Hands) -> np.ndarray:
        values = np.asarray(count(env, hands), np.float64).reshape(len(hands.deal), -1)
        for is_counted in filters:
            values = _where(is_counted(env, hands), values)
        return values

    return statistic


def _of_patterns(env: Env) -> dict[str, Statistic]:
    kinds = ("flowerless", "with_flowers")
    split = [f"{name}_{kind}" for name in traits_of(env).flowerless_patterns for kind in kinds]
    found: dict[str, Statistic] = {}
    for name in (*env.pattern_names, *split):

        def made(env: Env, hands: Hands, name: str = name) -> np.ndarray:
            return patterns_by_name(env, hands)[name]

        def earned(env: Env, hands: Hands, made: Statistic = made) -> np.ndarray:
            return _where(made(env, hands), hands.outcome.payments)

        found |= {f"made/{name}": made, f"earned/{name}": earned}
    return found
