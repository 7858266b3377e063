"""What networks read from an observation, and imitation."""

import re
from dataclasses import replace

import jax
import numpy as np
import pytest

import mjenv
import mjenv_agents
from mjenv._ops.bit_planes import pack_bits
from mjenv_agents import Config
from mjenv_agents.analysis.observed import Observed
from mjenv_agents.networks.features import four_sets
from mjenv_agents.networks.features.common import FEATURE_SETS, ONE
from mjenv_agents.networks.features.reading import feature_names
from mjenv_agents.networks.registry import Design
from tests.support import games
from tests.support.envs import HANDS
from tests.support.games import assert_same
from tests.support.runs import read_metrics
from tests.support.scenes import Scene

RIICHI = mjenv.make("riichi")
WITH_CRITIC = Design("shared", {"critic_sees_all": True})
pytestmark = pytest.mark.xdist_group("riichi")


def after_discards(scene):
    env = scene.env
    found = jax.jit(lambda view: mjenv_agents.prospects(env, view))(scene.state.observation)
    return {
        name: (distance, {env.kind_names[kind] for kind in np.flatnonzero(useful)}, outs)
        for name, distance, useful, outs in zip(env.kind_names, *jax.device_get(found), strict=True)
    }


def test_prospects_after_each_discard():
    after = after_discards(Scene(RIICHI, ["123456m789p34s11z"], "7z", end={4: "5s"}))
    assert after["7z"] == (0, {"2s", "5s"}, 7)  # one 5s is the indicator
    assert after["1z"][0] == 1 and {"1z", "7z", "2s", "5s"} == after["1z"][1]
    assert after["9s"][0] == 0  # not held: the hand as it is

    after = after_discards(Scene("sparrow_mahjong", ["12s45s6z"], "6s", end="3s"))
    assert after["6z"] == (0, {"3s"}, 3)  # one 3s is the dora
    assert after["1s"][0] == 1


@pytest.mark.xdist_group("sanma")
@pytest.mark.thorough
def test_extracted_norths_are_seen_except_by_features_v1():
    env = HANDS["sanma"]
    game = Scene(env, ["111m234p789p123s4z"], "4z", end={0: "7z", 8: "9s"}).act("extract")
    assert after_discards(game)["7z"] == (0, {"4z"}, 2)
    for name, copies in (("v1", 3), ("v2", 2)):

        @jax.jit
        def ukeire(planes, name=name):
            found, names = four_sets.describe(env, pack_bits(planes), FEATURE_SETS[name])
            return found.moves[11, names.moves.index("move/ukeire")]  # The slot of the 7z.

        assert ukeire(game.state.observation) == ONE * copies // 32


@pytest.mark.xdist_group("mcr")
@pytest.mark.thorough
@pytest.mark.parametrize(("name", "is_tenpai"), [("v3", False), ("v4", True)])
def test_features_v4_count_the_knitted_shapes(name, is_tenpai):
    env = HANDS["mcr"]
    game = Scene(env, ["147m258p369s1234z"], "9m")  # Any other honour makes honours and knitted.

    @jax.jit
    def tenpai(planes):
        found, names = four_sets.describe(env, pack_bits(planes), FEATURE_SETS[name])
        return found.moves[3, names.moves.index("move/tenpai")]  # The slot of the 9m.

    assert tenpai(game.state.observation) == ONE * is_tenpai


@pytest.mark.xdist_group("suzume_jong")
def test_every_copy_in_a_river_of_suzume_jong_is_seen():
    game = Scene(
        "suzume_jong", ["12s456s", "33s7z7z7z", "6z6z889s"], "7z 9s 9s 8s 1s 1s 6z", end="5s"
    )
    for move in ("0 discard 7z", "1 discard 3s", "2 discard 9s", "0 discard 8s", "1 discard 3s"):
        game.play(move)
    assert after_discards(game.play("2 discard 1s"))["6z"] == (0, {"3s"}, 2)


@pytest.mark.parametrize("features", ["v2", "v3"])
@pytest.mark.parametrize("env_id", ["sparrow_mahjong", "riichi"])
def test_every_feature_has_a_name_of_its_own(env_id, features):
    env = HANDS[env_id]
    model = replace(WITH_CRITIC, features=features).build(env)
    state = jax.eval_shape(env.init, jax.random.key(0))
    inputs, critic = jax.eval_shape(model.reader.from_state, state)
    sizes = {part: len(set(names)) for part, names in feature_names(env, features).items()}
    assert sizes == {
        "moves": inputs.moves.shape[1],
        "table": inputs.table.size,
        "critic": critic.size,
    }


