"""Measures agents against each other, on duplicate deals."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from mjenv.arrays import i32
from mjenv.console import progress_bar
from mjenv.core.actions import Move
from mjenv.core.table import ILLEGAL_ACTION
from mjenv.env import Env
from mjenv.options import require
from mjenv.state import State
from mjenv_agents.network import NetworkPolicy
from mjenv_agents.policy import Policy, seed_key

_DEALS_AT_ONCE = 128
_EVALUATION_STREAM = 0xE7A1  # keeps these deals apart from those of a run with the same seed


@dataclass(frozen=True)
class Report:
    deals: int
    hands: int  # played in all: each deal once for every seat, and many for a match
    mean: float  # the agent's points an episode, less the table's mean
    ci95: float  # the half-width of the 95% interval of `mean`, over deals
    placement: float  # its mean place by points, from 1; tied players share their places
    placement_ci95: float
    win_rate: float  # share of hands that the agent won
    deal_in_rate: float  # ... that another won on the agent's tile
    call_rate: float  # ... in which the agent claimed a tile for a meld
    draw_rate: float  # ... that nobody won
    hand_value: float | None  # the mean `Outcome.points` of its wins, if there were any
    patterns: dict[str, float]  # share of its wins in which each pattern scored, commonest first


class Tally(NamedTuple):
    """One episode, for the agent. All are int32[] unless they say otherwise."""

    lead: Array  # its points times the number of players, less everyone's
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


def evaluate(
    env: Env, agent: Policy, opponent: Policy, deals: int, seed: int = 0, *, progress: bool = False
) -> Report:
    """Play each deal with `agent` in every seat in turn, and `opponent` in all the others."""
    return summarise(env, Arena(env).play([agent, opponent], (0, 1), deals, seed, progress))


def round_robin(
    env: Env, agents: Mapping[str, Policy], deals: int, seed: int = 0, *, progress: bool = False
) -> dict[tuple[str, str], Report]:
    """`evaluate` for every (agent, opponent), on the same deals."""
    require(len(agents) >= 2, "a round robin needs at least two different agents")
    arena, names, policies = Arena(env), list(agents), list(agents.values())
    return {
        (names[a], names[b]): summarise(env, arena.play(policies, (a, b), deals, seed, progress))
        for a, b in itertools.permutations(range(len(names)), 2)
    }


class Arena:
    """Compiles once for a list of policies, whichever two meet and whatever their weights."""

    def __init__(self, env: Env) -> None:
        self._play = jax.jit(partial(_play, env))

    def play(
        self,
        policies: Sequence[Policy],
        pair: tuple[int, int],
        deals: int,
        seed: int,
        progress: bool = False,
    ) -> Tally:
        """As arrays of [deal, the agent's seat]."""
        key = deals_key(seed, deals)
        trees = [p if isinstance(p, NetworkPolicy) else jax.tree_util.Partial(p) for p in policies]
        size, batches = min(deals, _DEALS_AT_ONCE), []
        with progress_bar(progress) as bar:
            for first in bar.track(range(0, deals, size), description=f"{deals:,} deals"):
                numbers = first + np.arange(size, dtype=np.int32)
                batches.append(jax.device_get(self._play(trees, np.array(pair), key, numbers)))
        return jax.tree.map(lambda *parts: np.concatenate(parts)[:deals], *batches)


def deals_key(seed: int, deals: int) -> Array:
    require(deals >= 2, f"an interval needs at least 2 deals, not {deals}")
    return jax.random.fold_in(seed_key(seed), _EVALUATION_STREAM)


def game_keys(key: Array, deal: ArrayLike, player: ArrayLike) -> tuple[Array, Array]:
    """For the walls, which are the same whichever `player` the agent is, and for the choices."""
    deal_key, choice_key = jax.random.split(jax.random.fold_in(key, deal))
    return deal_key, jax.random.fold_in(choice_key, player)


def no_tally(env: Env, shape: tuple[int, ...]) -> Tally:
    nothing = Tally(*[jnp.zeros(shape, jnp.int32)] * len(Tally._fields))
    return nothing._replace(patterns=jnp.zeros((*shape, len(env.pattern_names)), jnp.int32))


def summarise(env: Env, tally: Tally) -> Report:
    forfeits = tally.forfeits.sum()
    require(forfeits == 0, f"a policy chose an illegal action in {forfeits} episodes")
    hands, wins = int(tally.hands.sum()), int(tally.wins.sum())
    counts = dict(zip(env.pattern_names, tally.patterns.sum((0, 1)).tolist(), strict=True))
    commonest = sorted(filter(counts.__getitem__, counts), key=lambda name: -counts[name])
    mean, ci95 = _interval(tally.lead / env.num_players)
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
    )


def _interval(results: Any) -> tuple[float, float]:
    """The mean of [deal, seat], and half its 95% interval. Only deals are independent."""
    from scipy import stats  # slow to import, and only needed here

    by_deal = results.mean(axis=1)
    error = by_deal.std(ddof=1) / math.sqrt(len(by_deal))
    return float(by_deal.mean()), float(stats.t.ppf(0.975, len(by_deal) - 1) * error)


def _play(env: Env, policies: Sequence[Policy], pair: Array, key: Array, numbers: Array) -> Tally:
    def decide(state: State, key: Array, tally: Tally, seat: Array) -> tuple[State, Array, Tally]:
        key, choice_key = jax.random.split(key)
        seen = state.observation, state.legal_action_mask, choice_key
        is_agent = state.current_player == seat
        choices = jnp.stack([i32(policy(*seen)) for policy in policies])
        action = choices[jnp.where(is_agent, pair[0], pair[1])]
        calls = is_agent & Move(env._rules.flow.actions, action).claims_meld
        state = env.step(state, action)
        return (
            state,
            key,
            count(env, tally._replace(has_called=tally.has_called | calls), state, seat),
        )

    seats = jnp.tile(jnp.arange(env.num_players, dtype=jnp.int32), len(numbers))
    deal_keys, keys = jax.vmap(partial(game_keys, key))(jnp.repeat(numbers, env.num_players), seats)
    *_, tally = lax.while_loop(
        lambda carry: ~carry[0].terminated.all(),
        lambda carry: jax.vmap(decide)(*carry, seats),
        (jax.vmap(env.init)(deal_keys), keys, no_tally(env, seats.shape)),
    )
    return jax.tree.map(lambda x: x.reshape(len(numbers), env.num_players, *x.shape[1:]), tally)


def count(env: Env, tally: Tally, state: State, seat: Array) -> Tally:
    outcome, scores = env.outcome(state), env.scores(state)
    has_ended = outcome.hands > tally.hands
    has_won = has_ended & outcome.winners[seat]
    return Tally(
        lead=(scores[seat] - scores).sum(dtype=jnp.int32),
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
