"""The numbers that each iteration trains with."""

from typing import NamedTuple

import numpy as np
from jax import Array

from mjenv_agents.training.config import Config


class Hyperparameters(NamedTuple):
    """These are arguments of the compiled iteration, so other values need no new program.

    `is_imitating` is bool[]. The rest are float32[], and mean what the config's keys do.
    """

    is_imitating: Array
    learning_rate: Array
    entropy_weight: Array
    discount: Array
    gae_lambda: Array
    clip: Array
    value_weight: Array
    reference_weight: Array
    reference_rate: Array


def hyperparameters_at(config: Config, iteration: int) -> Hyperparameters:
    """Gives those of the iteration that comes after so many others."""
    taught = config.teacher_iterations
    played = max(iteration - taught, 0) / (config.iterations - taught)
    first, last = config.entropy_weight, config.final_entropy_weight
    scheduled = {
        "learning_rate": config.imitation_learning_rate * (1 - iteration / taught)
        if iteration < taught
        else config.learning_rate * (1 - played),
        "entropy_weight": first if last is None else first + (last - first) * played,
    }
    values = vars(config) | scheduled
    numbers = [np.float32(values[name]) for name in Hyperparameters._fields[1:]]
    return Hyperparameters._make([np.bool_(iteration < taught), *numbers])
