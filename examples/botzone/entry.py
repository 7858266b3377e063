"""An entry for Botzone's Chinese Official mahjong, in Python 3.6 with NumPy and PyMahjongGB.

It builds mjenv's planes and mask from the requests, and plays a small network's likeliest move.
distil.py trains that network, and writes a copy of this file with `WEIGHTS` filled in.
"""

import base64
import copy
import io
import itertools
import json
import sys
from typing import Any, Dict, List, Optional, Tuple

import numpy as np
from MahjongGB import MahjongFanCalculator

WEIGHTS = ""  # an .npz file in base85

KEEP_RUNNING = ">>>BOTZONE_REQUEST_KEEP_RUNNING<<<"
CODES = [f"{suit}{rank}" for suit in "WBT" for rank in range(1, 10)]
CODES += ["F1", "F2", "F3", "F4", "J3", "J2", "J1"]
KINDS, EAST, MINIMUM = 34, 27, 8

# The actions and planes are those of four-set-games.md and mcr.md in docs/games. The first 34
# actions are discards. Each discard takes 16 planes, and from `MELDS` on each player takes 8.
KONG, PASS, CHOW, PUNG, CLAIM_KONG, WIN = 34, 68, 69, 72, 73, 74
CLAIMANT, DISCARDER = 10, 12
MELDS, HAS_PUNG, IS_CONCEALED, HAS_KONG, DISCARDED = 64, 3, 4, 5, 7
HAND, DRAWN, OFFER, SEAT_WIND, ROUND_WIND, TURN, TILES_LEFT, PASSES = 96, *range(101, 108)
FOLLOWS_KONG, HIDDEN_KONGS, WALLS = 112, 117, 121


def bits(number: int, width: int = KINDS) -> np.ndarray:
    return number >> np.arange(width, dtype=np.int64) & 1


