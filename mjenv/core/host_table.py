"""Reads one table on the host into lists of tiles, for pictures and records."""

from functools import partial
from itertools import permutations
from typing import Any, NamedTuple

import jax
import numpy as np

from mjenv._tracing import usual_promotion
from mjenv.core import river
from mjenv.core.rules import Rules
from mjenv.core.table import ABSENT, NOWHERE, HostTable, Table
from mjenv.hand import melds, packed
from mjenv.tiles.kinds import FIRST_BONUS, RANKS, RED


class Discard(NamedTuple):
    tile: int
    seat: int
    number: int  # among all the hand's discards, from 1
    was_drawn: bool
    is_marked: bool
    claimant: int | None


class Meld(NamedTuple):
    own: list[int]  # the tiles that came from the hand when it was made
    claimed: Discard | None  # None for a concealed kong
    added: list[int]  # the fourth tile of a kong that was a pung

    @property
    def tiles(self) -> list[int]:
        return self.own + ([self.claimed.tile] if self.claimed else []) + self.added


class Public(NamedTuple):
    """What the variant puts on the table beside the players' tiles."""

    face_up: np.ndarray  # int32[n]: places in the wall
    stakes: int
    declared: np.ndarray  # bool[seat]: who is known to be in tenpai
    situation: dict[str, np.ndarray]  # the ledger's fields that `Rules.situation` names


@partial(jax.jit, static_argnums=0)
@usual_promotion()
def public_arrays(rules: Rules, table: Table) -> tuple[Any, Any, Any]:
    return rules.face_up(table), rules.stakes(table), rules.known_tenpai(table)


def public(rules: Rules, table: HostTable, arrays: Any = None) -> Public:
    """Reads a table. A caller that already has its `public_arrays` can give them."""
    places, stakes, declared = map(np.asarray, arrays or public_arrays(rules, table))
    situation = {name: np.asarray(getattr(table.ledger, name)) for name in rules.situation}
    return Public(places[places != NOWHERE], int(stakes), declared, situation)


def concealed_tiles(table: HostTable, seat: int) -> list[int]:
    """Lists a seat's concealed tiles in order of kind, a red copy first."""
    tiles = packed.to_kinds(table.hands[seat])
    for kind in packed.to_kinds(table.reds[seat]):
        tiles[tiles.index(kind)] += RED
    return tiles


def set_aside(rules: Rules, table: HostTable, seat: int) -> list[int]:
    """Bonus and extracted tiles."""
    flow = rules.flow
    tiles = [FIRST_BONUS + i for i in range(len(flow.tiles.bonus)) if table.bonus[seat] >> i & 1]
    if flow.extractable_kind is not None:
        tiles += [flow.extractable_kind] * int(table.extracted[seat])
    return tiles


def discards(table: HostTable) -> list[Discard]:
    """Lists everyone's discards in order, claimed ones included.

    Args:
        table: One table of NumPy arrays, as `at_position` is given.

    Returns:
        For each its `tile`, `seat`, `number` from 1, `was_drawn`, `is_marked` and `claimant`.
    """
    found = []
    for slot in np.flatnonzero(table.rivers).tolist():
        entry = int(table.rivers[slot])
        seat, places = entry >> river.SEAT_SHIFT, entry >> river.CLAIMANT_SHIFT & 3
        marks = bool(entry & river.WAS_DRAWN), bool(entry & river.IS_MARKED)
        claimant = (seat + places) % table.num_seats if places else None
        tile = slot // 4 + RED * bool(entry & river.IS_RED)
        found.append(Discard(tile, seat, entry & river.NUMBER, *marks, claimant))
    return sorted(found, key=lambda discard: discard.number)


def melds_of(table: HostTable, seat: int, thrown: list[Discard]) -> list[Meld]:
    """Lists melds as they were claimed, then concealed kongs. `thrown` is `discards(table)`.

    A table does not keep which chow took which discard, so this gives one way in which they fit.
    """
    if table.melds is ABSENT:
        return []
    words = table.melds.alike[seat].tolist()
    digits = {
        k: words[k // RANKS] >> packed.DIGIT * (k % RANKS) & 7 for k in range(RANKS * len(words))
    }
    sets = [[kind, kind + 1, kind + 2] for kind in packed.to_kinds(table.melds.chows[seat])]
    sets += [[kind] * (3 + (digit != melds.PUNG)) for kind, digit in digits.items() if digit]
    hidden = [
        kinds for kinds in sets if len(kinds) == 4 and digits[kinds[0]] == melds.CONCEALED_KONG
    ]
    claimed = [discard for discard in thrown if discard.claimant == seat]

    def fits(kinds: list[int], discard: Discard) -> bool:
        is_from_left = (discard.seat + 1) % table.num_seats == seat
        return discard.tile % RED in kinds and (kinds[0] == kinds[1] or is_from_left)

    orders = permutations(kinds for kinds in sets if kinds not in hidden)
    found = [Meld(kinds, None, []) for kinds in hidden]
    for kinds, discard in zip(
        next(o for o in orders if all(map(fits, o, claimed))), claimed, strict=True
    ):
        is_added = len(kinds) == 4 and digits[kinds[0]] == melds.ADDED_KONG
        kinds.remove(discard.tile % RED)
        meld = Meld(kinds[is_added:], discard, kinds[:is_added])
        found.insert(len(found) - len(hidden), meld)
    for kind in packed.to_kinds(table.melds.reds[seat]):
        if all(discard.tile != kind + RED for discard in claimed):
            own = next(meld.own for meld in found if kind in meld.own)
            own[own.index(kind)] += RED
    return found


def value_of(rules: Rules, table: HostTable, seat: int) -> dict[str, Any]:
    """What a seat's hand was worth in the latest hand that ended, by the names of `Outcome`."""
    values = table.match.result.values
    doubles = float(values.doubles[seat])
    return {
        "patterns": rules.patterns.read(values.patterns[seat]),
        "points": int(values.points[seat]),
        "doubles": int(doubles) if doubles.is_integer() else doubles,
        "minipoints": int(values.minipoints[seat]),
    }
