"""JAX's operations on small arrays that are held as cells.

Reshaping and slicing then cost nothing, and sums and lookups along short axes are plain arithmetic
on vectors over the batch.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from jax import lax
from jax.extend.core import Primitive

Cells = np.ndarray  # of objects: each is a vector over the batch, or a scalar that all tables share


def each_cell(shape: tuple[int, ...], compute: Callable[[Any], Any]) -> Cells:
    cells = np.empty(shape, object)
    for index in np.ndindex(shape):
        cells[index] = compute(index)
    return cells


def elementwise(function: Callable[..., Any], *operands: Cells) -> Cells:
    """Applies a function to matching cells. Where broadcasting repeats them, it does so once."""
    wide, found = np.broadcast_arrays(*operands), {}

    def compute(index: tuple[int, ...]) -> Any:
        cells = [x[index] for x in wide]
        key = tuple(map(id, cells))
        if key not in found:
            found[key] = function(*cells)
        return found[key]

    return each_cell(wide[0].shape, compute)


def select(choice: Any, *cases: Any) -> Any:
    """Computes `lax.select_n` on cells."""
    if isinstance(choice, np.generic):
        return cases[int(choice)]
    if all(case is cases[0] for case in cases):
        return cases[0]
    size = max(np.shape(x) for x in (choice, *cases))
    return lax.select_n(
        choice, *(x if np.shape(x) == size else lax.broadcast(x, size) for x in cases)
    )


def _broadcast(x: Cells, shape: Any, broadcast_dimensions: Any, **_: Any) -> Cells:
    sizes = dict(zip(broadcast_dimensions, x.shape, strict=True))
    return np.broadcast_to(x.reshape([sizes.get(axis, 1) for axis in range(len(shape))]), shape)


def _slice(x: Cells, start_indices: Any, limit_indices: Any, strides: Any) -> Cells:
    window: Any = *map(slice, start_indices, limit_indices, strides or [1] * x.ndim), ...
    return x[window]


def _pad(x: Cells, filler: Cells, padding_config: Any) -> Cells | None:
    if any(low < 0 or high < 0 or between for low, high, between in padding_config):
        return None
    pairs = list(zip(x.shape, padding_config, strict=True))
    padded = each_cell(
        tuple(low + size + high for size, (low, high, _) in pairs), lambda _: filler[()]
    )
    padded[tuple(slice(low, low + size) for size, (low, _, _) in pairs)] = x
    return padded


def _iota(dtype: Any, shape: Any, dimension: int, **_: Any) -> Cells:
    counts = list(np.arange(shape[dimension], dtype=dtype))
    return each_cell(shape, lambda index: counts[index[dimension]])


def _reduce(join: Callable[..., Any], x: Cells, axes: Any, **_: Any) -> Cells:
    rows = np.moveaxis(x, axes, range(len(axes)))
    rows = rows.reshape(-1, *rows.shape[len(axes) :])
    return functools.reduce(
        functools.partial(elementwise, join), (rows[i, ...] for i in range(len(rows)))
    )


def pick(index: Any, candidates: Sequence[Any]) -> Any:
    """Picks a cell by an index that is clamped into range, as XLA clamps it."""
    if isinstance(index, np.generic):
        return candidates[min(max(int(index), 0), len(candidates) - 1)]
    chosen = candidates[0]
    for place, candidate in enumerate(candidates[1:], 1):
        chosen = select(index >= place, chosen, candidate)
    return chosen


def _dynamic_slice(x: Cells, *starts: Cells, slice_sizes: Any) -> Cells:
    for axis, (start, size) in enumerate(zip(starts, slice_sizes, strict=True)):
        windows = [x.take(range(i, i + size), axis) for i in range(x.shape[axis] - size + 1)]
        x = elementwise(lambda index, *cells: pick(index, cells), start, *windows)
    return x


def _gather(
    x: Cells, indices: Cells, dimension_numbers: Any, slice_sizes: Any, mode: Any, **_: Any
) -> Cells | None:
    """Covers the gathers that pick whole rows along the first axis."""
    numbers, modes = dimension_numbers, lax.GatherScatterMode
    offsets = tuple(range(indices.ndim - 1, indices.ndim + x.ndim - 2))
    picks_rows = numbers == lax.GatherDimensionNumbers(offsets, (0,), (0,))
    if not (picks_rows and slice_sizes[1:] == x.shape[1:] and mode != modes.FILL_OR_DROP):
        return None
    places = indices.reshape(*indices.shape[:-1], *[1] * (x.ndim - 1))
    rows = [x[place, ...] for place in range(len(x))]
    return elementwise(lambda index, *cells: pick(index, cells), places, *rows)


_ELEMENTWISE = frozenset(
    """
    abs add and clz convert_element_type div eq ge gt le lt max min mul ne neg not or
    population_count rem shift_left shift_right_arithmetic shift_right_logical sign sub xor
    """.split()  # noqa: SIM905
)
_RULES: dict[str, Callable[..., Any]] = {
    "broadcast_in_dim": _broadcast,
    "concatenate": lambda *parts, dimension: np.concatenate(parts, dimension),
    "dynamic_slice": _dynamic_slice,
    "gather": _gather,
    "iota": _iota,
    "pad": _pad,
    "reduce_and": functools.partial(_reduce, lax.bitwise_and),
    "reduce_max": functools.partial(_reduce, lax.max),
    "reduce_min": functools.partial(_reduce, lax.min),
    "reduce_or": functools.partial(_reduce, lax.bitwise_or),
    "reduce_sum": functools.partial(_reduce, lax.add),
    "reshape": lambda x, new_sizes, dimensions, **_: None if dimensions else x.reshape(new_sizes),
    "select_n": functools.partial(elementwise, select),
    "slice": _slice,
    "squeeze": lambda x, dimensions: x.squeeze(dimensions),
    "stack": lambda *parts, axis: np.stack(parts, axis),
    "transpose": lambda x, permutation: x.transpose(permutation),
    "unstack": lambda x, axis: [np.moveaxis(x, axis, 0)[i, ...] for i in range(x.shape[axis])],
}


def has_rule(primitive: Primitive) -> bool:
    return primitive.name in _ELEMENTWISE or primitive.name in _RULES


def apply(
    primitive: Primitive, operands: list[Cells], params: dict[str, Any]
) -> list[Cells] | None:
    """Applies a primitive that `has_rule`, or gives None if its rule does not cover this use."""
    if primitive.name in _ELEMENTWISE:
        return [elementwise(functools.partial(primitive.bind, **params), *operands)]
    found = _RULES[primitive.name](*operands, **params)
    return found if found is None or primitive.multiple_results else [found]
