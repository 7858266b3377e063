"""The state of one table. Seats are in turn order, and any of them may be dealer."""

from dataclasses import replace
from enum import IntEnum
from typing import Any

import jax.numpy as jnp
from flax import struct
from jax import Array
from jax.typing import ArrayLike

from mjenv._arrays import i32, iota
from mjenv.hand.melds import Melds
from mjenv.tiles.kinds import NO_TILE

NOBODY = -1
NOWHERE = -1
ABSENT: Any = None  # a field that the game has no use for

# The constants below are plain ints, since JAX would widen an enum to 64 bits where those are on.
# These are the phases. Between steps a table is never in one of the two that draw.
TURN, CLAIMS, DRAW, REPLACE, ENDED, SETTLED = range(6)

# Where the tile on offer came from. The last offers no tile, but a win to the seat on turn.
FROM_DISCARD, FROM_ADDED_KONG, FROM_CONCEALED_KONG, FROM_EXTRACTION, FROM_BONUS = range(5)

# How a hand ended. A variant numbers its own endings after these.
ENDINGS = ("none", "self_draw", "claimed_win", "exhaustive_draw", "illegal_action")
UNFINISHED, SELF_DRAW, CLAIMED_WIN, EXHAUSTED, ILLEGAL_ACTION = range(len(ENDINGS))


class Source(IntEnum):
    """How a winning tile would arrive. Known while tracing."""

    DEAL = 0
    WALL = 1
    OFFER = 2


@struct.dataclass
class Value:
    """What one hand is worth."""

    points: Array  # int32[]: before counters, and in the sense that the variant's page gives
    patterns: Array  # uint32[word]: the count of each pattern, packed by the variant's `Patterns`
    doubles: Array  # float32[]: han or tai, where the game has them
    minipoints: Array  # int32[]: fu, or the points that doubles multiply


@struct.dataclass
class Result:
    """The last hand that ended. It outlives the next deal."""

    hands: Array  # int32[]: how many have ended in this episode
    ending: Array  # int32[]: UNFINISHED until a hand has ended
    winners: Array  # bool[seat]
    turn: Array  # int32[]: who drew last, or gave up the winning tile
    values: Value  # [seat]; zero for a hand that was not scored
    payments: Array  # int32[seat]: the change in points at the settlement

    def pack(self) -> Array:
        """Joins the fields in one array, since a step from Python pays for each array."""
        value, shape = self.values, self.winners.shape
        fields = [self.hands, self.ending, self.turn, self.winners, self.payments]
        fields += [value.points, value.minipoints, value.doubles.view(jnp.int32)]
        each = [jnp.broadcast_to(i32(field), shape)[:, None] for field in fields]
        return jnp.concatenate([*each, value.patterns.view(jnp.int32)], axis=1)

    @staticmethod
    def unpack(words: Array) -> "Result":
        """Undoes `pack`. It also takes a batch, and NumPy arrays."""
        hands, ending, turn = (words[..., 0, field] for field in range(3))
        has_won, payments, points, minipoints, doubles = (words[..., i] for i in range(3, 8))
        patterns = words[..., 8:].view(jnp.uint32)
        values = Value(points, patterns, doubles.view(jnp.float32), minipoints)
        return Result(hands, ending, has_won != 0, turn, values, payments)


@struct.dataclass
class Match:
    """What carries over from hand to hand."""

    key: Array  # uint32[2]: with `hand_number`, decides the wall
    hand_number: Array  # int32[]: hands dealt before this one
    dealer_rotations: Array  # int32[]: how often the deal has moved on
    dealer: Array  # int32[]
    scores: Array  # int32[seat]: points
    is_over: Array  # bool[]: the episode has ended
    packed_result: Array  # int32[seat, word]

    @property
    def result(self) -> Result:
        return Result.unpack(self.packed_result)


