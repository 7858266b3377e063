"""The Chinese Classical referee: a match with its payments, and `score` and `generate`."""

from collections import Counter
from random import Random

from . import chinese_classical_bao as bao
from .chinese_classical_generator import random_classical_hand
from .chinese_classical_scoring import DOUBLES, LIMIT_HANDS, evaluate
from .flower_table import FlowerTable
from .hands import Group, Hand, count_kongs, from_case, melded_tiles, to_case
from .options import Rules, resolve
from .points import settlement
from .splits import waits
from .table import Liability, Win, others
from .tiles import without

ELEMENTS = (*DOUBLES, *LIMIT_HANDS)
OPTIONS = {
    "win_points": (10, 20),
    "limit": (1000, 500),  # any positive whole number will do: see `rules_for`
    "claimed_kong_concealed": (True, False),
    "flowers": (True, False),
    "own_flowers": ("both", "each"),
    "dead_wall": (16, 14),
    "original_call": (True, False),
    "bao": (True, False),
    "losers_settle": (True, False),
    "east_double": (True, False),
    "rounds": (4, 1, 2),
}


def rules_for(options: dict) -> Rules:
    limit = options.get("limit", OPTIONS["limit"][0])
    if not isinstance(limit, int) or limit < 1:
        raise ValueError(f"limit must be a positive whole number, not {limit!r}")
    return resolve(OPTIONS | {"limit": (limit,)}, options)


def score(case: dict) -> dict:
    return evaluate(from_case(case), rules_for(case.get("options", {})))


def generate(rng: Random, **options) -> dict:
    return to_case(random_classical_hand(rng, rules_for(options)), options)


def payments(
    scores: list[int], winner: int, dealer: int, liable: int | None, rules: Rules
) -> list[tuple[int, int, int]]:
    """Every payment, as (payer, payee, amount)."""
    owed = settlement(scores, winner, dealer if rules.east_double else None)
    if liable is not None:
        return [(liable, payee, amount) for _, payee, amount in owed if payee == winner]
    return [(a, b, amount) for a, b, amount in owed if b == winner or rules.losers_settle]


