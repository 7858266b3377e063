"""The ways to read a complete hand, and the patterns that several games share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array, lax
from jax.typing import ArrayLike

from mjenv._arrays import any_of, columns, either, i32, iota, row, u32
from mjenv._ops import once
from mjenv.hand import packed
from mjenv.hand.melds import Melds
from mjenv.hand.packed import DIGIT, EVERY_RANK, RUN
from mjenv.hand.shapes import ORPHANS, Shapes
from mjenv.hand.tables import MAX_SPLITS
from mjenv.tiles.kinds import EAST, GREEN_DRAGON, RANKS, WHITE_DRAGON

T = TypeVar("T")

WINDS = tuple(range(EAST, WHITE_DRAGON))
DRAGONS = tuple(range(WHITE_DRAGON, WHITE_DRAGON + 3))
HONOURS = WINDS + DRAGONS
SUITS = tuple(tuple(range(first, first + RANKS)) for first in range(0, EAST, RANKS))
TERMINALS = tuple(kind for kind in ORPHANS if kind < EAST)
SIMPLES = tuple(kind for kind in range(EAST) if kind not in TERMINALS)
GREENS = (19, 20, 21, 23, 25, GREEN_DRAGON)
EVERY_KIND = tuple(range(34))

_END_CHOWS = (0, 6, 9, 15, 18, 24)  # 123 and 789, by their lowest kind
_NINE_GATES = 0o311111113


@struct.dataclass
class Hand:
    """A hand with its last tile."""

    concealed: Array  # uint32[suit], packed: the winning tile included
    melds: Melds
    winning_kind: Array  # int32[]
    self_draw: Array  # bool[]


class Kinds:
    """A set of kinds as one scalar for each suit, so that a whole scorer fuses into few kernels."""

    def __init__(self, kind_set: Array) -> None:
        self.suits = columns(kind_set)
        self.numbers, self.honours = self.suits[:-1], self.suits[-1]

    def _among(self, kinds: Iterable[int]) -> list[Array]:
        masks = packed.from_tiles(kinds, len(self.suits)).tolist()
        return [suit & mask for suit, mask in zip(self.suits, masks, strict=True) if mask]

    def count(self, kinds: Iterable[int] = EVERY_KIND) -> Array:
        return i32(sum(map(lax.population_count, self._among(kinds))))

    def any(self, kinds: Iterable[int] = EVERY_KIND) -> Array:
        return either(self._among(kinds)) != 0

    def only(self, kinds: Iterable[int]) -> Array:
        return ~self.any(set(EVERY_KIND) - set(kinds))

    def has_wind(self, wind: ArrayLike) -> Array:
        return (self.honours >> u32(DIGIT * wind)) & 1 != 0

    @property
    def in_all_suits(self) -> Array:
        """Whether some rank is there in each numbered suit."""
        return self.numbers[0] & self.numbers[1] & self.numbers[2] != 0


@dataclass(frozen=True)
class Reading:
    """One way to read a hand. Kongs count as pungs, and melds are included."""

    hand: Hand
    is_regular: Array  # bool[]: sets and a pair; otherwise there are no concealed sets
    is_seven_pairs: Array  # bool[]
    is_thirteen_orphans: Array  # bool[]
    held_chows: Array  # uint32[suit], packed: the unmelded ones, by their lowest kind
    held_pungs: Array  # uint32[suit], a set: the unmelded ones
    held_pair: Array  # uint32[suit], a set
    # These two are known to be false while tracing, unless the game has the knitted shapes.
    is_honours_and_knitted: Any = False  # bool[]
    held_straight: Any = None  # uint32[suit], a set: a knitted straight, in place of three sets

    @property
    def is_complete(self) -> Array:
        is_irregular = self.is_seven_pairs | self.is_thirteen_orphans | self.is_honours_and_knitted
        return self.is_regular | is_irregular

    @cached_property
    def is_knitted(self) -> Array:
        return jnp.bool_(False) if self.held_straight is None else any_of(self.held_straight)

    @cached_property
    def is_closed(self) -> Array:
        return ~self.hand.melds.is_open

    @cached_property
    def kinds(self) -> Kinds:
        return Kinds(once(packed.kinds(self.hand.concealed + self.hand.melds.tiles)))

    def chows_repeated(self, times: int) -> Kinds:
        return Kinds(packed.at_least(self.held_chows + self.hand.melds.chows, times))

    @cached_property
    def chows(self) -> Kinds:
        return self.chows_repeated(1)

    @cached_property
    def pungs(self) -> Kinds:
        return Kinds(self.held_pungs | self.hand.melds.pungs)

    @cached_property
    def kongs(self) -> Kinds:
        return Kinds(self.hand.melds.kongs)

    @cached_property
    def pair(self) -> Kinds:
        return Kinds(self.held_pair)

    # Where the winning tile can go. No game rewards putting it in a pung if it fits elsewhere.

    @cached_property
    def _winning_tile(self) -> Array:
        return once(packed.one(self.hand.winning_kind, 4))

    def _ends_chow(self, *starts_by_place: int) -> Array:
        tile = self._winning_tile
        starts = (tile >> DIGIT * place & mask for place, mask in enumerate(starts_by_place))
        return any_of(either(starts) & packed.kinds(self.held_chows))

    @cached_property
    def fits_two_sided_wait(self) -> Array:
        return self._ends_chow(0o0111111, 0, 0o1111110)

    @cached_property
    def fits_pair(self) -> Array:
        return any_of(self.held_pair & self._winning_tile)

    @property
    def fits_edge_wait(self) -> Array:
        return self._ends_chow(0o1000000, 0, 0o0000001)

    @property
    def fits_closed_wait(self) -> Array:
        return self._ends_chow(0, 0o1111111)

    @cached_property
    def fits_single_wait(self) -> Array:
        """Whether it fits the pair, a chow's middle, the 3 of 123 or the 7 of 789."""
        return self.fits_pair | self._ends_chow(0o1000000, 0o1111111, 0o0000001)

    @cached_property
    def concealed_pungs(self) -> Kinds:
        """The pungs and kongs with no tile from another player."""
        is_exposed = ~(self.hand.self_draw | self.fits_two_sided_wait | self.fits_single_wait)
        if self.held_straight is not None:
            is_exposed &= ~any_of(self.held_straight & self._winning_tile)
        held = self.held_pungs & ~(self._winning_tile * is_exposed)
        return Kinds(once(held | self.hand.melds.concealed_kongs))

    @property
    def pung_points(self) -> Array:
        """2 a pung: doubled for terminals or honours, doubled if concealed, fourfold for a kong."""

        def weight(kinds: Kinds) -> Array:
            return kinds.count() + kinds.count(ORPHANS)

        kongs = weight(self.kongs) + weight(Kinds(self.hand.melds.concealed_kongs))
        return 2 * (weight(self.pungs) + weight(self.concealed_pungs)) + 6 * kongs

    # Patterns.

    @cached_property
    def all_chows(self) -> Array:
        return self.is_regular & ~self.pungs.any()

    @cached_property
    def all_pungs(self) -> Array:
        return self.pungs.count() == 4

    @cached_property
    def _has_one_suit(self) -> Array:
        return i32(sum(i32(suit != 0) for suit in self.kinds.numbers)) == 1

    @property
    def half_flush(self) -> Array:
        return self._has_one_suit & self.kinds.any(HONOURS)

    @property
    def full_flush(self) -> Array:
        return self._has_one_suit & ~self.kinds.any(HONOURS)

    @cached_property
    def outside(self) -> Array:
        """A terminal or an honour in every set and in the pair."""
        in_rest = self.pungs.only(ORPHANS) & self.pair.only(ORPHANS)
        return self.is_regular & self.chows.only(_END_CHOWS) & in_rest

    @cached_property
    def terminals_and_honours(self) -> Array:
        return self.kinds.only(ORPHANS) & ~self.is_thirteen_orphans

    @property
    def straight(self) -> Array:
        """123, 456 and 789 of one suit."""
        return either(suit & 0o1001001 == 0o1001001 for suit in self.chows.numbers)

    def honour_pungs(self, kinds: tuple[int, ...], count: int, with_pair: bool = False) -> Array:
        """Whether exactly `count` of `kinds` are pungs, and if asked another is the pair."""
        return (self.pungs.count(kinds) == count) & (self.pair.any(kinds) | (not with_pair))

    @cached_property
    def nine_gates(self) -> Array:
        """1112345678999 and one more tile of the suit, all unmelded."""
        ends = packed.at_least(self.hand.concealed, 3) & (1 | 1 << DIGIT * (RANKS - 1))
        has_all = packed.kinds(self.hand.concealed) + 2 * ends == _NINE_GATES
        return any_of(has_all) & self.full_flush

    @cached_property
    def true_nine_gates(self) -> Array:
        """Exactly 1112345678999 before the winning tile."""
        return any_of(self.hand.concealed - self._winning_tile == _NINE_GATES) & self.full_flush


