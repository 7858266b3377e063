"""Shares out work that is mostly Python's between processes."""

import gc
import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

import jax

from mjenv._devices import trace_cache
from mjenv._devices.cores import usable_cores
from mjenv._util import user_modules

T = TypeVar("T")
R = TypeVar("R")

_PARTS_A_WORKER = 2  # Fewer would not repay a process's start, and more would wait in memory.
_INHERITED = (
    "jax_compilation_cache_dir",
    "jax_compilation_cache_max_size",
    "jax_persistent_cache_min_compile_time_secs",
    "jax_traceback_in_locations_limit",
)


def in_parts(
    work: Callable[[list[T]], R], items: Iterable[T], size: int, workers: int | None = None
) -> Iterator[R]:
    """Yields the result for each `size` items, in order. By default each core gets a process."""
    rest = iter(items)
    parts = iter(lambda: list(islice(rest, size)), [])
    first = list(islice(parts, _PARTS_A_WORKER * (workers or usable_cores())))
    if (workers := len(first) // _PARTS_A_WORKER) < 2:
        yield from map(work, chain(first, parts))
        return
    settings = {name: jax.config.values[name] for name in _INHERITED}
    caches = settings, None if user_modules.any_loaded() else trace_cache.folder
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start, caches)
    try:
        started: deque[Future[R]] = deque(pool.submit(work, part) for part in first)
        for part in parts:
            yield started.popleft().result()
            started.append(pool.submit(work, part))
        while started:
            yield started.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def end_with_the_parent() -> None:
    """Has this worker end if its parent is killed. It would otherwise go on unseen."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _start(settings: dict[str, Any], traces: Path | None) -> None:
    end_with_the_parent()
    trace_cache.folder = traces
    for name, value in settings.items():
        jax.config.update(name, value)
    jax.config.update("jax_platforms", "cpu")  # An accelerator serves only one process.
    gc.set_threshold(200_000, 50, 100)  # The work makes many objects, and few cycles.
