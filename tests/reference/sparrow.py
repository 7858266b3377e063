"""A plain-Python referee for Sparrow mahjong.

It shares no code with the JAX engine, so that agreement between the two means something.
A tile is its kind ("5s") plus "r" if it is red ("5sr").
"""

from itertools import combinations_with_replacement
from math import ceil

BAMBOO = [f"{number}s" for number in range(1, 10)]
KINDS = [*BAMBOO, "6z", "7z"]
TILES = [tile for k in BAMBOO for tile in (k, k, k, k + "r")] + ["6z"] * 4 + ["7zr"] * 4

OUTSIDE = {"1s", "9s", "6z", "7z"}
GREEN = {"2s", "3s", "4s", "6s", "8s", "6z"}
RUNS = [tuple(BAMBOO[i : i + 3]) for i in range(7)]
TRIPLETS = [(k, k, k) for k in KINDS]

# Six sorted kinds -> the two sets they form. Two equal triplets would need six copies.
SHAPES = {
    tuple(sorted(a + b)): (a, b)
    for a, b in combinations_with_replacement(RUNS + TRIPLETS, 2)
    if not (a == b and a in TRIPLETS)
}

POINTS = {
    "run": 1,
    "triplet": 2,
    "red": 1,
    "dora": 1,
    "tanyao": 1,
    "chanta": 2,
    "all_green": 10,
    "chinyao": 15,
    "super_red": 20,
}
MINIMUM = 5
BEST_VALUE = 23
DEALER_BONUS = 2
STARTING_SCORE = 40
DEALS_EACH = 4


def kind(tile):
    return tile.removesuffix("r")


def is_red(tile):
    return tile.endswith("r")


def value(tiles, dora):
    """Return (points, elements), or None unless the tiles are two sets.

    Neither the dealer's bonus nor the minimum is applied.
    """
    kinds = [kind(tile) for tile in tiles]
    sets = SHAPES.get(tuple(sorted(kinds)))
    if sets is None:
        return None
    elements = ["run" if group in RUNS else "triplet" for group in sets]
    if all(is_red(tile) for tile in tiles):
        elements.append("super_red")
    elif all(k in OUTSIDE for k in kinds):
        elements.append("chinyao")
    elif all(tile in GREEN for tile in tiles):  # Tiles, not kinds: a red copy is not green.
        elements.append("all_green")
    else:
        elements += ["red" for tile in tiles if is_red(tile)]
        elements += ["dora" for k in kinds if k == dora]
        if not any(k in OUTSIDE for k in kinds):
            elements.append("tanyao")
        if all(any(k in OUTSIDE for k in group) for group in sets):
            elements.append("chanta")
    return sum(POINTS[name] for name in elements), sorted(elements)


def best_self_draw(num_players):
    """Return the total that a dealer collects for the best possible self-draw."""
    opponents = num_players - 1
    return ceil((BEST_VALUE + DEALER_BONUS) / opponents) * opponents


def _check_table(num_players, dealer):
    if not 2 <= num_players <= 6:
        raise ValueError(f"need 2 to 6 players, got {num_players}")
    if not 0 <= dealer < num_players:
        raise ValueError(f"dealer {dealer} is not one of {num_players} players")


