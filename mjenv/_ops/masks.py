"""Chooses between arrays by masks of bits, which vectorise on a CPU where a condition may not."""

from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from mjenv._arrays import iota, u32
from mjenv._ops import once

T = TypeVar("T")


def mask_of(condition: ArrayLike) -> Array:
    """All 32 bits or none, in a form whose origin LLVM cannot see.

    Given a truth value that stays the same over a short inner loop, it makes two copies of the
    loop and a branch, which mispredicts and stops it from vectorising over tables.
    """
    return once(-u32(condition))


def gate(words: Array, condition: ArrayLike) -> Array:
    """uint32[..., word] `words` where bool[...] `condition` holds, otherwise zeros."""
    return words & mask_of(condition)[..., None]


def when(condition: ArrayLike, new: T, old: T) -> T:
    """Chooses the tree `new` if `condition` holds, else `old`. Leaves that they share are free."""
    mask = mask_of(condition)

    def choose(a: Any, b: Any) -> Array:
        if a is b:
            return a
        if np.ndim(a) == 0 or a.dtype == np.float32:
            return jnp.where(mask != 0, a, b)
        return (u32(a) & mask | u32(b) & ~mask).astype(a.dtype)

    return jax.tree.map(choose, new, old)


def add_to_row(x: Array, index: ArrayLike, change: Array) -> Array:
    """uint32[row, word] `x` with `change` added to one row."""
    return once(x + (mask_of(iota(len(x)) == once(index))[:, None] & once(change)))
