"""A warm start from recorded games. Imitating a bot is a stage of `ppo` instead."""

import contextlib
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array
from rich.progress import Progress

from mjenv._tracing import usual_promotion
from mjenv._util.files import home_path
from mjenv._util.validation import require
from mjenv.datasets import building, folder
from mjenv.datasets.dataset import Dataset, load_dataset
from mjenv.datasets.decisions import layout_of
from mjenv.datasets.from_records import Converter
from mjenv.env.env import Env
from mjenv.env.tokens import Tokens
from mjenv.records.formats import sources
from mjenv.records.reading import departures, digest_of
from mjenv.wrappers import policies
from mjenv_agents.networks.network import Network, Weights
from mjenv_agents.training.config import Config
from mjenv_agents.training.decisions import Positions, apply_to_batch, of_action
from mjenv_agents.training.optimiser import Optimiser, learned

_BATCH = 512
_HANDS_IN_A_BATCH, _STEPS_PADDED = 8, 64
_HOLD_OUT_ONE_IN, _MOST_HELD_OUT = 10, 500
_NOTHING = -1  # as an index and as an action: padding, which teaches nothing


def check(config: Config, network: Network) -> None:
    """Refuses records that are of no use, before anything is written."""
    convert, saved = _converter(network), _saved(config)
    reads_planes = network.reader.views == "planes"
    require(reads_planes or not config.permute_suits, "permute_suits does not rename tokens")
    if saved:
        data = load_dataset(saved)
        ours, theirs = vars(convert.layout), data.header["layout"]
        require(data.header["env"] == convert.env.id, f"{saved} is of {data.header['env']}")
        is_alike = all(theirs[name] == ours[name] for name in ("kinds", "planes", "actions"))
        require(is_alike, f"{saved} has other planes or actions than this {convert.env.id}")
        has_tokens = ours["tokens"] in (0, theirs["tokens"])
        require(has_tokens, f"the network reads tokens: build {saved} with --tokens")
        games: Iterator[Any] = iter(range(len(data.games)))
    else:
        opened = map(convert.open, sources.find_games(_files(config)))
        games = (digest_of(game) for game in opened if not isinstance(game, str))
    wanted = f"at least two games of {convert.env.id}, so that one can be held out"
    first = next(games, None)
    require(any(game != first for game in games), f"records must hold {wanted}")


def _saved(config: Config) -> Path | None:
    found = [path for path in map(home_path, config.records) if folder.holds_dataset(path)]
    require(not found or len(config.records) == 1, "give a dataset alone as the records")
    return found[0] if found else None


def _files(config: Config) -> list[Path]:
    return sorted({file.path.resolve() for file in sources.find_files(config.records)})


def _converter(network: Network) -> Converter:
    layout = layout_of(network.env, network.reader.views != "planes", False)
    return building.converter(network.env, layout, departures(network.env))


@contextlib.contextmanager
def _opened(config: Config, network: Network) -> Iterator[Dataset]:
    if saved := _saved(config):
        yield load_dataset(saved)
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as place:
        building.of_records(_converter(network), _files(config)).write(Path(place), False, False)
        yield load_dataset(place)


class _Batch(NamedTuple):
    """Arrays of [decision]; for a recurrent network, of [step, hand]."""

    view: Any  # what the network's policy would be shown
    mask: Any  # bool[..., action]
    player: Any  # int32[...]
    action: Any  # int32[...]


