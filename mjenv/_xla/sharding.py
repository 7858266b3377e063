"""Shares a batch of tables out between devices."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh

from mjenv._util.validation import require

TABLES = "tables"  # the mesh's one axis


def mesh_of(devices: Sequence[Any]) -> Mesh:
    require(len(devices) > 0, "devices must name at least one device")
    return Mesh(np.array(devices), (TABLES,))


def sharded(function: Callable[..., Any], mesh: Mesh, takes: Any, gives: Any) -> Callable[..., Any]:
    """Runs `function` on each device's share. `takes` and `gives` say how arrays are shared."""
    return jax.shard_map(function, mesh=mesh, in_specs=takes, out_specs=gives, check_vma=False)
