"""Gymnasium's vector env and ids, and pgx's API."""

import subprocess
import sys
from xml.etree import ElementTree

import gymnasium
import jax
import numpy as np
import pgx as real_pgx
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.wrappers.vector import RecordEpisodeStatistics

import mjenv
import mjenv.gymnasium
import mjenv.pgx as pgx
import mjenv_agents
from tests.support import games, own
from tests.support.envs import HANDS
from tests.support.games import assert_same

pytestmark = pytest.mark.xdist_group("sparrow_mahjong")

SPARROW, TABLES = HANDS["sparrow_mahjong"], 70  # more than the vector env serves at once
RANDOM = mjenv_agents.load("random", SPARROW)


@pytest.mark.parametrize("mode", [AutoresetMode.SAME_STEP, AutoresetMode.NEXT_STEP])
def test_the_vector_env_is_gymnasiums_own_over_single_envs(mode):
    ours = mjenv.to_gymnasium_vector(SPARROW, RANDOM, TABLES, autoreset_mode=mode)
    assert isinstance(ours, VectorEnv) and ours.metadata["autoreset_mode"] is mode
    singles = [lambda: mjenv.to_gymnasium(SPARROW, RANDOM)] * TABLES
    theirs = SyncVectorEnv(singles, autoreset_mode=mode)
    ours = RecordEpisodeStatistics(ours)
    (seen, info), expected = ours.reset(seed=5), theirs.reset(seed=5)
    assert_same((seen, info), expected)
    is_first, is_due = np.ones(TABLES, bool), np.zeros(TABLES, bool)
    for _ in range(25):
        seen, rewards, ended, cut, info = ours.step(info["action_mask"].argmax(-1))
        expected = theirs.step(expected[-1]["action_mask"].argmax(-1))
        assert seen in ours.observation_space and not cut.any()
        assert_same(ended[is_first], expected[2][is_first])
        np.testing.assert_allclose(rewards[is_first], expected[1][is_first])
        is_same = is_first & ~ended if mode == AutoresetMode.SAME_STEP else is_first
        assert_same(seen[is_same], expected[0][is_same])
        for table in np.flatnonzero(is_first & ~is_same):
            assert_same(info["final_obs"][table], expected[-1]["final_obs"][table])
        assert not (rewards[is_due].any() or ended[is_due].any())
        is_first, is_due = is_first & ~ended, ended & (mode == AutoresetMode.NEXT_STEP)
    assert ours.episode_count > TABLES and not is_first.any()
    before = seen
    seen, _ = ours.unwrapped.reset(options={"reset_mask": np.arange(TABLES) == 2})
    assert (seen != before).any((1, 2)).tolist() == [table == 2 for table in range(TABLES)]
    with pytest.raises(ValueError, match=f"{TABLES} whole numbers"):
        ours.step([0])


@pytest.mark.thorough
def test_the_vector_env_keeps_each_opponents_memory_through_resets():
    def seen(opponent):
        envs = mjenv.to_gymnasium_vector(SPARROW, opponent, TABLES)
        found = [envs.reset(seed=1)]
        for _ in range(12):
            found.append(envs.step(found[-1][-1]["action_mask"].argmax(-1)))
        assert any(step[2].any() for step in found[1:-3])
        return [step[:-1] for step in found]

    assert_same(seen(own.by_memory(SPARROW)), seen(own.by_tokens(SPARROW)))


def test_every_game_has_an_id_and_needs_a_reset():
    assert {f"mjenv/{name}" for name in HANDS if name != "pgx_v1"} <= gymnasium.registry.keys()
    many = gymnasium.make_vec("mjenv/suzume_jong", 3, opponent="random", num_players=4)
    one = gymnasium.make("mjenv/riichi").unwrapped
    assert (many.num_envs, type(many).__name__, one.action_space.n) == (3, "GymVectorEnv", 85)
    for env in (many, one, mjenv.to_pettingzoo(SPARROW)):
        with pytest.raises(ResetNeeded):
            env.step(0)


@pytest.mark.thorough
def test_forked_workers_are_refused_and_do_not_hang():
    code = """
import gymnasium, mjenv.gymnasium
gymnasium.make_vec("mjenv/sparrow_mahjong", 2, "async", {"context": "fork"}, opponent="ppo").reset()
"""
    found = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, timeout=200
    )
    assert "to_gymnasium_vector" in found.stderr and 'context="spawn"' in found.stderr


FORKS = """
import multiprocessing, sys, mjenv

def child():
    mjenv.to_gymnasium(mjenv.make("sparrow_mahjong"), lambda seen, mask, key: mask.argmax()).reset()

if __name__ == "__main__":
    mjenv.make("sparrow_mahjong")
    process = multiprocessing.get_context(sys.argv[1]).Process(target=child, daemon=True)
    process.start()
    process.join(100)
    sys.exit(process.exitcode != 0)
"""


@pytest.mark.thorough
@pytest.mark.parametrize(("method", "is_refused"), [("fork", True), ("forkserver", False)])
def test_a_child_that_is_the_first_to_wrap_an_env(method, is_refused, tmp_path):
    (script := tmp_path / "script.py").write_text(FORKS)
    found = subprocess.run([sys.executable, script, method], capture_output=True, text=True)
    assert (found.returncode, "was forked" in found.stderr) == (is_refused, is_refused)


