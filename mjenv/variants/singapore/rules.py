"""Singapore-style mahjong as a variant of the core."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from mjenv.arrays import any_of, either, i32, row, u32, union_of, when
from mjenv.core.actions import Move
from mjenv.core.flow import Flow
from mjenv.core.table import (
    CLAIMED_WIN,
    FROM_ADDED_KONG,
    FROM_CONCEALED_KONG,
    FROM_DISCARD,
    NOBODY,
    SELF_DRAW,
    Source,
    Table,
    Value,
    with_extra,
    with_scores,
)
from mjenv.core.win import Win, win_at
from mjenv.hand import packed
from mjenv.hand.melds import ADDED_KONG, CONCEALED_KONG, PUNG
from mjenv.hand.readings import Hand
from mjenv.hand.shapes import is_near_orphans
from mjenv.tiles import NO_TILE, kind_of
from mjenv.variants import planes
from mjenv.variants.fixed_deals import FixedDealRules
from mjenv.variants.four_sets import has_discarded
from mjenv.variants.singapore import bao, bonus_tiles, payments, scoring
from mjenv.variants.singapore.ledger import Ledger, ledger_of, new_ledger
from mjenv.variants.singapore.options import SingaporeOptions


@dataclass(frozen=True, kw_only=True)
class SingaporeRules(SingaporeOptions, FixedDealRules):
    id = "singapore"
    version = "v1"
    patterns = scoring.PATTERNS
    flags = scoring.FLAGS
    units: ClassVar = {"minipoints": "basic points", "doubles": "tai"}
    match_options = (*FixedDealRules.match_options, "dealer_on_draw")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check()

    @cached_property
    def flow(self) -> Flow:
        return Flow(
            seats=4,
            tiles=bonus_tiles.TILES,
            shapes=self.shapes,
            reserve=15,
            orphans_rob_concealed_kongs=True,
            final_discard=self.final_discard,
        )

    @property
    def reward_scale(self) -> int:
        """A self-drawn limit hand; under classical scoring, one of 40 points won by the dealer."""
        return 6 * 2**self.limit * (1 if self.is_modern else 40)

    @property
    def own_plane_names(self) -> tuple[str, ...]:
        each = (f"player{place}/{part}" for part in ("bonus", "feeders") for place in range(4))
        return ("hands_played", "blocked", "has_paid_out", *each)

    def own_planes(self, table: Table, seat: Array) -> list[Array]:
        ledger = ledger_of(table)
        feeders = (ledger.feeders * 0x11 >> u32(seat)) & 0xF  # rotated to the observer
        return [
            planes.binary(table.match.hand_number),
            planes.of_kinds(row(ledger.blocked, seat)),
            planes.binary(ledger.has_paid_out),
            *planes.binary_by_player(table, seat, table.bonus),
            *planes.binary_by_player(table, seat, feeders),
        ]

    def tallies(self, table: Table, seat: Array) -> dict[str, Array]:
        ledger = ledger_of(table)
        liable = (ledger.feeders >> u32(table.seat_after(seat, table.seats))[:, None]) & 1
        feeders = {f"player{place}_is_liable": each for place, each in enumerate(liable)}
        return {"has_paid_out": ledger.has_paid_out} | feeders

    def new_extra(self, previous: Ledger | None = None) -> Ledger:
        return new_ledger()

    def win(self, table: Table, seat: Array, self_draw: ArrayLike) -> Win:
        win = win_at(self.flow, table, seat, self_draw)
        self_draw, is_dealer = win.hand.self_draw, seat == table.match.dealer
        is_unmoved = ~row(has_discarded(table), seat) & (win.hand.melds.count == 0)
        is_opening = is_unmoved & ~is_dealer & ~any_of(table.melds.is_open)
        on_discard = ~self_draw & (table.offer_from == FROM_DISCARD)
        flags = {
            "heavenly": self_draw & (table.num_discards == 0),
            "earthly": is_opening & (self_draw | on_discard & (table.num_discards == 1)),
            "humanly": is_opening & on_discard & (table.num_discards > 1),
            "kong_on_kong": self_draw & (ledger_of(table).kongs_in_a_row >= 2),
            "flower_win": bonus_tiles.has_all(win.bonus, bonus_tiles.FLOWERS),
        }
        win = replace(win, flags=win.flags | flags)
        if self.is_modern:
            return win
        has_lost = any_of(table.winners) & ~row(table.winners, seat)
        return when(has_lost, replace(win, hand=_losing_hand(table, seat)), win)

    def score(self, win: Win) -> tuple[Value, Array]:
        return scoring.score(self, win)

    def report(self, value: Value, counts: dict[str, int]) -> dict[str, Any]:
        report, doubles = super().report(value, counts), float(value.doubles)
        doubles = int(doubles) if doubles.is_integer() else doubles
        return report | ({"value": doubles} if self.is_modern else {"doubles": doubles})

    def completes(self, table: Table, source: Source) -> Array:
        complete = super().completes(table, source)
        if not self.early_honour_win:
            return complete
        tiles = table.hands + packed.one(kind_of(table.offer), 4) * (source == Source.OFFER)
        return complete | either(scoring.honours_win_early(tiles, table.melds.pungs).values())

    def _is_blocked(self, table: Table) -> Array:
        is_blocked = packed.has(ledger_of(table).blocked, kind_of(table.offer))
        return is_blocked & (table.offer_from == FROM_DISCARD)

    def may_win(self, table: Table, complete: Array, source: Source) -> Array:
        if source == Source.OFFER:
            complete &= ~self._is_blocked(table)
        return self.meets_minimum(table, complete, source) if self.least_doubles else complete

    def limit_claims(self, table: Table, melds: dict[str, Array]) -> dict[str, Array]:
        return melds | {"pung": melds["pung"] & ~self._is_blocked(table)}

    def choose_winners(self, table: Table) -> Table:
        has_wonders = table.winners & is_near_orphans(table.hands)
        first = jnp.where(any_of(has_wonders), has_wonders, table.winners)
        return super().choose_winners(replace(table, winners=first))

    def after_offer(self, table: Table, claim: Move) -> Table:
        ledger, is_discard = ledger_of(table), table.offer_from == FROM_DISCARD
        kongs = jnp.where(is_discard, claim.named("claim kong"), ledger.kongs_in_a_row + 1)
        table = with_extra(table, kongs_in_a_row=kongs)
        if self.missed_discard:
            kept = ledger.blocked * (table.seats != table.turn)[:, None]
            blocked = kept | packed.one(kind_of(table.offer), 4)
            table = with_extra(table, blocked=jnp.where(is_discard, blocked, ledger.blocked))
        if self.has_bao:
            table = bao.note_claim(self, self.flow, table, claim)
        return payments.pay_for_kong(self, table, claim)

    def after_bonus(self, table: Table, tiles: Array, dealt: bool) -> Table:
        return payments.after_bonus(self, self.flow, table, tiles, dealt)

    def bonus_order_matters(self, table: Table) -> Array:
        return bonus_tiles.has_all(union_of(table.bonus), bonus_tiles.FLOWERS)

    def scored_seats(self, table: Table) -> Array:
        return table.winners | any_of(table.winners) & (not self.is_modern)

    def settle(self, table: Table, values: Value) -> Table:
        liable, winner = i32(NOBODY), table.nearest(table.winners)
        if self.has_bao:
            win = self.win(table, winner, table.ending == SELF_DRAW)
            liable = bao.liable(self, self.flow, table, winner, win)
        return with_scores(
            table, table.match.scores + payments.settlement(self, table, values, liable)
        )

    def dealer_stays(self, table: Table) -> Array:
        on_draw = {
            "pass_if_payout": ~ledger_of(table).has_paid_out,
            "stay": jnp.bool_(True),
            "pass": jnp.bool_(False),
        }
        has_won = row(table.winners, table.match.dealer)
        return jnp.where(any_of(table.winners), has_won, on_draw[self.dealer_on_draw])


def _losing_hand(table: Table, seat: Array) -> Hand:
    """A kong that was robbed is void: its three other tiles go back to what they were."""
    concealed, melds = row((table.hands, table.melds), seat)
    was_robbed = (table.ending == CLAIMED_WIN) & (seat == table.turn)
    tile = packed.one(kind_of(table.offer), 4) * was_robbed
    added, hidden = (
        tile * (table.offer_from == each) for each in (FROM_ADDED_KONG, FROM_CONCEALED_KONG)
    )
    melds = replace(
        melds, alike=melds.alike - (ADDED_KONG - PUNG) * added - CONCEALED_KONG * hidden
    )
    return Hand(concealed + 3 * hidden, melds, i32(NO_TILE), jnp.bool_(False))
