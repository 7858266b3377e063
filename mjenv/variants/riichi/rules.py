"""Riichi and sanma as variants of the core."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from mjenv._arrays import any_of, columns, i32, iota, row, sum_of
from mjenv._ops import once
from mjenv._ops.masks import when
from mjenv._tracing import usual_promotion
from mjenv.core.actions import LegalMoves, Move
from mjenv.core.claims import completed_by_offer
from mjenv.core.flow import Flow
from mjenv.core.table import (
    NOWHERE,
    SELF_DRAW,
    HostTable,
    Source,
    Table,
    Value,
    end_hand,
    with_ledger,
)
from mjenv.core.traits import Indicators, Traits
from mjenv.core.win import MAX_INDICATORS, Win, win_at
from mjenv.core.words import Sheet, Words
from mjenv.tiles.kinds import NO_TILE, NORTH, STANDARD, kind_of
from mjenv.variants.common import planes
from mjenv.variants.common.four_sets import FourSetRules
from mjenv.variants.riichi import payments, play, position, standings, tenpai, words, yaku
from mjenv.variants.riichi.ledger import (
    ACCEPTED,
    DECLARED,
    DEPOSIT,
    ENDINGS,
    TRIPLE_RON,
    UNDECLARED,
    Ledger,
    ledger_of,
    new_ledger,
)
from mjenv.variants.riichi.options import RiichiOptions

_INDICATOR_PLANES = tuple(f"indicator{index}" for index in range(MAX_INDICATORS))


@dataclass(frozen=True, kw_only=True)
class RiichiRules(RiichiOptions, FourSetRules):
    id = "riichi"
    version = "v2"
    earlier_versions: ClassVar = {"v1": {"heavenly_wait": "drawn"}}
    patterns = yaku.PATTERNS
    endings = ENDINGS
    situation = ("honba", "deposits")
    placement_options = ("return_points", "uma", "sliding_uma", "oka", "ties", "round_results")
    match_options = (
        *("rounds", "bust", "dealer_stop", "extension_rounds", "target_points"),
        *("leftover_deposits", "starting_points", *placement_options),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check()

    @cached_property
    def flow(self) -> Flow:
        is_sanma = self.seats == 3
        missing = STANDARD.kinds[1:8] if is_sanma else ()
        fives = tuple(name for name in ("5m", "5p", "5s") if name not in missing)
        return Flow(
            seats=self.seats,
            tiles=replace(STANDARD, reds=fives if self.red_fives else (), missing=missing),
            shapes=yaku.SHAPES,
            reserve=14,
            starting_points=self.starting_points,
            allows_chows=not is_sanma,
            bans_swap_discards=True,
            orphans_rob_concealed_kongs=self.kokushi_robs_concealed_kong,
            extractable_kind=NORTH if is_sanma else None,
            red_kinds=tuple(map(STANDARD.kinds.index, fives)),  # Every preset has the same actions.
            tells_drawn_tile=True,
            declarations=("riichi", "nine terminals"),
        )

    @cached_property
    def traits(self) -> Traits:
        common = super().traits
        with jax.ensure_compile_time_eval(), usual_promotion():
            dora = yaku.indicated(jnp.arange(STANDARD.num_kinds), self.seats).tolist()
        indicators = Indicators(
            label="dora indicator",
            places=tuple(map(self.indicator_place, range(MAX_INDICATORS))),
            dora=tuple(dora),
            planes=_INDICATOR_PLANES,
            has_ura=True,
        )
        return replace(
            common,
            match_planes=common.match_planes | {"honba"},
            match_length=self.rounds * self.seats,
            longest_match=(self.rounds + self.extension_rounds) * self.seats,
            indicators=indicators,
            tenpai_declaration="riichi",
            flags=yaku.FLAGS,
            units={"doubles": "han", "minipoints": "fu"},
            open_simples_score=self.open_tanyao,
            speaks_mjai=True,
        )

    def derived_options(self) -> dict[str, Any]:
        return {"oka": self.oka_points / 1000}

    @property
    def reward_scale(self) -> int:
        return 10_000

    @property
    def max_replacements(self) -> int:
        return play.MAX_KONGS + 4 * (self.seats == 3)

    def indicator_place(self, order: Any) -> Any:
        """Finds an indicator in the wall. Each lies with its ura, before the replacements."""
        return len(self.flow.tiles.tiles) - 1 - self.max_replacements - 2 * order

    def indicators(self, table: Table, hidden: bool = False) -> Array:
        """The kinds turned up, or those under them, padded with NO_TILE."""
        dead_wall = table.wall[self.indicator_place(0) - hidden :: -2][:MAX_INDICATORS]
        is_turned = iota(MAX_INDICATORS) < ledger_of(table).indicators
        return once(jnp.where(is_turned, kind_of(i32(dead_wall)), NO_TILE))

    def face_up(self, table: Table) -> Array:
        order = iota(MAX_INDICATORS)
        return jnp.where(order < ledger_of(table).indicators, self.indicator_place(order), NOWHERE)

    def visible_ledger(self, table: Table, seat: Array) -> dict[str, Array]:
        ledger = ledger_of(table)
        return super().visible_ledger(table, seat) | {
            "riichi": ledger.stage,
            "double_riichi": ledger.is_double,
            "ippatsu": ledger.has_ippatsu,
            "missed_win": row(ledger.missed_win, seat),
        }

    def known_tenpai(self, table: Table) -> Array:
        return ledger_of(table).stage != UNDECLARED

    def unlikely_waits(self, table: Table) -> Array:
        return super().unlikely_waits(table) | play.laid_in_riichi(table)

    def may_be_tenpai(self, table: Table, seat: Array, hand: Array, waits: Array) -> Array:
        is_tenpai = tenpai.is_tenpai(self, hand, row(table.melds, seat), waits)
        return is_tenpai & play.keeps_waits_of_riichi(self, table, seat, hand)

    def after_resample(self, table: Table, seats: Array) -> Table:
        has_passed = any_of(table.waits & play.let_pass(table))
        return with_ledger(
            table, missed_win=jnp.where(seats, has_passed, ledger_of(table).missed_win)
        )

    def at_position(self, table: HostTable) -> HostTable:
        position.fill_ledger(table)
        position.refuse_aborted(self, table)
        return table

    @property
    def own_plane_names(self) -> tuple[str, ...]:
        return (
            *_INDICATOR_PLANES,
            *("honba", "deposits", "missed_win"),
            *planes.by_player("status", self.seats),
        )

    @property
    def own_kind_planes(self) -> tuple[str, ...]:
        return _INDICATOR_PLANES

    def own_planes(self, table: Table, seat: Array) -> list[Array]:
        ledger = ledger_of(table)
        status = (1 << ledger.stage) - 1 | ledger.is_double << 3 | ledger.has_ippatsu << 4
        if self.flow.extractable_kind is not None:
            status |= (1 << table.extracted) - 1 << planes.FIRST_EXTRACTED
        return [
            *map(planes.one_hot, columns(self.indicators(table))),
            *map(planes.binary, (ledger.honba, ledger.deposits, row(ledger.missed_win, seat))),
            *planes.binary_by_player(table, seat, status),
        ]

    def new_ledger(self, previous: Ledger | None = None) -> Ledger:
        return new_ledger(self.seats, previous)

    def win(self, table: Table, seat: Array, self_draw: ArrayLike) -> Win:
        ledger, win = ledger_of(table), win_at(self.flow, table, seat, self_draw)
        flags = {
            "riichi": ledger.stage == ACCEPTED,
            "double_riichi": ledger.is_double,
            "ippatsu": ledger.has_ippatsu,
            "first_turn": play.is_first_turn(table),
        }
        return replace(
            win,
            indicators=self.indicators(table),
            hidden_indicators=self.indicators(table, hidden=True),
            flags=win.flags | row(flags, seat),
        )

    def score(self, win: Win) -> tuple[Value, Array]:
        return yaku.score(self, win)

    def report(self, value: Value, counts: dict[str, int]) -> dict[str, Any]:
        once_each = {name: count if name in yaku.DORA else 1 for name, count in counts.items()}
        figures = {"han": int(value.doubles), "fu": int(value.minipoints)}
        return super().report(value, once_each) | figures

    def may_win(self, table: Table, complete: Array, source: Source) -> Array:
        if source == Source.DEAL:  # That is tenhou.
            return complete
        if source == Source.OFFER:
            complete &= ~play.is_furiten(table)
            has_yaku = ledger_of(table).stage == ACCEPTED
        else:
            has_yaku = ~table.melds.is_open
        return complete & has_yaku | self.meets_minimum(table, complete & ~has_yaku, source)

    def limit_turn(self, table: Table, moves: LegalMoves) -> LegalMoves:
        return play.limit_turn(self, self.flow, table, moves)

    def limit_claims(self, table: Table, melds: dict[str, Array]) -> dict[str, Array]:
        return play.limit_claims(self, table, melds)

    def marks_discard(self, table: Table) -> Array:
        return row(ledger_of(table).stage, table.turn) == DECLARED

    def after_move(self, table: Table, move: Move) -> Table:
        return play.after_move(self, table, move)

    def choose_winners(self, table: Table) -> Table:
        aborted = replace(end_hand(table, TRIPLE_RON), winners=jnp.zeros_like(table.winners))
        chosen = table if self.several_winners else super().choose_winners(table)
        return when((sum_of(table.winners) == 3) & self.abort_triple_ron, aborted, chosen)

    def after_offer(self, table: Table, claim: Move) -> Table:
        return play.after_offer(self, table, claim, completed_by_offer(self, table))

    def settle(self, table: Table, values: Value) -> Table:
        return payments.settle(self, table, values)

    def stakes(self, table: Table) -> Array:
        ledger = ledger_of(table)
        # The last term is the change that a split leaves.
        return DEPOSIT * ledger.deposits + -sum_of(ledger.leftovers) % DEPOSIT

    def keeps_deal(self, table: Table) -> Array:
        return ledger_of(table).dealer_stays

    def match_ends(self, table: Table, dealer_stays: Array) -> Array:
        return standings.match_ends(self, table, dealer_stays)

    def close_match(self, table: Table) -> Table:
        return standings.give_out_deposits(self, table)

    def results(self, table: Table) -> Array:
        scores, leftovers = table.match.scores, ledger_of(table).leftovers
        return standings.results(self, scores - leftovers, standings.seat_order(table), leftovers)

    def placement_rewards(self, table: Table) -> Array:
        gains = (table.match.scores - self.starting_points).astype(jnp.float32)
        return (self.results(table) - gains) / self.reward_scale

    @property
    def words(self) -> Words:
        return words.words(self)

    def sheet(self, table: HostTable, seat: int, value: dict[str, Any]) -> Sheet:
        is_dealer, self_draw = bool(seat == table.match.dealer), bool(table.ending == SELF_DRAW)
        return words.sheet(self, value, is_dealer, self_draw)

    def basic_points(self, table: Table, seat: Array) -> dict[str, Array]:
        return yaku.fu_by_item(self, self.win(table, seat, table.ending == SELF_DRAW))

    def standings(self, scores: Sequence[int]) -> list[tuple[int, float | None]]:
        points, order = jnp.array(scores, jnp.int32), iota(self.seats)
        places = 1 + standings.ranks(points, order * (self.ties != "share"))
        results = standings.results(self, points, order, 0 * order).tolist()
        return [(place, x / 1000) for place, x in zip(places.tolist(), results, strict=True)]

    def itemise(self, table: Table, values: Value) -> dict[str, Array]:
        return payments.itemise(self, table, values)

    def in_tenpai(self, table: Table) -> Array:
        return tenpai.is_tenpai(self, table.hands, table.melds, table.waits)


@dataclass(frozen=True, kw_only=True)
class SanmaRules(RiichiRules):
    id = "sanma"
    seats = 3

    riichi_min_tiles: int = 3
    abort_four_winds: bool = False
    abort_all_riichi: bool = False
    abort_triple_ron: bool = False
    noten_points: int = 2000
    honba_points: int = 200
    target_points: int = 40000
    starting_points: int = 35000
    return_points: int = 40000
    uma: tuple[float, ...] = (20, 0, -20)
