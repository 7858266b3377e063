"""Chinese Official mahjong as a variant of the core."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array
from jax.typing import ArrayLike

from mjenv._arrays import any_of, i32, iota, row, sum_of
from mjenv._util.validation import require
from mjenv.core.actions import Move
from mjenv.core.flow import Flow
from mjenv.core.table import (
    CLAIMED_WIN,
    FROM_DISCARD,
    Match,
    Source,
    Table,
    Value,
    with_ledger,
    with_scores,
)
from mjenv.core.traits import Traits
from mjenv.core.win import Win, lying_open
from mjenv.core.words import Words
from mjenv.hand import packed
from mjenv.tiles.bonus_tiles import WITH_FLOWERS
from mjenv.tiles.kinds import STANDARD
from mjenv.variants.common import flowers, planes
from mjenv.variants.common.four_sets import FourSetRules
from mjenv.variants.mcr import aims, scoring, words
from mjenv.variants.mcr.fan import CALCULATOR, GREEN_BOOK, PATTERNS

BASE_PAYMENT = 8
PENALTY = 10  # to each opponent

# Who holds East, South, West and North as each round opens.
_SEATINGS = np.array(
    [[ord(x) - ord("A") for x in each] for each in ("ABCD", "BADC", "CDBA", "DCAB")], np.int32
)
_WINDS = "ESWN"


@struct.dataclass
class Ledger:
    follows_kong: Array  # bool[]: the latest tile was taken for a kong, and not for a flower


@dataclass(frozen=True, kw_only=True)
class McrRules(FourSetRules):
    """docs/games/mcr.md explains each option."""

    id = "mcr"
    version = "v1"
    patterns = PATTERNS

    flowers: Literal[8, 0] = 8
    wall: Literal["shared", "per_seat"] = "shared"
    hands: Literal[16, 1] = 16
    round_wind: Literal["by_round", "random", "E", "S", "W", "N"] = "by_round"
    min_points: int = 8
    scoring: Literal["calculator", "green_book"] = "calculator"
    illegal_move: Literal["never_offered", "penalty"] = "never_offered"

    def __post_init__(self) -> None:
        super().__post_init__()
        require(0 <= self.min_points <= 88, f"min_points must be 0 to 88, not {self.min_points}")
        require(self.wall == "shared" or not self.flowers, "wall='per_seat' needs flowers=0")
        is_single = self.hands == 1 or self.episode == "hand"
        hint = f"round_wind={self.round_wind!r} is for a single hand, not a match of 16"
        require(is_single or self.round_wind == "by_round", hint)

    @cached_property
    def flow(self) -> Flow:
        return Flow(
            seats=4,
            tiles=WITH_FLOWERS if self.flowers else STANDARD,
            shapes=scoring.SHAPES,
            reserve=0,
            private_walls=self.wall == "per_seat",
            bonus_in_laps=False,
            hides_concealed_kongs=True,
            penalty=PENALTY * (self.illegal_move == "penalty"),
        )

    @cached_property
    def traits(self) -> Traits:
        return replace(
            super().traits,
            match_length=self.hands,
            longest_match=16,  # A single hand can be of any round.
            flags=scoring.FLAGS,
            minimum=aims.minimum(self.min_points),
            speaks_botzone=self.wall == "per_seat",
        )

    @property
    def reward_scale(self) -> int:
        """The penalty for an illegal move is then a reward of -1, as in every game."""
        return 3 * PENALTY

    @property
    def own_plane_names(self) -> tuple[str, ...]:
        each = (planes.by_player(name, 4) for name in ("bonus", "hidden_kongs", "wall"))
        return ("follows_kong", *sum(each, ()))

    @property
    def own_kind_planes(self) -> tuple[str, ...]:
        return ()

    def own_planes(self, table: Table, seat: Array) -> list[Array]:
        walls = self.flow.tiles_left_by_seat(table) if self.flow.private_walls else 0 * table.seats
        return [
            planes.binary(table.ledger.follows_kong),
            *flowers.planes_of(table, seat),
            *planes.binary_by_player(table, seat, packed.size(table.melds.concealed_kongs)),
            *planes.binary_by_player(table, seat, walls),
        ]

    def visible_ledger(self, table: Table, seat: Array) -> dict[str, Array]:
        walls = self.flow.tiles_left_by_seat(table) if self.flow.private_walls else 0 * table.seats
        return {"follows_kong": table.ledger.follows_kong, "wall": walls}

    def new_ledger(self, previous: Ledger | None = None) -> Ledger:
        return Ledger(jnp.bool_(False))

    def first_deal(self, match: Match, random_seat: Array) -> Match:
        if self.round_wind == "by_round":
            return super().first_deal(match, random_seat)
        wind = random_seat if self.round_wind == "random" else i32(_WINDS.index(self.round_wind))
        return replace(match, dealer=i32(0), dealer_rotations=4 * wind)

    def seating(self, match: Match, ledger: Ledger) -> Array | None:
        if self.episode == "hand" or self.hands == 1:
            return None
        first_dealer = jnp.expand_dims(match.dealer - match.dealer_rotations, -1)
        seating = row(_SEATINGS, match.dealer_rotations // 4 % 4)
        return (jnp.take_along_axis(seating, (iota(4) - first_dealer) % 4, -1) + first_dealer) % 4

    def may_win(self, table: Table, complete: Array, source: Source) -> Array:
        if self.min_points <= 1:
            return complete
        return self.meets_minimum(table, complete, source, one_in=32)

    def after_offer(self, table: Table, claim: Move) -> Table:
        is_kong = (table.offer_from != FROM_DISCARD) | claim.named("claim kong")
        return with_ledger(table, follows_kong=is_kong)

    def after_bonus(self, table: Table, tiles: Array, dealt: bool) -> Table:
        return with_ledger(table, follows_kong=jnp.bool_(False))

    def win(self, table: Table, seat: Array, self_draw: ArrayLike) -> Win:
        win = super().win(table, seat, self_draw)
        self_draw, shown = (
            win.hand.self_draw,
            packed.count(lying_open(table), win.hand.winning_kind),
        )
        flags = {
            "replacement": self_draw & table.ledger.follows_kong,
            "fourth_copy": shown + self_draw == 4,
        }
        return replace(win, flags=win.flags | flags)

    def score(self, win: Win) -> tuple[Value, Array]:
        return scoring.score(win, self.scoring == "green_book", self.min_points)

    def settle(self, table: Table, values: Value) -> Table:
        pays_value = (table.ending != CLAIMED_WIN) | (table.seats == table.turn)
        owed = BASE_PAYMENT + sum_of(values.points) * pays_value
        owed *= ~table.winners & any_of(table.winners)
        return with_scores(table, table.match.scores + table.winners * sum_of(owed) - owed)

    def match_ends(self, table: Table, dealer_stays: Array) -> Array:
        return table.match.dealer_rotations + 1 >= self.hands

    @property
    def words(self) -> Words:
        return words.words(
            GREEN_BOOK if self.scoring == "green_book" else CALCULATOR, self.min_points
        )

    def itemise(self, table: Table, values: Value) -> dict[str, Array]:
        base = BASE_PAYMENT * (4 * i32(table.winners) - 1) * any_of(table.winners)
        paid = self.settle(table, values).match.scores - table.match.scores
        return {"win": paid - base, "base payment": base}


PRESETS = {
    "official": McrRules(),
    "botzone": McrRules(
        flowers=0, wall="per_seat", hands=1, round_wind="random", illegal_move="penalty"
    ),
}
