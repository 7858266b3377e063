"""A hand at the moment it is scored, and its form as a line of a cases file."""

from dataclasses import dataclass, field
from typing import NamedTuple

from .tiles import RUNS, WINDS, parse, spell

WIND_LETTERS = "ESWN"


class Group(NamedTuple):
    kind: str  # "chow", "pung" or "kong"
    tile: str  # the lowest, in a chow
    concealed: bool = False
    added: bool = False  # a kong that grew from a melded pung

    @property
    def tiles(self) -> tuple[str, ...]:
        if self.kind == "chow":
            return RUNS[self.tile]
        return (self.tile,) * (4 if self.kind == "kong" else 3)


def pung_tiles(groups) -> list[str]:
    """The tile of each pung, kongs included."""
    return [group.tile for group in groups if group.kind != "chow"]


def count_kongs(groups) -> int:
    return sum(group.kind == "kong" for group in groups)


def melded_tiles(melds) -> list[str]:
    return [tile for meld in melds for tile in meld.tiles]


@dataclass
class Hand:
    concealed: list[str]  # without the winning tile
    melds: list[Group] = field(default_factory=list)
    win_tile: str | None = None  # None for a loser or a flower win
    self_draw: bool = False
    seat_wind: str = "1z"
    round_wind: str = "1z"
    bonus: list[str] = field(default_factory=list)
    flags: set[str] = field(default_factory=set)
    exhausted: list[str] = field(default_factory=list)  # kinds with four copies on the table

    @property
    def unmelded(self) -> list[str]:
        return [*self.concealed, self.win_tile] if self.win_tile else list(self.concealed)

    @property
    def tiles(self) -> list[str]:
        return self.unmelded + melded_tiles(self.melds)

    @property
    def nothing_claimed(self) -> bool:
        return all(meld.concealed for meld in self.melds)


def from_case(case: dict) -> Hand:
    return Hand(
        concealed=parse(case["concealed"]),
        melds=[
            Group(
                meld["type"].removeprefix("concealed_").removeprefix("added_"),
                min(parse(meld["tiles"])),
                concealed=meld["type"] == "concealed_kong",
                added=meld["type"] == "added_kong",
            )
            for meld in case["melds"]
        ],
        win_tile=case["win_tile"],
        self_draw=case["self_draw"],
        seat_wind=WINDS[WIND_LETTERS.index(case["seat_wind"])],
        round_wind=WINDS[WIND_LETTERS.index(case["round_wind"])],
        bonus=list(case["bonus"]),
        flags=set(case["flags"]),
        exhausted=parse(case.get("exhausted", "")),
    )


def to_case(hand: Hand, options: dict) -> dict:
    case = {
        "concealed": spell(hand.concealed),
        "melds": [{"type": _meld_type(meld), "tiles": spell(meld.tiles)} for meld in hand.melds],
        "win_tile": hand.win_tile,
        "self_draw": hand.self_draw,
        "seat_wind": WIND_LETTERS[WINDS.index(hand.seat_wind)],
        "round_wind": WIND_LETTERS[WINDS.index(hand.round_wind)],
        "bonus": list(hand.bonus),
        "flags": sorted(hand.flags),
    }
    if hand.exhausted:
        case["exhausted"] = spell(hand.exhausted)
    return case | {"options": dict(options)} if options else case


def _meld_type(meld: Group) -> str:
    return "concealed_kong" if meld.concealed else "added_kong" if meld.added else meld.kind
