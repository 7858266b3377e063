"""A search as an agent: it looks one lap ahead in many worlds, and asks `ppo` for the value there.

Run it to measure the search against the agent that it searches with: python examples/search.py
"""

import jax
import jax.numpy as jnp
import mctx
import tyro
from jax import Array, lax

import mjenv
import mjenv_agents
from mjenv_agents import Policy


def make(env: mjenv.Env, worlds: int = 32, simulations: int = 6, trust: float = 0.1) -> Policy:
    """Makes the agent, which the commands also take as `py:examples/search.py:make`.

    mctx backs up one player's value, so an edge of the tree is a whole lap: our action, then the
    others' until we are asked again. Each world is one guess at the hidden tiles, and one tree.
    `trust` is how many points a factor of e in `ppo`'s own odds counts for beside the search.
    """
    model = mjenv_agents.load("ppo", env)

    def lap(state: mjenv.State, action: Array, key: Array) -> tuple[mjenv.State, Array]:
        us, state = state.current_player, env.step(state, action)

        def goes_on(carry: tuple[mjenv.State, Array]) -> Array:
            return ~carry[0].terminated & (carry[0].current_player != us)

        def move(carry: tuple[mjenv.State, Array]) -> tuple[mjenv.State, Array]:
            state, earned = carry
            state = env.step(state, model(state.observation, state.legal_action_mask, key))
            return state, earned + state.rewards[us]

        return lax.while_loop(goes_on, move, (state, state.rewards[us]))

    def judge(states: mjenv.State) -> dict[str, Array]:
        odds = jax.vmap(model.probabilities)(states.observation, states.legal_action_mask)
        logits = jnp.where(states.legal_action_mask, jnp.log(odds + 1e-6), -1e9)
        return {"prior_logits": logits, "value": jax.vmap(model.value)(states.observation)}

    def expand(_: None, key: Array, actions: Array, states: mjenv.State) -> tuple:
        states, rewards = jax.vmap(lap, (0, 0, None))(states, actions, key)
        edge = {"reward": rewards, "discount": 1.0 - states.terminated}
        return mctx.RecurrentFnOutput(**edge, **judge(states)), states

    def policy(world: mjenv.State, mask: Array, key: Array) -> Array:
        search_key, deal_key = jax.random.split(key)
        resample = jax.vmap(env.resample, (None, None, 0))
        guesses = resample(world, world.current_player, jax.random.split(deal_key, worlds))
        root = mctx.RootFnOutput(embedding=guesses, **judge(guesses))
        found = mctx.gumbel_muzero_policy(
            None, search_key, root, expand, simulations, ~guesses.legal_action_mask, max_depth=1
        )
        points = found.search_tree.summary().qvalues.mean(0) * env.reward_scale
        return jnp.where(mask, points + trust * root.prior_logits[0], -jnp.inf).argmax()

    policy.inputs = "world"  # It gets a state whose hidden tiles have been dealt again.
    return policy


def main(deals: int = 1500, worlds: int = 32, trust: float = 0.1) -> mjenv_agents.Report:
    env = mjenv.make("sparrow_mahjong")
    search, ppo = make(env, worlds, trust=trust), mjenv_agents.load("ppo", env)
    report = mjenv_agents.evaluate(env, search, ppo, deals, progress=True)
    print(f"search against two ppo: {report.mean:+.3f} +/- {report.ci95:.3f} points a hand")
    return report


if __name__ == "__main__":
    tyro.cli(main)
