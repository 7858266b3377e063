"""Tables of the winning shapes that lie near each hand of a Sparrow game, and of their worth."""

import functools
import itertools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from mjenv._arrays import i32, padded, row, sum_of
from mjenv._ops import once
from mjenv._tracing import usual_promotion
from mjenv_agents.analysis.sparrow import SHAPES, shape_worth

_MOST_NEEDED = 3
_KINDS = SHAPES.shape[1]
# No two hands of five tiles have the same sum of these.
_KEYS = np.array([0, 1, 6, 31, 108, 366, 926, 2286, 5733, 12905, 27316], np.int32)
_REDS = 8  # The table of worth has room for so many counts of red bamboo.


class NearShapes(NamedTuple):
    """Arrays of [hand, n]. Spare places need no tile."""

    shape: Array  # int32: its row of `SHAPES`
    kinds: Array  # uint32: a bit for each rank of bamboo in it
    wanted: Array  # uint32: a bit for each kind that the hand lacks for it
    needed: Array  # int32: how many tiles that is
    is_varied: Array  # bool: they are all different


def of(hands: Array, most: int) -> NearShapes:
    """Looks up the `most` nearest shapes of int32[hand, kind] `hands`. One of no tiles has none."""
    rows, table = _near_table()
    keys = once(sum_of(hands * _KEYS).clip(0, len(rows) - 1))
    entries = once(row(table[:, :most], once(i32(row(rows, keys)))))
    needed, is_varied = i32(entries >> 28 & 3), entries >> 30 != 0
    return NearShapes(
        i32(entries & 0xFF), entries >> 8 & 0x1FF, entries >> 17 & 0x7FF, needed, is_varied
    )


def worth(shape: Array, dora: Array, red_bamboo: Array) -> tuple[Array, Array]:
    """Looks up what winning with shapes is worth, and what one more red tile would add."""
    entries = i32(row(_worth_table(), once((dora * len(SHAPES) + shape) * _REDS + red_bamboo)))
    return entries & 0xFF, entries >> 8


@functools.cache
def _near_table() -> tuple[np.ndarray, np.ndarray]:
    """Builds the row for each sum of `_KEYS`, and uint32[row, n]: nearest first, then dearest."""
    tiles = np.array([*itertools.combinations_with_replacement(range(_KINDS), 5)])
    hands = np.eye(_KINDS, dtype=np.int8)[tiles].sum(1, dtype=np.int8)
    missing, bits = np.maximum(SHAPES - hands[:, None], 0), 1 << np.arange(_KINDS)
    needed, kinds = missing.sum(-1), (SHAPES > 0) @ bits & 0x1FF
    entries = np.arange(len(SHAPES)) | kinds << 8 | (missing > 0) @ bits << 17
    entries |= needed << 28 | (missing.max(-1) == 1) << 30
    is_near = (needed <= _MOST_NEEDED) & (hands.max(-1, keepdims=True) <= 4)
    usual_worth = (_worth_table().reshape(_KINDS, -1, _REDS)[..., :3] & 0xFF).mean((0, 2))
    order = np.argsort(np.where(is_near, 100 * needed - usual_worth, np.inf), kind="stable")
    entries = np.take_along_axis(entries * is_near, order[:, : padded(is_near.sum(-1).max())], 1)
    rows = np.zeros(5 * _KEYS[-1] + 1, np.uint16)  # Row 0, of five alike, is empty.
    rows[hands @ _KEYS] = np.arange(len(hands))
    return rows, entries.astype(np.uint32)


@functools.cache
def _worth_table() -> np.ndarray:
    """Builds uint16[dora, shape, red bamboo], flattened."""

    def by_reds(dora: Array) -> Array:
        return shape_worth(dora)(SHAPES[:, -1] + jnp.arange(_REDS + 1)[:, None]).T

    with jax.ensure_compile_time_eval(), usual_promotion():
        points = np.asarray(jax.jit(jax.vmap(by_reds))(np.arange(_KINDS, dtype=np.int32)))
    return (points[..., :-1] | np.diff(points).clip(0) << 8).astype(np.uint16).ravel()
