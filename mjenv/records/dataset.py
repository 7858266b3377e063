"""Recorded games as batches to imitate."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import jax
import numpy as np

from mjenv._util.validation import InputError, require
from mjenv.env.env import Env
from mjenv.env.internals import for_one_hand, rules_of
from mjenv.records.formats import sources
from mjenv.records.hands import RecordedHand
from mjenv.records.playback import HANDS_AT_ONCE, Playback, Step
from mjenv.records.record import Record

T = TypeVar("T")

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
        env: The game whose rules the decisions are played under.
        batch_size: The decisions in a batch. The last may be short.
        seed: Decides the order.

    Returns:
        An iterator of `Lessons`.

    Example:
        >>> next(mjenv.lessons("game.mjlog", mjenv.make("riichi"))).observation.shape[1:]
        (34, 128)
    """
    require(batch_size > 0, f"batch_size must be above 0, not {batch_size}")
    places = [paths] if isinstance(paths, str | Path) else paths
    files = list(sources.find_files(map(Path, places)))
    rng = np.random.default_rng(seed)
    return shuffled_decisions(playbacks(env, files, rng), _as_lessons, batch_size, rng)


def _as_lessons(step: Step) -> Lessons:
    seen = step.before.observation, step.before.legal_action_mask, step.actions
    return Lessons(*map(np.asarray, seen))


def playbacks(env: Env, files: Sequence[Path], rng: np.random.Generator) -> Iterator[Playback]:
    """Plays the hands of the files, in a random order of files, as far as `env` lets them go."""
    hands = _hands(env, [files[index] for index in rng.permutation(len(files))])
    while some := list(islice(hands, HANDS_AT_ONCE)):
        yield Playback(env, some)


def shuffled_decisions(
    played: Iterator[Playback], read: Callable[[Step], T], size: int, rng: np.random.Generator
) -> Iterator[T]:
    """Yields batches of the trees of [lane] arrays that `read` makes of each step."""
    left: list[T] = []
    while some := list(islice(played, _PLAYBACKS_SHUFFLED)):
        steps = (step for playback in some for step in playback)
        if not (parts := [*left, *(take(read(step), step.lanes) for step in steps)]):
            continue
        pool = jax.tree.map(lambda *fields: np.concatenate(fields), *parts)
        order = rng.permutation(_length(pool))
        *whole, rest = np.split(order, range(size, len(order) + 1, size))
        yield from (take(pool, rows) for rows in whole)
        left = [take(pool, rest)]
    yield from filter(_length, left)


def take(batch: T, rows: Any) -> T:
    return jax.tree.map(lambda field: np.asarray(field)[rows], batch)


def _length(batch: Any) -> int:
    return len(jax.tree.leaves(batch)[0])


def _hands(env: Env, files: list[Path]) -> Iterator[RecordedHand]:
    for file in files:
        try:
            record = Record.load(file)
            theirs = for_one_hand(record.env)
            is_ours = (
                theirs.id == env.id and rules_of(theirs).flow == rules_of(for_one_hand(env)).flow
            )
            require(is_ours, f"{file}: its tiles or moves are not those of this {env.id}")
        except (InputError, OSError) as error:
            warnings.warn(f"skipped {error}", stacklevel=1)
            continue
        yield from (hand for hand in record._hands if hand.ending != "illegal_action")
