"""What every later release keeps: the surface, each version's play, and stored files."""

import hashlib
import json
import shutil
from pathlib import Path

import jax
import numpy as np
import pytest

import mjenv
import mjenv_agents
from mjenv import registry
from mjenv_benchmarks import pins
from tests.support import games, surface
from tests.support.envs import ALIKE, HANDS, LONG_MATCHES, over, some_games

ROOT = Path(__file__).parent.parent
STORED = ROOT / "tests" / "stored"


def test_the_surface_is_as_listed():
    listed = set((ROOT / "tests/surface.txt").read_text().splitlines())
    present = set(surface.listing())
    assert not listed - present, "released programs may use these: they cannot go or change"
    assert not present - listed, "these would be kept for good: list them, or make them private"


def marks_of(env_id, preset):
    """Each preset is a program of its own, so most are left to the thorough run."""
    group = {"riichi": "riichi_rules", "sparrow_mahjong": env_id}.get(env_id, f"{env_id}-match")
    is_alone = preset in ("wrc", "ema", "m_league", "mahjong_soul") or group in LONG_MATCHES
    return [pytest.mark.xdist_group(group), *[pytest.mark.thorough] * is_alone]


@pytest.mark.parametrize(
    ("env_id", "preset"),
    [
        pytest.param(env_id, preset, marks=marks_of(env_id, preset))
        for env_id in registry._BUILT_IN
        for preset in registry.presets_of(env_id)
    ],
)
def test_play_is_that_of_its_version(env_id, preset):
    env = pins.pinned_env(env_id, preset)
    init, step = games.batched(env)
    digest, last = pins.trajectory(env, init(pins.KEYS), step)
    assert len(np.unique(last._table.match.scores)) > 5
    assert digest == pins.pin(env), "play has changed: raise the version, and pin the new one"


@over({name: env for name, env in HANDS.items() if name == env.id}, thorough=ALIKE)
def test_the_agents_play_as_they_were_released(env):
    """The pins are `greedy`'s moves, and at each step the mean action of the shipped weights."""
    pinned = json.loads((STORED / "agents.json").read_text())[env.id]
    init, step = games.batched(env)
    keys, digest = pins.KEYS, hashlib.sha256()
    state = init(keys)
    for pin in pinned["ppo"]:
        seen = state.observation, state.legal_action_mask
        actions = np.asarray(games.batched_policy(env, "greedy")(*seen, keys))
        digest.update(actions.tobytes())
        chances = np.asarray(games.batched_probabilities(env)(*seen), np.float64)
        assert (chances @ np.arange(env.num_actions)).mean() == pytest.approx(pin, abs=2e-4)
        state = step(state, actions)
    assert digest.hexdigest()[:16] == pinned["greedy"]


@some_games
def test_a_stored_game_opens_and_replays(env, run):
    file = STORED / "format1" / f"{env.id}-{env.options['preset']}.jsonl"
    record = mjenv.Record.load(file)
    assert record.events == [json.loads(line) for line in file.read_text().splitlines()]
    *_, (last, _) = record.replay()
    players = np.array(record.events[0]["mjenv"]["players"])
    assert last.terminated and env.scores(last)[players].tolist() == record.events[-1]["scores"]
    assert record.env == env and run("replay", file)[0] == 0


@pytest.mark.xdist_group("sparrow_mahjong")
@pytest.mark.filterwarnings("error:another release laid out these tables")
def test_a_stored_run_opens_and_resumes(tmp_path):
    folder, env = STORED / "format1" / "run", HANDS["sparrow_mahjong"]
    config = mjenv_agents.Config.from_file(STORED / "format1" / "config.toml")
    assert (config.steps, config.hidden_sizes, config.options) == (4096, (8, 8), {"num_players": 3})
    policy = mjenv_agents.load(folder, env)
    known = json.loads((folder / "choices.json").read_text())
    state = env.init(np.array(known["key"], np.uint32))
    chances = jax.jit(policy.probabilities)(state.observation, state.legal_action_mask)
    np.testing.assert_allclose(chances, known["probabilities"], atol=1e-5)

    copy = shutil.copytree(folder, tmp_path / "run")  # it was stopped after 12 of 16 iterations
    mjenv_agents.train(config, copy, resume=True, progress=False)
    metrics = (copy / "metrics.jsonl").read_text()
    assert mjenv_agents.load(copy, env).network.feature_set.name == "v1"
    assert metrics.startswith((folder / "metrics.jsonl").read_text())
    assert [json.loads(line)["steps"] for line in metrics.splitlines()] == [*range(256, 4097, 256)]
