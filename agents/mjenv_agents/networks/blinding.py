"""Hides scores, rounds and counters from a network that has played only single hands."""

from collections.abc import Collection

import jax.numpy as jnp
import numpy as np
from jax import Array

from mjenv._arrays import either, i32
from mjenv._ops.bit_planes import pack_bits
from mjenv.env.env import Env
from mjenv.env.internals import observation_before_play, rules_of, traits_of
from mjenv.env.tokens import Tokens
from mjenv_agents.networks.features.common import Words


def as_zeros(env: Env, words: Words, tokens: Tokens | None) -> tuple[Words, Tokens | None]:
    masks = _masks(env, traits_of(env).match_planes, len(words))
    if tokens is not None:
        tokens = tokens._replace(value=tokens.value * ~_is_among(env, _match_roles(env), tokens))
    return [word & ~mask for word, mask in zip(words, masks, strict=True)], tokens


def as_at_the_start(env: Env, words: Words, tokens: Tokens | None) -> tuple[Words, Tokens | None]:
    """Shows them as a single hand begins with them. A single hand itself is shown as it is.

    A later hand of a match is known by its round or its counters, whichever env it is shown in.
    """
    traits = traits_of(env)
    if traits.match_length == 1:
        return words, tokens
    first = pack_bits(observation_before_play(env))[: len(words)]
    changes = [word ^ start for word, start in zip(words, first, strict=True)]
    counters = [name for name in traits.match_planes if not name.endswith("/score")]
    signs = [x & mask for x, mask in zip(changes, _masks(env, counters, len(words)), strict=True)]
    if tokens is not None:
        signs.append(tokens.value * _is_among(env, _match_roles(env) - {"score"}, tokens))
    is_match = either(each.any() for each in signs) | (rules_of(env).episode == "match")

    if tokens is not None:
        start = i32(_is_among(env, ["score"], tokens)) * env.starting_points
        is_hidden = is_match & _is_among(env, _match_roles(env), tokens)
        tokens = tokens._replace(value=jnp.where(is_hidden, start, tokens.value))
    hidden = zip(words, changes, _masks(env, traits.match_planes, len(words)), strict=True)
    return [word ^ (change & mask) * is_match for word, change, mask in hidden], tokens


def _masks(env: Env, planes: Collection[str], count: int) -> list[np.uint32]:
    """Marks some planes in each of so many words."""
    bits = sum(1 << place for place, name in enumerate(env.plane_names) if name in planes)
    return [np.uint32(bits >> 32 * word & 0xFFFFFFFF) for word in range(count)]


def _match_roles(env: Env) -> set[str]:
    """A counter that has a plane outside `match_planes` also changes within a hand, and stays."""
    within_a_hand = {*env.plane_names} - traits_of(env).match_planes
    return {"dealer", "hands_played", "score"} | {*rules_of(env).situation} - within_a_hand


def _is_among(env: Env, roles: Collection[str], tokens: Tokens) -> Array:
    return jnp.array([role in roles for role in env.token_roles])[tokens.role]
