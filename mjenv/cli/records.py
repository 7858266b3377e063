"""`mjenv replay` and `mjenv convert`."""

import json
import multiprocessing
import re
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import jax
from tyro.conf import Positional

from mjenv._util.files import home_path, require_new
from mjenv._util.progress import progress_bar
from mjenv._util.validation import InputError, require
from mjenv._xla.cores import usable_cores
from mjenv.cli.flags import RuleFlags
from mjenv.env.env import Env
from mjenv.records import replay
from mjenv.records.events import UnsupportedRulesError
from mjenv.records.formats import sources
from mjenv.records.playback import HANDS_AT_ONCE
from mjenv.records.record import Record

MISMATCH = 1

_FILES_AT_ONCE = 100
_LEAST_PARTS_A_WORKER = 2  # Fewer would not repay a process's start.
_SUFFIXES = re.compile(r"(\.(gz|mjlog|xml|jsonl?|mjson|mjai|txt))+$", re.IGNORECASE)


@dataclass
class _Report:
    games: int = 0
    hands: int = 0
    mismatches: list[dict[str, Any]] = field(default_factory=list)
    unsupported: list[dict[str, str]] = field(default_factory=list)
    unreadable: list[dict[str, str]] = field(default_factory=list)

    def load(self, path: Path, options: dict[str, Any]) -> Record | None:
        """The file's record, counted; or None, with the reason noted."""
        try:
            record = Record.load(path, **options)
        except (InputError, OSError) as error:
            is_sound = isinstance(error, UnsupportedRulesError)
            skipped = self.unsupported if is_sound else self.unreadable
            skipped.append({"file": str(path), "reason": str(error).removeprefix(f"{path}: ")})
            return None
        self.games, self.hands = self.games + 1, self.hands + len(record._hands)
        return record

    def add(self, part: "_Report") -> None:
        for name, value in vars(part).items():
            setattr(self, name, getattr(self, name) + value)

    def problems(self) -> list[str]:
        lines = [f"{each['file']}: skipped, {each['reason']}" for each in self.unsupported]
        lines += [f"{each['file']}: unreadable, {each['reason']}" for each in self.unreadable]
        differs = "{file}, hand {hand}, event {event}: expected {expected}, got {got}"
        return lines + [differs.format(**each) for each in self.mismatches]

    def __str__(self) -> str:
        counts = f"games: {self.games}, hands: {self.hands}, mismatches: {len(self.mismatches)}"
        return "\n".join([*self.problems(), counts])

    def require_all_read(self) -> None:
        for first in self.unreadable:
            others = len(self.unreadable) - 1
            more = f" (and {others} more files could not be read)" if others else ""
            raise InputError(f"{first['file']}: {first['reason']}{more}")


class _Replayer:
    """Gathers hands into a batch for each set of rules, so that memory does not grow."""

    def __init__(self, report: _Report) -> None:
        self._report = report
        self._waiting: dict[Env, list[tuple[Path, int, replay.Trial]]] = defaultdict(list)

    def add(self, path: Path, record: Record) -> None:
        for number, trial in enumerate(replay.trials(record.events, record._hands), 1):
            self._waiting[record.env].append((path, number, trial))
            if len(self._waiting[record.env]) == HANDS_AT_ONCE:
                self._play(record.env)

    def finish(self) -> None:
        for env in list(self._waiting):
            self._play(env)

    def _play(self, env: Env) -> None:
        hands = self._waiting.pop(env)
        found = replay.try_hands(env, [trial for *_, trial in hands])
        for (path, number, _), mismatch in zip(hands, found, strict=True):
            if mismatch:
                where = {"file": str(path), "hand": number}
                self._report.mismatches.append(where | mismatch._asdict())


def _replay(files: list[Path], options: dict[str, Any]) -> _Report:
    report = _Report()
    replayer = _Replayer(report)
    for file in files:
        if record := report.load(file, options):
            replayer.add(file, record)
    replayer.finish()
    return report


