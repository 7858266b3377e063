"""Another program, talked to a line at a time."""

import contextlib
import os
import queue
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable
from typing import Any

from mjenv._util.validation import InputError

MAX_LINE = 1 << 20

_MOST_LINES = 100  # in one reply


class Process:
    """One running bot. A thread does the talking, so that a bot which hangs cannot block us."""

    def __init__(self, command: list[str], timeout: float) -> None:
        self._timeout, self._errors = timeout, tempfile.TemporaryFile()  # noqa: SIM115
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._errors}
        self._child: Any = subprocess.Popen(command, start_new_session=True, **pipes)
        self._requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[list[str] | None] = queue.SimpleQueue()
        threading.Thread(target=self._serve, daemon=True).start()

    def exchange(self, lines: list[str], is_last: Callable[[str], Any] | None) -> list[str]:
        """Sends lines, and reads until one `is_last` or the program ends. With None it only sends.

        A program that ends without a word has failed.
        """
        self._requests.put((lines, is_last))
        try:
            reply = self._replies.get(timeout=self._timeout)
        except queue.Empty:
            raise InputError(f"it gave no answer within {self._timeout:g} s") from None
        if reply is None:
            raise InputError(f"it stopped{self._last_words()}")
        return reply

    def _serve(self) -> None:
        for request in iter(self._requests.get, None):
            self._replies.put(self._talk(*request))

    def _talk(self, lines: list[str], is_last: Callable[[str], Any] | None) -> list[str] | None:
        reply: list[str] = []
        try:
            self._child.stdin.write("".join(f"{line}\n" for line in lines).encode())
            self._child.stdin.flush()
            while is_last and len(reply) < _MOST_LINES and not (reply and is_last(reply[-1])):
                if not (line := self._child.stdout.readline(MAX_LINE)):
                    return reply or None
                reply += [line.decode(errors="replace").strip()] * bool(reply or line.strip())
        except (OSError, ValueError):
            return None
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
        self._requests.put(None)
        self._replies.put(None)  # Another thread may be about to wait for one.
        for file in (self._child.stdin, self._child.stdout, self._errors):
            with contextlib.suppress(OSError):
                file.close()
