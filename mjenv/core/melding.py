"""Which melds the tiles allow, and laying them on the table."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from mjenv._arrays import all_of, any_of, either, row, u32
from mjenv._ops import once
from mjenv._ops.masks import add_to_row, gate
from mjenv.core import river, wall
from mjenv.core.actions import CHOWS, Move
from mjenv.core.flow import Flow
from mjenv.core.table import FROM_DISCARD, Table
from mjenv.hand import packed
from mjenv.hand.melds import ADDED_KONG, CLAIMED_KONG, CONCEALED_KONG, PUNG
from mjenv.hand.packed import DIGIT, RUN
from mjenv.tiles.kinds import NO_TILE, kind_of


def swap_discards(tile: Array, place: int) -> Array:
    """The kinds that would have made a run with the same two tiles."""
    far_end = (tile << 3 * DIGIT, jnp.uint32(0), tile >> 3 * DIGIT)[place]
    return (tile | far_end) & packed.EVERY_RANK


def legal_claims(flow: Flow, table: Table) -> dict[str, Array]:
    """Who could meld the offer, as bool[seat] by action name."""
    kind = kind_of(table.offer)
    copies, reds = packed.count(table.hands, kind), packed.count(table.reds, kind)
    melds = {
        "pung": copies - reds >= 2,
        "pung red": (copies >= 2) & (reds > 0),
        "claim kong": copies == 3,
    }
    if flow.allows_chows:
        is_next = table.seats == table.seat_after(table.turn)
        melds |= {name: is_next & can for name, can in _legal_chows(flow, table).items()}
    is_claimable = table.offer_from == FROM_DISCARD
    if not flow.melds_on_empty_wall:
        is_claimable &= flow.has_next_draw(table)
    return {name: can & is_claimable for name, can in melds.items()}


def _legal_chows(flow: Flow, table: Table) -> dict[str, Array]:
    hand, reds = row((table.hands, table.reds), table.seat_after(table.turn))
    tile = packed.one(kind_of(table.offer), len(hand))
    chows = {}
    for place, name in enumerate(CHOWS):
        partners = packed.run_partners(tile, place)
        can = any_of(partners) & all_of(partners & ~packed.kinds(hand) == 0)
        if flow.bans_swap_discards:
            can &= ~packed.only(hand - partners, swap_discards(tile, place))
        chows[name] = can & all_of(partners & ~packed.kinds(hand - reds) == 0)
        chows[f"{name} red"] = can & any_of(partners & reds)
    return chows


def lay_claimed(flow: Flow, table: Table, claim: Move) -> Table:
    """Give the claimant the meld, if `claim` makes one."""
    tile, red_tile = wall.split_reds(flow, jnp.where(claim.claims_meld, table.offer, NO_TILE))
    is_kong = claim.named("claim kong")
    places = [claim.named(name, f"{name} red") for name in CHOWS]
    chow = once(
        either(gate(packed.run_start(tile, place), is_it) for place, is_it in enumerate(places))
    )
    copies, digit = once(
        (
            2 * u32(claim.is_pung) + 3 * u32(is_kong),
            PUNG * u32(claim.is_pung) + CLAIMED_KONG * u32(is_kong),
        )
    )
    taken = (RUN * chow & ~tile) + tile * copies
    uses_red = is_kong | claim.named("pung red", *(f"{name} red" for name in CHOWS))
    reds = gate(packed.among(row(table.reds, table.claimant), packed.kinds(taken)), uses_red)

    table = wall.give(
        flow, river.mark_claimed(table, claim.claims_meld), table.claimant, -taken, -reds
    )
    table = _add(flow, table, table.claimant, tile * digit, reds + red_tile)
    chows = add_to_row(table.melds.chows, table.claimant, chow)
    table = replace(table, melds=replace(table.melds, chows=chows))
    if flow.bans_swap_discards:
        swaps = either(
            gate(swap_discards(tile, place), is_it) for place, is_it in enumerate(places)
        )
        table = replace(table, banned=table.banned | gate(tile | swaps, ~is_kong))
    return table


def legal_kongs(flow: Flow, table: Table) -> Array:
    """The set of kinds of which the seat whose turn it is could declare a kong."""
    hand, melds = row((table.hands, table.melds), table.turn)
    kongs = packed.at_least(hand, 4) | packed.kinds(hand) & melds.pungs
    has_drawn = table.drawn != NO_TILE
    if not flow.kong_after_claim:
        return gate(kongs, has_drawn)
    just_punged = packed.one(kind_of(table.offer), len(hand)) & melds.pungs
    return kongs & ~gate(just_punged, ~has_drawn)


def declare_kong(flow: Flow, table: Table, move: Move) -> tuple[Table, Array, Array]:
    """Lay out a concealed or added kong. Also returns the tiles, and reds, that leave the hand."""
    hand, reds = row((table.hands, table.reds), table.turn)
    tile = packed.one(jnp.where(move.is_kong, move.kind, NO_TILE), len(hand))
    taken, reds = packed.among(hand, tile), packed.among(reds, tile)
    alike = tile * u32(jnp.where(taken == tile, ADDED_KONG - PUNG, CONCEALED_KONG))
    return _add(flow, table, table.turn, alike, reds), taken, reds


def _add(flow: Flow, table: Table, seat: Array, alike: Array, reds: Array) -> Table:
    melds = replace(table.melds, alike=add_to_row(table.melds.alike, seat, alike))
    if flow.tiles.reds:
        melds = replace(melds, reds=add_to_row(melds.reds, seat, reds))
    return replace(table, melds=melds)
