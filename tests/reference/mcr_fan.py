"""The fan of Chinese Official mahjong: their numbers, points and exclusions."""

from typing import NamedTuple

# Each row holds a number, a name, its points and the numbers that it excludes.
ROWS = [
    (1, "big_four_winds", 88, [48, 60, 61, 73]),
    (2, "big_three_dragons", 88, [59]),
    (3, "all_green", 88, [49]),
    (4, "nine_gates", 88, [22, 56, 62, 76]),
    (5, "four_kongs", 88, [48, 79]),
    (6, "seven_shifted_pairs", 88, [19, 22, 56, 62, 76]),
    (7, "thirteen_orphans", 88, [18, 51, 56, 62]),
    (8, "all_terminals", 64, [48, 55, 65, 73, 76]),
    (9, "little_four_winds", 64, [73]),
    (10, "little_three_dragons", 64, [59]),
    (11, "all_honors", 64, [48, 55, 73]),
    (12, "four_concealed_pungs", 64, [48, 56, 62]),
    (13, "pure_terminal_chows", 64, [22, 63, 76]),
    (14, "quadruple_chow", 48, [64]),
    (15, "four_pure_shifted_pungs", 48, [48]),
    (16, "four_pure_shifted_chows", 32, []),
    (17, "three_kongs", 32, []),
    (18, "all_terminals_and_honors", 32, [48, 55, 73]),
    (19, "seven_pairs", 24, [56, 62]),
    (20, "greater_honors_and_knitted_tiles", 24, [34, 51, 56, 62]),
    (21, "all_even_pungs", 24, [48, 68, 76]),
    (22, "full_flush", 24, [76]),
    (23, "pure_triple_chow", 24, []),
    (24, "pure_shifted_pungs", 24, []),
    (25, "upper_tiles", 24, [36, 76]),
    (26, "middle_tiles", 24, [68, 76]),
    (27, "lower_tiles", 24, [37, 76]),
    (28, "pure_straight", 16, []),
    (29, "three_suited_terminal_chows", 16, [63, 76]),
    (30, "pure_shifted_chows", 16, []),
    (31, "all_five", 16, [68, 76]),
    (32, "triple_pung", 16, []),
    (33, "three_concealed_pungs", 16, []),
    (34, "lesser_honors_and_knitted_tiles", 12, [51, 56, 62]),
    (35, "knitted_straight", 12, []),
    (36, "upper_four", 12, [76]),
    (37, "lower_four", 12, [76]),
    (38, "big_three_winds", 12, []),
    (39, "mixed_straight", 8, []),
    (40, "reversible_tiles", 8, [75]),
    (41, "mixed_triple_chow", 8, []),
    (42, "mixed_shifted_pungs", 8, []),
    (43, "chicken_hand", 8, []),
    (44, "last_tile_draw", 8, [80]),
    (45, "last_tile_claim", 8, []),
    (46, "out_with_replacement_tile", 8, [80]),
    (47, "robbing_the_kong", 8, [58]),
    (48, "all_pungs", 6, []),
    (49, "half_flush", 6, []),
    (50, "mixed_shifted_chows", 6, []),
    (51, "all_types", 6, []),
    (52, "melded_hand", 6, [79]),
    (53, "two_concealed_kongs", 6, [66]),
    (54, "two_dragon_pungs", 6, [59]),
    (55, "outside_hand", 4, []),
    (56, "fully_concealed_hand", 4, [80]),
    (57, "two_melded_kongs", 4, []),
    (58, "last_tile", 4, []),
    (59, "dragon_pung", 2, []),
    (60, "prevalent_wind", 2, []),
    (61, "seat_wind", 2, []),
    (62, "concealed_hand", 2, []),
    (63, "all_chows", 2, [76]),
    (64, "tile_hog", 2, []),
    (65, "double_pung", 2, []),
    (66, "two_concealed_pungs", 2, []),
    (67, "concealed_kong", 2, []),
    (68, "all_simples", 2, [76]),
    (69, "pure_double_chow", 1, []),
    (70, "mixed_double_chow", 1, []),
    (71, "short_straight", 1, []),
    (72, "two_terminal_chows", 1, []),
    (73, "pung_of_terminals_or_honors", 1, []),
    (74, "melded_kong", 1, []),
    (75, "one_voided_suit", 1, []),
    (76, "no_honors", 1, []),
    (77, "edge_wait", 1, []),
    (78, "closed_wait", 1, []),
    (79, "single_wait", 1, []),
    (80, "self_drawn", 1, []),
    (81, "flower_tiles", 1, []),
    (82, "concealed_and_melded_kongs", 5, []),
]
NAMES = {number: name for number, name, _, _ in ROWS}
NUMBERS = {name: number for number, name in NAMES.items()}


class Book(NamedTuple):
    points: dict[str, int]
    excludes: dict[str, set[str]]


CALCULATOR = Book(
    points={name: points for _, name, points, _ in ROWS},
    excludes={name: {NAMES[number] for number in excluded} for _, name, _, excluded in ROWS},
)


def _green_book() -> Book:
    excludes = {
        name: excluded - {"fully_concealed_hand"} for name, excluded in CALCULATOR.excludes.items()
    }
    excludes["all_green"].remove("half_flush")
    excludes["all_terminals"].remove("double_pung")
    excludes["nine_gates"].add("pung_of_terminals_or_honors")
    points = CALCULATOR.points | {"two_concealed_kongs": 8, "concealed_and_melded_kongs": 6}
    return Book(points, excludes)


GREEN_BOOK = _green_book()
BOOKS = {"calculator": CALCULATOR, "green_book": GREEN_BOOK}
