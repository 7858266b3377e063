"""Duplicate deals, and what is reported of them."""

import json

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import mjenv
from mjenv_agents import evaluate, load
from mjenv_agents.evaluation import arena
from mjenv_agents.evaluation.report import summarise
from tests.support import games

ENV = mjenv.make("sparrow_mahjong")
pytestmark = pytest.mark.xdist_group("arena")


def test_duplicate_deals_cancel_luck_between_equal_agents():
    greedy = load("greedy", ENV)
    report = evaluate(ENV, greedy, greedy, deals=300)
    assert (report.mean, report.ci95, report.hands) == (0, 0, 900)
    assert (report.placement, report.placement_ci95, report.call_rate) == (2, 0, 0)
    assert 0.3 < report.win_rate < 0.4


@pytest.mark.thorough
def test_the_interval_covers_zero_19_times_in_20_between_equal_agents():
    trials, deals, random = 400, 100, load("random", ENV)
    tally = arena.Arena(ENV).play([random, random], (0, 1), trials * deals, seed=0)
    reports = [
        summarise(ENV, games.lane(tally, slice(first, first + deals)))
        for first in range(0, trials * deals, deals)
    ]
    points = np.mean([abs(each.mean) <= each.ci95 for each in reports])
    places = np.mean([abs(each.placement - 2) <= each.placement_ci95 for each in reports])
    print(f"covered: points {points:.1%}, placement {places:.1%}")
    assert 0.92 < points < 0.98 and 0.92 < places < 0.98


def test_figures_are_the_same_on_any_number_of_devices(monkeypatch):
    agents = load("greedy", ENV), load("random", ENV)
    on_three = evaluate(ENV, *agents, deals=300)
    monkeypatch.setattr(jax, "local_device_count", lambda: 1)
    assert evaluate(ENV, *agents, deals=300) == on_three


def test_an_agent_that_breaks_the_rules_is_reported():
    with pytest.raises(ValueError, match="illegal action"):
        evaluate(ENV, lambda view, mask, key: jnp.argmin(mask), load("random", ENV), deals=2)


@pytest.mark.xdist_group("zung_jung")
@pytest.mark.thorough
def test_every_figure_equals_a_count_made_on_the_host():
    env, deals = mjenv.make("zung_jung"), games.TABLES
    greedy = load("greedy", env)
    report = evaluate(env, greedy, greedy, deals, seed=5)

    # Equal bots play a deal alike from every seat, so one playing of it shows all four.
    key = jax.random.fold_in(jax.random.PRNGKey(5), arena._EVALUATION_STREAM)
    keys = np.array([jax.random.split(jax.random.fold_in(key, n))[0] for n in range(deals)])
    final = games.final_states(env, 0, bot_share=1, start=games.batched(env)[0](keys))
    outcome, melds = jax.device_get((jax.vmap(env.outcome)(final), final._table.melds.is_open))
    scored = (outcome.patterns[outcome.winners] > 0).mean(0)
    assert (report.win_rate, report.call_rate) == (outcome.winners.mean(), melds.mean())
    assert report.deal_in_rate == (outcome.discarder >= 0).mean() / 4
    assert report.draw_rate == (~outcome.winners.any(-1)).mean()
    assert report.hand_value == outcome.points[outcome.winners].mean()
    assert report.patterns == {n: s for n, s in zip(env.pattern_names, scored, strict=True) if s}
    assert report.call_rate > 0.1


@pytest.mark.thorough
def test_a_round_robin_ranks_the_bots(run):
    command = ("eval", "sparrow_mahjong", "--round-robin", "random", "greedy", "ppo", "--deals", 64)
    results = json.loads(run(*command, "--json")[1])["results"]
    means = {(row["agent"], row["opponent"]): row["mean"] for row in results}
    assert len(means) == 6
    for strong in ("greedy", "ppo"):
        assert means[strong, "random"] > 2 and means["random", strong] < -2
    assert f"{means['ppo', 'greedy']:+.3f}" in run(*command)[1]
