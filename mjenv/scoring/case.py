"""A hand and its circumstances as text, checked and turned into a `Win`."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mjenv._util.validation import InputError, choose, require
from mjenv.core.rules import Rules
from mjenv.core.win import MAX_INDICATORS, Win
from mjenv.hand import melds as meld_digits
from mjenv.hand import packed
from mjenv.hand.melds import Melds
from mjenv.hand.readings import Hand
from mjenv.scoring.flags import Facts, check
from mjenv.tiles import notation
from mjenv.tiles.kinds import EAST, FIRST_BONUS, NO_TILE, RANKS, RED

_WINDS = ("east", "south", "west", "north")
_MELDS = {  # how many tiles each has, and its digit in `Melds.alike`
    "chow": (3, 0),
    "pung": (3, meld_digits.PUNG),
    "kong": (4, meld_digits.CLAIMED_KONG),
    "exposed_kong": (4, meld_digits.CLAIMED_KONG),
    "added_kong": (4, meld_digits.ADDED_KONG),
    "concealed_kong": (4, meld_digits.CONCEALED_KONG),
}


@dataclass(frozen=True)
class Case:
    concealed: str = ""  # without the winning tile
    melds: tuple[dict[str, str], ...] = ()  # each with a "type" and "tiles"
    win_tile: str | None = None  # None only for a flower win
    self_draw: bool = False
    seat_wind: str = "S"
    round_wind: str = "E"
    bonus: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    dora: str = ""  # the tiles turned up
    ura_dora: str = ""
    extracted: int = 0
    exhausted: str = ""  # the kinds with all four copies on the table, but for its own melds
    options: dict[str, Any] = field(default_factory=dict)


def to_win(rules: Rules, case: Case) -> Win:
    """Builds a `Win` of NumPy arrays, or refuses a hand that no table could hold."""
    flow = rules.flow
    concealed, last = (
        _playing_tiles(rules, text) for text in (case.concealed, case.win_tile or "")
    )
    dora, ura = (_playing_tiles(rules, text) for text in (case.dora, case.ura_dora))
    bonus = notation.parse(" ".join(case.bonus), flow.tiles)
    require(all(FIRST_BONUS <= tile < NO_TILE for tile in bonus), "bonus takes only bonus tiles")
    require(flow.allows_melds or not case.melds, f"{rules.id} has no melds")
    sets = [_meld(rules, meld) for meld in case.melds]
    melded = [tile for _, tiles in sets for tile in tiles]
    known = rules.traits.flags
    require(known or not case.flags, f"{rules.id} has no flags")
    flags = {choose(_word(flag), known, f"{rules.id} flag") for flag in case.flags}

    size, wanted = len(concealed) + 3 * len(sets), flow.shapes.hand_size
    if tileless := [flag for flag in flags if not known[flag].has_tile]:
        require(size <= wanted + 1 and not last, f"{tileless[0]} has no winning tile")
    else:
        require(len(last) == 1, "the winning tile must be exactly one tile")
        require(size == wanted, f"a hand has {wanted + 1} tiles (a kong counts 3), not {size + 1}")
    require(
        max(len(dora), len(ura)) <= MAX_INDICATORS, f"there are at most {MAX_INDICATORS} indicators"
    )
    most = 4 * (flow.extractable_kind is not None)
    require(0 <= case.extracted <= most, f"{rules.id} allows 0 to {most} extracted tiles")
    set_aside = [flow.extractable_kind or 0] * case.extracted
    _check_copies(rules, [*concealed, *last, *melded, *bonus, *set_aside, *dora, *ura])
    require(rules.traits.indicators or not (dora or ura), f"{rules.id} has no dora")
    winds = min(flow.seats, 4) if rules.traits.has_winds else 4
    seat_wind, winning_kind = _wind(case.seat_wind, winds, "seat wind"), [*last, NO_TILE][0] % RED
    held, shown = (
        sum(tile % RED == winning_kind for tile in tiles)
        for tiles in (concealed, [*melded, *set_aside, *dora, *ura])
    )
    digits = [digit for digit, _ in sets]
    facts = Facts(case.self_draw, seat_wind == 0, digits, case.extracted, bool(bonus), held, shown)
    check(known, flags, facts)

    exhausted = [tile % RED for tile in _playing_tiles(rules, case.exhausted)]
    on_table = Counter(tile % RED for tile in melded)
    for kind in {*exhausted} & {tile % RED for tile in concealed}:
        raise InputError(f"{flow.tiles.name(kind)} is not exhausted: the hand holds one")

    def pack(tiles: list[int]) -> Any:
        return packed.from_tiles(tiles, flow.tiles.num_suits)

    def reds(tiles: list[int]) -> Any:
        return pack([tile for tile in tiles if tile >= RED])

    def indicators(tiles: list[int]) -> Any:
        return _int32([tile % RED for tile in tiles] + [NO_TILE] * (MAX_INDICATORS - len(tiles)))

    chows = pack([min(tile % RED for tile in tiles) for digit, tiles in sets if not digit])
    alike = pack([tiles[0] for digit, tiles in sets for _ in range(digit)])
    return Win(
        hand=Hand(
            pack(concealed + last),
            Melds(chows, alike, reds(melded)),
            _int32(winning_kind),
            _flag(case.self_draw),
        ),
        reds=reds(concealed + last + melded),
        seat_wind=seat_wind,
        round_wind=_wind(case.round_wind, 4, "round wind"),
        bonus=_int32(sum(1 << tile - FIRST_BONUS for tile in bonus)).astype(np.uint32),
        extracted=_int32(case.extracted),
        indicators=indicators(dora),
        hidden_indicators=indicators(ura),
        exhausted=pack([*{*exhausted, *(kind for kind, n in on_table.items() if n == 4)}]),
        flags={name: _flag(name in flags) for name in known},
    )


def _int32(value: int | list[int]) -> Any:
    return np.array(value, np.int32)


def _flag(value: bool) -> Any:
    return np.bool_(value)


def _word(text: str) -> str:
    return text.strip().lower().replace("-", "_").replace(" ", "_")


def _playing_tiles(rules: Rules, text: str) -> list[int]:
    tiles = notation.parse(text, rules.flow.tiles)
    require(
        not any(FIRST_BONUS <= tile < NO_TILE for tile in tiles), f"{text!r} holds a bonus tile"
    )
    return tiles


def _meld(rules: Rules, meld: dict[str, str]) -> tuple[int, list[int]]:
    is_whole = all(isinstance(meld.get(key), str) for key in ("type", "tiles"))
    require(is_whole, f"a meld needs a 'type' and 'tiles', not {meld}")
    name = choose(_word(meld["type"]), _MELDS, "meld type")
    (size, digit), tiles = _MELDS[name], _playing_tiles(rules, meld["tiles"])
    kinds = sorted(tile % RED for tile in tiles)
    low = min(kinds, default=0)
    fits = kinds == [low] * size
    if name == "chow":
        require(rules.flow.allows_chows, f"{rules.id} has no chows")
        fits = kinds == [low, low + 1, low + 2] and low < EAST and low % RANKS < RANKS - 2
    require(fits, f"{meld['tiles']!r} is not a {name}")
    return digit, tiles


def _wind(text: str, count: int, what: str) -> Any:
    names = {wind[0]: wind for wind in _WINDS}
    word = _word(text)
    return _int32(_WINDS.index(choose(names.get(word, word), _WINDS[:count], what)))


def _check_copies(rules: Rules, tiles: list[int]) -> None:
    """Refuses too many of a tile. Four plain ones may stand for a set whose red is not told."""
    tile_set = rules.flow.tiles
    box = Counter(tile_set.tiles.tolist())
    by_kind = Counter(tile % RED for tile in box.elements())
    reds = Counter(tile for tile in tiles if tile >= RED)
    for used, there in ((Counter(tile % RED for tile in tiles), by_kind), (reds, box)):
        for tile in used - there:
            raise InputError(
                f"{used[tile]} of {tile_set.name(tile)}, but the game has {there[tile]}"
            )
