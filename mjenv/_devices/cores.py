"""Gives JAX a CPU device for each core that this process may use."""

import math
import os
import re
from contextlib import suppress
from pathlib import Path

import jax

_CGROUP = Path("/sys/fs/cgroup")


def use_all_cores() -> int:
    """Gives JAX a CPU device for each core, so that `rollout`, `train` and `evaluate` use them all.

    Call it straight after `import mjenv`: any other name of mjenv or mjenv_agents may start JAX,
    even in an import. It keeps to the process's CPU affinity and to a container's quota, and leaves
    alone a number of devices that you have set for JAX. The commands call it themselves.

    Returns:
        The number of CPU devices.

    Raises:
        RuntimeError: If JAX has already started with fewer.

    Example:
        >>> mjenv.use_all_cores() >= 1
        True
    """
    cores = usable_cores()
    if _chosen_devices() is None:
        try:
            jax.config.update("jax_num_cpu_devices", cores)
        except RuntimeError:
            if jax.local_device_count("cpu") < cores:
                hint = (
                    "call mjenv.use_all_cores() straight after `import mjenv`, before mjenv.make,"
                    " `from mjenv import ...`, `import pgx` or any other use of JAX"
                )
                raise RuntimeError(f"JAX has already started: {hint}") from None
    return _chosen_devices() or jax.local_device_count("cpu")


def usable_cores() -> int:
    """The cores that the affinity, a container's quota and the user's choice of devices allow."""
    own = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(limit for limit in (own or 1, _quota(), _chosen_devices()) if limit)


def _chosen_devices() -> int | None:
    if (count := jax.config.values["jax_num_cpu_devices"]) > 0:
        return count
    flag = re.search(r"host_platform_device_count=(\d+)", os.environ.get("XLA_FLAGS", ""))
    return int(flag[1]) if flag else None


def _quota() -> int | None:
    """Reads a container's share of CPU time, in cores, under either version of cgroups."""
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):  # An unlimited quota is "max", or -1.
            quota, period = map(int, " ".join((_CGROUP / x).read_text() for x in files).split())
            return math.ceil(quota / period) if quota > 0 else None
    return None
