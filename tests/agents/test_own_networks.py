"""Networks of a user's own, and the built-in ones under the same contract."""

import subprocess
import sys
from dataclasses import replace

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import mjenv
from mjenv_agents import Config, evaluate, load, register_network, train
from mjenv_agents.networks import registry
from mjenv_agents.networks.network import NetworkPolicy
from tests.support import games, own
from tests.support.envs import HANDS
from tests.support.games import assert_same
from tests.support.runs import read_metrics

ENV = HANDS["sparrow_mahjong"]
CUE = Config(
    steps=80_000,
    tables=64,
    rollout_steps=24,
    minibatches=2,
    learning_rate=0.03,
    discount=0.0,
    evaluations=0,
    devices=2,
)
OMNIVORE = Config(
    network="omnivore",
    network_options={"width": 6},
    steps=8 * 256,
    tables=16,
    rollout_steps=16,
    minibatches=1,
    evaluations=0,
    devices=2,
    checkpoint_seconds=0,
)
pytestmark = pytest.mark.xdist_group("own networks")


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("network", "least", "most"),
    [("mindful", 0.97, 1), ("forgetful", 0.4, 0.6)],
)
def test_only_a_network_with_memory_learns_to_follow_an_earlier_cue(network, least, most, tmp_path):
    config = replace(CUE, network=network)
    agent = train(config, tmp_path, progress=False, shape_rewards=own.follows_the_cue)

    def keep(before, *rest):
        is_later = before.observation[:, own.OWN_RIVER].any()
        return own.follows_the_cue(before, *rest).sum(), is_later

    play = mjenv.rollout(ENV, agent, 90, keep=keep)
    paid, is_later = play(games.batched(ENV)[0](games.keys(0)), jax.random.key(0))[1]
    print(f"{network} follows the cue in {paid[is_later].mean():.1%} of {is_later.sum()} decisions")
    assert least <= paid[is_later].mean() <= most


@pytest.fixture(scope="module")
def omnivore(tmp_path_factory):
    folder = tmp_path_factory.mktemp("omnivore")
    return folder, train(OMNIVORE, folder, progress=False)


@pytest.mark.thorough
def test_sequences_are_learned_from_as_they_were_played(omnivore):
    # With one minibatch the weights have not moved yet, so any other memory would show as KL.
    lines = read_metrics(omnivore[0])
    assert sum(line["episodes"] for line in lines) > 30
    assert max(abs(line["kl"]) for line in lines) < 1e-6


@pytest.mark.thorough
def test_an_own_network_resumes_with_its_memories_and_loads(omnivore, tmp_path):
    def interrupt(line):
        if line["steps"] == 3 * 256:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(OMNIVORE, tmp_path, progress=False, on_metrics=interrupt)
    train(OMNIVORE, tmp_path, progress=False, resume=True)
    assert_same(load(tmp_path, ENV).weights, omnivore[1].weights)
    assert omnivore[1].initial_memory()["trace"].shape == (6,)


@pytest.mark.thorough
def test_an_own_network_imitates_a_bot_and_records(tmp_path):
    for table in range(games.TABLES):  # The players of these make four moves in five as `greedy`.
        games.saved_game(ENV, table).save(tmp_path / f"{table}.jsonl")
    sources = {
        "teacher": {"teacher": "greedy", "teacher_steps": 25_000},
        "records": {"records": (str(tmp_path),), "record_epochs": 20},
    }
    for name, keys in sources.items():
        train(replace(OMNIVORE, steps=1, **keys), tmp_path / f".{name}", progress=False)
        accuracy = read_metrics(tmp_path / f".{name}")[-2]["held_out_accuracy"]
        assert accuracy > 0.45, name  # Chance is about 0.2.


