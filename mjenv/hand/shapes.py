"""Which tiles complete a hand, and which discards leave it in tenpai."""

from dataclasses import dataclass, replace
from typing import Literal

import jax.numpy as jnp
from jax import Array

from mjenv._arrays import any_of, columns, either, iota, sum_of
from mjenv._util.validation import choose, require
from mjenv.hand import knitted, packed, tables
from mjenv.hand.tables import SuitTables, ranks_marked, suit_tables
from mjenv.tiles.kinds import EAST, RED_DRAGON

ORPHANS = (0, 8, 9, 17, 18, 26, *range(EAST, RED_DRAGON + 1))


@dataclass(frozen=True)
class Shapes:
    """The shapes that win. Methods take the concealed tiles, packed; their number implies melds."""

    sets: int = 4
    has_pair: bool = True
    seven_pairs: Literal["none", "distinct", "any"] = "none"  # `any`: four alike are two pairs
    thirteen_orphans: bool = True
    knitted: bool = False  # a knitted straight with a set and a pair; honours and knitted tiles
    fifth_copy: bool = False  # a hand may wait on a kind that it holds four of

    def __post_init__(self) -> None:
        # A hand of five sets can split in more ways than the tables hold.
        require(self.sets in (1, 2, 3, 4), f"a hand has 1 to 4 sets, not {self.sets!r}")
        choose(self.seven_pairs, ("none", "distinct", "any"), "value of seven_pairs")

    @property
    def hand_size(self) -> int:
        """Tiles held between turns."""
        return 3 * self.sets + 2 * self.has_pair - 1

    @property
    def tables(self) -> SuitTables:
        return suit_tables(self.hand_size + 1, self.fifth_copy)

    def waits(self, hand: Array) -> Array:
        """The set of kinds that complete a hand of `hand_size`."""
        waits = self._regular_waits(self.tables.shapes_of(hand))
        if self.knitted:
            waits |= self._knitted_waits(hand)
        if self.seven_pairs != "none":
            odd = hand & packed.EVERY_RANK
            waits |= odd * (self._pairs(hand) == 6)[..., None]
        if self.thirteen_orphans:
            waits |= _orphan_waits(hand)
        return waits

    def _regular_waits(self, shapes: Array) -> Array:
        is_last_suit = _elsewhere(_surplus(shapes)) <= self.has_pair
        return ranks_marked(shapes, tables.DRAW_COMPLETES) * is_last_suit

    def _knitted_waits(self, hand: Array) -> Array:
        straight, kinds = knitted.nearest_straight(hand), packed.kinds(hand)
        held = packed.size(straight & kinds)[..., None]
        rest = self.tables.shapes_of(hand - (straight & kinds))
        is_whole = (sum_of(_surplus(rest)) == 1)[..., None]
        loose = knitted.with_honours(straight)
        return (
            self._regular_waits(rest) * (held == 9) & ~packed.at_least(hand, 4)
            | (straight & ~kinds) * ((held == 8) & is_whole)
            | (loose & ~kinds) * (packed.size(loose & kinds) == 13)[..., None]
        )

    def knitted_straight(self, hand: Array) -> Array:
        """The set of the knitted straight that a full hand holds; empty if there is none."""
        straight = knitted.nearest_straight(hand)
        return straight * packed.only(straight, packed.kinds(hand))[..., None]

    def is_honours_and_knitted(self, hand: Array) -> Array:
        loose = knitted.with_honours(knitted.nearest_straight(hand))
        return packed.size(loose & packed.kinds(hand)) == 14

    def fifth_copy_waits(self, hand: Array) -> Array:
        """The set of kinds that a hand holds four of, and that a fifth would complete as sets."""
        shapes = replace(self, fifth_copy=True).tables.shapes_of(hand)
        return self._regular_waits(shapes) & packed.at_least(hand, 4)

    def is_regular(self, hand: Array) -> Array:
        """Whether a full hand splits into sets and, if the game has one, a pair."""
        return sum_of(_surplus(self.tables.shapes_of(hand))) == self.has_pair

    def is_seven_pairs(self, hand: Array) -> Array:
        return (self._pairs(hand) == 7) & (self.seven_pairs != "none")

    def is_thirteen_orphans(self, hand: Array) -> Array:
        return (_orphan_kinds(hand, 14) == 13) & self.thirteen_orphans

    def tenpai_discards(self, hand: Array) -> Array:
        """The set of kinds whose discard leaves a full hand with a wait."""
        require(not self.knitted, "tenpai_discards does not know the knitted shapes")
        shapes = self.tables.shapes_of(hand)
        surplus = _surplus(shapes)
        elsewhere = _elsewhere(surplus)
        # Either the wait stays in the suit of the discard, or that suit is left complete.
        tenpai = ranks_marked(shapes, tables.DISCARD_LEAVES_WAIT) * (elsewhere <= self.has_pair)
        is_waiting = columns(ranks_marked(shapes, tables.DRAW_COMPLETES) != 0)
        another_waits = either(
            (iota(len(hand)) != suit) & is_waiting[suit] & (elsewhere - its <= self.has_pair)
            for suit, its in enumerate(columns(surplus))
        )
        tenpai |= ranks_marked(shapes, tables.DISCARD_COMPLETES) * another_waits
        if self.seven_pairs != "none":
            tenpai |= self._discards_for_seven_pairs(hand)
        if self.thirteen_orphans:
            tenpai |= _discards_for_orphans(hand)
        return tenpai

    def _pairs(self, hand: Array) -> Array:
        if self.seven_pairs == "any":
            return packed.total((hand >> 1) & 3 * packed.EVERY_RANK)
        return packed.size(packed.exactly(hand, 2))

    def _discards_for_seven_pairs(self, hand: Array) -> Array:
        pairs, odd = self._pairs(hand), hand & packed.EVERY_RANK
        tenpai = jnp.where(pairs == 7, packed.kinds(hand), odd * (pairs == 6))
        if self.seven_pairs == "distinct":
            tenpai |= packed.exactly(hand, 3) * (pairs == 5)
        return tenpai


