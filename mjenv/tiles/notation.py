"""Tiles as text, in mpsz notation."""

import re
import unicodedata

from mjenv._util.validation import InputError
from mjenv.tiles.kinds import FIRST_BONUS, RED, TileSet

MAX_CHARACTERS = 2000

_GROUP = re.compile(r"((?:[0-9]r?)+)([mpsz])(r(?![a-z]))?")
_SEPARATORS = re.compile(r"[\s,]*")


def parse(text: str, tile_set: TileSet) -> list[int]:
    """The tiles of `123m406p77z`, in the order written.

    `0` is a red five, and an `r` marks any tile red: `2r34s` or `2sr`. Bonus tiles go by name.
    Case, spaces and commas do not matter.
    """
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"tiles take at most {MAX_CHARACTERS} characters, not {len(text)}")
    rest = unicodedata.normalize("NFKC", text).lower()
    tiles: list[int] = []
    while rest := _SEPARATORS.sub("", rest, count=1):
        if bonus := next((name for name in tile_set.bonus if rest.startswith(name)), None):
            tiles.append(FIRST_BONUS + tile_set.bonus.index(bonus))
            rest = rest.removeprefix(bonus)
            continue
        rest = re.sub(r"^[0-9r\s,]+", lambda digits: _SEPARATORS.sub("", digits[0]), rest)
        group = _GROUP.match(rest)
        if group is None:
            raise InputError(f"cannot read {rest[:20]!r} in {text!r}: write tiles like 123m456p77z")
        digits, suit, last_is_red = group.groups("")
        for digit, red in re.findall(r"([0-9])(r?)", digits + last_is_red):
            tiles.append(_tile(digit, suit, bool(red), tile_set))
        rest = rest[group.end() :]
    return tiles


def _tile(digit: str, suit: str, red: bool, tile_set: TileSet) -> int:
    is_red_five = digit == "0" and suit != "z"
    name = ("5" if is_red_five else digit) + suit
    if name not in tile_set.kinds or name in tile_set.missing:
        raise InputError(f"this game has no tile {digit}{suit}")
    if (red or is_red_five) and name not in tile_set.reds:
        raise InputError(f"this game has no red {name}")
    is_always_red = tile_set.reds.count(name) == 4
    return tile_set.kinds.index(name) + RED * (red or is_red_five or is_always_red)
