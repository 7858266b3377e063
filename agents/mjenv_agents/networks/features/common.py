"""The form of the features in every game, and their sets."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from mjenv._xla.arrays import i32
from mjenv._xla.hints import once
from mjenv.env.env import Env
from mjenv.env.internals import rules_of
from mjenv_agents.analysis.moves import CALLS

ONE = 64  # Features are whole numbers of 64ths.

Named = dict[str, Array]  # features in their order


class FeatureSet(NamedTuple):
    name: str
    counts_all_seen: bool  # extracted tiles, and repeats in a river of Suzume-jong, count as seen


FEATURE_SETS = {each.name: each for each in (FeatureSet("v1", False), FeatureSet("v2", True))}
LATEST = FEATURE_SETS["v2"]


class Features(NamedTuple):
    moves: Array  # int16[slot, feature]: of a move, and of the tile that it names
    table: Array  # int16[feature]
    heads: Array  # int16[action]: its slot; past the slots, with a red tile; then `own_heads`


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


def other_hands(env: Env, hidden: Array) -> tuple[Array, tuple[str, ...]]:
    """The opponents' part of `Env.observe_hidden`, as bool[feature] and names."""
    opponents, parts = range(1, env.num_players), (1, 2, 3, 4, "red")
    planes = [f"player{player}/hand/{part}" for player in opponents for part in parts]
    names = tuple(f"{kind}/{plane}" for kind in env.kind_names for plane in planes)
    return hidden[:, len(parts) :].ravel(), names
