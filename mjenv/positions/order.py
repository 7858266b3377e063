"""Finds an order of play that leads to a position's rivers and melds."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from mjenv._util.validation import InputError, require
from mjenv.positions.typed import Meld, Thrown, TypedSeat
from mjenv.tiles.kinds import NO_TILE

_MOST_STAGES = 100_000


class Turn(NamedTuple):
    seat: int
    thrown: Thrown
    meld: Meld | None = None  # that it was claimed for
    is_listed: bool = True  # in a river that was given


class _Stage(NamedTuple):
    seat: int  # who discards next
    done: tuple[int, ...]  # by seat: how many discards of its river
    melds: frozenset[int]  # those still to be claimed
    is_open: bool  # the last discard may still be the one that player 0 is asked about
    has_turn: bool  # player 0 may be the one to discard


def find(sides: list[TypedSeat], least: list[int], dealer: int, is_own_turn: bool) -> list[Turn]:
    """Finds the shortest order that ends with a decision of player 0.

    A river that was not given gets at `least` so many discards. A claimed tile may be marked in its
    river, or left out as at a real table. If the rivers are too short for player 0's turn, or one
    is just the tile on offer, the others' are taken to be only their latest discards.
    """
    melds = [meld for side in sides for meld in side.melds if meld.is_open]
    _check_marks(sides, melds)
    wanted = tuple(
        n if x.river is None else len(x.river) for x, n in zip(sides, least, strict=True)
    )
    has_turn = sides[0].river is None and least[0] > 0
    partial = {
        seat
        for seat, side in enumerate(sides)
        if seat and side.river and (has_turn or (len(side.river) == 1 and not is_own_turn))
    }
    for may_be_longer in (set(), partial):
        turns = _search(sides, melds, wanted, may_be_longer, dealer, is_own_turn)
        if turns is not None:
            return turns
    lengths = ", ".join(
        f"{n}{' or more' * (x.river is None)}" for x, n in zip(sides, wanted, strict=True)
    )
    goal = "player 0's turn" if is_own_turn else "a tile on offer at the end of another's river"
    raise InputError(
        f"no order of play leads to {goal} when player {dealer} deals, the rivers hold {lengths}"
        f" tiles and {len(melds)} melds were claimed"
    )


def _search(
    sides: list[TypedSeat],
    melds: list[Meld],
    wanted: tuple[int, ...],
    may_be_longer: set[int],
    dealer: int,
    is_own_turn: bool,
) -> list[Turn] | None:
    start = _Stage(dealer, (0,) * len(sides), frozenset(range(len(melds))), False, dealer == 0)
    before: dict[_Stage, tuple[_Stage, Turn] | None] = {start: None}
    waiting = deque([start])
    while waiting and len(before) < _MOST_STAGES:
        stage = waiting.popleft()
        has_decision = stage.has_turn if is_own_turn else stage.is_open
        if has_decision and stage.done == wanted and not stage.melds:
            return _path(before, stage)
        for turn, after in _next_turns(sides, melds, wanted, stage.seat in may_be_longer, stage):
            if after not in before:
                before[after] = stage, turn
                waiting.append(after)
    return None


def _check_marks(sides: list[TypedSeat], melds: list[Meld]) -> None:
    for seat, side in enumerate(sides):
        for place, thrown in enumerate(side.river or (), 1):
            is_taken = any(_may_claim(meld, seat, len(sides), thrown.tile) for meld in melds)
            complaint = f"discard {place} of player {seat} is marked as claimed, but no meld has it"
            require(is_taken or not thrown.is_claimed, complaint)


def _may_claim(meld: Meld, seat: int, seats: int, tile: int) -> bool:
    is_placed = meld.owner != seat if meld.digit else meld.owner == (seat + 1) % seats
    return is_placed and tile in meld.tiles


def _next_turns(
    sides: list[TypedSeat],
    melds: list[Meld],
    wanted: tuple[int, ...],
    may_be_longer: bool,
    stage: _Stage,
) -> Iterator[tuple[Turn, _Stage]]:
    seat, seats, river = stage.seat, len(sides), sides[stage.seat].river
    count = stage.done[seat]
    counted = (*stage.done[:seat], min(count + 1, wanted[seat]), *stage.done[seat + 1 :])
    listed = river[count] if river and count < len(river) else None
    for number in sorted(stage.melds):
        meld, rest = melds[number], stage.melds - {number}
        if listed and listed.is_claimed and _may_claim(meld, seat, seats, listed.tile):
            yield (
                Turn(seat, listed, meld),
                _Stage(meld.owner, counted, rest, False, meld.owner == 0),
            )
        if _may_claim(meld, seat, seats, meld.tiles[0]):
            left_out = Turn(seat, Thrown(meld.tiles[0], is_claimed=True), meld, is_listed=False)
            yield left_out, _Stage(meld.owner, stage.done, rest, False, False)
    following = (seat + 1) % seats
    if may_be_longer and not count:
        earlier = Turn(seat, Thrown(NO_TILE), is_listed=False)
        yield earlier, _Stage(following, stage.done, stage.melds, False, following == 0)
    if river is None or (listed and not listed.is_claimed):
        is_open = bool(listed) and seat != 0
        turn = Turn(seat, listed or Thrown(NO_TILE), is_listed=bool(listed))
        yield turn, _Stage(following, counted, stage.melds, is_open, following == 0)


def _path(before: dict[_Stage, tuple[_Stage, Turn] | None], stage: _Stage) -> list[Turn]:
    turns = []
    while step := before[stage]:
        stage, turn = step
        turns.append(turn)
    return turns[::-1]
