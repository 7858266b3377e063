"""The Chinese Official referee: a match with its payments, and `score` and `generate` for cases."""

from collections.abc import Callable
from random import Random

from .flower_table import FlowerTable
from .hands import WIND_LETTERS, Group, Hand, from_case, melded_tiles, to_case
from .mcr_calculator import by_calculator
from .mcr_fan import NUMBERS
from .mcr_generator import random_mcr_hand
from .mcr_scoring import FLAGS, evaluate
from .mcr_shapes import arrangements
from .options import Rules, choose
from .table import Win
from .tiles import WINDS

__all__ = ["ELEMENTS", "OPTIONS", "Match", "by_calculator", "generate", "score"]

ELEMENTS = tuple(NUMBERS)
OPTIONS = {
    "flowers": (8, 0),
    "wall": ("shared", "per_seat"),
    "hands": (16, 1),
    "round_wind": ("by_round", *WIND_LETTERS),
    "min_points": (8, 0, 1, 16),  # Any other whole number is allowed too.
    "scoring": ("calculator", "green_book"),
}
SEATINGS = ("ABCD", "BADC", "CDBA", "DCAB")  # These open the four rounds, from East to North.
BASE_PAYMENT = 8


def rules_for(options: dict) -> Rules:
    minimum = options.get("min_points", OPTIONS["min_points"][0])
    if not isinstance(minimum, int) or minimum < 0:
        raise ValueError(f"min_points must be a whole number from 0, not {minimum!r}")
    given = {name: value for name, value in options.items() if name != "illegal_move"}
    rules = choose(OPTIONS | {"min_points": (minimum,)}, given)
    if rules.wall == "per_seat" and rules.flowers:
        raise ValueError("wall 'per_seat' needs flowers=0")
    if rules.round_wind != "by_round" and rules.hands != 1:
        raise ValueError(f"round_wind {rules.round_wind!r} needs hands=1")
    return rules


def score(case: dict) -> dict:
    return evaluate(from_case(case), rules_for(case.get("options", {})))


def generate(rng: Random, **options) -> dict:
    return to_case(random_mcr_hand(rng, rules_for(options)), options)


class Match(FlowerTable):
    DEAD_TILES = 0
    REPLACES_FLOWERS_FROM_BACK = True

    def __init__(
        self, first_dealer: int, on_complete: Callable[[dict, bool], None] | None = None, **options
    ):
        super().__init__(first_dealer, rules_for(options))
        self.first_dealer, self.on_complete, self.options = first_dealer, on_complete, options
        self.per_seat = self.rules.wall == "per_seat"

    # Seats and rounds.

    def _seating(self) -> list[int]:
        rounds, deals = divmod(self.passes, 4)
        opening = [(self.first_dealer + "ABCD".index(name)) % 4 for name in SEATINGS[rounds % 4]]
        return opening[deals:] + opening[:deals]

    def _round_wind(self) -> str:
        if self.rules.round_wind == "by_round":
            return super()._round_wind()
        return WINDS[WIND_LETTERS.index(self.rules.round_wind)]

    def _pass_deal(self) -> None:
        self.passes += 1
        self.dealer = self._seating()[0]

    def _is_over(self) -> bool:
        return self.hands_played == self.rules.hands

    # The walls.

    @property
    def live(self) -> int:
        return sum(map(len, self.walls.values())) if self.per_seat else super().live

    def _open(self) -> None:
        if self.per_seat:
            self.walls = {player: self.wall[seat::4] for seat, player in enumerate(self.seating)}
        super()._open()

    def _take(self, player: int, replacement: bool) -> str:
        if not self.per_seat:
            return super()._take(player, replacement)
        # A last discard has ended the hand already, so only a claimed kong finds its wall empty.
        if not self.walls[player]:
            self.events["kong_without_replacement"] += 1
            self._end_hand(None)
        return self.walls[player].pop(0)

    def _is_last_turn(self) -> bool:
        if self.per_seat:
            return not self.walls[self._next(self.on_turn)]
        return super()._is_last_turn()

    def _own_kongs(self, player: int, claimed: Group | None) -> set[str]:
        kongs = super()._own_kongs(player, claimed)
        if kongs and self.per_seat and not self.walls[player]:
            self.events["kong_barred_by_own_wall"] += 1
            return set()
        return kongs

    def _replace_dealt_flowers(self):
        for player in self.seating:
            while self._shortfall(player):
                self._replace_flower(player)
            yield from self._lay_out_flowers(player)

    # Winning.

    def _possible_win(
        self, player: int, tile: str, discarder: int | None = None, robbing: bool = False
    ) -> Win | None:
        if robbing and Group("pung", tile) not in self.players[discarder].melds:
            return None  # A concealed kong is offered to nobody.
        own = self.players[player]
        if not arrangements(Hand(own.tiles, own.melds, None if discarder is None else tile)):
            return None
        return super()._possible_win(player, tile, discarder, robbing)

    def _opening_flags(self, player: int, self_draw: bool) -> set[str]:
        return set()

    def _flags(self, player: int, self_draw: bool) -> set[str]:
        return super()._flags(player, self_draw) & FLAGS

    def _tile_flags(self, tile: str) -> set[str]:
        """The pond does not hold a discard while it is on offer."""
        melded = melded_tiles(meld for player in self.players for meld in player.melds)
        return {"fourth_copy"} if self.pond.count(tile) + melded.count(tile) == 3 else set()

    def _score(self, hand: Hand) -> dict:
        """Only a hand with a winning shape gets this far."""
        result = evaluate(hand, self.rules)
        self.events["complete_hand"] += 1
        if not result["legal"]:
            self.events["under_minimum"] += 1
        if self.on_complete:
            self.on_complete(to_case(hand, self.options), result["legal"])
        return result

    def _let_go(self, win: Win) -> None:
        self.events["passed_win"] += 1

    def _settle(self, win: Win | None) -> bool:
        if win:
            for loser in self._others(win.player):
                pays_value = win.discarder in (None, loser)
                self._pay(loser, win.player, BASE_PAYMENT + (self.value if pays_value else 0))
        return True
