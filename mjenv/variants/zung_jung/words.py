"""Zung Jung as it is explained to a person."""

from mjenv.core.words import Words
from mjenv.variants.common.meanings import FOUR_SETS
from mjenv.variants.common.meanings import MEANINGS as USUAL
from mjenv.variants.zung_jung import scoring

_MEANINGS = {
    "1.1": "Every set is a chow.",
    "1.2": "No meld was claimed.",
    "1.3": USUAL["all_simples"],
    "2.1.1": USUAL["half_flush"],
    "2.1.2": USUAL["full_flush"],
    "2.2": USUAL["nine_gates"],
    "3.1": "A pung of a dragon, or of the player's own wind.",
    "3.2.1": USUAL["small_dragons"],
    "3.2.2": USUAL["big_dragons"],
    "3.3.1": "Two pungs of winds, and a pair of a third.",
    "3.3.2": "Three pungs of winds.",
    "3.3.3": USUAL["small_winds"],
    "3.3.4": USUAL["big_winds"],
    "3.4": USUAL["all_honours"],
    "4.1": USUAL["all_pungs"],
    "4.2.1": "Two pungs made without a claim.",
    "4.2.2": "Three pungs made without a claim.",
    "4.2.3": USUAL["hidden_treasure"],
    "4.3.1": "One set is four alike.",
    "4.3.2": "Two sets are four alike.",
    "4.3.3": "Three sets are four alike.",
    "4.3.4": USUAL["four_kongs"],
    "5.1.1": "The same chow twice.",
    "5.1.2": "Two chows, each of them twice.",
    "5.1.3": "The same chow three times.",
    "5.1.4": "The same chow four times.",
    "6.1": "The same chow in all three suits.",
    "6.2.1": "One number makes pungs in two suits, and the pair in the third.",
    "6.2.2": "The same pung in all three suits.",
    "7.1": "123, 456 and 789 of one suit.",
    "7.2.1": "Pungs of three numbers in a row, in one suit.",
    "7.2.2": "Pungs of four numbers in a row, in one suit.",
    "8.1.1": "A one, a nine or an honour in every set and in the pair.",
    "8.1.2": "A one or a nine in every set and in the pair.",
    "8.1.3": USUAL["mixed_terminals"],
    "8.1.4": USUAL["all_terminals"],
    "9.1.1": USUAL["last_tile"],
    "9.1.2": USUAL["last_discard"],
    "9.2": USUAL["replacement"],
    "9.3": USUAL["robbing_kong"],
    "9.4.1": USUAL["heavenly"],
    "9.4.2": USUAL["earthly"],
    "10.1": USUAL["thirteen_wonders"],
    "10.2": USUAL["seven_pairs"],
}
_PAYMENTS = {
    "win": "Each other player pays the hand's points.",
    "responsibility": "{payer} gave up the tile, so the others pay only 25 each, and it the rest.",
}


def words(min_points: int, has_counters: bool, fine: int) -> Words:
    least = f"A hand needs {min_points} points to win." if min_points else "Any complete hand wins."
    goal = (
        FOUR_SETS,
        f"{least} Its patterns add up: 5 for all chows, for a closed hand or for only 2 to 8, 10"
        " for a pung of dragons or of your wind, 30 for all pungs, 40 for one suit and honours.",
        *["A win with no pattern, a chicken hand, is fined for each Challenge Counter."]
        * has_counters,
    )
    fines = f"A chicken hand pays each other player {fine} for each counter."
    payments = _PAYMENTS | {"challenge counters": fines}
    return Words(
        goal=goal,
        worth=scoring.POINTS,
        limit=scoring.LIMIT,
        meanings=_MEANINGS,
        payments=payments,
        minimum=min_points,
    )
