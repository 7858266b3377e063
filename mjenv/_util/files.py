"""Reading text however it was saved, and writing files so that a crash loses nothing."""

import codecs
import os
import shutil
import uuid
from pathlib import Path

from mjenv._util.validation import InputError, require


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


def decode(data: bytes) -> str:
    """UTF-8 or UTF-16, with or without a byte-order mark, and any style of line end."""
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Other encodings differ only in comments and names, which decide nothing.
    text = data.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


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
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _replace(path: Path, data: bytes) -> None:
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        with draft.open("wb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
