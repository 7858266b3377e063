"""One agent against fixed opponents, and the checks of PettingZoo and Gymnasium."""

import functools

import jax
import numpy as np
import pettingzoo.test
import pgx.experimental
import pytest
from gymnasium.utils.env_checker import check_env

import mjenv
import mjenv_agents
from tests.support.envs import HANDS, some_games
from tests.support.games import TABLES, assert_same, batched, keys, lane

SPARROW = HANDS["sparrow_mahjong"]


def lowest_legal(observation, mask, key):
    return mask.argmax()


@some_games
@pytest.mark.filterwarnings("ignore::UserWarning")  # its advice against dict observations
def test_the_checks_of_pettingzoo(env):
    pettingzoo.test.api_test(mjenv.to_pettingzoo(env), num_cycles=120)
    pettingzoo.test.seed_test(functools.partial(mjenv.to_pettingzoo, env), num_cycles=10)


@pytest.mark.xdist_group("sparrow_mahjong")
def test_pettingzoo_pays_each_player_their_points():
    game, totals = mjenv.to_pettingzoo(SPARROW, render_mode="ansi"), []
    for seed in range(20):
        game.reset(seed=seed)
        earned = dict.fromkeys(game.possible_agents, 0.0)
        for agent in game.agent_iter():
            view, reward, is_over, _, _ = game.last()
            earned[agent] += reward
            game.step(None if is_over else view["action_mask"].argmax())
        totals += earned.values()
        points = SPARROW.reward_scale * np.array(list(earned.values()))
        np.testing.assert_allclose(points, SPARROW.scores(game._state), atol=1e-4)
    assert any(totals) and "Player 2" in game.render()


@some_games
@pytest.mark.filterwarnings("ignore:.*Not able to test alternative render modes")
def test_the_checks_of_gymnasium(env):
    game = mjenv.to_gymnasium(env, mjenv_agents.load("random", env), render_mode="ansi")
    check_env(game)
    (_, info), earned, is_over = game.reset(seed=1), 0.0, False
    while not is_over:
        _, reward, is_over, _, info = game.step(game.action_space.sample(info["action_mask"]))
        earned += reward
    last = game._state.game
    assert env.ending_names[last._table.ending] != "illegal_action"
    assert earned * env.reward_scale == pytest.approx(env.scores(last)[0] - env.starting_points)


@pytest.mark.xdist_group("sparrow_mahjong")
def test_the_single_agent_env_is_the_game_seen_from_one_seat():
    single = mjenv.SingleAgentEnv(SPARROW, lowest_legal)
    greedy = mjenv_agents.load("greedy", SPARROW)
    init, step, choose = (jax.jit(jax.vmap(f)) for f in (single.init, single.step, greedy))
    unasked = 0
    for seed in range(12):
        game, state, earned = batched(SPARROW)[0](keys(seed)), init(keys(seed)), 0
        unasked += state.game.terminated.sum()
        assert not (state.terminated.any() or state.rewards.any() or state.current_player.any())
        while not game.terminated.all():
            ours = choose(game.observation, game.legal_action_mask, keys(0))
            actions = np.where(game.current_player == 0, ours, game.legal_action_mask.argmax(-1))
            game = batched(SPARROW)[1](game, actions.astype(np.int32))
        while not state.terminated.all():
            state = step(state, choose(state.observation, state.legal_action_mask, keys(0)))
            earned += state.rewards
        assert_same(state.game._table, game._table)
        np.testing.assert_allclose(earned * 26, SPARROW.scores(game)[:, :1], atol=1e-4)
    assert unasked  # some games were won before the agent's first turn, and still paid


@pytest.mark.xdist_group("sparrow_mahjong")
@pytest.mark.thorough
def test_the_single_agent_env_under_either_auto_reset():
    single = mjenv.SingleAgentEnv(SPARROW, mjenv_agents.load("random", SPARROW))
    wrappers = mjenv.auto_reset, pgx.experimental.auto_reset
    ours, theirs = (jax.jit(jax.vmap(wrap(single.step, single.init))) for wrap in wrappers)
    state, endings = jax.jit(jax.vmap(single.init))(keys(0)), 0
    for seed in range(15):
        move = state, state.legal_action_mask.argmax(-1), keys(seed + 1)
        assert_same(state := ours(*move), theirs(*move))
        endings += state.terminated.sum()
    assert endings >= TABLES and lane(state, 0).to_svg().startswith("<svg")
    assert lane(state, 0).to_text() == lane(state.game, 0).to_text()
