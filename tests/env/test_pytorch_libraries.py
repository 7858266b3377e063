"""The libraries on PyTorch train on the wrappers, by the very lines that the manual gives."""

import importlib.util
import os
import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import mjenv
import mjenv_agents
from tests.support.games import assert_same

ROOT = Path(__file__).parents[2]
IS_MISSING = not (os.environ.get("MJENV_PYTORCH") or importlib.util.find_spec("sb3_contrib"))
pytestmark = [
    pytest.mark.thorough,
    pytest.mark.xdist_group("pytorch"),
    pytest.mark.skipif(IS_MISSING, reason="run `make pytorch`"),
]

ENV = mjenv.make("sparrow_mahjong")
RANDOM = mjenv_agents.load("random", ENV)


def run_from_the_manual(word):
    page = (ROOT / "docs/simulate/wrappers.md").read_text()
    blocks = re.findall(r"```py\n(.*?)```", page, re.DOTALL)
    [code], names = [block for block in blocks if word in block], {}
    exec(code, names)
    return names


def test_maskable_ppo_learns_on_our_vec_env():
    model = run_from_the_manual("MaskablePPO")["model"]

    def choose(observations, masks):
        return model.predict(observations, action_masks=masks, deterministic=True)[0]

    report = mjenv_agents.evaluate(ENV, mjenv_agents.NumpyAgent(choose), RANDOM, 1000)
    assert report.mean > report.ci95


def test_our_vec_env_is_stable_baselines_own_over_single_envs():
    from stable_baselines3.common.env_util import make_vec_env

    importlib.import_module("mjenv.gymnasium")
    theirs = make_vec_env("mjenv/sparrow_mahjong", 5, seed=3, env_kwargs={"opponent": "random"})
    ours, is_first = mjenv.to_sb3(ENV, RANDOM, 5), np.ones(5, bool)
    ours.seed(3)
    assert_same(ours.reset(), theirs.reset())
    while is_first.any():
        masks = [np.stack(each.env_method("action_masks")) for each in (ours, theirs)]
        found, wanted = ours.step(masks[0].argmax(-1)), theirs.step(masks[1].argmax(-1))
        assert_same(*([x[is_first] for x in each[1:3]] for each in (found, wanted)))
        for table in np.flatnonzero(is_first & found[2]):
            assert_same(*(each[3][table]["terminal_observation"] for each in (found, wanted)))
        is_first &= ~found[2]
        assert_same(found[0][is_first], wanted[0][is_first])
    assert theirs.render().ndim == 3


def test_torchrl_trains_on_the_vector_env():
    names = run_from_the_manual("torchrl")
    batch, (weights, _) = names["batch"], names["actor"].parameters()
    assert batch["action_mask"].gather(-1, batch["action"][..., None]).all()
    assert batch["next", "done"].any() and batch["next", "reward"].abs().sum() > 0
    assert weights.grad.abs().sum() > 0


def test_torchrl_wraps_one_table():
    from torchrl.envs import GymWrapper, check_env_specs

    check_env_specs(GymWrapper(mjenv.to_gymnasium(ENV, RANDOM), categorical_action_encoding=True))


def test_the_examples_learn():
    history = runpy.run_path(ROOT / "examples/torch_ppo.py")["main"](updates=20)
    assert np.mean(history[-4:]) > np.mean(history[:4]) + 0.5
    main = runpy.run_path(ROOT / "examples/torch_fine_tuning.py")["main"]
    cloned, fine_tuned = main(games=1024, epochs=3, updates=40)
    assert -1.5 < cloned < fine_tuned  # `random` loses about 2.5 points a hand to `greedy`.
