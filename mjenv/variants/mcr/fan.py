"""The fan of Chinese Official mahjong, in the order and with the numbers of the 1998 rules."""

from typing import NamedTuple

from mjenv.hand.patterns import Patterns


class Fan(NamedTuple):
    name: str
    points: int
    chinese: str  # as logs have it
    excludes: tuple[int, ...]  # by number


def _fan(name: str, points: int, chinese: str, *excludes: int) -> Fan:
    return Fan(name, points, chinese, excludes)


_ALL = (
    _fan("big_four_winds", 88, "大四喜", 48, 60, 61, 73),
    _fan("big_three_dragons", 88, "大三元", 59),
    _fan("all_green", 88, "绿一色", 49),
    _fan("nine_gates", 88, "九莲宝灯", 22, 56, 62, 76),
    _fan("four_kongs", 88, "四杠", 48, 79),
    _fan("seven_shifted_pairs", 88, "连七对", 19, 22, 56, 62, 76),
    _fan("thirteen_orphans", 88, "十三幺", 18, 51, 56, 62),
    _fan("all_terminals", 64, "清幺九", 48, 55, 65, 73, 76),
    _fan("little_four_winds", 64, "小四喜", 38, 73),
    _fan("little_three_dragons", 64, "小三元", 54, 59),
    _fan("all_honors", 64, "字一色", 48, 55, 73),
    _fan("four_concealed_pungs", 64, "四暗刻", 48, 56, 62),
    _fan("pure_terminal_chows", 64, "一色双龙会", 22, 63, 76),
    _fan("quadruple_chow", 48, "一色四同顺", 64),
    _fan("four_pure_shifted_pungs", 48, "一色四节高", 48),
    _fan("four_pure_shifted_chows", 32, "一色四步高"),
    _fan("three_kongs", 32, "三杠"),
    _fan("all_terminals_and_honors", 32, "混幺九", 48, 55, 73),
    _fan("seven_pairs", 24, "七对", 56, 62),
    _fan("greater_honors_and_knitted_tiles", 24, "七星不靠", 34, 51, 56, 62),
    _fan("all_even_pungs", 24, "全双刻", 48, 68, 76),
    _fan("full_flush", 24, "清一色", 76),
    _fan("pure_triple_chow", 24, "一色三同顺"),
    _fan("pure_shifted_pungs", 24, "一色三节高"),
    _fan("upper_tiles", 24, "全大", 36, 76),
    _fan("middle_tiles", 24, "全中", 68, 76),
    _fan("lower_tiles", 24, "全小", 37, 76),
    _fan("pure_straight", 16, "清龙"),
    _fan("three_suited_terminal_chows", 16, "三色双龙会", 63, 76),
    _fan("pure_shifted_chows", 16, "一色三步高"),
    _fan("all_five", 16, "全带五", 68, 76),
    _fan("triple_pung", 16, "三同刻"),
    _fan("three_concealed_pungs", 16, "三暗刻"),
    _fan("lesser_honors_and_knitted_tiles", 12, "全不靠", 51, 56, 62),
    _fan("knitted_straight", 12, "组合龙"),
    _fan("upper_four", 12, "大于五", 76),
    _fan("lower_four", 12, "小于五", 76),
    _fan("big_three_winds", 12, "三风刻"),
    _fan("mixed_straight", 8, "花龙"),
    _fan("reversible_tiles", 8, "推不倒", 75),
    _fan("mixed_triple_chow", 8, "三色三同顺"),
    _fan("mixed_shifted_pungs", 8, "三色三节高"),
    _fan("chicken_hand", 8, "无番和"),
    _fan("last_tile_draw", 8, "妙手回春", 80),
    _fan("last_tile_claim", 8, "海底捞月"),
    _fan("out_with_replacement_tile", 8, "杠上开花", 80),
    _fan("robbing_the_kong", 8, "抢杠和", 58),
    _fan("all_pungs", 6, "碰碰和"),
    _fan("half_flush", 6, "混一色"),
    _fan("mixed_shifted_chows", 6, "三色三步高"),
    _fan("all_types", 6, "五门齐"),
    _fan("melded_hand", 6, "全求人", 79),
    _fan("two_concealed_kongs", 6, "双暗杠", 66),
    _fan("two_dragon_pungs", 6, "双箭刻", 59),
    _fan("outside_hand", 4, "全带幺"),
    _fan("fully_concealed_hand", 4, "不求人", 80),
    _fan("two_melded_kongs", 4, "双明杠"),
    _fan("last_tile", 4, "和绝张"),
    _fan("dragon_pung", 2, "箭刻"),
    _fan("prevalent_wind", 2, "圈风刻"),
    _fan("seat_wind", 2, "门风刻"),
    _fan("concealed_hand", 2, "门前清"),
    _fan("all_chows", 2, "平和", 76),
    _fan("tile_hog", 2, "四归一"),
    _fan("double_pung", 2, "双同刻"),
    _fan("two_concealed_pungs", 2, "双暗刻"),
    _fan("concealed_kong", 2, "暗杠"),
    _fan("all_simples", 2, "断幺", 76),
    _fan("pure_double_chow", 1, "一般高"),
    _fan("mixed_double_chow", 1, "喜相逢"),
    _fan("short_straight", 1, "连六"),
    _fan("two_terminal_chows", 1, "老少副"),
    _fan("pung_of_terminals_or_honors", 1, "幺九刻"),
    _fan("melded_kong", 1, "明杠"),
    _fan("one_voided_suit", 1, "缺一门"),
    _fan("no_honors", 1, "无字"),
    _fan("edge_wait", 1, "边张"),
    _fan("closed_wait", 1, "嵌张"),
    _fan("single_wait", 1, "单钓将"),
    _fan("self_drawn", 1, "自摸"),
    _fan("flower_tiles", 1, "花牌"),
    _fan("concealed_and_melded_kongs", 5, "明暗杠"),
)
CALCULATOR = dict(enumerate(_ALL, 1))


def _allowing(number: int, allowed: int) -> Fan:
    fan = CALCULATOR[number]
    return fan._replace(excludes=tuple(each for each in fan.excludes if each != allowed))


GREEN_BOOK = CALCULATOR | {
    **{number: _allowing(number, 56) for number in (4, 6, 7, 12, 19, 20, 34)},
    3: _allowing(3, 49),
    8: _allowing(8, 65),
    53: CALCULATOR[53]._replace(points=8),
    82: CALCULATOR[82]._replace(points=6),
}
PATTERNS = Patterns(
    tuple(fan.name for fan in _ALL),
    most={
        **dict.fromkeys(("double_pung", "pure_double_chow", "mixed_double_chow"), 2),
        **dict.fromkeys(("short_straight", "two_terminal_chows"), 2),
        **{"tile_hog": 3, "pung_of_terminals_or_honors": 4, "flower_tiles": 8},
    },
)
