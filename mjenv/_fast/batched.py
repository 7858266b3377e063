"""One array of every table in a batch, in the forms that suit an accelerator.

An accelerator handles an array such as `[table, seat, suit]` badly: a TPU pads its short axes to
whole tiles, and a GPU starts a new kernel at each change of shape. So a small array is held as
*cells*, a separate `[table]` vector for each of its elements.
"""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.experimental.layout import Layout, with_layout_constraint

from mjenv._fast import cells
from mjenv._fast.cells import Cells, each_cell
from mjenv._rarely import take

MOST_CELLS = 16


@dataclass(frozen=True)
class Batch:
    size: int
    on_tpu: bool
    sets_layouts: bool = False

    def laid_out(self, array: Array, axis: int = 0) -> Array:
        """Has a TPU keep the tables' axis along its vectors, which a gather would change."""
        if not self.sets_layouts or array.ndim < 2:
            return array
        others = (other for other in range(array.ndim) if other != axis)
        return with_layout_constraint(array, Layout((*others, axis)))

    def packs(self, aval: Any) -> bool:
        """Whether `pack` takes such an array apart. Long rows, such as a wall, are left whole."""
        most = 8 * MOST_CELLS if self.on_tpu and aval.ndim > 1 else MOST_CELLS
        return 0 < aval.size <= most and aval.dtype in (bool, np.int32, np.uint32, np.float32)


class Batched:
    """Is given in one of its three forms, and works the others out when they are asked for."""

    def __init__(self, batch: Batch, *, shared: Any = None, **form: Any) -> None:
        self.batch, self.shared = batch, shared  # `shared` is a value that all tables have.
        vars(self).update(form)

    @functools.cached_property
    def whole(self) -> Array:
        """The usual form, as [table, ...]."""
        if self.shared is not None:
            return lax.broadcast(self.shared, (self.batch.size,))
        shape, vectors = (self.batch.size, *self.cells.shape), self.vectors
        if self.batch.on_tpu:
            stacked = jnp.stack(vectors).reshape(*shape[1:], shape[0])
            return self.batch.laid_out(jnp.moveaxis(stacked, -1, 0))
        # A GPU merges the kernels of selects that have one shape, but never those of two stacks.
        strides = {axis: math.prod(shape[axis + 1 :]) for axis in range(1, len(shape))}
        place = sum(lax.broadcasted_iota(np.int32, shape, axis) * n for axis, n in strides.items())
        return cells.pick(place, [lax.broadcast_in_dim(x, shape, [0]) for x in vectors])

    @functools.cached_property
    def cells(self) -> Cells:
        if self.shared is not None:
            shared = self.shared if isinstance(self.shared, Array) else np.asarray(self.shared)
            return each_cell(shared.shape, shared.__getitem__)
        whole, size = self.batch.laid_out(self.whole), self.batch.size

        def cell(index: tuple[int, ...]) -> Array:
            ends = size, *(place + 1 for place in index)
            return lax.reshape(lax.slice(whole, (0, *index), ends), (size,))

        return each_cell(whole.shape[1:], cell)

    @property
    def vectors(self) -> list[Array]:
        return [jnp.broadcast_to(cell, self.batch.size) for cell in self.cells.flat]


Values = list[Batched]


def pack(arrays: Sequence[Batched], types: Sequence[Any], batch: Batch) -> list[Array]:
    """Joins the short arrays as uint32[word, table]. The long ones follow, as [table, ...]."""
    pairs = list(zip(arrays, map(batch.packs, types), strict=True))
    vectors = [x for array, is_packed in pairs if is_packed for x in array.vectors]
    words = [x.astype(np.uint32) if x.dtype == bool else x.view(np.uint32) for x in vectors]
    matrix = jnp.stack(words) if words else jnp.zeros((0, batch.size), np.uint32)
    return [
        batch.laid_out(matrix, axis=1),
        *(batch.laid_out(array.whole) for array, is_packed in pairs if not is_packed),
    ]


def unpack(packed: Sequence[Array], types: Sequence[Any], batch: Batch) -> Values:
    words, long = iter(batch.laid_out(packed[0], axis=1)), iter(packed[1:])

    def next_array(aval: Any) -> Batched:
        if not batch.packs(aval):
            return Batched(batch, whole=next(long))
        convert: Callable[..., Array] = (
            jnp.astype if aval.dtype == bool else lax.bitcast_convert_type
        )
        return Batched(
            batch, cells=each_cell(aval.shape, lambda _: convert(next(words), aval.dtype))
        )

    return [next_array(aval) for aval in types]


def take_packed(packed: Sequence[Array], lanes: Array) -> list[Array]:
    return [take(packed[0].T, lanes).T, *(take(x, lanes) for x in packed[1:])]


def gather(arrays: Sequence[Batched], types: Sequence[Any], lanes: Array, batch: Batch) -> Values:
    """Takes the tables `lanes` of a batch. A TPU pays for each gather, so there they are packed."""
    taken = replace(batch, size=len(lanes))
    if batch.on_tpu:
        return unpack(take_packed(pack(arrays, types, batch), lanes), types, taken)
    return [Batched(taken, whole=take(x.whole, lanes)) for x in arrays]
