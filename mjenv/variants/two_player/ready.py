"""Declaring ready: when a player may, and what they may still do afterwards.

Here a wait counts even if the player holds all four copies. That is slow to work out, so it is done
only for the few hands that it can matter to.
"""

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

_EACH_TILE = np.stack([kit.packed.from_tiles([kind], 4) for kind in TILES.in_game])


@struct.dataclass
class Ledger:
    stage: Array  # int32[seat]: one of the constants above
    is_heavenly: Array  # bool[seat]: declared before any discard, meld or kong of their own
    kept_waits: Array  # uint32[seat, suit], a set: a kong must leave one of these


def _waits(hand: Array) -> Array:
    return SHAPES.waits(hand) | SHAPES.fifth_copy_waits(hand)


def _waits_without(hand: Array, copies: int) -> Array:
    """Gives the waits after giving up some copies of each kind, as sets of uint32[kind, suit]."""
    has_enough = (kit.packed.at_least(hand, copies) & _EACH_TILE).any(-1, keepdims=True)
    return jax.vmap(_waits)(hand - copies * _EACH_TILE * has_enough) * has_enough


def _kinds_with_any(waits: Array) -> Array:
    return lax.reduce_or(waits.any(-1, keepdims=True) * _EACH_TILE, [0])


def tenpai_discards(hand: Array) -> Array:
    """Finds the set of kinds whose discard leaves a wait, were it only on a fifth copy."""

    def with_quads(usual: Array, hand: Array) -> Array:
        # With a pung of the quad set aside, a fifth copy is a wait like any other.
        is_quad = (kit.packed.at_least(hand, 4) & _EACH_TILE).any(-1, keepdims=True)
        others = jax.vmap(SHAPES.tenpai_discards)(hand - 3 * _EACH_TILE * is_quad)
        return usual | lax.reduce_or(others, [0])

    has_quads = kit.packed.at_least(hand, 4).any()
    return kit.rarely(with_quads, has_quads, SHAPES.tenpai_discards(hand), hand, one_in=16)


def limit_turn(table: kit.Table, moves: kit.LegalMoves) -> kit.LegalMoves:
    hand, ledger = kit.row((table.hands, table.ledger), table.turn)
    is_free, has_just_declared = ledger.stage == NOT_READY, ledger.stage == JUST_DECLARED
    quads, drawn = kit.packed.at_least(hand, 4), kit.packed.one(table.drawn, 4)

    def keeping_a_wait(_: Array, hand: Array, wanted: Array) -> Array:
        return _kinds_with_any(_waits_without(hand, 4) & wanted & ~_EACH_TILE)

    wanted = jnp.where(has_just_declared, ~jnp.uint32(0), ledger.kept_waits)
    good_quads = kit.rarely(keeping_a_wait, quads.any() & ~is_free, quads, hand, wanted, one_in=128)
    keeps_a_wait = tenpai_discards(hand)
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
    hand, kept, may_kong = kit.row(
        (table.hands, table.ledger.kept_waits, melds["claim kong"]), other
    )

    def keeps_a_wait(_: Array, hand: Array, kept: Array, offer: Array) -> Array:
        return (_waits(hand - 3 * kit.packed.one(offer, 4)) & kept).any()

    is_in_doubt = may_kong & ~kit.row(is_free, other)
    may_kong = kit.rarely(keeps_a_wait, is_in_doubt, may_kong, hand, kept, table.offer, one_in=64)
    allowed = {name: can & is_free for name, can in melds.items()}
    return allowed | {"claim kong": melds["claim kong"] & may_kong}


def after_move(table: kit.Table, move: kit.Move) -> kit.Table:
    ledger, is_mover = table.ledger, table.seats == table.turn
    hand, (stage, kept) = kit.row((table.hands, (ledger.stage, ledger.kept_waits)), table.turn)
    declares, pungs = move.named(READY), kit.row(table.melds.pungs, table.turn)

    def of_all_discards(_: Array, hand: Array) -> Array:
        return lax.reduce_or(_waits_without(hand, 1), [0])

    # Unless a kong comes first, the next discard narrows the waits to its own anyway.
    may_kong = (kit.packed.at_least(hand, 4) | kit.packed.kinds(hand) & pungs).any()
    kept = jnp.where(declares, ~jnp.uint32(0), kept)
    kept = kit.rarely(of_all_discards, declares & may_kong, kept, hand, one_in=128)
    has_new_hand = move.is_discard & ((stage == JUST_DECLARED) | (stage == AFTER_KONG))
    kept = kit.rarely(lambda kept, hand: kept & _waits(hand), has_new_hand, kept, hand, one_in=12)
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
