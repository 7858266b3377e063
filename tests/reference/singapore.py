"""The Singapore referee: a match with its payments, and `score` and `generate` for cases."""

from random import Random

from . import singapore_bao as bao
from . import singapore_classical as classical
from .generator import common_flags, random_hand
from .hands import Group, Hand, count_kongs, from_case, pung_tiles, to_case
from .options import Rules, resolve
from .points import settlement
from .singapore_doubles import DOUBLES, LIMIT_HANDS, is_limit_hand, readings
from .table import Table, Win, others
from .tiles import ANIMALS, BONUS, FLOWERS, KINDS, SERIES, seat_flowers

ELEMENTS = (*DOUBLES, *LIMIT_HANDS)
OPTIONS = {
    "pinghu_flowerless": (4, 3.5, 3, 1),
    "pinghu_wait": ("chow", "any"),
    "min_doubles": (1, 0, 2),
    "limit": (5, 3, 4, 6, 7, 8, 9, 10),
    "scoring": ("modern", "classical"),
    "payment": ("discarder_double", "shooter"),
    "paid_as_self_draw": ("thirteen_wonders", "all_limit_hands", "none"),
    "concealed": (True, False),
    "humanly": (True, False),
    "all_green": (4, "off", "limit"),
    "flush_combo_bonus": (0, 2),
    "seven_pairs": (False, True),
    "early_honour_win": (False, True),
    "instant_payouts": (True, False),
    "bao": (True, False),
    "missed_discard": (True, False),
    "final_discard": (False, True),
    "dealer_on_draw": ("pass_if_payout", "stay", "pass"),
    "rounds": (4, 1, 2),
}
CLASSICAL_DEFAULTS = {"min_doubles": 0, "instant_payouts": False, "bao": False}


def rules_for(options: dict) -> Rules:
    if options.get("scoring") == "classical":
        options = CLASSICAL_DEFAULTS | options
    return resolve(OPTIONS, options)


def score(case: dict) -> dict:
    return evaluate(from_case(case), rules_for(case.get("options", {})))


def evaluate(hand: Hand, rules: Rules) -> dict:
    valued = [
        (r.doubles if rules.scoring == "modern" else classical.winner_score(hand, r, rules), r)
        for r in readings(hand, rules)
    ]
    best = max((value for value, _ in valued), default=0)
    tied = [reading for value, reading in valued if value == best]
    return {
        "value": best,
        "legal": any(reading.doubles >= rules.min_doubles for reading in tied),
        "elements": [list(e) for e in sorted({tuple(sorted(r.elements)) for r in tied})],
    }


def generate(rng: Random, **options) -> dict:
    rules = rules_for(options)
    hand = random_hand(rng, rules.seven_pairs, rules.early_honour_win)
    flowers = rng.choice([0, 0, 0, 0, 0, 0, 1, 1, 1, 2, 3, 5, 7])
    animals = rng.choice([0] * 12 + [1, 1, 1, 2, 3, 4])
    hand.bonus = rng.sample(FLOWERS, flowers) + rng.sample(ANIMALS, animals)
    if rng.random() < 0.015:
        hand.win_tile, hand.flags = None, {"flower_win"}
        hand.bonus = [*FLOWERS, *rng.sample(ANIMALS, animals)]
    elif rng.random() < 0.1 and (flags := _random_opening_flags(rng, hand)):
        hand.flags = flags
    else:
        hand.flags = common_flags(rng, hand, last_discard=rules.final_discard)
        if "replacement" in hand.flags and count_kongs(hand.melds) >= 2 and rng.random() < 0.5:
            hand.flags.add("kong_on_kong")
    return to_case(hand, options)


def _random_opening_flags(rng: Random, hand: Hand) -> set[str]:
    """Flags for a win at the very start, or none if this hand cannot be one."""
    if hand.seat_wind == "1z":
        happened = {
            "heavenly": True,
            "replacement": hand.melds or hand.bonus,
            "kong_on_kong": len(hand.melds) >= 2,
        }
        possible = hand.self_draw and hand.nothing_claimed
        return {flag for flag, holds in happened.items() if holds and possible}
    if hand.melds:
        return set()
    if hand.self_draw:
        return {"earthly", "replacement"} if hand.bonus and rng.random() < 0.3 else {"earthly"}
    # South draws before any second discard, so cannot win humanly.
    return {"earthly" if hand.seat_wind == "2z" or rng.random() < 0.3 else "humanly"}


