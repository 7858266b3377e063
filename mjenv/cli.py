"""`mjenv COMMAND`. A command is a dataclass with a `run` method, in the group `mjenv.commands`."""

import contextlib
import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from importlib.metadata import entry_points, version
from pathlib import Path
from typing import Any

import tyro

from mjenv.options import choose

BAD_INPUT = 2
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    commands = {point.name: point for point in entry_points(group="mjenv.commands")}
    if name == "--version":
        print(f"mjenv {version('mjenv')}")
        return 0
    if name in ("-h", "--help"):
        print("usage: mjenv COMMAND [--help]\n")
        for point in commands.values():
            print(f"  {point.name:8}{point.load().__doc__.splitlines()[0]}")
        return 0
    warnings.formatwarning = lambda message, *_: f"mjenv: warning: {message}\n"
    try:
        _cache_compilations()
        command = _parse(commands[choose(name, commands, "command")].load(), name, rest)
        return command.run() or 0
    except BrokenPipeError:  # the reader has gone, as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        return _refuse(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except ValueError as error:
        return _refuse(str(error))
    except KeyboardInterrupt:
        return INTERRUPTED


def _refuse(reason: str) -> int:
    print(f"mjenv: {' '.join(reason.split())}", file=sys.stderr)
    return BAD_INPUT


def _parse(command: type, name: str, arguments: Sequence[str]) -> Any:
    complaint = io.StringIO()
    config = (tyro.conf.FlagCreatePairsOff,)
    try:
        with contextlib.redirect_stderr(complaint):
            return tyro.cli(command, prog=f"mjenv {name}", args=arguments, config=config)
    except SystemExit as stop:
        if not stop.code:
            raise
    # tyro draws its complaints in a box.
    raise ValueError(re.sub(r"\x1b\[[0-9;]*m|[\u2500-\u257f]", " ", complaint.getvalue()))


def _cache_compilations() -> None:
    """Keep compiled programs between runs, where only this user can write: they are code."""
    import jax

    if os.environ.get("JAX_COMPILATION_CACHE_DIR"):
        return
    with contextlib.suppress(OSError, RuntimeError):  # without a cache, commands are only slower
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mjenv"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
        if os.name != "posix" or (status.st_uid == os.getuid() and not status.st_mode & 0o077):
            jax.config.update("jax_compilation_cache_dir", str(folder / "compiled"))
