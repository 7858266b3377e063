"""A second opinion on a Chinese Official case, from PyMahjongGB."""

from MahjongGB import MahjongFanCalculator

from .hands import Group, from_case
from .tiles import DRAGONS, SUITED, WINDS

CODES = {
    **{tile: {"m": "W", "p": "B", "s": "T"}[tile[1]] + tile[0] for tile in SUITED},
    **dict(zip(WINDS, ("F1", "F2", "F3", "F4"), strict=True)),
    **dict(zip(DRAGONS, ("J3", "J2", "J1"), strict=True)),
}
PACKS = {"chow": "CHI", "pung": "PENG", "kong": "GANG"}
RENAMED = {
    "two_dragons_pungs": "two_dragon_pungs",
    "concealed_kong_and_melded_kong": "concealed_and_melded_kongs",
}


def by_calculator(case: dict) -> tuple[int, list[str]] | None:
    """The value and the sorted elements, or None if the tiles are not a winning shape."""
    hand = from_case(case)
    try:
        fan = MahjongFanCalculator(
            pack=tuple(_pack(meld) for meld in hand.melds),
            hand=tuple(CODES[tile] for tile in hand.concealed),
            winTile=CODES[hand.win_tile],
            flowerCount=len(hand.bonus),
            isSelfDrawn=hand.self_draw,
            is4thTile="fourth_copy" in hand.flags,
            isAboutKong=not hand.flags.isdisjoint({"replacement", "robbing_kong"}),
            isWallLast="last_tile" in hand.flags,
            seatWind=WINDS.index(hand.seat_wind),
            prevalentWind=WINDS.index(hand.round_wind),
            verbose=True,
        )
    except TypeError as error:
        if str(error) == "ERROR_NOT_WIN":
            return None
        raise
    value = sum(points * count for points, count, _, _ in fan)
    return value, sorted(_element(english) for _, count, _, english in fan for _ in range(count))


def _pack(meld: Group) -> tuple[str, str, int]:
    """A chow goes by its middle tile, and the offer 0 means concealed."""
    return PACKS[meld.kind], CODES[meld.tiles[1]], 0 if meld.concealed else 1


def _element(english: str) -> str:
    name = english.lower().replace(" ", "_").replace("-", "_")
    return RENAMED.get(name, name)
