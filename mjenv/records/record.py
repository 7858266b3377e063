"""A game that can be saved, loaded and played again."""

import gzip
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mjenv.env import Env
from mjenv.files import home_path, write_atomically
from mjenv.options import require
from mjenv.records import events, sources
from mjenv.records.events import Event, Fields
from mjenv.records.hands import RecordedHand, read_hands
from mjenv.records.playback import Script
from mjenv.records.sitting import Sitting
from mjenv.registry import make
from mjenv.state import State


@dataclass(frozen=True)
class Record:
    """One game as mjai events. Its seats are numbered from the first dealer."""

    events: list[Event]

    @staticmethod
    def load(path: str | Path, **options: Any) -> "Record":
        """Read a saved game, mjai, Tenhou XML or tenhou.net/6 JSON, gzip or plain.

        `options` are keywords of `mjenv.make`, in place of those that the file states or implies.
        """
        try:
            found = sources.read_events(home_path(path))
            header = found[0]["mjenv"]
            _check_header(header)
            header["options"] |= options
            record = Record(found)
            _ = record._hands, record._players, record._key
        except ValueError as error:
            raise type(error)(f"{path}: {error}") from None
        return record

    @staticmethod
    def from_play(
        env: Env, state: State, actions: Iterable[Any], names: Sequence[str] | None = None
    ) -> "Record":
        """The game that `actions` make from an episode's first `state`, with `names` by player.

        Actions after the episode's end are left out, so a lane of a rollout can be given whole.
        """
        sitting = Sitting(env, state, names)
        for action in actions:
            require(np.ndim(action) == 0, "a game is one table: pick a lane of the actions")
            sitting.act(int(action))
            if sitting.is_over:
                return Record(sitting.events)
            if sitting.is_between_hands:
                sitting.deal()
        return Record([*sitting.events, {"type": "end_game", "unfinished": True}])

    def save(self, path: str | Path) -> None:
        """As JSON lines, compressed if the name ends in `.gz`."""
        data, file = self._text.encode(), home_path(path)
        write_atomically(file, gzip.compress(data, mtime=0) if file.suffix == ".gz" else data)

    @cached_property
    def env(self) -> Env:
        return make(self._header["env"], **self._header["options"])

    @property
    def names(self) -> list[str]:
        """By seat."""
        given = self.events[0].get("names")
        given = [*(given if isinstance(given, list) else []), *[""] * self.env.num_players]
        return [str(given[seat] or f"Player {seat}") for seat in range(self.env.num_players)]

    def replay(self) -> Iterator[tuple[State, int | None]]:
        """Each state of `env`, with the action taken in it; after the last, that is None.

        For a game that mjenv saved, these are the very states that were played. A record from
        elsewhere lacks the tiles that nobody saw, so each of its hands starts from a new state.
        """
        env, state = self.env, None
        for number, hand in enumerate(self._hands, 1):
            if state is None or not np.array_equal(env.wall(state), hand.wall):
                state = env._init_seated(hand.wall, hand.start, self._players, self._key)
            script, ended = Script(env, hand), int(state._table.match.result.hands)
            while not state.terminated and state._table.match.result.hands == ended:
                seat, mask = self._players.index(int(state.current_player)), state.legal_action_mask
                action = script.next_action(seat, int(state._table.phase), np.asarray(mask))
                if action is None:
                    break
                yield state, action
                state = env.step(state, np.int32(action))
            for refused in hand.decisions[script.followed :]:
                raise ValueError(
                    f"hand {number}, event {refused.event}: the rules refuse this move"
                )
        assert state is not None
        yield state, None

    @property
    def _text(self) -> str:
        return "".join(f"{json.dumps(event, separators=(',', ':'))}\n" for event in self.events)

    @property
    def _header(self) -> dict[str, Any]:
        return self.events[0]["mjenv"]

    @cached_property
    def _hands(self) -> list[RecordedHand]:
        return read_hands(self.env._rules, self.events)

    @cached_property
    def _players(self) -> list[int]:
        """The player of `env` in each seat."""
        everyone = list(range(self.env.num_players))
        players = Fields(self.env._rules.flow, {"players": everyone} | self._header).points(
            "players"
        )
        require(sorted(players) == everyone, "the header's players are not one for each seat")
        return players

    @cached_property
    def _key(self) -> np.ndarray:
        words = self._header.get("key", [0, 0])
        is_key = isinstance(words, list) and [type(x) is int and 0 <= x < 2**32 for x in words]
        require(is_key == [True, True], "the header's key is not two 32-bit numbers")
        return np.array(words, np.uint32)


def _check_header(header: Any) -> None:
    require(isinstance(header, dict) and "format" in header, "the header states no format")
    require(
        header["format"] == events.FORMAT, f"format {header['format']!r:.20} needs a newer mjenv"
    )
    is_whole = "env" in header and isinstance(header.get("options"), dict)
    require(is_whole and "env_id" not in header["options"], "the header lacks its env or options")
