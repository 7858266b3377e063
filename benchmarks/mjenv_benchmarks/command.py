"""`mjenv bench`. Importing it must not start JAX, which an estimate or a survey does elsewhere."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from rich.console import Console
from tyro.conf import Positional

from mjenv._util.outputs import PICTURE, Contents, OutputFolder
from mjenv._util.validation import require
from mjenv.cli.flags import RuleFlags
from mjenv_agents.training.config import Config
from mjenv_benchmarks import report, survey
from mjenv_benchmarks.estimates import compiling
from mjenv_benchmarks.estimates.chips import Chip
from mjenv_benchmarks.report import Finding, Row

Part = Literal[
    "play",
    "step",
    "observation",
    "tokens",
    "resample",
    "reset",
    "ppo",
    "bot",
    "pgx_reset",
    "python",
    "pettingzoo",
    "vector",
    "all",
]

WRONG_PLAY = 1

_FIRST_GAMES = ("sparrow_mahjong", "riichi")
_JSON_FILE, _PLOT_FILE = "bench.json", "bench.png"
_RESULTS = Contents(
    "benchmark", {_JSON_FILE: ('"format"', '"seconds"', '"results"')}, {_PLOT_FILE: PICTURE}
)


@dataclass(frozen=True)
class Bench(RuleFlags):
    """Measure speed, compile time and memory, beside the installed peers.

    Example: mjenv bench riichi --tables 1024 16384 --part all --out results
    """

    ids: Positional[tuple[str, ...]] = ()
    """The environments; by default all, or Sparrow and riichi for an estimate or a survey."""
    tables: tuple[int, ...] = ()
    """Numbers of tables over all devices; by default a range that suits the platform."""
    devices: tuple[int, ...] = ()
    """Numbers of local devices; by default one, and all."""
    part: tuple[Part, ...] = ("play",)
    """What to time. `play` is whole random steps, with resets and observations."""
    seconds: float = 1.0
    """The length of each of the three timed rounds."""
    memory_gb: float | None = None
    """Stop at batches that need more than this on a device; by default, than is free."""
    no_peers: bool = False
    """Leave out pgx, mahjax and RiichiEnv."""
    compile_for: Chip | None = None
    """Run nothing, but estimate random play on this chip with its own compiler."""
    recipe: tuple[Path, ...] = ()
    """With --compile-for: config files, whose iterations of PPO are estimated instead."""
    accelerator: bool = False
    """With --recipe: use each file's keys under [accelerator]."""
    survey: bool = False
    """Check the pinned games, time every way of doing rare work beside the peers, and time PPO."""
    minutes: float = 8.0
    """The most that a survey takes."""
    out: Path | None = None
    """A folder for bench.json and bench.png."""
    overwrite: bool = False
    """Replace the results that are already in that folder."""
    json: bool = False
    """Print one JSON object."""

    def run(self) -> int:
        self._check()
        with ExitStack() as running:
            output = None
            if self.out is not None:
                output = OutputFolder(self.out, _RESULTS, overwrite=self.overwrite)
                running.enter_context(output).open()
            found = self._measure(output)
            rows = [Row(**row) for row in found["results"]]
            if output and rows:
                output.write(output.path / _PLOT_FILE, report.plot(rows, found))
        if self.json:
            print(json.dumps(found))
        else:
            self._show(found, rows)
        is_pinned = all(pin["matches"] for pin in found.get("pins", []))
        return 0 if is_pinned and not report.disagreements(rows) else WRONG_PLAY

    def _measure(self, output: OutputFolder | None) -> dict[str, Any]:
        """Writes after every row, so that an interrupted sweep keeps what it measured."""
        found: dict[str, Any] = {"format": report.FORMAT, "options": self.rule_options()}
        found |= {"seconds": self.seconds, "results": [], "stopped": []}
        for key, entry in self._findings():
            found |= entry if key == "machine" else {key: [*found.get(key, []), entry]}
            has_figure = found["results"] or "estimates" in found
            if output and key != "machine" and (has_figure or not output.would_replace_work):
                output.write(output.path / _JSON_FILE, json.dumps(found).encode())
        return found

    def _findings(self) -> Iterator[Finding]:
        games, options = self.ids or _FIRST_GAMES, self.rule_options()
        if chip := self.compile_for:
            read = partial(Config.from_file, accelerator=self.accelerator)
            jobs = [compiling.Training(file.stem, read(file)) for file in self.recipe]
            sizes = self.tables or (16384,)
            plays = [compiling.Play(game, options, tables) for game in games for tables in sizes]
            for estimate in compiling.estimates(chip, jobs or plays):
                yield "estimates", {"chip": chip} | asdict(estimate)
        elif self.survey:
            limit = 60 * self.minutes
            yield from survey.findings(games, self.tables, not self.no_peers, self.seconds, limit)
        else:
            from mjenv_benchmarks.sweep import Sweep

            sweep = Sweep(self.tables, self.devices, self.part, self.seconds, self.memory_gb)
            yield from sweep.findings(self.ids, options, not self.no_peers)

    def _show(self, found: dict[str, Any], rows: list[Row]) -> None:
        console = Console(width=max(Console().width, 100))
        if self.compile_for:
            console.print(compiling.table(self.compile_for, found["estimates"]))
        if rows:
            console.print(report.table(rows, found))
        for pin in found.get("pins", []):
            print(
                f"{pin['engine']} {'plays as pinned' if pin['matches'] else 'PLAYS WRONGLY here'}"
            )
        for row in report.disagreements(rows):
            print(f"{row.label} PLAYS OTHER GAMES than the default way at {row.tables:,} tables")
        if self.survey and found["stopped"]:
            print(f"{len(found['stopped'])} jobs were left out: bench.json and --json say why")

    def _check(self) -> None:
        require(all(0 < size < 2**31 for size in self.tables), "--tables takes numbers above 0")
        require(self.part, "--part takes at least one name")
        require(0 < self.seconds <= 3600, "--seconds must be above 0 and at most 3600")
        require(self.memory_gb is None or 0 < self.memory_gb < 1e9, "--memory-gb must be above 0")
        require(0 < self.minutes <= 1e4, "--minutes must be above 0 and at most 10,000")
        require(not (self.survey and self.compile_for), "give --survey or --compile-for, not both")
        is_whole = (self.part, self.devices, self.memory_gb) == (("play",), (), None)
        if self.survey or self.compile_for:
            require(
                is_whole, "--part, --devices and --memory-gb are not for a survey or an estimate"
            )
        require(not (self.survey and self.rule_options()), "a survey takes each game's own rules")
        require(self.compile_for or not self.recipe, "--recipe needs --compile-for")
        require(self.recipe or not self.accelerator, "--accelerator needs --recipe")
        is_stated = self.ids or self.tables or self.rule_options()
        require(not (self.recipe and is_stated), "a recipe states its own game, rules and tables")
