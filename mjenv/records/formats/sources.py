"""Finding record files, and reading them by their content and within limits."""

import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from mjenv._util.files import decode, home_path, read_bytes
from mjenv._util.json_text import json_values
from mjenv._util.validation import InputError, require
from mjenv.records.events import Event
from mjenv.records.formats import mjai, tenhou_json, tenhou_xml

MAX_BYTES = 8 << 20  # a long match takes about 150 kB

_GZIP = b"\x1f\x8b"
_NOTES = {".md", ".tsv", ".csv"}


def find_files(paths: Iterable[Path]) -> Iterator[Path]:
    """Yields each file named, and those under each folder except hidden ones and notes."""
    for path in map(home_path, paths):
        require(path.exists(), f"{path}: no such file or folder")
        if not path.is_dir():
            yield path
            continue
        for file in sorted(path.rglob("*")):
            is_hidden = any(part.startswith(".") for part in file.relative_to(path).parts)
            if file.is_file() and not is_hidden and file.suffix.lower() not in _NOTES:
                yield file


def read_events(path: Path) -> list[Event]:
    text = _read_text(path)
    if text.lstrip().startswith("<"):
        return tenhou_xml.read(text)
    if text.lstrip().startswith(("http://", "https://")):
        return tenhou_json.read(tenhou_json.from_links(text))
    values: list[Any] = []
    try:
        values.extend(value for _, value in json_values(text))
    except InputError as error:
        require(values, f"not Tenhou XML or whole JSON: {error}")
        events = [{"type": value.get("type")} for value in values if isinstance(value, dict)]
        raise InputError(f"{mjai.whereabouts(events)}: {error}") from None
    if values and isinstance(values[0], dict) and "log" in values[0] and "type" not in values[0]:
        require(len(values) == 1, "the file holds several games: give each its own")
        return tenhou_json.read(values[0])
    return mjai.read(values)


def _read_text(path: Path) -> str:
    data = read_bytes(path, MAX_BYTES)
    if data.startswith(_GZIP):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"damaged gzip data: {error}") from None
        require(len(data) <= MAX_BYTES, f"unpacks to more than the limit of {MAX_BYTES >> 20} MiB")
    return decode(data)
