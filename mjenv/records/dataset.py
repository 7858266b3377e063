"""Recorded games as batches to imitate."""

import warnings
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mjenv._util.validation import InputError, require
from mjenv.env.env import Env
from mjenv.env.internals import for_one_hand, rules_of
from mjenv.records.formats import sources
from mjenv.records.hands import RecordedHand
from mjenv.records.playback import HANDS_AT_ONCE, Playback
from mjenv.records.record import Record

_HANDS_SHUFFLED = 4 * HANDS_AT_ONCE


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
    return _batches(env, files, batch_size, np.random.default_rng(seed))


def _batches(env: Env, files: list[Path], size: int, rng: np.random.Generator) -> Iterator[Lessons]:
    left: list[Lessons] = []
    hands = _hands(env, [files[index] for index in rng.permutation(len(files))])
    while some := list(islice(hands, _HANDS_SHUFFLED)):
        if not (parts := [*left, *_decisions(env, some)]):
            continue
        pool = Lessons(*map(np.concatenate, zip(*parts, strict=True)))
        order = rng.permutation(len(pool.action))
        *whole, rest = np.split(order, range(size, len(order) + 1, size))
        yield from (Lessons(*(field[rows] for field in pool)) for rows in whole)
        left = [Lessons(*(field[rest] for field in pool))]
    yield from (batch for batch in left if len(batch.action))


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


def _decisions(env: Env, hands: list[RecordedHand]) -> Iterator[Lessons]:
    """Yields the decisions of each hand, as far as the rules of `env` let it be followed."""
    for first in range(0, len(hands), HANDS_AT_ONCE):
        for before, actions, lanes in Playback(env, hands[first : first + HANDS_AT_ONCE]):
            seen = before.observation, before.legal_action_mask, actions
            yield Lessons(*(np.asarray(field)[lanes] for field in seen))
