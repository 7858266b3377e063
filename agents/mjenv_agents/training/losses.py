"""What one minibatch asks of the network."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from mjenv_agents.networks.network import Network, Weights
from mjenv_agents.training.config import Config
from mjenv_agents.training.rollout import Decisions, of_action

Metrics = dict[str, Array]


class Targets(NamedTuple):
    advantage: Array  # float32[...]
    counts: Array  # bool[...]: the decision was the learner's, and its advantage is known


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
    weights: Weights,
    network: Network,
    config: Config,
    stage: Stage,
    reference: Weights,
    decisions: Decisions,
    targets: Targets,
) -> tuple[Array, Metrics]:
    def mean(x: Array) -> Array:
        return jnp.where(targets.counts, x, 0).sum() / jnp.maximum(targets.counts.sum(), 1)

    seen = decisions.inputs, decisions.mask
    log_probabilities, value = network.forward(weights, *seen, decisions.critic_inputs)
    probabilities = jnp.exp(log_probabilities)
    chosen = of_action(log_probabilities, decisions.action)
    log_ratio = jnp.where(
        targets.counts & ~stage.is_imitating, chosen - decisions.log_probability, 0
    )
    ratio = jnp.exp(log_ratio)
    centred = targets.advantage - mean(targets.advantage)
    spread = jnp.sqrt(mean(centred**2)) + 1e-6
    clipped = jnp.clip(ratio, 1 - config.clip, 1 + config.clip)
    surrogate = -mean(jnp.minimum(ratio * centred, clipped * centred)) / spread
    metrics = {
        "policy_loss": jnp.where(stage.is_imitating, -mean(chosen), surrogate),
        "value_loss": mean((value - decisions.value - targets.advantage) ** 2),
        "entropy": -mean((probabilities * log_probabilities).sum(-1)),
        "kl": mean(ratio - 1 - log_ratio),
    }
    # Over the spread, the critic's share of the gradient does not depend on the reward scale.
    total = config.value_weight * metrics["value_loss"] / jnp.maximum(spread, 0.01)
    total += metrics["policy_loss"] - stage.entropy_weight * metrics["entropy"]
    if config.reference_weight:
        gaps = log_probabilities - network.forward(reference, *seen)[0]
        metrics["reference_kl"] = mean((probabilities * gaps * decisions.mask).sum(-1))
        total += config.reference_weight * metrics["reference_kl"] * ~stage.is_imitating
    return total, metrics
