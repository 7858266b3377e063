"""The Hong Kong referee: a match with its payments, and `score` and `generate` for cases."""

from random import Random

from .flower_table import FlowerTable
from .generator import common_flags, random_hand, tell_replacements_apart
from .hands import Group, Hand, from_case, pung_tiles, to_case
from .hong_kong_faan import FAAN, LIMIT_HANDS, evaluate
from .options import resolve
from .table import CHOWS, Liability, Win, chows_with, others
from .tiles import DRAGONS, FLOWERS, RUNS, without

ELEMENTS = (*FAAN, *LIMIT_HANDS)
OPTIONS = {
    "min_faan": (3, 0, 1),
    "limit": (10, 8, 13),
    "flowers": (True, False),
    "concealed": ("without_flowers", "always"),
    "flower_minimum": (True, False),
    "seven_pairs": (False, True),
    "spicy": ("half", "full"),
    "payment": ("shooter", "discarder_double"),
    "bao": (True, False),
    "multiple_winners": (False, True),
    "dealer_stays": ("never", "win", "win_or_draw"),
    "rounds": (4, 1, 2),
}


def score(case: dict) -> dict:
    return evaluate(from_case(case), resolve(OPTIONS, case.get("options", {})))


def generate(rng: Random, **options) -> dict:
    rules = resolve(OPTIONS, options)
    hand = random_hand(rng, rules.seven_pairs)
    flower_win = rules.flowers and rng.random() < 0.05
    if flower_win:
        hand.win_tile, hand.self_draw = None, True
        hand.bonus = rng.sample(FLOWERS, rng.choice([7, 7, 8]))
    elif rules.flowers:
        hand.bonus = rng.sample(FLOWERS, rng.choice([0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 5, 6, 7]))
    hand.flags = common_flags(rng, hand, last_discard=True)
    tell_replacements_apart(rng, hand)
    if flower_win:
        hand.flags.add("flower_win")
    elif rng.random() < 0.15 and (flags := _opening_flags_for(hand)):
        hand.flags = flags
    return to_case(hand, options)


def _opening_flags_for(hand: Hand) -> set[str]:
    """Flags for a win at the very start, or none if this hand cannot be one."""
    if hand.melds or hand.self_draw != (hand.seat_wind == "1z"):
        return set()
    if not hand.self_draw:
        return {"earthly"}
    return {"heavenly", "flower_replacement"} if hand.bonus else {"heavenly"}


def share(faan: int, spicy: str) -> int:
    if spicy == "full" or faan <= 4:
        return 2**faan
    doublings, odd = divmod(faan - 4, 2)
    return (24 if odd else 16) * 2**doublings


def swaps(meld: Group, claimed_tile: str) -> set[str]:
    """The kinds that may not be discarded straight after the claim."""
    if meld.kind != "chow":
        return {claimed_tile}
    two = set(meld.tiles) - {claimed_tile}
    return {tile for run in RUNS.values() if two.issubset(run) for tile in run} - two


