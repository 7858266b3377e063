"""Suzume-jong as published, and Sparrow mahjong: one hand of it with pgx's interface."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from mjenv._arrays import columns, i32, pack_fields, row, stack
from mjenv._ops import once, unpack_bits
from mjenv._util.validation import require
from mjenv.core import wall
from mjenv.core.flow import Flow
from mjenv.core.rules import Rules
from mjenv.core.table import SELF_DRAW, HostTable, Source, Table, Value, with_scores
from mjenv.core.traits import Indicators, Traits
from mjenv.core.win import Win
from mjenv.core.words import Sheet, Words
from mjenv.hand import packed
from mjenv.hand.shapes import Shapes
from mjenv.tiles.kinds import NO_TILE, RANKS, kind_of
from mjenv.variants.common.planes import by_player
from mjenv.variants.sparrow import planes, scoring, words

DEALS_EACH = 4

_ENDLESS = 1000  # as a purse


def dora(table: Table) -> Array:
    return kind_of(i32(table.wall[-1]))


@dataclass(frozen=True, kw_only=True)
class SuzumeRules(Rules):
    id = "suzume_jong"
    version = "v1"
    patterns = scoring.PATTERNS

    num_players: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        require(2 <= self.num_players <= 6, f"num_players must be 2 to 6, not {self.num_players}")

    @cached_property
    def flow(self) -> Flow:
        return Flow(
            seats=self.num_players,
            tiles=scoring.TILES,
            shapes=Shapes(sets=2, has_pair=False, thirteen_orphans=False),
            reserve=1,
            allows_melds=False,
            starting_points=40,
            red_kinds=tuple(range(RANKS)),
        )

    @cached_property
    def traits(self) -> Traits:
        tiles, scores = scoring.TILES, by_player("score", self.num_players)
        indicators = Indicators(
            label="dora",
            places=(len(tiles.tiles) - 1,),
            dora=tuple(range(tiles.num_kinds)),
            planes=("dora",),
        )
        return Traits(
            encoding="two_sets",
            match_planes=frozenset({"passes", *scores}.intersection(self.plane_names)),
            match_length=DEALS_EACH * self.num_players,
            has_winds=False,
            indicators=indicators,
        )

    @property
    def reward_scale(self) -> int:
        return scoring.best_self_draw(self.num_players)

    @property
    def plane_names(self) -> tuple[str, ...]:
        return planes.names(self.num_players) + planes.match_names(self.num_players)

    def observe(self, table: Table, seat: Array) -> Array:
        seats = self.num_players
        shared = planes.words(table, seat, dora(table)), len(planes.names(seats))
        own = planes.match_words(self.flow, table, seat), len(planes.match_names(seats))
        return unpack_bits(columns(once(pack_fields([shared, own]))), len(self.plane_names))

    def face_up(self, table: Table) -> Array:
        return jnp.array([len(table.wall) - 1], jnp.int32)

    def find_patterns(
        self, table: Table, hands: Array, reds: Array, tile: Array
    ) -> dict[str, Array]:
        """The patterns of packed `hands` and their `reds`, with `tile` added."""
        counts, red_counts = wall.split_reds(self.flow, tile)
        return scoring.find_patterns(hands + counts, reds + red_counts, dora(table))

    def may_win(self, table: Table, complete: Array, source: Source) -> Array:
        # Scoring is light enough to do for every table, and vectorises one hand at a time.
        def is_enough(hand: Array, reds: Array, tile: Array) -> Array:
            points = scoring.score(self.find_patterns(table, hand, reds, tile))[0]
            return once(points >= scoring.MINIMUM)

        if source != Source.OFFER:
            return complete & is_enough(*row((table.hands, table.reds), table.turn), i32(NO_TILE))
        hands = zip(table.hands, table.reds, strict=True)
        enough = stack([is_enough(hand, reds, table.offer) for hand, reds in hands])
        return complete & enough & ~packed.has(table.discarded, kind_of(table.offer))

    def choose_winners(self, table: Table) -> Table:
        return table

    def score(self, win: Win) -> tuple[Value, Array]:
        tiles = win.hand.concealed
        value = self._value(scoring.find_patterns(tiles, win.reds, win.indicators[0]))
        is_complete = self.flow.shapes.is_regular(tiles)
        return value, is_complete & (value.points >= scoring.MINIMUM)

    def values(self, table: Table) -> Value:
        claimed = jnp.where(table.ending == SELF_DRAW, NO_TILE, table.offer)
        values = self._value(self.find_patterns(table, table.hands, table.reds, claimed))
        return jax.tree.map(lambda x: (x.T * table.winners).T, values)

    def judge_wait(self, table: Table, seat: Array, tile: Array, self_draw: Array) -> Any:
        value = self._value(self.find_patterns(table, *row((table.hands, table.reds), seat), tile))
        return value, value.points >= scoring.MINIMUM

    def _value(self, found: dict[str, Array]) -> Value:
        points, counted = scoring.score(found)
        nothing = jnp.zeros_like(points)
        return Value(points, self.patterns.pack(counted), nothing.astype(jnp.float32), nothing)

    def purses(self, table: Table) -> Array:
        """The most that each seat can be made to pay."""
        return table.match.scores

    def settle(self, table: Table, values: Value) -> Table:
        payments = scoring.payments(table, values.points, self.purses(table))
        return with_scores(table, table.match.scores + payments)

    def match_ends(self, table: Table, dealer_stays: Array) -> Array:
        return table.match.dealer_rotations + 1 >= DEALS_EACH * self.num_players

    @property
    def words(self) -> Words:
        return words.words(self.flow.automatic_wins)

    def sheet(self, table: HostTable, seat: int, value: dict[str, Any]) -> Sheet:
        return words.with_additions(super().sheet(table, seat, value), table, seat)

    def itemise(self, table: Table, values: Value) -> dict[str, Array]:
        def due_to(winner: Array) -> Array:
            alone = replace(table, winners=table.winners & (table.seats == winner))
            return scoring.payments(alone, values.points, jnp.full_like(table.seats, _ENDLESS))

        due = jax.vmap(due_to)(table.seats)
        return {"win": due, "short of points": super().itemise(table, values)["win"] - due}


@dataclass(frozen=True, kw_only=True)
class SparrowRules(SuzumeRules):
    id = "sparrow_mahjong"
    has_matches = False

    @cached_property
    def flow(self) -> Flow:
        return replace(super().flow, starting_points=0, red_kinds=(), automatic_wins=True)

    @property
    def plane_names(self) -> tuple[str, ...]:
        return planes.names(self.num_players)

    def observe(self, table: Table, seat: Array) -> Array:
        return unpack_bits([planes.words(table, seat, dora(table))], len(self.plane_names))

    def purses(self, table: Table) -> Array:
        return jnp.full(self.num_players, self.reward_scale, jnp.int32)
