"""Hong Kong Old Style mahjong as a variant of the core."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import jax.numpy as jnp
from flax import struct
from jax import Array
from jax.typing import ArrayLike

from mjenv import kit
from mjenv.variants.hong_kong import payments, scoring, words
from mjenv.variants.hong_kong.options import HongKongOptions


@struct.dataclass
class Ledger:
    passed_wins: Array  # uint32[seat, suit], a set: let go since the seat's last draw or claim
    liable: Array  # int32[seat]: who pays for all of this seat's self-draw, or NOBODY
    kongs: Array  # int32[]: declared with no discard and no flower between them
    flowers: Array  # int32[]: laid out since the last of those


@dataclass(frozen=True, kw_only=True)
class HongKongRules(HongKongOptions, kit.FixedDealRules):
    id = "hong_kong"
    version = "v1"
    patterns = scoring.PATTERNS
    match_options = (*kit.FixedDealRules.match_options, "dealer_stays")

    dealer_stays: Literal["never", "win", "win_or_draw"] = "never"

    @cached_property
    def flow(self) -> kit.Flow:
        return kit.Flow(
            seats=4,
            tiles=kit.WITH_FLOWERS if self.flowers else kit.STANDARD,
            shapes=self.shapes,
            reserve=0,
            bans_swap_discards=True,
            orphans_rob_concealed_kongs=True,
            bonus_win_at=7 if self.flowers else None,
        )

    @cached_property
    def traits(self) -> kit.Traits:
        common = super().traits
        return replace(
            common,
            match_planes=common.match_planes | {"hands_played"},
            flags={**common.flags, **scoring.FLAGS},
            units={"doubles": "faan"},
            scoring_bonus=kit.flowers.own_by_wind(),
            minimum=scoring.minimum(self),
        )

    @property
    def reward_scale(self) -> int:
        return 128

    @property
    def own_plane_names(self) -> tuple[str, ...]:
        each = kit.planes.by_player("bonus", 4) + kit.planes.by_player("liable", 4)
        return ("hands_played", "passed_wins", "kongs_in_a_row", *each)

    @property
    def own_kind_planes(self) -> tuple[str, ...]:
        return ("passed_wins",)

    def own_planes(self, table: kit.Table, seat: Array) -> list[Array]:
        return [
            kit.planes.binary(table.match.hand_number),
            kit.planes.of_kinds(kit.row(table.ledger.passed_wins, seat)),
            kit.planes.binary(_kongs_in_a_row(table, flowers=0)),
            *kit.flowers.planes_of(table, seat),
            *kit.planes.seats_by_player(table, seat, table.ledger.liable),
        ]

    def visible_ledger(self, table: kit.Table, seat: Array) -> dict[str, Array]:
        liable = kit.liability.as_seen_by(table, seat, table.ledger.liable)
        return {"kongs_in_a_row": _kongs_in_a_row(table, flowers=0), "liable": liable}

    def new_ledger(self, previous: Ledger | None = None) -> Ledger:
        nobody = jnp.full(4, kit.NOBODY, jnp.int32)
        return Ledger(jnp.zeros((4, 4), jnp.uint32), nobody, jnp.int32(0), jnp.int32(0))

    def after_resample(self, table: kit.Table, seats: Array) -> kit.Table:
        return kit.with_ledger(table, passed_wins=table.ledger.passed_wins * ~seats[:, None])

    def may_win(self, table: kit.Table, complete: Array, source: kit.Source) -> Array:
        if source == kit.Source.OFFER:
            complete &= ~kit.packed.has(table.ledger.passed_wins, table.offer)
        is_enough = not self.min_faan or source == kit.Source.DEAL  # That is a heavenly hand.
        return complete if is_enough else self.meets_minimum(table, complete, source)

    def after_passed_win(self, table: kit.Table, seats: Array) -> kit.Table:
        passed = table.ledger.passed_wins | kit.packed.one(table.offer, 4) * seats[:, None]
        return kit.with_ledger(table, passed_wins=passed)

    def choose_winners(self, table: kit.Table) -> kit.Table:
        return table if self.multiple_winners else super().choose_winners(kit.orphans_first(table))

    def after_offer(self, table: kit.Table, claim: kit.Move) -> kit.Table:
        ledger, is_discard = table.ledger, table.offer_from == kit.FROM_DISCARD
        plays_next = table.seats == jnp.where(
            claim.claims_meld, table.claimant, table.seat_after(table.turn, is_discard)
        )
        kongs = jnp.where(is_discard, claim.named("claim kong"), _kongs_in_a_row(table, 0) + 1)
        is_for_flowers = table.offer_from == kit.FROM_BONUS
        table = kit.with_ledger(
            table,
            passed_wins=ledger.passed_wins * ~plays_next[:, None],
            kongs=jnp.where(is_for_flowers, 0, kongs),
            flowers=jnp.int32(0),
        )
        return payments.note_claim(table, claim) if self.bao else table

    def after_bonus(self, table: kit.Table, tiles: Array, dealt: bool) -> kit.Table:
        table = kit.with_ledger(table, flowers=table.ledger.flowers + tiles.any())
        return kit.flowers.end_on_all_eight(table, tiles)

    def win(self, table: kit.Table, seat: Array, self_draw: ArrayLike) -> kit.Win:
        win = super().win(table, seat, self_draw)
        self_draw, is_untouched = win.hand.self_draw, ~kit.has_melds(table)
        with_flowers = self_draw & (table.drawn == kit.NO_TILE)
        # The winning tile of a flower win is that flower.
        kongs = _kongs_in_a_row(table, flowers=with_flowers) * self_draw
        flags = {
            "replacement": kongs > 0,
            "flower_replacement": win.flags["replacement"] & (kongs == 0),
            "kong_on_kong": kongs > 1,
            "robbing_kong": ~self_draw & (table.offer_from != kit.FROM_DISCARD),
            "heavenly": self_draw & is_untouched & (table.num_discards == 0),
            "earthly": ~self_draw & is_untouched & (table.num_discards == 1),
            "flower_win": with_flowers,
        }
        return replace(win, flags=win.flags | flags)

    def score(self, win: kit.Win) -> tuple[kit.Value, Array]:
        return scoring.score(self, win)

    def report(self, value: kit.Value, counts: dict[str, int]) -> dict[str, Any]:
        return super().report(value, counts) | {
            "value": int(value.doubles),
            "share": int(value.points),
        }

    def settle(self, table: kit.Table, values: kit.Value) -> kit.Table:
        is_excused = (table.drawn == kit.NO_TILE) | (_kongs_in_a_row(table, flowers=0) > 0)
        liable = jnp.where(is_excused, kit.NOBODY, kit.row(table.ledger.liable, table.turn))
        changes = payments.settlement(self, table, values.points * table.winners, liable)
        return kit.with_scores(table, table.match.scores + changes)

    def keeps_deal(self, table: kit.Table) -> Array:
        has_won = kit.row(table.winners, table.match.dealer) & (self.dealer_stays != "never")
        return has_won | ~table.winners.any() & (self.dealer_stays == "win_or_draw")

    @property
    def words(self) -> kit.Words:
        return words.words(self)

    def itemise(self, table: kit.Table, values: kit.Value) -> dict[str, Array]:
        blameless = kit.with_ledger(table, liable=jnp.full(4, kit.NOBODY, jnp.int32))
        plain = super().itemise(blameless, values)["win"]
        return {"win": plain, "liability": super().itemise(table, values)["win"] - plain}


def _kongs_in_a_row(table: kit.Table, flowers: ArrayLike) -> Array:
    """Counts the kongs that led to the latest tile, if just so many `flowers` came after them."""
    return table.ledger.kongs * (table.ledger.flowers == jnp.int32(flowers))
