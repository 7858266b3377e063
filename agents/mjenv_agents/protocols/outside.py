"""Another program's bot, as a player at one of our tables."""

import contextlib
import json
import os
import shlex
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Self

from mjenv._util.validation import InputError, require
from mjenv.records import events
from mjenv.records.live.game import LiveGame
from mjenv_agents.protocols.process import Process


def split_command(command: str, is_windows: bool) -> list[str]:
    """Splits it as a shell would. On Windows a backslash is part of a path, and escapes nothing."""
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    words.escape = "" if is_windows else words.escape
    return list(words)


class OutsideBot(ABC):
    """Runs the command in `PROTOCOL:COMMAND` once for each seat that it takes at one table."""

    def __init__(self, agent: str, timeout: float) -> None:
        self.protocol, _, command = agent.partition(":")
        self._agent, self._timeout = agent, timeout
        try:
            self._command = split_command(command, os.name == "nt")
        except ValueError as error:
            raise InputError(f"cannot read the command in {agent!r}: {error}") from None
        require(self._command, f"give the bot's command, as in '{self.protocol}:python bot.py'")
        self._processes: dict[int, Process] = {}
        self._changing, self._is_closed = threading.Lock(), False

    @abstractmethod
    def _decide(self, live: LiveGame) -> int: ...

    @abstractmethod
    def _finish_hand(self, live: LiveGame, seat: int) -> None: ...

    def twin(self) -> Self:
        """Makes the same bot for another table."""
        return type(self)(self._agent, self._timeout)

    def choose(self, live: LiveGame) -> int:
        with self._reporting(live, live.seat):
            return self._decide(live)

    def catch_up(self, live: LiveGame, seat: int) -> None:
        """Tells the end of a hand, and of the game if it is over."""
        with self._reporting(live, seat):
            self._finish_hand(live, seat)

    def close(self) -> None:
        """Stops its processes, even while another thread is waiting for one."""
        with self._changing:
            self._is_closed = True
        for seat in [*self._processes]:
            self._stop(seat)

    def _process(self, seat: int) -> Process:
        with self._changing:
            require(not self._is_closed, "it has been stopped")
            if seat not in self._processes:
                command = [word.replace("{seat}", str(seat)) for word in self._command]
                self._processes[seat] = Process(command, self._timeout)
            return self._processes[seat]

    def _stop(self, seat: int) -> None:
        if process := self._processes.pop(seat, None):
            process.close()

    @contextlib.contextmanager
    def _reporting(self, live: LiveGame, seat: int) -> Iterator[None]:
        try:
            yield
        except (InputError, OSError) as error:
            last = json.dumps(events.as_seen_by(live.events[-1], seat))
            bot = f"the bot `{shlex.join(self._command)}` in seat {seat}"
            raise InputError(
                f"{bot} failed after event {len(live.events)}, {last}: {error}"
            ) from None


def refusal(live: LiveGame, said: str) -> InputError:
    """The complaint about an answer that is not legal."""
    names = (live.env.action_names[action] for action in live.legal_actions)
    return InputError(f"it answered {said!r:.200}, but may only {', '.join(names)}")