class Match(FlowerTable):
    DEAD_TILES = 0
    REPLACES_FLOWERS_FROM_BACK = True

    def __init__(self, first_dealer: int, **options):
        super().__init__(first_dealer, resolve(OPTIONS, options))

    def _open(self) -> None:
        self.in_opening = True
        self.passed_wins: list[set[str]] = [set(), set(), set(), set()]
        self.liabilities: dict[int, Liability] = {}  # under the player who claimed
        super()._open()

    # Flowers.

    def _replace_dealt_flowers(self):
        lap = [self.dealer, *others(self.dealer)]
        while any(self._shortfall(player) for player in lap):
            for player in lap:
                yield from self._lay_out_flowers(player)
                for _ in range(self._shortfall(player)):
                    self._replace_flower(player)
                yield from self._lay_out_flowers(player)
        self.in_opening = False

    def _replace_flower(self, player: int) -> None:
        self.kongs_this_turn = 0  # a flower between two kongs spoils kong on kong
        super()._replace_flower(player)

    def _after_flowers(self, player: int):
        count = len(self.players[player].bonus)
        if count == 8:
            self._count_flower_event("eight_flowers")
            self._end_hand(self._flower_win(player))
        if count == 7:
            self._count_flower_event("seven_flowers_offered")
            if (yield player, {"win", "pass"}) == "win":
                self._count_flower_event("seven_flowers_won")
                self._end_hand(self._flower_win(player))
            self._count_flower_event("seven_flowers_declined")

    def _count_flower_event(self, name: str) -> None:
        self.events.update([name, f"{name}_in_opening"] if self.in_opening else [name])

    def _flower_win(self, player: int) -> Win:
        hand = self._hand(player)
        hand.self_draw, hand.flags = True, {"flower_win"}
        if not self.in_opening:
            hand.flags |= self._flags(player, self_draw=True)
        return Win(player, None, hand, self._score(hand))

    # Turns and claims.

    def _draw(self, player: int, replacement: bool = False) -> None:
        self.passed_wins[player].clear()
        super()._draw(player, replacement)

    def _choose(self, player: int, moves: set[str], claimed: Group | None):
        barred = swaps(claimed, self.discards[-1].tile) if claimed else set()
        allowed = moves - {f"discard {tile}" for tile in barred}
        if allowed != moves:
            self.events["blocked_swap"] += 1
        return (yield player, allowed)

    def _claims(self, player: int, tile: str, discarder: int, win: Win | None) -> set[str]:
        claims = super()._claims(player, tile, discarder, win)
        # A pung leaves at most one tile of its kind, so only a chow can leave no discard.
        for move in claims.intersection(CHOWS):
            chow = chows_with(tile)[move]
            if swaps(chow, tile) >= set(without([*self.players[player].tiles, tile], chow.tiles)):
                self.events["blocked_chow"] += 1
                claims.remove(move)
        return claims

    def _before_meld(self, player: int, meld: Group, discarder: int | None) -> None:
        self.passed_wins[player].clear()
        if discarder is None or not self.rules.bao:
            return
        melds = [*self.players[player].melds, meld]
        made = {
            "twelve_tiles": len(melds) == 4,
            "dragons": meld.tile in DRAGONS and set(pung_tiles(melds)).issuperset(DRAGONS),
        }
        if cases := {case for case, holds in made.items() if holds}:
            if player in self.liabilities and self.liabilities[player].player != discarder:
                self.events["liability_replaced"] += 1
            self.events.update(f"liable_{case}" for case in cases)
            self.liabilities[player] = Liability(discarder, cases)

    # Winning.

    def _score(self, hand: Hand) -> dict:
        return evaluate(hand, self.rules)

    def _possible_win(
        self, player: int, tile: str, discarder: int | None = None, robbing: bool = False
    ) -> Win | None:
        win = super()._possible_win(player, tile, discarder, robbing)
        if win and tile in self.passed_wins[player]:
            self.events["blocked_robbing" if robbing else "blocked_win"] += 1
            return None
        return win

    def _let_go(self, win: Win) -> None:
        self.events["passed_win"] += 1
        self.passed_wins[win.player].add(win.hand.win_tile)

    def _has_precedence(self, win: Win) -> bool:
        return win.is_thirteen_wonders

    def _may_share_win(self) -> bool:
        return self.rules.multiple_winners

    def _opening_flags(self, player: int, self_draw: bool) -> set[str]:
        if self.players[self.dealer].melds:
            return set()
        if self_draw:
            return set() if self.discards else {"heavenly"}
        return {"earthly"} if len(self.discards) == 1 else set()

    # Settlement.

    def _settle(self, win: Win | None) -> bool:
        if win is None:
            return self.rules.dealer_stays != "win_or_draw"
        if len(self.wins) > 1:
            self.events["multiple_winners"] += 1
        for each in self.wins:
            unit = share(each.result["value"], self.rules.spicy)
            for payer, shares in self._shares_owed(each).items():
                self._pay(payer, each.player, shares * unit)
        return self.rules.dealer_stays == "never" or self.dealer not in self.winners

    def _shares_owed(self, win: Win) -> dict[int, int]:
        if win.discarder is None:
            liable = self._liable_player(win)
            return dict.fromkeys(others(win.player), 2) if liable is None else {liable: 6}
        if "robbing_kong" in win.hand.flags:
            return {win.discarder: 6}
        if self.rules.payment == "shooter":
            return {win.discarder: 4}
        return dict.fromkeys(others(win.player), 1) | {win.discarder: 2}

    def _liable_player(self, self_draw: Win) -> int | None:
        liability = self.liabilities.get(self_draw.player)
        if liability is None:
            return None
        if self_draw.hand.flags & {"replacement", "flower_win"}:
            self.events["bao_exempt_win"] += 1
            return None
        self.events.update(f"bao_{case}" for case in liability.cases)
        return liability.player