def is_near_orphans(hand: Array) -> Array:
    """Whether a hand that is known to be in tenpai waits for thirteen orphans."""
    return packed.size(packed.kinds(hand) & packed.constant(ORPHANS, 4)) >= 12


def _orphan_waits(hand: Array) -> Array:
    orphans = packed.constant(ORPHANS, 4)
    held = _orphan_kinds(hand, 13)[..., None]
    return jnp.where(held == 13, orphans, (orphans & ~packed.kinds(hand)) * (held == 12))


def _orphan_kinds(hand: Array, num_tiles: int) -> Array:
    """The kinds of orphan held, or 0 unless exactly `num_tiles` tiles are orphans."""
    orphans = packed.among(hand, packed.constant(ORPHANS, 4))
    return packed.size(packed.kinds(orphans)) * (packed.total(orphans) == num_tiles)


def _discards_for_orphans(hand: Array) -> Array:
    stray = packed.kinds(hand) & ~packed.constant(ORPHANS, 4)
    held = jnp.where(any_of(stray), _orphan_kinds(hand, 13), _orphan_kinds(hand, 14))
    spare = jnp.where(held == 13, packed.kinds(hand), packed.at_least(hand, 2))
    return jnp.where(any_of(stray), stray, spare) * (held >= 12)


def _surplus(shapes: Array) -> Array:
    """Rates each suit: 0 if it is all sets, 1 if it is sets and a pair, otherwise 2."""
    return jnp.int32(2) - 2 * (shapes & tables.IS_SETS != 0) - (shapes >= tables.IS_SETS_AND_PAIR)


def _elsewhere(surplus: Array) -> Array:
    return sum_of(surplus)[..., None] - surplus
