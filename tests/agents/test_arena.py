"""Duplicate deals, and what is reported of them."""

import itertools
import json

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

import mjenv
from mjenv_agents import Rates, evaluate, load, play_hands, round_robin
from mjenv_agents.evaluation import arena
from mjenv_agents.evaluation.hands import whole_deals
from mjenv_agents.evaluation.report import summarise, with_interval
from tests.support import games

ENV = mjenv.make("sparrow_mahjong")
pytestmark = pytest.mark.xdist_group("arena")


def test_duplicate_deals_cancel_luck_between_equal_agents():
    greedy = load("greedy", ENV)
    report = evaluate(ENV, greedy, greedy, deals=300)
    assert (report.mean, report.hands, report.placement, report.call_rate) == (0, 900, 2, 0)
    # By the rule of three, a hundredth of the deals could still go otherwise in one seat.
    assert report.ci95 == pytest.approx(ENV.reward_scale / 3 / 100)
    assert report.placement_ci95 == pytest.approx(2 / 3 / 100)
    assert 0.3 < report.win_rate < 0.4 and report.places == pytest.approx([1 / 3] * 3)
    assert report.opponents == Rates(
        report.win_rate, report.deal_in_rate, 0, None, report.hand_value
    )


def test_a_time_budget_gives_the_first_deals_whole():
    agents = load("greedy", ENV), load("random", ENV)
    some = evaluate(ENV, *agents, deals=10**7, seconds=0.01)
    assert 2 <= some.deals < 10**5 and some.hands == 3 * some.deals
    hands = play_hands(ENV, *agents, deals=some.deals + 300)
    assert summarise(ENV, games.lane(hands, hands.deal < some.deals)) == some
    with pytest.raises(ValueError, match="seconds must be above 0"):
        evaluate(ENV, *agents, deals=2, seconds=0)


@pytest.mark.xdist_group("suzume_jong-match")
def test_a_script_gets_every_hand_of_every_match():
    env = mjenv.make("suzume_jong", episode="match")
    hands = play_hands(env, load("greedy", env), load("random", env), deals=40)
    by_match = jax.tree.map(lambda x: x.reshape(40, 3, 12, *x.shape[1:]), hands)
    assert (by_match.deal == np.arange(40)[:, None, None]).all()
    assert (by_match.agent == np.arange(3)[:, None]).all()
    assert (by_match.dealer_rotations == np.arange(12)).all() and by_match.is_last[..., -1].all()
    assert (by_match.dealer == by_match.dealer[:, :1]).all()
    np.testing.assert_array_equal(hands.scores + hands.outcome.payments, hands.scores_after)
    np.testing.assert_array_equal(by_match.scores[:, :, 1:], by_match.scores_after[:, :, :-1])

    report, final = summarise(env, hands), by_match.scores_after[:, :, -1]
    own = final[:, range(3), range(3)]
    places = stats.rankdata(-final, axis=-1)[:, range(3), range(3)]
    assert (report.mean, report.placement) == pytest.approx((own.mean() - 40, places.mean()))
    assert report.reward == pytest.approx((own.mean() - 40) / env.reward_scale + 2 - places.mean())
    assert np.dot(report.places, [1, 2, 3]) == pytest.approx(report.placement)


def test_ratings_are_the_least_squares_fit_of_the_results():
    random = load("random", ENV)
    found = round_robin(ENV, {"a": random, "b": load("greedy", ENV), "c": random}, deals=64)
    reports, ratings = found.reports, found.ratings
    signs = np.array([[(name == a) - (name == b) for name in "abc"] for a, b in reports])
    fitted = np.linalg.lstsq(signs, [each.mean for each in reports.values()], rcond=None)[0]
    assert [ratings[name].mean for name in "abc"] == pytest.approx(fitted)
    assert next(iter(ratings)) == "b" and 0 < ratings["b"].ci95 < 1


@pytest.mark.thorough
def test_the_interval_covers_zero_19_times_in_20_between_equal_agents():
    trials, deals, random = 400, 100, load("random", ENV)
    hands = play_hands(ENV, random, random, trials * deals)
    reports = [summarise(ENV, games.lane(hands, hands.deal // deals == n)) for n in range(trials)]
    points = np.mean([abs(each.mean) <= each.ci95 for each in reports])
    places = np.mean([abs(each.placement - 2) <= each.placement_ci95 for each in reports])
    print(f"covered: points {points:.1%}, placement {places:.1%}")
    assert 0.92 < points < 0.98 and 0.92 < places < 0.98


def test_ctrl_c_reports_the_deals_so_far(run, monkeypatch):
    def interrupted(parts, *arguments):
        yield from itertools.islice(whole_deals(parts, *arguments), 3)
        raise KeyboardInterrupt

    monkeypatch.setattr(arena, "whole_deals", interrupted)
    status, output, errors = run("eval", ENV.id, "--agent", "random", "--deals", 10**7, "--json")
    assert status == 130 and f"stopped after {json.loads(output)['deals']:,} whole" in errors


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
    found = json.loads(run(*command, "--json")[1])
    results = found["results"]
    assert list(found["ratings"])[-1] == "random"
    means = {(row["agent"], row["opponent"]): row["mean"] for row in results}
    assert len(means) == 6
    for strong in ("greedy", "ppo"):
        assert means[strong, "random"] > 2 and means["random", strong] < -2
    assert f"{means['ppo', 'greedy']:+.3f}" in run(*command)[1]


def test_no_interval_is_printed_as_zero(run):
    assert "place 2.000 +/- 0.667" in run("eval", ENV.id, "--agent", "greedy", "--deals", 3)[1]
    assert with_interval(2, 0.0002, 3) == "+2.000 +/- 0.001"
