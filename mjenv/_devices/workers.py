"""JAX in other processes: sharing out work that is mostly Python's, and telling a fork."""

import gc
import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import jax

from mjenv._devices.cores import usable_cores

T = TypeVar("T")
R = TypeVar("R")

_PARTS_A_WORKER = 2  # Fewer would not repay a process's start, and more would wait in memory.
_PROCESS = os.getpid()  # Whatever imports this module has also started JAX.


def is_forked() -> bool:
    """Whether this process is a copy of one in which JAX had started, and lacks its threads."""
    return os.getpid() != _PROCESS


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
    cache = jax.config.values["jax_compilation_cache_dir"]
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start, (cache,))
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


def _start(cache: str | None) -> None:
    end_with_the_parent()
    jax.config.update("jax_compilation_cache_dir", cache)
    jax.config.update("jax_platforms", "cpu")  # An accelerator serves only one process.
    gc.set_threshold(200_000, 50, 100)  # The work makes many objects, and few cycles.
