"""Finds the games in files, folders and archives."""

import io
import re
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mjenv._util import archives
from mjenv._util.files import as_text, decode, home_path
from mjenv._util.validation import InputError, require
from mjenv.records.events import Event
from mjenv.records.formats import texts
from mjenv.records.formats.texts import Reader

Paths = str | Path | Iterable[str | Path]

PACKED = r"\.(?:gz|bz2|xz|zst|zip|tar|tgz|tbz2|txz)"
SUFFIXES = re.compile(
    rf"({PACKED}|\.(mjlog|xml|jsonl?|mjson|mjai|txt|db|sqlite3?))+$", re.IGNORECASE
)

_NAMED_AS_RECORD = re.compile(rf"\.(mjlog|xml|jsonl?|mjson|mjai)({PACKED})*$", re.IGNORECASE)
_NOTES = (".md", ".tsv", ".csv")


class File(NamedTuple):
    path: Path
    is_named: bool  # by the user, and not just found in a folder


class UnreadGame(NamedTuple):
    """One game, which is parsed only when it is asked for. It can be sent to another process."""

    path: Path  # An archive counts as a folder.
    number: int | None  # from 1, in a file of several
    read: Callable[[], list[Event]]

    def __str__(self) -> str:
        return str(self.path) if self.number is None else f"{self.path}, game {self.number}"


def find_games(paths: Paths) -> Iterator[UnreadGame]:
    return games_in(find_files(paths))


def find_files(paths: Paths) -> list[File]:
    """Lists each file named, and those under each folder except hidden ones and notes."""
    found: list[File] = []
    for path in map(home_path, [paths] if isinstance(paths, str | Path) else paths):
        require(path.exists(), f"{path}: no such file or folder")
        found += _under(path, ()) if path.is_dir() else [File(path, is_named=True)]
    return found


def _under(folder: Path, above: tuple[Path, ...]) -> Iterator[File]:
    """Follows links, but not one that leads back to a folder above it."""
    if (real := folder.resolve()) in above:
        return
    for path in sorted(folder.iterdir()):
        if path.is_dir() and not path.name.startswith("."):
            yield from _under(path, (*above, real))
        elif (path.is_file() or not path.exists()) and not _is_left_out(path.name):
            yield File(path, is_named=False)


def _is_left_out(name: str) -> bool:
    return name.startswith(".") or name.lower().endswith(_NOTES)


def games_in(files: Iterable[File]) -> Iterator[UnreadGame]:
    """Yields the games in files. One that cannot be read says so when it is asked for."""
    for file in files:
        may_hold_records = file.is_named or not file.path.suffix or SUFFIXES.search(file.path.name)
        for member in archives.members(file.path):
            if member.name and not may_hold_records:  # An office document is a zip file too.
                _pass_over(file.path)
                break
            if not any(map(_is_left_out, member.name)):
                yield from _games_of(file, member)


def _pass_over(path: Path, cause: object = "it is not a record") -> None:
    warnings.warn(f"passed over {path}: {cause}", stacklevel=1)


def _games_of(file: File, member: archives.Member) -> Iterator[UnreadGame]:
    path, is_named = file.path.joinpath(*member.name), file.is_named and not member.name
    count, last = 0, None
    try:
        stream, is_wanted = member.opened, is_named or _NAMED_AS_RECORD.search(path.name)
        if not (is_wanted or texts.may_be_record(decode(stream.peek(archives.START_BYTES)))):
            _pass_over(path)
            return
        # Each game waits for the next, since one that is alone in its file has no number.
        for count, part in enumerate(_split(stream), 1):
            if last:
                yield UnreadGame(path, count - 1, _packed(*last))
            last = part
        if last is None:
            raise texts.NoRecordError(texts.NO_RECORD)
    except InputError as error:
        if last:
            yield UnreadGame(path, count, _packed(*last))
        if isinstance(error, texts.NoRecordError) and not is_named:
            _pass_over(path, error)
        else:
            yield UnreadGame(path, count + 1 if last else None, partial(_refuse, error))
        return
    if count > 1:
        yield UnreadGame(path, count, _packed(*last))
    else:
        yield UnreadGame(
            path, None, partial(_read_again, path) if path.is_file() else _packed(*last)
        )


def _split(stream: io.BufferedReader) -> Iterator[texts.Part]:
    with as_text(stream) as text:
        yield from texts.split(iter(partial(text.read, texts.BLOCK), ""))


def _packed(read: Reader, text: str) -> Callable[[], list[Event]]:
    """Packs a game's text, so that many fit in memory."""
    return partial(_read_packed, read, zlib.compress(text.encode(), 1))


def _refuse(error: Exception) -> list[Event]:
    raise error


def _read_again(path: Path) -> list[Event]:
    [(read, text)] = (part for member in archives.members(path) for part in _split(member.opened))
    return read(text)


def _read_packed(read: Reader, packed: bytes) -> list[Event]:
    return read(zlib.decompress(packed).decode())