class Match(FlowerTable):
    REPLACES_FLOWERS_FROM_BACK = False

    def __init__(self, first_dealer: int, dealer_wins: int = 0, **options):
        super().__init__(first_dealer, rules_for(options))
        if dealer_wins not in range(13):
            raise ValueError(f"dealer_wins must be from 0 to 12, not {dealer_wins!r}")
        self.dealer_wins = dealer_wins
        self.DEAD_TILES = self.rules.dead_wall

    def _open(self) -> None:
        self.callers: set[int] = set()
        self.liabilities: dict[int, Liability] = {}  # under the player who took the tile
        super()._open()

    # The wall.

    @property
    def live(self) -> int:
        """A dead wall of 16 is not replenished, so it shrinks by a loose tile for each kong."""
        return super().live + (count_kongs(self._all_melds()) if self.DEAD_TILES == 16 else 0)

    def _all_melds(self) -> list[Group]:
        return [meld for own in self.players for meld in own.melds]

    def _replace_dealt_flowers(self):
        for player in [self.dealer, *others(self.dealer)]:
            while self._shortfall(player):
                self._replace_flower(player)
            yield from self._lay_out_flowers(player)

    # The original call.

    def _choose(self, player: int, moves: set[str], claimed: Group | None):
        if player in self.callers:
            if any(move.startswith("kong") for move in moves):
                self.events["caller_blocked_kong"] += 1
            return (yield player, moves & {"win", f"discard {self.drawn}"})
        calling = self._calling_discards(player)
        if not calling:
            return (yield player, moves)
        self.events["original_call_offered"] += 1
        move = yield player, moves | {"original call"}
        if move != "original call":
            return move
        self.events["original_call"] += 1
        self.callers.add(player)
        return (yield player, calling)

    def _calling_discards(self, player: int) -> set[str]:
        """The discards with which an original call could be made now."""
        own = self.players[player]
        discarded = any(discard.player == player for discard in self.discards)
        if discarded or own.melds or not self.rules.original_call:
            return set()
        left = {tile: Hand(without(own.tiles, [tile])) for tile in own.tiles}
        return {f"discard {tile}" for tile, hand in left.items() if waits(hand, seven_pairs=False)}

    def _claims(self, player: int, tile: str, discarder: int, win: Win | None) -> set[str]:
        claims = super()._claims(player, tile, discarder, win)
        if player in self.callers and claims - {"win"}:
            self.events["caller_blocked_claim"] += 1
            return claims & {"win"}
        return claims

    # Winning.

    def _score(self, hand: Hand) -> dict:
        return evaluate(hand, self.rules)

    def _hand(self, player: int) -> Hand:
        hand = super()._hand(player)
        on_table = Counter(self.pond + melded_tiles(self._all_melds()))
        hand.exhausted = [kind for kind, count in on_table.items() if count == 4]
        return hand

    def _flags(self, player: int, self_draw: bool) -> set[str]:
        happened = {
            "original_call": player in self.callers,
            "thirteenth_win": player == self.dealer and self.dealer_wins == 12,
        }
        return super()._flags(player, self_draw) | {flag for flag in happened if happened[flag]}

    def _opening_flags(self, player: int, self_draw: bool) -> set[str]:
        if self_draw:
            return set() if self.discards else {"heavenly"}
        return {"earthly"} if len(self.discards) == 1 else set()

    # Letting off a cannon.

    def _before_meld(self, player: int, meld: Group, discarder: int | None) -> None:
        if discarder is not None:
            self._take_discard(player)

    def _take_discard(self, player: int) -> None:
        """Note any liability that comes of the player's taking the latest discard."""
        discarder, tile = self.discards[-1]
        cases = self._dangers(player, tile)
        if not cases or not self.rules.bao:
            return
        if self._had_no_choice(discarder):
            self.events["excused_discard"] += 1
            return
        self.events.update(f"liable_{case}" for case in cases)
        if earlier := self.liabilities.get(player):
            if earlier.player == discarder:
                self.events["liability_extended"] += 1
                cases |= earlier.cases
            else:
                self.events["liability_replaced"] += 1
        self.liabilities[player] = Liability(discarder, cases)

    def _dangers(self, player: int, tile: str) -> set[str]:
        """The cases that made `tile` dangerous towards the player before the latest discard."""
        cases = bao.dangers(self.players[player].melds, tile)
        fresh = self.live <= 4 and all(earlier.tile != tile for earlier in self.discards[:-1])
        return cases | {"fresh_tile"} if fresh else cases

    def _had_no_choice(self, discarder: int) -> bool:
        return all(
            any(self._dangers(opponent, tile) for opponent in others(discarder))
            for tile in self.players[discarder].tiles
        )

    def _liable_player(self, win: Win) -> int | None:
        if win.discarder is not None and "robbing_kong" not in win.hand.flags:
            self._take_discard(win.player)
        liability = self.liabilities.get(win.player)
        if liability is None:
            return None
        cases = liability.cases & bao.fulfilled(win.hand)
        self.events.update([f"bao_{case}" for case in cases] or ["liability_unfulfilled"])
        return liability.player if cases else None

    # Settlement.

    def _settle(self, win: Win | None) -> bool:
        if win is None:
            return False
        scores = [self.value if p == win.player else self._losing_score(p) for p in range(4)]
        if max(scores) > self.value:
            self.events["loser_outscores_winner"] += 1
        liable = self._liable_player(win)
        for payment in payments(scores, win.player, self.dealer, liable, self.rules):
            self._pay(*payment)
        passes = win.player != self.dealer or "thirteenth_win" in win.hand.flags
        self.dealer_wins = 0 if passes else self.dealer_wins + 1
        return passes

    def _losing_score(self, player: int) -> int:
        hand = self._hand(player)
        hand.flags = {"loser"}
        return self._score(hand)["value"]
