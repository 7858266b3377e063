"""Shanten, and the kinds of tile that lower it."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from mjenv._arrays import either, i32, iota, padded, row, stack, sum_of, u32, union_of
from mjenv._ops import once
from mjenv._ops.masks import gate
from mjenv.hand import goals, knitted, packed
from mjenv.hand.goals import GOALS, Grid
from mjenv.hand.shapes import ORPHANS, Shapes
from mjenv.tiles.kinds import RANKS, TileSet

# A suit's entry for a goal is the tiles needed, above a bit for each useful rank.
_FAR = 99
_FAR_COMBINED = 31  # Three suits' ranks leave five bits for the tiles needed.


def _fill(grid: Grid) -> np.ndarray:
    """Builds one suit's entries as uint16[row, goal]."""
    size, cells = len(grid.ranks), grid.cells
    needed = np.int8(_FAR) * ~grid.meets
    for place in range(size):  # A spare tile costs nothing, and a missing one costs one.
        along = np.moveaxis(needed.reshape((5,) * size + (GOALS,)), place, 0)
        for copies in range(1, 5):
            np.minimum(along[copies], along[copies - 1], out=along[copies])
        for copies in range(3, -1, -1):
            np.minimum(along[copies], along[copies + 1] + 1, out=along[copies])
    here, strides = needed[cells], 5 ** np.arange(size)[::-1]
    found = here.astype(np.uint16) << RANKS
    for rank, stride, held in zip(grid.ranks, strides, grid.counts, strict=True):
        found |= (needed[cells + stride * (held < 4)] < here).astype(np.uint16) << rank
    return found


def shanten(shapes: Shapes, tile_set: TileSet, hands: Array) -> tuple[Array, Array]:
    """The shanten of several packed hands, and for each the set of kinds whose draw lowers it.

    That is 0 in tenpai and -1 for a complete hand. A hand may hold its drawn tile, and its size
    implies its melds. The results are int32[hand] and uint32[hand, suit].
    """
    size = once(packed.total(hands))
    return _best_shape(shapes, tile_set, hands, size, *_for_sets(shapes, tile_set, hands, size))


def _for_sets(shapes: Shapes, tile_set: TileSet, hands: Array, size: Array) -> tuple[Array, Array]:
    """The tiles needed for as many sets as `size` implies and a pair, and the useful ranks."""
    entries = _look_up(shapes, tile_set, hands, iota(4))
    low, high = jnp.moveaxis(_pair_up(entries), -2, 0)
    needed, *halves = _meet(size, low, 2 * RANKS, high, 2 * RANKS, iota(len(hands)))
    return needed, stack([half >> RANKS * upper for half in halves for upper in (0, 1)])


