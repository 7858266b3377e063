"""Chinese Official mahjong as it is explained to a person."""

from mjenv.core.words import Words
from mjenv.variants.common.chinese_fan import CHINESE_FAN
from mjenv.variants.common.meanings import FOUR_SETS
from mjenv.variants.mcr.fan import Fan

_PAYMENTS = {
    "win": "The discarder pays the hand's points. For a self-draw, everyone does.",
    "base payment": "Everyone also pays the winner 8.",
}


def words(fan: dict[int, Fan], min_points: int) -> Words:
    goal = (
        FOUR_SETS,
        f"A hand needs {min_points} points of fan to win, so plan for them. The same chow in all"
        " three suits gives 8, and so does 123, 456 and 789 across them. All pungs, one suit with"
        " honours, and three suits with a wind and a dragon give 6 each. Small fan add to these."
        " Flowers add to the payment, but do not count towards the minimum.",
    )
    worth = {each.name: each.points for each in fan.values()}
    return Words(
        goal=goal,
        worth=worth,
        meanings=CHINESE_FAN,
        payments=_PAYMENTS,
        minimum=min_points,
        beside_minimum=("flower_tiles",),
    )
