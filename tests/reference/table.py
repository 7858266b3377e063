"""The turns, claims and run of deals that the Chinese games have in common.

A hand is one generator that yields (player, legal moves) and is sent the chosen move, so the
code reads in the order of play.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn

from .hands import Group, Hand
from .options import Rules
from .tiles import RUNS, WINDS, without

CHOWS = ("chow low", "chow middle", "chow high")
STRENGTH = {"win": 3, "pung": 2, "claim kong": 2, **dict.fromkeys(CHOWS, 1), "pass": 0}


@dataclass
class Player:
    tiles: list[str]
    melds: list[Group] = field(default_factory=list)
    bonus: list[str] = field(default_factory=list)


class Discard(NamedTuple):
    player: int
    tile: str


class Win(NamedTuple):
    player: int
    discarder: int | None  # None on a self-draw
    hand: Hand
    result: dict  # as `score` returns it

    @property
    def is_thirteen_wonders(self) -> bool:
        return "thirteen_wonders" in self.result["elements"][0]


class Liability(NamedTuple):
    player: int  # who may have to pay for all
    cases: set[str]


class HandOver(Exception):
    """Unwinds the hand, which can end in the middle of any step."""


def others(player: int) -> list[int]:
    """The opponents, in turn order if nobody has changed seats."""
    return [(player + step) % 4 for step in (1, 2, 3)]


def chows_with(tile: str) -> dict[str, Group]:
    return {CHOWS[run.index(tile)]: Group("chow", low) for low, run in RUNS.items() if tile in run}


class Table:
    TILES: tuple[str, ...]
    DEAD_TILES: int

    def __init__(self, first_dealer: int, rules: Rules):
        self.rules = rules
        self.dealer = first_dealer
        self.scores = [0, 0, 0, 0]
        self.events = Counter()
        self.passes = self.hands_played = 0
        self.over = False
        self.hand_over = True
        self.to_act, self._legal = None, set()
        self.wins: list[Win] = []  # the strongest claim first
        self.winner, self.value, self.elements = None, 0, []

    def deal(self, wall) -> None:
        if self.over or not self.hand_over:
            raise ValueError("no deal is due")
        if sorted(wall) != sorted(self.TILES):
            raise ValueError(f"the wall must be the game's {len(self.TILES)} tiles")
        self.seating = self._seating()
        seats = [self.seating.index(player) for player in range(4)]
        self.players = [Player(list(wall[13 * seat : 13 * seat + 13])) for seat in seats]
        self.wall = list(wall[52:])
        self.discards: list[Discard] = []  # claimed ones too
        self.pond: list[str] = []  # unclaimed discards only
        self.drawn, self.replacement = None, False
        self.kongs_this_turn = 0
        self.hand_over = False
        self.wins = []
        self.winner, self.value, self.elements = None, 0, []
        self._flow = self._play_hand()
        self._advance(None)

    def legal(self) -> set[str]:
        return set(self._legal)

    def play(self, move: str) -> None:
        if move not in self._legal:
            raise ValueError(f"{move!r} is not among {sorted(self._legal)}")
        self._advance(move)

    @property
    def live(self) -> int:
        return len(self.wall) - self.DEAD_TILES

    @property
    def winners(self) -> list[int]:
        return sorted(win.player for win in self.wins)

    # What each game must supply.

    def _score(self, hand: Hand) -> dict:
        raise NotImplementedError

    def _opening_flags(self, player: int, self_draw: bool) -> set[str]:
        """The flags for winning at the very start of the hand."""
        raise NotImplementedError

    def _settle(self, win: Win | None) -> bool:
        """Make the payments for a win or a drawn hand, and say whether the deal passes."""
        raise NotImplementedError

    # What a game may change.

    def _seating(self) -> list[int]:
        """Who is East, South, West and North in the coming hand."""
        return [self.dealer, *others(self.dealer)]

    def _round_wind(self) -> str:
        return WINDS[self.passes // 4]

    def _pass_deal(self) -> None:
        self.dealer = (self.dealer + 1) % 4
        self.passes += 1

    def _is_over(self) -> bool:
        return self.passes == 4 * self.rules.rounds or self.hands_played == self.rules.max_hands

    def _is_last_turn(self) -> bool:
        """Whether no draw can follow the turn in progress, or its discard."""
        return self.live == 0

    def _open(self) -> None:
        self._draw(self.dealer)

    def _take(self, player: int, replacement: bool) -> str:
        return self.wall.pop(-1 if replacement else 0)

    def _draw(self, player: int, replacement: bool = False) -> None:
        self.drawn, self.replacement = self._take(player, replacement), replacement
        self.players[player].tiles.append(self.drawn)

    def _after_deal(self):
        """Yield the decisions that come before the dealer's first turn."""
        yield from ()

    def _after_draw(self, player: int):
        """Yield the decisions that come between a draw and the turn it begins."""
        yield from ()

    def _choose(self, player: int, moves: set[str], claimed: Group | None):
        """Ask for one of the usual moves of a turn, and return it."""
        return (yield player, moves)

    def _may_discard(self) -> bool:
        return True

    def _may_follow_claim_with_kong(self) -> bool:
        return False

    def _is_blocked(self, player: int, tile: str) -> bool:
        return False

    def _may_rob_concealed_kong(self, win: Win) -> bool:
        return False

    def _tile_flags(self, tile: str) -> set[str]:
        """The flags that depend on which tile is won on."""
        return set()

    def _has_precedence(self, win: Win) -> bool:
        return False

    def _may_share_win(self) -> bool:
        return False

    def _let_go(self, win: Win) -> None:
        """Called when a player answers the offer of another's tile with anything but a win."""

    def _before_meld(self, player: int, meld: Group, discarder: int | None) -> None:
        """Called once a meld is certain, with the table still as it was before it."""

    # The flow of a hand.

    def _advance(self, move: str | None) -> None:
        try:
            self.to_act, self._legal = self._flow.send(move)
        except HandOver:
            self.to_act, self._legal = None, set()

    def _play_hand(self):
        self._open()
        yield from self._after_deal()
        player, claimed = self.dealer, None
        while True:
            tile = yield from self._turn(player, claimed)
            self.players[player].tiles.remove(tile)
            self.discards.append(Discard(player, tile))
            self.kongs_this_turn = 0
            claimer, move = yield from self._offer_discard(player, tile)
            if claimer is not None:
                player, claimed = claimer, self._claim(claimer, move, player, tile)
                continue
            if self._is_last_turn():
                self._end_hand(None)
            self.pond.append(tile)
            player, claimed = self._next(player), None
            self._draw(player)

    def _turn(self, player: int, claimed: Group | None):
        """Play up to the discard and return it. `claimed` is a chow or pung taken just now."""
        self.on_turn = player
        while True:
            if not claimed:
                yield from self._after_draw(player)
            win = None if claimed else self._possible_win(player, self.drawn)
            moves = {"win"} if win else set()
            if self._may_discard():
                moves |= {f"discard {tile}" for tile in self.players[player].tiles}
                moves |= {f"kong {tile}" for tile in self._own_kongs(player, claimed)}
            elif win:
                moves.add("pass")
            move = (yield from self._choose(player, moves, claimed)) if moves else "pass"
            if move in ("win", "pass"):
                self._end_hand(win if move == "win" else None)
            verb, tile = move.split()
            if verb == "discard":
                return tile
            yield from self._declare_kong(player, tile)
            claimed = None

    def _own_kongs(self, player: int, claimed: Group | None) -> set[str]:
        if self._is_last_turn() or (claimed and not self._may_follow_claim_with_kong()):
            return set()
        tiles, melds = self.players[player].tiles, self.players[player].melds
        pungs = {meld.tile for meld in melds if meld.kind == "pung" and meld != claimed}
        return {tile for tile in tiles if tiles.count(tile) == 4 or tile in pungs}

    def _declare_kong(self, player: int, tile: str):
        own = self.players[player]
        concealed = Group("pung", tile) not in own.melds
        # Only the fourth tile leaves for now, so a robbed declarer is left with a pung.
        own.tiles.remove(tile)
        wins = {p: self._possible_win(p, tile, player, robbing=True) for p in self._others(player)}
        claims = {
            p: {"win"}
            for p, win in wins.items()
            if win and (not concealed or self._may_rob_concealed_kong(win))
        }
        if robbers := (yield from self._ask(claims, wins)):
            self.events["robbed_concealed_kong" if concealed else "robbed_kong"] += 1
            self._award([wins[robber] for robber in robbers])
        kong = Group("kong", tile, concealed, added=not concealed)
        self._before_meld(player, kong, None)
        if concealed:
            own.tiles = without(own.tiles, [tile] * 3)
            own.melds.append(kong)
        else:
            own.melds[own.melds.index(Group("pung", tile))] = kong
        self.events["concealed_kong" if concealed else "added_kong"] += 1
        self._replace_kong(player)

    def _replace_kong(self, player: int) -> None:
        self.kongs_this_turn += 1
        self._draw(player, replacement=True)

    def _offer_discard(self, discarder: int, tile: str):
        """Return who takes the tile for a meld and how, unless a win ends the hand."""
        wins = {p: self._possible_win(p, tile, discarder) for p in self._others(discarder)}
        claims = {p: self._claims(p, tile, discarder, win) for p, win in wins.items()}
        answers = yield from self._ask(claims, wins)
        if claimed_wins := [wins[p] for p, move in answers.items() if move == "win"]:
            self._award(claimed_wins)
        return next(iter(answers.items()), (None, "pass"))

    def _claims(self, player: int, tile: str, discarder: int, win: Win | None) -> set[str]:
        held = self.players[player].tiles
        claims = {"win"} if win else set()
        if not self._is_last_turn():
            if held.count(tile) >= 2:
                claims.add("pung")
            if held.count(tile) == 3:
                claims.add("claim kong")
            if player == self._next(discarder):
                for move, chow in chows_with(tile).items():
                    if set(chow.tiles) - {tile} <= set(held):
                        claims.add(move)
        if claims & {"win", "pung"} and self._is_blocked(player, tile):
            self.events["blocked_win" if win else "blocked_pung"] += 1
            claims -= {"win", "pung"}
        return claims

    def _ask(self, claims: dict[int, set[str]], wins: dict[int, Win | None]):
        """Collect every answer, then return each claimer's, the strongest first."""
        answers = {}
        for player, moves in claims.items():
            if moves:
                answers[player] = yield player, moves | {"pass"}
                if "win" in moves and answers[player] != "win":
                    self._let_go(wins[player])
        claimers = [player for player, move in answers.items() if move != "pass"]
        if list(answers.values()).count("win") > 1:
            self.events["several_winning_claims"] += 1

        def strength(player):
            move = answers[player]
            return STRENGTH[move], move == "win" and self._has_precedence(wins[player])

        claimers.sort(key=strength, reverse=True)  # equal claims stay in turn order
        return {player: answers[player] for player in claimers}

    def _claim(self, player: int, move: str, discarder: int, tile: str) -> Group | None:
        """Return the new meld, or None if it was a kong and so a draw has followed."""
        meld = chows_with(tile)[move] if move in CHOWS else Group(move.split()[-1], tile)
        self._before_meld(player, meld, discarder)
        own = self.players[player]
        own.tiles = without([*own.tiles, tile], meld.tiles)
        own.melds.append(meld)
        if meld.kind != "kong":
            return meld
        self.events["claimed_kong"] += 1
        self._replace_kong(player)
        return None

    # Winning.

    def _hand(self, player: int) -> Hand:
        own = self.players[player]
        return Hand(
            list(own.tiles),
            list(own.melds),
            seat_wind=self._seat_wind(player),
            round_wind=self._round_wind(),
            bonus=list(own.bonus),
        )

    def _possible_win(
        self, player: int, tile: str, discarder: int | None = None, robbing: bool = False
    ) -> Win | None:
        hand = self._hand(player)
        hand.win_tile, hand.self_draw = tile, discarder is None
        if hand.self_draw:
            hand.concealed.remove(tile)
        hand.flags = self._flags(player, hand.self_draw)
        hand.flags |= {"robbing_kong"} if robbing else self._opening_flags(player, hand.self_draw)
        hand.flags |= self._tile_flags(tile)
        result = self._score(hand)
        return Win(player, discarder, hand, result) if result["legal"] else None

    def _flags(self, player: int, self_draw: bool) -> set[str]:
        """The flags that depend neither on robbing nor on the start of the hand."""
        on_replacement = self_draw and self.replacement
        happened = {
            "last_tile": self._is_last_turn(),
            "replacement": on_replacement,
            "kong_on_kong": on_replacement and self.kongs_this_turn >= 2,
        }
        return {flag for flag, holds in happened.items() if holds}

    def _award(self, claimed_wins: list[Win]) -> NoReturn:
        self._end_hand(*(claimed_wins if self._may_share_win() else claimed_wins[:1]))

    def _end_hand(self, win: Win | None, *shared: Win) -> NoReturn:
        if win:
            self.wins = [win, *shared]
            self.winner = win.player
            self.value, self.elements = win.result["value"], win.result["elements"]
            self.events["self_draw" if win.discarder is None else "discard_win"] += 1
            self.events.update(f"flag_{flag}" for flag in win.hand.flags)
        else:
            self.events["drawn_hand"] += 1
        if self._settle(win):
            self._pass_deal()
        else:
            self.events["dealer_stays"] += 1
        self.hands_played += 1
        self.hand_over = True
        self.over = self._is_over()
        raise HandOver

    # For the games' own rules.

    def _seat_wind(self, player: int) -> str:
        return WINDS[self.seating.index(player)]

    def _next(self, player: int) -> int:
        return self.seating[(self.seating.index(player) + 1) % 4]

    def _others(self, player: int) -> list[int]:
        """The opponents in turn order, wherever the players sit."""
        seat = self.seating.index(player)
        return self.seating[seat + 1 :] + self.seating[:seat]

    def _since_own_discard(self, player: int) -> list[Discard]:
        """The player's latest discard and all after it; every discard if there is none."""
        own = [i for i, discard in enumerate(self.discards) if discard.player == player]
        return self.discards[max(own, default=0) :]

    def _pay(self, payer: int, payee: int, amount: int) -> None:
        self.scores[payer] -= amount
        self.scores[payee] += amount
