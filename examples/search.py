"""Tree search with mctx for any number of players, without sight of the true wall.

Run it to measure the search on Sparrow: python examples/search.py --deals 500
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import mctx
import numpy as np
import tyro
from jax import Array, lax

import mjenv
import mjenv_agents
from mjenv_agents import Policy


def searcher(env: mjenv.Env, model: Policy, worlds: int, simulations: int) -> Callable[..., Array]:
    """`choose(state, key)` for the current player. `model` is how everyone is expected to play.

    mctx backs up one player's value, so an edge of the tree is a whole lap: our action, then the
    others' until we are asked again. Each world is one guess at the hidden tiles, and one tree.
    """

    def lap(state: mjenv.State, action: Array, key: Array) -> tuple[mjenv.State, Array, Array]:
        """Our next decision, the reward until then, and that of playing the rest by `model`."""
        us = state.current_player

        def advance(carry: tuple) -> tuple:
            state, action, key, node, has_node, rewards = carry
            key, choice_key = jax.random.split(key)
            state = env.step(state, action)
            rewards = rewards.at[jnp.int32(has_node)].add(state.rewards[us])
            node = jax.tree.map(lambda old, new: jnp.where(has_node, old, new), node, state)
            action = model(state.observation, state.legal_action_mask, choice_key)
            return state, action, key, node, has_node | (state.current_player == us), rewards

        start = state, action, key, state, False, jnp.zeros(2)
        *_, node, _, rewards = lax.while_loop(lambda carry: ~carry[0].terminated, advance, start)
        return node, *rewards

    def prior(states: mjenv.State) -> Array:
        return jnp.where(states.legal_action_mask, 0.0, -1e9)

    def expand(_: None, key: Array, actions: Array, states: mjenv.State) -> tuple:
        states, rewards, values = jax.vmap(lap)(states, actions, jax.random.split(key, worlds))
        goes_on = 1.0 - states.terminated
        edge = {"reward": rewards, "discount": goes_on, "value": values}
        return mctx.RecurrentFnOutput(prior_logits=prior(states), **edge), states

    def choose(state: mjenv.State, key: Array) -> Array:
        search_key, deal_key = jax.random.split(key)
        resample = jax.vmap(env.resample, (None, None, 0))
        guesses = resample(state, state.current_player, jax.random.split(deal_key, worlds))
        root = mctx.RootFnOutput(
            prior_logits=prior(guesses), value=jnp.zeros(worlds), embedding=guesses
        )
        output = mctx.gumbel_muzero_policy(
            None, search_key, root, expand, simulations, invalid_actions=~guesses.legal_action_mask
        )
        values = output.search_tree.summary().qvalues.mean(0)
        return jnp.argmax(jnp.where(state.legal_action_mask, values, -jnp.inf))

    return jax.jit(choose)


def main(deals: int = 500, worlds: int = 256, simulations: int = 6) -> dict[str, float]:
    """Play each deal from every seat against random opponents: by search, and by `greedy`."""
    env = mjenv.make("sparrow_mahjong")
    model = mjenv_agents.load("random", env)

    def plainly(policy: Policy) -> Callable[..., Array]:
        return jax.jit(lambda state, key: policy(state.observation, state.legal_action_mask, key))

    def points(choose: Callable[..., Array], deal: int, player: int) -> int:
        state, key = env.init(jax.random.PRNGKey(deal)), jax.random.PRNGKey(deals + deal)
        while not state.terminated:
            key, choice_key = jax.random.split(key)
            action = (choose if state.current_player == player else opponent)(state, choice_key)
            state = env.step(state, action)
        return int(env.scores(state)[player])

    opponent, greedy, means = plainly(model), plainly(mjenv_agents.load("greedy", env)), {}
    for name, choose in (("search", searcher(env, model, worlds, simulations)), ("greedy", greedy)):
        results = [np.mean([points(choose, deal, n) for n in range(3)]) for deal in range(deals)]
        means[name], error = np.mean(results), 1.96 * np.std(results, ddof=1) / np.sqrt(deals)
        print(f"{name}: {means[name]:+.2f} +/- {error:.2f} points a hand")
    return means


if __name__ == "__main__":
    tyro.cli(main)
