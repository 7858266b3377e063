"""What a script or a command can change about a run, and training on matches."""

import json
import warnings
import zipfile
from dataclasses import replace
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import mjenv
import mjenv_agents
from mjenv._devices.sharding import mesh_of
from mjenv_agents import Config, load, train
from mjenv_agents.training import checkpoint, matches, resuming
from mjenv_agents.training.config import _OUTSIDE_THE_PROGRAM
from mjenv_agents.training.hooks import Hooks
from mjenv_agents.training.ppo import PPO
from mjenv_agents.training.rollout import SelfPlay
from mjenv_agents.training.schedule import hyperparameters_at
from tests.support.envs import HANDS, MATCHES
from tests.support.games import assert_same
from tests.support.runs import read_metrics

ENV = HANDS["sparrow_mahjong"]
TINY = Config(
    network="flat",
    hidden_sizes=(8,),
    steps=4 * 256,
    tables=16,
    rollout_steps=16,
    minibatches=2,
    evaluations=0,
    devices=1,
)
PLACED = {"episode": "match", "reward": "placement"}
pytestmark = pytest.mark.xdist_group("experiments")


def test_the_rates_fall_in_straight_lines_through_each_stage():
    config = replace(TINY, teacher="greedy", teacher_steps=2 * 256, imitation_learning_rate=0.5)
    config = replace(config, learning_rate=1.0, entropy_weight=0.75, final_entropy_weight=0.25)
    found = [hyperparameters_at(config, iteration)[:3] for iteration in range(6)]
    assert found == [
        *((True, rate, 0.75) for rate in (0.5, 0.25)),
        *zip([False] * 4, (1, 0.75, 0.5, 0.25), (0.75, 0.625, 0.5, 0.375), strict=True),
    ]


def test_a_cosine_schedule_may_end_above_zero():
    config = replace(TINY, learning_rate=1.0, final_learning_rate=0.5, schedule="cosine")
    config = replace(config, steps=6 * 256, entropy_weight=0.5, final_entropy_weight=0.25)
    found = np.array([hyperparameters_at(config, n)[1:3] for n in (0, 2, 3, 6)])
    np.testing.assert_allclose(found, np.outer([1, 0.875, 0.75, 0.5], [1, 0.5]))


def lowest_or_highest(preferences, observation, mask, key):
    return jnp.where(mask, preferences, -jnp.inf).argmax()


@pytest.mark.thorough
def test_a_function_with_weights_is_an_opponent_and_a_teacher(tmp_path, refusal):
    rival = jax.tree_util.Partial(lowest_or_highest, -np.arange(11, dtype=np.float32))
    config = replace(TINY, opponent=rival, teacher=rival, teacher_steps=30 * 256, steps=256)
    agent = train(replace(config, imitation_learning_rate=0.1), tmp_path, progress=False)
    assert read_metrics(tmp_path)[29]["held_out_accuracy"] > 0.9
    assert_same(load(tmp_path, ENV).weights, agent.weights)
    stored = replace(checkpoint.config_of(tmp_path / "checkpoint.npz"), steps=512)
    with pytest.raises(ValueError, match="teacher was a function"):
        train(stored, tmp_path, resume=True, progress=False)


def test_other_rates_steps_and_seeds_need_no_other_program():
    def program(config):
        start, key = starting_point(config), jax.random.PRNGKey(config.seed)
        ppo = PPO(SelfPlay(start.network, config, Hooks()), mesh_of(jax.devices()[:1]))
        run = jax.eval_shape(ppo.start, key, start.weights)
        return jax.jit(ppo.iterate).lower(run, hyperparameters_at(config, 0)).as_text()

    numbers = {
        x: 0.125 for x in _OUTSIDE_THE_PROGRAM if "float" in str(TINY.__annotations__.get(x))
    }
    other = replace(TINY, seed=5, steps=10**6, **numbers)
    assert len(numbers) > 8 and program(other) == program(TINY)


