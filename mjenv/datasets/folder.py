"""A dataset's files. Two only ever grow, and the header says how much of them counts."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import IO, Any

import filelock
import numpy as np

from mjenv._util.files import decode, read_bytes, require_format, write_atomically
from mjenv._util.validation import InputError, require
from mjenv.datasets.layout import Entry, Layout

FORMAT = 1
HEADER, ROWS, GAMES = "dataset.json", "decisions.bin", "games.jsonl"

Header = dict[str, Any]

_MAX_HEADER_BYTES = 1 << 20
_MAX_SIZE = 1 << 16  # of anything in a layout
_NOTHING_YET = {"decisions": 0, "games": 0, "skipped": 0, "finished": False}
_ENTRIES_AT_ONCE = 100


def holds_dataset(folder: Path) -> bool:
    return (folder / HEADER).is_file()


def read_header(folder: Path) -> Header:
    require(holds_dataset(folder), f"{folder} holds no dataset: it has no {HEADER}")
    text = decode(read_bytes(folder / HEADER, _MAX_HEADER_BYTES))
    try:
        header = json.loads(text)
        require_format(header["format"], FORMAT)
        sizes = vars(Layout(**header["layout"])).values()
        counts = [header[name] for name in ("decisions", "games", "skipped")]
        is_sound = all(type(each) is int and each >= 0 for each in (*sizes, *counts))
        require(is_sound and max(sizes) <= _MAX_SIZE, "a count is out of range")
        require(isinstance(header["env"], str), "it names no env")
        require(isinstance(header["finished"], bool), "`finished` must be true or false")
    except KeyError as error:
        raise InputError(f"{folder / HEADER}: it lacks {error}") from None
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{folder / HEADER}: {error}") from None
    return header


def map_rows(folder: Path, header: Header) -> np.ndarray:
    dtype, count = Layout(**header["layout"]).dtype, header["decisions"]
    is_whole = (folder / ROWS).stat().st_size >= count * dtype.itemsize
    require(is_whole, f"{folder / ROWS} is cut short: it should hold {count:,} decisions")
    return (
        np.asarray(np.memmap(folder / ROWS, dtype, "r", shape=count))
        if count
        else np.zeros(0, dtype)
    )


def read_games(folder: Path, header: Header) -> Iterator[dict[str, Any]]:
    """Yields what is noted of each game, the skipped ones included."""
    with (folder / GAMES).open(encoding="utf-8-sig") as file:
        for number in range(1, header["games"] + header["skipped"] + 1):
            try:
                about = json.loads(file.readline())
                is_sound = "skipped" in about or about["decisions"] == int(about["decisions"]) >= 0
            except (KeyError, TypeError, ValueError, RecursionError, OverflowError):
                is_sound = False
            require(is_sound, f"{folder / GAMES}: line {number} is missing or damaged")
            yield about


class Writer(ExitStack):
    """Holds a folder while it adds games. A kill loses only those since the last header."""

    def __init__(self, folder: Path, header: Header, resume: bool, overwrite: bool) -> None:
        super().__init__()
        require(not (resume and overwrite), "give --resume or --overwrite, not both")
        self._folder, self.header = folder, {"format": FORMAT} | header | _NOTHING_YET
        self._resumes, self._overwrites = resume, overwrite
        self._rows: IO[bytes]
        self._games: IO[bytes]

    def __enter__(self) -> "Writer":
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            self.enter_context(filelock.FileLock(self._folder / ".lock", timeout=0))
        except filelock.Timeout:
            raise InputError(f"another process is writing a dataset in {self._folder}") from None
        try:
            self._go_on() if self._resumes and holds_dataset(self._folder) else self._begin()
        except BaseException:
            self.close()
            raise
        return self

    def _begin(self) -> None:
        files = [self._folder / name for name in (HEADER, ROWS, GAMES)]
        is_free = self._overwrites or not any(x.exists() and x.stat().st_size for x in files)
        hint = "choose another folder, or add --resume or --overwrite"
        require(is_free, f"{self._folder} already holds a dataset: {hint}")
        for file in files:
            file.unlink(missing_ok=True)  # Whoever has the old rows mapped keeps them.
        self._rows, self._games = (self.enter_context(file.open("ab")) for file in files[1:])
        self._commit()

    def _go_on(self) -> None:
        stored, wanted = read_header(self._folder), json.loads(json.dumps(self.header))
        for name in wanted.keys() - _NOTHING_YET.keys():
            was = f"{name} {stored.get(name)!r:.200}, not {wanted[name]!r:.200}"
            require(stored.get(name) == wanted[name], f"{self._folder} was begun with {was}")
        self.header, size = stored, map_rows(self._folder, stored).nbytes
        lines = sum(1 for _ in read_games(self._folder, stored))
        self._rows, self._games = (
            self.enter_context((self._folder / name).open("r+b")) for name in (ROWS, GAMES)
        )
        _cut(self._rows, size)
        _cut(self._games, sum(map(len, islice(self._games, lines))))

    def sources(self) -> Iterator[str]:
        """Names the games that it has already dealt with."""
        return (about.get("source", "") for about in read_games(self._folder, dict(self.header)))

    def add_all(self, entries: Iterable[Entry]) -> None:
        header = self.header
        for number, (about, rows) in enumerate(entries, 1):
            header["skipped" if rows is None else "games"] += 1
            if rows is not None:
                rows["game"] = header["games"] - 1
                header["decisions"] += len(rows)
                self._rows.write(rows.tobytes())
            self._games.write(f"{json.dumps(about)}\n".encode())
            if number % _ENTRIES_AT_ONCE == 0:
                header["finished"] = False
                self._commit()
        header["finished"] = True
        self._commit()

    def _commit(self) -> None:
        for file in (self._rows, self._games):
            file.flush()
            os.fsync(file.fileno())
        write_atomically(self._folder / HEADER, json.dumps(self.header, indent=1).encode())


def _cut(file: IO[bytes], size: int) -> None:
    file.seek(size)
    file.truncate()
