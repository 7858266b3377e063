"""Hong Kong Old Style mahjong as it is explained to a person."""

from mjenv import kit
from mjenv.variants.hong_kong import scoring
from mjenv.variants.hong_kong.options import HongKongOptions

_MEANINGS = kit.MEANINGS | {
    "pinghu": "Every set is a chow.",
    "no_flowers": "The winner has no flower or season.",
    "concealed": "The hand has no meld at all.",
    "seven_flowers": "Seven of the flowers and seasons, which win with any hand.",
}
_LIABILITY = "{payer} gave the tile for the fourth meld or the third of dragons, so pays all (bao)."


def words(options: HongKongOptions) -> kit.Words:
    least = f"A hand needs {options.min_faan} faan to win. " * bool(options.min_faan)
    goal = (
        kit.FOUR_SETS,
        f"{least}All pungs gives 3 faan, and so does one suit with honours. You get 1 for all"
        " chows, for a self-draw, and for each pung of dragons or of your or the round's wind.",
        *["Each flower with your seat's number gives 1 faan, and so does having no flower."]
        * options.flowers,
    )
    discard = "four" if options.payment == "shooter" else "two and the others one"
    win = f"A self-draw costs everyone two shares. A discarder pays {discard}, a robbed kong six."
    return kit.Words(
        goal=goal,
        unit="faan",
        worth=scoring.FAAN,
        limits=scoring.LIMITS,
        limit=options.limit,
        minimum=options.min_faan,
        beside_minimum=() if options.flower_minimum else scoring.FOR_FLOWERS,
        meanings=_MEANINGS,
        conversion="That makes a share of {points:,}.",
        payments={"win": win, "liability": _LIABILITY},
    )