def imitate_records(
    network: Network, weights: Weights, config: Config, optimiser: Optimiser, bar: Progress
) -> tuple[Weights, float]:
    """New weights, and how often they make the recorded choice in games that were held out."""

    def log_probabilities(weights: Weights, batch: _Batch) -> Array:
        read = jax.vmap(network.reader.from_view)
        inputs = (jax.vmap(read) if network.is_recurrent else read)(batch.view)
        positions = Positions(inputs, None, batch.mask, batch.player, batch.player < 0)
        memories = policies.new_memories(network, batch.action.shape[-1], network.env.num_players)
        return apply_to_batch(network, weights, positions, memories).log_probabilities

    @jax.jit
    @usual_promotion()
    def learn(weights: Weights, state: Any, batch: _Batch, rate: float) -> tuple[Weights, Any]:
        def loss(trained: Weights) -> Array:
            chosen = of_action(log_probabilities(weights | trained, batch), batch.action)
            return -chosen.sum() / _BATCH

        return optimiser.update(weights, state, jax.grad(loss)(learned(weights)), rate)

    rng, state = np.random.default_rng(config.seed), optimiser.init(weights)
    task, rated = bar.add_task("reading records"), jax.jit(usual_promotion()(log_probabilities))
    with _opened(config, network) as data:
        games = np.arange(len(data.games))
        kept_apart = games[::_HOLD_OUT_ONE_IN][:_MOST_HELD_OUT]
        training, held_out = data._part(np.setdiff1d(games, kept_apart)), data._part(kept_apart)
        require(len(training) and len(held_out), "the records hold too few usable games")
        total, done = config.record_epochs * len(training), 0
        for _ in range(config.record_epochs):
            for batch in _batches(network, training, rng):
                rate = config.imitation_learning_rate * (1 - done / total)
                shown = _permuted(network.env, batch, rng) if config.permute_suits else batch
                weights, state = learn(weights, state, shown, rate)
                done += int(np.count_nonzero(batch.action != _NOTHING))
                bar.update(task, total=total, completed=done, description="imitating records")
        agreed = []
        for batch in _batches(network, held_out, rng):
            favourites = np.asarray(rated(weights, batch)).argmax(-1)
            has_choice = (batch.mask.sum(-1) > 1) & (batch.action != _NOTHING)
            agreed.append((favourites == batch.action)[has_choice])
    return jax.device_get(weights), float(np.concatenate(agreed).mean())


def _permuted(env: Env, batch: _Batch, rng: np.random.Generator) -> _Batch:
    """Renames the suits at random: in each decision, or for a memory alike through each hand."""
    orders = rng.choice(np.array(env.suit_orders, np.int32), batch.action.shape[-1])
    view, mask, action = _permute_each(env, batch.view, batch.mask, batch.action, orders)
    return batch._replace(view=view, mask=mask, action=action)


@partial(jax.jit, static_argnums=0)
def _permute_each(env: Env, view: Array, mask: Array, action: Array, orders: Array) -> Any:
    axis = action.ndim - 1
    return jax.vmap(env.permute_suits, (axis, axis, axis, 0), axis)(view, mask, action, orders)


def _batches(network: Network, data: Dataset, rng: np.random.Generator) -> Iterator[_Batch]:
    """Goes once through the data: by shuffled decisions, or for memory by whole hands."""
    for indices in (_whole_hands if network.is_recurrent else _shuffled)(data, rng):
        found = data[indices]
        views: dict[str, Any] = {"planes": found["observation"]}
        views |= (
            {"tokens": Tokens(*np.moveaxis(found["tokens"], -1, 0))} if "tokens" in found else {}
        )
        view = jax.tree.map(views.get, network.reader.views)
        action = np.where(indices == _NOTHING, _NOTHING, found["action"])
        yield _Batch(view, found["legal_action_mask"], found["player"], action)


def _shuffled(data: Dataset, rng: np.random.Generator) -> np.ndarray:
    return _padded(rng.permutation(len(data)), _BATCH).reshape(-1, _BATCH)


def _whole_hands(data: Dataset, rng: np.random.Generator) -> Iterator[np.ndarray]:
    hands: list[np.ndarray] = []
    for game in data._by_game():
        hands += np.split(game, 1 + np.flatnonzero(np.diff(data._read(game, ["hand"])["hand"])))
    hands.append(np.zeros(0, int))  # It fills the last batch.
    order = _padded(rng.permutation(len(hands) - 1), _HANDS_IN_A_BATCH)
    for numbers in order.reshape(-1, _HANDS_IN_A_BATCH):
        longest = max(1, *(len(hands[number]) for number in numbers))
        steps = longest + -longest % _STEPS_PADDED  # Only a few shapes are then compiled.
        yield np.stack([_padded(hands[number], steps) for number in numbers], 1)


def _padded(indices: np.ndarray, multiple: int) -> np.ndarray:
    """Lengthens indices to a multiple of some number, and at least to that."""
    length = max(len(indices) + -len(indices) % multiple, multiple)
    return np.pad(indices, (0, length - len(indices)), constant_values=_NOTHING)
