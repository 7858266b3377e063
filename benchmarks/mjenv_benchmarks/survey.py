"""`mjenv bench --survey`: all that is worth knowing of a new device, within a time limit.

Compiling takes far longer than timing. So a worker first compiles as many programs as it can, on
several threads and the most telling first, and then times them in quiet. It reports each result as
it comes, and is stopped when the time is up.
"""

import hashlib
import multiprocessing
import os
import queue
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import asdict, replace
from threading import Semaphore
from typing import Any, NamedTuple

import jax
import numpy as np

import mjenv
from mjenv import _ways
from mjenv._devices.cores import usable_cores
from mjenv._devices.sharding import mesh_of
from mjenv._devices.workers import end_with_the_parent
from mjenv._util.validation import InputError, require
from mjenv_benchmarks import report, timing
from mjenv_benchmarks.report import Finding, Row, Stop

_COMPILING_SHARE = 0.6  # of the time, after which no compilation starts
_WAITING_SHARE = 0.75  # after which the timing starts, even if a compilation is still running
_SECONDS_TO_REPORT = 10
_PPO_TABLES = 4096
_CALLS_COMPARED = 12  # In so many, each table plays about two hands of riichi.


class Job(NamedTuple):
    engine: str
    part: str  # "pin", "play" or "ppo"
    tables: int
    way: str | None = None  # None leaves the choice to mjenv


def findings(
    env_ids: Sequence[str], batches: Sequence[int], with_peers: bool, seconds: float, limit: float
) -> Iterator[Finding]:
    """Yields `machine`, then entries of `pins`, `results` and `stopped`, for `limit` seconds.

    Raises:
        RuntimeError: If the worker fails.
    """
    context, started = multiprocessing.get_context("spawn"), time.time()
    news, deadline = context.Queue(), started + limit - _SECONDS_TO_REPORT
    settings = news, env_ids, batches, with_peers, seconds, started, limit
    worker = context.Process(target=_work, args=settings, daemon=True)
    worker.start()
    try:
        heard = _listen(news, worker, deadline)
        waiting: Any = next(heard, ("plan", ()))[1]
        require(waiting, "the survey could not start: is its time too short?")
        for finding in heard:
            waiting = waiting[finding[0] != "machine" :]
            yield finding
    finally:
        worker.kill()
    yield from (_stop(job, "the time ran out") for job in waiting)


def _listen(news: Any, worker: Any, deadline: float) -> Iterator[Finding]:
    while time.time() < deadline and (worker.is_alive() or not news.empty()):
        with suppress(queue.Empty):
            finding = news.get(timeout=0.2)
            if isinstance(finding, Exception):
                raise finding
            yield finding
    if worker.exitcode:
        raise RuntimeError(f"the survey's worker died with status {worker.exitcode}")


def _stop(job: Job, reason: str) -> Finding:
    return "stopped", asdict(Stop(job.engine, job.part, 1, job.tables, reason, job.way))


def _plan(env_ids: Sequence[str], batches: Sequence[int], peers: Sequence[str]) -> list[Job]:
    """Lists the jobs, those that tell the most first."""
    from mjenv_benchmarks import pins

    is_cpu = jax.default_backend() == "cpu"
    batches = batches or ((1024, 16384) if is_cpu else (16384, 1024, 262144))
    first, engines = batches[0], [*env_ids, *peers]
    others = [way for way in _ways.WAYS if way != "native" or is_cpu]
    return [
        *(Job(name, "pin", pins.TABLES) for name in env_ids if pins.pin(mjenv.make(name))),
        *(Job(name, "play", first) for name in engines),
        *(Job(name, "ppo", min(first, _PPO_TABLES)) for name in env_ids),
        *(Job(name, "play", tables) for tables in batches[1:] for name in engines),
        *(
            Job(name, "play", tables, way)
            for tables in batches
            for name in env_ids
            for way in others
            if way != _ways.chosen(jax.default_backend(), tables)
        ),
    ]


