"""Making environments, and what is refused."""

import subprocess
import sys

import jax
import pytest

import mjenv
import mjenv_agents
from tests.games import stacked_wall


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


def test_the_packages_list_their_exports():
    assert dir(mjenv) == sorted(mjenv.__all__) and dir(mjenv_agents) == sorted(mjenv_agents.__all__)


def test_importing_does_not_start_the_backend():
    program = (
        "import mjenv, mjenv_agents; from jax._src import xla_bridge as x;"
        "assert not x.backends_are_initialized();"
        "mjenv.make('sparrow_mahjong'); assert x.backends_are_initialized()"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
