"""What one minibatch asks of the network."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from mjenv_agents.networks.network import Output
from mjenv_agents.training.decisions import Decisions, Positions, of_action
from mjenv_agents.training.schedule import Hyperparameters

Metrics = dict[str, Array]


class Minibatch(NamedTuple):
    """Arrays of [decision]; for a recurrent network, of [step, table]."""

    positions: Positions
    decisions: Decisions
    advantage: Array  # float32[...]
    weight: Array  # float32[...]: how many decisions it stands for; 0 if it is not learned from
    luck: Any = None  # float32[..., action]: the advantages that hindsight expects, if it is on

    @property
    def counts(self) -> Array:
        return self.weight > 0


class Scale(NamedTuple):
    """What a whole minibatch's decisions are measured by. All are float32[]."""

    decisions: Array  # that count
    mean: Array  # of the advantages
    std: Array  # likewise


def scale_of(advantage: Array, weight: Array) -> Scale:
    count = jnp.maximum(weight.sum(), 1)
    mean = _weighed(advantage, weight) / count
    std = jnp.sqrt(_weighed((advantage - mean) ** 2, weight) / count)
    return Scale(count, mean, std + 1e-6)


def centred_advantage(played: Minibatch, scale: Scale) -> Array:
    if played.luck is None:
        return played.advantage - scale.mean
    return played.advantage - of_action(played.luck, played.decisions.action)


def _weighed(x: Array, weight: Array) -> Array:
    return (jnp.where(weight > 0, x, 0) * weight).sum()


def loss(
    found: Output,
    reference: Output | None,
    part: Minibatch,
    scale: Scale,
    hyper: Hyperparameters,
) -> tuple[Array, Metrics]:
    """Computes the share of a minibatch's loss and metrics that a `part` of it makes."""

    def mean(x: Array) -> Array:
        return _weighed(x, part.weight) / scale.decisions

    (log_probabilities, value, _), decisions, std = found, part.decisions, scale.std
    probabilities = jnp.exp(log_probabilities)
    chosen = of_action(log_probabilities, decisions.action)
    log_ratio = jnp.where(part.counts & ~hyper.is_imitating, chosen - decisions.log_probability, 0)
    ratio = jnp.exp(log_ratio)
    centred = centred_advantage(part, scale)
    clipped = jnp.clip(ratio, 1 - hyper.clip, 1 + hyper.clip)
    surrogate = -mean(jnp.minimum(ratio * centred, clipped * centred)) / std
    if part.luck is not None:
        surrogate -= mean((probabilities * part.luck).sum(-1)) / std
    metrics = {
        "policy_loss": jnp.where(hyper.is_imitating, -mean(chosen), surrogate),
        "value_loss": mean((value - decisions.value - part.advantage) ** 2),
        "entropy": -mean((probabilities * log_probabilities).sum(-1)),
        "kl": mean(ratio - 1 - log_ratio),
    }
    # Dividing by `std` makes the critic's share of the gradient independent of the reward scale.
    total = hyper.value_weight * metrics["value_loss"] / jnp.maximum(std, 0.01)
    total += metrics["policy_loss"] - hyper.entropy_weight * metrics["entropy"]
    if reference is not None:
        gaps = log_probabilities - reference.log_probabilities
        metrics["reference_kl"] = mean((probabilities * gaps * part.positions.mask).sum(-1))
        total += hyper.reference_weight * metrics["reference_kl"] * ~hyper.is_imitating
    return total, metrics