class Table:
    """A hand as one seat knows it. Players are numbered in turn order from that seat."""

    def __init__(self, seat: int, round_wind: int) -> None:
        self.seat, self.round_wind = seat, round_wind
        self.public = np.zeros((KINDS, 128), bool)  # the planes of the discards and the melds
        self.hand = np.zeros(KINDS, int)  # concealed copies
        self.shown = np.zeros(KINDS, int)  # copies in rivers and open melds
        self.discards = np.zeros(KINDS, int)  # copies discarded, claimed ones included
        self.chows = np.zeros((4, KINDS), int)  # [player, kind]: those that start on the kind
        self.packs: List[Tuple[str, str, int]] = []  # our melds, as PyMahjongGB takes them
        self.walls, self.hidden_kongs = [21] * 4, [0] * 4
        self.turn, self.last_move, self.follows_kong = 0, "", False
        self.drawn: Optional[int] = None
        self.offer: Optional[int] = None

    def hear(self, request: str, last_answer: str) -> None:
        """Follows a request. Only our last answer tells the kind of our own concealed kong."""
        number, *words = request.split()
        if number == "1":
            self.hand += np.bincount([CODES.index(x) for x in words[4:]], minlength=KINDS)
        elif number == "2":
            self.draw(0, CODES.index(words[0]))
        elif number == "3":
            player, move = (int(words[0]) - self.seat) % 4, words[1]
            kinds = [CODES.index(code) for code in words[2:]]
            if move == "DRAW":
                self.draw(player, None)
            elif move == "BUGANG":
                self.add_to_pung(player, kinds[0])
            elif move == "GANG" and self.last_move == "DRAW":
                self.conceal_kong(player, None if player else CODES.index(last_answer.split()[1]))
            elif move != "PLAY":
                self.claim(player, move, kinds[0] if move == "CHI" else self.offer)
            if move in ("PLAY", "CHI", "PENG"):
                self.discard(player, kinds[-1])

    def draw(self, player: int, kind: Optional[int]) -> None:
        self.follows_kong = self.last_move in ("GANG", "BUGANG")
        self.walls[player] -= 1
        if kind is not None:
            self.hand[kind] += 1
        self.note(player, "DRAW", drawn=kind)

    def discard(self, player: int, kind: int) -> None:
        entry = self.public[kind, 16 * self.discards[kind] :]
        self.discards[kind] += 1
        entry[:7], entry[DISCARDER + player] = bits(self.discards.sum(), 7), True
        self.public[kind, MELDS + 8 * player + DISCARDED] = True
        self.show(player, [kind])
        self.note(player, "PLAY", offer=kind)

    def claim(self, player: int, move: str, kind: int) -> None:
        """Melds the tile on offer. A chow's `kind` is that of its middle tile."""
        entry = self.public[self.offer, 16 * (self.discards[self.offer] - 1) :]
        entry[CLAIMANT : CLAIMANT + 2] = bits((player - self.turn) % 4, 2)
        melds = self.public[:, MELDS + 8 * player :]
        if move == "CHI":
            tiles = [kind - 1, kind, kind + 1]
            self.chows[player, kind - 1] += 1
            melds[kind - 1, :3] = bits(self.chows[player, kind - 1], 3)
        else:
            tiles = [kind] * (3 if move == "PENG" else 4)
            melds[kind, HAS_PUNG if move == "PENG" else HAS_KONG] = True
        tiles.remove(self.offer)
        self.show(player, tiles)
        if player == 0:
            self.packs.append((move, CODES[kind], 1))
        self.follows_kong = False
        self.note(player, move)

    def add_to_pung(self, player: int, kind: int) -> None:
        self.public[kind, MELDS + 8 * player + HAS_KONG] = True
        self.show(player, [kind])
        if player == 0:
            self.packs[self.packs.index(("PENG", CODES[kind], 1))] = ("GANG", CODES[kind], 1)
        self.note(player, "BUGANG", offer=kind)

    def conceal_kong(self, player: int, kind: Optional[int]) -> None:
        self.hidden_kongs[player] += 1
        if kind is not None:
            self.public[kind, [MELDS + IS_CONCEALED, MELDS + HAS_KONG]] = True
            self.hand[kind] -= 4
            self.packs.append(("GANG", CODES[kind], 0))
        self.note(player, "GANG")

    def show(self, player: int, kinds: List[int]) -> None:
        for kind in kinds:
            self.shown[kind] += 1
            self.hand[kind] -= player == 0

    def note(
        self, player: int, move: str, drawn: Optional[int] = None, offer: Optional[int] = None
    ) -> None:
        self.turn, self.last_move, self.drawn, self.offer = player, move, drawn, offer

    def planes(self) -> np.ndarray:
        """Builds the observation, as bool[kind, plane]."""
        planes = self.public.copy()
        planes[:, HAND : HAND + 4] = self.hand[:, None] > np.arange(4)
        marks = {DRAWN: self.drawn, OFFER: self.offer}
        marks.update({SEAT_WIND: EAST + self.seat, ROUND_WIND: EAST + self.round_wind})
        for plane, kind in marks.items():
            planes[:, plane] = np.arange(KINDS) == kind
        planes[self.turn, TURN] = True
        planes[4:6, TURN] = self.last_move == "PLAY", self.last_move == "BUGANG"
        planes[10, TURN] = self.drawn is not None and self.follows_kong
        numbers = {TILES_LEFT: sum(self.walls), PASSES: 4 * self.round_wind}
        numbers[FOLLOWS_KONG] = int(self.follows_kong)
        numbers.update(enumerate(self.hidden_kongs, HIDDEN_KONGS))
        numbers.update(enumerate(self.walls, WALLS))
        for plane, number in numbers.items():
            planes[:, plane] = bits(number)
        return planes

    def mask(self) -> np.ndarray:
        """Finds our legal actions, as bool[action]. There are none if we have no choice to make."""
        mask, kind = np.zeros(WIN + 1, bool), self.offer
        if self.turn == 0 and self.last_move in ("DRAW", "CHI", "PENG"):
            mask[:KINDS] = self.hand > 0
            if self.drawn is not None:
                has_pung = self.public[:, MELDS + HAS_PUNG] & (self.hand > 0)
                if self.walls[0] and not self.is_last_tile():
                    mask[KONG:PASS] = (self.hand == 4) | has_pung
                mask[WIN] = self.wins(self.drawn)
        elif self.turn != 0 and kind is not None:
            if self.last_move == "PLAY" and not self.is_last_tile():
                mask[PUNG], mask[CLAIM_KONG] = self.hand[kind] >= 2, self.hand[kind] == 3
                for place in range(3 if self.turn == 3 and kind < EAST else 0):
                    partners = [kind - place + step for step in range(3) if step != place]
                    mask[CHOW + place] = 0 <= kind % 9 - place <= 6 and self.hand[partners].all()
            mask[WIN] = self.wins(kind)
            mask[PASS] = mask.any()
        return mask

    def is_last_tile(self) -> bool:
        return self.walls[(self.turn + 1) % 4] == 0

    def wins(self, kind: int) -> bool:
        self_draw, robs_kong = self.turn == 0, self.last_move == "BUGANG"
        rest = self.hand - self_draw * (np.arange(KINDS) == kind)
        try:
            fan = MahjongFanCalculator(
                pack=tuple(self.packs),
                hand=tuple(np.repeat(CODES, rest).tolist()),
                winTile=CODES[kind],
                flowerCount=0,
                isSelfDrawn=self_draw,
                is4thTile=bool(self.shown[kind] + self_draw == 4),
                isAboutKong=self.follows_kong if self_draw else robs_kong,
                isWallLast=self.is_last_tile() and not robs_kong,
                seatWind=self.seat,
                prevalentWind=self.round_wind,
            )
        except TypeError:  # This is how it says that the hand is not complete.
            return False
        return sum(points for points, _ in fan) >= MINIMUM


