"""Advantages, training runs and checkpoints."""

import zipfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from matplotlib import image

import mjenv
from mjenv._ops import with_plain_products
from mjenv_agents import Config, evaluate, load, train
from mjenv_agents.policy import sample
from mjenv_agents.training import checkpoint
from mjenv_agents.training.decisions import Decisions, sample_actions
from mjenv_agents.training.gae import gae
from mjenv_agents.training.importance import importance_sample
from mjenv_agents.training.losses import Minibatch
from tests.support.runs import read_metrics

ENV = mjenv.make("sparrow_mahjong")
TINY = Config(
    steps=400_000,
    tables=128,
    rollout_steps=32,
    minibatches=4,
    network="flat",
    hidden_sizes=(64,),
    evaluations=2,
    evaluation_deals=50,
)
pytestmark = pytest.mark.xdist_group("learning")


def test_advantages_across_the_end_of_an_episode():
    # Player 0 is paid on player 1's turn at step 1. Step 3 ends the episode; 4 to 6 are the next.
    players = jnp.array([0, 1, 1, 0, 1, 0, 1])
    values = jnp.array([1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0])
    rewards = jnp.array([[0, 0], [2, -2], [0, 0], [-8, 8], [0, 0], [-1, 1], [0, 0]], float)
    ends = jnp.arange(7) == 3
    result, is_known = gae(players, values, rewards, ends, discount=0.5, gae_lambda=0.5)
    step_4 = 1 + 0.5 * 7 - 5  # step 6 has only an estimate to offer
    step_3 = -8 - 4  # nothing is taken from step 5, which is in the next episode
    step_2 = 8 - 3  # paid on the other's turn, and nothing from step 4
    step_1 = -2 + 0.5 * 3 - 2 + 0.25 * step_2
    step_0 = 2 + 0.5 * 4 - 1 + 0.25 * step_3
    assert result.tolist() == [step_0, step_1, step_2, step_3, step_4, 0, 0]
    assert is_known.tolist() == [True] * 5 + [False] * 2


def test_a_step_without_a_choice_passes_its_reward_to_the_decision_before():
    players, values = jnp.array([0, -1, 1, -1]), jnp.array([1.0, 9.0, 3.0, 9.0])
    rewards = jnp.array([[0, 0], [2, -2], [0, 0], [-8, 8]], float)
    result, is_known = gae(players, values, rewards, jnp.arange(4) == 3, 0.5, 0.5)
    assert is_known.tolist() == [True, False, True, False]
    assert result[::2].tolist() == [2 - 8 - 1, 8 - 3]


def test_thinning_prefers_large_advantages_and_keeps_every_expectation():
    rng, size = np.random.default_rng(0), 200_000
    advantage, log_probability = rng.normal(size=size), np.log(rng.random(size))
    decisions = Decisions(None, log_probability, None, None, None)
    every = Minibatch(None, decisions, advantage, np.float32(np.arange(size) % 5 > 0))
    weight = np.asarray(
        jax.jit(importance_sample, static_argnums=1)(every, 0.25, jax.random.key(0)).weight
    )
    assert not weight[~every.counts].any()
    assert (weight > 0).sum() == pytest.approx(0.25 * every.weight.sum(), rel=0.02)
    assert np.abs(advantage[weight > 0]).mean() > 1.3 * np.abs(advantage).mean()
    for x in (np.ones(size), advantage**2, advantage > 0.2, log_probability):
        assert weight @ x == pytest.approx(every.weight @ x, rel=0.02)


def test_the_quicker_products_give_the_same_gradient():
    rng = np.random.default_rng(0)
    x, *weights = (rng.normal(size=s).astype(np.float32) for s in [(5, 4, 3), (3, 6), (6, 2)])
    gradient = jax.grad(lambda weights: (jnp.tanh(x @ weights[0]) @ weights[1]).var())
    quicker = jax.jit(partial(with_plain_products, gradient))
    assert "optimization_barrier" in quicker.lower(weights).as_text()
    jax.tree.map(
        partial(np.testing.assert_allclose, atol=1e-5), quicker(weights), gradient(weights)
    )


