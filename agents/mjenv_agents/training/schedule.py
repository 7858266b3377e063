"""The numbers that each iteration trains with."""

import math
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
    if config.schedule == "cosine":
        played = (1 - math.cos(math.pi * played)) / 2

    def between(first: float, last: float | None) -> float:
        return first if last is None else first + (last - first) * played

    scheduled = {
        "learning_rate": config.imitation_learning_rate * (1 - iteration / taught)
        if iteration < taught
        else between(config.learning_rate, config.final_learning_rate),
        "entropy_weight": between(config.entropy_weight, config.final_entropy_weight),
    }
    values = vars(config) | scheduled
    numbers = [np.float32(values[name]) for name in Hyperparameters._fields[1:]]
    return Hyperparameters._make([np.bool_(iteration < taught), *numbers])
