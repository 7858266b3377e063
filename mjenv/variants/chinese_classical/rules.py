"""Chinese Classical mahjong as a variant of the core."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array
from jax.typing import ArrayLike

from mjenv import kit
from mjenv.variants.chinese_classical import bao, scoring, words
from mjenv.variants.chinese_classical.options import ClassicalOptions

ORIGINAL_CALL = "original call"
LONGEST_RUN = 13  # of a dealer's wins

_MOST_POINTS = 2**30


@struct.dataclass
class Ledger:
    dealer_wins: Array  # int32[]: since the deal last moved on
    has_called: Array  # bool[seat]: made an original call
    kongs: Array  # int32[]: declared since the last discard
    cannons: bao.Cannons  # as everyone sees them, with no excuses
    shots: Array  # uint32[seat, meld]: the dangerous discards that each has melded


@dataclass(frozen=True, kw_only=True)
class ClassicalRules(ClassicalOptions, kit.FixedDealRules):
    id = "chinese_classical"
    version = "v2"
    earlier_versions: ClassVar = {"v1": {}}  # It played the same, but showed who was excused.
    patterns = scoring.PATTERNS
    situation = ("dealer_wins",)

    def __post_init__(self) -> None:
        super().__post_init__()
        most = _MOST_POINTS // (6 * self.hand_limit)  # East wins six times the limit.
        if not 0 < self.limit <= most:
            raise ValueError(f"limit must be 1 to {most:,}, not {self.limit}")

    @cached_property
    def flow(self) -> kit.Flow:
        return kit.Flow(
            seats=4,
            tiles=kit.WITH_FLOWERS if self.flowers else kit.STANDARD,
            shapes=scoring.SHAPES,
            reserve=self.dead_wall,
            replenishes_reserve=self.dead_wall == 14,
            bonus_from_front=True,
            bonus_in_laps=False,
            orphans_rob_concealed_kongs=True,
            declarations=(ORIGINAL_CALL,),
        )

    @cached_property
    def traits(self) -> kit.Traits:
        common = super().traits
        return replace(
            common,
            match_planes=common.match_planes | {"hands_played", "dealer_wins"},
            tenpai_declaration=ORIGINAL_CALL,
            flags={**common.flags, **scoring.FLAGS},
            units={"minipoints": "basic points", "doubles": "doubles"},
            scoring_bonus=kit.flowers.own_by_wind(),
            any_hand_wins=True,
        )

    @property
    def reward_scale(self) -> int:
        return 1000

    @property
    def own_plane_names(self) -> tuple[str, ...]:
        each = (kit.planes.by_player(name, 4) for name in ("bonus", "status", "liable"))
        return ("hands_played", "dealer_wins", "kongs_in_a_row", *sum(each, ()))

    @property
    def own_kind_planes(self) -> tuple[str, ...]:
        return ()

    def own_planes(self, table: kit.Table, seat: Array) -> list[Array]:
        ledger, cannons = table.ledger, table.ledger.cannons
        status = ledger.has_called * (1 + 2 * jnp.int32(kit.has_discarded(table)))
        liable = kit.planes.seats_by_player(table, seat, cannons.liable)
        cases = kit.planes.binary_by_player(table, seat, cannons.cases << 4)
        return [
            *map(kit.planes.binary, (table.match.hand_number, ledger.dealer_wins, ledger.kongs)),
            *kit.flowers.planes_of(table, seat),
            *kit.planes.binary_by_player(table, seat, status),
            *map(jnp.logical_or, liable, cases),
        ]

    def visible_ledger(self, table: kit.Table, seat: Array) -> dict[str, Array]:
        ledger = table.ledger
        return super().visible_ledger(table, seat) | {
            "kongs_in_a_row": ledger.kongs,
            "original_call": ledger.has_called,
            "liable": kit.liability.as_seen_by(table, seat, ledger.cannons.liable),
            "liable_cases": ledger.cannons.cases,
        }

    def new_ledger(self, previous: Ledger | None = None) -> Ledger:
        dealer_wins = jnp.int32(0) if previous is None else previous.dealer_wins
        no_shots = jnp.zeros((4, 4), jnp.uint32)
        return Ledger(dealer_wins, jnp.zeros(4, bool), jnp.int32(0), bao.none(), no_shots)

    def after_resample(self, table: kit.Table, seats: Array) -> kit.Table:
        return kit.with_ledger(table, shots=bao.without_excuses(table.ledger.shots, seats))

    def known_tenpai(self, table: kit.Table) -> Array:
        return table.ledger.has_called

    def at_position(self, table: kit.Table) -> kit.Table:
        thrown = kit.discards(table)
        for call in (each for each in thrown if each.is_marked):
            if any(each.seat == call.seat for each in thrown[: call.number - 1]):
                raise ValueError("an original call goes with a player's first discard: mark that *")
        called = {each.seat for each in thrown if each.is_marked}
        return kit.with_ledger(table, has_called=jnp.array([x in called for x in range(4)]))

    def marks_discard(self, table: kit.Table) -> Array:
        return kit.row(table.ledger.has_called & ~kit.has_discarded(table), table.turn)

    def limit_turn(self, table: kit.Table, moves: kit.LegalMoves) -> kit.LegalMoves:
        if not self.original_call:
            return moves
        each = table.hands, table.melds, table.ledger.has_called, ~kit.has_discarded(table)
        hand, melds, has_called, is_first = kit.row(each, table.turn)
        ready = scoring.SHAPES.tenpai_discards(hand)
        frozen = jnp.where(is_first, ready, kit.packed.one(table.drawn, 4))
        named = {
            "win": moves.named["win"] & ~(has_called & is_first),
            ORIGINAL_CALL: is_first & ~has_called & (melds.count == 0) & ready.any(),
        }
        return replace(
            moves,
            discards=jnp.where(has_called, frozen, moves.discards),
            kongs=moves.kongs * ~has_called,
            named={**moves.named, **named},
        )

    def limit_claims(self, table: kit.Table, melds: dict[str, Array]) -> dict[str, Array]:
        return {name: can & ~table.ledger.has_called for name, can in melds.items()}

    def may_win(self, table: kit.Table, complete: Array, source: kit.Source) -> Array:
        return complete

    def after_move(self, table: kit.Table, move: kit.Move) -> kit.Table:
        calls = move.named(ORIGINAL_CALL) & (table.seats == table.turn)
        return kit.with_ledger(table, has_called=table.ledger.has_called | calls)

    def after_offer(self, table: kit.Table, claim: kit.Move) -> kit.Table:
        ledger, is_discard = table.ledger, table.offer_from == kit.FROM_DISCARD
        kongs = jnp.where(is_discard, claim.named("claim kong"), ledger.kongs + 1)
        if not self.bao:
            return kit.with_ledger(table, kongs=kongs)

        def note(ledger: Ledger, table: kit.Table) -> Ledger:
            shots = bao.shot_at(self.flow, table, table.claimant) * (table.seats == table.claimant)
            by_meld = shots[:, None] * (
                table.melds.count[:, None] == jnp.arange(4, dtype=jnp.int32)
            )
            cannons = bao.after_shots(ledger.cannons, shots)
            return replace(ledger, cannons=cannons, shots=ledger.shots | by_meld)

        is_due = claim.claims_meld & bao.may_be_dangerous(self.flow, table, table.claimant)
        ledger = kit.rarely(note, is_due, ledger, table, one_in=48)
        return replace(table, ledger=replace(ledger, kongs=kongs))

    def win(self, table: kit.Table, seat: Array, self_draw: ArrayLike) -> kit.Win:
        win, ledger = super().win(table, seat, self_draw), table.ledger
        self_draw, is_discard = win.hand.self_draw, table.offer_from == kit.FROM_DISCARD
        flags = {
            "flower_replacement": jnp.bool_(False),  # It counts as any other draw.
            "kong_on_kong": win.flags["replacement"] & (ledger.kongs > 1),
            "heavenly": self_draw & (table.num_discards == 0),
            "earthly": ~self_draw & is_discard & (table.num_discards == 1),
            "original_call": kit.row(ledger.has_called, seat),
            "thirteenth_win": (seat == table.match.dealer) & _would_end_the_run(table),
            "loser": jnp.bool_(False),
        }
        return replace(win, flags=win.flags | flags)

    def score(self, win: kit.Win) -> tuple[kit.Value, Array]:
        (value, is_complete), has_lost = scoring.of_winner(self, win), win.flags["loser"]
        value = jax.tree.map(partial(jnp.where, has_lost), scoring.of_loser(self, win), value)
        return value, is_complete & ~has_lost

    def report(self, value: kit.Value, counts: dict[str, int]) -> dict[str, Any]:
        figures = {"points": int(value.minipoints), "doubles": int(value.doubles)}
        return super().report(value, counts) | figures

    def values(self, table: kit.Table) -> kit.Value:
        best = scoring.of_winner(self, self._winning_hand(table))[0]

        def value(seat: Array, has_won: Array) -> kit.Value:
            hand = kit.losing_hands.as_it_stands(table, seat, self.win(table, seat, False))
            found = jax.tree.map(partial(jnp.where, has_won), best, scoring.of_loser(self, hand))
            return jax.tree.map(lambda x: jnp.where(table.winners.any(), x, 0), found)

        return jax.vmap(value)(table.seats, table.winners)

    def _winning_hand(self, table: kit.Table) -> kit.Win:
        return self.win(table, table.nearest(table.winners), table.ending == kit.SELF_DRAW)

    def _liable(self, table: kit.Table) -> Array:
        winner = table.nearest(table.winners)
        is_on_discard = (table.ending == kit.CLAIMED_WIN) & (table.offer_from == kit.FROM_DISCARD)
        last = bao.shot_at(self.flow, table, winner) * (table.winners & is_on_discard)
        shots = jnp.concatenate([table.ledger.shots, last[:, None]], 1)
        return bao.liable(shots, winner, self._winning_hand(table))

    def settle(self, table: kit.Table, values: kit.Value) -> kit.Table:
        owed, between_losers = kit.losing_hands.debts(table, values.points, self.east_double)
        liable = self._liable(table) if self.bao else jnp.int32(kit.NOBODY)
        changes = table.winners * owed.sum() - kit.liability.pay_for_all(table, owed, liable)
        changes += between_losers * ((liable == kit.NOBODY) & self.losers_settle)

        goes_on = kit.row(table.winners, table.match.dealer) & ~_would_end_the_run(table)
        wins = table.ledger.dealer_wins
        wins = jnp.where(table.winners.any(), (wins + 1) * goes_on, wins)
        return kit.with_scores(
            kit.with_ledger(table, dealer_wins=wins), table.match.scores + changes
        )

    def keeps_deal(self, table: kit.Table) -> Array:
        return ~table.winners.any() | (table.ledger.dealer_wins > 0)

    @property
    def words(self) -> kit.Words:
        return words.words(self)

    def basic_points(self, table: kit.Table, seat: Array) -> dict[str, Array]:
        total = kit.row(table.match.result.values.minipoints, seat)
        won = scoring.items_of_winner(self, self._winning_hand(table), total)
        hand = kit.losing_hands.as_it_stands(table, seat, self.win(table, seat, False))
        lost = scoring.items_of_loser(hand)
        return {x: jnp.where(kit.row(table.winners, seat), won[x], lost.get(x, 0)) for x in won}

    def itemise(self, table: kit.Table, values: kit.Value) -> dict[str, Array]:
        owed = kit.losing_hands.debts(table, values.points, self.east_double)[0]
        between = kit.losing_hands.each_debt(table, values.points, self.east_double)
        liable = self._liable(table) if self.bao else jnp.int32(kit.NOBODY)
        return {
            "win": table.winners * owed.sum() - owed,
            "liability": owed - kit.liability.pay_for_all(table, owed, liable),
            "between the losers": between * ((liable == kit.NOBODY) & self.losers_settle),
        }


def _would_end_the_run(table: kit.Table) -> Array:
    return table.ledger.dealer_wins >= LONGEST_RUN - 1
