"""The one model of a game: mjai events as plain dicts, which docs/inspect/records.md describes."""

import functools
import math
from dataclasses import dataclass
from typing import Any

from mjenv._util.validation import InputError, require
from mjenv.core.actions import CHOWS, Actions
from mjenv.core.flow import Flow
from mjenv.tiles.kinds import RED, TileSet

Event = dict[str, Any]

FORMAT = 2
HIDDEN = "?"
WINDS = "ESWN"
MAX_NUMBER = 2**30

CLAIMS = ("chi", "pon", "daiminkan")
KONGS = ("daiminkan", "ankan", "kakan")
MOVES = ("dahai", "reach", "kita", "declare", "ankan", "kakan", *CLAIMS)

# A `ryukyoku`'s reason, where it is not simply the name of the ending.
REASONS = {
    "nagashi_mangan": "nagashimangan",
    "nine_terminals": "kyushu_kyuhai",
    "four_winds": "sufuurenta",
    "four_kongs": "suukansansen",
    "all_riichi": "suucha_riichi",
    "triple_ron": "sanchaho",
}
FIELD_NAMES = {"deposits": "kyotaku"}  # of `Rules.situation`, where mjai has its own

_HONOURS = {f"{number}z": letter for number, letter in enumerate("ESWNPFC", 1)}


class UnsupportedRulesError(InputError):
    """The record is sound, but its game is not one that mjenv offers."""


def start_game(env_id: str, options: dict[str, Any], names: list[str], **more: Any) -> Event:
    header = {"format": FORMAT, "env": env_id, "options": options} | more
    return {"type": "start_game", "names": names, "mjenv": header}


def tile_name(tile_set: TileSet, tile: int) -> str:
    name = tile_set.name(int(tile))
    return _HONOURS.get(name[:2], name[:2]) + name[2:]


@functools.cache
def _tiles_by_name(tile_set: TileSet) -> dict[str, int]:
    """Each name as we write it, and in lower case. mpsz names too."""
    tiles = {*tile_set.tiles.tolist(), *(tile_set.tiles % RED).tolist()}
    names = {tile_set.name(tile): tile for tile in tiles}
    names |= {f"0{name[1]}": tile for name, tile in names.items() if name[::2] == "5r"}
    own = {tile_name(tile_set, tile): tile for tile in tiles}
    return names | {name.lower(): tile for name, tile in own.items()} | own


def is_shown(hand: Any) -> bool:
    return isinstance(hand, list) and any(tile != HIDDEN for tile in hand)


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= MAX_NUMBER and math.isfinite(value)


