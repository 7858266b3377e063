"""Shares a batch of tables out between devices."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from mjenv._util.validation import require

T = TypeVar("T")

TABLES = "tables"  # the mesh's one axis


def mesh_of(devices: Sequence[Any]) -> Mesh:
    require(len(devices) > 0, "devices must name at least one device")
    return Mesh(np.array(devices), (TABLES,))


def sharded(function: Callable[..., Any], mesh: Mesh, takes: Any, gives: Any) -> Callable[..., Any]:
    """Runs `function` on each device's share. `takes` and `gives` say how arrays are shared."""
    return jax.shard_map(function, mesh=mesh, in_specs=takes, out_specs=gives, check_vma=False)


def put_on_mesh(batch: T, mesh: Mesh) -> T:
    """Puts a batch on the mesh, in shares if they come out even. One that is on a mesh stays."""
    leaves = jax.tree.leaves(batch)
    if all(isinstance(x, jax.core.Tracer) or is_on_a_mesh(x) for x in leaves):
        return batch
    shares = PartitionSpec() if len(leaves[0]) % mesh.size else PartitionSpec(TABLES)
    return jax.device_put(batch, NamedSharding(mesh, shares))


def copied_to_mesh(tree: T, mesh: Mesh) -> T:
    """Gives every device of the mesh a copy of each array, wherever that was."""
    everywhere = NamedSharding(mesh, PartitionSpec())
    return jax.tree.map(
        lambda x: x if isinstance(x, jax.core.Tracer) else jax.device_put(x, everywhere), tree
    )


def is_on_a_mesh(array: Any) -> bool:
    return isinstance(getattr(array, "sharding", None), NamedSharding)


def prepared(jitted: Any, prepare: Callable[..., Any], first: Any) -> Callable[..., Any]:
    """Fixes a jitted function's `first` argument, and passes them all through `prepare`."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        return jitted(*prepare(first, *arguments, **keywords))

    for method in ("lower", "trace", "eval_shape"):
        setattr(call, method, functools.partial(getattr(jitted, method), first))
    vars(call)["clear_cache"] = jitted.clear_cache
    return call