def share(doubles: float) -> int:
    return 2 ** int(doubles) if doubles % 1 == 0 else 10 * 2 ** int(doubles - 3.5)


class Match(Table):
    TILES = KINDS * 4 + BONUS
    DEAD_TILES = 15

    def __init__(self, first_dealer: int, **options):
        super().__init__(first_dealer, rules_for(options))

    # Bonus tiles.

    def _open(self) -> None:
        self.payout_event = False
        # Per player, (liable player, case) in the order they arose.
        self.liabilities: list[list[tuple[int, str]]] = [[], [], [], []]
        self.fresh_kong_feeder = None  # only until the kong's replacement is passed up
        super()._draw(self.dealer)
        self.first_dealt = [set(own.tiles) for own in self.players]
        size = [14 if player == self.dealer else 13 for player in range(4)]
        while sum(tile not in BONUS for own in self.players for tile in own.tiles) < sum(size):
            for player in [self.dealer, *others(self.dealer)]:
                self._lay_out_bonus(player)
                for _ in range(size[player] - len(self.players[player].tiles)):
                    super()._draw(player, replacement=True)
                    self._lay_out_bonus(player)
        # The opening draws were not all the dealer's, whose newest tile is the winning one.
        self.drawn = self.players[self.dealer].tiles[-1]
        self.replacement = bool(self.players[self.dealer].bonus)

    def _draw(self, player: int, replacement: bool = False) -> None:
        if not replacement:
            self.fresh_kong_feeder = None
        super()._draw(player, replacement)
        if self.drawn in BONUS:
            self._lay_out_bonus(player)
            if self.live == 0:
                self._end_hand(None)
            self._draw(player, replacement=True)

    def _lay_out_bonus(self, player: int) -> None:
        """Show every bonus tile held, with the payouts and any flower win that follow."""
        own = self.players[player]
        new = [tile for tile in own.tiles if tile in BONUS]
        own.tiles = [tile for tile in own.tiles if tile not in BONUS]
        taker = player
        for tile in new:
            robbers = [p for p in others(player) if tile in FLOWERS and self._flowers(p) == 7]
            if robbers:
                [taker] = robbers
            self._show_bonus(taker if robbers else player, tile)
        if self._flowers(taker) == 8:
            hand = self._hand(taker)
            hand.self_draw, hand.flags = taker == player, {"flower_win"}
            self.events["eight_flowers" if hand.self_draw else "robbing_eighth"] += 1
            self._end_hand(Win(taker, None if hand.self_draw else player, hand, self._score(hand)))

    def _flowers(self, player: int) -> int:
        return sum(tile in FLOWERS for tile in self.players[player].bonus)

    def _show_bonus(self, player: int, tile: str) -> None:
        shown = self.players[player].bonus
        shown.append(tile)
        if self.live == 0:
            return
        combinations = [
            ("bite", ("cat", "rat")),
            ("bite", ("rooster", "centipede")),
            ("seat_flowers", seat_flowers(self._seat_wind(player))),
            ("animal_set", ANIMALS),
            *(("flower_set", series) for series in SERIES),
        ]
        for name, tiles in combinations:
            if tile not in tiles or not set(shown).issuperset(tiles):
                continue
            if len(tiles) == 4:
                self._payout(player, name, 8)
            elif self.first_dealt[player].issuperset(tiles):
                self._payout(player, f"dealt_{name}", 8)
            else:
                self._payout(player, name, 4)

    def _payout(self, player: int, name: str, amount: int, sole_payer: int | None = None) -> None:
        self.payout_event = True
        if self.rules.instant_payouts:
            self.events[f"payout_{name}"] += 1
            for opponent in others(player):
                self._pay(opponent if sole_payer is None else sole_payer, player, amount)

    # Turns and claims.

    def _score(self, hand: Hand) -> dict:
        return evaluate(hand, self.rules)

    def _may_discard(self) -> bool:
        return self.live > 0 or self.rules.final_discard

    def _is_blocked(self, player: int, tile: str) -> bool:
        earlier = self._since_own_discard(player)[:-1]
        return self.rules.missed_discard and any(discard.tile == tile for discard in earlier)

    def _may_rob_concealed_kong(self, win: Win) -> bool:
        return win.is_thirteen_wonders

    def _has_precedence(self, win: Win) -> bool:
        return win.is_thirteen_wonders

    def _opening_flags(self, player: int, self_draw: bool) -> set[str]:
        if player == self.dealer:
            return set() if self.discards else {"heavenly"}
        claimed = any(not meld.concealed for own in self.players for meld in own.melds)
        discarded = any(discard.player == player for discard in self.discards)
        if claimed or discarded or self.players[player].melds:
            return set()
        return {"earthly" if self_draw or len(self.discards) == 1 else "humanly"}

    def _before_meld(self, player: int, meld: Group, discarder: int | None) -> None:
        self.fresh_kong_feeder = None
        if self.rules.bao and discarder is not None:
            cases = bao.on_meld(self._hand(player), meld, self.rules)
            self.liabilities[player] += [(discarder, case) for case in cases]
            if meld.kind == "kong" and self.live <= 6 and self._is_fresh(meld.tile):
                self.fresh_kong_feeder = discarder
        if meld.kind == "kong":
            self._pay_kong(player, meld, discarder)

    def _pay_kong(self, player: int, kong: Group, discarder: int | None) -> None:
        if discarder is None:
            name, amount = ("concealed_kong", 8) if kong.concealed else ("added_kong", 4)
            self._payout(player, name, amount)
            return
        fresh = self.fresh_kong_feeder is not None
        self._payout(player, "claimed_kong", 4, discarder if fresh or self._shooter else None)
        if fresh and self.rules.instant_payouts:
            self.events["bao_fresh_kong_payout"] += 1

    def _is_fresh(self, tile: str) -> bool:
        melded = pung_tiles(meld for own in self.players for meld in own.melds)
        return tile not in self.pond and tile not in melded

    # Settlement.

    @property
    def _shooter(self) -> bool:
        return self.rules.payment == "shooter" and self.rules.scoring == "modern"

    def _settle(self, win: Win | None) -> bool:
        if win is None:
            passes = {"pass_if_payout": self.payout_event, "stay": False, "pass": True}
            return passes[self.rules.dealer_on_draw]
        modern = self.rules.scoring == "modern"
        payments = self._modern_payments(win) if modern else self._classical_payments(win)
        liabilities = self._standing_liabilities(win) if self.rules.bao else []
        if liabilities:
            liable = liabilities[-1][0]
            self.events.update({f"bao_{case}" for payer, case in liabilities if payer == liable})
            payments = [(liable if b == win.player else a, b, amount) for a, b, amount in payments]
        for payment in payments:
            self._pay(*payment)
        return win.player != self.dealer

    def _modern_payments(self, win: Win) -> list[tuple[int, int, int]]:
        if self._paid_as_self_draw(win):
            times = dict.fromkeys(others(win.player), 2)
        elif self._shooter:
            times = {win.discarder: 4}
        else:
            times = {loser: 2 if loser == win.discarder else 1 for loser in others(win.player)}
        return [(loser, win.player, n * share(self.value)) for loser, n in times.items()]

    def _paid_as_self_draw(self, win: Win) -> bool:
        elements = {element for option in win.result["elements"] for element in option}
        by_option = {
            "thirteen_wonders": win.is_thirteen_wonders,
            "all_limit_hands": any(is_limit_hand(element, self.rules) for element in elements),
            "none": False,
        }
        return win.discarder is None or by_option[self.rules.paid_as_self_draw]

    def _classical_payments(self, win: Win) -> list[tuple[int, int, int]]:
        scores = [
            self.value if p == win.player else classical.loser_score(self._hand(p), self.rules)
            for p in range(4)
        ]
        return settlement(scores, win.player, self.dealer)

    def _standing_liabilities(self, win: Win) -> list[tuple[int, str]]:
        """The (liable player, case) pairs that apply to this win, latest last."""
        earlier = self.liabilities[win.player]
        if win.discarder is None:
            feeder = self.fresh_kong_feeder
            return earlier if feeder is None else [*earlier, (feeder, "fresh_kong")]
        if self._shooter and not self._paid_as_self_draw(win):
            return []  # the discarder pays everything as it is
        cases = [case for payer, case in earlier if payer == win.discarder]
        if "flower_win" not in win.hand.flags:
            cases += bao.on_win(win.hand, self.rules)
            exempt = "robbing_kong" in win.hand.flags or win.is_thirteen_wonders
            if self.live <= 4 and self._is_fresh(win.hand.win_tile) and not exempt:
                cases.append("fresh_win")
        return [(win.discarder, case) for case in cases]
