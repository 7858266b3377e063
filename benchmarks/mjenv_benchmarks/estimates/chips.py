"""The chips that can be compiled for, and how counts become a modelled time on each."""

import importlib.util
import os
import shutil
from collections import Counter
from typing import Any, Literal

import jax

from mjenv._util.validation import require

Chip = Literal["h100", "v5e"]

# The first three give an H100's measured rates to within a quarter. The last is an assumption.
_LAUNCH_US, _LOOP_TEST_US, H100_BYTES_A_US, _V5E_CYCLES_A_US = 2.0, 15.0, 3e6, 1500.0
H100_PRODUCTS_A_US = 4e8  # in bfloat16; TF32 makes half as many

_H100_SXM = {
    "core_count": 132,
    "fpus_per_core": 128,
    "clock_rate_ghz": 1.98,
    "device_memory_size": 84_978_434_048,
    "memory_bandwidth": 3_352_320_000_000,
    "l2_cache_size": 50 << 20,
    "threads_per_warp": 32,
    "threads_per_block_limit": 1024,
    "threads_per_core_limit": 2048,
    "registers_per_block_limit": 1 << 16,
    "registers_per_core_limit": 1 << 16,
    "shared_memory_per_block": 48 << 10,
    "shared_memory_per_block_optin": 227 << 10,
    "shared_memory_per_core": 228 << 10,
    "block_dim_limit_x": 2**31 - 1,
    "block_dim_limit_y": 2**16 - 1,
    "block_dim_limit_z": 2**16 - 1,
}
MEMORY_BYTES = {"h100": int(_H100_SXM["device_memory_size"]), "v5e": 16 << 30}


def require_compiler(chip: Chip) -> None:
    if chip == "v5e":
        require(importlib.util.find_spec("libtpu"), "this needs libtpu, from mjenv's extra `tpu`")
        return
    has_plugin = any(importlib.util.find_spec(f"jax_cuda{n}_plugin") for n in (12, 13))
    require(has_plugin, "this needs JAX's CUDA plug-in, from mjenv's extra `cuda`")
    has_ptxas = shutil.which("ptxas") or importlib.util.find_spec("nvidia")
    require(has_ptxas, "this needs NVIDIA's ptxas, on PATH or from mjenv's extra `cuda`")


def imaginary_device(chip: Chip) -> Any:
    """Starts JAX with a device that can be compiled for but not run on. Use a fresh process."""
    from jax.experimental.topologies import get_topology_desc

    # Without these, libtpu asks a cloud's metadata server for the hardware, and reports its uptime.
    os.environ["TPU_SKIP_MDS_QUERY"], os.environ["ENABLE_RUNTIME_UPTIME_TELEMETRY"] = "1", "0"
    os.environ["TPU_ACCELERATOR_TYPE"], os.environ["TPU_WORKER_HOSTNAMES"] = (
        "v5litepod-4",
        "localhost",
    )
    os.environ["XLA_FLAGS"] = "--xla_gpu_collect_cost_model_stats"
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_compilation_cache", False)
    jax.devices()  # This loads the plug-ins.
    if chip == "v5e":
        return get_topology_desc("v5e:2x2", "tpu").devices[0]
    facts = " ".join(f"{name}: {value}" for name, value in _H100_SXM.items())
    target = (
        f"gpu_device_info {{ {facts} cuda_compute_capability {{ major: 9 }} }}"
        ' platform_name: "CUDA" device_description_str: "NVIDIA H100 80GB HBM3"'
        " dnn_version_info { major: 9 minor: 12 }"
    )
    return get_topology_desc("h100", "cuda", target_config=target, topology="1x1x1").devices[0]


def microseconds(chip: Chip, counts: Counter[str]) -> tuple[float, float]:
    """Models the time that the chip is busy, and the whole time. A TPU launches no kernels."""
    if chip == "v5e":
        return counts["cycles"] / _V5E_CYCLES_A_US, counts["cycles"] / _V5E_CYCLES_A_US
    busy = counts["nanoseconds"] / 1000 + 2 * counts["other_bytes"] / H100_BYTES_A_US
    return busy, busy + _LAUNCH_US * counts["kernels"] + _LOOP_TEST_US * counts["loop_tests"]
