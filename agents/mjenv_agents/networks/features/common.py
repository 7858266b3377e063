"""The form of the features in every game, and their sets."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from mjenv._arrays import either, i32, iota, u32
from mjenv._ops import once
from mjenv._util.validation import choose
from mjenv.env.env import Env
from mjenv.env.internals import rules_of
from mjenv_agents.analysis.moves import CALLS

ONE = 64  # Features are whole numbers of 64ths.

Words = Sequence[Array]  # uint32[kind] each: the planes as bits
Named = dict[str, Array]  # features in their order


class FeatureSet(NamedTuple):
    name: str
    counts_all_seen: bool  # extracted tiles, and repeats in a river of Suzume-jong, count as seen
    near_shapes: int  # how many shapes near a Sparrow hand count; 64 is all within three tiles
    move_bits: int  # for each feature of a four-set move, which stops at the most that they hold
    lacks: tuple[str, ...] = ()  # the features that came later
    groups: tuple[str, ...] = ()  # of "value", "waits", "danger" and "standings": what it adds
    lists_moves: bool = False  # a slot without a move is all zeros, and `pass` has a slot
    counts_knitted: bool = False  # shanten and ukeire count the knitted shapes, in Chinese Official

    def own(self, features: Named) -> Named:
        return {name: each for name, each in features.items() if name not in self.lacks}


_GROUPS = ("value", "waits", "danger", "standings")
_SETS = (
    FeatureSet("v1", False, 64, 16, lacks=("all_seen", "two_shanten")),
    FeatureSet("v2", True, 24, 8),
    FeatureSet("v3", True, 24, 8, groups=_GROUPS, lists_moves=True),
    FeatureSet("v4", True, 24, 8, groups=_GROUPS, lists_moves=True, counts_knitted=True),
)
FEATURE_SETS = {each.name: each for each in _SETS}


def named_set(name: str) -> FeatureSet:
    return FEATURE_SETS[choose(name, FEATURE_SETS, "features")]


class Features(NamedTuple):
    """What a network gets with `inputs = "features"`. `feature_names` names each number.

    A hand holds only some kinds, so its moves are listed in slots, and actions point to those.

    Attributes:
        moves: `float[slot, feature]`, of a move and of the tile that it names.
        table: `float[feature]`, of the hand and the table as a whole.
        heads: `int[action]`, each action's slot; plus the number of slots if it uses a red tile.
            The actions that have none, such as `win`, count on from twice that number.
    """

    moves: Array
    table: Array
    heads: Array

    def by_action(self) -> Array:
        """The features of each action's move as `float[action, feature]`; zeros if it has none."""
        slots = len(self.moves)
        return self.moves[self.heads % slots] * (self.heads < 2 * slots)[:, None]


class Names(NamedTuple):
    """What each place along the last axis of `Features` holds."""

    moves: tuple[str, ...]
    table: tuple[str, ...]


def join(features: Named) -> Array:
    """Stacks features as int32[feature, ...]."""
    return jnp.stack(once([i32(ONE * each) for each in features.values()]))


def in_words(features: Named, bits: int, first: int = 0) -> dict[int, Array]:
    """Packs features that are not negative into numbered uint32 words, from the place `first`."""
    fields = defaultdict(list)
    for place, each in enumerate(features.values(), first):
        word, shift = divmod(place * bits, 32)
        fields[word].append(u32(jnp.minimum(i32(ONE * each), (1 << bits) - 1)) << shift)
    return once({word: either(parts) for word, parts in fields.items()})


def from_words(words: Array, bits: int) -> Array:
    """Unpacks uint32[..., word] as int32[..., feature]."""
    fields = words[..., None] >> u32(bits * iota(32 // bits)) & (1 << bits) - 1
    return once(i32(fields)).reshape(*words.shape[:-1], -1)


def as_fractions(stored: Array, dtype: Any) -> Array:
    """Turns features that are 64ths or truth values into what a network reads."""
    return stored.astype(dtype) / (1 if stored.dtype == bool else ONE)


def expanded(stored: Features, dtype: Any) -> Features:
    moves, table = (as_fractions(x, dtype) for x in stored[:2])
    return Features(moves, table, i32(stored.heads))


def own_heads(env: Env) -> list[str]:
    """The actions that no slot stands for."""
    in_slots = ("discard drawn", "claim kong", *CALLS)
    named = rules_of(env).flow.actions.named
    return [name for name in named if name.removesuffix(" red") not in in_slots]
