"""Gives JAX a CPU device for each core that this process may use."""

import os
import re
import sys

import jax
import loky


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
    return min(loky.cpu_count(), _chosen_devices() or sys.maxsize)


def _chosen_devices() -> int | None:
    if (count := jax.config.values["jax_num_cpu_devices"]) > 0:
        return count
    flag = re.search(r"host_platform_device_count=(\d+)", os.environ.get("XLA_FLAGS", ""))
    return int(flag[1]) if flag else None
