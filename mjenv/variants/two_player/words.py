"""Two-player mahjong as it is explained to a person."""

from mjenv import kit
from mjenv.variants.two_player.fan import FAN

_MEANINGS = kit.CHINESE_FAN | {
    "heavenly_hand": kit.MEANINGS["heavenly"],
    "earthly_hand": "The other player won on their first draw.",
    "humanly_hand": kit.MEANINGS["earthly"],
    "big_seven_honors": "A pair of each of the seven honours.",
    "four_winds_seven_pairs": "Seven pairs, with all four winds among them.",
    "three_dragons_seven_pairs": "Seven pairs, with all three dragons among them.",
    "heavenly_ready_hand": "Declared ready before any discard, meld or kong of one's own.",
    "four_honor_pungs": "Four pungs of winds or dragons.",
    "all_flowers": "All eight flowers and seasons.",
    "last_tile_claim": "Won, in any way, when the wall was empty.",
    "little_three_winds": "Two pungs of winds, and a pair of a third.",
    "ready_hand": "Declared ready.",
    "edge_wait": "Won on the 3 of 123, or the 7 of 789.",
    "closed_wait": "Won on the middle of a chow.",
    "single_wait": "Won on the pair, with no chow beside it.",
    "flower_tiles": "One for each flower or season.",
}
WORDS = kit.Words(
    goal=(
        kit.FOUR_SETS,
        "There is one suit, and the honours. Any complete hand wins, and so do seven pairs. A hand"
        " with no honours is worth 16, and one with some is worth 6. Other fan add to that.",
        "One tile from a win, you may declare ready for 2 more. Your hand is then frozen.",
    ),
    worth={fan.name: fan.points for fan in FAN.values()},
    meanings=_MEANINGS,
    payments={"win": "The loser pays the hand's points, however it was won."},
)
