"""Agents that remember, read tokens or are plain Python, in every place that seats one."""

import base64
import gzip
import io
import json
import re
import subprocess
import sys
from functools import cache
from types import SimpleNamespace

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import mjenv
from mjenv.records.events import as_seen_by
from mjenv_agents import NumpyAgent, evaluate, export, load, round_robin
from tests.support import games, own
from tests.support.envs import HANDS
from tests.support.games import assert_same
from tests.support.records import RECORD

ENV = HANDS["sparrow_mahjong"]
RANDOM = load("random", ENV)
OWN = "py:tests.support.own"
pytestmark = pytest.mark.xdist_group("own agents")


@cache
def report_by_tokens():
    return evaluate(ENV, own.by_tokens(ENV), RANDOM, deals=64)


@pytest.mark.parametrize(
    "factory",
    [
        own.numpy_by_memory,
        pytest.param(own.by_memory, marks=pytest.mark.thorough),
        pytest.param(own.numpy_by_tokens, marks=pytest.mark.thorough),
    ],
)
def test_one_strategy_gets_one_report_however_it_is_written(factory):
    assert evaluate(ENV, factory(ENV), RANDOM, deals=64) == report_by_tokens()
    assert report_by_tokens().win_rate > 0


@pytest.mark.thorough
def test_a_python_agent_is_called_with_many_tables_and_each_seat_has_its_own_memory():
    sizes = []

    def choose(planes, masks, turns):
        sizes.append(len(masks))
        return own.by_turns(masks, turns, np), turns + 1

    agents = {"numpy": NumpyAgent(choose, initial_memory=lambda: 0), "jax": own.by_tokens(ENV)}
    reports = round_robin(ENV, agents, deals=64).reports
    assert [(each.mean, each.placement) for each in reports.values()] == [(0, 2), (0, 2)]
    assert max(sizes) >= 128 and len(sizes) < 80


@pytest.mark.thorough
@pytest.mark.parametrize("factory", [own.by_memory, own.numpy_by_memory])
def test_a_rollout_carries_memory_between_calls_and_clears_it_between_episodes(factory):
    def keep(before, action, after):
        turn = own.own_discards(ENV, ENV.observe_tokens(before))
        return action, own.by_turns(before.legal_action_mask, turn, jnp), after.terminated

    play, states = (
        mjenv.rollout(ENV, factory(ENV), 25, keep=keep),
        games.batched(ENV)[0](games.keys(0)),
    )
    for seed in range(3):
        states, (actions, expected, ended) = play(states, jax.random.key(seed))
        assert_same(actions, expected)
    assert ended.any()


def test_a_rollout_shows_the_state_that_each_action_led_to():
    def keep(before, action, after):
        return after.terminated, after.rewards, ENV.outcome(after)

    play = mjenv.rollout(ENV, load("greedy", ENV), 40, keep=keep)
    ended, rewards, outcome = play(games.batched(ENV)[0](games.keys(0)), jax.random.key(0))[1]
    assert ended.sum() > 2 * games.TABLES and outcome.winners[ended].any(-1).mean() > 0.8
    assert_same(outcome.winners[ended], rewards[ended] > 0)


@pytest.mark.thorough
def test_a_rollout_can_show_the_next_episode_instead_and_plays_the_same_games():
    def keep(before, action, after):
        return after.terminated, ENV.outcome(after).hands

    first, greedy = games.batched(ENV)[0](games.keys(0)), load("greedy", ENV)
    (ours, (ended, hands)), (theirs, _) = (
        mjenv.rollout(ENV, greedy, 40, keep=keep, final_states=x)(first, jax.random.key(0))
        for x in (False, True)
    )
    assert ended.any() and not hands.any()
    assert_same(ours, theirs)


@pytest.mark.thorough
def test_the_single_agent_env_keeps_a_memory_for_each_opponent():
    def rivers(opponent):
        env = mjenv.SingleAgentEnv(ENV, opponent)

        def play(key):
            step = lambda state: env.step(state, state.legal_action_mask.argmax())  # noqa: E731
            last = jax.lax.while_loop(lambda state: ~state.terminated, step, env.init(key))
            return ENV.observe_tokens(last.game, 0)

        return jax.jit(jax.vmap(play))(games.keys(0))

    assert_same(rivers(own.by_memory(ENV)), rivers(own.by_tokens(ENV)))


