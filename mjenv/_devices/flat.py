"""A tree of arrays as one array of words, since a call from Python pays for each array."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from mjenv._ops import fused


@dataclass(frozen=True, eq=False)
class Flat:
    """The layout of such trees. Each leaf takes a whole number of words.

    Trees of one layout get the same object from `of`, so that `jit` compares them at once.
    """

    structure: Any
    leaves: tuple[tuple[np.dtype, tuple[int, ...]], ...]  # the type and the shape of each

    @staticmethod
    def of(tree: Any) -> "Flat":
        leaves, structure = jax.tree.flatten(tree)
        return _flat(structure, tuple((np.dtype(x.dtype), tuple(x.shape)) for x in leaves))

    @cached_property
    def _places(self) -> list[tuple[int, int]]:
        sizes = [-(-dtype.itemsize * math.prod(shape) // 4) for dtype, shape in self.leaves]
        ends = np.cumsum(sizes).tolist()
        return [(end - size, end) for size, end in zip(sizes, ends, strict=True)]

    @property
    def size(self) -> int:
        """The number of words."""
        return self._places[-1][1]

    def pack(self, tree: Any) -> Array:
        return fused(self._pack, tree)

    def unpack(self, words: Array) -> Any:
        return fused(self._unpack, words)

    def _pack(self, tree: Any) -> Array:
        def words(leaf: Array) -> Array:
            leaf = (leaf.astype(jnp.uint8) if leaf.dtype == np.bool_ else leaf).ravel()
            return jnp.pad(leaf, (0, -len(leaf) % max(4 // leaf.itemsize, 1))).view(jnp.uint32)

        return lax.concatenate([words(jnp.asarray(leaf)) for leaf in jax.tree.leaves(tree)], 0)

    def _unpack(self, words: Array) -> Any:
        def leaf(dtype: np.dtype, shape: tuple[int, ...], start: int, end: int) -> Array:
            values = words[start:end].view(jnp.uint8 if dtype == np.bool_ else dtype)
            return values[: math.prod(shape)].astype(dtype).reshape(shape)

        each = zip(self.leaves, self._places, strict=True)
        return self.structure.unflatten(leaf(*kind, *place) for kind, place in each)

    def on_host(self, words: Array) -> Any:
        """Unpacks into NumPy arrays that share the words' memory."""
        data, each = np.asarray(words), zip(self.leaves, self._places, strict=True)
        views = (np.ndarray(shape, dtype, data, 4 * start) for (dtype, shape), (start, _) in each)
        return self.structure.unflatten(views)


_flat = lru_cache(maxsize=256)(Flat)
