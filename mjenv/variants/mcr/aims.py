"""The usual ways to eight points, for agents to steer by."""

from itertools import permutations

from mjenv.core.traits import Aim, Minimum
from mjenv.hand import knitted
from mjenv.hand.readings import HONOURS, SUITS
from mjenv.variants.mcr.scoring import numbered


def _mixed(*ranks: int) -> list[tuple[int, ...]]:
    """Three chows that start on these ranks, in each order of the suits."""
    orders = (zip(suits, ranks, strict=True) for suits in permutations(SUITS))
    return sorted({tuple(sorted(suit[rank] for suit, rank in order)) for order in orders})


def _pure(*ranks: int) -> list[tuple[int, ...]]:
    return [tuple(suit[rank] for rank in ranks) for suit in SUITS]


# A worth includes the small fan that such a hand usually brings with it.
_CHOWS = {
    ("mixed_shifted_chows", 7): [x for low in range(5) for x in _mixed(low, low + 1, low + 2)],
    ("mixed_straight", 8): _mixed(0, 3, 6),
    ("mixed_triple_chow", 8): [x for low in range(7) for x in _mixed(low, low, low)],
    ("pure_straight", 16): _pure(0, 3, 6),
    ("pure_shifted_chows", 16): [
        x
        for step in (1, 2)
        for low in range(7 - 2 * step)
        for x in _pure(low, low + step, low + 2 * step)
    ],
}
AIMS = (
    Aim("any", 2.5),
    *(Aim(name, worth, chows=x) for (name, worth), each in _CHOWS.items() for x in each),
    *(Aim("upper_or_lower_four", 12, numbered(ranks)) for ranks in ("1234", "6789")),
    *(Aim("flush", 7, suit + HONOURS) for suit in SUITS),
    *(Aim("knitted_straight", 12, knitted=each) for each in knitted.STRAIGHTS),
    *(Aim("knitted_tiles", 12, each + HONOURS, shape="singles") for each in knitted.STRAIGHTS),
    Aim("all_pungs", 7.5, shape="pungs"),
    Aim("seven_pairs", 24, shape="pairs"),
)


def minimum(points: int) -> Minimum:
    return Minimum(points=points, aims=AIMS, extras={"valued_pung": 2, "closed": 1.5}, luck=0.45)
