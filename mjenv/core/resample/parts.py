"""Draws the parts of a hand in tenpai. Each is as likely as the number of ways to draw it."""

from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
from jax import Array

from mjenv._arrays import any_of, i32, iota, row, u32
from mjenv._ops import once
from mjenv._tracing import while_loop
from mjenv.core.flow import Flow
from mjenv.core.resample import chance
from mjenv.hand import packed
from mjenv.hand.packed import DIGIT
from mjenv.hand.shapes import ORPHANS
from mjenv.tiles.kinds import RANKS

# The forms of the part that waits. The last two begin seven pairs and thirteen orphans.
_ADJACENT, _GAPPED, _PAIR, _SINGLE, _ODD_ONE, _ORPHANS = range(6)
_TILES = np.array([0o11, 0o101, 2, 1, 1, 1], np.uint32)  # of each form, from its lowest kind

# These odds are fitted to the hands that Tenhou's players declare.
_ODDS = np.array([1, 0.3, 0.5, 0.2, 0.15, 0.1], np.float32)
_EDGE_ODDS = 0.4  # of 12 and 89, beside other adjacent tiles
FURITEN_ODDS = 0.01


@dataclass(frozen=True)
class Parts:
    """Odds are by a part's lowest kind, as float32[kind]. Tiles are packed."""

    flow: Flow
    weights: Array | None  # float32[kind], at most 1
    unlikely: Array  # uint32[suit], a set: kinds that the hand is seldom waiting on

    def hand(self, free: Array, size: Array, fractions: Array) -> tuple[Array, Array]:
        """Draws `size` tiles, or fewer if the `free` ones run out, with float32[7] `fractions`.

        Also tells whether the waiting part by itself waits on an `unlikely` kind.
        """
        form, start, is_unlikely = self._waiting_part(free, size, fractions[0])
        shapes = self.flow.shapes

        def add_part(carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            count, hand, _ = carry
            is_pair = (form == _ODD_ONE) | (count == 1) & (form < _SINGLE) & shapes.has_pair
            left = free - hand
            if shapes.seven_pairs == "distinct":
                left -= packed.among(left, packed.kinds(hand)) * (form == _ODD_ONE)
            part = self._whole_part(left, is_pair, form == _ORPHANS, row(fractions, count))
            return count + 1, hand + part, any_of(part)

        def has_room(carry: tuple[Array, Array, Array]) -> Array:
            return carry[2] & (packed.total(carry[1]) < size)

        return while_loop(has_room, add_part, (i32(1), start, any_of(start)))[1], is_unlikely

    def _waiting_part(
        self, free: Array, size: Array, fraction: Array
    ) -> tuple[Array, Array, Array]:
        shapes, rank = self.flow.shapes, iota(self.flow.tiles.num_kinds) % RANKS
        first, second, third = (self._ways(free, ahead) for ahead in range(3))
        is_edge, has_set, is_closed = (rank == 0) | (rank == RANKS - 2), size >= 2, size == 13
        by_form = [
            first * second * jnp.where(is_edge, _EDGE_ODDS, 1) * has_set,
            first * third * has_set,
            self._ways_alike(free, 2) * has_set,
            first * shapes.has_pair,
            first * (is_closed & (shapes.seven_pairs != "none")),
            self._ways_to_twelve_orphans(free) * is_closed,
        ]
        below, here, between, above = (self._counts(self.unlikely, x) > 0 for x in (-1, 0, 1, 2))
        is_unlikely = jnp.concatenate([below | above, between, here, here, here, here])
        odds = jnp.concatenate([ways * each for ways, each in zip(by_form, _ODDS, strict=True)])
        index = chance.choose(odds * jnp.where(is_unlikely, FURITEN_ODDS, 1), fraction)
        form, kind = jnp.divmod(index.clip(0), len(rank))
        tile = packed.one(kind, len(free))
        part = jnp.where(form == _ORPHANS, self._orphans - tile, tile * row(_TILES, form))
        return form, once(part * (index >= 0)), row(is_unlikely, index.clip(0))

    def _whole_part(self, free: Array, is_pair: Array, is_orphan: Array, fraction: Array) -> Array:
        """Draws a set, unless a pair or one orphan is wanted. It is empty if there is none."""
        first, second, third = (self._ways(free, ahead) for ahead in range(3))
        alike = jnp.where(is_pair, self._ways_alike(free, 2), self._ways_alike(free, 3))
        alike = jnp.where(is_orphan, first * self._counts(self._orphans), alike)
        chows = first * second * third * ~(is_pair | is_orphan)
        index = chance.choose(jnp.concatenate([alike, chows]), fraction)
        is_chow, kind = jnp.divmod(index, len(chows))
        tiles = jnp.where(is_chow == 1, packed.RUN, 3 - i32(is_pair) - 2 * i32(is_orphan))
        return once(packed.one(kind, len(free)) * u32(tiles * (index >= 0)))

    @property
    def _orphans(self) -> Array:
        kinds = ORPHANS if self.flow.shapes.thirteen_orphans else ()
        return packed.constant(kinds, self.flow.tiles.num_suits)

    def _ways_to_twelve_orphans(self, free: Array) -> Array:
        """These are numbered by the kind that they lack."""
        gone = self._orphans & ~packed.kinds(free)
        ways = self._counts(jnp.where(any_of(gone), gone * (packed.size(gone) == 1), self._orphans))
        if self.weights is None or not self.flow.shapes.thirteen_orphans:
            return ways
        return ways * self.weights[np.array(ORPHANS)].min()

    def _ways(self, free: Array, ahead: int) -> Array:
        copies = self._counts(free, ahead)
        return copies if self.weights is None else copies * jnp.roll(self.weights, -ahead)

    def _ways_alike(self, free: Array, size: int) -> Array:
        copies = self._counts(free)
        ways = copies * (copies - 1) / 2 * ((copies - 2) / 3 if size == 3 else 1)
        return ways if self.weights is None else ways * self.weights**size

    def _counts(self, tiles: Array, ahead: int = 0) -> Array:
        """Counts, for each kind, the one so many ranks above it. Honours have no neighbours."""
        if ahead:
            moved = tiles >> DIGIT * ahead if ahead > 0 else tiles << DIGIT * -ahead
            tiles = moved & 7 * packed.EVERY_RANK * u32(iota(len(tiles)) < len(tiles) - 1)
        return packed.unpack(once(tiles), self.flow.tiles.num_kinds).astype(jnp.float32)
