"""Chinese Classical mahjong as it is explained to a person."""

from mjenv import kit
from mjenv.variants.chinese_classical import scoring
from mjenv.variants.chinese_classical.options import ClassicalOptions

_MEANINGS = kit.MEANINGS | {
    "both_seat_flowers": "The flower and the season with the number of the player's seat.",
    "three_concealed_pungs": "Three or more pungs that count as concealed.",
    "pinghu": "Four chows and a pair that scores nothing.",
    "original_call": "Declared ready with the first discard, and never changed the hand.",
    "great_scholars": "Pungs of all three dragons, and a fourth pung.",
    "four_blessings": kit.MEANINGS["big_winds"],
    "concealed_flush": "One suit and nothing else, self-drawn with no claimed meld.",
    "wriggling_snake": "In one suit: pungs of 1 and 9, and every number between them.",
    "plum_blossom": "Won on the five of circles, taken after a kong.",
    "moon": "Won by drawing the one of circles as the wall's last tile.",
    "carrying_pole": "Won by robbing a kong of the two of bamboo.",
    "thirteenth_win": "The dealer's thirteenth win in a row.",
}
_BASICS = {
    "winning": "For the complete hand.",
    **kit.basic_points.OF_PUNGS,
    "pairs": "2 for a pair of dragons, of the player's wind, or of the round's.",
    "flowers": "4 for each flower or season.",
    "self-draw": "The winning tile came from the wall.",
    "the only place": "No other kind of tile could have won.",
    "fishing the eyes": "The winning tile completed the pair.",
}
_LIABILITY = (
    "{payer} pays for everyone, having thrown a dangerous tile: one that suited the winner's melds,"
    " or a fresh one when the wall was nearly empty. The losers then do not settle."
)


def words(options: ClassicalOptions) -> kit.Words:
    goal = (
        kit.FOUR_SETS,
        f"Any complete hand wins, for {options.win_points} basic points. A pung adds 2: doubled for"
        " ones, nines or honours, doubled if concealed, and fourfold as a kong. A flower adds 4,"
        " some pairs and ways to win add 2 each, and a chow adds nothing.",
        "A pung of dragons or of your or the round's wind doubles the basic points, as do all pungs"
        f" and one suit. No hand scores more than {options.limit:,}.",
        "Everyone pays the winner."
        + " The losers' hands score too, and they settle with each other." * options.losers_settle,
    )
    east = " The dealer pays and gets double." * options.east_double
    return kit.Words(
        goal=goal,
        unit="doubles",
        worth=scoring.DOUBLES,
        limits=scoring.LIMITS,
        meanings=_MEANINGS,
        conversion="The hand scores {points:,}.",
        basics=_BASICS,
        losers_score=options.losers_settle,
        payments={
            "win": f"Everyone pays the winner's score.{east}",
            "liability": _LIABILITY,
            "between the losers": f"Losers pay each other the differences of their scores.{east}",
        },
    )
