"""What the games in which all four hands count points have in common."""

from collections import Counter

from .hands import Group, Hand
from .tiles import ORPHANS


def set_points(group: Group) -> int:
    points = {"chow": 0, "pung": 2, "kong": 8}[group.kind]
    return points * (2 if group.tile in ORPHANS else 1) * (2 if group.concealed else 1)


def loose_reading(hand: Hand) -> tuple[list[Group], list[str]]:
    """The sets and pairs of an incomplete hand."""
    counts = Counter(hand.unmelded)
    pungs = [
        Group("pung", tile, concealed=hand.self_draw or hand.concealed.count(tile) >= 3)
        for tile, count in counts.items()
        if count >= 3
    ]
    return hand.melds + pungs, [tile for tile, count in counts.items() if count == 2]


def settlement(scores: list[int], winner: int, dealer: int | None) -> list[tuple[int, int, int]]:
    """Every payment, as (payer, payee, amount). Those of `dealer` are doubled."""
    losers = [player for player in range(4) if player != winner]
    owed = [(loser, winner, scores[winner]) for loser in losers]
    owed += [(a, b, scores[b] - scores[a]) for a in losers for b in losers if scores[a] < scores[b]]
    return [(a, b, amount * (2 if dealer in (a, b) else 1)) for a, b, amount in owed]