@pytest.mark.thorough
def test_the_commands_seat_them(run, tmp_path):
    def report(factory, *flags):
        flags = "--opponent", "random", "--deals", 3, "--json", *flags
        found = json.loads(run("eval", ENV.id, "--agent", f"{OWN}:{factory}", *flags)[1])
        return found | {"agent": None}

    def games_of(factory):
        assert report(factory, "--save", tmp_path / factory) == expected
        return [
            mjenv.Record.load(x).events[1:] for x in sorted((tmp_path / factory).glob("*.jsonl"))
        ]

    expected = report("by_tokens")
    assert games_of("by_memory") == games_of("numpy_by_tokens")
    game, page = tmp_path / "by_memory" / "deal00000-player0.jsonl", tmp_path / "game.html"

    def frames_of(agent):
        assert run("view", game, "--agent", f"{OWN}:{agent}", "--out", page, "--overwrite")[0] == 0
        packed = re.search(r"H4sI[\w+/=]+", page.read_text())[0]  # This is gzip in base64.
        return json.loads(gzip.decompress(base64.b64decode(packed)))["frames"]

    frames = frames_of("numpy_by_memory")
    assert frames == frames_of("by_tokens") and any(frame.get("disagrees") for frame in frames)


@pytest.mark.thorough
@pytest.mark.xdist_group("riichi")
def test_the_mjai_bot_remembers_until_the_game_ends(run, tmp_path, monkeypatch):
    (tmp_path / "game.mjlog").write_text(RECORD)
    events = mjenv.Record.load(tmp_path / "game.mjlog").events
    opening = json.dumps([as_seen_by(event, 0) for event in events[:3]])
    lines = f"{opening}\n[]\n{opening}\n"  # The empty line asks about the same position again.
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(lines.encode())))
    output = run("bot", "riichi", "--agent", f"{OWN}:numpy_by_memory")[1]
    first, second, third = output.splitlines()
    assert first == third != second


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        (lambda planes, mask, key: np.argmax(np.asarray(mask)), "wrap a plain Python agent"),
        (lambda planes, mask, key: mask * 1, r"one action, not \(11,\)"),
        (lambda planes, mask, key: (0, 0), "if it has initial_memory"),
    ],
)
def test_a_policy_that_breaks_the_contract_is_named(agent, cause):
    with pytest.raises(ValueError, match=cause):
        jax.eval_shape(mjenv.SingleAgentEnv(ENV, agent).init, jax.random.key(0))


def test_a_python_agent_that_returns_no_actions_is_named():
    agent = NumpyAgent(lambda planes, masks: masks * 0.5)
    with pytest.raises(ValueError, match=r"returned float64 of shape \(1, 11\), not int \(1,\)"):
        agent(np.zeros((11, 15), bool), np.ones(11, bool), None)


WITHOUT_MJENV = """
import sys, jax, numpy as np
program = jax.export.deserialize(bytearray(open("agent", "rb").read()))
print(program.call(*np.load("seen.npz").values()).tolist())
assert "mjenv" not in sys.modules
"""


@pytest.mark.thorough
def test_an_exported_agent_plays_the_same_without_mjenv(tmp_path):
    state = games.batched(ENV)[0](games.keys(0))
    seen = state.observation, state.legal_action_mask, games.keys(1)
    (tmp_path / "agent").write_bytes(export(load("ppo", ENV), ENV, tables=games.TABLES).serialize())
    np.savez(tmp_path / "seen.npz", *seen)
    output = subprocess.check_output([sys.executable, "-c", WITHOUT_MJENV], cwd=tmp_path)
    assert json.loads(output) == games.batched_policy(ENV, "ppo")(*seen).tolist()


def test_an_exported_agent_takes_its_memory_and_its_tokens():
    mask, key = np.arange(11) % 4 == 1, jax.random.PRNGKey(0)
    remembering, reading = (
        jax.export.deserialize(export(factory(ENV), ENV).serialize())
        for factory in (own.by_memory, own.by_tokens)
    )
    assert_same(remembering.call(np.zeros((11, 15), bool), mask, key, [np.int32(1)]), (9, [2]))
    no_tokens = tuple(np.zeros(x.shape, x.dtype) for x in reading.in_avals[:4])
    assert reading.call(no_tokens, mask, key) == 1