def shanten_after(
    shapes: Shapes, tile_set: TileSet, hand: Array, taken: Array
) -> tuple[Array, Array]:
    """Computes `shanten` of `hand - taken`, where each row of `taken` has tiles of one suit.

    The other three suits are then those of `hand`, and are combined only once.
    """
    suits, hands = iota(4), once(hand - taken)
    suit = once(sum_of((taken != 0) * suits))
    entries = _look_up(shapes, tile_set, hand, suits)
    partners, far_pairs = row(entries, suits ^ 1), row(_pair_up(entries), 1 - suits // 2)
    others = _combine(partners, RANKS, far_pairs, 2 * RANKS)
    changed = _look_up(shapes, tile_set, once(union_of(hands * (suits == suit[:, None]))), suit)
    size = once(packed.total(hands))
    needed, own, rest = _meet(size, changed, RANKS, others, 3 * RANKS, suit)
    apart = suits ^ suit[:, None]
    of_others = rest[:, None] >> u32(RANKS * (apart > 1) * (1 + suits % 2))
    bits = jnp.where(apart == 0, own[:, None], of_others)
    return _best_shape(shapes, tile_set, hands, size, needed, bits)


def _best_shape(
    shapes: Shapes, tile_set: TileSet, hands: Array, size: Array, for_sets: Array, ranks: Array
) -> tuple[Array, Array]:
    """Compares sets and a pair, which lack `for_sets` tiles, with the irregular shapes."""
    ways = [(for_sets, packed.from_bits(ranks & 0o777))]
    if shapes.seven_pairs != "none":
        ways.append(_seven_pairs(shapes, hands, packed.constant(tile_set.in_game, 4)))
    if shapes.thirteen_orphans and set(ORPHANS) <= set(tile_set.in_game):
        ways.append(_thirteen_orphans(hands))
    if shapes.knitted:
        ways.append(_honours_and_knitted(hands))
    ways = [(n + _FAR * i32((size < 13) & (i > 0)), useful) for i, (n, useful) in enumerate(ways)]
    if shapes.knitted:
        ways.append(_knitted_straight(shapes, tile_set, hands, size))
    needed = once([n for n, _ in ways])
    least = once(functools.reduce(jnp.minimum, needed))
    best = (gate(useful, n == least) for n, (_, useful) in zip(needed, ways, strict=True))
    return least - 1, once(either(best))


def _look_up(shapes: Shapes, tile_set: TileSet, words: Array, suit: Array) -> Array:
    """Reads the entries of packed `words` of these suits, as uint32[..., goal]."""
    entries = goals.look_up(_fill, shapes, tile_set, words, suit)
    return _padded_goals(u32(entries), RANKS, 0, padded(GOALS) - GOALS)


def _padded_goals(entries: Array, width: int, before: int, after: int) -> Array:
    """Adds goals that are out of reach."""
    padding = *[(0, 0, 0)] * (entries.ndim - 1), (before, after, 0)
    return once(lax.pad(entries, u32(_FAR_COMBINED << width), padding))


def _pair_up(entries: Array) -> Array:
    return _combine(entries[..., 0::2, :], RANKS, entries[..., 1::2, :], RANKS)


def _combine(first: Array, first_width: int, second: Array, second_width: int) -> Array:
    """Finds the best ways for two sides to meet each goal between them.

    A width is the number of ranks in a side's entries. The results have those of both.
    """
    length = first.shape[-1]
    second = _padded_goals(second, second_width, length, 0)
    lacks_pair = u32(1 - iota(length) % 2)
    ways = [
        (first[..., part, None], second[..., length - part :][..., :length])
        for part in range(GOALS)
    ]
    totals = [
        (a >> first_width) + (b >> second_width) + _FAR * (part % 2) * lacks_pair
        for part, (a, b) in enumerate(ways)
    ]
    least = once(functools.reduce(jnp.minimum, totals, u32(_FAR_COMBINED)))
    useful = either(
        (_ranks(a, first_width) | _ranks(b, second_width) << first_width) * (total == least)
        for (a, b), total in zip(ways, totals, strict=True)
    )
    return once(least << first_width + second_width | useful)


def _meet(
    size: Array, first: Array, first_width: int, seconds: Array, second_width: int, which: Array
) -> tuple[Array, Array, Array]:
    """Finds the tiles that hands of each `size` need, and each side's useful ranks, as [hand].

    A hand's second side is the row of `seconds` that `which` names.
    """
    length, goal = first.shape[-1], jnp.minimum(2 * (size // 3) + 1, GOALS - 1)
    # Read backwards from the goal, the second side has the rest of it beside each part.
    backwards = _padded_goals(seconds[:, ::-1], second_width, 0, length).ravel()
    starts = once((2 * which + 1) * length - 1 - goal)
    window = functools.partial(
        lax.dynamic_slice, slice_sizes=[length], allow_negative_indices=False
    )
    second = jax.vmap(window, (None, 0))(backwards, [starts])
    totals = once((first >> first_width) + (second >> second_width))
    least = totals.min(-1)
    sides = (first, first_width), (second, second_width)
    own, rest = (_ranks(union_of(x * (totals == least[:, None])), width) for x, width in sides)
    return i32(least), own, rest


def _ranks(entries: Array, width: int) -> Array:
    return entries & (1 << width) - 1


def _seven_pairs(shapes: Shapes, hand: Array, in_game: Array) -> tuple[Array, Array]:
    if shapes.seven_pairs == "any":
        singles, fresh = hand & packed.EVERY_RANK, in_game & ~packed.at_least(hand, 4)
        pairs = (packed.total(hand) - packed.size(singles)) // 2
    else:
        singles, fresh = packed.exactly(hand, 1), in_game & ~packed.kinds(hand)
        pairs = packed.size(packed.at_least(hand, 2))
    short = jnp.maximum(7 - pairs - packed.size(singles), 0)  # These pairs are not even begun.
    return 7 - pairs + short, singles | gate(fresh, short > 0)


def _thirteen_orphans(hand: Array) -> tuple[Array, Array]:
    orphans = packed.constant(ORPHANS, 4)
    has_pair = packed.size(packed.at_least(hand, 2) & orphans) > 0
    held = packed.kinds(hand) & orphans
    return 14 - packed.size(held) - has_pair, orphans & ~gate(held, has_pair)


def _honours_and_knitted(hands: Array) -> tuple[Array, Array]:
    loose = knitted.with_honours(knitted.PACKED_STRAIGHTS)[:, None]
    return _nearest(14 - packed.size(loose & packed.kinds(hands)), loose & ~packed.kinds(hands))


def _knitted_straight(
    shapes: Shapes, tile_set: TileSet, hands: Array, size: Array
) -> tuple[Array, Array]:
    def with_one(straight: Array) -> tuple[Array, Array]:
        held = straight & packed.kinds(hands)
        needed, ranks = _for_sets(shapes, tile_set, hands - held, jnp.maximum(size - 9, 0))
        useful = (straight - held | packed.from_bits(ranks & 0o777)) & ~packed.at_least(hands, 4)
        return 9 - packed.size(held) + needed + _FAR * i32(size < 10), useful

    return _nearest(*jax.vmap(with_one)(jnp.asarray(knitted.PACKED_STRAIGHTS)))


def _nearest(needed: Array, useful: Array) -> tuple[Array, Array]:
    """Keeps the best of several ways, which lie along the first axis."""
    least = needed.min(0)
    return least, lax.reduce_or(gate(useful, needed == least), [0])