@pytest.mark.parametrize(
    "draw", [sample, lambda weights, key: sample_actions(jnp.log(weights / 4), key)]
)
def test_sampling_follows_the_weights(draw):
    weights = jnp.broadcast_to(jnp.array([0, 1, 0, 3, 0]), (20_000, 5))
    shares = np.bincount(draw(weights, jax.random.key(0)), minlength=5) / 20_000
    np.testing.assert_allclose(shares, [0, 0.25, 0, 0.75, 0], rtol=0.05)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    return folder, train(TINY, folder, progress=False)


def test_a_short_run_beats_random_and_loads_again(trained):
    folder, agent = trained
    report = evaluate(ENV, agent, load("random", ENV), deals=300)
    assert report.mean - report.ci95 > 2
    assert evaluate(ENV, load(folder, ENV), load("random", ENV), deals=300) == report
    lines = read_metrics(folder)
    assert [line["steps"] for line in lines] == [4096 * (i + 1) for i in range(98)]
    assert [line["steps"] for line in lines if "eval_mean" in line] == [4096 * 49, 4096 * 98]
    assert image.imread(folder / "curve.png").std() > 0
    assert np.mean([line["points_won"] for line in lines[-10:]]) > 1.5 * lines[0]["points_won"]


def test_a_run_is_not_overwritten_unasked(trained, refusal):
    before = (trained[0] / "checkpoint.npz").read_bytes()
    assert "already holds a run" in refusal("train", "sparrow_mahjong", "--out", trained[0])
    assert (trained[0] / "checkpoint.npz").read_bytes() == before


@pytest.mark.parametrize("flags", [(), ("--resume",)])
def test_nothing_of_the_users_is_cleared_away(flags, tmp_path, refusal):
    (tmp_path / "curve.png").write_text("mine")
    assert "curve.png" in refusal("train", "sparrow_mahjong", "--out", tmp_path, *flags)
    assert (tmp_path / "curve.png").read_text() == "mine"


@pytest.mark.parametrize("key", ["start_from", "teacher", "opponent"])
def test_a_run_cannot_replace_an_agent_that_it_needs(trained, key):
    with pytest.raises(ValueError, match=r"checkpoint\.npz is an input"):
        train(replace(TINY, **{key: str(trained[0])}), trained[0], overwrite=True)