def _replay_in_parts(files: list[Path], options: dict[str, Any]) -> Iterator[_Report]:
    """Uses a process for each core if there are many files, since most of the work is Python's."""
    parts = [files[n : n + _FILES_AT_ONCE] for n in range(0, len(files), _FILES_AT_ONCE)]
    replay_part = partial(_replay, options=options)
    workers = min(usable_cores(), len(parts) // _LEAST_PARTS_A_WORKER)
    if workers < 2:
        yield from map(replay_part, parts)
        return
    cache = jax.config.values["jax_compilation_cache_dir"]
    pool = ProcessPoolExecutor(
        workers, multiprocessing.get_context("spawn"), _start_worker, (cache,)
    )
    try:
        yield from pool.map(replay_part, parts)
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(cache: str | None) -> None:
    jax.config.update("jax_compilation_cache_dir", cache)
    jax.config.update("jax_platforms", "cpu")  # An accelerator serves only one process.


@dataclass(frozen=True)
class Replay(RuleFlags):
    """Play records through the environments, and check every move and result.

    The exit status is 1 after a mismatch, and otherwise 2 if a file could not be read.

    Example: mjenv replay logs/ one-more.mjlog --json
    """

    paths: Positional[tuple[Path, ...]]
    """Saved games, mjai, Tenhou XML or tenhou.net/6 JSON, gzip or plain; or folders of them."""
    json: bool = False
    """Print one JSON object."""

    def run(self) -> int:
        files, options = list(sources.find_files(self.paths)), self.rule_options()
        require(files, "there are no files to replay")
        report = _Report()
        with progress_bar() as bar:
            task = bar.add_task(f"{len(files):,} files", total=len(files))
            for part in _replay_in_parts(files, options):
                report.add(part)
                bar.advance(task, _FILES_AT_ONCE)
        report.mismatches.sort(key=lambda mismatch: (mismatch["file"], mismatch["hand"]))
        print(json.dumps(asdict(report)) if self.json else report)
        if not report.mismatches:
            report.require_all_read()
        return MISMATCH * bool(report.mismatches)


@dataclass(frozen=True)
class Convert(RuleFlags):
    """Turn Tenhou XML or tenhou.net/6 JSON into mjai.

    Example: mjenv convert game.mjlog --out game.jsonl
    """

    path: Positional[Path]
    """A record, or a folder of them."""
    out: Path
    """The file to write, compressed if its name ends in .gz; or for a folder, a folder."""
    overwrite: bool = False
    """Replace files that are already there."""

    def run(self) -> None:
        targets, options, report = self._targets(), self.rule_options(), _Report()
        if not home_path(self.path).is_dir():
            [(file, target)] = targets.items()
            return _write(Record.load(file, **options), target)
        with progress_bar() as bar:
            for file in bar.track(targets, description=f"{len(targets):,} files"):
                if record := report.load(file, options):
                    _write(record, targets[file])
        print("\n".join([*report.problems(), f"wrote {report.games} games to {self.out}"]))
        return report.require_all_read()

    def _targets(self) -> dict[Path, Path]:
        source, out = home_path(self.path), home_path(self.out)
        files = list(sources.find_files([source]))
        require(files, f"there are no files in {source}")
        targets: dict[Path, Path] = {}
        for file in files:
            name = file.relative_to(source) if source.is_dir() else file.name
            target = out / f"{_SUFFIXES.sub('', str(name))}.jsonl"
            target = target if source.is_dir() or out.is_dir() else out
            twin = targets.get(target)
            require(twin is None, f"{twin} and {file} would both be {target}")
            require(target.resolve() != file.resolve(), f"--out would replace the record {file}")
            require_new(target, self.overwrite)
            targets[target] = file
        return {file: target for target, file in targets.items()}


def _write(record: Record, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    record.save(target)