@struct.dataclass
class Table:
    match: Match
    ledger: Any  # the variant's own state

    wall: Array  # uint8[tile]: the hands, then the draws; replacements come off the end
    draws: Array  # int32[]: tiles taken from the front since the hands were dealt
    replacements: Array  # int32[]: tiles taken from the end
    draws_by_seat: Array  # int32[seat]: with private walls, which have no end to take from

    hands: Array  # uint32[seat, suit], packed: concealed tiles, the drawn one included
    reds: Array  # uint32[seat, suit], packed: those of them that are red
    waits: Array  # uint32[seat, suit], a set: what completes the hand as it was before any draw
    melds: Melds  # [seat]
    bonus: Array  # uint32[seat]: a bit for each bonus tile laid out
    extracted: Array  # int32[seat]: playing tiles set aside by choice

    rivers: Array  # uint16[4 * kind, padded]: each kind's discards, laid out in `core.river`
    discarded: Array  # uint32[seat, suit], packed: every discard, claimed ones included
    num_discards: Array  # int32[]

    phase: Array  # int32[]
    turn: Array  # int32[]: who holds a full hand, or made the offer
    drawn: Array  # int32[]: the tile that `turn` just drew; NO_TILE after a claim or an offer
    is_replacement: Array  # bool[]: the last tile drawn was a replacement
    can_self_draw: Array  # bool[]: `drawn` makes a legal win
    banned: Array  # uint32[suit], a set: what may not be discarded straight after this claim

    offer: Array  # int32[]: the last tile that others could claim, or NO_TILE
    offer_from: Array  # int32[]: a FROM_ constant
    claims: Array  # uint32[seat]: a bit for each named action open to a seat yet to answer
    claim: Array  # int32[]: the strongest action answered so far, wins aside, or NO_ACTION
    claimant: Array  # int32[]: who answered it

    winners: Array  # bool[seat]: who has declared a win
    ending: Array  # int32[]

    @property
    def num_seats(self) -> int:
        return self.hands.shape[-2]

    @property
    def seats(self) -> Array:
        return iota(self.num_seats)

    @property
    def shown_offer(self) -> Array:
        """The tile that is being claimed or has been won on, or NO_TILE."""
        return jnp.where((self.phase == CLAIMS) | (self.ending == CLAIMED_WIN), self.offer, NO_TILE)

    def seat_after(self, seat: ArrayLike, places: ArrayLike = 1) -> Array:
        ahead = i32(seat) + places
        return jnp.where(ahead >= self.num_seats, ahead - self.num_seats, ahead)

    def places_after(self, origin: ArrayLike, seat: ArrayLike) -> Array:
        """How many turns after `origin` it is that `seat` plays; 0 for `origin` itself."""
        gap = i32(seat) - origin
        return jnp.where(gap < 0, gap + self.num_seats, gap)

    def nearest(self, among: Array) -> Array:
        """The first of the seats in bool[seat] from `turn` onwards; `turn` if there is none."""
        places = jnp.where(among, self.places_after(self.turn, self.seats), self.num_seats)
        return self.seat_after(self.turn, places.min())


HostTable = Table  # one that holds NumPy arrays


def end_hand(table: Table, ending: ArrayLike) -> Table:
    """Stop play. The hand is settled at the end of the step."""
    return replace(table, phase=i32(ENDED), ending=i32(ending))


def with_scores(table: Table, scores: Array) -> Table:
    """Sets the players' points.

    Args:
        table: The table that `settle` was given.
        scores: The new points, as `int32[seat]`.

    Returns:
        The table with those points.
    """
    return replace(table, match=replace(table.match, scores=i32(scores)))


def with_ledger(table: Table, **changes: Any) -> Table:
    """Changes fields of the variant's own state.

    Args:
        table: Any table.
        **changes: New values, by the names of the fields of what `new_ledger` made.

    Returns:
        The table with that ledger.
    """
    return replace(table, ledger=replace(table.ledger, **changes))
