"""The form of the features in every game, and their sets."""

from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from mjenv._xla.arrays import i32
from mjenv._xla.hints import once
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


_SETS = FeatureSet("v1", False, 64), FeatureSet("v2", True, 24)
FEATURE_SETS = {each.name: each for each in _SETS}
LATEST = FEATURE_SETS["v2"]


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


def own_heads(env: Env) -> list[str]:
    """The actions that no slot stands for."""
    in_slots = ("discard drawn", "claim kong", *CALLS)
    named = rules_of(env).flow.actions.named
    return [name for name in named if name.removesuffix(" red") not in in_slots]
