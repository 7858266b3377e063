"""Classical Singapore scoring, in which all four hands count points."""

from .hands import Hand, pung_tiles
from .options import Rules
from .points import loose_reading, set_points
from .singapore_doubles import Reading, basic_doubles, scoring_honours
from .splits import waits


def winner_score(hand: Hand, reading: Reading, rules: Rules) -> int:
    if reading.arrangement:
        points = _points(hand, reading.arrangement.sets, reading.arrangement.pairs)
        points += 2 * (len(waits(hand, rules.seven_pairs)) == 1)
    else:
        points = _points(hand, *loose_reading(hand))
    points += 30 + 2 * (hand.self_draw and "flower_win" not in hand.flags)
    return points * 2**reading.doubles


def loser_score(hand: Hand, rules: Rules) -> int:
    sets, pairs = loose_reading(hand)
    doubles = min(basic_doubles(hand, pung_tiles(sets)), rules.limit)
    return _points(hand, sets, pairs) * 2**doubles


def _points(hand: Hand, sets, pairs) -> int:
    return (
        sum(set_points(group) for group in sets)
        + 2 * sum(tile in scoring_honours(hand) for tile in pairs)
        + 4 * len(hand.bonus)
    )
