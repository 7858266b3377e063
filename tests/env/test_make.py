"""Making environments, and what is refused."""

import subprocess
import sys
from importlib.metadata import version

import jax
import numpy as np
import pytest

import mjenv
import mjenv_agents
from tests.support.envs import HANDS, over
from tests.support.games import batched, keys
from tests.support.scenes import stacked_wall


@pytest.mark.parametrize(
    ("env_id", "options", "message"),
    [
        ("sparow_mahjong", {}, "unknown environment 'sparow_mahjong'.*'sparrow_mahjong'"),
        ("go", {}, "choose from sparrow_mahjong"),
        ("sparrow_mahjong", {"num_player": 4}, "did you mean 'num_players'"),
        ("sparrow_mahjong", {"preset": "pgx_v2"}, "did you mean 'pgx_v1'"),
        ("sparrow_mahjong", {"num_players": 7}, "2 to 6, not 7"),
        ("sparrow_mahjong", {"num_players": "3"}, "whole number, not '3'"),
        ("sparrow_mahjong", {"num_players": True}, "whole number, not True"),
        ("sparrow_mahjong", {"episode": "match"}, "has no matches"),
        ("sparrow_mahjong", {"num_players": 10**400}, "too large"),
        ("sparrow_mahjong", {"reward": "placement"}, "needs episode='match'"),
        ("sparrow_mahjong", {"preset": "pgx_v1", "num_players": 4}, "must be 3"),
    ],
)
def test_mistakes_are_named(env_id, options, message):
    with pytest.raises(ValueError, match=message):
        mjenv.make(env_id, **options)


def test_a_wall_must_hold_exactly_the_games_tiles():
    env = mjenv.make("sparrow_mahjong")
    wall = stacked_wall(env, ["1s"])
    with pytest.raises(ValueError, match="44 tiles, not 43"):
        env.init_from(wall[1:])
    with pytest.raises(ValueError, match="no player 3"):
        env.init_from(wall, dealer=3)
    with pytest.raises(ValueError, match="passes must not be negative"):
        env.init_from(wall, passes=-1)
    assert env.wall(env.init_from(wall.tolist())).tolist() == wall.tolist()
    wall[0] = 1
    with pytest.raises(ValueError, match="2 of 1s, not 3"):
        env.init_from(wall)


def test_misuse_of_step_is_named():
    env, key = mjenv.make("sparrow_mahjong"), jax.random.key(0)
    state = env.init(key)
    with pytest.raises(ValueError, match="other rules"):
        mjenv.make("sparrow_mahjong", num_players=4).step(state, 0)
    other = mjenv.make("sparrow_mahjong", num_players=4)
    with pytest.raises(ValueError, match="other rules"):
        mjenv.auto_reset(other.step, other.init)(state, 0, key)
    with pytest.raises(ValueError, match="no player 3"):
        env.observe(state, 3)
    with pytest.raises(ValueError, match="vmap"):
        env.step(state, jax.numpy.zeros(2, int))
    with pytest.raises(ValueError, match="needs a key"):
        mjenv.auto_reset(env.step, env.init)(state, 0)


@over({name: HANDS[name] for name in ("sparrow_mahjong", "pgx_v1")})
def test_a_batch_without_vmap_is_refused_by_name(env):
    states, key, single = batched(env)[0](keys(0)), keys(0)[0], mjenv.SingleAgentEnv(env, print)
    seen = states.observation, states.legal_action_mask, key
    for call in (
        lambda: env.init(keys(0)),
        lambda: env.init(jax.random.split(jax.random.key(0))),
        lambda: env.step(states, 0),
        lambda: env.observe(states, 0),
        lambda: env.observe_hidden(states, 0),
        lambda: env.observe_tokens(states, 0),
        lambda: env.outcome(states),
        lambda: env.resample(states, 0, key),
        lambda: mjenv.auto_reset(env.step, env.init)(states, 0, key),
        lambda: single.step(states, 0),
        lambda: mjenv_agents.prospects(env, states.observation),
        lambda: mjenv_agents.load("greedy", env)(*seen),
        lambda: mjenv_agents.load("ppo", env)(*seen),
    ):
        with pytest.raises(ValueError, match="vmap"):
            call()
    for read in (env.scores, env.dealer, env.wall):  # These take a batch as it is.
        np.testing.assert_array_equal(read(states), jax.vmap(read)(states))


@over({name: HANDS[name] for name in ("sparrow_mahjong", "pgx_v1")})
def test_an_action_is_never_cut_or_wrapped_into_a_legal_one(env):
    state = env.init(keys(0)[0])
    legal = int(state.legal_action_mask.argmax())

    def is_illegal(action):
        return env.ending_names[env.outcome(env.step(state, action)).ending] == "illegal_action"

    fractions = legal + 0.7, jax.numpy.float32(legal + 0.5), float("nan")
    large = np.int64(2**32 + legal), 2**64 + legal, jax.numpy.uint32(2**32 - 11 + legal)
    assert all(map(is_illegal, (*fractions, *large)))
    assert not any(map(is_illegal, (float(legal), np.int64(legal), jax.numpy.uint8(legal))))
    with pytest.raises(ValueError, match="an action is a number"):
        env.step(state, "discard 1s")


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ({"scores": [2**32 + 5, 1, 0, 0]}, "scores must be whole"),
        ({"scores": np.array([2**32 + 5, 1, 0, 0])}, "scores must be whole"),
        ({"scores": [0.5, 1, 0, 0]}, "scores must be whole"),
        ({"passes": 2**32}, "passes must be whole"),
        ({"honba": 2**30}, "honba must be whole, from 0 to 1,000,000"),
        ({"dealer": 1.5}, "no player 1.5"),
    ],
)
def test_a_start_is_never_cut_or_wrapped(start, message):
    with pytest.raises(ValueError, match=message):
        HANDS["riichi"].init_from(stacked_wall(HANDS["riichi"], []), **start)


def test_the_version_is_that_of_the_installed_package(run):
    assert mjenv.__version__ == version("mjenv") == run("--version")[1].split()[1]


def test_the_packages_list_their_exports():
    assert dir(mjenv) == sorted(mjenv.__all__) and dir(mjenv_agents) == sorted(mjenv_agents.__all__)


def test_importing_does_not_start_the_backend():
    program = (
        "import mjenv, mjenv_agents; from jax._src import xla_bridge as x;"
        "assert not x.backends_are_initialized();"
        "mjenv.make('sparrow_mahjong'); assert x.backends_are_initialized()"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