def test_an_observation_gives_the_dora_and_what_is_safe_against_riichi():
    game = Scene(RIICHI, ["123456m789p34s11z", "9m9s"], "7z 4p 2z", end={4: "4z"})
    game.play("0 riichi, 0 discard drawn, 1 discard drawn").pass_all()

    @jax.jit
    def read(observation):  # of player 2, to whom the dealer is player 2
        view = Observed(RIICHI, pack_bits(observation))
        return list(map(view.in_riichi, view.opponents)), view.dora, view.furiten, view.open_to_runs

    in_riichi, dora, safe, open_to_runs = jax.device_get(read(game.state.observation))

    def marked(counts):
        return {RIICHI.kind_names[kind]: int(counts[kind]) for kind in np.flatnonzero(counts)}

    assert in_riichi == [False, True, False]
    assert marked(dora) == {"1z": 1}
    assert marked(safe[2]) == {"7z": 1, "4p": 1}
    assert open_to_runs[2][9:18].tolist() == [0, 1, 1, 0, 2, 2, 0, 1, 1]


def test_the_shared_network_treats_suits_alike_and_its_actor_is_blind_to_other_hands():
    model = WITH_CRITIC.build(RIICHI)
    weights = model.init_params(jax.random.key(0))

    @jax.jit
    @jax.vmap
    def judge(observation, mask, critic_inputs):
        inputs = model.reader.from_view(observation)
        return model.forward(weights, inputs, mask, critic_inputs, None)[:2]

    moves = games.playout(RIICHI, seed=0)
    state = [next(moves)[0] for _ in range(25)][-1]
    state = games.lane(state, ~state.terminated)
    seen = state.observation, state.legal_action_mask
    hidden = jax.jit(jax.vmap(lambda state: model.reader.from_state(state)[1]))(state)
    log_probabilities, value = judge(*seen, hidden)

    def swapped(names):  # characters and bamboo
        other = {"m": "s", "s": "m"}
        swap = [re.sub(r"(?<=\d)[ms]", lambda suit: other[suit[0]], name) for name in names]
        return [names.index(name) for name in swap]

    kinds, actions = swapped(RIICHI.kind_names), swapped(RIICHI.action_names)
    numbers = ("turn", "tiles_left", "passes", "score", "honba", "deposits", "missed_win", "status")
    is_number = [name.endswith(numbers) for name in RIICHI.plane_names]
    observation = np.where(is_number, seen[0], seen[0][:, kinds])
    mirrored = judge(observation, seen[1][:, actions], hidden)
    np.testing.assert_allclose(mirrored[0][:, actions], log_probabilities, atol=1e-6)

    others = judge(*seen, hidden[::-1])
    assert_same(others[0], log_probabilities)
    assert (others[1] != value).any()


@pytest.mark.xdist_group("sanma")
@pytest.mark.thorough
def test_a_warm_start_from_real_games_predicts_other_games(shared, tmp_path):
    files = [str(file) for file in sorted((shared / "records" / "tenhou3").iterdir())[:60]]
    config = Config(
        "sanma", records=files, steps=1, devices=1, tables=8, rollout_steps=8, minibatches=1
    )
    mjenv_agents.train(config, tmp_path, progress=False)
    warm, played = read_metrics(tmp_path)
    assert (warm["stage"], played["stage"]) == ("imitation", "ppo")
    assert warm["held_out_accuracy"] > 0.5  # chance is about 0.15


@pytest.mark.xdist_group("suzume_jong")
@pytest.mark.thorough
def test_a_warm_start_from_saved_games_predicts_other_games(tmp_path):
    env = HANDS["suzume_jong"]
    moves = list(games.playout(env, seed=0, bot_share=1))
    for table in range(games.TABLES):
        actions = [each[table] for _, each, _ in moves]
        record = mjenv.Record.from_play(env, games.lane(moves[0][0], table), actions)
        record.save(tmp_path / f"{table}.jsonl")
    small = {"steps": 1, "tables": 8, "rollout_steps": 8, "minibatches": 1}
    config = Config(env.id, records=(str(tmp_path),), record_epochs=30, **small)
    mjenv_agents.train(config, tmp_path / ".run", progress=False)
    assert read_metrics(tmp_path / ".run")[0]["held_out_accuracy"] > 0.5  # Chance is about 0.25.


@pytest.mark.xdist_group("learning")
@pytest.mark.thorough
def test_a_warm_start_from_a_bot_predicts_its_moves(tmp_path):
    config = Config(teacher="greedy", teacher_steps=50_000, steps=1, tables=128, rollout_steps=32)
    mjenv_agents.train(config, tmp_path, progress=False)
    lines = read_metrics(tmp_path)
    assert lines[0]["accuracy"] < 0.4 < 0.6 < lines[-2]["held_out_accuracy"]
