"""`mjenv replay` and `mjenv convert`."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from tyro.conf import Positional

from mjenv._devices.workers import in_parts
from mjenv._util.files import home_path, names_folder, require_new
from mjenv._util.progress import progress_bar
from mjenv._util.text import printable
from mjenv._util.validation import InputError, require
from mjenv.cli.flags import RuleFlags
from mjenv.env.env import Env
from mjenv.records import replay
from mjenv.records.events import UnsupportedRulesError
from mjenv.records.formats import sources
from mjenv.records.playback import HANDS_AT_ONCE
from mjenv.records.record import Record, read

MISMATCH = 1

_GAMES_AT_ONCE = 100


@dataclass
class _Report:
    games: int = 0
    hands: int = 0
    mismatches: list[dict[str, Any]] = field(default_factory=list)
    unsupported: list[dict[str, str]] = field(default_factory=list)
    unreadable: list[dict[str, str]] = field(default_factory=list)

    def load(self, game: sources.UnreadGame, options: dict[str, Any]) -> Record | None:
        """The game's record, counted; or None, with the reason noted."""
        try:
            record = read(game, options)
        except (InputError, OSError) as error:
            is_sound = isinstance(error, UnsupportedRulesError)
            skipped = self.unsupported if is_sound else self.unreadable
            skipped.append({"file": str(game), "reason": str(error).removeprefix(f"{game}: ")})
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
        return [*map(printable, lines + [differs.format(**each) for each in self.mismatches])]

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
        self._waiting: dict[Env, list[tuple[str, int, replay.Trial]]] = defaultdict(list)

    def add(self, name: str, record: Record) -> None:
        for number, trial in enumerate(replay.trials(record.events, record._hands), 1):
            self._waiting[record.env].append((name, number, trial))
            if len(self._waiting[record.env]) == HANDS_AT_ONCE:
                self._play(record.env)

    def finish(self) -> None:
        for env in list(self._waiting):
            self._play(env)

    def _play(self, env: Env) -> None:
        hands = self._waiting.pop(env)
        found = replay.try_hands(env, [trial for *_, trial in hands])
        for (name, number, _), mismatch in zip(hands, found, strict=True):
            if mismatch:
                where = {"file": name, "hand": number}
                self._report.mismatches.append(where | mismatch._asdict())


def _replay(games: Iterable[sources.UnreadGame], options: dict[str, Any]) -> _Report:
    report = _Report()
    replayer = _Replayer(report)
    for game in games:
        if record := report.load(game, options):
            replayer.add(str(game), record)
    replayer.finish()
    return report


@dataclass(frozen=True)
class Replay(RuleFlags):
    """Play records through the environments, and check every move and result.

    The exit status is 1 after a mismatch, and otherwise 2 if a file could not be read.

    Example: mjenv replay logs/ one-more.mjlog --json
    """

    paths: Positional[tuple[Path, ...]]
    """Saved games, mjai, Tenhou XML, tenhou.net/6 JSON or Botzone hands, or folders or archives of
    them."""
    json: bool = False
    """Print one JSON object."""

    def run(self) -> int:
        files, report = sources.find_files(self.paths), _Report()
        replay_part = partial(_replay, options=self.rule_options())
        with progress_bar() as bar:
            games = sources.games_in(bar.track(files, description=f"{len(files):,} files"))
            for part in in_parts(replay_part, games, _GAMES_AT_ONCE):
                report.add(part)
        require(report != _Report(), "there are no files to replay")
        report.mismatches.sort(key=lambda mismatch: (mismatch["file"], mismatch["hand"]))
        print(json.dumps(asdict(report)) if self.json else report)
        if not report.mismatches:
            report.require_all_read()
        return MISMATCH * bool(report.mismatches)


@dataclass(frozen=True)
class Convert(RuleFlags):
    """Turn Tenhou XML, tenhou.net/6 JSON or Botzone hands into mjai.

    Example: mjenv convert game.mjlog --out game.jsonl
    """

    path: Positional[Path]
    """A record, or a folder or an archive of them."""
    out: str
    """The file to write, compressed if its name ends in .gz; for several games, a folder."""
    overwrite: bool = False
    """Replace files that are already there."""

    def run(self) -> None:
        targets, options, report = self._targets(), self.rule_options(), _Report()
        if list(targets) == [home_path(self.out)]:
            return _write(read(targets[home_path(self.out)], options), home_path(self.out))
        with progress_bar() as bar:
            for target in bar.track(targets, description=f"{len(targets):,} games"):
                if record := report.load(targets[target], options):
                    _write(record, target)
        print("\n".join([*report.problems(), f"wrote {report.games} games to {self.out}"]))
        return report.require_all_read()

    def _targets(self) -> dict[Path, sources.UnreadGame]:
        source, out = home_path(self.path), home_path(self.out)
        targets: dict[Path, sources.UnreadGame] = {}
        for game in self._games():
            name = game.path.relative_to(source) if game.path != source else game.path.name
            number = "" if game.number is None else f"-{game.number:06}"
            is_alone = game.path == source and not number and not names_folder(self.out)
            target = (
                out if is_alone else out / f"{sources.SUFFIXES.sub('', str(name))}{number}.jsonl"
            )
            twin = targets.get(target)
            require(twin is None, f"{twin} and {game} would both be {target}")
            require(
                target.resolve() != game.path.resolve(), f"--out would replace the record {game}"
            )
            require_new(target, self.overwrite)
            targets[target] = game
        require(targets, f"there are no files in {source}")
        return targets

    def _games(self) -> Iterator[sources.UnreadGame]:
        """Finds the games, but not those of an earlier conversion into a folder inside them."""
        source, out = home_path(self.path).resolve(), home_path(self.out).resolve()
        files = sources.find_files(self.path)
        is_inside = source in out.parents
        return sources.games_in(
            x for x in files if not (is_inside and out in x.path.resolve().parents)
        )


def _write(record: Record, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    record.save(target)
