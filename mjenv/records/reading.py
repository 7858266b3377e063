"""Reads records to learn from or to count: each under its own rules, and each game once."""

import hashlib
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from mjenv._util.validation import InputError, require
from mjenv.env.env import Env
from mjenv.env.internals import for_one_hand
from mjenv.records import record
from mjenv.records.events import is_shown
from mjenv.records.formats.sources import UnreadGame
from mjenv.records.hands import RecordedHand
from mjenv.records.playback import HANDS_AT_ONCE, Playback, Step
from mjenv.records.record import Record
from mjenv.registry import make_quietly


def departures(env: Env) -> dict[str, Any]:
    """Lists the rules in which an env differs from its game's defaults."""
    usual = make_quietly(env.id).options | {x: env.options[x] for x in ("episode", "reward")}
    return {name: value for name, value in env.options.items() if value != usual.get(name)}


def read_for(env: Env, game: UnreadGame, options: dict[str, Any]) -> Record:
    """Reads a game that an agent of `env` can follow. `options` replace some of its rules."""
    found = record.unchecked(game, options, env.id)
    is_alike = (found.env.plane_names, found.env.action_names) == (
        env.plane_names,
        env.action_names,
    )
    require(is_alike, f"{game}: its rules give it other planes or actions")
    return found


def digest_of(game: Record) -> str:
    """Sums up the tiles dealt, drawn and thrown, which are the same in every format."""
    tiles: list[Any] = []
    for event in game.events:
        if event["type"] == "start_kyoku":
            hands = event.get("tehais")
            shown = filter(is_shown, hands if isinstance(hands, list) else ())
            tiles += (sorted(map(str, hand)) for hand in shown)
        elif event["type"] in ("tsumo", "dahai"):
            tiles.append(event.get("pai"))
        elif event["type"] == "hora":
            tiles.append(event.get("actor"))
    return hashlib.blake2b(repr(tiles).encode(), digest_size=12).hexdigest()


class Repeats:
    """Tells which games have come before."""

    def __init__(self) -> None:
        self._sources: dict[str, str] = {}

    def note(self, digest: str, source: str) -> str | None:
        """Returns the cause for which to skip a game, if it is a repeat."""
        if digest in self._sources:
            return f"it is the same game as {self._sources[digest]}"
        self._sources[digest] = source
        return None


def playbacks(
    env: Env, games: Iterable[UnreadGame], options: dict[str, Any]
) -> Iterator[tuple[Env, Iterator[Step]]]:
    """Yields the steps of batches of hands, each with its env. It warns of all that is left out."""
    waiting: dict[Env, list[tuple[str, RecordedHand]]] = defaultdict(list)
    for game, found in _usable(env, games, options):
        theirs = for_one_hand(found.env)
        for number, hand in enumerate(found._hands, 1):
            if hand.ending != "illegal_action":
                waiting[theirs].append((f"{game}, hand {number}", hand))
            if len(waiting[theirs]) == HANDS_AT_ONCE:
                yield theirs, _steps(theirs, waiting.pop(theirs))
    yield from ((theirs, _steps(theirs, hands)) for theirs, hands in waiting.items() if hands)


def _usable(
    env: Env, games: Iterable[UnreadGame], options: dict[str, Any]
) -> Iterator[tuple[UnreadGame, Record]]:
    repeats = Repeats()
    for game in games:
        try:
            found = record.checked(game, read_for(env, game, options))
            cause = repeats.note(digest_of(found), str(game))
            require(not cause, f"{game}: {cause}")
        except InputError as error:
            warnings.warn(f"skipped {error}", stacklevel=1)
        else:
            yield game, found


def _steps(env: Env, hands: list[tuple[str, RecordedHand]]) -> Iterator[Step]:
    playback = Playback(env, [hand for _, hand in hands])
    yield from playback
    ends = np.asarray(playback.states.terminated)
    for (name, _), script, is_over in zip(hands, playback.scripts, ends, strict=False):
        if fault := script.fault(is_over):
            warnings.warn(f"{name}, {fault}, so the rest of it is left out", stacklevel=1)
