"""Reads the files inside compressed files, archives and databases, as streams within limits."""

import bz2
import contextlib
import gzip
import io
import lzma
import sqlite3
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import pyzstd

from mjenv._util.validation import InputError, require

MAX_LAYERS = 6  # A tar.gz of gzipped files has three.
MAX_BYTES = 512 << 20  # that a small archive may unpack to
MAX_RATIO = 200  # A larger one may unpack to so many times its size.
START_BYTES = 8 << 10

_ZIP, _TAR, _TAR_AT = (b"PK\x03\x04", b"PK\x05\x06"), b"ustar", 257
_SQLITE = b"SQLite format 3\0"
# This leaves out a view and computed columns, which would run whatever the file says.
_COLUMNS_OF_LOGS = """
    SELECT field.name FROM sqlite_master AS entry, pragma_table_info(entry.name) AS field
    WHERE entry.type = 'table' AND entry.name = 'logs'
"""
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": pyzstd.open,
}
_UNREAD = {b"7z\xbc\xaf\x27\x1c": "7z", b"Rar!\x1a\x07": "rar"}
_DAMAGE = (
    *(EOFError, OSError, RuntimeError, zlib.error, lzma.LZMAError, pyzstd.ZstdError),
    *(tarfile.TarError, zipfile.BadZipFile, sqlite3.Error),
)


class Member(NamedTuple):
    """A plain file. It can be read until the next member is asked for."""

    name: tuple[str, ...]  # its path inside the archives; empty for the file itself
    stream: io.BufferedReader | InputError  # or why it cannot be read

    @property
    def opened(self) -> io.BufferedReader:
        if isinstance(self.stream, InputError):
            raise self.stream
        return self.stream


class _PastLimitError(InputError):
    """Nothing more of the file is read."""


def members(path: Path) -> Iterator[Member]:
    """Yields the file itself, or those that it holds, in the order in which they are stored."""
    try:
        with path.open("rb") as file:
            budget = _Budget(max(MAX_BYTES, MAX_RATIO * path.stat().st_size))
            yield from _open(file, (), budget, MAX_LAYERS)
    except (InputError, OSError) as error:
        yield Member((), InputError(getattr(error, "strerror", None) or str(error)))


class _Budget:
    def __init__(self, limit: int) -> None:
        self._limit = self._left = limit

    def require(self, size: int) -> None:
        if size > self._left:
            self._left = -1
            raise _PastLimitError(f"it unpacks to more than the limit of {self._limit >> 20:,} MiB")

    def spend(self, size: int) -> None:
        self.require(size)
        self._left -= size


class _Unpacking(io.RawIOBase):
    """Counts what a library unpacks, and turns its complaints into ours."""

    def __init__(self, stream: Any, budget: _Budget | None) -> None:
        self._stream, self._budget = stream, budget

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = 0
        try:
            while size < len(buffer) and (data := self._stream.read(len(buffer) - size)):
                buffer[size : size + len(data)], size = data, size + len(data)
        except _DAMAGE as error:
            raise InputError(f"damaged or truncated compressed data: {error}") from None
        if self._budget:
            self._budget.spend(size)
        return size


def _open(file: Any, name: tuple[str, ...], budget: _Budget, layers: int) -> Iterator[Member]:
    def inside(stream: Any, inner: str = "", is_counted: bool = True) -> Iterator[Member]:
        require(layers, f"archives are nested more than {MAX_LAYERS} deep")
        parts = PurePosixPath(inner.replace("\\", "/")).parts
        own = (*name, *(part for part in parts if part.strip("./")))
        unpacked = io.BufferedReader(
            _Unpacking(stream, budget if is_counted else None), START_BYTES
        )
        return _open(unpacked, own, budget, layers - 1)

    try:
        start = file.peek(START_BYTES)
        for magic, kind in _UNREAD.items():
            require(not start.startswith(magic), f"mjenv reads no {kind} archives: use zip or tar")
        if start.startswith(_ZIP):
            yield from _in_zip(file, inside)
        elif start.startswith(_TAR, _TAR_AT):
            with tarfile.open(fileobj=file, mode="r|") as archive:
                while entry := archive.next():
                    archive.members.clear()  # type: ignore[attr-defined]  # Memory stays flat.
                    budget.require(entry.size)
                    if entry.isfile():
                        yield from inside(archive.extractfile(entry), entry.name, entry.issparse())
        elif start.startswith(_SQLITE):
            yield from _in_database(file, name, inside)
        elif magic := next(filter(start.startswith, _DECOMPRESSORS), b""):
            yield from inside(_DECOMPRESSORS[magic](file))
        else:
            yield Member(name, file)
    except _PastLimitError:
        raise
    except InputError as error:
        yield Member(name, error)
    except _DAMAGE as error:
        yield Member(name, InputError(f"damaged or unsupported archive: {error}"))


def _in_zip(file: Any, inside: Callable[..., Iterator[Member]]) -> Iterator[Member]:
    if not file.seekable():  # A zip file's index is at its end.
        file = io.BytesIO(_whole(file, "zip"))
    with zipfile.ZipFile(file) as archive:
        for entry in archive.infolist():
            require(not entry.flag_bits & 1, "it is protected by a password")
            if not entry.is_dir():
                with archive.open(entry) as stream:
                    yield from inside(stream, entry.filename)


def _in_database(
    file: Any, name: tuple[str, ...], inside: Callable[..., Iterator[Member]]
) -> Iterator[Member]:
    """Takes each downloaded log in a database of houou-logs for a file, named by its id."""
    start = file.peek(START_BYTES)
    place = f"{Path(file.name).resolve().as_uri()}?mode=ro" if file.seekable() else ":memory:"
    with contextlib.closing(sqlite3.connect(place, uri=True)) as database:
        if not file.seekable():
            database.deserialize(_whole(file, "database"))
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_BYTES)
        if not {("id",), ("log",)} <= {*database.execute(_COLUMNS_OF_LOGS)}:
            yield Member(name, io.BufferedReader(io.BytesIO(start)))
            return
        rows = database.execute("SELECT id, CAST(log AS BLOB) FROM logs WHERE length(log) > 0")
        first = rows.fetchone()
        require(first, "the database lists logs, but none has been downloaded")
        for log_id, log in chain([first], rows):
            yield from inside(io.BytesIO(log), f"{log_id}.mjlog")


def _whole(file: Any, kind: str) -> bytes:
    data: bytes = file.read(MAX_BYTES + 1)
    too_large = f"a {kind} inside an archive or a pipe is at most {MAX_BYTES >> 20} MiB"
    require(len(data) <= MAX_BYTES, too_large)
    return data
