"""Who pays for a Hong Kong hand."""

import jax.numpy as jnp
from jax import Array

from mjenv import kit
from mjenv.variants.hong_kong.options import HongKongOptions


def note_claim(table: kit.Table, claim: kit.Move) -> kit.Table:
    """Makes the discarder liable if the claim is for a fourth meld, or for a third of dragons."""
    melds = kit.row(table.melds, table.claimant)
    is_dragon = table.offer >= kit.DRAGONS[0]
    is_third_dragon = is_dragon & (kit.Kinds(melds.pungs).count(kit.DRAGONS) == 2)
    is_fed = claim.claims_meld & ((melds.count == 3) | is_third_dragon)
    liable = jnp.where(is_fed & (table.seats == table.claimant), table.turn, table.ledger.liable)
    return kit.with_ledger(table, liable=liable)


def settlement(options: HongKongOptions, table: kit.Table, shares: Array, liable: Array) -> Array:
    """Each seat's change in points. Several winners are each paid as if they had won alone.

    `shares` is int32[seat], with 0 for a loser. `liable` would pay for all of a self-draw.
    """
    is_discarder = jnp.int32(table.seats == table.turn)
    for_discard = 4 * is_discarder if options.payment == "shooter" else 1 + is_discarder
    for_tile = jnp.where(table.offer_from == kit.FROM_DISCARD, for_discard, 6 * is_discarder)
    for_self_draw = kit.liability.pay_for_all(table, 2 - 2 * is_discarder, liable)
    times = jnp.where(table.ending == kit.SELF_DRAW, for_self_draw, for_tile)
    owed = shares[:, None] * times * (table.seats[:, None] != table.seats)  # [winner, payer]
    return jnp.int32(owed.sum(1) - owed.sum(0))
