"""The exact best response in a toy game of two players, 16 tiles and hands of a set and a pair.

The opponent takes every win, and otherwise throws any kind that it holds, each as likely. A hand
is the number of tiles of 1m, 2m, 3m and East. Sums are over deals, each weighted by its chance.
"""

from collections import Counter
from functools import cache
from itertools import product
from math import comb, prod

KINDS, DRAWS, CHOW_POINTS, PUNG_POINTS = range(4), 4, 1, 4
HANDS = [hand for hand in product(range(5), repeat=4) if sum(hand) == 4]


@cache
def plus(tiles, kind, copies=1):
    return tuple(count + copies * (each == kind) for each, count in enumerate(tiles))


@cache
def worth(tiles):
    if sorted(tiles) == [0, 0, 2, 3]:
        return PUNG_POINTS
    return CHOW_POINTS * any(plus(tiles, pair, -2) == (1, 1, 1, 0) for pair in KINDS)


def drawing(kind, unseen, theirs):
    """Keeps the chance of each hand of theirs together with `kind` as the wall's next tile."""
    wall = sum(unseen) - 4
    return {
        hand: p * (unseen[kind] - hand[kind]) / wall
        for hand, p in theirs
        if hand[kind] < unseen[kind]
    }


def my_turn(mine, unseen, theirs, draws):
    total = 0
    for kind in KINDS if draws else ():
        if likely := drawing(kind, unseen, theirs.items()):
            held, rest = plus(mine, kind), plus(unseen, kind, -1)
            ways = [throwing(each, held, rest, likely, draws - 1) for each in KINDS if held[each]]
            total += max(ways + [worth(held) * sum(likely.values())] * bool(worth(held)))
    return total


def throwing(kind, held, unseen, theirs, draws):
    lost = sum(p * worth(plus(hand, kind)) for hand, p in theirs.items())
    safe = {hand: p for hand, p in theirs.items() if not worth(plus(hand, kind))}
    return their_turn(plus(held, kind, -1), unseen, safe, draws) - lost


def their_turn(mine, unseen, theirs, draws):
    total, by_discard = 0, [Counter() for _ in KINDS]
    for kind in KINDS if draws else ():
        for hand, p in drawing(kind, unseen, theirs.items()).items():
            held = plus(hand, kind)
            total -= p * worth(held)
            choices = [each for each in KINDS if held[each] and not worth(held)]
            for each in choices:
                by_discard[each][plus(held, each, -1)] += p / len(choices)
    for kind, likely in enumerate(by_discard):
        if likely:
            later, now = (
                my_turn(mine, plus(unseen, kind, -1), likely, draws - 1),
                worth(plus(mine, kind)),
            )
            total += max(later, now * sum(likely.values())) if now else later
    return total


def chance(hand, box):
    return prod(map(comb, box, hand)) / comb(sum(box), 4)


def best_gain():
    """The points a hand, over both seats."""
    total = 0
    for mine in HANDS:
        unseen = tuple(4 - count for count in mine)
        theirs = {hand: p for hand in HANDS if (p := chance(hand, unseen))}
        seats = (start(mine, unseen, theirs, DRAWS) for start in (my_turn, their_turn))
        total += chance(mine, (4, 4, 4, 4)) * sum(seats) / 2
    return total
