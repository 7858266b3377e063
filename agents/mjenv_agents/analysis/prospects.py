"""Shanten and ukeire after each discard, for users' own networks."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from mjenv._arrays import i32, row
from mjenv._ops.bit_planes import pack_bits
from mjenv._tracing import usual_promotion
from mjenv.env import checks
from mjenv.env.env import Env
from mjenv.env.internals import rules_of, traits_of
from mjenv.hand import packed
from mjenv.hand.shanten import shanten
from mjenv_agents.analysis import sparrow
from mjenv_agents.analysis.moves import KEEP, candidate_moves
from mjenv_agents.analysis.observed import Observed


class Prospects(NamedTuple):
    """Where each discard leaves a hand. A kind that cannot be discarded leaves it as it is.

    Attributes:
        shanten: `int32[kind]`, the tiles to exchange until tenpai, which is 0.
        useful: `bool[kind, kind]`, the draws that lower the shanten or complete the hand.
        ukeire: `int32[kind]`, the copies of those that the player cannot see.
    """

    shanten: Array
    useful: Array
    ukeire: Array


def prospects(env: Env, observation: Array) -> Prospects:
    """Finds the shanten and ukeire after each discard.

    It counts shapes only, not whether a hand would be worth enough to win.

    Args:
        env: Any game.
        observation: One table's, as `bool[kind, plane]`.

    Returns:
        Arrays by the kind that is discarded.

    Example:
        >>> env = mjenv.make("sparrow_mahjong")
        >>> found = mjenv_agents.prospects(env, env.init(jax.random.key(0)).observation)
        >>> found.shanten.shape, found.useful.shape, found.ukeire.shape
        ((11,), (11, 11), (11,))
    """
    checks.observation(observation, env.observation_shape)
    with usual_promotion():
        return _BY_ENCODING[traits_of(env).encoding](env, observation)


def _of_four_sets(env: Env, observation: Array) -> Prospects:
    seen = Observed(env, pack_bits(observation))
    moves = candidate_moves(seen, counts_knitted=True)
    slots = jnp.where((seen.hand > 0) & (seen.hand.sum() % 3 == 2), moves.slot_of_kind, KEEP)
    shanten, useful, ukeire = row((moves.shanten, moves.useful, moves.ukeire), slots)
    return Prospects(shanten, packed.unpack(useful, len(slots)) > 0, ukeire)


def _of_two_sets(env: Env, observation: Array) -> Prospects:
    hand, unseen = sparrow.hand_and_unseen(env, observation)
    kept = hand - jnp.diag(i32((hand > 0) & (hand.sum() == 6)))
    missing = jnp.maximum(sparrow.SHAPES - kept[:, None], 0)  # [discard, shape, kind]
    needed = missing.sum(-1, dtype=jnp.int32)
    least = needed.min(-1)
    useful = ((missing > 0) & (needed == least[:, None])[..., None]).any(1)
    return Prospects(least - 1, useful, (useful * unseen).sum(-1, dtype=jnp.int32))


def readiness(env: Env, hidden: Array) -> tuple[Array, Array]:
    """Reads each opponent's shanten as int32[opponent], and their waits as bool[opponent, kind]."""
    flow, kinds = rules_of(env).flow, len(env.kind_names)
    counts = hidden.reshape(kinds, -1, 5)[:, 1:, :4].sum(-1, dtype=jnp.int32).T
    hands = packed.pack(counts)
    if traits_of(env).encoding == "four_sets":
        found = shanten(flow.shapes, flow.tiles, hands)[0]
    else:
        found = jnp.maximum(sparrow.SHAPES - counts[:, None], 0).sum(-1).min(-1) - 1
    return i32(found), packed.unpack(flow.shapes.waits(hands), kinds) > 0


_BY_ENCODING = {"four_sets": _of_four_sets, "two_sets": _of_two_sets}
