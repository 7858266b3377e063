"""Whether a hand is in tenpai, which rule sets judge differently when it waits on a fifth copy."""

import jax
from jax import Array

from mjenv._arrays import all_of, any_of, iota, union_of
from mjenv._ops import rarely
from mjenv.hand import packed
from mjenv.hand.melds import Melds
from mjenv.hand.readings import splits
from mjenv.variants.riichi.options import RiichiOptions
from mjenv.variants.riichi.yaku import SHAPES

_KINDS = 34


def is_tenpai(options: RiichiOptions, hand: Array, melds: Melds, waits: Array) -> Array:
    if options.fifth_copy == "hand":
        return any_of(waits)
    return any_of(waits & ~packed.at_least(hand + melds.tiles, 4))


def tenpai_discards(options: RiichiOptions, hand: Array, melds: Melds, matters: Array) -> Array:
    """The set of kinds whose discard leaves a closed hand in tenpai; exact where it `matters`."""
    discards = SHAPES.tenpai_discards(hand)
    if options.fifth_copy == "hand":
        return discards

    def drop_dead_waits(discards: Array, hand: Array, melds: Melds) -> Array:
        tiles = packed.one(iota(_KINDS), 4) & discards
        rests = hand - tiles
        stays_tenpai = is_tenpai(options, rests, melds, SHAPES.waits(rests))
        return union_of((tiles * stays_tenpai[:, None]).T)

    is_doubtful = matters & any_of(melds.kongs) & any_of(discards)
    return rarely(drop_dead_waits, is_doubtful, discards, hand, melds, one_in=256)


def may_kong_in_riichi(options: RiichiOptions, hand: Array, tile: Array, waits: Array) -> Array:
    """Whether a hand that has just drawn the fourth `tile` (packed; else nothing) may kong it.

    With several kinds in `tile`, it tells whether all of them may be kongs.
    """
    keeps_waits = any_of(tile) & all_of(SHAPES.waits(hand - 4 * tile) == waits)
    if options.riichi_kong == "same_waits":
        return keeps_waits

    def is_always_a_pung(_: Array, hand: Array, tile: Array, waits: Array) -> Array:
        last_tiles = packed.one(iota(_KINDS), 4) & waits
        pungs = jax.vmap(lambda last: splits(SHAPES, hand - tile + last)[1])(last_tiles)
        return all_of(all_of(all_of(pungs & tile == tile)) | ~any_of(last_tiles))

    return rarely(is_always_a_pung, keeps_waits, keeps_waits, hand, tile, waits, one_in=256)
