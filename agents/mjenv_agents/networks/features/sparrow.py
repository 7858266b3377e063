"""Features of the Sparrow games: for each discard, the winning shapes that stay within reach."""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from mjenv._arrays import i32, iota, row, sum_of, u32
from mjenv._ops import once, unpack_bits
from mjenv.env.env import Env
from mjenv.env.episode import hand_planes
from mjenv.env.internals import rules_of
from mjenv_agents.analysis import near_shapes
from mjenv_agents.analysis.near_shapes import NearShapes
from mjenv_agents.analysis.observed import total
from mjenv_agents.analysis.sparrow import SHAPES, hand_and_unseen
from mjenv_agents.networks.features.common import (
    ONE,
    Features,
    FeatureSet,
    Named,
    Names,
    Words,
    join,
    own_heads,
)

_SLOTS = 6  # the kinds held, in order
_KINDS = SHAPES.shape[1]
_BAMBOO = 0o777


def _bits(kinds: Array) -> Array:
    """bool[..., kind] as one uint32."""
    return u32(sum_of(i32(kinds) << iota(_KINDS)))


def _copy_bits(counts: Array) -> tuple[Array, Array]:
    """A bit for each tile: a half-word each for first and second copies, then third and fourth."""
    first, second, third, fourth = (_bits(counts > copy) for copy in range(4))
    return once((first | second << 16, third | fourth << 16))


def _count(low: Array, high: Array) -> Array:
    return i32(lax.population_count(low) + lax.population_count(high))


def _in_eights(x: Array) -> list[Array]:
    """Cuts the last axis into slices, which XLA adds several times faster than it sums the axis."""
    return [x[..., start : start + 8] for start in range(0, x.shape[-1], 8)]


def describe(env: Env, words: Words, feature_set: FeatureSet) -> tuple[Features, Names]:
    observation = unpack_bits(words, len(env.plane_names))
    hand, unseen = once(hand_and_unseen(env, observation, feature_set.counts_all_seen))
    reds, dora, thrown = (
        observation[:, env.plane_names.index(name)]
        for name in ("hand/red", "dora", "player0/discarded")
    )
    slot_of_kind = once(sum_of((hand > 0) & (iota(_KINDS) < iota(_KINDS)[:, None])))
    tile = once(i32((slot_of_kind == iota(_SLOTS)[:, None]) & (hand > 0)))  # [slot, kind]
    # A spare slot keeps nothing.
    kept = (hand - tile * (sum_of(hand) == 6)) * sum_of(tile)[:, None]
    shapes = near_shapes.of(kept, feature_set.near_shapes)
    reach = _reach(shapes, reds & (kept > 0), i32(jnp.argmax(dora)), unseen, thrown | (tile > 0))

    kind = sum_of(tile * iota(_KINDS))
    by_slot = jnp.concatenate([ONE * i32(row(observation, kind)), ONE * tile, join(reach).T], -1)
    slots = [slot_of_kind, slot_of_kind[np.array(rules_of(env).flow.red_kinds, np.int32)] + _SLOTS]
    heads = jnp.concatenate([*slots, 2 * _SLOTS + iota(len(own_heads(env)))])
    best = {f"best/{name}": each.max() for name, each in reach.items() if name != "estimate_lost"}
    table = jnp.concatenate([ONE * i32(observation.ravel()), join(best)])
    of_tile = (f"tile/{name}" for name in (*env.plane_names, *env.kind_names))
    cells = (f"{kind}/{plane}" for kind in env.kind_names for plane in env.plane_names)
    names = Names((*of_tile, *(f"move/{name}" for name in reach)), (*cells, *best))
    return Features(*(x.astype(jnp.int16) for x in (by_slot, table, heads))), names


def for_critic(
    env: Env, words: Words, hands: Array, reds: Array, feature_set: FeatureSet
) -> tuple[Array, tuple[str, ...]]:
    """The other hands as they are, as bool[feature] and names."""
    opponents, parts = range(1, env.num_players), (1, 2, 3, 4, "red")
    planes = [f"player{player}/hand/{part}" for player in opponents for part in parts]
    names = tuple(f"{kind}/{plane}" for kind in env.kind_names for plane in planes)
    return hand_planes(hands[1:], reds[1:], _KINDS).ravel(), names


def _reach(shapes: NearShapes, reds: Array, dora: Array, unseen: Array, furiten: Array) -> Named:
    """Sums over the shapes that lack one, two or three tiles, by their draws. Each is [slot]."""
    shape, kinds, wanted, needed, is_varied = shapes
    reds, furiten, gone = once(
        (_bits(reds)[:, None] & _BAMBOO, _bits(furiten)[:, None], _bits(unseen == 0))
    )
    draws = _count(*(wanted * 0x10001 & left for left in _copy_bits(unseen))) * (wanted & gone == 0)
    # The ways to draw them are estimated from the unseen copies of those kinds taken together.
    several = jnp.where(is_varied, draws * draws >> 2, draws - 1).clip(0)
    ways = jnp.where(needed == 1, draws, several)

    plain, gain = near_shapes.worth(shape, dora, i32(lax.population_count(kinds & reds)))
    with_red = gain * (wanted & _BAMBOO & ~reds != 0)
    # Each sum holds the shapes that lack one tile in its low half, and two in its high half.
    near = once(ways << 16 * (needed - 1))
    far = once(ways * (needed == 3) << 16)
    # The last one instead holds furiten waits, and the shapes that lack three.
    barred_or_far = ((near & 0xFFFF) * (wanted & furiten != 0) + far) * plain
    terms = near * plain, near * (plain > 0), near * with_red, barred_or_far
    sums = [sum_of(total(_in_eights(once(term)))) for term in terms]
    (one, two), (ukeire, routes), (red_one, red_two), (barred, three) = (
        (x & 0xFFFF, i32(u32(x) >> 16)) for x in sums
    )
    estimate = (one + red_one / 4 - barred / 3) / 14 + (two + red_two / 2) / 200 + three / 1000
    return {
        "points_in_one": one / 40,
        "furiten_points": barred / 40,
        "red_points_in_one": red_one / 40,
        "ukeire": ukeire / 4,
        "tenpai": ukeire > 0,
        "points_in_two": two / 400,
        "red_points_in_two": red_two / 400,
        "ways_in_two": routes / 50,
        "points_in_three": three / 2000,
        "estimate": estimate / 4,
        "estimate_lost": (estimate.max() - estimate).clip(0, 2),
    }
