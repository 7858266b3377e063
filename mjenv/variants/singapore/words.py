"""Singapore-style mahjong as it is explained to a person."""

from collections.abc import Iterator
from typing import Any

from mjenv.core.table import FROM_ADDED_KONG, FROM_CONCEALED_KONG, HostTable
from mjenv.core.words import Line, Words
from mjenv.tiles.bonus_tiles import ANIMALS, BITES, SERIES, of_seat
from mjenv.variants.common.basic_points import OF_PUNGS
from mjenv.variants.common.meanings import FOUR_SETS, MEANINGS
from mjenv.variants.singapore import scoring
from mjenv.variants.singapore.options import SingaporeOptions

_MEANINGS = MEANINGS | {
    "animal": "A cat, a rat, a rooster or a centipede.",
    "animal_set": "All four animals.",
    "pinghu": "Four chows and a pair of no value. On a discard it needs two or more waits.",
    "replacement": "Won on the tile taken after a kong or a bonus tile.",
    "earthly": "Won on the dealer's first discard, or on the player's own first draw.",
    "humanly": "Won on a discard before the player's first turn.",
    "robbing_eighth": "Held seven flowers and seasons when another player drew the eighth.",
}
_LIABLE = "{payer} pays for everyone (bao), having thrown "
_PAYMENTS = {
    "liability for a fed set": _LIABLE + "a tile that completed a big hand's sets on the table.",
    "liability for a plain hand": _LIABLE + "a tile that suited three or more melds on the table.",
    "liability for a late tile": _LIABLE + "a fresh tile when the wall was nearly empty.",
    "between the losers": "Losers settle the differences of their scores, the dealer double.",
}
_BASICS = {
    "winning": "30, and 2 each for a self-draw and for a wait on one kind alone.",
    **OF_PUNGS,
    "pairs": "2 for a pair of dragons, of the player's wind, or of the round's.",
    "bonus tiles": "4 for each flower, season or animal.",
}
_KONGS = {FROM_ADDED_KONG: "an added kong", FROM_CONCEALED_KONG: "a concealed kong"}


def words(options: SingaporeOptions) -> Words:
    least = f"A hand needs {options.least_doubles} tai to win. " * bool(options.least_doubles)
    goal = (
        FOUR_SETS,
        f"{least}Each tai doubles the payment, up to {options.limit}. You get one for each animal,"
        " each flower with your seat's number, and each pung of dragons or of your or the round's"
        " wind, and more for all pungs or for one suit.",
        "Flowers and animals are laid out and replaced for you."
        + " Kongs and some pairs of them are paid at once." * options.pays_instantly,
    )
    if options.is_modern:
        conversion = "That makes a share of {points:,}."
        discard = (
            "the discarder pays four"
            if options.shooter_pays
            else "the discarder pays two and the others one"
        )
        win = f"For a self-draw everyone pays two shares. Otherwise {discard}."
    else:
        conversion = "The hand scores {points:,}. Each tai doubles its basic points."
        win = "Everyone pays the winner's score. The dealer pays and gets double."
    limits = (*scoring.LIMITS, *["all_green"] * (options.all_green == "limit"))
    return Words(
        goal=goal,
        unit="tai",
        worth=scoring.DOUBLES,
        limits=limits,
        limit=options.limit,
        meanings=_MEANINGS,
        conversion=conversion,
        basics={} if options.is_modern else _BASICS,
        losers_score=not options.is_modern,
        minimum=options.least_doubles,
        payments=_PAYMENTS | {"win": win},
    )


def extra_lines(options: SingaporeOptions, bonus: int, value: dict[str, Any]) -> Iterator[Line]:
    found = value["patterns"]
    is_flowerless = "pinghu" in found and not bonus
    if is_flowerless and options.is_modern and options.pinghu_flowerless > 1:
        meaning = "Pinghu is worth more with no flower or animal."
        yield Line("no bonus tiles", options.pinghu_flowerless - 1, meaning)
    if (
        "full_flush" in found
        and ("all_pungs" in found or is_flowerless)
        and options.flush_combo_bonus
    ):
        meaning = "A full flush that is also all pungs, or a pinghu with no bonus tiles."
        yield Line("flush combination", options.flush_combo_bonus, meaning)


def payout_reasons(before: HostTable | None, after: HostTable) -> Iterator[tuple[int, str]]:
    if before is not None and after.ledger.kongs_in_a_row:
        yield int(after.turn), _KONGS.get(int(after.offer_from), "a claimed kong")
    for seat in range(after.num_seats):
        groups = {
            "a bite (cat and rat)": BITES[0],
            "a bite (rooster and centipede)": BITES[1],
            "both flowers of the seat": int(of_seat((seat - int(after.match.dealer)) % 4)),
            "all four flowers": SERIES[0],
            "all four seasons": SERIES[1],
            "all four animals": ANIMALS,
        }
        was, now = 0 if before is None else int(before.bonus[seat]), int(after.bonus[seat])
        for name, tiles in groups.items():
            if now & tiles == tiles != was & tiles:
                may_double = before is None and tiles.bit_count() == 2
                yield seat, name + ", which pays double if both were dealt" * may_double
