"""Reading text however it was saved, and writing files so that a crash loses nothing."""

import codecs
import contextlib
import io
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

from mjenv._util.validation import InputError, require

DRAFT = ".{}.{}"  # from a file's name and 32 hexadecimal digits


def home_path(path: str | Path) -> Path:
    """Expands a leading `~`, which a shell does not do after `--out=`."""
    require("\0" not in str(path), f"{str(path)!r} is not a path")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib raises on an unknown user)


def read_bytes(path: Path, limit: int) -> bytes:
    with home_path(path).open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit >> 20} MiB")
    return data


def as_text(stream: io.BufferedReader) -> io.TextIOWrapper:
    """UTF-8 or UTF-16, with or without a byte-order mark, and any style of line end."""
    is_wide = stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Other encodings differ only in comments and names, which decide nothing.
    return io.TextIOWrapper(stream, "utf-16" if is_wide else "utf-8-sig", errors="replace")


def decode(data: bytes) -> str:
    return as_text(io.BufferedReader(io.BytesIO(data))).read()


def require_format(stated: object, newest: int) -> None:
    if not (isinstance(stated, int | float) and 1 <= stated < 1000):
        raise InputError(f"format must be a number such as {newest}, not {stated!r:.20}")
    if stated > newest:
        raise InputError(f"format {stated} needs a newer mjenv")


def names_folder(out: str | Path) -> bool:
    """Whether an output is a folder: one that exists, or a name that ends in a slash."""
    return str(out).endswith(("/", os.sep)) or home_path(out).is_dir()


def require_new(path: Path, overwrite: bool) -> None:
    if (path.is_file() or path.is_dir()) and not overwrite:
        raise InputError(f"{path} already exists: choose another name, or add --overwrite")


def write_atomically(path: Path, data: bytes) -> None:
    """Replaces a file, or the one that a link leads to. A pipe or a device is written into."""
    if path.exists() and not path.is_file():
        with _naming(path):
            path.write_bytes(data)
    else:
        with drafted(path, data):
            pass


@contextlib.contextmanager
def drafted(path: Path, data: bytes) -> Iterator[None]:
    """Writes `data` beside a file on entering, and puts it in the file's place on leaving."""
    real = Path(os.path.realpath(path))
    draft = real.with_name(DRAFT.format(real.name, uuid.uuid4().hex))
    try:
        with _naming(path), draft.open("wb") as file:
            if real.exists():
                shutil.copymode(real, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield
        with _naming(path):
            draft.replace(real)
    finally:
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
