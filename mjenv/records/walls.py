"""The walls of recorded hands."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from mjenv._util.validation import require
from mjenv.core.rules import Rules
from mjenv.records.events import UnsupportedRulesError
from mjenv.tiles.kinds import RED, TileSet


@dataclass
class ShownTiles:
    """The tiles that a record shows, each list in the order of the wall."""

    hands: list[list[int]]  # from the dealer on
    draws: list[int] = field(default_factory=list)
    replacements: list[int] = field(default_factory=list)
    by_place: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))  # own walls
    indicators: list[int] = field(default_factory=list)
    hidden_indicators: list[int] = field(default_factory=list)  # the ura, if a winner showed them


def rebuild(rules: Rules, seen: ShownTiles) -> np.ndarray:
    """A wall that gives the recorded tiles. Those that nobody saw fill the gaps."""
    tile_set = rules.flow.tiles
    last = len(tile_set.tiles) - 1
    placed = list(enumerate([tile for hand in seen.hands for tile in hand] + seen.draws))
    placed += [(last - index, tile) for index, tile in enumerate(seen.replacements)]
    for place, tiles in seen.by_place.items():
        placed += zip(count(rules.flow.dealt + place, rules.flow.seats), tiles)
    places = rules.traits.indicators.places if rules.traits.indicators else ()
    for is_hidden, tiles in enumerate((seen.indicators, seen.hidden_indicators)):
        require(len(tiles) <= len(places), f"there are only {len(places)} indicators")
        placed += [(place - is_hidden, tile) for place, tile in zip(places, tiles, strict=False)]
    box, used = Counter(tile_set.tiles.tolist()), Counter(tile for _, tile in placed)
    for tile in used - box:
        complaint = f"{used[tile]} of {tile_set.name(tile)} appear, but there are {box[tile]}"
        require(tile >= RED and used[tile] + used[tile % RED] <= 4, complaint)
        raise UnsupportedRulesError(f"played with more red tiles: {complaint}")
    known = dict(placed)
    is_apart = len(known) == len(placed) and 0 <= min(known) <= max(known) <= last
    require(is_apart, "more tiles are drawn than the wall holds")
    unseen = (box - used).elements()
    return np.array([known[i] if i in known else next(unseen) for i in range(last + 1)], np.uint8)


def checked(tile_set: TileSet, tiles: list[int]) -> np.ndarray:
    """Checks a wall that a record lists. A red tile may be dealt as plain, as `pgx_v1` does."""
    wall, box = np.array(tiles, np.uint8), tile_set.tiles
    has_kinds = np.array_equal(np.sort(wall % RED), np.sort(box % RED))
    has_reds = Counter(wall[wall >= RED].tolist()) <= Counter(box.tolist())
    require(has_kinds and has_reds, f"its wall is not the {len(box)} tiles of this game")
    return wall
