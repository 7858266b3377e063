"""The 64 fan of two-player mahjong: their points, and the fan that each strikes out."""

from typing import NamedTuple

from mjenv import kit


class Fan(NamedTuple):
    name: str
    points: int
    excludes: tuple[int, ...] = ()  # by number


_LISTED = (
    Fan("heavenly_hand", 88, (63,)),
    Fan("earthly_hand", 88, (63,)),
    Fan("humanly_hand", 88),
    Fan("big_four_winds", 88, (25, 26, 38)),
    Fan("big_three_dragons", 88, (41, 49)),
    Fan("nine_gates", 88, (30, 45, 50)),
    Fan("four_kongs", 88, (22, 38, 42, 46, 54, 59, 62)),
    Fan("seven_shifted_pairs", 88, (27, 30, 45, 50)),
    Fan("big_seven_honors", 88, (19, 20, 27, 44, 45, 50)),
    Fan("upper_four", 88),
    Fan("lower_four", 88),
    Fan("little_four_winds", 64, (26, 40)),
    Fan("little_three_dragons", 64, (41, 49)),
    Fan("all_honors", 64, (23, 25, 38, 44)),
    Fan("four_concealed_pungs", 64, (33, 38, 45, 50, 53)),
    Fan("pure_terminal_chows", 64, (30, 51, 56, 58)),
    Fan("quadruple_chow", 48, (28, 52, 56)),
    Fan("four_pure_shifted_pungs", 48, (29, 38)),
    Fan("four_winds_seven_pairs", 48, (27, 45, 50)),
    Fan("three_dragons_seven_pairs", 48, (27, 45, 50)),
    Fan("four_pure_shifted_chows", 32, (32, 57, 58)),
    Fan("three_kongs", 32, (42, 46, 54, 59)),
    Fan("all_terminals_and_honors", 32, (38, 44)),
    Fan("heavenly_ready_hand", 32, (48,)),
    Fan("four_honor_pungs", 24, (38,)),
    Fan("big_three_winds", 24),
    Fan("seven_pairs", 24, (45, 50)),
    Fan("pure_triple_chow", 24, (56,)),
    Fan("pure_shifted_pungs", 24),
    Fan("full_flush", 16),
    Fan("pure_straight", 16, (57, 58)),
    Fan("pure_shifted_chows", 16),
    Fan("three_concealed_pungs", 16, (53,)),
    Fan("all_flowers", 16, (64,)),
    Fan("last_tile_claim", 8),
    Fan("out_with_replacement_tile", 8, (63,)),
    Fan("robbing_the_kong", 8, (47,)),
    Fan("all_pungs", 6),
    Fan("half_flush", 6),
    Fan("little_three_winds", 6),
    Fan("two_dragon_pungs", 6, (49,)),
    Fan("two_concealed_kongs", 6, (53, 54)),
    Fan("melded_hand", 6, (62,)),
    Fan("outside_hand", 4),
    Fan("fully_concealed_hand", 4, (63,)),
    Fan("two_melded_kongs", 4, (59,)),
    Fan("last_tile", 4),
    Fan("ready_hand", 2),
    Fan("dragon_pung", 2),
    Fan("concealed_hand", 2),
    Fan("all_chows", 2),
    Fan("tile_hog", 2),
    Fan("two_concealed_pungs", 2),
    Fan("concealed_kong", 2),
    Fan("all_simples", 2),
    Fan("pure_double_chow", 1),
    Fan("short_straight", 1),
    Fan("two_terminal_chows", 1),
    Fan("melded_kong", 1),
    Fan("edge_wait", 1),
    Fan("closed_wait", 1),
    Fan("single_wait", 1),
    Fan("self_drawn", 1),
    Fan("flower_tiles", 1),
)
FAN = dict(enumerate(_LISTED, 1))
PATTERNS = kit.Patterns(tuple(fan.name for fan in _LISTED), {"flower_tiles": 8})
