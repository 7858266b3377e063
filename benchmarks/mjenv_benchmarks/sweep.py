"""Times engines over parts, devices and growing batches."""

import math
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import jax
from jax.experimental.compilation_cache import compilation_cache

import mjenv
from mjenv._devices.cores import usable_cores
from mjenv._devices.sharding import mesh_of
from mjenv._util.progress import progress_bar
from mjenv._util.validation import require
from mjenv_benchmarks import from_python, peers, report, timing, workloads
from mjenv_benchmarks.report import Finding, Row, Stop
from mjenv_benchmarks.timing import Timing
from mjenv_benchmarks.workloads import Engine

_CPU_BATCHES = (1024, 4096, 16384)
_ACCELERATOR_BATCHES = (1024, 16384, 262144, 4194304)
_SLOWEST_CALL = 30  # seconds; at large batches a peer could otherwise take most of an hour


class _Series(NamedTuple):
    """What is measured over growing batches."""

    engine: str
    part: str
    devices: int | None
    batches: tuple[int | None, ...]


@dataclass(frozen=True)
class Sweep:
    """The fields are the flags of `mjenv bench`."""

    tables: tuple[int, ...]
    devices: tuple[int, ...]
    part: tuple[str, ...]
    seconds: float
    memory_gb: float | None

    def findings(
        self, env_ids: tuple[str, ...], options: dict[str, Any], with_peers: bool
    ) -> Iterator[Finding]:
        most = jax.local_device_count()
        for count in self.devices:
            require(0 < count <= most, f"--devices takes 1 to {most} on this host, not {count}")
        envs = [mjenv.make(env_id, **options) for env_id in env_ids or mjenv.available_envs()]
        others = peers.installed_peers(envs) if with_peers else []
        yield "machine", report.machine(envs, others)

        jax.config.update("jax_enable_compilation_cache", False)
        compilation_cache.reset_cache()  # JAX would otherwise keep to its first decision to use it.
        engines = {env.id: Engine(env) for env in envs}
        plan = list(self._plan([*engines], others))
        engines |= {name: make() for name, make in peers.JAX_PEERS.items() if name in others}
        for result in self._sweep(engines, plan):
            yield "results" if isinstance(result, Row) else "stopped", asdict(result)

    def _parts(self) -> list[str]:
        if "all" in self.part:
            parts = *workloads.BATCHED, *from_python.PARTS
            return [part for part in parts if not from_python.missing_extra(part)]
        for part in self.part:
            extra = from_python.missing_extra(part)
            require(not extra, f"--part {part} needs mjenv's extra `{extra}`: pip install {extra}")
        return list(dict.fromkeys(self.part))

    def _plan(self, ours: list[str], others: list[str]) -> Iterator[_Series]:
        usual = _CPU_BATCHES if jax.default_backend() == "cpu" else _ACCELERATOR_BATCHES
        counts = sorted(set(self.devices or (1, jax.local_device_count())))
        for part in self._parts():
            for name in ours + others * (part in ("play", "python")):
                if name not in ours and name not in peers.JAX_PEERS:
                    yield _Series(name, part, None, (None,))  # RiichiEnv has no batches.
                elif part in from_python.PARTS:
                    sizes = sorted(set(self.tables or usual)) if part == "vector" else [1]
                    yield _Series(name, part, 1, tuple(sizes))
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
            return peers.time_riichienv(self.seconds, 1 if part == "python" else usable_cores())
        room = timing.free_bytes(devices) if self.memory_gb is None else int(self.memory_gb * 1e9)
        # This check saves compiling what cannot fit.
        timing.require_room(2 * engine.bytes_per_table * batch // devices, room)
        if part in from_python.PARTS:
            return from_python.time_part(part, engine, batch, self.seconds)
        workload = workloads.BATCHED[part](engine, batch, mesh_of(jax.local_devices()[:devices]))
        return timing.time_workload(workload, self.seconds, room)
