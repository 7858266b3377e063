"""What one minibatch asks of the network."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from mjenv_agents.networks.network import Output
from mjenv_agents.training.config import Config
from mjenv_agents.training.decisions import Decisions, Positions, of_action

Metrics = dict[str, Array]


class Minibatch(NamedTuple):
    """Arrays of [decision]; for a recurrent network, of [step, table]."""

    positions: Positions
    decisions: Decisions
    advantage: Array  # float32[...]
    weight: Array  # float32[...]: how many decisions it stands for; 0 if it is not learned from

    @property
    def counts(self) -> Array:
        return self.weight > 0


class Scale(NamedTuple):
    """What a whole minibatch's decisions are measured by. All are float32[]."""

    decisions: Array  # that count
    centre: Array  # of the advantages
    spread: Array  # likewise


def scale_of(advantage: Array, weight: Array) -> Scale:
    count = jnp.maximum(weight.sum(), 1)
    centre = _weighed(advantage, weight) / count
    spread = jnp.sqrt(_weighed((advantage - centre) ** 2, weight) / count)
    return Scale(count, centre, spread + 1e-6)


def _weighed(x: Array, weight: Array) -> Array:
    return (jnp.where(weight > 0, x, 0) * weight).sum()


class Stage(NamedTuple):
    """How far the run has come. All are scalars."""

    is_imitating: Array
    learning_rate: Array
    entropy_weight: Array


def stage_at(config: Config, iteration: Array) -> Stage:
    warm = config.teacher_iterations
    taught = jnp.float32(iteration) / max(warm, 1)
    played = jnp.float32(iteration - warm) / (config.iterations - warm)
    first, last = config.entropy_weight, config.final_entropy_weight
    rates = config.imitation_learning_rate * (1 - taught), config.learning_rate * (1 - played)
    entropy_weight = first + (0 if last is None else last - first) * played.clip(0, 1)
    return Stage(iteration < warm, jnp.where(iteration < warm, *rates), entropy_weight)


def loss(
    found: Output,
    reference: Output | None,
    part: Minibatch,
    scale: Scale,
    config: Config,
    stage: Stage,
) -> tuple[Array, Metrics]:
    """Computes the share of a minibatch's loss and metrics that a `part` of it makes."""

    def mean(x: Array) -> Array:
        return _weighed(x, part.weight) / scale.decisions

    (log_probabilities, value, _), decisions, spread = found, part.decisions, scale.spread
    probabilities = jnp.exp(log_probabilities)
    chosen = of_action(log_probabilities, decisions.action)
    log_ratio = jnp.where(part.counts & ~stage.is_imitating, chosen - decisions.log_probability, 0)
    ratio = jnp.exp(log_ratio)
    centred = part.advantage - scale.centre
    clipped = jnp.clip(ratio, 1 - config.clip, 1 + config.clip)
    surrogate = -mean(jnp.minimum(ratio * centred, clipped * centred)) / spread
    metrics = {
        "policy_loss": jnp.where(stage.is_imitating, -mean(chosen), surrogate),
        "value_loss": mean((value - decisions.value - part.advantage) ** 2),
        "entropy": -mean((probabilities * log_probabilities).sum(-1)),
        "kl": mean(ratio - 1 - log_ratio),
    }
    # Over the spread, the critic's share of the gradient does not depend on the reward scale.
    total = config.value_weight * metrics["value_loss"] / jnp.maximum(spread, 0.01)
    total += metrics["policy_loss"] - stage.entropy_weight * metrics["entropy"]
    if reference is not None:
        gaps = log_probabilities - reference.log_probabilities
        metrics["reference_kl"] = mean((probabilities * gaps * part.positions.mask).sum(-1))
        total += config.reference_weight * metrics["reference_kl"] * ~stage.is_imitating
    return total, metrics
