"""Where each move would leave a hand of a four-set game.

A hand holds at most 14 kinds, so moves are numbered by slot rather than by kind. On one's own turn
the first slots are the discards, in order; on an offer they are the three chows and the pung.
"""

from dataclasses import replace
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from mjenv._arrays import any_of, i32, iota, row, stack, sum_of
from mjenv._ops import once
from mjenv._ops.masks import gate
from mjenv.core.actions import CHOWS
from mjenv.env.internals import rules_of
from mjenv.hand import packed
from mjenv.hand.shanten import shanten_after
from mjenv.tiles.kinds import NO_TILE
from mjenv.variants.common.planes import NUM_KINDS
from mjenv_agents.analysis.observed import Observed

CALLS = (*CHOWS, "pung")
PUNG, KONG, KEEP = 3, 14, 15  # KEEP leaves the hand as it is
SLOTS = 16

_KINDS_BELOW = np.stack([packed.from_tiles(range(kind), 4) for kind in range(NUM_KINDS)])


class Moves(NamedTuple):
    is_offered: Array  # bool[]: another player's tile is on offer
    slot_of_kind: Array  # int32[kind]: for those that are held
    kind: Array  # int32[slot]: that is discarded, claimed or made a kong of
    taken: Array  # uint32[slot, suit], packed: from the hand; nothing if there is no such move
    shanten: Array  # int32[slot]: after the move; 0 in tenpai
    useful: Array  # uint32[slot, suit], a set: the kinds whose draw lowers it
    ukeire: Array  # int32[slot]: the unseen copies of those

    @property
    def named_kind(self) -> Array:
        """`kind`, but `NO_TILE` in a slot that has nothing to do with any."""
        return once(jnp.where(any_of(self.taken) | self.is_offered, self.kind, NO_TILE))


def candidate_moves(seen: Observed, counts_knitted: bool = False) -> Moves:
    """The knitted shapes take several times as long, so shanten leaves them out unless asked."""
    flow, hand, slots = rules_of(seen.env).flow, seen.packed_hand, iota(SLOTS)
    offer = packed.pack(seen.plane("offer"))
    is_offered = any_of(offer)

    slot_of_kind = sum_of(lax.population_count(packed.kinds(hand) & _KINDS_BELOW))
    is_in_slot = (slot_of_kind == slots[:, None]) & (seen.hand > 0)
    is_quad = seen.hand + 3 * seen.pungs(0) + seen.plane("offer") == 4
    quad = i32(jnp.argmax(is_quad & (seen.hand > 0)))  # Of two, the first stands for both.
    on_turn = jnp.where(slots == KONG, quad, sum_of(is_in_slot * iota(NUM_KINDS)))
    kind = once(jnp.where(is_offered, seen.kind("offer"), on_turn))

    tiles = packed.one(kind, 4)
    calls = stack([*(packed.run_partners(offer, place) for place in range(3)), 2 * offer]).T
    can_call = packed.only(calls, packed.kinds(hand))
    can_call &= packed.total(packed.among(hand, packed.kinds(calls))) >= 2
    calls = gate(row(calls, slots & 3), row(can_call, slots & 3) & (slots <= PUNG))
    taken = calls | gate(tiles, ~is_offered & any_of(is_in_slot))
    taken = once(taken | gate(packed.among(hand, tiles), (slots == KONG) & row(is_quad, kind)))

    shapes = flow.shapes if counts_knitted else replace(flow.shapes, knitted=False)
    after, useful = shanten_after(shapes, flow.tiles, hand, taken)
    ukeire = packed.total(packed.among(seen.packed_unseen, useful))
    return Moves(is_offered, slot_of_kind, kind, taken, after, useful, ukeire)
