"""Puts a position's tiles on a table of NumPy arrays."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from mjenv._util.validation import require
from mjenv.core import river, wall
from mjenv.core.flow import Flow
from mjenv.core.host_table import concealed_tiles
from mjenv.core.table import CLAIMS, HostTable
from mjenv.hand import packed
from mjenv.positions.order import Turn
from mjenv.positions.typed import Meld, TypedSeat, is_bonus
from mjenv.tiles.kinds import FIRST_BONUS, RANKS, RED


def lay_hand(flow: Flow, table: HostTable, seat: int, tiles: Sequence[int]) -> None:
    table.hands[seat], table.reds[seat] = _packed(flow, tiles), _packed(flow, _reds(tiles))


def lay_side(flow: Flow, table: HostTable, seat: int, side: TypedSeat) -> None:
    for meld in side.melds:
        low = _packed(flow, [min(tile % RED for tile in meld.tiles)])
        table.melds.alike[seat] += meld.digit * low
        table.melds.chows[seat] += (not meld.digit) * low
        table.melds.reds[seat] += _packed(flow, _reds(meld.tiles))
    for tile in side.set_aside:
        if is_bonus(tile):
            table.bonus[seat] |= 1 << tile - FIRST_BONUS
        else:
            table.extracted[seat] += 1


def lay_rivers(flow: Flow, table: HostTable, turns: list[Turn]) -> None:
    copies = Counter[int]()
    for number, (seat, thrown, meld, _) in enumerate(turns, 1):
        entry = number | seat << river.SEAT_SHIFT | (thrown.tile >= RED) * river.IS_RED
        entry |= (thrown.was_drawn and flow.tells_drawn_tile) * river.WAS_DRAWN
        entry |= thrown.is_marked * river.IS_MARKED
        entry |= (meld.owner - seat) % flow.seats << river.CLAIMANT_SHIFT if meld else 0
        kind = thrown.tile % RED
        table.rivers[4 * kind + copies[kind]] = entry
        table.discarded[seat] += _packed(flow, [kind])
        copies[kind] += 1
    table.num_discards[...] = len(turns)


def set_decision(flow: Flow, table: HostTable, turns: list[Turn], last_tile: int | None) -> None:
    """Gives seat 0 its turn, with `last_tile` as the drawn one, or for None the last discard."""
    claim = turns[-1].meld if turns else None
    table.turn[...] = 0 if last_tile is not None else turns[-1].seat
    if turns:
        table.offer[...] = turns[-1].thrown.tile
    if last_tile is None:
        table.phase[...] = CLAIMS
    elif claim is None or len(claim.tiles) == 4:
        table.drawn[...], table.is_replacement[...] = last_tile, claim is not None
    elif flow.bans_swap_discards:
        swaps = _swaps(claim, turns[-1].thrown.tile % RED)
        table.banned[...] = _packed(flow, swaps)
        has_discard = any(tile % RED not in swaps for tile in concealed_tiles(table, 0))
        require(has_discard, "that claim would have left player 0 nothing that it may discard")


def _swaps(meld: Meld, claimed: int) -> list[int]:
    """Lists the kinds that would have made a meld with the same two tiles."""
    low = min(tile % RED for tile in meld.tiles)
    far_end = claimed if meld.digit else {low: low + 3, low + 2: low - 1}.get(claimed, claimed)
    return [*{claimed, far_end if far_end // RANKS == claimed // RANKS else claimed}]


def count_draws(
    flow: Flow, table: HostTable, sides: list[TypedSeat], turns: list[Turn], is_own_turn: bool
) -> None:
    """Works out how many tiles have left the wall."""
    movers = [turn.seat for turn in turns] + [0] * is_own_turn
    draws = np.bincount(movers, minlength=flow.seats)
    draws -= [sum(meld.is_open for meld in side.melds) for side in sides]
    kongs = np.array([sum(len(meld.tiles) == 4 for meld in side.melds) for side in sides])
    set_aside = np.array([len(side.set_aside) for side in sides])
    if flow.private_walls:
        table.draws_by_seat[...] = draws + kongs
        table.draws[...] = (draws + kongs).sum()
        require(flow.tiles_left_by_seat(table).min() >= 0, "a player's wall is not that long")
    else:
        taken = np.array([kongs.sum(), set_aside.sum()])
        from_front = np.array([flow.kongs_from_front, flow.bonus_from_front])
        table.draws[...] = draws.sum() + taken[from_front].sum()
        table.replacements[...] = taken[~from_front].sum()
    lacking = -flow.tiles_left(table)
    require(lacking <= 0, f"this takes {lacking} more draws than the wall holds")


def lay_wall(flow: Flow, table: HostTable, turned: dict[int, int], unseen: list[int]) -> None:
    """Fills the wall with the tiles `turned` up at their places, and the `unseen` ones to come."""
    has_left = np.asarray(wall.has_left(flow, table))
    is_hidden = ~has_left
    is_hidden[list(turned)], table.wall[list(turned)] = False, list(turned.values())
    table.wall[is_hidden] = unseen
    gone = Counter(flow.tiles.tiles.tolist()) - Counter([*turned.values(), *unseen])
    table.wall[has_left] = list(gone.elements())


def _packed(flow: Flow, tiles: Sequence[int]) -> np.ndarray:
    return packed.from_tiles(tiles, flow.tiles.num_suits)


def _reds(tiles: Sequence[int]) -> list[int]:
    return [tile for tile in tiles if tile >= RED]