@pytest.mark.thorough
def test_start_states_an_optimiser_a_callback_and_kept_checkpoints(tmp_path):
    def near_the_end(key):
        """Plays a hand up to the discard that would end it."""

        def discard(_, state):
            after = ENV.step(state, state.legal_action_mask.argmax())
            return jax.tree.map(lambda *pair: jnp.where(after.terminated, *pair), state, after)

        return jax.lax.fori_loop(0, 28, discard, ENV.init(key))

    lines, config = [], replace(TINY, keep_every=512)
    hooks = {"start_state": near_the_end, "optimiser": optax.set_to_zero()}
    agent = train(config, tmp_path, progress=False, on_metrics=lines.append, **hooks)
    assert lines == read_metrics(tmp_path) and len(lines) == 4
    assert min(line["episodes"] for line in lines) > 50  # Whole hands would make about ten.
    kept = sorted((tmp_path / "checkpoints").iterdir())
    assert [checkpoint.load(file, ENV).steps for file in kept] == [512, 1024]
    assert_same(load(kept[0], ENV).weights, agent.weights)
    with pytest.raises(ValueError, match="started with start_state and optimiser, not no hooks"):
        train(config, tmp_path, resume=True)


@pytest.mark.parametrize(
    ("hooks", "cause"),
    [
        ({"shape_rewards": lambda b, a, n: n.rewards[0]}, r"returned shape \(\), not \(3,\)"),
        ({"start_state": lambda key: key}, "must return one State"),
        ({"optimiser": optax.adam}, "must be an optax transformation"),
    ],
)
def test_a_faulty_hook_is_named(hooks, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        train(TINY, tmp_path, **hooks)


def test_the_command_sets_any_key(run, monkeypatch):
    given = []
    monkeypatch.setattr(mjenv_agents, "train", lambda config, *_, **__: given.append(config))
    settings = "tables=64 hidden_sizes=8,16 critic_sees_all=True opponent=7 teacher=none"
    settings += " records=a.json,b steps=1e6 network_options.width=32 options.num_players=4"
    flags = [f"--set={each}" for each in settings.split()]
    assert run("train", "configs/sparrow_mahjong.toml", "--out", "unused", *flags)[0] == 0
    assert given == [
        replace(
            Config.from_file("configs/sparrow_mahjong.toml"),
            **{"tables": 64, "hidden_sizes": (8, 16), "critic_sees_all": True, "opponent": "7"},
            **{"teacher": None, "records": ("a.json", "b"), "steps": 1_000_000},
            **{"network_options": {"width": 32}, "options": {"num_players": 4}},
        )
    ]


def starting_point(config):
    return resuming.find(config, HANDS[config.env], Hooks(), None, jax.random.key(0))


@pytest.mark.parametrize(
    "env_id",
    [
        pytest.param(name, marks=[pytest.mark.thorough] * (name != ENV.id))
        for name in mjenv.available_envs()
    ],
)
def test_a_run_can_start_from_the_shipped_weights(env_id):
    start = starting_point(Config(env=env_id, start_from="ppo"))
    assert_same(start.weights, load("ppo", HANDS[env_id]).weights)


@pytest.mark.thorough
def test_a_critic_can_be_added_to_them():
    shipped = load("ppo", ENV).weights["params"]
    start = starting_point(Config(start_from="ppo", critic_sees_all=True))
    weights = start.weights["params"]
    assert weights.keys() - shipped.keys() == {"critic"}
    assert_same(
        *([each[name] for name in shipped if name != "value"] for each in (weights, shipped))
    )


@pytest.mark.parametrize("name", ["self", "greedy"])
def test_a_folder_may_have_the_name_of_an_agent(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(name).mkdir()
    Path(name, "checkpoint.npz").touch()
    assert resuming.inputs_of(replace(TINY, teacher="greedy")) == []


def test_a_checkpoint_that_lacks_an_array_names_it(tmp_path):
    shipped = Path(mjenv_agents.__file__).with_name("weights") / "v1/sparrow_mahjong.npz"
    with zipfile.ZipFile(shipped) as whole, zipfile.ZipFile(tmp_path / "cut.npz", "w") as cut:
        for name in set(whole.namelist()) - {"params/value/bias.npy"}:
            cut.writestr(name, whole.read(name))
    with pytest.raises(ValueError, match=r"cut\.npz: it lacks the array params/value/bias"):
        load(tmp_path / "cut.npz", ENV)


@pytest.mark.parametrize("shape", [(10**13,), (10**7, 10**7), (10**30,)])
def test_a_checkpoint_whose_array_claims_a_huge_shape_names_it(shape, tmp_path, refusal):
    shipped = Path(mjenv_agents.__file__).with_name("weights") / "v1/sparrow_mahjong.npz"
    with zipfile.ZipFile(shipped) as whole, zipfile.ZipFile(tmp_path / "a.npz", "w") as odd:
        odd.writestr("header.json", whole.read("header.json"))
        with odd.open("params/value/bias.npy", "w") as file:
            header = {"descr": "<f4", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
    complaint = refusal("eval", ENV.id, "--agent", tmp_path / "a.npz")
    assert f"params/value/bias.npy claims the shape {shape}" in complaint


def test_settings_without_effect_get_a_warning():
    uma = (30, 10, -10, -30)
    with pytest.warns(UserWarning, match="uma changes no play and no reward without"):
        mjenv.make("riichi", uma=uma)
    with pytest.warns(UserWarning, match="uma changes no play and no reward without .*reward="):
        mjenv.make("riichi", uma=uma, episode="match")
    with pytest.warns(UserWarning, match="ppo was trained on single hands: it is blind to scores"):
        load("ppo", MATCHES["suzume_jong-match"])
    with warnings.catch_warnings(action="error"):
        mjenv.make("riichi", uma=uma, **PLACED)


@pytest.mark.parametrize(
    ("scoring", "expected"), [("modern", [1, True, True, 64]), ("classical", [0, False, False, 64])]
)
def test_the_options_in_force_can_be_read(scoring, expected):
    found = mjenv.make("singapore", scoring=scoring).options_in_force
    assert [found[x] for x in ("min_doubles", "bao", "instant_payouts", "max_hands")] == expected


@pytest.mark.thorough
def test_matches_end_in_every_iteration_and_the_trained_reward_is_reported(run, tmp_path):
    config = replace(TINY, env="suzume_jong", options=PLACED, tables=256, rollout_steps=32)
    train(replace(config, steps=8 * 8192), tmp_path, progress=False)
    assert min(line["episodes"] for line in read_metrics(tmp_path)) > 5
    flags = [f"--option={name}={value}" for name, value in PLACED.items()]
    output = run("eval", "suzume_jong", "--agent", tmp_path, "--deals", 20, "--json", *flags)[1]
    report = json.loads(output)
    # With three players, the places pay 1, 0 and -1.
    assert (report["unit"], report["mean"]) == ("placement", pytest.approx(2 - report["placement"]))
    assert report["points"] < -5


@pytest.mark.thorough
def test_a_spread_placement_keeps_its_sum_and_foretells_the_result():
    env = mjenv.make("suzume_jong", **PLACED)

    def keep(before, action, after):
        return after.rewards, after.terminated, matches.standing(env, before)

    first = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.key(0), 192))
    last, kept = mjenv.rollout(env, load("greedy", env), 400, keep=keep)(first, jax.random.key(1))
    spread = jax.jit(matches.spread_placement, static_argnums=0)(env, *kept, last)
    spread, (rewards, ended, _) = jax.device_get((spread, kept))
    in_first_match = (ended.cumsum(0) - ended == 0)[..., None]
    so_far, result = (spread * in_first_match).cumsum(0), (rewards * in_first_match).sum(0)
    assert ended.any(0).all()
    np.testing.assert_allclose(so_far[-1], result, atol=1e-3)
    assert ((spread != 0) & in_first_match).any(-1).sum(0).mean() > 8  # A match has 12 hands.
    foretold = so_far * in_first_match * ~ended[..., None]
    slope = (foretold * result).sum() / (foretold**2).sum()
    assert 0.8 < slope < 1.25, "the expected reward is not what follows on average"
