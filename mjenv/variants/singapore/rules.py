"""Singapore-style mahjong as a variant of the core."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from mjenv._arrays import any_of, either, i32, row, u32
from mjenv.core.actions import Move
from mjenv.core.flow import Flow
from mjenv.core.host_table import discards
from mjenv.core.table import (
    CLAIMS,
    FROM_DISCARD,
    NOBODY,
    SELF_DRAW,
    HostTable,
    Source,
    Table,
    Value,
    with_ledger,
    with_scores,
)
from mjenv.core.traits import Traits
from mjenv.core.win import Win, win_at
from mjenv.core.words import Line, Words
from mjenv.hand import packed
from mjenv.tiles import bonus_tiles
from mjenv.tiles.kinds import kind_of
from mjenv.variants.common import flowers, losing_hands, planes
from mjenv.variants.common.fixed_deals import FixedDealRules
from mjenv.variants.common.four_sets import has_discarded, orphans_first
from mjenv.variants.singapore import bao, payments, scoring, words
from mjenv.variants.singapore.ledger import Ledger, ledger_of, new_ledger
from mjenv.variants.singapore.options import SingaporeOptions


@dataclass(frozen=True, kw_only=True)
class SingaporeRules(SingaporeOptions, FixedDealRules):
    id = "singapore"
    version = "v1"
    patterns = scoring.PATTERNS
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

    @cached_property
    def traits(self) -> Traits:
        common = super().traits
        return replace(
            common,
            match_planes=common.match_planes | {"hands_played"},
            flags=scoring.FLAGS,
            flowerless_patterns=("pinghu",),
            units={"minipoints": "basic points", "doubles": "tai"},
            scoring_bonus=tuple(own | bonus_tiles.ANIMALS for own in flowers.own_by_wind()),
        )

    def derived_options(self) -> dict[str, Any]:
        return super().derived_options() | {
            "min_doubles": self.least_doubles,
            "instant_payouts": self.pays_instantly,
            "bao": self.has_bao,
        }

    @property
    def reward_scale(self) -> int:
        """A self-drawn limit hand; under classical scoring, one of 40 points won by the dealer."""
        return 6 * 2**self.limit * (1 if self.is_modern else 40)

    @property
    def own_plane_names(self) -> tuple[str, ...]:
        each = planes.by_player("bonus", 4) + planes.by_player("feeders", 4)
        return ("hands_played", "blocked", "has_paid_out", *each)

    @property
    def own_kind_planes(self) -> tuple[str, ...]:
        return ("blocked",)

    def own_planes(self, table: Table, seat: Array) -> list[Array]:
        ledger = ledger_of(table)
        # This rotates the bits to start from the observer.
        feeders = (ledger.feeders * 0x11 >> u32(seat)) & 0xF
        return [
            planes.binary(table.match.hand_number),
            planes.of_kinds(row(ledger.blocked, seat)),
            planes.binary(ledger.has_paid_out),
            *flowers.planes_of(table, seat),
            *planes.binary_by_player(table, seat, feeders),
        ]

    def visible_ledger(self, table: Table, seat: Array) -> dict[str, Array]:
        ledger = ledger_of(table)
        liable = (ledger.feeders >> u32(table.seat_after(seat, table.seats))[:, None]) & 1
        feeders = {f"player{place}_is_liable": each for place, each in enumerate(liable)}
        return {"has_paid_out": ledger.has_paid_out} | feeders

    def new_ledger(self, previous: Ledger | None = None) -> Ledger:
        return new_ledger()

    def at_position(self, table: HostTable) -> HostTable:
        passed = discards(table)[: int(table.num_discards) - (table.phase == CLAIMS)]
        for each in passed * self.missed_discard:
            table.ledger.blocked[each.seat] = 0
            table.ledger.blocked[...] |= packed.from_tiles([each.tile], 4)
        table.ledger.has_paid_out[...] = table.melds.kongs.any()
        return table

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
            "flower_win": flowers.has_all_eight(win.bonus),
        }
        win = replace(win, flags=win.flags | flags)
        return win if self.is_modern else losing_hands.as_it_stands(table, seat, win)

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
        is_enough = not self.least_doubles or source == Source.DEAL  # That is a heavenly hand.
        return complete if is_enough else self.meets_minimum(table, complete, source)

    def limit_claims(self, table: Table, melds: dict[str, Array]) -> dict[str, Array]:
        return melds | {"pung": melds["pung"] & ~self._is_blocked(table)}

    def choose_winners(self, table: Table) -> Table:
        return super().choose_winners(orphans_first(table))

    def after_offer(self, table: Table, claim: Move) -> Table:
        ledger, is_discard = ledger_of(table), table.offer_from == FROM_DISCARD
        kongs = jnp.where(is_discard, claim.named("claim kong"), ledger.kongs_in_a_row + 1)
        table = with_ledger(table, kongs_in_a_row=kongs)
        if self.missed_discard:
            kept = ledger.blocked * (table.seats != table.turn)[:, None]
            blocked = kept | packed.one(kind_of(table.offer), 4)
            table = with_ledger(table, blocked=jnp.where(is_discard, blocked, ledger.blocked))
        if self.has_bao:
            table = bao.note_claim(self, self.flow, table, claim)
        return payments.pay_for_kong(self, table, claim)

    def after_bonus(self, table: Table, tiles: Array, dealt: bool) -> Table:
        return payments.after_bonus(self, self.flow, table, tiles, dealt)

    def bonus_order_matters(self, table: Table) -> Array:
        return flowers.may_have_won(table)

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

    def keeps_deal(self, table: Table) -> Array:
        on_draw = {
            "pass_if_payout": ~ledger_of(table).has_paid_out,
            "stay": jnp.bool_(True),
            "pass": jnp.bool_(False),
        }
        has_won = row(table.winners, table.match.dealer)
        return jnp.where(any_of(table.winners), has_won, on_draw[self.dealer_on_draw])

    @property
    def words(self) -> Words:
        return words.words(self)

    def extra_lines(self, table: HostTable, seat: int, value: dict[str, Any]) -> list[Line]:
        return list(words.extra_lines(self, int(table.bonus[seat]), value))

    def payout_reasons(self, before: HostTable | None, after: HostTable) -> list[tuple[int, str]]:
        return list(words.payout_reasons(before, after))

    def basic_points(self, table: Table, seat: Array) -> dict[str, Array]:
        total = row(table.match.result.values.minipoints, seat)
        return scoring.items(self, self.win(table, seat, table.ending == SELF_DRAW), total)

    def itemise(self, table: Table, values: Value) -> dict[str, Array]:
        winner = table.nearest(table.winners)
        win = self.win(table, winner, table.ending == SELF_DRAW)
        plain = payments.for_the_win(self, table, values, i32(NOBODY))
        between = payments.between_losers(self, table, values) + 0 * plain
        moved = self.settle(table, values).match.scores - table.match.scores - plain - between
        debts = losing_hands.each_debt(table, values.points) * (not self.is_modern)
        case = bao.case(self, self.flow, table, winner, win)
        cases = {f"liability for a {x}": moved * (case == n) for n, x in enumerate(bao.CASES)}
        return {"win": plain, **cases, "between the losers": debts}
