"""A dataset's files. Two only ever grow, and the header says how much of them counts."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import chain, islice
from pathlib import Path
from typing import IO, Annotated, Any, TypedDict

import msgspec
import numpy as np

from mjenv._util.files import decode, read_bytes, require_format
from mjenv._util.outputs import Contents, OutputFolder
from mjenv._util.validation import InputError, require
from mjenv.datasets.layout import Entry, Layout

FORMAT = 2
HEADER, ROWS, GAMES = "dataset.json", "decisions.bin", "games.jsonl"
DATASET = Contents(
    "dataset",
    files={HEADER: ('"format"', '"env"', '"origin"'), GAMES: ('{"source": ',)},
    plain_files={ROWS: ()},
    resumes_from=HEADER,
)

Header = dict[str, Any]

_OF_FORMAT_2 = "opponents", "slots", "move_features", "move_bytes", "table_features"
_MAX_HEADER_BYTES = 1 << 20
_MAX_SIZE = 1 << 16  # of anything in a layout
_NOTHING_YET = {"decisions": 0, "games": 0, "skipped": 0, "finished": False}
_ENTRIES_AT_ONCE = 100

_Count = Annotated[int, msgspec.Meta(ge=0)]


class _Stated(TypedDict):
    """The keys of a header that reading relies on."""

    env: str
    layout: Layout
    decisions: _Count
    games: _Count
    skipped: _Count
    finished: bool


def _format_of(header: Header) -> int:
    """A dataset that needs nothing of format 2 is written in format 1, for earlier releases."""
    return FORMAT if any(header["layout"][name] for name in _OF_FORMAT_2) else 1


def holds_dataset(folder: Path) -> bool:
    return (folder / HEADER).is_file()


def read_header(folder: Path) -> Header:
    require(holds_dataset(folder), f"{folder} holds no dataset: it has no {HEADER}")
    text = decode(read_bytes(folder / HEADER, _MAX_HEADER_BYTES))
    try:
        header = msgspec.convert(json.loads(text), Header)
        require_format(header.get("format"), FORMAT)
        header["layout"] = sizes = asdict(msgspec.convert(header, _Stated)["layout"])
        require(all(0 <= size <= _MAX_SIZE for size in sizes.values()), "a count is out of range")
    except (ValueError, RecursionError) as error:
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
                about = msgspec.convert(json.loads(file.readline()), dict)
                msgspec.convert(0 if "skipped" in about else about.get("decisions"), _Count)
            except (ValueError, RecursionError):
                raise InputError(f"{folder / GAMES}: line {number} is missing or damaged") from None
            yield about


class Writer:
    """Adds games to a folder. A kill loses only those since the last header."""

    def __init__(self, output: OutputFolder, header: Header) -> None:
        self._output, self._folder = output, output.path
        self.header: Header = {"format": _format_of(header)} | header | _NOTHING_YET
        self._sizes = 0, 0  # of the two files that grow, as far as they count
        if output.open().has(self._folder / HEADER):
            self._go_on()
        else:
            output.begin_with(self._folder / HEADER, self._header_text())

    def _go_on(self) -> None:
        stored, wanted = read_header(self._folder), json.loads(json.dumps(self.header))
        for name in wanted.keys() - _NOTHING_YET.keys():
            was = f"{name} {stored.get(name)!r:.200}, not {wanted[name]!r:.200}"
            require(stored.get(name) == wanted[name], f"{self._folder} was begun with {was}")
        self.header = stored
        if lines := sum(1 for _ in self.games()):
            with (self._folder / GAMES).open("rb") as games:
                self._sizes = (
                    map_rows(self._folder, stored).nbytes,
                    sum(map(len, islice(games, lines))),
                )

    def games(self) -> Iterator[dict[str, Any]]:
        """Yields what is noted of the games that it has already dealt with."""
        has_any = self.header["games"] + self.header["skipped"]
        return read_games(self._folder, dict(self.header)) if has_any else iter(())

    def add_all(self, entries: Iterable[Entry]) -> None:
        header, entries = self.header, self._once_begun(iter(entries))
        files = [self._output.appending(self._folder / name) for name in (ROWS, GAMES)]
        for file, size in zip(files, self._sizes, strict=True):
            file.truncate(size)
        for number, (about, rows) in enumerate(entries, 1):
            header["skipped" if rows is None else "games"] += 1
            if rows is not None:
                rows["game"] = header["games"] - 1
                header["decisions"] += len(rows)
                files[0].write(rows.tobytes())
            files[1].write(f"{json.dumps(about)}\n".encode())
            if number % _ENTRIES_AT_ONCE == 0:
                header["finished"] = False
                self._commit(files)
        header["finished"] = True
        self._commit(files)

    def _once_begun(self, entries: Iterator[Entry]) -> Iterator[Entry]:
        """Reads ahead to the first game that is of use, since only that may replace a dataset."""
        first = []
        for entry in entries:
            first.append(entry)
            if entry.rows is not None:
                return chain(first, entries)
        cause = "".join(" ({source}: {skipped})".format(**each.about) for each in first[:1])
        kept = f"so the dataset in {self._folder} stays"
        require(not self._output.would_replace_work, f"no game could be used{cause}, {kept}")
        return iter(first)

    def _commit(self, files: list[IO[bytes]]) -> None:
        for file in files:
            file.flush()
            os.fsync(file.fileno())
        self._output.write(self._folder / HEADER, self._header_text())

    def _header_text(self) -> bytes:
        sizes = self.header["layout"]
        if self.header["format"] == 1:
            sizes = {name: size for name, size in sizes.items() if name not in _OF_FORMAT_2}
        return json.dumps(self.header | {"layout": sizes}, indent=1).encode()
