"""A warm start from recorded games. Imitating a bot is a stage of `ppo` instead."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from rich.progress import Progress

from mjenv._util.files import home_path
from mjenv._util.validation import require
from mjenv._xla.programs import usual_promotion
from mjenv.env.env import Env
from mjenv.env.state import State
from mjenv.records import dataset
from mjenv.records.dataset import lessons
from mjenv.records.formats import sources
from mjenv.records.playback import Playback, Step
from mjenv.wrappers import seating
from mjenv_agents.networks.network import Network, Weights
from mjenv_agents.training.config import Config
from mjenv_agents.training.decisions import Positions, of_action, rate_again
from mjenv_agents.training.optimiser import Optimiser, learned

_BATCH = 512
_HANDS_IN_A_BATCH, _STEPS_PADDED = 8, 64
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


class _Batch(NamedTuple):
    """Arrays of [decision]; for a recurrent network, of [step, hand]."""

    positions: Positions
    action: Any  # int32[...]; -1 in the padding, which teaches nothing


def imitate_records(
    network: Network, weights: Weights, config: Config, optimiser: Optimiser, bar: Progress
) -> tuple[Weights, float]:
    """New weights, and how often they make the recorded choice in games that were held out."""

    def log_probabilities(weights: Weights, batch: _Batch) -> Array:
        memories = seating.new_memories(network, batch.action.shape[-1], network.env.num_players)
        return rate_again(network, weights, batch.positions, memories).log_probabilities

    @jax.jit
    @usual_promotion()
    def learn(weights: Weights, state: Any, batch: _Batch, rate: float) -> tuple[Weights, Any]:
        def loss(trained: Weights) -> Array:
            chosen = of_action(log_probabilities(weights | trained, batch), batch.action)
            return -chosen.sum() / _BATCH

        return optimiser.descend(weights, state, jax.grad(loss)(learned(weights)), rate)

    training, held_out = _split_files(config)
    rng, state, batches = (
        np.random.default_rng(config.seed),
        optimiser.init(weights),
        _Batches(network),
    )
    order = np.concatenate([rng.permutation(len(training)) for _ in range(config.record_epochs)])
    for first in bar.track(
        range(0, len(order), _GAMES_AT_ONE_RATE), description="imitating records"
    ):
        files = [training[index] for index in order[first : first + _GAMES_AT_ONE_RATE]]
        rate = config.imitation_learning_rate * (1 - first / len(order))
        for batch in batches.of(files, seed=first):
            weights, state = learn(weights, state, batch, rate)

    rated, agreed = jax.jit(usual_promotion()(log_probabilities)), []
    for batch in batches.of(held_out, seed=0):
        favourites = np.asarray(rated(weights, batch)).argmax(-1)
        has_choice = (batch.positions.mask.sum(-1) > 1) & (batch.action >= 0)
        agreed.append((favourites == batch.action)[has_choice])
    return jax.device_get(weights), float(np.concatenate(agreed).mean())


class _Batches:
    """Reads records as a network's inputs: shuffled decisions, or for memory whole hands."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._read = jax.jit(jax.vmap(usual_promotion()(self._position)))

    def of(self, files: Sequence[Path], seed: int) -> Iterator[_Batch]:
        rng = np.random.default_rng(seed)
        played = dataset.playbacks(self._network.env, files, rng)
        if self._network.is_recurrent:
            return (batch for playback in played for batch in self._hands(playback))
        return (
            _padded(x, _BATCH) for x in dataset.shuffled_decisions(played, self._step, _BATCH, rng)
        )

    def _position(self, state: State) -> Positions:
        inputs = self._network.reader.from_state(state)[0]
        return Positions(
            inputs, None, state.legal_action_mask, state.current_player, jnp.bool_(False)
        )

    def _step(self, step: Step) -> _Batch:
        return _Batch(jax.device_get(self._read(step.before)), step.actions)

    def _hands(self, playback: Playback) -> Iterator[_Batch]:
        if steps := list(map(self._step, playback)):
            hands = _padded(jax.tree.map(lambda *parts: np.stack(parts), *steps), _STEPS_PADDED)
            for first in range(0, len(playback.scripts), _HANDS_IN_A_BATCH):
                yield dataset.take(hands, np.s_[:, first : first + _HANDS_IN_A_BATCH])


def _padded(batch: _Batch, multiple: int) -> _Batch:
    """Lengthens the first axis, so that only a few shapes are compiled."""
    spare = -len(batch.action) % multiple
    padded = jax.tree.map(
        lambda x: np.pad(x, [(0, spare)] + [(0, 0)] * (x.ndim - 1), "edge"), batch
    )
    padded.action[len(batch.action) :] = -1
    return padded
