import ctypes
import gc
import os
import platform
from pathlib import Path

import jax
import psutil
import pytest
from hypothesis import settings

from tests.support import json_keys

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_addoption(parser):
    help_text = "compare with the independent engines at full size, not on a slice"
    parser.addoption("--full", action="store_true", help=help_text)
    help_text = "also run the cases that cost the most compiling, most of which repeat a check"
    parser.addoption("--thorough", action="store_true", help=help_text)


def pytest_collection_modifyitems(config, items):
    if not (config.getoption("--thorough") or config.getoption("--full")):
        config.hook.pytest_deselected(items=[x for x in items if x.get_closest_marker("thorough")])
        items[:] = [item for item in items if not item.get_closest_marker("thorough")]


@pytest.fixture
def full(request):
    return request.config.getoption("--full")


@pytest.fixture
def way(request):
    """Runs a test under the way of doing rare work that it is parametrised with."""
    from mjenv import _ways

    with _ways.in_use(request.param):
        yield request.param


def pytest_configure(config):
    # Compiling is most of the suite's time, and the workers need many of the same programs.
    folder = os.environ["JAX_COMPILATION_CACHE_DIR"] = str(config.rootpath / ".jax_cache")
    jax.config.update("jax_compilation_cache_dir", folder)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)
    jax.config.update("jax_traceback_in_locations_limit", 0)
    jax.config.update("jax_num_cpu_devices", 3)
    gc.set_threshold(200_000, 50, 100)  # tracing makes many objects, and few cycles
    if not config.getoption("--full"):  # optimising takes longer than short games save
        flags = "--xla_backend_optimization_level=0 --xla_llvm_disable_expensive_passes=true"
        flags += " --xla_cpu_parallel_codegen_split_count=1"
        flags += " --xla_cpu_opt_preset=CPU_OPT_PRESET_FAST_COMPILE"
        if jax.__version_info__ < (0, 11):
            flags += " --xla_cpu_use_fusion_emitters=false"
        os.environ.setdefault("XLA_FLAGS", flags)
    config.pluginmanager.register(MemoryKeeper())
    if worker := getattr(config, "workerinput", None):
        keep_to_own_cores(int(worker["workerid"].removeprefix("gw")), worker["workercount"])


def keep_to_own_cores(worker, workers):
    """Or each worker's idle XLA threads would spin on the cores of the others."""
    if hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, cores[worker::workers] or cores)


class MemoryKeeper:
    """Hands back what compiling freed, and drops JAX's programs if a worker is still large."""

    ROOM = 4 << 30

    def __init__(self):
        self._process, self._after_clearing = psutil.Process(), 0
        is_glibc = platform.libc_ver()[0] == "glibc"  # It keeps freed memory for itself.
        self._trim = ctypes.CDLL(None).malloc_trim if is_glibc else lambda _: None

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_teardown(self, item, nextitem):
        if self._is_large():
            self._trim(0)
        ours, theirs = (x and x.get_closest_marker("xdist_group") for x in (item, nextitem))
        if self._is_large() and not (ours and theirs and ours.args == theirs.args):
            jax.clear_caches()
            gc.collect()
            self._trim(0)
            self._after_clearing = self._size()

    def _is_large(self):
        return self._size() > self._after_clearing + self.ROOM

    def _size(self):
        return self._process.memory_info().rss


def pytest_unconfigure():
    gc.freeze()  # collecting the compiled programs at exit takes longer than xdist waits


@pytest.fixture
def shared():
    """The folder of real records and scored hands, which is not part of the project."""
    if not os.environ.get("MJENV_SHARED"):
        pytest.skip("MJENV_SHARED is not set")
    return Path(os.environ["MJENV_SHARED"])


@pytest.fixture
def run(capsys):
    """Run a command in this process, and return its status, output and errors."""
    from mjenv.cli import main

    def run(*arguments):
        words = [str(argument) for argument in arguments]
        status = main(words)
        output, errors = capsys.readouterr()
        if status == 0:
            json_keys.assert_kept(words, output)
        return status, output, errors

    return run


@pytest.fixture
def refusal(run):
    """Run a command that must be refused, and return its one line of complaint."""

    def refusal(*arguments):
        status, output, errors = run(*arguments)
        assert (status, output, len(errors.splitlines())) == (2, "", 1), errors
        return errors

    return refusal
