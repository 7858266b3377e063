"""Riichi as it is explained to a person."""

from typing import Any

from mjenv._arrays import i32
from mjenv.core.words import Line, Sheet, Words
from mjenv.variants.common.basic_points import OF_PUNGS
from mjenv.variants.common.meanings import FOUR_SETS
from mjenv.variants.common.meanings import MEANINGS as USUAL
from mjenv.variants.riichi import yaku
from mjenv.variants.riichi.options import RiichiOptions

_MEANINGS = {
    "menzen_tsumo": USUAL["concealed"],
    "riichi": "Declared ready with a closed hand, for a deposit of 1,000.",
    "double_riichi": "Riichi with the player's very first discard.",
    "ippatsu": "Won within one lap of the riichi, with no call between.",
    "chankan": USUAL["robbing_kong"],
    "rinshan": USUAL["replacement"],
    "haitei": USUAL["last_tile"],
    "houtei": USUAL["last_discard"],
    "pinfu": "Four closed chows, a pair of no value, and a two-sided wait.",
    "tanyao": USUAL["all_simples"],
    "iipeikou": "The same chow twice, in a closed hand.",
    **{name: USUAL[name] for name in ("seat_wind", "round_wind")},
    **{f"{x}_dragon": f"Three alike of the {x} dragon." for x in ("white", "green", "red")},
    "chiitoitsu": USUAL["seven_pairs"],
    "chanta": "A one, a nine or an honour in every set and in the pair.",
    "ittsu": "123, 456 and 789 of one suit.",
    "sanshoku_doujun": "The same chow in all three suits.",
    "sanshoku_doukou": "The same pung in all three suits.",
    "sankantsu": "Three kongs.",
    "toitoi": USUAL["all_pungs"],
    "sanankou": "Three pungs made without a claim.",
    "shousangen": USUAL["small_dragons"],
    "honroutou": USUAL["mixed_terminals"],
    "ryanpeikou": "Two chows, each of them twice, in a closed hand.",
    "junchan": "A one or a nine in every set and in the pair.",
    "honitsu": USUAL["half_flush"],
    "chinitsu": USUAL["full_flush"],
    "renhou": "Won on a discard before the player's first turn.",
    "dora": "One for each tile that follows an indicator, and in sanma for each extracted North.",
    "ura_dora": "After riichi, the tiles under the indicators name further dora.",
    "red_five": "One for each red five.",
    "tenhou": USUAL["heavenly"],
    "chiihou": "Won on the player's first draw, before any call.",
    "daisangen": USUAL["big_dragons"],
    "suuankou": USUAL["hidden_treasure"],
    "tsuuiisou": USUAL["all_honours"],
    "ryuuiisou": USUAL["all_green"],
    "chinroutou": USUAL["all_terminals"],
    "chuuren": "1112345678999 of one suit and one more tile of it, in a closed hand.",
    "kokushi": USUAL["thirteen_wonders"],
    "shousuushii": USUAL["small_winds"],
    "suukantsu": USUAL["four_kongs"],
    "suuankou_tanki": "Four pungs, none of them claimed, won by completing the pair.",
    "junsei_chuuren": USUAL["nine_gates"],
    "kokushi_13": "Every one, nine, wind and dragon, waiting on all thirteen.",
    "daisuushii": USUAL["big_winds"],
}
_PAYMENTS = {
    "win": "The discarder pays all. Everyone shares a self-draw, and the dealer pays double.",
    "liability": "{payer} gave the tile for the last set of a yakuman on the table, and is liable.",
    "honba": "Each counter adds to a win. They build up while the dealer stays or nobody wins.",
    "deposits": "The winner takes the riichi deposits on the table.",
    "nagashi mangan": "Only ones, nines and honours were discarded, and none was claimed.",
    "not ready": "When the wall runs out, those who are not ready pay those who are.",
}
_FU = {
    "winning": "Every hand of four sets starts with these.",
    "seven pairs": "That hand always has just these.",
    "closed hand": "Won on a discard, with no claimed meld.",
    **OF_PUNGS,
    "the pair": "It is of dragons, of the player's wind, or of the round's.",
    "the wait": "It was for the pair, the middle of a chow, or the inner end of 123 or 789.",
    "self-draw": "The winning tile came from the wall.",
    "rounding": "Up to the next ten, and to at least 30.",
}
_ENDINGS = {
    "nagashi_mangan": "The wall ran out, and a player had discarded only ones, nines and honours.",
    "nine_terminals": "The hand is void: a first hand held nine kinds of ones, nines and honours.",
    "four_winds": "The hand is void: everyone's first discard was the same wind.",
    "four_kongs": "The hand is void: several players have made four kongs between them.",
    "all_riichi": "The hand is void: everyone has declared riichi.",
    "triple_ron": "The hand is void: three players claimed one tile to win.",
}
_LIMITS = {2000: "mangan", 3000: "haneman", 4000: "baiman", 6000: "sanbaiman", 8000: "yakuman"}


def words(options: RiichiOptions) -> Words:
    goal = (
        FOUR_SETS,
        "A hand needs a yaku to win. The easiest are riichi (declare it when your closed hand is"
        " one tile from complete), a pung of dragons or of your wind, and tanyao (only 2 to 8).",
        "Yaku and dora give han, and each han about doubles the score. You cannot win on a discard"
        " if you have thrown any of the tiles that you wait for.",
        *["With three players there are no chows to claim, and a North can be extracted for a han."]
        * (options.seats == 3),
    )
    return Words(
        goal=goal,
        unit="han",
        meanings=_MEANINGS,
        payments=_PAYMENTS,
        basics=_FU,
        basic_unit="fu",
        too_little="has no yaku",
        endings=_ENDINGS,
    )


def sheet(options: RiichiOptions, value: dict[str, Any], is_dealer: bool, self_draw: bool) -> Sheet:
    """A pattern's count is already its han, or for a limit hand its yakuman."""
    counts, han, fu = value["patterns"], int(value["doubles"]), value["minipoints"]
    lines = [Line(yaku.PATTERNS.title(x), count, _MEANINGS[x]) for x, count in counts.items()]
    points = f"{value['points']:,} points" + ", with the dealer's extra half" * is_dealer
    if self_draw and options.seats == 3:
        points += ", since the share of a fourth player goes unpaid"
    if counts.keys() & yaku.LIMITS:
        yakuman = han // yaku.YAKUMAN_HAN
        if spare := sum(counts.values()) - yakuman:
            lines.append(Line("not added", -spare, "Under these rules only one yakuman counts."))
        return Sheet(lines, yakuman, "yakuman", f"That is {points}.")
    base = int(yaku.base_points(options, i32(han), i32(fu), i32(0)))
    if base in _LIMITS:
        return Sheet(lines, han, "han", f"That reaches the limit called {_LIMITS[base]}: {points}.")
    return Sheet(lines, han, "han", f"With {fu} fu, that is {points}.")
