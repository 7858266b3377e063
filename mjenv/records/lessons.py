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
from mjenv.records.formats.sources import Game
from mjenv.records.hands import RecordedHand
from mjenv.records.playback import HANDS_AT_ONCE, Playback, Step, take
from mjenv.records.record import read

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
    games, rng = list(sources.find_games(paths)), np.random.default_rng(seed)
    played = playbacks(env, [games[index] for index in rng.permutation(len(games))])
    return _shuffled(played, batch_size, rng)


def _as_lessons(step: Step) -> Lessons:
    seen = step.before.observation, step.before.legal_action_mask, step.actions
    return Lessons(*map(np.asarray, seen))


def playbacks(env: Env, games: Iterable[Game]) -> Iterator[Playback]:
    """Plays the hands of the games, as far as `env` lets them go."""
    hands = _hands(env, games)
    while some := list(islice(hands, HANDS_AT_ONCE)):
        yield Playback(env, some)


def _shuffled(played: Iterator[Playback], size: int, rng: np.random.Generator) -> Iterator[Lessons]:
    left: list[Lessons] = []
    while some := list(islice(played, _PLAYBACKS_SHUFFLED)):
        steps = (step for playback in some for step in playback)
        if not (parts := [*left, *(take(_as_lessons(step), step.lanes) for step in steps)]):
            continue
        pool = Lessons(*map(np.concatenate, zip(*parts, strict=True)))
        order = rng.permutation(len(pool.action))
        *whole, rest = np.split(order, range(size, len(order) + 1, size))
        yield from (take(pool, rows) for rows in whole)
        left = [take(pool, rest)]
    yield from (each for each in left if len(each.action))


def _hands(env: Env, games: Iterable[Game]) -> Iterator[RecordedHand]:
    for game in games:
        try:
            record = read(game, {})
            theirs = for_one_hand(record.env)
            is_ours = (
                theirs.id == env.id and rules_of(theirs).flow == rules_of(for_one_hand(env)).flow
            )
            require(is_ours, f"{game}: its tiles or moves are not those of this {env.id}")
        except InputError as error:
            warnings.warn(f"skipped {error}", stacklevel=1)
            continue
        yield from (hand for hand in record._hands if hand.ending != "illegal_action")
