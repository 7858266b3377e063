"""Compiles random play or PPO for a chip, in a process of its own, and reports the estimates."""

import multiprocessing
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any

import jax
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from rich import box
from rich.table import Table

from mjenv._devices.sharding import mesh_of
from mjenv_agents.training.config import Config
from mjenv_benchmarks import timing
from mjenv_benchmarks.estimates import chips
from mjenv_benchmarks.estimates.chips import Chip
from mjenv_benchmarks.estimates.listing import Listing

_device = cache(chips.imaginary_device)


@dataclass(frozen=True)
class Estimate:
    """One step of random play, or one iteration of PPO. Nothing here was measured on the chip."""

    engine: str  # an env's id, or the name of a recipe
    tables: int
    kernels: int
    loop_tests: int  # times that the host waits for the device, on a GPU
    busy_us: int
    modelled_steps_per_s: int
    scratch_bytes_per_table: int
    peak_bytes: int
    fits: bool  # in the chip's memory
    compile_s: float  # on this machine


@dataclass(frozen=True)
class Play:
    name: str  # the env's id
    options: dict[str, Any]
    tables: int

    def workload(self, mesh: Mesh) -> timing.Workload:
        # Importing these starts JAX, which must come after the imaginary device is made.
        from mjenv.registry import make
        from mjenv_benchmarks import workloads

        return workloads.play(workloads.Engine(make(self.name, **self.options)), self.tables, mesh)

    def count(self, listing: Listing) -> tuple[Counter[str], int]:
        """Gives the counts, and the decisions that they are for."""
        return listing.one_turn(), self.tables


@dataclass(frozen=True)
class Training:
    name: str
    config: Config

    @property
    def tables(self) -> int:
        return self.config.tables

    def workload(self, mesh: Mesh) -> timing.Workload:
        from mjenv.registry import make
        from mjenv_benchmarks import workloads

        env = make(self.config.env, **self.config.options)
        return workloads.recipe(workloads.Engine(env), self.config, mesh)

    def count(self, listing: Listing) -> tuple[Counter[str], int]:
        return listing.whole(), self.config.steps_per_iteration


def estimates(chip: Chip, jobs: Sequence[Play | Training]) -> Iterator[Estimate]:
    chips.require_compiler(chip)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        for job in jobs:
            yield process.submit(_estimate, chip, job).result()


def _estimate(chip: Chip, job: Play | Training) -> Estimate:
    mesh = mesh_of([_device(chip)])
    workload, there = job.workload(mesh), NamedSharding(mesh, PartitionSpec())
    shapes = jax.eval_shape(workload.start)
    shapes = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=there), shapes)
    started = time.perf_counter()
    compiled: Any = jax.jit(workload.advance).lower(shapes).compile()
    seconds, (counts, steps) = time.perf_counter() - started, job.count(Listing(compiled.as_text()))
    (busy, whole), peak = chips.microseconds(chip, counts), timing.planned_bytes(compiled)
    return Estimate(
        engine=job.name,
        tables=job.tables,
        kernels=counts["kernels"],
        loop_tests=counts["loop_tests"],
        busy_us=round(busy),
        modelled_steps_per_s=int(round(1e6 * steps / whole, -3)),
        scratch_bytes_per_table=compiled.memory_analysis().temp_size_in_bytes // job.tables,
        peak_bytes=peak,
        fits=peak <= chips.MEMORY_BYTES[chip],
        compile_s=round(seconds, 1),
    )


def table(chip: Chip, rows: Sequence[dict[str, Any]]) -> Table:
    title = f"Estimates for one {chip}, from its compiler: modelled, not measured"
    result = Table("engine", title=title, box=box.SIMPLE_HEAD, padding=0)
    headings = "tables,kernels,loop tests,busy us,steps/s,scratch/table,peak MB,compile s"
    for heading in headings.split(","):
        result.add_column(heading, justify="right")
    for row in rows:
        counts = "tables kernels loop_tests busy_us modelled_steps_per_s scratch_bytes_per_table"
        cells = [f"{row[name]:,}" for name in counts.split()]
        peak = f"{row['peak_bytes'] / 1e6:,.0f}" + " (too much)" * (not row["fits"])
        result.add_row(row["engine"], *cells, peak, f"{row['compile_s']:.0f}")
    return result
