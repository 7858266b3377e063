"""New numbers reuse a compiled program, and a function that may have changed does not."""

import logging

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import NamedSharding, PartitionSpec
from jax.tree_util import Partial

import mjenv
import mjenv.gymnasium
import mjenv_agents
from mjenv._devices.sharding import mesh_of

pytestmark = [pytest.mark.thorough, pytest.mark.xdist_group("sparrow_mahjong")]

GAME = "sparrow_mahjong"
LOW_FIRST, HIGH_FIRST = -np.arange(11, dtype=np.float32), np.arange(11, dtype=np.float32)


@pytest.fixture
def compilations(caplog):
    """Gives a function that tells what has been compiled since it was last called."""

    def since():
        found = [line for line in caplog.messages if line.startswith("Compiling")]
        caplog.clear()
        return found

    with jax.log_compiles(), caplog.at_level(logging.WARNING):
        yield since


def by_preference(preferences, observation, mask, key):
    return jnp.where(mask, preferences, -jnp.inf).argmax()


def mean_of(agent, seed=0):
    env = mjenv.make(GAME)
    return mjenv_agents.evaluate(env, agent, mjenv_agents.load("greedy", env), 60, seed).mean


def test_evaluate_takes_new_weights_of_ones_own(compilations):
    low = mean_of(Partial(by_preference, LOW_FIRST))
    assert compilations()
    high = mean_of(Partial(by_preference, HIGH_FIRST))
    mean_of(Partial(by_preference, HIGH_FIRST), seed=1)
    assert not compilations() and low != high

    preferences = [LOW_FIRST]

    def closure(*seen):
        return by_preference(preferences[0], *seen)

    assert mean_of(closure) == low
    preferences[0] = HIGH_FIRST
    assert mean_of(closure) == high


def test_evaluate_takes_a_network_that_was_loaded_again(compilations):
    first, second = (mjenv_agents.load("ppo", mjenv.make(GAME)) for _ in range(2))
    second = second.replace(weights=jax.tree.map(np.negative, second.weights))
    trained = mean_of(first)
    compilations()
    assert mean_of(second) < trained and not compilations()


def test_a_rollout_takes_weights_wherever_they_are(compilations):
    env, key = mjenv.make(GAME), jax.random.key(0)
    play = mjenv.rollout(env, lambda seen, mask, key, w: by_preference(w, seen, mask, key), 1)
    states, _ = play(jax.jit(jax.vmap(env.init))(jax.random.split(key, 6)), key, LOW_FIRST)
    assert compilations()
    for place in (jax.devices()[1], NamedSharding(mesh_of(jax.devices()), PartitionSpec())):
        states, _ = play(states, key, jax.device_put(HIGH_FIRST, place))
    assert not compilations()


@pytest.mark.parametrize("opponent", ["greedy", "ppo"])
@pytest.mark.parametrize("tables", [None, 5])
def test_a_second_gymnasium_env_compiles_nothing(opponent, tables, compilations):
    def play():
        name = f"mjenv/{GAME}"
        if tables:
            env = gymnasium.make_vec(name, tables, opponent=opponent)
        else:
            env = gymnasium.make(name, opponent=opponent)
        env.step(env.reset(seed=0)[1]["action_mask"].argmax(-1))

    play()
    assert compilations()
    play()
    assert not compilations()


def test_a_single_agent_env_sees_the_weights_that_its_opponent_reads_now():
    env, preferences = mjenv.make(GAME), [LOW_FIRST]

    def closure(*seen):
        return by_preference(preferences[0], *seen)

    def seen():
        envs = mjenv.to_gymnasium_vector(env, closure, 5)
        return envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(-1))[0]

    before, preferences[0] = seen(), HIGH_FIRST
    assert (seen() != before).any()


def test_a_rollout_of_another_agent_of_the_same_shape_compiles_nothing(compilations):
    env, key = mjenv.make(GAME), jax.random.key(0)
    states = jax.jit(jax.vmap(env.init))(jax.random.split(key, 6))
    low = mjenv.rollout(env, Partial(by_preference, LOW_FIRST), 1)(states, key)[1]
    assert compilations()
    high = mjenv.rollout(env, Partial(by_preference, HIGH_FIRST), 1)(states, key)[1]
    assert not compilations()
    masks = np.asarray(low.legal_action_mask[0])
    assert (np.asarray(low.action)[0] == masks.argmax(-1)).all()
    assert (np.asarray(high.action)[0] == 10 - masks[:, ::-1].argmax(-1)).all()


def test_evaluate_takes_another_numpy_agent(compilations):
    low = mean_of(mjenv_agents.NumpyAgent(lambda _, masks: masks.argmax(-1)))
    compilations()
    high = mean_of(mjenv_agents.NumpyAgent(lambda _, masks: 10 - masks[:, ::-1].argmax(-1)))
    assert not compilations()
    assert (low, high) == tuple(mean_of(Partial(by_preference, x)) for x in (LOW_FIRST, HIGH_FIRST))


def test_training_takes_another_rate_seed_and_length(compilations, tmp_path):
    def train(name, **numbers):
        config = mjenv_agents.Config(tables=8, rollout_steps=8, minibatches=2, **numbers)
        lines = []
        mjenv_agents.train(config, tmp_path / name, progress=False, on_metrics=lines.append)
        return lines

    train("first", steps=64)
    assert compilations()
    lines = train("second", steps=192, seed=1, learning_rate=1e-9, gae_lambda=0.9)
    assert not compilations()
    assert len(lines) == 3 and max(line["kl"] for line in lines) < 1e-6
