"""The rules of well-known platforms and federations, as departures from Tenhou's."""

from dataclasses import replace
from typing import Any

from mjenv.variants.riichi.rules import RiichiRules, SanmaRules

_MAHJONG_SOUL: dict[str, Any] = {
    "double_yakuman": True,
    "heavenly_wait": "best",
    "kong_dora": "until_next_kong",
    "kokushi_robs_concealed_kong": True,
    "abort_triple_ron": False,
    "pao_covers": "yakuman",
}

_TOURNAMENT = RiichiRules(
    kiriage=True,
    double_wind_fu=2,
    kong_dora="at_once",
    riichi_kong="strict",
    riichi_needs_points=False,
    riichi_min_tiles=1,
    fifth_copy="melds",
    abort_nine_terminals=False,
    abort_four_winds=False,
    abort_four_kongs=False,
    abort_all_riichi=False,
    abort_triple_ron=False,
    nagashi_mangan=False,
    several_winners=False,
    pao_four_kongs=True,
    pao_covers="yakuman",
    bust=False,
    dealer_stop="never",
    extension_rounds=0,
    ties="share",
)
_WRC = replace(
    _TOURNAMENT,
    red_fives=False,
    renhou=True,
    pao_honba="discarder",
    leftover_deposits="lost",
    starting_points=30000,
    uma=(15, 5, -5, -15),
)

RIICHI = {
    "tenhou": RiichiRules(),
    "mahjong_soul": RiichiRules(**_MAHJONG_SOUL, return_points=25000, uma=(15, 5, -5, -15)),
    "wrc": _WRC,
    "ema": replace(
        _WRC,
        counted_yakuman=False,
        stacked_yakuman=False,
        kokushi_robs_concealed_kong=True,
        several_winners=True,
        honba_to="each",
        deposits_to="owners",
        pao_four_kongs=False,
        leftover_deposits="split_rounded_down",
    ),
    "m_league": replace(
        _TOURNAMENT, counted_yakuman=False, leftover_deposits="split", uma=(30, 10, -10, -30)
    ),
}
SANMA = {
    "tenhou": SanmaRules(),
    "mahjong_soul": SanmaRules(**_MAHJONG_SOUL, return_points=35000, uma=(15, 0, -15)),
}