def test_a_gymnasium_that_miscounts_returns_is_refused(monkeypatch):
    monkeypatch.setattr("importlib.metadata.version", lambda _: "1.2.3")
    with pytest.raises(ImportError, match=r"gymnasium>=1\.4"):
        mjenv.to_gymnasium_vector(SPARROW, RANDOM, TABLES)


def test_a_table_is_drawn_as_pixels():
    env = gymnasium.make("mjenv/sparrow_mahjong", opponent="random", render_mode="rgb_array")
    frames = [env.render() for seed in range(2) if env.reset(seed=seed)]
    assert {(x.shape, x.dtype.name) for x in frames} == {((480, 960, 3), "uint8")}
    assert (frames[0] != frames[1]).any()


def test_self_play_shows_every_seat_and_pays_every_player():
    tables, rng = mjenv.to_self_play(SPARROW, games.TABLES), np.random.default_rng(0)
    with pytest.raises(ValueError, match="reset"):
        tables.step(np.zeros(games.TABLES, int))
    turn = first = tables.reset(seed=3)
    step, ended, paid = games.batched(SPARROW)[1], 0, 0
    for _ in range(40):
        before, actions = tables.state, games.random_actions(rng, turn.legal_action_mask)
        assert_same(turn[:3], (before.observation, before.legal_action_mask, before.current_player))
        turn = tables.step(actions)
        after = games.on_host(step(before.replace(terminated=before.truncated), actions))
        assert_same((turn.rewards, turn.terminated), (after.rewards, after.terminated))
        assert_same(turn.observation[~turn.terminated], after.observation[~turn.terminated])
        assert not turn.observation[turn.terminated, :, 6:].any()  # Nobody has discarded.
        ended, paid = ended + turn.terminated.sum(), paid + abs(turn.rewards).sum()
    assert ended >= games.TABLES and paid > 0
    assert_same(tables.reset(seed=3), first)
    assert all(x.flags.writeable for x in turn)
    turn.observation[:] = False
    assert (tables.reset().observation != first.observation).any()


@pytest.mark.parametrize("env_id", ["tic_tac_toe", "sparrow_mahjong"])
def test_a_pgx_program_plays_the_games_of_both(env_id, tmp_path):
    env = pgx.make(env_id)
    assert isinstance(env, pgx.Env) and env_id in pgx.available_envs()
    pgx.api_test(env, 1)
    step = jax.jit(jax.vmap(pgx.experimental.auto_reset(env.step, env.init)))
    keys = jax.random.split(jax.random.key(0), 4)
    states = [jax.jit(jax.vmap(env.init))(keys)]
    actions = pgx.experimental.act_randomly(keys[0], states[0].legal_action_mask)
    states.append(step(states[0], actions, keys))
    pgx.save_svg(states[0], tmp_path / "small.svg")
    pgx.set_visualization_config(scale=2)
    pgx.save_svg_animation(states, tmp_path / "large.svg")
    pgx.set_visualization_config()
    small, large = (ElementTree.parse(tmp_path / f"{x}.svg").getroot() for x in ("small", "large"))
    assert float(large.get("width")) == 2 * float(small.get("width"))
    assert "riichi" not in real_pgx.available_envs() and pgx.__version__ == real_pgx.__version__
    assert not isinstance(real_pgx.make(env_id), mjenv.Env)


def test_the_baseline_model_is_the_shipped_agent():
    state = jax.vmap(SPARROW.init)(jax.random.split(jax.random.key(0), 4))
    logits, values = jax.jit(pgx.make_baseline_model("sparrow_mahjong_v0"))(state.observation)
    rate = jax.jit(jax.vmap(mjenv_agents.load("ppo", SPARROW).probabilities))
    masked = jax.nn.softmax(logits, where=state.legal_action_mask)
    np.testing.assert_allclose(masked, rate(state.observation, state.legal_action_mask), atol=1e-4)
    assert values.shape == (4,)
    with pytest.raises(ValueError, match="riichi_v0"):
        pgx.make_baseline_model("richi_v0")


@pytest.mark.thorough
@pytest.mark.parametrize("env_id", [name for name in mjenv.available_envs() if name != SPARROW.id])
def test_the_baseline_value_foretells_the_returns_of_new_games(env_id):
    env, model, rows = (
        HANDS[env_id],
        jax.jit(
            pgx.make_baseline_model(env_id), compiler_options={"xla_backend_optimization_level": 3}
        ),
        [],
    )
    init, step = games.batched(env)
    for seed in range(10, 26):
        state, values, players, rewards = init(games.keys(seed)), [], [], []
        while not state.terminated.all():
            logits, value = model(state.observation)
            values.append(np.where(state.terminated, np.nan, value))
            players.append(state.current_player)
            state = step(
                state,
                np.where(state.legal_action_mask, logits, -np.inf).argmax(-1).astype(np.int32),
            )
            rewards.append(state.rewards)
        to_come = np.cumsum(rewards[::-1], 0)[::-1]
        rows.append([values, np.take_along_axis(to_come, np.array(players)[..., None], -1)[..., 0]])
    values, returns = np.concatenate(rows, 1)
    values, returns = (x[~np.isnan(values)] for x in (values, returns))
    explained, slope = (
        1 - np.mean((returns - values) ** 2) / returns.var(),
        np.polyfit(values, returns, 1)[0],
    )
    print(env_id, explained, slope)
    assert explained > 0.03 and 0.7 < slope < 1.3
