"""Another program's mjai bot, as a player at one of our tables."""

import contextlib
import json
import os
import queue
import shlex
import signal
import subprocess
import tempfile
import threading
from typing import Any

from mjenv._util.validation import InputError, require
from mjenv.env.internals import rules_of
from mjenv.records import events
from mjenv.records.events import Event, Fields
from mjenv.records.formats.mjai import Dialects
from mjenv.records.live.game import LiveGame
from mjenv_agents.protocols.mjai_bot import MAX_LINE

EVENT_A_LINE, ARRAY_A_LINE = "mjai:", "mjai-batch:"


def is_outside(agent: str) -> bool:
    return agent.startswith((EVENT_A_LINE, ARRAY_A_LINE))


class _Process:
    """One running bot. A thread does the talking, so that a bot which hangs cannot block us."""

    def __init__(self, command: list[str], timeout: float) -> None:
        self._timeout, self._errors = timeout, tempfile.TemporaryFile()  # noqa: SIM115
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._errors}
        self._child: Any = subprocess.Popen(command, start_new_session=True, **pipes)

    def exchange(self, lines: list[Any], wants_reply: bool) -> bytes:
        replies: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()

        def talk() -> None:
            try:
                self._child.stdin.write("".join(f"{json.dumps(x)}\n" for x in lines).encode())
                self._child.stdin.flush()
                reply = b"\n" * wants_reply
                while reply.isspace():
                    reply = self._child.stdout.readline(MAX_LINE)
                replies.put(reply if reply or not wants_reply else None)
            except (OSError, ValueError):
                replies.put(None)

        threading.Thread(target=talk, daemon=True).start()
        try:
            reply = replies.get(timeout=self._timeout)
        except queue.Empty:
            raise InputError(f"it gave no answer within {self._timeout:g} s") from None
        if reply is None:
            raise InputError(f"it stopped{self._last_words()}")
        return reply

    def _last_words(self) -> str:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(timeout=2)
        self._errors.seek(max(self._errors.seek(0, os.SEEK_END) - 300, 0))
        said = self._errors.read().decode(errors="replace").strip().splitlines()
        status = "" if self._child.returncode is None else f" with status {self._child.returncode}"
        return status + (f", saying {said[-1]!r}" if said else "")

    def close(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            # A command may be a script that has started the real bot.
            os.killpg(self._child.pid, signal.SIGKILL) if os.name == "posix" else self._child.kill()
        self._child.wait()
        for file in (self._child.stdin, self._child.stdout, self._errors):
            with contextlib.suppress(OSError):
                file.close()


class OutsideBot:
    """Runs its command once for each seat, and keeps it running from game to game."""

    def __init__(self, agent: str, timeout: float) -> None:
        self._is_batched, self._timeout = agent.startswith(ARRAY_A_LINE), timeout
        try:
            self._command = shlex.split(agent.split(":", 1)[1])
        except ValueError as error:
            raise InputError(f"cannot read the command in {agent!r}: {error}") from None
        require(
            self._command, f"give the bot's command, as in '{EVENT_A_LINE}python bot.py {{seat}}'"
        )
        self._processes: dict[int, _Process] = {}
        self._told: dict[int, int] = {}  # by seat: how many of the game's events

    def choose(self, live: LiveGame) -> int:
        with self._reporting(live, live.seat):
            return _action(live, self._tell(live, live.seat, has_decision=True))

    def catch_up(self, live: LiveGame, seat: int) -> None:
        """Tell the end of a hand, and of the game if it is over."""
        with self._reporting(live, seat):
            self._tell(live, seat, has_decision=False)
        if live.is_over:
            del self._told[seat]

    def close(self) -> None:
        for process in self._processes.values():
            process.close()

    @contextlib.contextmanager
    def _reporting(self, live: LiveGame, seat: int) -> Any:
        try:
            yield
        except (InputError, OSError) as error:
            last = json.dumps(events.as_seen_by(live.events[-1], seat))
            bot = f"the bot `{shlex.join(self._command)}` in seat {seat}"
            raise InputError(
                f"{bot} failed after event {len(live.events)}, {last}: {error}"
            ) from None

    def _tell(self, live: LiveGame, seat: int, has_decision: bool) -> bytes:
        if seat not in self._processes:
            command = [word.replace("{seat}", str(seat)) for word in self._command]
            self._processes[seat] = _Process(command, self._timeout)
        process, start = self._processes[seat], self._told.get(seat, 0)
        news = [events.as_seen_by(event, seat) for event in live.events[start:]]
        self._told[seat] = len(live.events)
        if not self._is_batched:
            quiet = [event | {"can_act": False} for event in news[: len(news) - has_decision]]
            return process.exchange(quiet + news[len(quiet) :], has_decision)
        if start == 0:  # Such bots expect the start of a game by itself.
            process.exchange([[news.pop(0)]], wants_reply=True)
        return process.exchange([news], wants_reply=True)


def _action(live: LiveGame, line: bytes) -> int:
    flow, mask = rules_of(live.env).flow, live.state.legal_action_mask.tolist()
    legal = {action: live.move(action) for action, is_legal in enumerate(mask) if is_legal}

    def gist(event: Event) -> tuple[str, int, list[int]]:
        fields = Fields(flow, event)
        return event["type"], fields.number("actor", live.seat), sorted(fields.own_tiles())

    with contextlib.suppress(ValueError, RecursionError):
        reply = Dialects().translate(json.loads(line))
        same = [action for action, event in legal.items() if gist(event) == gist(reply)]
        # The drawn tile and its twin in the hand differ only by this flag, which some bots omit.
        return max(
            same, key=lambda action: legal[action].get("tsumogiri") == reply.get("tsumogiri", True)
        )
    said, names = line.decode(errors="replace").strip(), live.env.action_names
    raise InputError(
        f"it answered {said!r:.200}, but may only {', '.join(names[a] for a in legal)}"
    )
