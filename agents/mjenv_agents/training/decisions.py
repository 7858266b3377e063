"""What training keeps of each decision, and running a network over those again."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from mjenv._xla.arrays import row, with_row
from mjenv.wrappers import seating
from mjenv.wrappers.seating import Memories
from mjenv_agents.networks.network import Network, Output, Weights


class Positions(NamedTuple):
    """What a network decides on. Arrays are [step, table], or [decision] once they are shuffled."""

    inputs: Any  # in their compact forms
    critic_inputs: Any  # likewise; None without a privileged critic
    mask: Array  # bool[..., action]
    player: Array  # int32[...]
    ended: Array  # bool[...]: the decision closed the episode

    @property
    def has_choice(self) -> Array:
        return self.mask.sum(-1) > 1


class Decisions(NamedTuple):
    """What came of each of the `Positions`."""

    action: Array  # int32[...]
    log_probability: Array  # float32[...]: of that action, when it was taken
    is_favourite: Array  # bool[...]: the network ranked that action first
    value: Array  # float32[...]


def rate(network: Network, weights: Weights, at: Positions, memories: Memories) -> Output:
    """Runs the network at one table. The `memory` that it returns is that of all seats."""
    found = network.forward(weights, at.inputs, at.mask, at.critic_inputs, row(memories, at.player))
    return found._replace(memory=with_row(memories, at.player, found.memory))


def rate_again(network: Network, weights: Weights, at: Positions, memories: Memories) -> Output:
    """Runs the network over [decision], or if it has `memories` [table], through [step, table]."""
    at_tables = jax.vmap(partial(rate, network, weights))
    if memories is None:
        return at_tables(at, None)

    def step(memories: Memories, at: Positions) -> tuple[Memories, Output]:
        found = at_tables(at, memories)
        kept = jax.vmap(partial(seating.forget, network))(found.memory, at.ended)
        return kept, found._replace(memory=None)

    return lax.scan(step, memories, at)[1]


def of_action(log_probabilities: Array, action: Array) -> Array:
    is_action = jnp.arange(log_probabilities.shape[-1]) == action[..., None]
    return jnp.where(is_action, log_probabilities, 0).sum(-1)
