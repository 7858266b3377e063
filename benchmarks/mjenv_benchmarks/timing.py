"""Compiling, sizing and timing one workload."""

import contextlib
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax

ROUNDS = 3


@dataclass(frozen=True)
class Workload:
    """A program that is run again and again on its own result."""

    start: Callable[[], Any]
    advance: Callable[[Any], Any]
    steps: int  # in one call of `advance`
    bytes_per_table: int


@dataclass(frozen=True)
class Timing:
    rates: list[float]  # steps a second in each round
    compile_seconds: float | None = None
    bytes_per_table: int | None = None
    peak_bytes: int | None = None  # on each device


def time_workload(workload: Workload, seconds: float, room: int) -> Timing:
    """Times a workload, or raises `MemoryError` if it needs over `room` bytes on a device."""
    try:
        start = jax.jit(workload.start).lower().compile()
        _check_fit(start, room)
        jax.clear_caches()  # An earlier workload may have done some of the tracing.
        started = time.perf_counter()
        advance = jax.jit(workload.advance).lower(start.out_info).compile()
        return time_compiled(workload, start, advance, seconds, time.perf_counter() - started, room)
    except jax.errors.JaxRuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise MemoryError("the device ran out of memory") from None


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or "RESOURCE_EXHAUSTED" in str(error)


def time_compiled(
    workload: Workload,
    start: Any,
    advance: Any,
    seconds: float,
    compile_seconds: float,
    room: int | None = None,
) -> Timing:
    """Times the workload's two programs. By default the `room` is what is free on one device."""
    peak_bytes = _check_fit(advance, free_bytes(1) if room is None else room)
    position = start()

    def call() -> int:
        nonlocal position
        position = jax.block_until_ready(advance(position))
        return workload.steps

    return Timing(rates(call, seconds), compile_seconds, workload.bytes_per_table, peak_bytes)


def rates(call: Callable[[], int], seconds: float) -> list[float]:
    """Steps a second in each round. `call` returns how many steps it took."""
    found = []
    for _ in range(1 + ROUNDS):  # In the first round the tables drift apart, as in steady play.
        steps, started = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - started) < seconds or not steps:
            steps += call()
        found.append(steps / elapsed)
    return found[1:]


def _check_fit(compiled: Any, room: int) -> int:
    """Checks XLA's plan before anything is allocated, since a host kills a greedy process."""
    require_room(peak := planned_bytes(compiled), room)
    return peak


def planned_bytes(compiled: Any) -> int:
    """The memory that XLA plans for a program's arguments, results and scratch on one device."""
    plan = compiled.memory_analysis()
    peak = plan.argument_size_in_bytes + plan.output_size_in_bytes + plan.temp_size_in_bytes
    return peak - plan.alias_size_in_bytes


def require_room(needed: int, room: int) -> None:
    if needed > room:
        raise MemoryError(f"it needs {needed / 1e6:,.0f} MB, and {room / 1e6:,.0f} MB are free")


def free_bytes(devices: int) -> int:
    """The room on each of the first `devices` devices. CPU devices share the host's memory."""
    if stats := jax.local_devices()[0].memory_stats():
        return stats["bytes_limit"] - stats["bytes_in_use"]
    limits = [1 << 62]
    with contextlib.suppress(AttributeError, OSError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with contextlib.suppress(OSError, IndexError):
        listing = Path("/proc/meminfo").read_text()
        limits.append(1024 * int(re.findall(r"MemAvailable: *(\d+) kB", listing)[0]))
    for container_limit in ("memory.max", "memory/memory.limit_in_bytes"):
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", container_limit).read_text()))
    return min(limits) * 2 // 3 // devices  # The rest is for the compiler and other programs.
