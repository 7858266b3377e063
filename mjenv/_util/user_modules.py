"""Imports the modules that a user names in a command or a call. No file's content leads here."""

import importlib
import importlib.util
import sys
import traceback
from pathlib import Path
from types import ModuleType

from mjenv._util.files import home_path
from mjenv._util.validation import InputError, require

_IMPORTED: set[str] = set()
REGISTERED: set[str] = set()  # the names of users' variants and networks


def any_loaded() -> bool:
    """Whether any code of a user's may take part in a program."""
    return bool(_IMPORTED or REGISTERED)


def import_module(name: str) -> ModuleType:
    """Imports an installed module, one in the working folder, or a `.py` file."""
    folder = Path.cwd()
    if name.endswith(".py"):
        file = home_path(name).resolve()
        require(file.is_file(), f"cannot import {name}: there is no such file")
        folder, name = file.parent, file.stem
    require(all(map(str.isidentifier, name.split("."))), f"{name!r} is not the name of a module")
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    _IMPORTED.add(name.partition(".")[0])
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise InputError(f"cannot import {name}: {error}") from None


def place_of(error: BaseException) -> str | None:
    """Names the last line of a user's module that an error passed through, if there is one."""
    places = [
        f"{frame.f_code.co_filename}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] in _IMPORTED
    ]
    if isinstance(error, SyntaxError) and _IMPORTED:
        places.append(f"{error.filename}, line {error.lineno}")
    return places[-1] if places else None
