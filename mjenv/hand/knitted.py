"""The knitted shapes, which rest on 147, 258 and 369, each in a different suit."""

from itertools import permutations

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from mjenv._arrays import columns, i32, iota, u32
from mjenv._ops import once
from mjenv.hand import packed
from mjenv.hand.packed import DIGIT
from mjenv.tiles.kinds import EAST, RANKS, RED_DRAGON

STRAIGHTS = tuple(
    tuple(RANKS * suit + rank for suit, low in enumerate(lows) for rank in range(low, RANKS, 3))
    for lows in permutations(range(3))
)
PACKED_STRAIGHTS = np.stack([packed.from_tiles(kinds, 4) for kinds in STRAIGHTS])

_STRAND = 0o001001001  # 147


def nearest_straight(hand: Array) -> Array:
    """The set of the knitted straight that a packed hand holds most kinds of."""
    suits = columns(packed.kinds(hand))[:3]
    held = [[packed.size(x[..., None] & _STRAND << DIGIT * low) for low in range(3)] for x in suits]
    best = i32(0)
    for lows in permutations(range(3)):  # Each count rides above two bits for each suit's strand.
        count = sum(held[suit][low] for suit, low in enumerate(lows))
        best = jnp.maximum(best, count << 6 | sum(low << 2 * n for n, low in enumerate(lows)))
    strands = u32(once(best))[..., None] >> u32(2 * iota(4)) & 3
    return once((_STRAND << DIGIT * strands) * (iota(4) < 3))


def with_honours(straight: ArrayLike) -> Array:
    """The sixteen kinds of which honours and knitted tiles are any fourteen."""
    return packed.constant(range(EAST, RED_DRAGON + 1), 4) | straight