@pytest.mark.thorough
def test_a_checkpoint_says_what_to_import_and_imports_nothing(omnivore):
    script = f"""
import sys, mjenv.cli
status = mjenv.cli.main(["eval", "sparrow_mahjong", "--agent", {str(omnivore[0])!r}])
assert (status, "tests.support.own" in sys.modules) == (2, False)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "'omnivore' is not registered" in done.stderr
    assert "--import 'tests.support.own'" in done.stderr


def test_an_installed_package_can_offer_a_network(tmp_path, monkeypatch):
    (tmp_path / "theirs-1.dist-info").mkdir()
    points = "[mjenv.networks]\ntheirs = mjenv_agents.networks.perceptrons:Flat\n"
    (tmp_path / "theirs-1.dist-info" / "entry_points.txt").write_text(points)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_FACTORIES", dict(registry._FACTORIES))
    registry._load_installed_networks.cache_clear()
    assert "actions" in registry.Design("theirs").build(ENV).check()["params"]


def module(result, **members):
    """Makes a module that returns `result(twelve numbers, its further arguments)`."""

    @nn.compact
    def call(self, planes, *more, **keywords):
        return result(nn.Dense(12)(planes.ravel()), *more, *keywords.values())

    return type("Faulty", (nn.Module,), {"__call__": call, **members})()


@pytest.mark.parametrize(
    ("faulty", "cause"),
    [
        (module(lambda x: (x, x[0])), r"logits of shape \(12,\), not \(11,\)"),
        (module(lambda x: (x[1:], x)), r"a value of shape \(12,\), not \(\)"),
        (module(lambda x: x[1:]), r"must return \(logits, value\)"),
        (module(lambda x: (x[1:] @ x, x[0])), "fails on one table's inputs .TypeError"),
        (module(lambda x: (x[1:], x[0]), inputs="token"), "did you mean 'tokens'"),
        (
            module(lambda x, memory: (x[1:], x[0], x), initial_memory=lambda _: jnp.zeros(4)),
            r"a memory of shape \(12,\), but its initial_memory is \(4,\)",
        ),
        (
            module(lambda x, hidden: (x[1:] + hidden.sum(), x[0]), critic_inputs="hidden"),
            "lets critic_inputs reach its logits",
        ),
        (len, "not a flax.linen.Module"),
    ],
)
def test_a_network_that_breaks_the_contract_is_named_before_training(faulty, cause, tmp_path):
    register_network("faulty", lambda env: faulty)
    with pytest.raises(ValueError, match=f"'faulty'.*{cause}"):
        train(Config(network="faulty"), tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.thorough
@pytest.mark.parametrize("env_id", ["suzume_jong", "sanma", "singapore"])
def test_every_built_in_network_keeps_the_contract_in_bfloat16(env_id):
    for name in registry._BUILT_IN:
        design = registry.Design(name, {"critic_sees_all": True}, "bfloat16")
        weights = jax.tree.leaves(design.build(HANDS[env_id]).check())
        assert {x.dtype for x in weights} == {np.dtype("float32")}


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("network", "precision"), [("conv_attention", "bfloat16"), ("token_transformer", "float32")]
)
def test_the_networks_with_attention_learn(network, precision, tmp_path):
    small = {"width": 16, "blocks": 1, "heads": 2}
    config = Config(
        **{"network": network, "network_options": small, "precision": precision, "steps": 1},
        **{"teacher": "greedy", "teacher_steps": 12_000, "tables": 32, "rollout_steps": 16},
        **{"minibatches": 8, "evaluations": 0, "devices": 1},
    )
    train(config, tmp_path, progress=False)
    report = evaluate(ENV, load(tmp_path, ENV), load("random", ENV), deals=64)
    assert report.mean - report.ci95 > 0


class Linear(nn.Module):
    inputs = ("planes", "tokens")

    @nn.compact
    def __call__(self, seen):
        planes, tokens = seen
        out = nn.Dense(86)(jnp.concatenate([planes.ravel(), jnp.log1p(tokens.value.clip(0))]))
        return out[1:], out[0]


@pytest.mark.xdist_group("riichi")
def test_an_own_network_that_learned_single_hands_is_blind_in_a_match():
    """There it sees what it would in a single hand."""
    register_network("linear", lambda env: Linear())
    hands, match = HANDS["riichi"], mjenv.make("riichi", episode="match")
    wall = hands.wall(games.lane(games.batched(hands)[0](games.keys(0)), 0))
    later = {"scores": [40000, 9000, 26000, 25000], "passes": 2, "honba": 3}
    states = hands.init_from(wall), hands.init_from(wall, **later)
    weights = registry.Design("linear").build(hands).init_params(jax.random.key(0))

    def chances(env, state, **design):
        policy = NetworkPolicy(weights, registry.Design("linear", **design).build(env))
        seen = state.observation, hands.observe_tokens(state)
        return jax.jit(policy.probabilities)(seen, state.legal_action_mask)

    as_trained = chances(hands, states[0])
    richer = hands.init_from(wall, scores=later["scores"])
    for env, state in ((match, states[1]), (hands, states[1]), (match, richer)):
        np.testing.assert_allclose(chances(env, state), as_trained, atol=1e-6)
    assert_same(chances(hands, richer), chances(hands, richer, sees_match=True))
    assert np.abs(chances(match, states[1], sees_match=True) - as_trained).max() > 1e-3
