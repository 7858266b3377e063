"""A game that can be saved, loaded and played again."""

import contextlib
import gzip
import json
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from mjenv._util.files import home_path, require_format, write_atomically
from mjenv._util.validation import InputError, require
from mjenv.core.table import Result
from mjenv.env import checks, internals, packed_state
from mjenv.env.env import Env
from mjenv.env.internals import rules_of, table_of
from mjenv.env.state import State
from mjenv.records import events
from mjenv.records.events import Event, Fields
from mjenv.records.formats import sources
from mjenv.records.hands import RecordedHand, read_hands
from mjenv.records.live.game import LiveGame
from mjenv.records.playback import Script
from mjenv.registry import make_quietly


@dataclass(frozen=True)
class Record:
    """One game, which can be saved, loaded and played again.

    Attributes:
        events: Its mjai events, as dicts. Their seats are numbered from the first dealer.

    Example:
        >>> env = mjenv.make("sparrow_mahjong")
        >>> state = env.init(jax.random.key(0))
        >>> mjenv.Record.from_play(env, state, [state.legal_action_mask.argmax()]).save("a.jsonl")
        >>> len(list(mjenv.Record.load("a.jsonl").replay()))
        2
    """

    events: list[Event]

    def __post_init__(self) -> None:
        first = self.events[0] if isinstance(self.events, list) and self.events else None
        has_header = isinstance(first, dict) and "mjenv" in first
        require(has_header, "these events state no rules: use Record.load or Record.from_play")
        _check_header(self._header)

    @staticmethod
    def load(path: str | Path, /, **options: Any) -> "Record":
        """Reads a saved game, mjai, Tenhou XML, tenhou.net/6 JSON or a Botzone hand, packed or not.

        Args:
            path: The file.
            **options: Keywords of `make`, in place of those that the file states or implies.
        """
        games = sources.find_games(path)
        first = next(games, None)
        count = (first is not None) + sum(1 for _ in games)
        if first is None or count > 1:
            raise InputError(f"{path} holds {count:,} games: Record.load_all reads them")
        return read(first, options)

    @staticmethod
    def load_all(path: str | Path, /, **options: Any) -> Iterator["Record"]:
        """Reads each game of a file that may hold many, such as an archive, or of a folder.

        Args:
            path: The file or folder.
            **options: Keywords of `make`, in place of those that the files state or imply.
        """
        return (read(game, options) for game in sources.find_games(path))

    @staticmethod
    def from_play(
        env: Env, state: State, actions: Iterable[Any], names: Sequence[str] | None = None
    ) -> "Record":
        """Writes down the game that some actions make.

        Args:
            env: The game.
            state: The first state of an episode, at one table.
            actions: `int32[step]`. Those after the episode's end are left out, so one table's
                actions from a rollout can be given whole.
            names: A name for each player.
        """
        live = LiveGame(env, state, names)
        for action in actions:
            require(np.ndim(action) == 0, "a game is one table: pick a lane of the actions")
            live.act(int(checks.action(np.asarray(action))))
            if live.is_over:
                return Record(live.events)
            if live.is_between_hands:
                live.deal()
        return Record([*live.events, {"type": "end_game", "unfinished": True}])

    def save(self, path: str | Path) -> None:
        """Writes the game to `path` as JSON lines, compressed if the name ends in `.gz`."""
        data, file = self._text.encode(), home_path(path)
        write_atomically(file, gzip.compress(data, mtime=0) if file.suffix == ".gz" else data)

    @cached_property
    def env(self) -> Env:
        """The env under whose rules the game was played."""
        header = self._header
        env = make_quietly(header["env"], **header["options"])
        if as_then := rules_of(env).earlier_versions.get(str(header.get("version"))):
            env = make_quietly(env.id, **{**as_then, **header["options"]})
        return _shared(env, env.options["preset"])

    @property
    def names(self) -> list[str]:
        """The players' names, by their seats in the first hand."""
        given = self.events[0].get("names")
        given = [*(given if isinstance(given, list) else []), *[""] * self.env.num_players]
        return [str(given[seat] or f"Player {seat}") for seat in range(self.env.num_players)]

    def replay(self) -> Iterator[tuple[State, int | None]]:
        """Yields each state of `env` with the action taken in it, which after the last is None.

        For a game that mjenv saved, these are the very states that were played. A record from
        elsewhere lacks the tiles that nobody saw, so each of its hands starts from a new state.
        """
        env, state = self.env, None
        for number, hand in enumerate(self._hands, 1):
            players = hand.players or self._players
            if state is None or not np.array_equal(env.wall(state), hand.wall):
                dealt = internals.deal_recorded(env, hand.wall, hand.start, players, self._key)
                state = dealt if state is None else internals.as_sequel(state, dealt)
            script, seen = Script(env, hand), packed_state.on_host(state)
            ended = _hands_ended(seen)
            while not seen.terminated and _hands_ended(seen) == ended:
                seat, phase = players.index(int(seen.current_player)), int(table_of(seen).phase)
                action = script.next_action(seat, phase, np.asarray(seen.legal_action_mask))
                if action is None:
                    break
                yield state, action
                state = env.step(state, np.int32(action))
                seen = packed_state.on_host(state)
            for refused in script.left:
                raise InputError(f"hand {number}, event {refused.event}: the rules refuse the move")
        assert state is not None
        yield state, None

    def _first_seats(self, hand: RecordedHand) -> list[int]:
        """Where each seat's player of a hand sat in the first."""
        return [self._players.index(player) for player in hand.players or self._players]

    @property
    def _text(self) -> str:
        return "".join(f"{json.dumps(event, separators=(',', ':'))}\n" for event in self.events)

    @property
    def _header(self) -> dict[str, Any]:
        return self.events[0]["mjenv"]

    @cached_property
    def _hands(self) -> list[RecordedHand]:
        return read_hands(rules_of(self.env), self.events)

    @cached_property
    def _players(self) -> list[int]:
        """The player of `env` in each seat."""
        everyone = list(range(self.env.num_players))
        return Fields(rules_of(self.env).flow, {"players": everyone} | self._header).players()

    @cached_property
    def _key(self) -> np.ndarray:
        words = self._header.get("key", [0, 0])
        is_key = isinstance(words, list) and [_is_word(word) for word in words]
        require(is_key == [True, True], "the header's key is not two 32-bit numbers")
        return np.array(words, np.uint32)


