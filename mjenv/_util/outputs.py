"""The one way in which a command writes a folder. docs/train/outputs.md states the rules for users.

A hidden file there lists what the command has written. A file is the command's own if it is on that
list and still looks like what was written. No other file is ever replaced or deleted.
"""

import contextlib
import errno
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, NamedTuple, Self

import filelock

from mjenv._util.files import (
    DRAFT,
    decode,
    drafted,
    home_path,
    read_bytes,
    require_format,
    write_atomically,
)
from mjenv._util.validation import InputError, require

FORMAT = 1
PICTURE = "PNG", "Matplotlib"  # as the signs of a file

_START_BYTES, _MAX_LIST_BYTES = 1 << 16, 1 << 30
_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG

Signs = Mapping[str, tuple[str, ...]]


class Contents(NamedTuple):
    """The files of one kind of work: for each name, some words that the start of the file holds.

    In a name, `###` stands for three digits or more, and `*` for anything.
    """

    name: str  # such as "run"
    files: Signs
    plain_files: Signs  # those whose signs another program's file could have
    resumes_from: str | None = None  # the file that is written first


class OutputFolder(contextlib.ExitStack):
    """A folder that is checked by `open`, and left as it is until the first file is written.

    So a command shows that its work has begun well by writing. Only then does old work go.
    """

    def __init__(
        self,
        path: str | Path,
        contents: Contents,
        *,
        resume: bool = False,
        overwrite: bool = False,
        inputs: Iterable[Path] = (),
    ) -> None:
        super().__init__()
        require(not (resume and overwrite), "give --resume or --overwrite, not both")
        self.path, self._contents, self._inputs = home_path(path), contents, list(inputs)
        self._resumes, self._overwrites = resume, overwrite
        self._list = self.path / f".mjenv-{contents.name.split()[-1]}"
        self._lock = filelock.FileLock(f"{self._list}.lock")
        self._has_begun = False
        self._own: set[Path] = set()
        self._opening: tuple[Path, bytes] | None = None
        self.push(self._advise)

    def open(self, writes: bool = True) -> Self:
        """Refuses a folder that the flags do not allow. One process that `writes` may hold it."""
        if not self._lock.is_locked:
            self._check()
        if writes and self.path.is_dir():
            self._hold()
        return self

    @property
    def would_replace_work(self) -> bool:
        return self._overwrites and bool(self._own) and not self._has_begun

    def has(self, file: Path) -> bool:
        """Whether a file belongs to the work that is going on."""
        return file in self._own and not self.would_replace_work

    def can_resume(self, contents: Contents, folder: Path) -> bool:
        """Whether work there has begun. It is refused if the file to go on from is missing."""
        start = folder / str(contents.resumes_from)
        others = sorted(file for file in self._own if folder in file.parents and self.has(file))
        if others and not self.has(start):
            way_on = "put it back, or begin again in another folder or with --overwrite"
            raise InputError(
                f"cannot resume: {start} is missing, but not {others[0].name}: {way_on}"
            )
        return bool(others)

    def begin_with(self, file: Path, data: bytes) -> None:
        """Names a file to write just before the first of the others."""
        self._opening = file, data

    def write(self, file: Path, data: bytes) -> None:
        """Writes a whole file, so that a kill leaves either the old one or the new."""
        if self._opening:
            opening, self._opening = self._opening, None
            self.write(*opening)
        file.parent.mkdir(parents=True, exist_ok=True)
        self._hold()
        with drafted(file, data):
            self.adopt(file)

    def appending(self, file: Path) -> IO[bytes]:
        """Opens a file that grows, which is empty if this work has none."""
        if not self.has(file):
            self.write(file, b"")
        self.adopt(file)
        return self.enter_context(file.open("a+b"))

    def adopt(self, file: Path) -> None:
        """Lists a file that this work has, or is about to have."""
        self._begin()
        if file not in self._own:
            with self._list.open("a") as names:  # A kill may have cut the last line short.
                names.write(f"\n{file.relative_to(self.path).as_posix()}")
            self._own.add(file)

    def _advise(self, _: object, error: BaseException | None, __: object) -> None:
        """Adds the path and the way on to the error of a full disk."""
        if isinstance(error, OSError) and error.errno in _NO_ROOM:
            can_resume = self._contents.resumes_from and self._own and not self.would_replace_work
            way_on = "go on with --resume" if can_resume else "run it again"
            advice = f"{error.strerror}: make room, and then {way_on}"
            raise OSError(error.errno, advice, error.filename or str(self.path)) from None

    def _hold(self) -> None:
        """Keeps other processes out until this one ends, and clears away what a kill left."""
        if self._lock.is_locked:
            return
        try:
            self.enter_context(self._lock.acquire(blocking=False))
        except filelock.Timeout:
            going = f"a {self._contents.name} that is still going"
            raise InputError(f"{self.path} is in use by {going}") from None
        self._check()  # Another process may have written there meanwhile.
        for draft in self._drafts():
            draft.unlink()

    def _drafts(self) -> Iterator[Path]:
        for name in (*self._contents.files, *self._contents.plain_files, self._list.name):
            folder, slash, last = name.rpartition("/")
            yield from self._matching(folder + slash + DRAFT.format(last, "?" * 32))

    def _begin(self) -> None:
        if self._has_begun:
            return
        self._write_list()
        if self._overwrites:
            # Without the file to go on from, what a kill leaves here is never taken for whole.
            for file in sorted(self._own, key=lambda x: x.name != self._contents.resumes_from):
                file.unlink(missing_ok=True)
            for folder in sorted({x.parent for x in self._own} - {self.path}, reverse=True):
                with contextlib.suppress(OSError):
                    folder.rmdir()
            self._own.clear()
            self._write_list()
        self._has_begun = True

    def _write_list(self) -> None:
        names = sorted(file.relative_to(self.path).as_posix() for file in self._own)
        write_atomically(self._list, "\n".join([f"format {FORMAT}", *names]).encode())

    def _check(self) -> None:
        contents, is_usable = self._contents, self.path.is_dir() or not self.path.exists()
        require(is_usable, f"{self.path} is a file, not a folder")
        signs = {**contents.files, **contents.plain_files}
        found = {file: name for name in signs for file in self._matching(name)}
        places = {file.resolve() for file in (*found, *self._drafts())}
        for file in (x for x in self._inputs if places and x.resolve() in places):
            raise InputError(f"{file} is an input, and a {contents.name} here would replace it")
        alike = {file for file, name in found.items() if _shows(file, signs[name])}
        if self._list.exists():
            self._own = alike & self._listed()
        else:  # Releases up to 0.2.0 kept no list, and a copy may have left it behind.
            is_ours = any(found[file] in contents.files and file.stat().st_size for file in alike)
            self._own = alike if is_ours else set()
        for file in sorted(found.keys() - self._own):
            way_on = "move it, or choose another folder"
            raise InputError(f"{file} is in the way, and mjenv did not write it there: {way_on}")
        if self._resumes:
            self.can_resume(contents, self.path)
        elif self._own and not self._overwrites:
            flags = "--resume or --overwrite" if contents.resumes_from else "--overwrite"
            way_on = f"choose another folder, or add {flags}"
            raise InputError(f"{self.path} already holds a {contents.name}: {way_on}")

    def _listed(self) -> set[Path]:
        heading, *names = decode(read_bytes(self._list, _MAX_LIST_BYTES)).split("\n")
        stated = re.fullmatch(r"format (\d{1,3})", heading)
        require(stated, f"{self._list} is damaged: delete it")
        require_format(int(stated[1]) if stated else None, FORMAT)
        return {self.path / name for name in names}

    def _matching(self, name: str) -> Iterator[Path]:
        """Finds whatever has such a name, a broken link included."""
        pattern = re.escape(name).replace(r"\*", ".*").replace(r"\?", "[0-9a-f]")
        pattern = re.sub(r"(\\#)+", lambda run: rf"[0-9]{{{len(run[0]) // 2},}}", pattern)
        for file in self.path.glob(re.sub("[#*]+", "*", f"{name}*")):
            if re.fullmatch(pattern, file.relative_to(self.path).as_posix()):
                yield file


def _shows(file: Path, signs: tuple[str, ...]) -> bool:
    """Whether a plain file is empty or starts with these signs."""
    if file.is_symlink() or not file.is_file():
        return False
    with file.open("rb") as stream:
        start = decode(stream.read(_START_BYTES))
    return not start or all(sign in start for sign in signs)
