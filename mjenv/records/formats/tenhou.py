"""What Tenhou's two formats have in common."""

from typing import Any

import msgspec

from mjenv._util.validation import require
from mjenv.records import events
from mjenv.records.events import Event, UnsupportedRulesError
from mjenv.records.formats import mjai

ENDINGS = {  # with their names in XML, in JSON, and in the romaji and English of its converters
    "exhaustive_draw": ("", "流局", "全員聴牌", "全員不聴", "Ryuukyoku", "Exhaustive Draw"),
    "nagashi_mangan": ("nm", "流し満貫", "Nagashi Mangan", "Mangan at Draw"),
    "nine_terminals": ("yao9", "九種九牌", "Kyuushu Kyuuhai", "Nine Terminal Abortion"),
    "four_winds": ("kaze4", "四風連打", "Suufon Renda", "Four Wind Abortion"),
    "four_kongs": ("kan4", "四槓散了", "四開槓", "Suukaikan", "Four Kan Abortion"),
    "all_riichi": ("reach4", "四家立直", "Suucha Riichi", "Four Riichi Abortion"),
    "triple_ron": ("ron3", "三家和了", "三家和", "Sanchahou", "Three Ron Abortion"),
}

# The bits of a game's type.
_NO_RED_FIVES, _NO_OPEN_TANYAO, _EAST_SOUTH, SANMA = 0x02, 0x04, 0x08, 0x10
_OTHER_MODES = {0x200: "parlour", 0x400: "chip", 0x800: "skill"}

_TARGET = {4: 30000, 3: 40000}  # the points that end a match, by the number of seats

_WINDS = "東南西北"
YAKU = (  # in the order of Tenhou's ids: our name, then those of the JSON format
    ("menzen_tsumo", "門前清自摸和"),
    ("riichi", "立直"),
    ("ippatsu", "一発"),
    ("chankan", "槍槓"),
    ("rinshan", "嶺上開花"),
    ("haitei", "海底摸月"),
    ("houtei", "河底撈魚"),
    ("pinfu", "平和"),
    ("tanyao", "断幺九"),
    ("iipeikou", "一盃口"),
    *(("seat_wind", f"自風 {wind}", "役牌:自風牌") for wind in _WINDS),
    *(("round_wind", f"場風 {wind}", "役牌:場風牌") for wind in _WINDS),
    ("white_dragon", "役牌 白"),
    ("green_dragon", "役牌 發"),
    ("red_dragon", "役牌 中"),
    ("double_riichi", "両立直"),
    ("chiitoitsu", "七対子"),
    ("chanta", "混全帯幺九"),
    ("ittsu", "一気通貫"),
    ("sanshoku_doujun", "三色同順"),
    ("sanshoku_doukou", "三色同刻"),
    ("sankantsu", "三槓子"),
    ("toitoi", "対々和"),
    ("sanankou", "三暗刻"),
    ("shousangen", "小三元"),
    ("honroutou", "混老頭"),
    ("ryanpeikou", "二盃口"),
    ("junchan", "純全帯幺九"),
    ("honitsu", "混一色"),
    ("chinitsu", "清一色"),
    ("renhou", "人和"),
    ("tenhou", "天和"),
    ("chiihou", "地和"),
    ("daisangen", "大三元"),
    ("suuankou", "四暗刻"),
    ("suuankou_tanki",),  # The four that can count double are not compared in JSON.
    ("tsuuiisou", "字一色"),
    ("ryuuiisou", "緑一色"),
    ("chinroutou", "清老頭"),
    ("chuuren", "九蓮宝燈"),
    ("junsei_chuuren",),
    ("kokushi", "国士無双"),
    ("kokushi_13",),
    ("daisuushii",),
    ("shousuushii", "小四喜"),
    ("suukantsu", "四槓子"),
    ("dora", "ドラ", "抜きドラ"),
    ("ura_dora", "裏ドラ"),
    ("red_five", "赤ドラ"),
)


