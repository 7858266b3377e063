"""Declaring ready: when a player may, and what they may still do afterwards.

Here a wait counts even if the player holds all four copies.
"""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array, lax

from mjenv import kit
from mjenv.variants.two_player.scoring import SHAPES, TILES

READY = "ready"
# A player who has just declared is yet to move. After a kong, their waits may have changed.
NOT_READY, JUST_DECLARED, AFTER_KONG, WAITING = range(4)

_SHAPES = replace(SHAPES, fifth_copy=True)
_ANY = ~np.uint32(0)  # as a set, every kind
_EACH_TILE = np.stack([kit.packed.from_tiles([kind], 4) for kind in TILES.in_game])


@struct.dataclass
class Ledger:
    stage: Array  # int32[seat]: one of the constants above
    is_heavenly: Array  # bool[seat]: declared before any discard, meld or kong of their own
    kept_waits: Array  # uint32[seat, suit], a set: a kong must leave one of these


def _quads_that_keep(hand: Array, wanted: Array) -> Array:
    """Finds the set of kinds whose concealed kong leaves a `wanted` wait on another kind."""
    left, found = kit.packed.at_least(hand, 4), jnp.zeros_like(hand)
    for _ in range(3):  # A hand has room for no more.
        is_first_suit = (np.arange(4) == 0) | (left[0] == 0)
        quad = (left & -left) * is_first_suit
        found |= quad * (_SHAPES.waits(hand - 4 * quad) & wanted & ~quad).any()
        left -= quad
    return found


def limit_turn(table: kit.Table, moves: kit.LegalMoves) -> kit.LegalMoves:
    hand, ledger = kit.row((table.hands, table.ledger), table.turn)
    is_free, has_just_declared = ledger.stage == NOT_READY, ledger.stage == JUST_DECLARED
    quads, drawn = kit.packed.at_least(hand, 4), kit.packed.one(table.drawn, 4)
    good_quads = _quads_that_keep(hand, jnp.where(has_just_declared, _ANY, ledger.kept_waits))
    keeps_a_wait = _SHAPES.tenpai_discards(hand)
    may_go = jnp.where(has_just_declared, keeps_a_wait, drawn)
    named = {"win": moves.named["win"] & ~has_just_declared, READY: is_free & keeps_a_wait.any()}
    return kit.LegalMoves(
        discards=jnp.where(is_free, moves.discards, may_go),
        red_discards=moves.red_discards,
        kongs=jnp.where(is_free, moves.kongs, moves.kongs & (may_go & ~quads | good_quads)),
        named={**moves.named, **named},
    )


def limit_claims(table: kit.Table, melds: dict[str, Array]) -> dict[str, Array]:
    other = table.seat_after(table.turn)
    is_free = table.ledger.stage == NOT_READY
    hand, kept = kit.row((table.hands, table.ledger.kept_waits), other)
    offered = kit.packed.one(table.offer, 4) & kit.packed.at_least(hand, 3)
    may_kong = is_free | (_SHAPES.waits(hand - 3 * offered) & kept).any()
    allowed = {name: can & is_free for name, can in melds.items()}
    return allowed | {"claim kong": melds["claim kong"] & may_kong}


def after_move(table: kit.Table, move: kit.Move) -> kit.Table:
    ledger, is_mover = table.ledger, table.seats == table.turn
    hand, (stage, kept) = kit.row((table.hands, (ledger.stage, ledger.kept_waits)), table.turn)
    declares, pungs = move.named(READY), kit.row(table.melds.pungs, table.turn)

    def of_all_discards(_: Array, hand: Array) -> Array:
        is_held = (kit.packed.kinds(hand) & _EACH_TILE).any(-1, keepdims=True)
        return lax.reduce_or(jax.vmap(_SHAPES.waits)(hand - _EACH_TILE * is_held) * is_held, [0])

    # Unless a kong comes first, the next discard narrows the waits to its own anyway.
    may_kong = (kit.packed.at_least(hand, 4) | kit.packed.kinds(hand) & pungs).any()
    kept = jnp.where(declares, _ANY, kept)
    kept = kit.rarely(of_all_discards, declares & may_kong, kept, hand, one_in=128)
    has_new_hand = move.is_discard & ((stage == JUST_DECLARED) | (stage == AFTER_KONG))
    kept = jnp.where(has_new_hand, kept & _SHAPES.waits(hand), kept)
    later = jnp.where(move.is_kong, AFTER_KONG, jnp.where(move.is_discard, WAITING, stage))
    stage = jnp.where(stage == NOT_READY, JUST_DECLARED * declares, later)
    is_first = ~kit.has_discarded(table) & (table.melds.count == 0)
    return kit.with_ledger(
        table,
        stage=jnp.where(is_mover, jnp.int32(stage), ledger.stage),
        is_heavenly=ledger.is_heavenly | is_mover & declares & is_first,
        kept_waits=jnp.where(is_mover[:, None], kept, ledger.kept_waits),
    )


def after_offer(table: kit.Table, claim: kit.Move) -> kit.Table:
    stage, makes_kong = table.ledger.stage, claim.named("claim kong") & (table.seats != table.turn)
    return kit.with_ledger(
        table, stage=jnp.where(makes_kong & (stage == WAITING), AFTER_KONG, stage)
    )
