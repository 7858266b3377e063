"""Playing one iteration's games, and keeping what the learner needs of them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from mjenv.env.state import State
from mjenv.wrappers.reset import auto_reset
from mjenv_agents.networks.network import Network, Weights
from mjenv_agents.policy import sample

# (states, the network's inputs, the learner's actions, key) -> the actions that are played
Behaviour = Callable[[State, Any, Array, Array], Array]


class Decisions(NamedTuple):
    """Arrays of [step, table], or of [decision] once flattened."""

    inputs: Any  # what the network read from the observation
    critic_inputs: Array | None  # [..., feature]: what the critic read from the other hands
    mask: Array  # bool[..., action]
    action: Array  # int32[...]
    log_probability: Array  # float32[...]: of that action, when it was taken
    is_favourite: Array  # bool[...]: the network ranked that action first
    value: Array  # float32[...]
    player: Array  # int32[...]
    rewards: Array  # float32[..., player]: that followed it
    ended: Array  # bool[...]: it closed the episode


def play(
    network: Network, weights: Weights, states: State, keys: Array, behaviour: Behaviour
) -> tuple[State, Decisions]:
    """One step at every table for each of `keys`."""
    env = network.env
    step = jax.vmap(auto_reset(env.step, env.init))

    def read(state: State) -> tuple[Any, Array | None]:
        hidden = env.observe_hidden(state) if network.critic_sees_all else None
        return network.read(state.observation, hidden)

    def decide(states: State, key: Array) -> tuple[State, Decisions]:
        action_key, others_key, reset_key = jax.random.split(key, 3)
        (inputs, critic_inputs), mask = jax.vmap(read)(states), states.legal_action_mask
        log_probabilities, value = network.forward(weights, inputs, mask, critic_inputs)
        action = sample(jnp.exp(log_probabilities), action_key)
        action = behaviour(states, inputs, action, others_key)
        after = step(states, action, jax.random.split(reset_key, len(action)))
        chosen = of_action(log_probabilities, action)
        judged = chosen, action == log_probabilities.argmax(-1), value
        outcome = states.current_player, after.rewards, after.terminated
        return after, Decisions(inputs, critic_inputs, mask, action, *judged, *outcome)

    return lax.scan(decide, states, keys)


def of_action(log_probabilities: Array, action: Array) -> Array:
    is_action = jnp.arange(log_probabilities.shape[-1]) == action[..., None]
    return jnp.where(is_action, log_probabilities, 0).sum(-1)
