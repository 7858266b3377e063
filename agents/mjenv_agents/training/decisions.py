"""What training keeps of each decision, and running a network over those again."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from mjenv._arrays import any_of, iota, row, with_row
from mjenv.wrappers import policies
from mjenv.wrappers.policies import Memories
from mjenv_agents.networks.network import Network, Output, Weights


class Positions(NamedTuple):
    """What a network decides on. Arrays are [step, table], or [decision] once they are shuffled."""

    inputs: Any  # in their compact forms
    critic_inputs: Any  # likewise; None without a privileged critic
    mask: Array  # bool[..., action]
    player: Array  # int32[...]
    ended: Array  # bool[...]: the decision closed the episode


class Decisions(NamedTuple):
    """What came of each of the `Positions`."""

    action: Array  # int32[...]
    log_probability: Array  # float32[...]: of that action, when it was taken
    has_choice: Array  # bool[...]: another action was legal too
    is_favourite: Array  # bool[...]: the network ranked that action first
    value: Array  # float32[...]


def apply_at_table(network: Network, weights: Weights, at: Positions, memories: Memories) -> Output:
    """Runs the network at one table. The `memory` that it returns is that of all seats."""
    found = network.forward(weights, at.inputs, at.mask, at.critic_inputs, row(memories, at.player))
    return found._replace(memory=with_row(memories, at.player, found.memory))


def apply_to_batch(network: Network, weights: Weights, at: Positions, memories: Memories) -> Output:
    """Runs the network over [decision], or if it has `memories` [table], through [step, table]."""
    at_tables = jax.vmap(partial(apply_at_table, network, weights))
    if memories is None:
        return at_tables(at, None)

    def step(memories: Memories, at: Positions) -> tuple[Memories, Output]:
        found = at_tables(at, memories)
        kept = jax.vmap(partial(policies.forget, network))(found.memory, at.ended)
        return kept, found._replace(memory=None)

    return lax.scan(step, memories, at)[1]


def of_action(log_probabilities: Array, action: Array) -> Array:
    is_action = jnp.arange(log_probabilities.shape[-1]) == action[..., None]
    return jnp.where(is_action, log_probabilities, 0).sum(-1)


def sample_actions(log_probabilities: Array, key: Array) -> Array:
    """Samples an action at each table. One product adds up the chances before each action."""
    chances, actions = jnp.exp(log_probabilities), iota(log_probabilities.shape[-1])
    is_before = (actions[:, None] < actions).astype(jnp.float32)
    before = jnp.matmul(chances, is_before, precision="highest")
    point = jax.random.uniform(key, (len(chances), 1), jnp.float32)
    return (actions * ((before <= point) & (chances > 0))).max(-1)


def describe(found: Output, mask: Array, action: Array) -> Decisions:
    chosen, actions = of_action(found.log_probabilities, action), iota(mask.shape[-1])
    is_other = mask & (actions != action[:, None])
    # Of actions that are rated alike, the first is the favourite.
    margins = found.log_probabilities - chosen[:, None]
    is_ahead = (margins > 0) | (margins == 0) & (actions < action[:, None])
    return Decisions(action, chosen, any_of(is_other), ~any_of(is_ahead), found.value)
