"""The parts that a researcher builds an algorithm of their own from."""

import json
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.tree_util import Partial
from scipy import stats

import mjenv
import mjenv_agents
from mjenv_agents import NumpyAgent, advantages, evaluate, features, load, loading, make_network
from tests.support import games
from tests.support.envs import HANDS
from tests.support.games import assert_same

pytestmark = pytest.mark.xdist_group("sparrow_mahjong")

ENV = HANDS["sparrow_mahjong"]
RANDOM, GREEDY = (load(name, ENV) for name in ("random", "greedy"))


def first_decisions():
    states = games.batched(ENV)[0](games.keys(0))
    return states.observation, states.legal_action_mask


def test_a_shipped_agent_is_its_public_network_on_its_public_features():
    agent, (seen, masks) = load("ppo", ENV), first_decisions()
    network = make_network(ENV, "shared", hidden_sizes=[32, 96])

    def by_hand(observation, mask):
        logits, value = network.apply(agent.weights, features(ENV, observation, "v1"))
        return jax.nn.softmax(logits, where=mask), value

    chances, values = jax.jit(jax.vmap(by_hand))(seen, masks)
    np.testing.assert_allclose(chances, games.batched_probabilities(ENV)(seen, masks), atol=1e-5)
    np.testing.assert_allclose(values, jax.jit(jax.vmap(agent.value))(seen), atol=1e-5)


def test_advantages_follow_each_players_own_decisions():
    # Player 1 is forced at step 2, and the hand ends at step 3.
    players, choices = [0, 1, 1, 0, 1], [2, 2, 1, 2, 2]
    rewards = [[0, 0], [0, 0], [1, -1], [4, -4], [0, 0]]
    mask = np.arange(2) < np.array(choices)[:, None]
    steps = mjenv.Transition(None, mask, players, None, np.float32(rewards), np.arange(5) == 3)
    steps = mjenv.Transition(*(x if x is None else np.array(x)[:, None] for x in steps))
    values = np.float32([[1], [2], [9], [3], [7]])
    found, is_known = advantages(steps, values, discount=0.5, gae_lambda=0.5)
    assert is_known[:, 0].tolist() == [True, True, False, True, False]
    assert found[is_known].tolist() == [1 + 0.5 * (3 + 0.5 * (4 - 3)) - 1, -5 - 2, 4 - 3]
    with pytest.raises(ValueError, match=r"shape \(5, 1\), not \(5,\)"):
        advantages(steps, values[:, 0])


def test_a_temperature_samples_from_the_scaled_odds():
    seen, masks = first_decisions()
    usual = np.asarray(games.batched_probabilities(ENV)(seen, masks), float)
    table = usual.max(-1).argmin()
    wanted = usual[table] ** (1 / 3) / (usual[table] ** (1 / 3)).sum()
    agent = load("ppo", ENV, temperature=3.0)
    keys = jax.random.split(jax.random.key(0), 20_000)
    actions = jax.jit(jax.vmap(lambda key: agent(seen[table], masks[table], key)))(keys)
    np.testing.assert_allclose(np.bincount(actions, minlength=11) / len(keys), wanted, atol=0.012)
    assert masks[table][actions].all()
    for name, temperature in (("greedy", 1), ("ppo", -1), ("ppo", np.nan)):
        with pytest.raises(ValueError, match="temperature"):
            load(name, ENV, temperature=temperature)


def test_every_shipped_critic_has_a_head_that_fits_it():
    heads, needed = json.loads(loading.VALUE_HEADS.read_text()), {}
    for file in loading.VALUE_HEADS.parent.glob("*/*.npz"):
        with np.load(file) as arrays:
            if "params/critic/kernel" in arrays:
                needed[f"{file.parent.name}/{file.stem}"] = 1 + len(arrays["params/value/kernel"])
    assert {name: len(head) for name, head in heads.items()} == needed


@pytest.mark.thorough
def test_a_critic_that_saw_every_hand_gives_no_value(tmp_path):
    sizes = {"steps": 64, "tables": 8, "rollout_steps": 8, "minibatches": 1}
    config = mjenv_agents.Config(network="flat", critic_sees_all=True, **sizes)
    with pytest.raises(ValueError, match="without critic_sees_all"):
        mjenv_agents.train(config, tmp_path, progress=False).value(first_decisions()[0][0])


@pytest.mark.parametrize("chosen", [{}, {"features": "v3"}])
def test_features_and_their_names_take_the_same_set(chosen):
    riichi = HANDS["riichi"]  # Its sets differ in size, unlike Sparrow's.
    view = jax.ShapeDtypeStruct(riichi.observation_shape, bool)
    found = jax.eval_shape(partial(features, riichi, **chosen), view)
    names = mjenv_agents.feature_names(riichi, **chosen)
    assert (found.moves.shape[-1], len(found.table)) == (len(names["moves"]), len(names["table"]))


def by_estimate(seen, masks, xp):
    place = mjenv_agents.feature_names(ENV)["moves"].index("move/estimate")
    estimates = xp.take_along_axis(seen.moves[..., place], seen.heads % 6, -1)
    return xp.where(masks, estimates, -1).argmax(-1)


@pytest.mark.thorough
def test_a_numpy_agent_and_a_function_read_the_same_features():
    def policy(seen, mask, key):
        return by_estimate(seen, mask, jnp)

    policy.inputs = features
    in_numpy = NumpyAgent(lambda seen, masks: by_estimate(seen, masks, np), inputs="features")
    report = evaluate(ENV, in_numpy, RANDOM, 64)
    assert report == evaluate(ENV, policy, RANDOM, 64) and report.mean > 3


@pytest.mark.thorough
def test_a_comparison_is_a_paired_t_interval(run):
    ppo, found = load("ppo", ENV), []
    for agent in (ppo, GREEDY):
        hands = mjenv_agents.play_hands(ENV, agent, RANDOM, 300)
        own = np.take_along_axis(hands.outcome.payments, hands.agent[:, None], 1)
        found.append(own.reshape(300, 3).mean(1))
    low, high = stats.ttest_rel(*found).confidence_interval()
    ours = mjenv_agents.compare(ENV, ppo, GREEDY, RANDOM, 300)
    assert (ours.difference - ours.ci95, ours.difference + ours.ci95) == pytest.approx((low, high))
    assert ours.ci95 < np.hypot(ours.agent.ci95, ours.baseline.ci95)
    words = "--agent ppo --baseline greedy --opponent random --deals 300 --json"
    printed = json.loads(run("eval", ENV.id, *words.split())[1])
    assert (printed["difference"], printed["baseline"]["mean"]) == (
        ours.difference,
        ours.baseline.mean,
    )


def scaled(scale, tokens, mask, key):
    return (mask * (1 + scale * (tokens.tile.sum() + jnp.arange(11)) % 5)).argmax()


@pytest.mark.thorough
def test_a_function_with_weights_keeps_its_attributes():
    with_weights = Partial(scaled, np.int32(2))

    def plain(*seen):
        return scaled(2, *seen)

    with_weights.inputs = plain.inputs = "tokens"
    assert_same(*(evaluate(ENV, x, RANDOM, 20).mean for x in (with_weights, plain)))
