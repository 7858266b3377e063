"""The sets that a player has laid on the table."""

import jax.numpy as jnp
from flax import struct
from jax import Array

from mjenv._arrays import any_of
from mjenv.hand import packed
from mjenv.hand.packed import EVERY_RANK

# Digits of `Melds.alike`: bit 2 marks a kong, bit 1 a concealed one, bit 0 one that was a pung.
PUNG = 1
CLAIMED_KONG = 4
ADDED_KONG = 5
CONCEALED_KONG = 6


@struct.dataclass
class Melds:
    chows: Array  # uint32[suit], packed: how many chows start on each kind
    alike: Array  # uint32[suit]: for each kind the digit of its pung or kong, or 0
    reds: Array  # uint32[suit], packed: the red tiles in these melds

    @staticmethod
    def none(shape: tuple[int, ...]) -> "Melds":
        return Melds(*(jnp.zeros(shape, jnp.uint32) for _ in range(3)))

    @property
    def pungs(self) -> Array:
        """The set of kinds melded as a pung or as any kong."""
        return (self.alike | self.alike >> 2) & EVERY_RANK

    @property
    def kongs(self) -> Array:
        return (self.alike >> 2) & EVERY_RANK

    @property
    def concealed_kongs(self) -> Array:
        return (self.alike >> 1) & EVERY_RANK

    @property
    def claimed_kongs(self) -> Array:
        """The set of kinds whose kong was made from a discard and three in the hand."""
        return self.kongs & ~self.concealed_kongs & ~self.alike

    @property
    def tiles(self) -> Array:
        return packed.RUN * self.chows + 3 * self.pungs + self.kongs

    @property
    def count(self) -> Array:
        return packed.total(self.chows) + packed.size(self.pungs)

    @property
    def is_open(self) -> Array:
        """Whether any of them holds a claimed tile."""
        return any_of(self.chows | (self.pungs & ~self.concealed_kongs))
