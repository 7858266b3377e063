"""What every later release keeps: the surface, each version's play, and stored files."""

import json
import re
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
from tests.support.agent_pins import play_of_agents
from tests.support.envs import ALIKE, HANDS, LONG_MATCHES, over, some_games

ROOT = Path(__file__).parent.parent
STORED = ROOT / "tests" / "stored"


# What has gone or changed since the release, and the words of its upgrade step.
BREAKS = {}


def test_the_released_surface_stays_or_has_an_upgrade_step():
    gone = set((STORED / "surface.txt").read_text().splitlines()) - set(surface.listing())
    assert [line for line in gone if not any(re.search(x, line) for x in BREAKS)] == []
    changelog = (ROOT / "CHANGELOG.md").read_text()
    assert [words for words in BREAKS.values() if words not in changelog] == []


def marks_of(env_id, preset):
    """Each preset is a program of its own, so most are left to the thorough run."""
    group = {"riichi": "riichi_rules", "sparrow_mahjong": env_id}.get(env_id, f"{env_id}-match")
    is_alone = preset in ("wrc", "ema", "m_league", "mahjong_soul") or group in LONG_MATCHES
    return [pytest.mark.xdist_group(group), *[pytest.mark.thorough] * is_alone]


@pytest.mark.parametrize(
    ("env_id", "preset"),
    [
        pytest.param(env_id, preset, marks=marks_of(env_id, preset))
        for env_id in registry.BUILT_IN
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
    pinned, found = json.loads((STORED / "agents.json").read_text())[env.id], play_of_agents(env)
    assert found["greedy"] == pinned["greedy"]
    assert found["ppo"] == pytest.approx(pinned["ppo"], abs=2e-4)


def assert_opens_and_replays(file, env, run):
    record = mjenv.Record.load(file)
    assert record.events == [json.loads(line) for line in file.read_text().splitlines()]
    *_, (last, _) = record.replay()
    players = np.array(record.events[0]["mjenv"]["players"])
    assert last.terminated and env.scores(last)[players].tolist() == record.events[-1]["scores"]
    assert record.env == env and run("replay", file)[0] == 0
    return last


@some_games
def test_a_stored_game_opens_and_replays(env, run):
    oldest = min(STORED.glob(f"format*/{env.id}-{env.options['preset']}.jsonl"))
    assert_opens_and_replays(oldest, env, run)


@over({name: HANDS[name] for name in ("sparrow_mahjong", "riichi")})
def test_a_stored_game_with_two_winners_opens_and_replays(env, run):
    file = STORED / "format2" / f"{env.id}-{env.options['preset']}.jsonl"
    assert env.outcome(assert_opens_and_replays(file, env, run)).winners.sum() == 2


@pytest.mark.xdist_group("sparrow_mahjong")
@pytest.mark.filterwarnings("error:another release laid out these tables")
@pytest.mark.parametrize(
    ("name", "recipe", "features"),
    [
        ("format1/run", "config", "v1"),
        pytest.param("format2/run", "config", "v2", marks=pytest.mark.thorough),
        pytest.param("format2/muon-run", "accelerator", "v2", marks=pytest.mark.thorough),
    ],
)
def test_a_stored_run_opens_and_resumes(tmp_path, name, recipe, features):
    folder, env = STORED / name, HANDS["sparrow_mahjong"]
    file = STORED / "format1" / f"{recipe}.toml"
    config = mjenv_agents.Config.from_file(file, accelerator=recipe == "accelerator")
    assert (config.steps, config.tables, config.learning_rate) == (4096, 16, 0.03)
    policy = mjenv_agents.load(folder, env)
    known = json.loads((folder / "choices.json").read_text())
    state = env.init(np.array(known["key"], np.uint32))
    chances = jax.jit(policy.probabilities)(state.observation, state.legal_action_mask)
    np.testing.assert_allclose(chances, known["probabilities"], atol=1e-5)

    copy = shutil.copytree(folder, tmp_path / "run")  # It was stopped a few iterations short.
    mjenv_agents.train(config, copy, resume=True, progress=False)
    metrics = (copy / "metrics.jsonl").read_text()
    assert mjenv_agents.load(copy, env).network.feature_set.name == features
    assert metrics.startswith((folder / "metrics.jsonl").read_text())
    assert [json.loads(line)["steps"] for line in metrics.splitlines()] == [*range(256, 4097, 256)]


@pytest.mark.xdist_group("sparrow_mahjong")
def test_a_stored_dataset_holds_the_game_that_it_was_made_from():
    rows = mjenv.load_dataset(STORED / "format1" / "dataset")[:]
    record = mjenv.Record.load(STORED / "format2" / "sparrow_mahjong-standard.jsonl")
    *played, _ = record.replay()
    assert rows["action"].tolist() == [action for _, action in played]
    for name in ("observation", "legal_action_mask"):
        np.testing.assert_array_equal(rows[name], [getattr(state, name) for state, _ in played])
    first, env = played[0][0], record.env
    np.testing.assert_array_equal(
        rows["hidden"][0], env.observe_hidden(first, first.current_player)
    )
    earned = np.bincount(rows["player"], rows["reward"]) * env.reward_scale
    assert earned + env.starting_points == pytest.approx(record.events[-1]["scores"])


@pytest.mark.xdist_group("sparrow_mahjong")
def test_a_stored_dataset_of_format_2_holds_its_features_and_the_opponents_waits():
    old, new = (mjenv.load_dataset(STORED / kind / "dataset")[:] for kind in ("format1", "format2"))
    games.assert_same(old, {name: new[name] for name in old})
    found = mjenv_agents.features(HANDS["sparrow_mahjong"], new["observation"][-1], "v2")
    stored = [new[name][-1] for name in ("move_features", "table_features", "heads")]
    games.assert_same(list(found), stored)
    # Both opponents win on the last discard.
    assert new["opponent_waits"][-1, :, new["action"][-1]].all()
    assert not new["opponent_shanten"][-1].any()


@pytest.mark.xdist_group("sparrow_mahjong")
def test_a_stored_list_of_files_says_which_may_be_replaced(tmp_path, refusal):
    copy = shutil.copytree(STORED / "format2" / "dataset", tmp_path / "dataset")
    game = STORED / "format2" / "sparrow_mahjong-standard.jsonl"
    listed = (marker := copy / ".mjenv-dataset").read_text()
    marker.write_text(listed.replace("\ngames.jsonl", ""))
    assert "games.jsonl" in refusal("dataset", game, "--out", copy, "--overwrite")
    marker.write_text(listed)
    assert len(mjenv.dataset(game, HANDS["sparrow_mahjong"], out=copy, overwrite=True)) > 0


def test_a_stored_study_gives_its_findings_again(tmp_path):
    copy = shutil.copytree(STORED / "format1" / "study", tmp_path / "study")
    stored = json.loads((copy / "study.json").read_text())["findings"]
    config = mjenv_agents.Study.from_file(STORED / "format1" / "study.toml")
    found = mjenv_agents.study(config, copy, resume=True, progress=False)
    assert [x.mean for x in found] == pytest.approx([x["mean"] for x in stored])
    assert len(stored) == 4 and not any(copy.rglob("checkpoint.npz"))
