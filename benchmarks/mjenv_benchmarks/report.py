"""The results of `mjenv bench`: rows, the machine, a table and a plot."""

import os
import platform
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import jax
from rich import box
from rich.table import Table

from mjenv import _ways
from mjenv._devices.cores import usable_cores
from mjenv._util import plots
from mjenv_benchmarks.timing import Timing

FORMAT = 1

Finding = tuple[str, Any]  # a key of the report, and one entry for it


@dataclass(frozen=True)
class Row:
    engine: str
    part: str
    devices: int | None
    tables: int | None
    steps_per_s: int  # the median round
    slowest: int
    fastest: int
    compile_s: float | None
    bytes_per_table: int | None
    peak_bytes: int | None
    way: str | None = None  # of doing rare work, if a survey chose it
    digest: str | None = None  # of the states that a survey's seeded random play reaches

    @property
    def label(self) -> str:
        return f"{self.engine} ({self.way})" if self.way else self.engine

    @classmethod
    def of(
        cls,
        engine: str,
        part: str,
        devices: int | None,
        tables: int | None,
        timing: Timing,
        way: str | None = None,
    ) -> Self:
        median, slowest, fastest = (round(f(timing.rates)) for f in (statistics.median, min, max))
        compile_s = timing.compile_seconds and round(timing.compile_seconds, 2)
        sizes = timing.bytes_per_table, timing.peak_bytes
        return cls(engine, part, devices, tables, median, slowest, fastest, compile_s, *sizes, way)


@dataclass(frozen=True)
class Stop:
    """The batch at which a sweep went no further."""

    engine: str
    part: str
    devices: int | None
    tables: int | None
    reason: str
    way: str | None = None


def disagreements(rows: Sequence[Row]) -> list[Row]:
    """Finds the rows whose way played other games than an earlier one did at as many tables."""
    first: dict[tuple[str, int | None], str] = {}
    return [
        row
        for row in rows
        if row.digest and first.setdefault((row.engine, row.tables), row.digest) != row.digest
    ]


def machine(envs: Sequence[Any], peer_names: Sequence[str]) -> dict[str, Any]:
    """Describes the hardware, and the versions of all that is timed."""
    device = jax.local_devices()[0]
    versions = {name: version(name) for name in ("mjenv", "jax", "jaxlib", *peer_names)}
    return {
        "platform": device.platform,
        "device": device.device_kind,
        "local_devices": jax.local_device_count(),
        "cpu": _cpu_name(),
        "cpu_cores": usable_cores(),
        "system": f"{platform.system()} {platform.machine()}",
        "envs": {env.id: env.version for env in envs},
        "versions": versions | {"python": platform.python_version()},
        "variables": {
            name: os.environ[name]
            for name in ("XLA_FLAGS", _ways.WAY, _ways.CHUNK_SCALE)
            if name in os.environ
        },
    }


def _cpu_name() -> str:
    listing = Path("/proc/cpuinfo")
    name = listing.exists() and re.search(r"model name\s*: (.+)", listing.read_text())
    return name[1] if name else platform.processor() or platform.machine()


def title(host: dict[str, Any]) -> str:
    is_cpu = host["platform"] == "cpu"
    hardware = f"{host['cpu']}, {host['cpu_cores']} cores" if is_cpu else host["device"]
    return f"{hardware}, JAX {host['versions']['jax']}"


def table(rows: Sequence[Row], host: dict[str, Any]) -> Table:
    result = Table("engine", "part", title=title(host), box=box.SIMPLE_HEAD, padding=0)
    headings = "devices", "tables", "steps/s", "spread", "compile s", "bytes/table", "peak MB"
    for heading in headings:
        result.add_column(heading, justify="right")
    for row in rows:
        spread = (row.fastest - row.slowest) / max(row.steps_per_s, 1)
        figures = (
            *((number, ",") for number in (row.devices, row.tables, row.steps_per_s)),
            (spread, ".0%"),
            (row.compile_s, ".1f"),
            (row.bytes_per_table, ","),
            (row.peak_bytes and row.peak_bytes / 1e6, ",.1f"),
        )
        cells = ("" if figure is None else format(figure, style) for figure, style in figures)
        result.add_row(row.label, row.part, *cells)
    return result


def plot(rows: Sequence[Row], host: dict[str, Any]) -> bytes:
    """Steps a second by batch size, with a panel for each part and number of devices."""
    most = max(row.devices or 1 for row in rows)  # An engine with no batches uses every core.
    groups: dict[str, dict[str, list[Row]]] = {}
    for row in rows:
        count = row.devices or most
        name = f"{row.part}, {count} device{'s' * (count > 1)}"
        groups.setdefault(name, {}).setdefault(row.label, []).append(row)
    colours = plots.colours(row.label for row in rows)
    figure, panels = plots.panels(title(host), list(groups))
    for lines, panel in zip(groups.values(), panels, strict=True):
        panel.sharey(panels[0])
        for engine, line in lines.items():
            line.sort(key=lambda row: row.tables or 0)
            style = {"color": colours[engine], "label": engine}
            if line[0].tables is None:
                panel.axhline(line[0].steps_per_s, linestyle="--", **style)
                continue
            rates = [row.steps_per_s for row in line]
            bars = [(row.steps_per_s - row.slowest, row.fastest - row.steps_per_s) for row in line]
            sizes = [row.tables for row in line]
            panel.errorbar(sizes, rates, list(zip(*bars, strict=True)), marker="o", **style)
        panel.set(xscale="log", yscale="log", xlabel="tables", ylabel="steps a second")
        batches = sorted({row.tables for line in lines.values() for row in line if row.tables})
        panel.set_xticks(batches, [f"{batch:,}" for batch in batches])
        panel.set_xticks([], minor=True)
    return plots.as_png(figure)
