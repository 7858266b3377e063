"""A game's list of scoring patterns, and how a hand's share of them is stored."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from mjenv.arrays import bit, either, i32, pack_fields


@dataclass(frozen=True)
class Patterns:
    """Packs a count for each pattern into a few words, which is far cheaper than an array."""

    names: tuple[str, ...]
    most: Mapping[str, int]  # the highest count of each pattern that can occur more than once
    titles: Mapping[str, str] = field(
        default_factory=dict
    )  # where a name does not speak for itself

    def title(self, name: str) -> str:
        return self.titles.get(name, name.replace("_", " "))

    def _width(self, name: str) -> int:
        return self.most.get(name, 1).bit_length()

    @property
    def num_words(self) -> int:
        return -(-sum(map(self._width, self.names)) // 32)

    def pack(self, counts: Mapping[str, ArrayLike]) -> Array:
        """As uint32[..., word]. A pattern that `counts` leaves out did not occur."""
        return pack_fields([(counts.get(name, 0), self._width(name)) for name in self.names])

    def count(self, words: Array, name: str) -> Array:
        start = sum(map(self._width, self.names[: self.names.index(name)]))
        bits = (i32(bit(words, start + place)) << place for place in range(self._width(name)))
        return either(bits)

    def read(self, words: Any) -> dict[str, int]:
        """The patterns that occur, with their counts, from words on the host."""
        bits, counts = sum(int(word) << 32 * place for place, word in enumerate(words)), {}
        for name in self.names:
            bits, counts[name] = divmod(bits, 1 << self._width(name))
        return {name: count for name, count in counts.items() if count}

    def unpack(self, words: Array) -> Array:
        """The counts as int32[..., pattern]."""
        widths = jnp.array([self._width(name) for name in self.names], jnp.int32)
        starts = jnp.cumsum(widths) - widths
        counts = jnp.zeros((), jnp.int32)
        for place in range(max(map(self._width, self.names))):
            is_set = bit(words[..., None, :], starts + place) & (place < widths)
            counts += is_set.astype(jnp.int32) << place
        return counts
