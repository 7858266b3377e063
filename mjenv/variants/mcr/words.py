"""Chinese Official mahjong as it is explained to a person."""

from mjenv.core.words import Words
from mjenv.variants.common.meanings import FOUR_SETS
from mjenv.variants.common.meanings import MEANINGS as USUAL
from mjenv.variants.mcr.fan import Fan

_KNITTED = "147, 258 and 369, each in a suit of its own"
_MEANINGS = USUAL | {
    "big_four_winds": USUAL["big_winds"],
    "big_three_dragons": USUAL["big_dragons"],
    "seven_shifted_pairs": "Pairs of seven numbers in a row, in one suit.",
    "thirteen_orphans": USUAL["thirteen_wonders"],
    "little_four_winds": USUAL["small_winds"],
    "little_three_dragons": USUAL["small_dragons"],
    "all_honors": USUAL["all_honours"],
    "four_concealed_pungs": USUAL["hidden_treasure"],
    "pure_terminal_chows": "123 and 789 twice each, and a pair of fives, all in one suit.",
    "quadruple_chow": "The same chow four times.",
    "four_pure_shifted_pungs": "Pungs of four numbers in a row, in one suit.",
    "four_pure_shifted_chows": "Four chows of one suit, rising by ones or by twos.",
    "three_kongs": "Three sets are four alike.",
    "all_terminals_and_honors": USUAL["mixed_terminals"],
    "greater_honors_and_knitted_tiles": f"All seven honours, and seven singles from {_KNITTED}.",
    "all_even_pungs": "Only pungs and a pair, of 2, 4, 6 and 8.",
    "pure_triple_chow": "The same chow three times.",
    "pure_shifted_pungs": "Pungs of three numbers in a row, in one suit.",
    "upper_tiles": "Only 7, 8 and 9.",
    "middle_tiles": "Only 4, 5 and 6.",
    "lower_tiles": "Only 1, 2 and 3.",
    "pure_straight": "123, 456 and 789 of one suit.",
    "three_suited_terminal_chows": "123 and 789 in two suits, and a pair of fives in the third.",
    "pure_shifted_chows": "Three chows of one suit, rising by ones or by twos.",
    "all_five": "A five in every set and in the pair.",
    "triple_pung": "The same pung in all three suits.",
    "three_concealed_pungs": "Three pungs made without a claim.",
    "lesser_honors_and_knitted_tiles": f"Fourteen singles, of honours and of {_KNITTED}.",
    "knitted_straight": f"All of {_KNITTED}.",
    "upper_four": "Only tiles from 6 to 9.",
    "lower_four": "Only tiles from 1 to 4.",
    "big_three_winds": "Three pungs of winds.",
    "mixed_straight": "123, 456 and 789, each in a suit of its own.",
    "reversible_tiles": "Only tiles that look the same upside down.",
    "mixed_triple_chow": "The same chow in all three suits.",
    "mixed_shifted_pungs": "Pungs of three numbers in a row, each in a suit of its own.",
    "chicken_hand": "A complete hand that earns no other fan.",
    "last_tile_draw": USUAL["last_tile"],
    "last_tile_claim": USUAL["last_discard"],
    "out_with_replacement_tile": USUAL["replacement"],
    "robbing_the_kong": USUAL["robbing_kong"],
    "mixed_shifted_chows": "Three chows rising by ones, each in a suit of its own.",
    "all_types": "All three suits, a wind and a dragon.",
    "melded_hand": "Four claimed melds, and the pair completed by a discard.",
    "two_concealed_kongs": "Two kongs made without a claim.",
    "two_dragon_pungs": "Pungs of two dragons.",
    "outside_hand": "A one, a nine or an honour in every set and in the pair.",
    "fully_concealed_hand": USUAL["concealed"],
    "two_melded_kongs": "Two kongs that hold a claimed tile.",
    "last_tile": "The winning tile's three other copies were already in sight.",
    "prevalent_wind": USUAL["round_wind"],
    "concealed_hand": "Won on another's tile, with no claimed meld.",
    "all_chows": "Four chows, and a pair that is not of honours.",
    "tile_hog": "All four of a tile, but not as a kong.",
    "double_pung": "The same pung in two suits.",
    "two_concealed_pungs": "Two pungs made without a claim.",
    "concealed_kong": "A kong made without a claim.",
    "pure_double_chow": "The same chow twice.",
    "mixed_double_chow": "The same chow in two suits.",
    "short_straight": "Two chows that make six in a row.",
    "two_terminal_chows": "123 and 789 of one suit.",
    "pung_of_terminals_or_honors": "A pung of ones, of nines, or of a wind that earns no more.",
    "melded_kong": "A kong that holds a claimed tile.",
    "one_voided_suit": "Just two of the three suits.",
    "no_honors": "No wind and no dragon.",
    "edge_wait": "Waited only for the 3 of 123, or the 7 of 789.",
    "closed_wait": "Waited only for the middle of a chow.",
    "single_wait": "Waited only for the pair.",
    "self_drawn": USUAL["self_draw"],
    "flower_tiles": "One for each flower or season. They do not count towards the minimum.",
    "concealed_and_melded_kongs": "One kong with a claimed tile, and one without.",
}
_PAYMENTS = {
    "win": "The discarder pays the hand's points. For a self-draw, everyone does.",
    "base payment": "Everyone also pays the winner 8.",
}


def words(fan: dict[int, Fan], min_points: int) -> Words:
    goal = (
        FOUR_SETS,
        f"A hand needs {min_points} points of fan to win, so plan for them. The same chow in all"
        " three suits gives 8, and so does 123, 456 and 789 across them. All pungs, one suit with"
        " honours, and three suits with a wind and a dragon give 6 each. Small fan add to these.",
    )
    worth = {each.name: each.points for each in fan.values()}
    return Words(goal=goal, worth=worth, meanings=_MEANINGS, payments=_PAYMENTS)
