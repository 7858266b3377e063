"""The tiles that a seat has not seen, worked out from those that it has."""

from dataclasses import replace
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from mjenv._arrays import i32, iota, row, sum_of, u32, union_of
from mjenv._ops import once
from mjenv.core import river, wall
from mjenv.core.flow import Flow
from mjenv.core.resample import chance
from mjenv.core.rules import Rules
from mjenv.core.table import FROM_CONCEALED_KONG, NOWHERE, Table
from mjenv.hand import packed
from mjenv.hand.melds import CONCEALED_KONG
from mjenv.tiles.kinds import FIRST_BONUS, NO_TILE, RED


class Box(NamedTuple):
    """Every tile of the game. A kind's unseen copies come first, and then any that are face up."""

    tiles: Array  # int32[tile]
    is_unseen: Array  # bool[tile]
    is_face_up: Array  # bool[tile]: turned up in the wall
    unseen: Array  # uint32[suit], packed: the playing tiles among the unseen


def kinds_in_box(flow: Flow) -> np.ndarray:
    return flow.tiles.tiles.astype(np.int32) % RED


def box_as_seen_by(rules: Rules, table: Table, seat: Array) -> Box:
    flow, places = rules.flow, rules.face_up(table)
    turned = jnp.where(places != NOWHERE, i32(row(table.wall, places.clip(0))), NO_TILE)
    face_up, red_face_up = (x.sum(0, dtype=jnp.uint32) for x in wall.split_reds(flow, turned))
    gone, red_gone = _out_of_the_wall(flow, table, seat)
    box, suits = flow.tiles.tiles, flow.tiles.num_suits
    unseen = once(packed.from_tiles(box[box % RED < FIRST_BONUS].tolist(), suits) - gone - face_up)
    red_unseen = once(packed.from_tiles(box[box >= RED].tolist(), suits) - red_gone - red_face_up)

    kinds, copy = kinds_in_box(flow), iota(len(box)) % 4
    past_unseen = copy - packed.counts_of(unseen, kinds)
    past_face_up = past_unseen - packed.counts_of(once(face_up), kinds)
    is_unseen, tiles = past_unseen < 0, jnp.asarray(kinds)
    if flow.tiles.reds:
        is_red = jnp.where(
            is_unseen,
            copy < packed.counts_of(red_unseen, kinds),
            past_face_up < packed.counts_of(once(red_gone), kinds),
        )
        tiles += RED * is_red
    is_face_up = ~is_unseen & (past_face_up < 0)
    if flow.tiles.bonus:
        is_laid_out = union_of(table.bonus) >> u32(kinds - FIRST_BONUS) & 1 != 0
        is_unseen |= (kinds >= FIRST_BONUS) & ~is_laid_out
    return Box(*once((tiles, is_unseen, is_face_up)), unseen)


def _out_of_the_wall(flow: Flow, table: Table, seat: Array) -> tuple[Array, Array]:
    """Counts the playing tiles that `seat` holds or sees on the table, and the red ones."""
    tiles, reds = row((table.hands, table.reds), seat)
    entries = table.rivers[: 4 * flow.tiles.num_kinds].reshape(-1, 4)
    in_river = (entries != 0) & ~river.was_claimed(entries)
    tiles += packed.pack(sum_of(in_river))
    reds += packed.pack(sum_of(in_river & (entries & river.IS_RED != 0)))
    if flow.allows_melds:
        tiles += table.melds.tiles.sum(0, dtype=jnp.uint32)
        reds += table.melds.reds.sum(0, dtype=jnp.uint32)
    if flow.extractable_kind is not None:
        tiles += packed.one(flow.extractable_kind, len(tiles)) * u32(sum_of(table.extracted))
    return tiles, reds


def with_other_kongs(rules: Rules, table: Table, seat: Array, key: Array) -> Table:
    """Gives the others' face-down kongs any kinds of which `seat` has seen no copy."""
    flow, melds = rules.flow, table.melds
    hidden = melds.concealed_kongs * (table.seats != seat)[:, None]
    shown = melds.alike - CONCEALED_KONG * hidden
    table = replace(table, melds=replace(melds, alike=shown))
    copies = packed.unpack(box_as_seen_by(rules, table, seat).unseen, flow.tiles.num_kinds)
    order, counts = chance.ranks(copies < 4, chance.words(key, len(copies))), packed.size(hidden)
    first = chance.sums_before(counts)[:, None]
    kongs = packed.pack((first <= order) & (order < first + counts[:, None]))
    return replace(
        table,
        melds=replace(melds, alike=shown + CONCEALED_KONG * kongs),
        offer=jnp.where(table.offer_from == FROM_CONCEALED_KONG, NO_TILE, table.offer),
    )
