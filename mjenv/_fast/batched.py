"""One array of every table in a batch, in the forms that suit a GPU.

A GPU starts a new kernel at each change of shape. So a small array is held as *cells*, a separate
`[table]` vector for each of its elements.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.core import ShapedArray

from mjenv._fast import cells
from mjenv._fast.cells import Cells, each_cell
from mjenv._rarely import take

MOST_CELLS = 16


class Batched:
    """Is given in one of its three forms, and works the others out when they are asked for."""

    def __init__(self, tables: int, *, shared: Any = None, **form: Array | Cells) -> None:
        self.tables, self.shared = tables, shared  # `shared` is a value that all tables have.
        vars(self).update(form)

    @functools.cached_property
    def whole(self) -> Array:
        """The usual form, as [table, ...]."""
        if self.shared is not None:
            return lax.broadcast(self.shared, (self.tables,))
        shape = (self.tables, *self.cells.shape)
        # A GPU merges the kernels of selects that have one shape, but never those of two stacks.
        strides = {axis: math.prod(shape[axis + 1 :]) for axis in range(1, len(shape))}
        place = sum(lax.broadcasted_iota(np.int32, shape, axis) * n for axis, n in strides.items())
        return cells.pick(place, [lax.broadcast_in_dim(x, shape, [0]) for x in self.vectors])

    @functools.cached_property
    def cells(self) -> Cells:
        if self.shared is not None:
            shared = self.shared if isinstance(self.shared, Array) else np.asarray(self.shared)
            return each_cell(shared.shape, shared.__getitem__)

        def cell(index: tuple[int, ...]) -> Array:
            ends = self.tables, *(place + 1 for place in index)
            return lax.reshape(lax.slice(self.whole, (0, *index), ends), (self.tables,))

        return each_cell(self.whole.shape[1:], cell)

    @property
    def vectors(self) -> list[Array]:
        return [jnp.broadcast_to(cell, self.tables) for cell in self.cells.flat]


Values = list[Batched]


def gather(arrays: Sequence[Batched], lanes: Array) -> Values:
    """Takes the tables `lanes` of a batch."""
    return [Batched(len(lanes), whole=take(x.whole, lanes)) for x in arrays]


def _is_short(aval: ShapedArray) -> bool:
    return 0 < aval.size <= MOST_CELLS and aval.dtype in (bool, np.int32, np.uint32, np.float32)


def pack(arrays: Sequence[Batched], types: Sequence[Any]) -> list[Array]:
    """Joins the short arrays as uint32[word, table]. The long ones follow, as [table, ...]."""
    pairs = list(zip(arrays, map(_is_short, types), strict=True))
    vectors = [x for array, is_short in pairs if is_short for x in array.vectors]
    words = [x.astype(np.uint32) if x.dtype == bool else x.view(np.uint32) for x in vectors]
    matrix = jnp.stack(words) if words else jnp.zeros((0, arrays[0].tables), np.uint32)
    return [matrix, *(array.whole for array, is_short in pairs if not is_short)]


def unpack(packed: Sequence[Array], types: Sequence[Any]) -> Values:
    tables, words, long = packed[0].shape[1], iter(packed[0]), iter(packed[1:])

    def next_array(aval: ShapedArray) -> Batched:
        if not _is_short(aval):
            return Batched(tables, whole=next(long))
        convert: Callable[..., Array] = (
            jnp.astype if aval.dtype == bool else lax.bitcast_convert_type
        )
        return Batched(
            tables, cells=each_cell(aval.shape, lambda _: convert(next(words), aval.dtype))
        )

    return [next_array(aval) for aval in types]


def take_packed(packed: Sequence[Array], lanes: Array) -> list[Array]:
    return [take(packed[0].T, lanes).T, *(take(x, lanes) for x in packed[1:])]