def read(game: sources.UnreadGame, options: dict[str, Any]) -> Record:
    """Reads a whole game, and checks that its hands can be played."""
    return checked(game, unchecked(game, options))


def unchecked(
    game: sources.UnreadGame, options: dict[str, Any], env_id: str | None = None
) -> Record:
    """Reads a game's events and its rules, of which `options` replace some."""
    with naming(game):
        record = Record(game.read())
        header = record._header
        require(env_id in (None, header["env"]), f"it is {header['env']!s:.40}, not {env_id}")
        header["options"] = _without_preset(header) if "preset" in options else header["options"]
        header["options"] |= options
        rules, theirs = rules_of(record.env), str(header.get("version", record.env.version))
    if theirs not in (rules.version, *rules.earlier_versions):
        newer = f"{rules.id} is now {rules.version}"
        warnings.warn(f"{game} was played under {theirs:.20}, and {newer}", stacklevel=4)
    return record


def first_env(paths: sources.Paths, options: dict[str, Any]) -> Env:
    """Finds the env of the first game that can be read."""
    reason = "give files or folders of records"
    for game in sources.find_games(paths):
        try:
            return unchecked(game, options).env
        except InputError as error:
            reason = str(error)
    raise InputError(f"no record could be read: {reason}")


def checked(game: sources.UnreadGame, record: Record) -> Record:
    with naming(game):
        _ = record._hands, record._players, record._key
    return record


@contextlib.contextmanager
def naming(game: sources.UnreadGame) -> Iterator[None]:
    """Puts a game's name before a complaint about it."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{game}: {error}") from None


@lru_cache(maxsize=64)
def _shared(env: Env, preset: str) -> Env:
    """Gives all records of the same rules one env, which works out its tables only once."""
    return env


def _is_word(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < 2**32 and value == int(value)


def _hands_ended(state: State) -> int:
    return int(Result.unpack(table_of(state).match.packed_result).hands)


def _without_preset(header: dict[str, Any]) -> dict[str, Any]:
    """The options that still hold under another preset. A saved game lists those of its own too."""
    options = header["options"]
    if "version" not in header:
        return options
    stated = make_quietly(header["env"], **options).options
    usual = make_quietly(header["env"], preset=stated["preset"]).options
    return {name: value for name, value in stated.items() if value != usual[name]}


def _check_header(header: Any) -> None:
    require(isinstance(header, dict) and "format" in header, "the header states no format")
    require_format(header["format"], events.FORMAT)
    is_whole = "env" in header and isinstance(header.get("options"), dict)
    require(is_whole and "env_id" not in header["options"], "the header lacks its env or options")
