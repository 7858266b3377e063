"""Recorded games as batches to imitate."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mjenv._util.validation import require
from mjenv.env.env import Env
from mjenv.records.formats import sources
from mjenv.records.playback import Step, take
from mjenv.records.reading import departures, playbacks

_PLAYBACKS_SHUFFLED = 4


class Lessons(NamedTuple):
    """A batch of recorded decisions, as NumPy arrays.

    Attributes:
        observation: `bool[decision, kind, plane]`, what the player saw.
        legal_action_mask: `bool[decision, action]`, what they could do.
        action: `int32[decision]`, what they did, passes included.
    """

    observation: np.ndarray
    legal_action_mask: np.ndarray
    action: np.ndarray


def lessons(
    paths: str | Path | Iterable[str | Path], env: Env, batch_size: int = 1024, seed: int = 0
) -> Iterator[Lessons]:
    """Reads recorded games as a dataset of decisions to imitate.

    Games are read as they are needed, and shuffled a few hundred hands at a time. A file that
    cannot be used is skipped with a warning.

    Args:
        paths: Files or folders of records, in any format that `Record.load` reads.
        env: The game. A record is played under its own rules, but for the options in which `env`
            departs from the game's defaults.
        batch_size: The decisions in a batch. The last may be short.
        seed: Decides the order.

    Returns:
        An iterator of `Lessons`.

    Example:
        >>> next(mjenv.lessons("game.mjlog", mjenv.make("riichi"))).observation.shape[1:]
        (34, 128)
    """
    require(batch_size > 0, f"batch_size must be above 0, not {batch_size}")
    games, rng = list(sources.find_games(paths)), np.random.default_rng(seed)
    shuffled = [games[index] for index in rng.permutation(len(games))]
    return _shuffled(playbacks(env, shuffled, departures(env)), batch_size, rng)


def _as_lessons(step: Step) -> Lessons:
    seen = step.before.observation, step.before.legal_action_mask, step.actions
    return Lessons(*(np.asarray(each)[step.known_lanes] for each in seen))


def _shuffled(
    played: Iterator[tuple[Env, Iterator[Step]]], size: int, rng: np.random.Generator
) -> Iterator[Lessons]:
    left: list[Lessons] = []
    while some := list(islice(played, _PLAYBACKS_SHUFFLED)):
        if not (parts := [*left, *(_as_lessons(step) for _, steps in some for step in steps)]):
            continue
        pool = Lessons(*map(np.concatenate, zip(*parts, strict=True)))
        order = rng.permutation(len(pool.action))
        *whole, rest = np.split(order, range(size, len(order) + 1, size))
        yield from (take(pool, rows) for rows in whole)
        left = [take(pool, rest)]
    yield from (each for each in left if len(each.action))
