"""Compiles random play for a chip, in a process of its own, and reports the estimates."""

import multiprocessing
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any

import jax
from jax.sharding import NamedSharding, PartitionSpec
from rich import box
from rich.table import Table

from mjenv._xla.sharding import TABLES, mesh_of
from mjenv_benchmarks import timing
from mjenv_benchmarks.estimates import chips
from mjenv_benchmarks.estimates.chips import Chip
from mjenv_benchmarks.estimates.listing import Listing

_device = cache(chips.imaginary_device)


@dataclass(frozen=True)
class Estimate:
    """One step of random play. Nothing here was measured on the chip."""

    engine: str
    tables: int
    kernels: int
    loop_tests: int  # times that the host waits for the device, on a GPU
    busy_us: int
    modelled_steps_per_s: int
    scratch_bytes_per_table: int
    peak_bytes: int
    fits: bool  # in the chip's memory
    compile_s: float  # on this machine


def estimates(
    chip: Chip, env_ids: Sequence[str], options: dict[str, Any], batches: Sequence[int]
) -> Iterator[Estimate]:
    chips.require_compiler(chip)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        for env_id in env_ids:
            for tables in batches:
                yield process.submit(_estimate, chip, env_id, options, tables).result()


def _estimate(chip: Chip, env_id: str, options: dict[str, Any], tables: int) -> Estimate:
    mesh = mesh_of([_device(chip)])
    # Importing these starts JAX, which must come after the line above.
    from mjenv.registry import make
    from mjenv_benchmarks import workloads

    play = workloads.play(workloads.Engine(make(env_id, **options)), tables, mesh)
    there = NamedSharding(mesh, PartitionSpec(TABLES))
    shapes = jax.eval_shape(play.start)
    shapes = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=there), shapes)
    started = time.perf_counter()
    compiled: Any = jax.jit(play.advance).lower(shapes).compile()
    seconds, counts = time.perf_counter() - started, Listing(compiled.as_text()).one_turn()
    (busy, whole), peak = chips.microseconds(chip, counts), timing.planned_bytes(compiled)
    return Estimate(
        engine=env_id,
        tables=tables,
        kernels=counts["kernels"],
        loop_tests=counts["loop_tests"],
        busy_us=round(busy),
        modelled_steps_per_s=int(round(1e6 * tables / whole, -3)),
        scratch_bytes_per_table=compiled.memory_analysis().temp_size_in_bytes // tables,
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
