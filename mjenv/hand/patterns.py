"""A game's list of scoring patterns, and how a hand's share of them is stored."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from mjenv._arrays import bit, either, i32, pack_fields
from mjenv._util.validation import choose, require


@dataclass(frozen=True)
class Patterns:
    """Packs a count for each pattern into a few words, which is far cheaper than an array."""

    names: tuple[str, ...]
    most: Mapping[str, int]  # the highest count of each pattern that can occur more than once
    titles: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require(len(set(self.names)) == len(self.names), "each pattern needs a name of its own")
        for name, most in self.most.items():
            require(0 < most < 2**31, f"the most that {name!r} can occur is 1 or more, not {most}")
        for name in (*self.most, *self.titles):
            choose(name, self.names, "pattern")

    def title(self, name: str) -> str:
        return self.titles.get(name, name.replace("_", " "))

    def _width(self, name: str) -> int:
        return self.most.get(name, 1).bit_length()

    @property
    def num_words(self) -> int:
        return -(-sum(map(self._width, self.names)) // 32)

    def pack(self, counts: Mapping[str, ArrayLike]) -> Array:
        """Packs how often each pattern occurs, for `Value.patterns`.

        Args:
            counts: A truth value or a count by pattern name. One that is left out did not occur,
                and a count above the pattern's `most` is stored as that.

        Returns:
            The counts as `uint32[word]`.
        """
        for name in counts:
            choose(name, self.names, "pattern")

        def capped(name: str) -> ArrayLike:
            count = counts.get(name, False)
            is_flag = jnp.result_type(count) == np.bool_
            return count if is_flag else jnp.clip(count, 0, self.most.get(name, 1))

        return pack_fields([(capped(name), self._width(name)) for name in self.names])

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
