"""Letting off a cannon: the dangerous discards that make a player pay for the whole hand.

Everyone sees that a discard was dangerous. Whether it is excused depends on the discarder's hidden
tiles, so each is also kept as a *shot*, and the excuses count only when the hand is settled.
"""

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array, lax

from mjenv import kit

CASES = ("one_suit", "honours", "terminals", "green", "dragons", "winds", "fresh_tile")
FRESH_TILES = 4  # left in the wall, at most

# A shot is a uint32 with a bit for each of `CASES`, then these. Zero is no shot.
_DISCARDER_SHIFT, _EXCUSED = 8, 1 << 10


@struct.dataclass
class Cannons:
    liable: Array  # int32[seat]: who gave this seat its latest dangerous tile, or NOBODY
    cases: Array  # uint32[seat]: a bit for each of `CASES` that they are liable under


def none() -> Cannons:
    return Cannons(jnp.full(4, kit.NOBODY, jnp.int32), jnp.zeros(4, jnp.uint32))


def may_be_dangerous(flow: kit.Flow, table: kit.Table, taker: Array) -> Array:
    """A quick test that is true of every dangerous discard, and of few others."""
    melds = kit.row(table.melds, taker)
    is_dragon = (table.offer >= kit.DRAGONS[0]) & (melds.count == 2)
    return (melds.count >= 3) | is_dragon | (flow.tiles_left(table) <= FRESH_TILES)


def _dangerous(melds: kit.Melds, fresh: Array) -> Array:
    """The kinds that are dangerous towards one player, as sets of uint32[case, suit]."""
    shown = kit.Kinds(kit.packed.kinds(melds.tiles))
    pungs, has_three = kit.Kinds(melds.pungs), melds.count >= 3

    def where(holds: Array, kinds: tuple[int, ...]) -> Array:
        return kit.packed.constant(kinds, 4) * holds

    whole_hands = (kit.HONOURS, kit.TERMINALS, kit.GREENS)
    return jnp.stack(
        [
            sum(where(has_three & shown.only(suit), suit) for suit in kit.SUITS),
            *(where(has_three & shown.only(kinds), kinds) for kinds in whole_hands),
            where(pungs.count(kit.DRAGONS) >= 2, kit.DRAGONS),
            where(pungs.count(kit.WINDS) >= 3, kit.WINDS),
            fresh,
        ]
    )


def shot_at(flow: kit.Flow, table: kit.Table, taker: Array) -> Array:
    """Judges the latest discard, which `taker` takes. The table is as it was before the claim."""
    tile = kit.packed.one(table.offer, 4)
    thrown = kit.packed.kinds(table.discarded.sum(0, dtype=jnp.uint32) - tile)
    fresh = kit.packed.constant(range(34), 4) & ~thrown
    fresh *= flow.tiles_left(table) <= FRESH_TILES
    dangerous = jax.vmap(_dangerous, (0, None))(table.melds, fresh)  # [seat, case, suit]

    to_opponents = dangerous * (table.seats != table.turn)[:, None, None]
    had_no_choice = kit.packed.only(
        kit.row(table.hands, table.turn), lax.reduce_or(to_opponents, (0, 1))
    )
    fits = kit.packed.has(kit.row(dangerous, taker), table.offer)
    marks = jnp.uint32(table.turn << _DISCARDER_SHIFT | had_no_choice * _EXCUSED)
    return (_as_bits(fits) | marks) * fits.any()


def after_shots(cannons: Cannons, shots: Array) -> Cannons:
    """Notes uint32[seat] `shots`, by their takers, whether they are excused or not."""
    discarders, is_fed = _discarders(shots), shots != 0
    kept = jnp.where(is_fed & (cannons.liable != discarders), 0, cannons.cases)
    cases = kept | shots & (1 << len(CASES)) - 1
    return Cannons(jnp.where(is_fed, discarders, cannons.liable), cases)


def without_excuses(shots: Array, seats: Array) -> Array:
    """Takes back the excuses of the discarders that bool[seat] `seats` marks."""
    return shots - (shots & _EXCUSED) * kit.row(seats, _discarders(shots))


def liable(shots: Array, winner: Array, win: kit.Win) -> Array:
    """Who pays for this win alone, or NOBODY, after uint32[seat, shot] `shots` in their order."""
    cannons = none()
    for each in shots.T:
        cannons = after_shots(cannons, each * (each & _EXCUSED == 0))
    tiles = win.hand.concealed + win.hand.melds.tiles
    kinds, twice = (kit.Kinds(kit.packed.at_least(tiles, copies)) for copies in (1, 2))
    is_met = [
        kit.liability.is_one_suit(kinds),
        *map(kinds.only, (kit.HONOURS, kit.TERMINALS, kit.GREENS)),
        *(twice.count(honours) == len(honours) for honours in (kit.DRAGONS, kit.WINDS)),
        jnp.bool_(True),
    ]
    own = kit.row(cannons, winner)
    return jnp.where(own.cases & _as_bits(jnp.stack(is_met)) != 0, own.liable, kit.NOBODY)


def _discarders(shots: Array) -> Array:
    return jnp.int32(shots >> _DISCARDER_SHIFT & 3)


def _as_bits(cases: Array) -> Array:
    return (jnp.uint32(cases) << jnp.arange(len(CASES), dtype=jnp.uint32)).sum(dtype=jnp.uint32)
