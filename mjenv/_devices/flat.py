"""A tree of arrays as one array of words, since a call from Python pays for each array."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from mjenv._arrays import iota, u32, union_of
from mjenv._ops import fused, step_device

T = TypeVar("T")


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
            leaf, width = jnp.ravel(leaf), leaf.itemsize
            if width >= 4:
                return leaf.view(jnp.uint32)
            parts = u32(leaf if leaf.dtype == bool else leaf.view(f"uint{8 * width}"))
            parts = jnp.pad(parts, (0, -len(parts) % (4 // width))).reshape(-1, 4 // width)
            return union_of(parts << u32(8 * width * iota(4 // width)))

        return lax.concatenate([words(jnp.asarray(leaf)) for leaf in jax.tree.leaves(tree)], 0)

    def _unpack(self, words: Array) -> Any:
        def leaf(dtype: np.dtype, shape: tuple[int, ...], start: int, end: int) -> Array:
            values = words[start:end].view(jnp.uint8 if dtype == np.bool_ else dtype)
            return values[: math.prod(shape)].astype(dtype).reshape(shape)

        each = zip(self.leaves, self._places, strict=True)
        return self.structure.unflatten(leaf(*kind, *place) for kind, place in each)

    def on_host(self, words: Array | np.ndarray) -> Any:
        """Unpacks into NumPy arrays that share the words' memory."""
        data = np.asarray(words)
        return self.structure.unflatten(self.leaf_on_host(data, n) for n in range(len(self.leaves)))

    def leaf_on_host(self, words: np.ndarray, place: int) -> np.ndarray:
        dtype, shape = self.leaves[place]
        return np.ndarray(shape, dtype, words, 4 * self._places[place][0])


_flat = lru_cache(maxsize=256)(Flat)


def jit_for_host(function: Callable[..., T], **options: Any) -> Callable[..., T]:
    """Compiles a short step that takes NumPy arrays. Read its result with `np.asarray` alone."""

    @cache
    def jitted() -> Callable[..., T]:
        # Newer releases of JAX warn against the class, and older ones lack the function.
        newer = getattr(jax.sharding, "make_single_device_sharding", None)
        sharding = (newer or jax.sharding.SingleDeviceSharding)(step_device())
        return jax.jit(function, out_shardings=sharding, **options)

    return lambda *arguments: jitted()(*arguments)
