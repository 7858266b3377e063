"""A player's hand and melds after each move."""

from functools import cached_property

from jax import Array

from mjenv._arrays import any_of, iota, u32
from mjenv._ops import once
from mjenv._ops.masks import gate
from mjenv.hand import packed
from mjenv.hand.packed import DIGIT, RUN
from mjenv_agents.analysis.moves import KONG, PUNG, SLOTS, Moves
from mjenv_agents.analysis.observed import Observed


class AfterMoves:
    """Arrays are uint32[slot, suit], packed, unless they say otherwise."""

    def __init__(self, seen: Observed, moves: Moves) -> None:
        self.seen, self.moves = seen, moves
        self.hand = once(seen.packed_hand - moves.taken)

    @cached_property
    def melds_now(self) -> Array:
        """Whether the move makes a meld, as bool[slot]."""
        return any_of(self.moves.taken) & (self.moves.is_offered | (iota(SLOTS) == KONG))

    @cached_property
    def is_closed(self) -> Array:
        """Whether no meld holds a claimed tile, as bool[slot]."""
        return (self.seen.open_melds == 0) & ~(self.melds_now & self.moves.is_offered)

    @cached_property
    def _tile(self) -> Array:
        return packed.one(self.moves.kind, 4)

    @cached_property
    def chows(self) -> Array:
        """The melded chows, by their lowest kinds."""
        slots = iota(SLOTS)
        called = gate(self._tile >> u32(DIGIT * slots)[:, None], self.melds_now & (slots < PUNG))
        return once(packed.pack(self.seen.chows(0)) + called)

    @cached_property
    def pungs(self) -> Array:
        """The set of kinds melded as pungs or kongs."""
        called = gate(self._tile, self.melds_now & (iota(SLOTS) >= PUNG))
        return once(packed.pack(self.seen.pungs(0)) | called)

    @cached_property
    def triplets(self) -> Array:
        """The set of kinds that are melded as pungs, or held three times."""
        return packed.at_least(self.hand, 3) | self.pungs

    @cached_property
    def live_pairs(self) -> Array:
        """The set of kinds held just twice, of which a copy is unseen."""
        return packed.exactly(self.hand, 2) & packed.kinds(self.seen.packed_unseen)

    @cached_property
    def melded(self) -> Array:
        """The set of kinds in any meld."""
        return once(packed.kinds(RUN * self.chows) | self.pungs)

    @cached_property
    def melds(self) -> Array:
        """How many melds there are, as int32[slot]."""
        return once(packed.total(self.chows) + packed.size(self.pungs))
