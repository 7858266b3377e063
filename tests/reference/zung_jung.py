"""The Zung Jung referee: a match with its payments, and `score` and `generate` for cases."""

from random import Random

from .generator import common_flags, random_hand
from .hands import Hand, from_case, to_case
from .options import resolve
from .table import Table, Win, others
from .tiles import KINDS
from .zung_jung_scoring import POINTS, evaluate

ELEMENTS = tuple(POINTS)
OPTIONS = {
    "challenge_counters": (False, True),
    "counter_fine": (5, *range(101)),
    "min_points": (0, 5),
    "payoff": ("formal", "uniform"),
    "earth_payment": ("east_responsible", "shared"),
    "kong_after_claim": (False, True),
    "rounds": (4, 1, 2),
}


def score(case: dict) -> dict:
    return evaluate(from_case(case), resolve(OPTIONS, case.get("options", {})))


def generate(rng: Random, **options) -> dict:
    resolve(OPTIONS, options)
    hand = random_hand(rng, seven_pairs=True)
    hand.flags = common_flags(rng, hand, last_discard=True)
    is_dealer = hand.seat_wind == "1z"
    if not hand.melds and hand.self_draw == is_dealer and rng.random() < 0.15:
        hand.flags = {"heavenly" if is_dealer else "earthly"}
    return to_case(hand, options)


def shares(value: int) -> tuple[int, int]:
    """What the responsible player pays, and what each other loser pays."""
    bystander = min(value, 25)
    return 3 * value - 2 * bystander, bystander


def move_counters(own: int, table: int, value: int, fine: int = 5) -> tuple[int, int, int]:
    """The winner's and the table's counters after a win, and what each opponent is owed."""
    if value == 0:
        own, table = own + 1, table + 1
        return own, table, fine * (own + table)
    return max(own - value // 5, 0), max(table - 1, 0, value // 40), 0


class Match(Table):
    TILES = KINDS * 4
    DEAD_TILES = 14

    def __init__(self, first_dealer: int, **options):
        super().__init__(first_dealer, resolve(OPTIONS, options))
        self.table_counters = 0
        self.player_counters = [0, 0, 0, 0]

    def _score(self, hand: Hand) -> dict:
        return evaluate(hand, self.rules)

    def _may_follow_claim_with_kong(self) -> bool:
        return self.rules.kong_after_claim

    def _opening_flags(self, player: int, self_draw: bool) -> set[str]:
        if self.players[self.dealer].melds:
            return set()
        if self_draw:
            return set() if self.discards else {"heavenly"}
        return {"earthly"} if len(self.discards) == 1 else set()

    def _settle(self, win: Win | None) -> bool:
        if win:
            self._pay_winner(win)
            if self.elements == [[]]:
                self.events["chicken_hand"] += 1
            if self.rules.challenge_counters:
                self._challenge(win.player)
        return self.table_counters == 0

    def _pay_winner(self, win: Win) -> None:
        responsible = self._responsible(win)
        large, small = (self.value, self.value) if responsible is None else shares(self.value)
        for loser in others(win.player):
            self._pay(loser, win.player, large if loser == responsible else small)

    def _responsible(self, win: Win) -> int | None:
        if win.discarder is None or self.rules.payoff == "uniform":
            return None
        if "earthly" in win.hand.flags and self.rules.earth_payment == "shared":
            return None
        if "robbing_kong" in win.hand.flags:
            return win.discarder
        recent = self._since_own_discard(win.player)
        first = next(player for player, tile in recent if tile == win.hand.win_tile)
        if first == win.player:
            self.events["immunity_own_discard"] += 1
            return None
        if first != win.discarder:
            self.events["immunity_earlier_discarder"] += 1
        return first

    def _challenge(self, winner: int) -> None:
        self.player_counters[winner], self.table_counters, fee = move_counters(
            self.player_counters[winner], self.table_counters, self.value, self.rules.counter_fine
        )
        for opponent in others(winner):
            self._pay(winner, opponent, fee)
        if fee:
            self.events["chicken_payment"] += 1
