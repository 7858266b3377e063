"""`mjenv bench`."""

import dataclasses
import json
import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import jax
from jax.experimental.compilation_cache import compilation_cache
from rich.console import Console
from tyro.conf import Positional

import mjenv
from mjenv._util.files import home_path, write_atomically
from mjenv._util.progress import progress_bar
from mjenv._util.validation import require
from mjenv._xla.sharding import mesh_of
from mjenv.cli.flags import RuleFlags
from mjenv_benchmarks import peers, report, timing, workloads
from mjenv_benchmarks.report import Row, Stop
from mjenv_benchmarks.timing import Timing
from mjenv_benchmarks.workloads import Engine

Part = Literal["play", "step", "observation", "reset", "ppo", "bot", "pgx_reset", "python", "all"]

_CPU_BATCHES = (1024, 4096, 16384)
_ACCELERATOR_BATCHES = (1024, 16384, 262144, 4194304)
_SLOWEST_CALL = 30  # seconds; at large batches a peer could otherwise take most of an hour
_JSON_FILE, _PLOT_FILE = "bench.json", "bench.png"


class _Series(NamedTuple):
    """What is measured over growing batches."""

    engine: str
    part: str
    devices: int | None
    batches: tuple[int | None, ...]


@dataclass(frozen=True)
class Bench(RuleFlags):
    """Measure speed, compile time and memory, beside the installed peers.

    Example: mjenv bench riichi --tables 1024 16384 --part all --out results
    """

    ids: Positional[tuple[str, ...]] = ()
    """The environments; by default all."""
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
    out: Path | None = None
    """A folder for bench.json and bench.png."""
    overwrite: bool = False
    """Replace the results that are already in that folder."""
    json: bool = False
    """Print one JSON object."""

    def run(self) -> None:
        self._check()
        options = self.rule_options()
        envs = [mjenv.make(env_id, **options) for env_id in self.ids or mjenv.available_envs()]
        others = [] if self.no_peers else peers.installed_peers(envs)
        folder = self._claim_folder()
        host, rows, stops = report.machine(others), list[Row](), list[Stop]()
        versions = {env.id: env.version for env in envs}

        def document() -> str:
            results = {
                "results": list(map(dataclasses.asdict, rows)),
                "stopped": list(map(dataclasses.asdict, stops)),
            }
            asked = {"envs": versions, "options": options, "seconds": self.seconds}
            return json.dumps({"format": report.FORMAT} | host | asked | results)

        jax.config.update("jax_enable_compilation_cache", False)
        compilation_cache.reset_cache()  # JAX would otherwise keep to its first decision to use it.
        engines = {env.id: Engine(env) for env in envs}
        engines |= {name: make() for name, make in peers.JAX_PEERS.items() if name in others}
        for result in self._sweep(engines, list(self._plan([*versions], others))):
            if isinstance(result, Row):
                rows.append(result)
            else:
                stops.append(result)
            if folder:  # Writing after every row lets an interrupted sweep keep what it measured.
                write_atomically(folder / _JSON_FILE, document().encode())
        if folder and rows:
            report.plot(rows, host, folder / _PLOT_FILE)
        if self.json:
            print(document())
        else:
            Console(width=max(Console().width, 100)).print(report.table(rows, host))

    def _check(self) -> None:
        most = jax.local_device_count()
        require(all(0 < size < 2**31 for size in self.tables), "--tables takes numbers above 0")
        require(self.part, "--part takes at least one name")
        require(0 < self.seconds <= 3600, "--seconds must be above 0 and at most 3600")
        require(self.memory_gb is None or 0 < self.memory_gb < 1e9, "--memory-gb must be above 0")
        for count in self.devices:
            require(0 < count <= most, f"--devices takes 1 to {most} on this host, not {count}")

    def _claim_folder(self) -> Path | None:
        if self.out is None:
            return None
        folder = home_path(self.out)
        is_free = not any((folder / name).exists() for name in (_JSON_FILE, _PLOT_FILE))
        require(is_free or self.overwrite, f"{folder} already holds results: add --overwrite")
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _plan(self, ours: list[str], others: list[str]) -> Iterator[_Series]:
        usual = _CPU_BATCHES if jax.default_backend() == "cpu" else _ACCELERATOR_BATCHES
        counts = sorted(set(self.devices or (1, jax.local_device_count())))
        parts = [*workloads.BATCHED, "python"] if "all" in self.part else dict.fromkeys(self.part)
        for part in parts:
            for name in ours + others * (part in ("play", "python")):
                if name not in ours and name not in peers.JAX_PEERS:
                    if part == "play":  # RiichiEnv has no batches: Python steps it
                        yield _Series(name, part, None, (None,))
                elif part == "python":
                    yield _Series(name, part, 1, (1,))
                else:
                    for count in counts:
                        even = {-(-batch // count) * count for batch in self.tables or usual}
                        yield _Series(name, part, count, tuple(sorted(even)))

    def _sweep(self, engines: dict[str, Engine], plan: list[_Series]) -> Iterator[Row | Stop]:
        with progress_bar() as bar:
            task = bar.add_task("", total=sum(len(series.batches) for series in plan))
            for name, part, devices, batches in plan:
                rate = math.inf
                for done, batch in enumerate(batches):
                    where = f"{name} {part}" + (f", {batch:,} tables" if batch else "")
                    bar.update(task, description=where)
                    seconds = workloads.STEPS_PER_CALL * (batch or 1) / rate
                    try:
                        if seconds > _SLOWEST_CALL:
                            raise TimeoutError(f"one call would take about {seconds:,.0f} s")
                        measured = self._measure(engines.get(name), part, devices or 1, batch or 1)
                    except (MemoryError, TimeoutError) as error:
                        print(f"Stopped at {where}: {error}", file=sys.stderr)
                        yield Stop(name, part, devices, batch, str(error))
                        bar.advance(task, len(batches) - done)
                        break
                    yield Row.of(name, part, devices, batch, measured)
                    rate = max(measured.rates) if name in peers.JAX_PEERS else math.inf
                    bar.advance(task)

    def _measure(self, engine: Engine | None, part: str, devices: int, batch: int) -> Timing:
        if engine is None:
            return peers.time_riichienv(self.seconds)
        if part == "python":
            return workloads.time_one_table(engine, self.seconds)
        room = timing.free_bytes(devices) if self.memory_gb is None else int(self.memory_gb * 1e9)
        # This check saves compiling what cannot fit.
        timing.require_room(2 * engine.bytes_per_table * batch // devices, room)
        workload = workloads.BATCHED[part](engine, batch, mesh_of(jax.local_devices()[:devices]))
        return timing.time_workload(workload, self.seconds, room)
