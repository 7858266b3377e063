"""The ways of doing rare work: the same games, few overflows, and the real compilers' counts."""

import json
import os
import subprocess
import sys
from functools import partial
from itertools import islice
from pathlib import Path

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mjenv
import mjenv_agents
from mjenv import _ways
from mjenv._arrays import row
from mjenv._fast.batched import Batched
from mjenv._fast.programs import trace
from mjenv._fast.usual_path import UsualPath
from mjenv._ops import for_marked, fused, rarely, short_loop
from mjenv._rarely import line_up
from mjenv.env import episode
from tests.support.envs import HANDS, over
from tests.support.games import assert_same

CEILINGS = json.loads((Path(__file__).parents[1] / "stored" / "accelerators.json").read_text())


@settings(max_examples=15)
@given(st.integers(0, 999), st.floats(0, 1), st.sampled_from([1, 40, 3000]), st.booleans())
def test_the_queue_holds_the_first_tables_in_need(seed, share, length, on_gpu):
    needed = np.random.default_rng(seed).random(3000) < share
    queue = jax.jit(line_up, static_argnums=(1, 2))(needed, length, on_gpu)[1].tolist()
    first = np.flatnonzero(needed)[:length].tolist()
    assert queue[: len(first)] == first and min(queue[len(first) :], default=3000) >= 3000


def toy_step(table):
    """Halves the even numbers until they are odd, and squares the chosen ones of a row."""

    def halve(table):
        odd = short_loop(lambda x: x % 2 == 0, lambda x: x // 2, table["number"], usually=2)
        squared = for_marked(table["row"] > 5, lambda n: row(table["row"], n) ** 2, table["row"])
        return {"number": odd, "row": squared}

    return rarely(halve, table["number"] % 2 == 0, table, one_in=50)


@pytest.mark.parametrize("way", _ways.WAYS, indirect=True)
def test_tables_that_overflow_are_played_again(way):
    rng = np.random.default_rng(0)
    numbers, rows = (
        rng.integers(1, 999, 200, np.int32),
        rng.integers(9, size=(200, 3), dtype=np.int32),
    )
    found = jax.jit(jax.vmap(lambda table: fused(toy_step, table)))(
        {"number": numbers, "row": rows}
    )
    is_squared = (numbers[:, None] % 2 == 0) & (rows > 5)
    assert_same(found, {"number": numbers // (numbers & -numbers), "row": rows ** (1 + is_squared)})


@pytest.mark.parametrize(("tables", "has_overflow"), [(16384, True), (262144, False)])
def test_a_gpu_runs_a_large_batch_by_the_loop(tables, has_overflow):
    table = {"number": np.zeros(tables, np.int32), "row": np.zeros((tables, 3), np.int32)}
    traced = jax.jit(jax.vmap(lambda table: fused(toy_step, table))).trace(table)
    program = traced.lower(lowering_platforms=("cuda",)).as_text(debug_info=True)
    assert ("overflow/while" in program) == has_overflow


def test_an_unknown_way_is_named():
    command, variables = (sys.executable, "-c", "import mjenv._ways"), {_ways.WAY: "chunks"}
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert "MJENV_RARE_WORK 'chunks': did you mean 'chunk'" in done.stderr


OVERFLOW_CHECKS = {}  # by env and size, so that both agents share the compiled one


def overflows(program, tables, *operands):
    path = UsualPath(tables, uses_cells=False)
    path.run(program, [Batched(tables, whole=x) for x in operands])
    return path.overflows.any()


def overflowing_steps(env, agent, tables=16384):
    """Yields whether any table overflows on a step, for batches drawn from long play."""
    policy, bare = (
        mjenv_agents.load(agent, env),
        lambda state: episode._without(state, *episode._SHOWN),
    )
    play = mjenv.rollout(
        env, policy, 500, keep=lambda s, a, _: (bare(s), a), devices=jax.devices()[:1]
    )
    first = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.key(0), 128))
    states, actions = jax.device_get(play(play(first, jax.random.key(1))[0], jax.random.key(2))[1])
    leaves = jax.tree.leaves((states.replace(terminated=states.truncated), actions))
    if (env, tables) not in OVERFLOW_CHECKS:
        one_table = jax.tree.map(lambda x: x[0, 0], (states, actions))
        program = trace(episode._advance, *one_table, jax.random.PRNGKey(0))[0]
        optimised = {"xla_backend_optimization_level": 2}
        OVERFLOW_CHECKS[env, tables] = jax.jit(
            partial(overflows, program, tables), compiler_options=optimised
        )
    rng = np.random.default_rng(0)
    while True:
        chosen = rng.integers(500 * 128, size=tables)
        keys = rng.integers(2**32, size=(tables, 2), dtype=np.uint32)
        batch = (x.reshape(-1, *x.shape[2:])[chosen] for x in leaves)
        yield bool(OVERFLOW_CHECKS[env, tables](*batch, keys))


@pytest.mark.thorough
@pytest.mark.parametrize("agent", ["random", "greedy"])
@over({name: HANDS[name] for name in ("sparrow_mahjong", "riichi", "singapore")})
def test_the_overflow_loop_turns_on_under_one_step_in_a_hundred(env, agent):
    steps = overflowing_steps(env, agent)
    seen = list(islice(steps, 100))
    if any(seen):  # A hundred steps cannot tell a rate of 0.5% from one of 2%.
        seen += islice(steps, 400)
    print(f"{env.id}, {agent}: {sum(seen)} of {len(seen)} steps")
    assert np.mean(seen) < 0.01


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("chip", "name"),
    [
        # libtpu serves one process at a time.
        pytest.param(chip, name, marks=pytest.mark.xdist_group(chip))
        for chip, games in CEILINGS.items()
        for name in games
    ],
)
def test_no_count_of_the_real_compilers_has_grown(chip, name):
    if not os.environ.get("MJENV_COMPILERS"):
        pytest.skip("MJENV_COMPILERS does not name the folder that `make compiler-h100` fills")
    if chip == "v5e" and not Path(os.environ["MJENV_COMPILERS"], chip, "libtpu").exists():
        pytest.skip("libtpu is not installed: run `make compiler-v5e`")
    variables = os.environ | {"PYTHONPATH": f"{os.environ['MJENV_COMPILERS']}/{chip}"}
    what = ("--recipe", f"configs/{name}", "--accelerator") if name.endswith(".toml") else (name,)
    command = sys.executable, "-m", "mjenv", "bench", *what, "--compile-for", chip, "--json"
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    [found] = json.loads(done.stdout)["estimates"]
    print(found)
    assert found["fits"] and found["kernels"] > 30
    assert {
        key: found[key] for key, most in CEILINGS[chip][name].items() if found[key] > most
    } == {}
