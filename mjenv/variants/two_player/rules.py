"""Two-player mahjong as a variant of the core."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from mjenv import kit
from mjenv.variants.two_player import fan, ready, scoring, words
from mjenv.variants.two_player.ready import JUST_DECLARED, NOT_READY, WAITING, Ledger


@dataclass(frozen=True, kw_only=True)
class TwoPlayerRules(kit.SingleHandRules):
    """docs/games/two-player.md explains each option."""

    id = "two_player"
    version = "v1"
    patterns = fan.PATTERNS

    last_tile: Literal["rivers_and_melds", "melds"] = "rivers_and_melds"
    shifted_kongs: bool = True

    @cached_property
    def flow(self) -> kit.Flow:
        return kit.Flow(
            seats=2,
            tiles=scoring.TILES,
            shapes=scoring.SHAPES,
            reserve=0,
            bonus_from_front=True,
            bonus_in_laps=False,
            kongs_from_front=True,
            bonus_before_first_draw=True,
            melds_on_empty_wall=True,
            hides_concealed_kongs=True,
            declarations=(ready.READY,),
        )

    @cached_property
    def traits(self) -> kit.Traits:
        return replace(
            super().traits,
            has_winds=False,
            valued_winds=(),
            flags=scoring.FLAGS,
            tenpai_declaration=ready.READY,
            declares_with_melds=True,
            any_hand_wins=True,
        )

    @property
    def reward_scale(self) -> int:
        return 100

    @property
    def words(self) -> kit.Words:
        return words.WORDS

    # What a player sees.

    @property
    def own_plane_names(self) -> tuple[str, ...]:
        return sum((kit.planes.by_player(x, 2) for x in ("bonus", "status", "hidden_kongs")), ())

    @property
    def own_kind_planes(self) -> tuple[str, ...]:
        return ()

    def own_planes(self, table: kit.Table, seat: Array) -> list[Array]:
        hidden_kongs = kit.packed.size(table.melds.concealed_kongs)
        return [
            *kit.flowers.planes_of(table, seat),
            *kit.planes.binary_by_player(table, seat, _status(table.ledger)),
            *kit.planes.binary_by_player(table, seat, hidden_kongs),
        ]

    def visible_ledger(self, table: kit.Table, seat: Array) -> dict[str, Array]:
        return {"ready": _status(table.ledger)}

    def known_tenpai(self, table: kit.Table) -> Array:
        return table.ledger.stage != NOT_READY

    def unlikely_waits(self, table: kit.Table) -> Array:
        return jnp.zeros_like(table.waits)  # There is no furiten.

    def after_resample(self, table: kit.Table, seats: Array) -> kit.Table:
        waits = table.waits * self.known_tenpai(table)[:, None]
        kept = jnp.where(seats[:, None], waits, table.ledger.kept_waits)
        return kit.with_ledger(table, kept_waits=kept)

    def at_position(self, table: kit.Table) -> kit.Table:
        marks = [[x.is_marked for x in kit.discards(table) if x.seat == seat] for seat in range(2)]
        stage = jnp.array([WAITING * any(each) for each in marks], jnp.int32)
        is_heavenly = jnp.array([any(each[:1]) for each in marks]) & ~table.melds.is_open
        return kit.with_ledger(table, stage=stage, is_heavenly=is_heavenly)

    # Play.

    def new_ledger(self, previous: Ledger | None = None) -> Ledger:
        return Ledger(jnp.zeros(2, jnp.int32), jnp.zeros(2, bool), jnp.zeros((2, 4), jnp.uint32))

    def marks_discard(self, table: kit.Table) -> Array:
        return kit.row(table.ledger.stage, table.turn) == JUST_DECLARED

    def limit_turn(self, table: kit.Table, moves: kit.LegalMoves) -> kit.LegalMoves:
        return ready.limit_turn(table, moves)

    def limit_claims(self, table: kit.Table, melds: dict[str, Array]) -> dict[str, Array]:
        return ready.limit_claims(table, melds)

    def after_move(self, table: kit.Table, move: kit.Move) -> kit.Table:
        return ready.after_move(table, move)

    def after_offer(self, table: kit.Table, claim: kit.Move) -> kit.Table:
        return ready.after_offer(table, claim)

    def may_win(self, table: kit.Table, complete: Array, source: kit.Source) -> Array:
        return complete

    # The end of a hand.

    def win(self, table: kit.Table, seat: Array, self_draw: ArrayLike) -> kit.Win:
        win, ledger = super().win(table, seat, self_draw), kit.row(table.ledger, seat)
        self_draw, is_dealer = win.hand.self_draw, seat == table.match.dealer
        is_first = ~kit.row(kit.has_discarded(table), seat) & (win.hand.melds.count == 0)
        if self.last_tile == "melds":
            shown = table.melds.tiles.sum(0, dtype=jnp.uint32)
            others = kit.packed.count(shown, win.hand.winning_kind)
        else:  # A claimed tile still lies in its river.
            others = kit.packed.count(kit.lying_open(table), win.hand.winning_kind) - ~self_draw
        is_discard = ~self_draw & (table.offer_from == kit.FROM_DISCARD)
        flags = {
            "last_tile": self.flow.tiles_left(table) == 0,
            "fourth_copy": others == 3,
            "heavenly": is_first & self_draw & is_dealer,
            "earthly": is_first & self_draw & ~is_dealer,
            "humanly": is_discard & (table.num_discards == 1),
            "ready": ledger.stage != NOT_READY,
            "heavenly_ready": ledger.is_heavenly,
        }
        return replace(win, flags=win.flags | flags)

    def score(self, win: kit.Win) -> tuple[kit.Value, Array]:
        return scoring.score(win, self.shifted_kongs)

    def settle(self, table: kit.Table, values: kit.Value) -> kit.Table:
        return kit.with_scores(table, table.match.scores + values.points - values.points[::-1])


def _status(ledger: Ledger) -> Array:
    """Has a bit for having declared, one for having moved since, and one for a heavenly hand."""
    bits = ledger.stage != NOT_READY, ledger.stage > JUST_DECLARED, ledger.is_heavenly
    return jnp.int32(bits[0]) | jnp.int32(bits[1]) << 1 | jnp.int32(bits[2]) << 2


PRESETS = {
    "standard": TwoPlayerRules(),
    "published": TwoPlayerRules(last_tile="melds", shifted_kongs=False),
}
