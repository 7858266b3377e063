"""Zung Jung as a variant of the core."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from mjenv._arrays import i32, sum_of
from mjenv._util.validation import require
from mjenv.core.flow import Flow
from mjenv.core.table import CLAIMED_WIN, HostTable, Source, Table, Value, with_scores
from mjenv.core.traits import Traits
from mjenv.core.win import Win, win_at
from mjenv.core.words import Line, Words
from mjenv.tiles.kinds import STANDARD
from mjenv.variants.common import planes
from mjenv.variants.common.fixed_deals import FixedDealRules
from mjenv.variants.common.four_sets import has_melds
from mjenv.variants.zung_jung import payments, scoring, words
from mjenv.variants.zung_jung.payments import Counters

_LARGEST_FINE = 100


@dataclass(frozen=True, kw_only=True)
class ZungJungRules(FixedDealRules):
    """docs/games/zung-jung.md explains each option."""

    id = "zung_jung"
    version = "v1"
    patterns = scoring.PATTERNS
    situation = ("table_counters", "player_counters")

    challenge_counters: bool = False
    counter_fine: int = 5
    min_points: Literal[0, 5] = 0
    payoff: Literal["formal", "uniform"] = "formal"
    earth_payment: Literal["east_responsible", "shared"] = "east_responsible"
    kong_after_claim: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        fine = self.counter_fine
        require(0 <= fine <= _LARGEST_FINE, f"counter_fine is 0 to {_LARGEST_FINE}, not {fine}")

    @cached_property
    def flow(self) -> Flow:
        return Flow(
            seats=4,
            tiles=STANDARD,
            shapes=scoring.SHAPES,
            reserve=14,
            kong_after_claim=self.kong_after_claim,
        )

    @cached_property
    def traits(self) -> Traits:
        common = super().traits
        return replace(
            common,
            match_planes=common.match_planes | set(self.own_plane_names),
            has_counters=self.challenge_counters,
            flags=scoring.FLAGS,
            valued_winds=("seat_wind",),
            open_simples_score=True,
        )

    @property
    def reward_scale(self) -> int:
        return 100

    @property
    def own_plane_names(self) -> tuple[str, ...]:
        return ("hands_played", "table_counters", *planes.by_player("counters", 4))

    @property
    def own_kind_planes(self) -> tuple[str, ...]:
        return ()

    def own_planes(self, table: Table, seat: Array) -> list[Array]:
        return [
            *map(planes.binary, (table.match.hand_number, table.ledger.table_counters)),
            *planes.binary_by_player(table, seat, table.ledger.player_counters),
        ]

    def new_ledger(self, previous: Counters | None = None) -> Counters:
        return previous or Counters(i32(0), jnp.zeros(4, jnp.int32))

    def win(self, table: Table, seat: Array, self_draw: ArrayLike) -> Win:
        win = win_at(self.flow, table, seat, self_draw)
        flags = {
            "heavenly": win.hand.self_draw & (table.num_discards == 0) & ~has_melds(table),
            "earthly": ~win.hand.self_draw & _is_first_discard(table),
        }
        return replace(win, flags=win.flags | flags)

    def score(self, win: Win) -> tuple[Value, Array]:
        points, patterns, is_complete = scoring.points_and_patterns(win)
        is_legal = is_complete & (points >= self.min_points)
        # A chicken hand scores 1.
        points = jnp.maximum(points, is_complete & (not self.challenge_counters))
        return Value(points, patterns, jnp.float32(0), i32(0)), is_legal

    def may_win(self, table: Table, complete: Array, source: Source) -> Array:
        is_enough = not self.min_points or source == Source.DEAL  # That is a blessing of heaven.
        return complete if is_enough else self.meets_minimum(table, complete, source)

    def settle(self, table: Table, values: Value) -> Table:
        points, winner = sum_of(values.points), table.nearest(table.winners)
        is_blamed = (table.ending == CLAIMED_WIN) & (self.payoff == "formal")
        if self.earth_payment == "shared":
            is_blamed &= ~_is_first_discard(table)
        is_responsible = (table.seats == payments.responsible(table, winner)) & ~table.winners
        changes = payments.pay_off(table, points, is_responsible & is_blamed)
        if self.challenge_counters:
            counters, fines = payments.challenge(table.ledger, table.winners, points)
            table, changes = replace(table, ledger=counters), changes + fines * self.counter_fine
        return with_scores(table, table.match.scores + changes)

    def keeps_deal(self, table: Table) -> Array:
        return (table.ledger.table_counters > 0) & self.challenge_counters

    @property
    def words(self) -> Words:
        return words.words(self.min_points, self.challenge_counters, self.counter_fine)

    def extra_lines(self, table: HostTable, seat: int, value: dict[str, Any]) -> list[Line]:
        chicken = Line("chicken hand", value["points"], "A complete hand with no pattern.")
        return [] if value["patterns"] else [chicken]

    def itemise(self, table: Table, values: Value) -> dict[str, Array]:
        points = sum_of(values.points)
        plain = payments.pay_off(table, points, jnp.zeros_like(table.winners))
        fines = payments.challenge(table.ledger, table.winners, points)[1]
        fines *= self.counter_fine * self.challenge_counters
        moved = self.settle(table, values).match.scores - table.match.scores - plain - fines
        return {"win": plain, "responsibility": moved, "challenge counters": fines}


def _is_first_discard(table: Table) -> Array:
    return (table.num_discards == 1) & ~has_melds(table)
