"""A smooth measure of how near a hand is to sets and a pair.

Shanten counts only the nearest complete hands. A hand's *chance* adds up all of them, each weighed
by the ways to draw the tiles that it lacks. So it also tells a 5 from a 9 that lies as alone, and a
wait that will improve from one that will not. It knows nothing of the tiles that others have shown.
"""

import math

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from mjenv._arrays import columns, iota, row, u32
from mjenv._ops import once
from mjenv.hand import goals
from mjenv.hand.goals import GOALS, Grid
from mjenv.hand.shapes import Shapes
from mjenv.tiles.kinds import TileSet

DRAW = 0.03  # the weight of having to draw one particular tile: about four turns' chance


def chances(
    shapes: Shapes,
    tile_set: TileSet,
    hand: Array,
    changed: Array,
    suit: Array,
    sets: Array,
    may_use: Array,
) -> Array:
    """Computes the chance of a packed hand after each of several changes, as float32[change].

    A change replaces the word of its `suit` with `changed`, and asks for so many `sets` and a pair.
    With fewer than none, its chance is 0. bool[suit] `may_use` says where they may lie.
    """

    def look_up(words: Array, suits: Array) -> Array:
        return once(goals.look_up(_fill, shapes, tile_set, words, suits))

    def of(entries: Array) -> Array:
        return lax.bitcast_convert_type(u32(entries) << 16, jnp.float32)

    suits, nothing = iota(4), (iota(GOALS) == 0).astype(jnp.float32)
    each = _stored(jnp.where(may_use[:, None], of(look_up(hand, suits)), nothing))
    halves = _together(each[:2], each[2:])
    others = _together(row(each, suits ^ 2), row(halves, 1 - suits % 2))
    # The other suits must meet the rest of the goal, which they cannot if that is below zero.
    others = _stored(jnp.pad(others, ((0, 0), (GOALS, 0)))).ravel()
    whole = once((2 * suit + 1) * GOALS + 2 * sets.clip(-1, GOALS // 2 - 1) + 1)
    own = columns(look_up(changed, suit))
    parts = [of(own[part]) * row(others, whole - part) for part in range(GOALS)]
    return _stored(jnp.where(row(may_use, suit), sum(parts), row(others, whole)))


def _together(first: Array, second: Array) -> Array:
    """Combines two sides' chances of each goal, as [side, goal], into their chances together."""
    first, second = _stored(first), _stored(jnp.pad(second, ((0, 0), (GOALS, 0))))
    parts = [first[:, part, None] * second[:, GOALS - part :][:, :GOALS] for part in range(GOALS)]
    has_pair = iota(GOALS) % 2 == 1
    return _stored(sum(parts[0::2]) + jnp.where(has_pair, sum(parts[1::2]), 0))


def _stored(x: Array) -> Array:
    return lax.bitcast_convert_type(once(lax.bitcast_convert_type(x, jnp.uint32)), jnp.float32)


def _fill(grid: Grid) -> np.ndarray:
    """Builds one suit's chances as uint16[row, goal], which are the high halves of float32s."""

    def weight(held: int, used: int) -> float:
        lacking = max(used - held, 0)
        return math.comb(4 - held, lacking) * DRAW**lacking

    weights = np.array([[weight(held, used) for held in range(5)] for used in range(5)], np.float32)
    found = grid.meets.astype(np.float32)
    for _ in grid.ranks:  # Each turn weighs the first digit, and moves it to the end.
        found = found.reshape(5, -1).T @ weights
    return found.reshape(GOALS, -1)[:, grid.cells].T.astype(jnp.bfloat16).view(np.uint16)