def splits(shapes: Shapes, concealed: Array) -> tuple[Array, Array, Array]:
    """The chows, pungs and pair of each way to split a regular hand, as uint32[split, suit]."""
    chows = shapes.tables.chows_of(concealed)
    rest = concealed - RUN * chows
    return chows, packed.at_least(rest, 3), (rest >> 1) & ~rest & EVERY_RANK


def best_reading(shapes: Shapes, hand: Hand, judge: Callable[[Reading], tuple[Array, T]]) -> T:
    """Judges every way to read a hand, and keeps the best.

    Args:
        shapes: The shapes that win.
        hand: `Win.hand`. One that is not complete gets a reading with no concealed sets.
        judge: `judge(reading) -> (rank, verdict)`, where the rank is `int32[]` from 0 up and the
            verdict is any tree of arrays.

    Returns:
        The verdict on the reading with the highest rank.
    """
    is_split = iota(MAX_SPLITS + 1) < MAX_SPLITS
    straight = shapes.knitted_straight(hand.concealed) if shapes.knitted else 0
    rest = hand.concealed - straight  # A hand that holds one has no other reading as sets.
    is_regular = is_split & shapes.is_regular(rest)
    irregular = shapes.is_seven_pairs(hand.concealed), shapes.is_thirteen_orphans(hand.concealed)
    parts = [jnp.pad(part, ((0, 1), (0, 0))) for part in splits(shapes, rest)]

    def judged(*fields: Array) -> tuple[Array, T]:
        reading = Reading(hand, *fields)
        rank, verdict = judge(reading)
        return jnp.where(reading.is_complete, rank, -1), verdict

    if_knitted = []
    if shapes.knitted:
        is_loose = ~is_split & shapes.is_honours_and_knitted(hand.concealed)
        if_knitted = once([is_loose, straight * is_regular[:, None]])
    ranks, verdicts = jax.vmap(judged)(
        *once((is_regular, *(~is_split & each for each in irregular))),
        *once([part * is_regular[:, None] for part in parts]),
        *if_knitted,
    )
    return row(verdicts, lax.argmax(ranks, 0, jnp.int32))
