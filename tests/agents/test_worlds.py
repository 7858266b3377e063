"""A policy that reads a world plays wherever an agent does, and never sees the true tiles."""

import json
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import mjenv
import mjenv_agents
from mjenv.records.events import as_seen_by
from mjenv_agents.protocols.mjai_bot import Responder
from mjenv_agents.web.game import Game
from tests.support import games
from tests.support.envs import HANDS, MATCHES
from tests.support.games import assert_same
from tests.support.records import RECORD

ENV = HANDS["sparrow_mahjong"]


def nosy(env):
    """Its move depends on every array that it is given, and on a step of the world."""

    def policy(world, mask, key):
        after = env.step(world, mask.argmax())
        leaves = [x.astype(jnp.uint32).ravel() for x in jax.tree.leaves((world, after.rewards))]
        digest = sum((x * jnp.arange(1, x.size + 1, dtype=jnp.uint32)).sum() for x in leaves)
        is_own = (world.legal_action_mask == mask).all() & (after._step_count > world._step_count)
        choice = jax.random.categorical(jax.random.fold_in(key, digest), jnp.log(mask))
        return jnp.where(is_own, choice, -1)

    policy.inputs = "world"
    return policy


@pytest.mark.xdist_group("sparrow_mahjong")
def test_its_moves_do_not_depend_on_the_hidden_tiles():
    states = games.batched(ENV)[0](games.keys(0))
    others = jax.jit(jax.vmap(ENV.resample))(states, states.current_player, games.keys(1))
    assert (ENV.wall(states) != ENV.wall(others)).any(-1).all()
    play = mjenv.rollout(ENV, nosy(ENV), 40, devices=jax.devices()[:1])
    first, second = (play(each, jax.random.key(2))[1] for each in (states, others))
    assert_same(first.action[0], second.action[0])
    assert first.terminated[:-1].any()
    assert np.take_along_axis(first.legal_action_mask, first.action[..., None], -1).all()


@pytest.mark.thorough
def test_seeing_the_opponents_waits_gains_it_nothing():
    def cautious(state, mask, key):
        def pays(action):
            return ENV.step(state, action).rewards[state.current_player]

        return jnp.where(mask, jax.vmap(pays)(jnp.arange(11)), -9).argmax()

    cautious.inputs = "world"
    report = mjenv_agents.evaluate(ENV, cautious, mjenv_agents.load("greedy", ENV), 100)
    assert report.deal_in_rate > 0.15  # With the true state it would hardly ever deal in.


@pytest.mark.thorough
def test_it_plays_a_match_in_the_browser():
    env = MATCHES["suzume_jong-match"]
    game = Game(env, nosy(env), jax.random.PRNGKey(0))  # It plays a whole hand to warm up.
    assert game.view()


@pytest.mark.thorough
@pytest.mark.xdist_group("riichi")
def test_it_answers_mjai_with_whole_hands_for_the_others(tmp_path):
    env = MATCHES["riichi-match"]

    def counting(world, mask, key):
        sizes = env.observe_hidden(world).reshape(34, 4, 5)[..., :4].sum((0, 2))
        is_whole = (sizes == np.array([14, 13, 13, 13])).all()
        after = env.step(replace(world), mask.argmax())
        return jnp.where(is_whole & ~after.terminated, mask.argmax(), -1)

    counting.inputs = "world"
    (file := tmp_path / "game.mjlog").write_text(RECORD)
    events = [as_seen_by(event, 0) for event in mjenv.Record.load(file).events[:3]]
    assert Responder(env, counting, 0, seed=0).answer(json.dumps(events))["type"] == "dahai"


def test_it_must_be_a_jax_function_and_stay_in_mjenv():
    with pytest.raises(ValueError, match="only a JAX function"):
        mjenv_agents.NumpyAgent(np.argmax, inputs="world")
    with pytest.raises(ValueError, match="needs mjenv"):
        mjenv_agents.export(nosy(ENV), ENV)
