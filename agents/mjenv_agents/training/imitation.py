"""A warm start from recorded games. Imitating a bot is a stage of `ppo` instead."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from rich.progress import Progress

from mjenv._util.files import home_path
from mjenv._util.validation import require
from mjenv.env.env import Env
from mjenv.records.dataset import Lessons, lessons
from mjenv.records.formats import sources
from mjenv_agents.networks.network import Network, Weights
from mjenv_agents.training.config import Config
from mjenv_agents.training.ppo import descend, optimiser
from mjenv_agents.training.rollout import of_action

_BATCH = 512
_GAMES_AT_ONE_RATE = 100
_HOLD_OUT_ONE_IN, _MOST_HELD_OUT = 10, 500


def check(config: Config, env: Env) -> None:
    for files in _split_files(config):
        has_games = next(lessons(files, env), None) is not None
        require(has_games, f"the records hold too few usable games of {env.id}")


def _split_files(config: Config) -> tuple[list[Path], list[Path]]:
    """The files to learn from, and those to measure on."""
    files = sorted({path.resolve() for path in sources.find_files(map(home_path, config.records))})
    require(len(files) >= 2, "records must hold at least two games, so that one can be held out")
    held_out = set(files[::_HOLD_OUT_ONE_IN][:_MOST_HELD_OUT])
    return [file for file in files if file not in held_out], sorted(held_out)


def imitate_records(
    network: Network, weights: Weights, config: Config, bar: Progress
) -> tuple[Weights, float]:
    """New weights, and how often they make the recorded choice in games that were held out."""

    def log_probabilities(weights: Weights, batch: Lessons) -> Array:
        observation, mask, _ = map(jnp.asarray, batch)
        return network.forward(weights, jax.vmap(network.read)(observation)[0], mask)[0]

    @jax.jit
    def learn(weights: Weights, state: Any, batch: Lessons, rate: float) -> tuple[Weights, Any]:
        def loss(weights: Weights) -> Array:
            return -of_action(log_probabilities(weights, batch), jnp.asarray(batch.action)).mean()

        changes, state = optimiser(config).update(jax.grad(loss)(weights), state)
        return descend(weights, changes, rate), state

    def batches(files: Sequence[Path], seed: int) -> Iterator[Lessons]:
        for batch in lessons(files, network.env, _BATCH, seed):
            # The spare rows get no action, which teaches nothing.
            spare = _BATCH - len(batch.action)
            padded = (np.pad(x, [(0, spare)] + [(0, 0)] * (x.ndim - 1)) for x in batch)
            full = Lessons(*padded)
            full.action[len(batch.action) :] = -1
            yield full

    training, held_out = _split_files(config)
    rng, state = np.random.default_rng(config.seed), optimiser(config).init(weights)
    order = np.concatenate([rng.permutation(len(training)) for _ in range(config.record_epochs)])
    for first in bar.track(
        range(0, len(order), _GAMES_AT_ONE_RATE), description="imitating records"
    ):
        files = [training[index] for index in order[first : first + _GAMES_AT_ONE_RATE]]
        rate = config.imitation_learning_rate * (1 - first / len(order))
        for batch in batches(files, seed=first):
            weights, state = learn(weights, state, batch, rate)

    agreed, favourite = (
        [],
        jax.jit(lambda weights, batch: log_probabilities(weights, batch).argmax(-1)),
    )
    for batch in batches(held_out, seed=0):
        has_choice = batch.legal_action_mask.sum(-1) > 1
        agreed.append((np.asarray(favourite(weights, batch)) == batch.action)[has_choice])
    return jax.device_get(weights), float(np.concatenate(agreed).mean())
