"""PPO in the style of pgx's single-player script, on Sparrow against random opponents.

That script was written for MinAtar, and learns nothing here without the two changes marked below.
"""

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
import tyro
from jax import Array, lax

import mjenv
import mjenv.pgx as pgx
import mjenv_agents

TABLES, STEPS, MINIBATCHES = 256, 16, 4


class ActorCritic(nn.Module):
    @nn.compact
    def __call__(self, observation: Array, mask: Array) -> tuple[Array, Array]:
        # 1. Add a channel axis, or a 2D convolution takes the batch for one picture.
        x = nn.relu(nn.Conv(4, (3, 1))(jnp.float32(observation)[..., None]))
        x = nn.relu(nn.Dense(128)(x.reshape(len(mask), -1)))
        # 2. Mask the logits, both in play and in the loss. An illegal action ends the episode.
        logits = jnp.where(mask, nn.Dense(mask.shape[-1])(x), -1e9)
        return jax.nn.log_softmax(logits), nn.Dense(1)(x)[:, 0]


def main(updates: int = 300) -> list[float]:
    """Prints, and returns, the points a hand during each update."""
    game = pgx.make("sparrow_mahjong")
    env = mjenv.SingleAgentEnv(game, mjenv_agents.load("random", game))
    step = jax.vmap(pgx.experimental.auto_reset(env.step, env.init))
    network, optimiser = ActorCritic(), optax.adam(3e-3)

    def loss(weights: dict, batch: tuple) -> Array:
        observation, mask, action, old, advantage, target = batch
        log_policy, value = network.apply(weights, observation, mask)
        ratio = jnp.exp(log_policy[jnp.arange(len(action)), action] - old)
        advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        gain = jnp.minimum(ratio * advantage, ratio.clip(0.8, 1.2) * advantage)
        return (jnp.square(value - target) - gain).mean()

    def learn(learner: tuple, batch: tuple) -> tuple:
        changes, memory = optimiser.update(jax.grad(loss)(learner[0], batch), learner[1])
        return (optax.apply_updates(learner[0], changes), memory), None

    def look_back(later: tuple, now: tuple) -> tuple:
        (advantage, next_value), (value, reward, ended) = later, now
        advantage = reward - value + (next_value + 0.9 * advantage) * ~ended
        return (advantage, value), advantage

    @jax.jit
    def update(learner: tuple, state: mjenv.State, key: Array) -> tuple:
        def act(state: mjenv.State, key: Array) -> tuple:
            seen = state.observation, state.legal_action_mask
            keys = jax.random.split(key, TABLES + 1)
            log_policy, value = network.apply(learner[0], *seen)
            action = jax.random.categorical(keys[0], log_policy)
            state, chosen = step(state, action, keys[1:]), log_policy[jnp.arange(TABLES), action]
            return state, ((*seen, action, chosen), (value, state.rewards[:, 0], state.terminated))

        state, (choices, results) = lax.scan(act, state, jax.random.split(key, STEPS))
        last = network.apply(learner[0], state.observation, state.legal_action_mask)[1]
        advantages = lax.scan(look_back, (0 * last, last), results, reverse=True)[1]
        values, rewards, ends = results
        data = *choices, advantages, advantages + values
        batches = jax.tree.map(lambda x: x.reshape(MINIBATCHES, -1, *x.shape[2:]), data)
        points = game.reward_scale * rewards.sum() / ends.sum()
        return lax.scan(learn, learner, batches)[0], state, points

    state = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.key(0), TABLES))
    weights = network.init(jax.random.key(1), state.observation, state.legal_action_mask)
    learner, history = (weights, optimiser.init(weights)), []
    for number in range(updates):
        learner, state, points = update(learner, state, jax.random.key(2 + number))
        history.append(float(points))
        print(f"update {number + 1}: {points:+.2f} points a hand")
    return history


if __name__ == "__main__":
    tyro.cli(main)