@dataclass(slots=True)
class Fields:
    """An event's fields, each checked as it is read."""

    flow: Flow
    event: Event

    def _get(self, name: str) -> Any:
        require(self.event.get(name) is not None, f"it has no {name!r}")
        return self.event[name]

    def number(self, name: str, default: int | None = None) -> int:
        if default is not None and self.event.get(name) is None:
            return default
        value = self._get(name)
        is_count = is_number(value) and value == int(value) >= 0
        require(is_count, f"{name} must be a whole number from 0, not {value!r:.40}")
        return int(value)

    def seat(self, name: str = "actor") -> int:
        if type(seat := self.event.get(name)) is int and 0 <= seat < self.flow.seats:
            return seat  # Nearly every event takes this short way.
        seat = self.number(name)
        require(seat < self.flow.seats, f"there is no seat {seat}")
        return seat

    def by_seat(self, name: str) -> list[Any]:
        """Reads a list with an entry for each seat. Three-player records may pad it to four."""
        values, seats = self._get(name), self.flow.seats
        is_whole = isinstance(values, list) and len(values) in (seats, max(seats, 4))
        require(is_whole, f"{name} must be a list with an entry for each of {seats} seats")
        return values[:seats]

    def points(self, name: str) -> list[int]:
        values = self.by_seat(name)
        is_whole = all(is_number(value) and value == int(value) for value in values)
        require(is_whole, f"{name} must be whole numbers, up to {MAX_NUMBER:,}")
        return [int(value) for value in values]

    def players(self) -> list[int]:
        players = self.points("players")
        require(sorted(players) == [*range(self.flow.seats)], "players are not one for each seat")
        return players

    def tile(self, name: str = "pai") -> int:
        known, text = _tiles_by_name(self.flow.tiles), self.event.get(name)
        is_plain = type(text) is str and text in known
        return known[str(text)] if is_plain else self.read_tiles([self._get(name)])[0]

    def tiles(self, name: str) -> list[int]:
        return self.read_tiles(self._get(name))

    def read_tiles(self, names: Any) -> list[int]:
        require(isinstance(names, list), f"{names!r:.40} is not a list of tiles")
        known = _tiles_by_name(self.flow.tiles)
        try:
            return [known[name.strip().lower()] for name in names]
        except (KeyError, AttributeError):
            require(HIDDEN not in names, "a tile is hidden: this is only one player's view")
            strange = next(name for name in names if str(name).strip().lower() not in known)
            raise InputError(f"this game has no tile {strange!r:.40}") from None

    def own_tiles(self) -> list[int]:
        """Reads the tiles that leave the hand, if the event is one of `MOVES`."""
        kind = self.event["type"]
        if kind == "kita" and self.flow.extractable_kind is not None:
            return [self.flow.extractable_kind]
        if kind in ("dahai", "kakan"):
            return [self.tile()]
        if kind not in ("ankan", *CLAIMS):
            return []
        tiles, size = self.tiles("consumed"), {"ankan": 4, "daiminkan": 3}.get(kind, 2)
        require(len(tiles) == size, f"consumed must be {size} tiles, not {len(tiles)}")
        kinds = sorted(tile % RED for tile in tiles + ([] if size == 4 else [self.tile()]))
        shape = [kinds[0] + index * (kind == "chi") for index in range(len(kinds))]
        require(kinds == shape, f"these tiles make no {kind}")
        return tiles

    def action(self, is_drawn: bool) -> int:
        """The action that makes this move. `is_drawn`: a discard is the tile just drawn."""
        if self.event["type"] == "dahai":
            return _discard(self.flow.actions, self.tile(), is_drawn and self.flow.tells_drawn_tile)
        name, names = self._action_name(), self.flow.actions.names
        require(name in names, f"this game has no move {name!r:.40}")
        return names.index(name)

    def _action_name(self) -> Any:
        flow, kind = self.flow, self.event["type"]
        tiles = self.own_tiles()
        red = " red" * any(tile >= RED for tile in tiles)
        match kind:
            case "ankan" | "kakan":
                return f"kong {flow.tiles.name(tiles[0] % RED)}"
            case "chi":
                return CHOWS[sum(tile % RED < self.tile() % RED for tile in tiles)] + red
            case "pon":
                return "pung" + red
            case "declare":
                return self._get("action")
        plain = {"daiminkan": "claim kong", "reach": "riichi", "kita": "extract", "hora": "win"}
        return (plain | {"none": "pass", "ryukyoku": "nine terminals"}).get(kind, kind)


def _discard(actions: Actions, tile: int, is_as_drawn: bool) -> int:
    if is_as_drawn:
        return actions.first_named + actions.named.index("discard drawn")
    if tile >= RED and tile % RED in actions.red_kinds:
        return actions.tiles.num_kinds + actions.red_kinds.index(tile % RED)
    require(tile % RED < actions.tiles.num_kinds, "a bonus tile cannot be discarded")
    return tile % RED


def as_seen_by(event: Event, seat: int) -> Event:
    """Copies an event without anything that `seat` may not know."""
    secrets = ("mjenv", "wall", "overruled")
    seen = {name: value for name, value in event.items() if name not in secrets}
    if event["type"] == "start_game":
        seen["id"] = seat
    elif event["type"] == "start_kyoku":
        hands = enumerate(event["tehais"])
        seen["tehais"] = [hand if owner == seat else [HIDDEN] * len(hand) for owner, hand in hands]
    elif event["type"] == "tsumo" and event["actor"] != seat:
        seen["pai"] = HIDDEN
    elif event.get("face_down") and event["actor"] != seat:
        seen["consumed"] = [HIDDEN] * len(event["consumed"])
    return seen
