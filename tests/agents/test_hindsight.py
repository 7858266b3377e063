"""Hindsight, Muon and the residual network, which the recipes of the four-set games share."""

from dataclasses import replace
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import mjenv
from mjenv_agents import Config, load, train
from mjenv_agents.networks.network import Output
from mjenv_agents.training.decisions import Decisions
from mjenv_agents.training.hindsight import fate
from mjenv_agents.training.losses import Minibatch, Scale, loss
from mjenv_agents.training.optimiser import Optimiser
from mjenv_agents.training.schedule import hyperparameters_at
from tests.support import games
from tests.support.envs import HANDS
from tests.support.runs import read_metrics

RECIPE = Config(
    env="two_player",
    steps=160_000,
    network="residual",
    hidden_sizes=(16, 16, 32),
    critic_sees_all=True,
    hindsight=True,
    optimiser="muon",
    tables=128,
    rollout_steps=32,
    minibatches=2,
    learned_share=0.5,
    evaluations=0,
)


def policy_gradient(logits, action, advantage, luck):
    """Of one decision's loss, at the policy that made it."""
    hyper = hyperparameters_at(Config(entropy_weight=0, value_weight=0), 0)
    decision = Decisions(action, jax.nn.log_softmax(logits)[action], None, None, 0.0)
    part = Minibatch(None, decision, advantage, jnp.float32(1), luck)

    def total(x):
        return loss(Output(jax.nn.log_softmax(x), 0.0, None), None, part, Scale(1, 0, 1), hyper)[0]

    return jax.grad(total)(logits)


@pytest.mark.parametrize("seed", range(3))
def test_any_luck_keeps_the_mean_gradient_and_the_true_luck_leaves_no_noise(seed):
    logits, advantages, wrong = jax.random.normal(jax.random.key(seed), (3, 5))
    chances = np.asarray(jax.nn.softmax(logits))
    exact = -chances * (advantages - chances @ advantages)  # the policy gradient theorem
    of_each_action = jax.jit(jax.vmap(partial(policy_gradient, logits), (0, 0, None)))
    noisy, quiet = (of_each_action(jnp.arange(5), advantages, x) for x in (wrong, advantages))
    np.testing.assert_allclose(chances @ noisy, exact, atol=1e-6)
    assert np.abs(noisy - exact).max() > 0.1
    np.testing.assert_allclose(quiet, np.broadcast_to(exact, (5, 5)), atol=1e-6)


@pytest.mark.xdist_group("riichi")
@pytest.mark.thorough
def test_a_win_that_hindsight_foresees_comes_about():
    """Where the next player draws, their winning tile is the one that lets them win."""
    env = HANDS["riichi"]
    (init, step), greedy = games.batched(env), games.batched_policy(env, "greedy")
    fates, keys = jax.jit(jax.vmap(partial(fate, env))), games.keys(0)
    state, win, wins = init(keys), env.action_names.index("win"), 0
    completes_next_hand = 4  # after the three facts of the drawer, and the observer's own waits
    for _ in range(70):
        action = greedy(state.observation, state.legal_action_mask, keys)
        before, state = state, step(state, action)
        drawn = state.observation[:, :, env.plane_names.index("drawn")].any(-1)
        discards = np.array([name.startswith("discard") for name in env.action_names])[action]
        draws_next = discards & drawn & ~before.terminated & ~state.terminated
        can_win = draws_next & state.legal_action_mask[:, win]
        foreseen = fates(before).draws[:, 1, completes_next_hand]
        assert foreseen[can_win].all()
        assert foreseen[draws_next & ~can_win].sum() <= 2  # a complete hand may lack a yaku
        wins += can_win.sum()
    assert wins >= 5


def test_muon_steps_as_optax_does_for_each_matrix_alone():
    rng = np.random.default_rng(0)
    shapes = {"wide": (16, 40), "tall": (48, 20), "square": (24, 24), "head": (24, 1), "bias": (9,)}
    weights, gradients = (
        {"params": {name: np.float32(rng.normal(size=size)) for name, size in shapes.items()}}
        for _ in range(2)
    )
    ours = Optimiser(1e9, name="muon")
    found = jax.jit(ours.update)(weights, ours.init(weights), gradients, 0.1)[0]["params"]
    muon = optax.contrib.muon(0.1, weight_decay=0.02, consistent_rms=0.2)
    for name, x in weights["params"].items():
        other = optax.adam(0.1, b2=0.99, eps=1e-5) if name in ("head", "bias") else muon
        change = other.update(gradients["params"][name], other.init(x), x)[0]
        np.testing.assert_allclose(found[name], x + change, atol=1e-5)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"env": "sparrow_mahjong"}, "four-set games"),
        ({"critic_sees_all": False}, "needs critic_sees_all"),
        ({"network": "flat"}, "on features"),
    ],
)
def test_a_run_that_hindsight_cannot_serve_is_refused(changes, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        train(replace(RECIPE, **changes), tmp_path, progress=False)


@pytest.mark.thorough
def test_hindsight_learns_to_explain_luck_and_resumes_exactly(tmp_path):
    whole = train(RECIPE, tmp_path / "whole", progress=False)
    explained = [line["luck"] for line in read_metrics(tmp_path / "whole")]
    assert abs(explained[0]) < 0.02 and np.mean(explained[-5:]) > 0.03

    def stop(line):
        if line["steps"] > RECIPE.steps / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(RECIPE, tmp_path / "broken", progress=False, on_metrics=stop)
    train(RECIPE, tmp_path / "broken", progress=False, resume=True)
    resumed = load(tmp_path / "broken", mjenv.make(RECIPE.env))
    jax.tree.map(np.testing.assert_array_equal, resumed.weights, whole.weights)