def _work(news: Any, *settings: Any) -> None:
    end_with_the_parent()
    jax.config.update("jax_enable_compilation_cache", False)
    os.environ.pop(_ways.WAY, None)
    try:
        for finding in _survey(*settings):
            news.put(finding)
    except InputError as error:
        news.put(error)
    except Exception as error:  # It may not be able to pass between processes as it is.
        news.put(RuntimeError(f"the survey failed with {type(error).__name__}: {error}"))
    news.close()
    news.join_thread()
    os._exit(0)  # A normal exit would wait for the compilations that were given up.


def _survey(
    env_ids: Sequence[str],
    batches: Sequence[int],
    with_peers: bool,
    seconds: float,
    began: float,
    limit: float,
) -> Iterator[Finding]:
    from mjenv_benchmarks import peers  # Importing it starts JAX, which only this process may do.

    envs = list(map(mjenv.make, env_ids))
    others = [
        name for name in peers.installed_peers(envs) if with_peers and name in peers.JAX_PEERS
    ]
    jobs = _plan(env_ids, batches, others)
    yield "plan", jobs
    yield "machine", report.machine(envs, others)
    pool, free = ThreadPoolExecutor(usable_cores()), Semaphore(usable_cores())
    compiled_by = began + _COMPILING_SHARE * limit
    started: dict[Job, Future[Callable[[], Finding]]] = {}
    for job in jobs:
        if free.acquire(timeout=max(compiled_by - time.time(), 0)) and time.time() < compiled_by:
            started[job] = pool.submit(_lower(job, seconds))
            started[job].add_done_callback(lambda _: free.release())
    # A compilation that is still running would disturb the timing, so it gets a little longer.
    wait(started.values(), timeout=began + _WAITING_SHARE * limit - time.time())
    for job in jobs:
        try:
            is_ready = job in started and started[job].done()
            yield started[job].result()() if is_ready else _stop(job, "no time to compile it")
        except (MemoryError, jax.errors.JaxRuntimeError) as error:
            if not timing.is_out_of_memory(error):
                raise
            yield _stop(job, str(error)[:200])


def _lower(job: Job, seconds: float) -> Callable[[], Callable[[], Finding]]:
    """Traces a job now. Returns what compiles it, which in turn returns what runs it."""
    from mjenv_benchmarks import peers, pins, workloads

    started = time.perf_counter()
    if job.part == "pin":
        env = pins.pinned_env(job.engine)
        init = jax.jit(jax.vmap(env.init)).lower(pins.KEYS)
        actions = np.zeros(pins.TABLES, np.int32)
        programs = init, jax.jit(jax.vmap(env.step)).lower(init.out_info, actions)
    else:
        peer = peers.JAX_PEERS.get(job.engine)
        engine = peer() if peer else workloads.Engine(mjenv.make(job.engine))
        workload = workloads.BATCHED[job.part](engine, job.tables, mesh_of(jax.devices()[:1]))
        start = jax.jit(workload.start).lower()
        with _ways.in_use(job.way):
            programs = start, jax.jit(workload.advance).lower(start.out_info)
    tracing = time.perf_counter() - started

    def compile_job() -> Callable[[], Finding]:
        started = time.perf_counter()
        first, advance = (program.compile() for program in programs)
        compiling = tracing + time.perf_counter() - started

        def check() -> Finding:
            matches = pins.trajectory(env, first(pins.KEYS), advance)[0] == pins.pin(env)
            return "pins", {"engine": job.engine, "version": env.version, "matches": matches}

        def measure() -> Finding:
            measured = timing.time_compiled(workload, first, advance, seconds, compiling)
            row = Row.of(job.engine, job.part, 1, job.tables, measured, job.way)
            is_compared = job.part == "play" and job.engine not in peers.JAX_PEERS
            return "results", asdict(
                replace(row, digest=_digest(first, advance)) if is_compared else row
            )

        return check if job.part == "pin" else measure

    return compile_job


def _digest(start: Callable[[], Any], advance: Callable[[Any], Any]) -> str:
    """Identifies the states that random play from a fixed seed reaches.

    The tables all start together, so their hands end together and overflow any chunk.
    """
    position = start()
    for _ in range(_CALLS_COMPARED):
        position = advance(position)
    digest = hashlib.sha256()
    for leaf in jax.tree.leaves(position):
        digest.update(np.asarray(leaf).tobytes())
    return digest.hexdigest()[:16]