def start_kyoku(situation: list[int], dealer: int, scores: list[int], **tiles: Any) -> Event:
    """Builds a deal. `situation` is the hand's number, four to a round, honba and deposits."""
    number, honba, deposits = situation
    require(min(situation) >= 0, "a count is negative")
    place = {"bakaze": events.WINDS[number // 4], "kyoku": number % 4 + 1, "oya": dealer}
    stakes = {"honba": honba, "kyotaku": deposits, "scores": scores}
    return {"type": "start_kyoku"} | place | stakes | tiles


def options_of_type(kind: int) -> dict[str, Any]:
    """Reads the rules from the bits of a game's type."""
    for bit, mode in _OTHER_MODES.items():
        if kind & bit:
            raise UnsupportedRulesError(f"played under Tenhou's {mode} rules")
    return {
        "episode": "match",
        "red_fives": not kind & _NO_RED_FIVES,
        "open_tanyao": not kind & _NO_OPEN_TANYAO,
        "rounds": 2 if kind & _EAST_SOUTH else 1,
    }


def is_one_of(name: str, *names: str) -> bool:
    return name.strip().lower() in map(str.lower, names)


def ryukyoku(name: str, deltas: list[int]) -> Event:
    ending = next((ending for ending, names in ENDINGS.items() if is_one_of(name, *names)), None)
    require(ending, f"no hand ends by {name!r:.40}: is the file saved as UTF-8?")
    return {"type": "ryukyoku", "reason": events.REASONS.get(str(ending), ending), "deltas": deltas}


def ratings(values: Any, seats: int) -> Event:
    """The field of `start_game` for the players' ratings, if there is a number for each."""
    try:
        found = msgspec.convert(msgspec.convert(values, list)[:seats], list[float], strict=False)
    except msgspec.ValidationError:
        return {}
    return {"ratings": found} if len(found) == seats and all(map(events.is_number, found)) else {}


def has_custom_start(found: list[Event]) -> bool:
    """Whether the game opens with other points than Tenhou's."""
    first = next((event for event in found if event["type"] == "start_kyoku"), None)
    require(first, "the record holds no hand")
    assert first is not None
    is_opening = (first["bakaze"], first["kyoku"], first["honba"]) == ("E", 1, 0)
    return is_opening and set(first["scores"]) != {mjai.STARTING_POINTS[len(first["scores"])]}


def close(found: list[Event], scores: list[int], results: list[float]) -> list[Event]:
    """End the game. `scores` and `results` are empty if the record stops before the match does."""
    if "preset" not in (header := found[0]["mjenv"])["options"] and _dealer_plays_on(found):
        header["options"]["dealer_stop"] = "win"
    if not results:
        return [*found, {"type": "end_game"}]
    require(all(map(events.is_number, [*scores, *results])), "a final result is not a number")
    _date_placement(header, scores, results)
    return [*found, {"type": "end_game", "scores": scores, "results": results}]


def _dealer_plays_on(found: list[Event]) -> bool:
    """Whether a last dealer who leads goes on after a drawn hand, as they did until June 2010."""
    rounds = found[0]["mjenv"]["options"].get("rounds", 2)
    turning = [each for each in found if each["type"] in ("start_kyoku", "ryukyoku")]
    for before, draw, after in zip(turning, turning[1:], turning[2:], strict=False):
        if (
            draw.get("reason") != "exhaustive_draw"
            or "scores" not in before
            or "scores" not in after
        ):
            continue
        scores, dealer = after["scores"], after["oya"]
        played = events.WINDS.index(before["bakaze"]) * len(scores) + before["kyoku"]
        leads = scores.index(max(scores)) == dealer and scores[dealer] >= _TARGET[len(scores)]
        if before["oya"] == dealer and played >= rounds * len(scores) and leads:
            return True
    return False


def _date_placement(header: dict[str, Any], scores: list[int], results: list[float]) -> None:
    """Infers from the results which of Tenhou's past rules apply, since a record has no date."""
    options = header["options"]
    if "preset" in options:
        return
    # They were rounded until January 2022. Whole results are the same under either rule.
    options["round_results"] = all(result == int(result) for result in results)
    last_uma = min(results) - (min(scores) - 30000) / 1000
    if (header["env"], options.get("rounds")) == ("riichi", 1) and last_uma > -15:
        options["uma"] = [10, 5, -5, -10]
