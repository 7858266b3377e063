"""The bots and the shipped weights."""

import json
import re
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import jax
import numpy as np
import pytest
from scipy import stats

import mjenv_agents
from mjenv_agents.training import checkpoint
from tests.support import games
from tests.support.envs import CHINESE, HANDS, over

CONFIGS = Path(__file__).parents[2] / "configs"
SHIPPED = {name: env for name, env in HANDS.items() if name == env.id}
NEW = {name: env for name, env in HANDS.items() if "sparrow" not in env.id}


@over(NEW, thorough=CHINESE)
def test_four_greedy_bots_end_most_hands_in_a_win(env):
    states = [games.final_states(env, seed, bot_share=1) for seed in range(3)]
    outcomes = [jax.vmap(env.outcome)(state) for state in states]
    assert not any(
        (outcome.ending == env.ending_names.index("illegal_action")).any() for outcome in outcomes
    )
    assert np.mean([outcome.winners.any(-1) for outcome in outcomes]) >= 0.7


@pytest.mark.xdist_group("riichi")
@pytest.mark.thorough
def test_careful_deals_in_less_than_greedy():
    env, deal_ins = HANDS["riichi"], {}
    for name in ("greedy", "careful"):
        finals = [games.final_states(env, seed, bot_share=1, first=name) for seed in range(10)]
        deal_ins[name] = np.concatenate([jax.vmap(env.outcome)(s).discarder == 0 for s in finals])
    spared, added = (deal_ins[a] > deal_ins[b] for a, b in permutations(deal_ins))
    assert (
        stats.binomtest(spared.sum(), (spared | added).sum(), alternative="greater").pvalue < 1e-3
    )


@over(SHIPPED, thorough=("sanma", *CHINESE))
def test_the_shipped_weights_come_from_their_recipe_and_win_hands(env):
    file = max(Path(mjenv_agents.__file__).with_name("weights").glob(f"*/{env.id}.npz"))
    saved = checkpoint.load(file, env)
    on_gpu = saved.config.hindsight
    recipe = mjenv_agents.Config.from_file(CONFIGS / f"{env.id}.toml", accelerator=on_gpu)
    keys = [key for key in ("features", "network") if not getattr(recipe, key)]
    keys += ["teacher", "evaluations", "evaluation_deals"] * on_gpu  # as the baselines page says
    stated = {key: getattr(saved.config, key) for key in keys}
    assert saved.config == replace(recipe, precision="float32", **stated)
    assert not recipe.records
    assert saved.steps == recipe.iterations * recipe.steps_per_iteration
    assert file.stat().st_size <= 4_000_000
    finals = [games.final_states(env, seed, bot_share=0, first="ppo") for seed in range(2)]
    assert np.mean([jax.vmap(env.outcome)(state).winners[:, 0] for state in finals]) > 0.3


@pytest.mark.thorough
def test_train_then_lose_to_greedy_in_matches(run, tmp_path):
    (tmp_path / "run.toml").write_text(
        "env = 'suzume_jong'\ntables = 8\nrollout_steps = 8\nsteps = 128\nhidden_sizes = [8, 8]"
    )
    option = ("--option", "episode=match")
    assert run("train", tmp_path / "run.toml", "--out", tmp_path / "run", *option)[0] == 0
    flags = ("--agent", tmp_path / "run", "--deals", 16, *option, "--json")
    report = json.loads(run("eval", "suzume_jong", *flags)[1])
    assert report["hands"] == 16 * 3 * 12
    assert report["mean"] + report["ci95"] < 0 and report["placement"] > 2.5


@over({name: HANDS[name] for name in ("sparrow_mahjong", "suzume_jong")})
def test_sparrows_greedy_adds_no_fractions_so_every_device_agrees(env):
    """Devices round a product alike, but not a sum, a matrix product or a function such as exp."""
    state = jax.eval_shape(env.init, games.keys(0)[0])
    greedy, seen = mjenv_agents.load("greedy", env), (state.observation, state.legal_action_mask)
    program = jax.jit(greedy).lower(*seen, games.keys(0)[0]).as_text()
    on_fractions = set(re.findall(r"stablehlo\.(\w+).*f32>", program))
    assert on_fractions - {"constant", "broadcast_in_dim", "gather"} == {"convert", "multiply"}
