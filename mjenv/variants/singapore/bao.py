"""Singapore's cases of liability: when a discarder becomes liable for another player's hand."""

import jax.numpy as jnp
from jax import Array

from mjenv._arrays import either, i32, row, u32
from mjenv.core.actions import Move
from mjenv.core.flow import Flow
from mjenv.core.table import FROM_DISCARD, NOBODY, Table, with_ledger
from mjenv.core.win import Win, win_at
from mjenv.hand import packed
from mjenv.hand.readings import TERMINALS, Kinds
from mjenv.variants.common import liability
from mjenv.variants.singapore import scoring
from mjenv.variants.singapore.ledger import ledger_of
from mjenv.variants.singapore.options import SingaporeOptions

FRESH_KONG_TILES = 6  # left in the wall, at most
FRESH_WIN_TILES = 4
CASES = ("fed set", "plain hand", "late tile")


def _feeds_honours(options: SingaporeOptions, win: Win, makes_pung: Array) -> Array:
    """Whether the tile is the last dragon or wind, or lifts the visible doubles to the limit."""
    shown = win.hand.melds.pungs
    before, after = Kinds(shown), Kinds(shown | packed.one(win.hand.winning_kind, 4))
    is_last = liability.is_last_honour(win.hand.melds, win.hand.winning_kind)
    was, now = (
        i32(sum(scoring.standing_doubles(win, pungs).values())) for pungs in (before, after)
    )
    return is_last | makes_pung & (was < options.limit) & (now >= options.limit)


def note_claim(options: SingaporeOptions, flow: Flow, table: Table, claim: Move) -> Table:
    ledger, is_kong = ledger_of(table), claim.named("claim kong")
    win = win_at(flow, table, table.claimant, self_draw=False)
    feeds = (claim.is_pung | is_kong) & _feeds_honours(options, win, jnp.bool_(True))
    feeds |= is_kong & liability.has_three_kongs(win.hand.melds)
    is_fed = feeds & (table.seats == table.claimant)
    # The claimant holds the three other copies, so a kong's tile is always fresh.
    is_fresh_kong = is_kong & (flow.tiles_left(table) <= FRESH_KONG_TILES)
    return with_ledger(
        table,
        feeders=ledger.feeders | u32(is_fed) << u32(table.turn),
        last_feeder=jnp.where(is_fed, table.turn, ledger.last_feeder),
        kong_feeder=jnp.where(is_fresh_kong, table.turn, NOBODY),
    )


def liable(options: SingaporeOptions, flow: Flow, table: Table, winner: Array, win: Win) -> Array:
    """Who pays the winner's whole income, or NOBODY."""
    ledger = ledger_of(table)
    for_self_draw = jnp.where(
        ledger.kong_feeder != NOBODY, ledger.kong_feeder, row(ledger.last_feeder, winner)
    )
    is_liable = either(_cases_of_discard(options, flow, table, winner, win))
    return jnp.where(win.hand.self_draw, for_self_draw, jnp.where(is_liable, table.turn, NOBODY))


def case(options: SingaporeOptions, flow: Flow, table: Table, winner: Array, win: Win) -> Array:
    """Tells by which of `CASES` a player is liable, if one is."""
    on_discard = jnp.argmax(jnp.stack(_cases_of_discard(options, flow, table, winner, win)))
    on_draw = CASES.index("late tile") * (ledger_of(table).kong_feeder != NOBODY)
    return jnp.where(win.hand.self_draw, on_draw, on_discard)


def _cases_of_discard(
    options: SingaporeOptions, flow: Flow, table: Table, winner: Array, win: Win
) -> list[Array]:
    ledger, hand = ledger_of(table), win.hand
    shapes, kinds = options.shapes, Kinds(packed.kinds(hand.concealed + hand.melds.tiles))
    is_one_suit = liability.is_one_suit(kinds)
    is_plain_to_see = is_one_suit | scoring.is_all_green(options, kinds) | kinds.only(TERMINALS)
    is_plain_to_see &= (hand.melds.count >= 3) & shapes.is_regular(hand.concealed)
    is_late = (flow.tiles_left(table) <= FRESH_WIN_TILES) & (table.offer_from == FROM_DISCARD)
    is_careless = (
        is_late
        & liability.is_fresh(table, hand.winning_kind)
        & ~shapes.is_thirteen_orphans(hand.concealed)
    )
    makes_pung = packed.count(hand.concealed, hand.winning_kind) == 3
    has_fed = (row(ledger.feeders, winner) >> u32(table.turn)) & 1 != 0
    has_tile = ~win.flags["flower_win"]
    feeds = has_fed | _feeds_honours(options, win, makes_pung) & has_tile
    return [feeds, is_plain_to_see & has_tile, is_careless & has_tile]