def test_divergence_stops_the_run_with_the_last_good_weights(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    config = replace(TINY, learning_rate=1e30, options={"num_players": np.int64(3)})
    with pytest.raises(ValueError, match="diverged"):
        train(config, "~", progress=False)
    assert checkpoint.load(tmp_path / "checkpoint.npz", ENV).steps < TINY.steps


def test_damage_to_a_checkpoint_is_never_silent(trained, tmp_path):
    good = (trained[0] / "checkpoint.npz").read_bytes()
    path, rng = tmp_path / "checkpoint.npz", np.random.default_rng(0)
    weights = checkpoint.load(trained[0] / "checkpoint.npz", ENV).weights
    for data in (b"", b"not a zip", good[: len(good) // 2], good[:-9]):
        path.write_bytes(data)
        with pytest.raises(ValueError, match="damaged"):
            load(tmp_path, ENV)
    for place in [*rng.integers(len(good), size=30), *range(len(good) - 400, len(good), 7)]:
        path.write_bytes(good[:place] + bytes([good[place] ^ 0xFF]) + good[place + 1 :])
        try:
            loaded = checkpoint.load(path, ENV).weights
        except ValueError as error:
            assert str(path) in str(error)
        else:  # a byte that nothing reads, such as a date
            jax.tree.map(np.testing.assert_array_equal, loaded, weights)


def load_edited(run, folder, old, new):
    with (
        zipfile.ZipFile(run / "checkpoint.npz") as good,
        zipfile.ZipFile(folder / "checkpoint.npz", "w") as edited,
    ):
        for name in good.namelist():
            edited.writestr(name, good.read(name).replace(old.encode(), new.encode()))
    return load(folder, ENV)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 2', '"format": 3', "needs a newer mjenv"),
        ('"features": "v2"', '"features": "v9"', "its features, 'v9', need a newer mjenv"),
        ('"env": "sparrow_mahjong"', '"env": "riichi"', "trained for env riichi"),
        ("   64\n", "   32\n", r"is float32\[64, 11\], not float32\[32, 11\]"),
    ],
)
def test_a_mismatched_checkpoint_is_named(trained, tmp_path, old, new, message):
    with pytest.raises(ValueError, match=message):
        load_edited(trained[0], tmp_path, old, new)


def test_a_checkpoint_from_another_version_loads_with_a_warning(trained, tmp_path):
    with pytest.warns(UserWarning, match="trained under v0"):
        agent = load_edited(trained[0], tmp_path, '"version": "v1"', '"version": "v0"')
    jax.tree.map(np.testing.assert_array_equal, agent.weights, load(trained[0], ENV).weights)


def test_a_checkpoint_for_another_table_size_is_named(trained):
    with pytest.raises(ValueError, match=r"observation_shape \(11, 15\), not \(11, 19\)"):
        load(trained[0], mjenv.make("sparrow_mahjong", num_players=4))


def test_a_run_can_start_from_another(trained, tmp_path):
    config = replace(TINY, steps=1, learning_rate=1e-9, start_from=str(trained[0]))
    agent = train(config, tmp_path, progress=False)
    jax.tree.map(partial(np.testing.assert_allclose, atol=1e-6), agent.weights, trained[1].weights)
    for sizes in ((8,), (64, 64)):
        with pytest.raises(ValueError, match=r"has hidden_sizes = \(64,\), not"):
            train(replace(config, hidden_sizes=sizes), tmp_path, overwrite=True)
    assert load(tmp_path, ENV)  # the refusal cost nothing


@pytest.mark.thorough
def test_a_pull_to_the_reference_holds_the_policy_near_it(trained, tmp_path):
    held = replace(TINY, evaluations=0, reference_weight=100, reference_rate=0)
    train(held, tmp_path, progress=False)
    free, pulled = (read_metrics(folder) for folder in (trained[0], tmp_path))
    assert free[-1]["entropy"] < 0.7 * free[0]["entropy"]
    assert pulled[-1]["entropy"] > 0.95 * pulled[0]["entropy"]
    assert 0 < pulled[-1]["reference_kl"] < 0.001


@pytest.mark.thorough
def test_against_a_fixed_opponent_only_the_learner_improves(trained, tmp_path):
    agent = train(replace(TINY, opponent="random", evaluations=0), tmp_path, progress=False)
    report = evaluate(ENV, agent, load("random", ENV), deals=300)
    assert report.mean - report.ci95 > 2
    assert (
        read_metrics(tmp_path)[-1]["points_won"] < 0.9 * read_metrics(trained[0])[-1]["points_won"]
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_config_reads_alike_however_it_was_saved(tmp_path, encoding, line_end):
    lines = ["# caf\xe9", "", "steps = 1e6", "learning_rate = 1", "[options]", "num_players = 4"]
    (tmp_path / "run.toml").write_bytes(line_end.join(lines).encode(encoding))
    expected = Config(steps=1_000_000, learning_rate=1.0, options={"num_players": 4})
    assert Config.from_file(tmp_path / "run.toml") == expected


@pytest.mark.parametrize("path", sorted(Path("configs").glob("*.toml")), ids=str)
def test_shipped_configs_are_valid(path):
    config = Config.from_file(path)
    assert mjenv.make(config.env, **config.options).id in path.name
    if path.stem == config.env:
        assert Config.from_file(path, accelerator=True).tables >= 16 * config.tables


def test_the_keys_for_an_accelerator_count_only_when_asked_for(tmp_path, refusal):
    file, first = tmp_path / "run.toml", "tables = 64\nseed = 5\noptions.num_players = 4\n"
    file.write_text(f"{first}[accelerator]\ntables = 128\noptions.episode = 'match'")
    plain = Config(tables=64, seed=5, options={"num_players": 4})
    assert Config.from_file(file) == plain
    scaled = replace(plain, tables=128, options={"num_players": 4, "episode": "match"})
    assert Config.from_file(file, accelerator=True) == scaled
    for rest, cause in (
        ("", "no keys under [accelerator]"),
        ("accelerator = true", "must be a table"),
        ("[accelerator]\ntabels = 8", "tabels"),
        ("[accelerator]\nteacher = 'py:os:abort'", "a file imports nothing"),
    ):
        file.write_text(first + rest)
        assert cause in refusal("train", file, "--accelerator", "--out", tmp_path / "run")
    assert "config file" in refusal("train", "riichi", "--accelerator", "--out", tmp_path / "run")