class Hand:
    """One hand of the RL game or, with `boxed`, of the published game.

    `wall` holds five tiles per player starting with the dealer, then the draws, then the dora.
    `scores` matter only in the boxed game, and default to the starting score.
    """

    def __init__(self, num_players, dealer, wall, boxed=False, scores=None):
        _check_table(num_players, dealer)
        wall = list(wall)
        if sorted(wall) != sorted(TILES):
            raise ValueError("the wall must be a permutation of TILES")
        self.scores = [STARTING_SCORE] * num_players if scores is None else list(scores)
        if len(self.scores) != num_players or min(self.scores) < 0:
            raise ValueError("need one non-negative score per player")

        self.num_players = num_players
        self.dealer = dealer
        self.boxed = boxed
        self.hands = [[] for _ in range(num_players)]
        for block, player in enumerate([dealer, *self._opponents(dealer)]):
            self.hands[player] = wall[5 * block : 5 * block + 5]
        self.stock = wall[5 * num_players : -1]
        self.dora = kind(wall[-1])
        self.rivers = [[] for _ in range(num_players)]

        self.over = False
        self.payments = [0] * num_players
        self.winners = []
        self.self_draw = False
        self._discarder = None
        self._to_ask = []
        self._claims = []
        self._draw(dealer)

    def legal(self):
        if self.over:
            return set()
        if self._to_ask:
            return {"win", "pass"}
        tiles = self.hands[self.to_act]
        if not self.boxed:
            return {f"discard {kind(tile)}" for tile in tiles}
        moves = {f"discard {tile}" for tile in tiles}
        if self._can_win(tiles):
            moves.add("win")
        return moves

    def play(self, move):
        if move not in self.legal():
            raise ValueError(f"illegal move {move!r}; legal: {sorted(self.legal())}")
        if self._to_ask:
            self._answer(move)
        elif move == "win":
            self._win_by_self_draw()
        else:
            self._discard(move.removeprefix("discard "))

    def observation(self, player):
        """Return one list of booleans per kind, with one entry per plane."""
        held = [kind(tile) for tile in self.hands[player]]
        rivers = [
            [kind(tile) for tile in self.rivers[p]] for p in [player, *self._opponents(player)]
        ]
        rows = []
        for k in KINDS:
            row = [held.count(k) >= copies for copies in (1, 2, 3, 4)]
            row.append(k + "r" in self.hands[player])
            row.append(k == self.dora)
            row += [k in river for river in rivers]
            for river in rivers[1:]:
                row += [len(river) >= back and river[-back] == k for back in (1, 2, 3)]
            rows.append(row)
        return rows

    def _opponents(self, player):
        return [(player + step) % self.num_players for step in range(1, self.num_players)]

    def _can_win(self, tiles):
        result = value(tiles, self.dora)
        return result is not None and result[0] >= MINIMUM

    def _can_ron(self, player, tile):
        furiten = any(kind(own) == kind(tile) for own in self.rivers[player])
        return not furiten and self._can_win([*self.hands[player], tile])

    def _draw(self, player):
        self.to_act = player
        self.hands[player].append(self.stock.pop(0))
        # The RL game has no heavenly hand, so every episode has at least one move.
        if not self.boxed and any(self.rivers) and self._can_win(self.hands[player]):
            self._win_by_self_draw()

    def _discard(self, tile):
        player = self._discarder = self.to_act
        if tile not in self.hands[player]:  # An RL move names a kind, and only red ones are held.
            tile += "r"
        self.hands[player].remove(tile)
        self.rivers[player].append(tile)
        able = [p for p in self._opponents(player) if self._can_ron(p, tile)]
        if self.boxed:
            self._to_ask = able
        else:
            self._claims = able
        self._advance()

    def _answer(self, move):
        player = self._to_ask.pop(0)
        if move == "win":
            self._claims.append(player)
        self._advance()

    def _advance(self):
        if self._to_ask:
            self.to_act = self._to_ask[0]
            return
        self.to_act = self._discarder
        if self._claims:
            self._win_by_ron()
        elif self.stock:
            self._draw((self._discarder + 1) % self.num_players)
        else:
            self.over = True

    def _total(self, winner, tiles):
        points, _ = value(tiles, self.dora)
        return points + (DEALER_BONUS if winner == self.dealer else 0)

    def _win_by_self_draw(self):
        winner = self.to_act
        share = ceil(self._total(winner, self.hands[winner]) / (self.num_players - 1))
        for payer in self._opponents(winner):
            self._pay(payer, winner, share)
        self.winners = [winner]
        self.self_draw = True
        self.over = True

    def _win_by_ron(self):
        tile = self.rivers[self._discarder][-1]
        for winner in self._claims:
            self._pay(self._discarder, winner, self._total(winner, [*self.hands[winner], tile]))
        self.winners = list(self._claims)
        self.over = True

    def _pay(self, payer, winner, owed):
        # The RL cap keeps scaled rewards within [-1, 1]; only several rons can reach it.
        funds = self.scores[payer] if self.boxed else best_self_draw(self.num_players)
        already_paid = -self.payments[payer]
        amount = min(owed, funds - already_paid)
        self.payments[payer] -= amount
        self.payments[winner] += amount


class Match:
    """A match of the boxed game: `deal` a hand, play it out, `finish` it, and repeat."""

    def __init__(self, num_players, first_dealer):
        _check_table(num_players, first_dealer)
        self.num_players = num_players
        self.dealer = first_dealer
        self.scores = [STARTING_SCORE] * num_players
        self.hands_played = 0
        self.winners = []
        self.over = False

    def deal(self, wall):
        if self.over:
            raise ValueError("the match is over")
        self.winners = []
        return Hand(self.num_players, self.dealer, wall, boxed=True, scores=self.scores)

    def finish(self, hand):
        if self.over or not hand.over or hand.dealer != self.dealer:
            raise ValueError("only the current hand can be finished, once it is over")
        self.scores = [s + p for s, p in zip(self.scores, hand.payments, strict=True)]
        self.winners = sorted(hand.winners)
        self.dealer = (self.dealer + 1) % self.num_players
        self.hands_played += 1
        self.over = self.hands_played == DEALS_EACH * self.num_players
