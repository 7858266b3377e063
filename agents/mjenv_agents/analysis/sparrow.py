"""An observation of a Sparrow game read back into tiles, and the shapes that win."""

import itertools
from collections.abc import Callable

import jax.numpy as jnp
import numpy as np
from jax import Array

from mjenv._ops import once
from mjenv.env.env import Env
from mjenv.hand import packed
from mjenv.variants.common.planes import by_player
from mjenv.variants.sparrow import scoring

_KINDS = scoring.TILES.num_kinds
_WORTH_OF_WINNING = 3  # points: a win also stops the others from winning


def _all_shapes() -> np.ndarray:
    """The 160 complete hands, as int[shape, kind]."""
    one = np.eye(_KINDS, dtype=np.int32)
    sets = [*(3 * one), *(one[start : start + 3].sum(0) for start in range(7))]
    shapes = np.array([a + b for a, b in itertools.combinations_with_replacement(sets, 2)])
    return shapes[shapes.max(1) <= 4].astype(np.int32)


SHAPES = _all_shapes()


def shape_worth(dora: Array) -> Callable[[Array], Array]:
    """What winning with each shape is worth, as a function of its number of red tiles."""
    shapes = packed.pack(jnp.asarray(SHAPES))
    plain = once(scoring.find_patterns(shapes, 0 * shapes, dora))

    def worth(num_reds: Array) -> Array:
        all_green = plain["all_green"] & (num_reds == 0)
        found = plain | {"red": num_reds, "all_green": all_green, "super_red": num_reds == 6}
        points = scoring.score(found)[0]
        return jnp.where(points >= scoring.MINIMUM, points + _WORTH_OF_WINNING, 0)

    return worth


def hand_and_unseen(
    env: Env, observation: Array, counts_copies: bool = True
) -> tuple[Array, Array]:
    """The player's tiles, and the copies that they cannot see, as int32[kind].

    A river that shows only whether it holds a kind counts as one copy. Without `counts_copies`
    every river is read so, as in features v1, even where the observation counts the discards.
    """
    rivers = tuple(f"discarded/{copies}" for copies in range(1, 5))
    if not (counts_copies and rivers[0] in env.plane_names):
        rivers = by_player("discarded", env.num_players)
    shown = [env.plane_names.index(name) for name in ("dora", *rivers)]
    hand = observation[:, :4].sum(-1, dtype=jnp.int32)
    return hand, jnp.maximum(4 - hand - observation[:, shown].sum(-1, dtype=jnp.int32), 0)
