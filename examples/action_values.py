"""Learns action values from the Monte Carlo returns of self-play, as DouZero and Mortal do.

There is no policy gradient. The network says what each action will earn, the agent takes the best
or now and then any other, and the network is fitted to what the hand went on to pay.

Run it with: python examples/action_values.py --seed 0
"""

import jax
import jax.numpy as jnp
import optax
import tyro
from jax import Array, lax
from jax.tree_util import Partial

import mjenv
import mjenv_agents

TABLES, STEPS, MINIBATCHES = 512, 64, 16
EXPLORATION = 0.1  # the share of moves that are random


def main(updates: int = 150, seed: int = 0, deals: int = 20_000) -> mjenv_agents.Report:
    """Trains in Sparrow, and returns how the agent does against two `greedy`."""
    env = mjenv.make("sparrow_mahjong")
    network = mjenv_agents.make_network(env, "shared", hidden_sizes=(32, 32))
    optimiser = optax.adam(optax.linear_schedule(3e-3, 0, updates * MINIBATCHES))

    def action_values(weights: dict, features: mjenv_agents.Features, mask: Array) -> Array:
        """Reads the logits as how much better each action is than the mean, as in a dueling net."""
        leads, value = network.apply(weights, features)
        return jnp.where(mask, value + leads - leads.mean(where=mask), -jnp.inf)

    def best(weights: dict, observation: Array, mask: Array, key: Array) -> Array:
        return action_values(weights, mjenv_agents.features(env, observation), mask).argmax()

    def explore(observation: Array, mask: Array, key: Array, weights: dict) -> Array:
        coin, dice = jax.random.split(key)
        any_legal = jax.random.categorical(dice, jnp.log(mask))
        is_random = jax.random.uniform(coin) < EXPLORATION
        return jnp.where(is_random, any_legal, best(weights, observation, mask, key))

    def keep(before: mjenv.State, action: Array, after: mjenv.State) -> mjenv.Transition:
        seen = mjenv_agents.features(env, before.observation), before.legal_action_mask
        return mjenv.Transition(
            *seen, before.current_player, action, after.rewards, after.terminated
        )

    def loss(weights: dict, batch: tuple) -> Array:
        features, mask, action, returns, is_known = batch
        values = jax.vmap(action_values, (None, 0, 0))(weights, features, mask)
        return jnp.mean(is_known * (values[jnp.arange(len(action)), action] - returns) ** 2)

    @jax.jit
    def learn(weights: dict, state: optax.OptState, steps: mjenv.Transition) -> tuple:
        # With no values and a lambda of 1, an advantage is the player's whole return.
        nothing = jnp.zeros(steps.action.shape)
        returns, is_known = mjenv_agents.advantages(steps, nothing, gae_lambda=1.0)
        ends_in_time = lax.cummax(jnp.int32(steps.terminated), reverse=True) > 0
        seen = steps.observation, steps.legal_action_mask
        data = *seen, steps.action, returns, is_known & ends_in_time

        def update(learner: tuple, number: Array) -> tuple:
            weights, state = learner
            batch = jax.tree.map(lambda x: lax.collapse(x[:, number], 0, 2), data)
            changes, state = optimiser.update(jax.grad(loss)(weights, batch), state)
            return (optax.apply_updates(weights, changes), state), None

        return lax.scan(update, (weights, state), jnp.arange(TABLES).reshape(MINIBATCHES, -1))[0]

    deal_key, weights_key, play_key = jax.random.split(jax.random.key(seed), 3)
    tables = jax.jit(jax.vmap(env.init))(jax.random.split(deal_key, TABLES))
    weights = network.init(weights_key, mjenv_agents.features(env, tables.observation[0]))
    state, play = optimiser.init(weights), mjenv.rollout(env, explore, STEPS, keep=keep)
    for key in jax.random.split(play_key, updates):
        tables, steps = play(tables, key, weights)
        weights, state = learn(weights, state, steps)

    greedy = mjenv_agents.load("greedy", env)
    report = mjenv_agents.evaluate(env, Partial(best, weights), greedy, deals)
    print(f"against two greedy: {report.mean:+.3f} +/- {report.ci95:.3f} points a hand")
    return report


if __name__ == "__main__":
    tyro.cli(main)
