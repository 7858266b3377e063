"""`mjenv COMMAND`. A command is a dataclass with a `run` method."""

import atexit
import contextlib
import gc
import io
import os
import re
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

import tyro

import mjenv
from mjenv._util import user_modules
from mjenv._util.text import printable
from mjenv._util.validation import InputError, choose

BAD_INPUT = 2
INTERNAL_ERROR = 70
INTERRUPTED = 130
TERMINATED = 143

_GROUP = "mjenv.commands"
_BUILT_IN = {
    "train": "mjenv_agents.commands.train:Train",
    "plot": "mjenv_agents.commands.plot:Plot",
    "eval": "mjenv_agents.commands.evaluate:Eval",
    "exploit": "mjenv_agents.commands.exploit:Respond",
    "agree": "mjenv_agents.commands.agree:Agree",
    "ask": "mjenv_agents.commands.ask:Ask",
    "dataset": "mjenv_agents.commands.dataset:Build",
    "study": "mjenv_agents.commands.study:Compare",
    "score": "mjenv.cli.score:Score",
    "replay": "mjenv.cli.records:Replay",
    "convert": "mjenv.cli.records:Convert",
    "view": "mjenv_agents.web.view:View",
    "play": "mjenv_agents.web.play:Play",
    "bot": "mjenv_agents.commands.bot:Bot",
    "bench": "mjenv_benchmarks.command:Bench",
    "soak": "mjenv_benchmarks.soak.command:Soak",
}
_TRACEBACK = "--traceback"
_CACHE_BYTES = 1 << 30


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    shows_traceback = _TRACEBACK in words
    name, *rest = [word for word in words if word != _TRACEBACK] or ["--help"]
    commands = known_commands()
    if name == "--version":
        print(f"mjenv {mjenv.__version__}")
        return 0
    if name in ("-h", "--help"):
        print("usage: mjenv COMMAND [--help] [--traceback]\n")
        for point in commands.values():
            print(f"  {point.name:8}{point.load().__doc__.splitlines()[0]}")
        return 0
    warnings.formatwarning = lambda message, *_: f"mjenv: warning: {printable(message)}\n"
    try:
        if arguments is None:
            _tune_process()
        _cache_programs(is_whole_process=arguments is None)
        with contextlib.suppress(RuntimeError):  # A script that calls `main` may have started JAX.
            mjenv.use_all_cores()
        command = _parse(commands[choose(name, commands, "command")].load(), name, rest)
        getattr(command, "before_imports", lambda: None)()
        for module in getattr(command, "imports", ()):
            user_modules.import_module(module)
        with _stopping_gently():
            return command.run() or 0
    except BrokenPipeError:  # the reader has gone, as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt as stop:
        return TERMINATED if stop.args == (signal.SIGTERM,) else INTERRUPTED
    except Exception as error:
        if shows_traceback:
            raise
        return _report(error)


def known_commands() -> dict[str, EntryPoint]:
    """Lists mjenv's own commands, and then those that other packages add."""
    own = {name: EntryPoint(name, place, _GROUP) for name, place in _BUILT_IN.items()}
    return own | {point.name: point for point in entry_points(group=_GROUP)} | own


@contextlib.contextmanager
def _stopping_gently() -> Iterator[None]:
    """Treats SIGTERM as Ctrl-C, so that a command saves what it has and stops its children."""

    def interrupt(number: int, _: Any) -> None:
        raise KeyboardInterrupt(number)

    with contextlib.ExitStack() as undoing:
        if threading.current_thread() is threading.main_thread():
            undoing.callback(
                signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, interrupt)
            )
        yield


def _report(error: Exception) -> int:
    """Print one line about an error, and return the exit status for it."""
    status, reason = BAD_INPUT, str(error)
    if isinstance(error, OSError) and error.filename:
        reason = f"{error.filename}: {error.strerror}"
    elif not isinstance(error, InputError | OSError):
        place = user_modules.place_of(error)
        status, summary = (
            BAD_INPUT if place else INTERNAL_ERROR,
            f"{type(error).__name__}: {reason}",
        )
        reason = f"{place or 'internal error'} ({summary:.300}); add {_TRACEBACK} for more"
    print(f"mjenv: {printable(' '.join(reason.split()))}", file=sys.stderr)
    return status


def _parse(command: type, name: str, arguments: Sequence[str]) -> Any:
    complaint = io.StringIO()
    config = (tyro.conf.FlagCreatePairsOff,)
    try:
        with contextlib.redirect_stderr(complaint):
            return tyro.cli(command, prog=f"mjenv {name}", args=arguments, config=config)
    except SystemExit as stop:
        if not stop.code:
            raise
    # tyro draws its complaints in a box, whose first line is a title.
    text = complaint.getvalue().strip().partition("\n")[2]
    raise InputError(re.sub(r"\x1b\[[0-9;]*m|[\u2500-\u257f]", " ", text))


def _tune_process() -> None:
    """Spares work that a command does not need. A script that calls `main` keeps its settings."""
    gc.set_threshold(200_000, 50, 100)  # Importing and tracing make many objects, and few cycles.
    atexit.register(gc.freeze)  # The system frees them faster than a last collection would.
    import jax

    jax.config.update("jax_traceback_in_locations_limit", 0)
    if "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS" not in os.environ:
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def _cache_programs(is_whole_process: bool) -> None:
    """Keeps programs between runs, where only this user can write: they are code."""
    import jax

    from mjenv._devices import trace_cache

    with contextlib.suppress(OSError, RuntimeError):  # Without a cache, commands are only slower.
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mjenv"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
        if os.name == "posix" and (status.st_uid != os.getuid() or status.st_mode & 0o077):
            return
        if is_whole_process:
            trace_cache.folder = folder / "traces"
        if not os.environ.get("JAX_COMPILATION_CACHE_DIR"):
            jax.config.update("jax_compilation_cache_dir", str(folder / "programs"))
            jax.config.update("jax_compilation_cache_max_size", _CACHE_BYTES)
