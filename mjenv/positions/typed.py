"""Reads a position's tiles from text, as `State.to_text` writes them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mjenv._util.validation import InputError, require
from mjenv.core.flow import Flow
from mjenv.hand import melds as digits
from mjenv.tiles import notation
from mjenv.tiles.kinds import FIRST_BONUS, NO_TILE, RANKS, RED

ByPlayer = Sequence[str | None] | Mapping[int, str | None]

_BRACKETED = r"\[[^\]]*\]|\([^)]*\)"
_MARKED = re.compile(r"([^'*^]*)(['*^]*)")


class Thrown(NamedTuple):
    tile: int  # NO_TILE for one that is to be dealt from the key
    was_drawn: bool = False
    is_marked: bool = False
    is_claimed: bool = False


class Meld(NamedTuple):
    owner: int
    tiles: tuple[int, ...]  # as they were written
    digit: int  # in `Melds.alike`; 0 for a chow

    @property
    def is_open(self) -> bool:
        return self.digit != digits.CONCEALED_KONG


@dataclass
class TypedSeat:
    """What lies before one player."""

    melds: list[Meld] = field(default_factory=list)
    set_aside: list[int] = field(default_factory=list)
    river: list[Thrown] | None = None  # None if it was not given


def read(
    flow: Flow, hand: str, melds: ByPlayer | None, rivers: ByPlayer | None
) -> tuple[list[int], list[TypedSeat]]:
    """Gives the concealed tiles of player 0, with the drawn one last, and each player's side."""
    sides = [TypedSeat() for _ in range(flow.seats)]
    require(isinstance(hand, str), f"write the hand as text such as 123m456p, not {hand!r:.40}")
    require(len(hand) <= notation.MAX_CHARACTERS, "the hand's text is far too long")
    for group in re.findall(_BRACKETED, hand):
        _lay(flow, sides[0], 0, group)
    rest, *drawn = re.split(r"\+\s*([0-9]r?[a-zA-Z]r?)", re.sub(_BRACKETED, " ", hand), maxsplit=1)
    tiles = notation.parse(" ".join([rest, *drawn[::-1]]), flow.tiles)
    sides[0].set_aside += filter(is_bonus, tiles)
    for player, text in _by_player(flow, melds, "melds"):
        for group in re.findall(rf"{_BRACKETED}|[^\s,]+", text):
            _lay(flow, sides[player], player, group)
    for player, text in _by_player(flow, rivers, "rivers"):
        sides[player].river = _river(flow, text)
    return [tile for tile in tiles if not is_bonus(tile)], sides


def is_bonus(tile: int) -> bool:
    return FIRST_BONUS <= tile < NO_TILE


def _by_player(flow: Flow, given: ByPlayer | None, what: str) -> list[tuple[int, str]]:
    require(not isinstance(given, str), f"{what} takes a text for each player, in a list or a dict")
    texts = dict(given.items() if isinstance(given, Mapping) else enumerate(given or ()))
    for player, text in texts.items():
        require(player in range(flow.seats), f"{what}: there is no player {player!r:.20}")
        is_text = text is None or (isinstance(text, str) and len(text) <= notation.MAX_CHARACTERS)
        require(is_text, f"{what} takes a short text for each player, not {text!r:.40}")
    return [(player, text) for player, text in texts.items() if text is not None]


def _lay(flow: Flow, side: TypedSeat, owner: int, group: str) -> None:
    tiles = notation.parse(group.strip("[]()"), flow.tiles)
    if all(map(is_bonus, tiles)) or tiles == [flow.extractable_kind]:
        side.set_aside += tiles
        return
    require(flow.allows_melds, "this game has no melds")
    kinds, is_concealed = sorted(tile % RED for tile in tiles), group.startswith("(")
    low, is_alike = kinds[0], len(set(kinds)) == 1
    if is_alike and len(kinds) == 4:
        digit = digits.CONCEALED_KONG if is_concealed else digits.CLAIMED_KONG
    else:
        require(not is_concealed, f"{group!r} is not a concealed kong")
        in_suit = low // RANKS == (low + 2) // RANKS < flow.tiles.num_suits - 1
        is_run = kinds == [low, low + 1, low + 2] and in_suit
        require(is_run or kinds == [low] * 3, f"{group!r} is not a chow, a pung or a kong")
        require(is_alike or flow.allows_chows, f"this game has no chows such as {group!r}")
        digit = digits.PUNG * is_alike
    side.melds.append(Meld(owner, tuple(tiles), digit))


def _river(flow: Flow, text: str) -> list[Thrown]:
    found: list[Thrown] = []
    for written, marks in _MARKED.findall(text):
        tiles = notation.parse(written, flow.tiles)
        require(not any(map(is_bonus, tiles)), f"the river {text!r:.60} holds a bonus tile")
        require(tiles or not marks, f"{marks} must follow a tile in the river {text!r:.60}")
        found += map(Thrown, tiles[:-1])
        found += [Thrown(tile, *(mark in marks for mark in "'*^")) for tile in tiles[-1:]]
    return found


def unseen(flow: Flow, shown: Sequence[int]) -> list[int]:
    """Lists the tiles of the box that are not shown. It refuses too many of one."""
    box, used = Counter(flow.tiles.tiles.tolist()), Counter(shown)
    for tile in used - box:
        hint = " that are not red" * (tile < RED and tile + RED in box)
        name = flow.tiles.name(tile)
        raise InputError(f"{used[tile]} of {name} are shown, but the game has {box[tile]}{hint}")
    return list((box - used).elements())