def _plans() -> np.ndarray:
    """Lists the usual ways to the minimum that fix three sets, as int[plan, 3] rows of `SETS`."""
    mixed = [(0, 3, 6), *((low, low + step, low + 2 * step) for step in (0, 1) for low in range(7))]
    pure = [(low, low + step, low + 2 * step) for step in (1, 2, 3) for low in range(7)]
    orders, suits = list(itertools.permutations((0, 9, 18))), [(0,) * 3, (9,) * 3, (18,) * 3]
    chows = [*itertools.product(mixed, orders), *itertools.product(pure, suits)]
    plans = {tuple(sorted(np.add(ranks, first))) for ranks, first in chows if max(ranks) < 7}
    plans |= {tuple(np.add(KNITTED + np.arange(3), first)) for first in orders}
    return np.array(sorted(plans))


# float32[set, kind]: the chow, the pung and the knitted set that start on each kind. Rows that
# would leave their suit are never used.
_ONE = np.eye(KINDS, dtype=np.float32)
SETS = np.vstack([sum(np.roll(_ONE, n * gap, 1) for n in range(3)) for gap in (1, 0, 3)])
PUNGS, KNITTED = KINDS, 2 * KINDS
PLANS = _plans()

_KIND = np.arange(KINDS)
_SUIT, _RANK = _KIND // 9, _KIND % 9
_STARTS_CHOW = ((_SUIT < 3) & (_RANK < 7)).astype(np.float32)
_FROM_EDGE = np.where(_SUIT < 3, 1 + np.minimum(_RANK, 8 - _RANK), 0)
# int[kind, 5]: the kinds around each, from the edge of its suit inwards, and whether they exist.
_AROUND = _KIND[:, None] + np.where(_RANK < 5, 1, -1)[:, None] * np.arange(-2, 3)
_IS_AROUND = (_SUIT[:, None] == _AROUND // 9) & (_SUIT < 3)[:, None] | (np.arange(5) == 2)

MOST_ACTIONS, NEAREST_PLANS = 15, 10
ODDS_OF_A_COPY = 0.04  # roughly, of getting one particular unseen tile in time


class View:
    """The planes as counts. `xp` is NumPy, or `jax.numpy` in training."""

    def __init__(self, xp: Any, planes: Any) -> None:
        planes = planes.astype(np.float32)
        melds = planes[:, MELDS:HAND].reshape(KINDS, 4, 8)
        chows, kongs = (melds[..., :3] @ np.float32([1, 2, 4])).T, melds[..., HAS_KONG].T
        pungs = xp.maximum(melds[..., HAS_PUNG].T, kongs)
        discards = planes[:, :MELDS].reshape(KINDS, 4, 16)
        in_rivers = discards[..., DISCARDER:].max(-1) - discards[..., CLAIMANT:DISCARDER].max(-1)

        self.sets = xp.concatenate([chows, pungs, 0 * chows], 1)  # [player, set]: melded
        self.melded = self.sets @ SETS + kongs  # [player, kind]: copies
        self.discarded = melds[..., DISCARDED].T  # [player, kind]: 1 if it is in that river
        self.hand = planes[:, HAND : HAND + 4].sum(-1)  # [kind]: concealed copies
        self.offer = planes[:, OFFER]  # [kind]: 1 for the tile on offer
        self.unseen = 4 - self.hand - self.melded.sum(0) - in_rivers.sum(-1)  # [kind]: copies
        self.odds = ODDS_OF_A_COPY * xp.maximum(self.unseen, 0.05)  # [kind]: of getting one
        is_dragon = _KIND > EAST + 3
        self.valued = planes[:, SEAT_WIND] + planes[:, ROUND_WIND] + is_dragon  # [kind]
        self.share_left = planes[:7, TILES_LEFT] @ 2.0 ** np.arange(7) / 84  # []: of the walls


class Moves:
    """The legal actions, and the hand that each leaves. Spare rows repeat the first action."""

    def __init__(self, xp: Any, view: View, mask: Any) -> None:
        actions = xp.argsort(np.arange(WIN + 1) - 100 * mask)[:MOST_ACTIONS]
        actions = xp.where(mask[actions], actions, mask.argmax())
        kinds = xp.where(actions < PASS, actions % KINDS, view.offer.argmax())
        is_claim, is_kong = (actions >= CHOW) & (actions < WIN), actions // KINDS == 1
        lays_set = is_claim | is_kong & (view.hand[kinds] == 4)
        which = xp.where(is_claim & (actions < PUNG), kinds - actions + CHOW, PUNGS + kinds)
        laid = ((which[:, None] == np.arange(len(SETS))) & lays_set[:, None]).astype(np.float32)
        given_up = xp.asarray(_ONE)[kinds] * (actions < PASS)[:, None] + laid @ SETS

        self.actions = actions  # int[move]
        self.kinds = kinds  # int[move]: the kind that it names, or that is on offer
        self.types = xp.maximum(actions // KINDS, actions - PASS + 2)  # discard, kong, pass...
        self.hands = xp.maximum(view.hand + view.offer * is_claim[:, None] - given_up, 0)
        self.sets = view.sets[0] + laid  # [move, set]: melded


def read(xp: Any, planes: Any, mask: Any) -> Dict[str, Any]:
    """Applies the network's fixed layer. All but `plans` have a row for each move."""
    view = View(xp, planes)
    moves, plans = Moves(xp, view, mask), _nearest_plans(xp, view)
    chances = _chances(xp, moves.hands, moves.sets, xp.asarray(PLANS)[plans], view.odds)
    inputs = _inputs(xp, view, moves)
    return {"actions": moves.actions, "plans": plans, "chances": chances, "inputs": inputs}


def _nearest_plans(xp: Any, view: View) -> Any:
    lacking = xp.maximum(SETS[PLANS].sum(1) - view.hand - view.offer - view.melded[0], 0)
    strays = view.sets[0].sum() - (view.sets[0][PLANS] > 0).sum(-1)
    tie_break = np.arange(len(PLANS)) / 1000  # NumPy and JAX would order equal plans differently.
    distance = -lacking @ xp.log(view.odds) + 100 * (strays > 1) + tie_break
    return xp.argsort(distance)[:NEAREST_PLANS]


def _inputs(xp: Any, view: View, moves: Moves) -> Any:
    """Describes each move's tile and its neighbours, and then the hand that the move leaves."""
    hand, valued, kinds, hands = view.hand, view.valued, moves.kinds, moves.hands
    by_kind = [hand > 0, hand > 1, hand > 2, view.melded[0] / 3, view.unseen / 4, *view.discarded]
    around = xp.stack(by_kind, 1)[_AROUND % KINDS] * _IS_AROUND[..., None]
    in_suit = (xp.asarray(_SUIT)[kinds, None] == _SUIT).astype(np.float32)
    tiles, share_left = hands + moves.sets @ SETS, xp.full(MOST_ACTIONS, view.share_left)
    parts = [
        around.reshape(KINDS, -1)[kinds],
        xp.asarray(_FROM_EDGE)[kinds, None] == np.arange(6),
        moves.types[:, None] == np.arange(9),
        xp.stack([valued[kinds], hands @ valued / 2, (hands > 1) @ valued, share_left], 1),
        in_suit @ xp.stack([hand, *view.melded], 1) / 4,
        xp.stack([(hands > n).sum(1) for n in range(3)] + [(hands == 2) @ view.unseen / 2], 1) / 3,
        xp.sort(tiles[:, :EAST].reshape(-1, 3, 9).sum(-1), 1) / 4,
        moves.sets.reshape(-1, 3, KINDS).sum(-1)[:, :2],
        tiles > 0,
        hands > 1,
    ]
    return xp.concatenate(parts, 1).astype(np.float32)


def _chances(xp: Any, hands: Any, melds: Any, plans: Any, odds: Any) -> Any:
    """Adds up the odds of every way to finish each plan from each hand, as [hand, plan].

    A plan leaves a pair to find, and also a fourth set unless a meld already supplies it.
    """
    is_made, tiles = melds[:, plans] > 0, xp.asarray(SETS)[plans]
    strays = melds.sum(-1)[:, None] - is_made.sum(-1)  # melds that are no part of the plan
    spare = hands[:, None] - sum(~is_made[..., n, None] * tiles[:, n] for n in range(3))
    of_plan = xp.exp(xp.maximum(-spare, 0) @ xp.log(odds))

    def to_hold(copies: int, spare: Any) -> Any:
        """The odds of coming to hold so many copies of each kind, beside those of the plan."""
        found = 1
        for nth in range(1, copies + 1):
            found = found * xp.where(xp.maximum(spare, 0) <= copies - nth, odds / nth, 1)
        return found

    def in_runs(x: Any) -> List[Any]:
        return [x[..., start : EAST - 2 + start] for start in range(3)]

    pair = to_hold(2, spare)
    any_pair = pair.sum(-1, keepdims=True)
    low, middle, high = in_runs(to_hold(1, spare))
    pair_beside_chow = any_pair + sum(in_runs(to_hold(2, spare - 1) - pair))
    with_chow = (low * middle * high * pair_beside_chow) @ _STARTS_CHOW[: EAST - 2]
    with_pung = (to_hold(3, spare) * (any_pair - pair)).sum(-1)
    return of_plan * xp.where(strays == 0, with_chow + with_pung, any_pair[..., 0] * (strays == 1))


def rate(xp: Any, weights: Dict[str, Any], seen: Dict[str, Any]) -> Any:
    """Applies the network's learned layers to what `read` gave, for a logit of each row."""
    chances = xp.log(seen["chances"] @ xp.exp(weights["worths"][seen["plans"]]) + 1e-12)
    lost = chances.max(0) - chances
    x = xp.concatenate([seen["inputs"], chances / 5 + 2, xp.tanh(lost), xp.tanh(8 * lost)], 1)
    x = xp.maximum(x @ weights["kernel0"] + weights["bias0"], 0)
    x = xp.maximum(x @ weights["kernel1"] + x.mean(0) @ weights["context"] + weights["bias1"], 0)
    scores = x @ weights["scores"]
    return scores[:, 0] - (scores[:, 1:] * xp.minimum(lost, 3)).sum(1)


def choose(weights: Dict[str, Any], table: Table) -> int:
    mask = table.mask()
    if mask[WIN] or not mask.any():
        return WIN if mask[WIN] else PASS
    seen = read(np, table.planes(), mask)
    return int(seen["actions"][rate(np, weights, seen).argmax()])


def answer(weights: Dict[str, Any], table: Table) -> str:
    action = choose(weights, table)
    if action < PASS:
        kind = action % KINDS
        move = "PLAY" if action < KONG else "GANG" if table.hand[kind] == 4 else "BUGANG"
        return f"{move} {CODES[kind]}"
    if not CHOW <= action <= PUNG:
        return {PASS: "PASS", CLAIM_KONG: "GANG", WIN: "HU"}[action]
    # The answer includes the discard that follows, though the claim may yet be outranked.
    move, kind = (
        ("PENG", table.offer) if action == PUNG else ("CHI", table.offer + CHOW + 1 - action)
    )
    supposed = copy.deepcopy(table)
    supposed.claim(0, move, kind)
    claim = move if action == PUNG else f"{move} {CODES[kind]}"
    return f"{claim} {CODES[choose(weights, supposed)]}"


def main() -> None:
    """Speaks the JSON form: first the history so far, and then a request a line."""
    if not WEIGHTS:
        sys.exit("This file has no weights: run distil.py, and upload the file that it writes.")
    weights = dict(np.load(io.BytesIO(base64.b85decode(WEIGHTS))))
    history = json.loads(sys.stdin.readline())
    requests, recorded = history["requests"], iter(history["responses"])
    table, said = Table(*map(int, requests[0].split()[1:])), ""
    later = filter(None, (line.strip().strip('"') for line in sys.stdin))
    for request in itertools.chain(requests, later):
        table.hear(request, said)
        said = next(recorded, None)
        if said is None:
            said = answer(weights, table)
            print(json.dumps({"response": said}), KEEP_RUNNING, sep="\n", flush=True)


if __name__ == "__main__":
    main()
