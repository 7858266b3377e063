"""Shuffling, and taking tiles from the wall."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from mjenv._arrays import columns, i32, iota, row, sum_of, u32
from mjenv._ops import once
from mjenv._ops.masks import add_to_row
from mjenv.core.flow import Flow
from mjenv.core.table import NOBODY, Table
from mjenv.hand import packed
from mjenv.tiles.kinds import RED, TileSet, kind_of


def shuffle(tile_set: TileSet, words: Array) -> tuple[Array, Array]:
    """The wall that random uint32 `words` give, one for each tile, and whether it is fair.

    Each place takes the tile numbered by the rank of its word. Counting ranks is several times
    faster than sorting. It fails only when two words tie, so drawing again until the wall is fair
    makes every order equally likely.
    """
    size = len(tile_set.tiles)
    ranks = once(i32(sum(i32(word < words) for word in columns(words[:size]))))[:size]
    return row(tile_set.tiles, ranks), sum_of(ranks) == size * (size - 1) // 2


def tile_at(table: Table, position: Array) -> Array:
    return i32(table.wall.at[position].get(mode="clip", wrap_negative_indices=False))


def has_left(flow: Flow, table: Table) -> Array:
    """Which places of the wall have been dealt or drawn, as bool[tile]."""
    places = iota(len(table.wall))
    if flow.private_walls:
        number, place = jnp.divmod(places - flow.dealt, flow.seats)
        return number < row(table.draws_by_seat, table.seat_after(table.match.dealer, place))
    return (places < flow.dealt + table.draws) | (places >= len(places) - table.replacements)


def take(flow: Flow, table: Table, from_end: Array) -> Table:
    """Move the next tile from the wall to `drawn`."""
    if flow.private_walls:
        return _take_own(flow, table, from_end)
    last, is_replacement = len(table.wall) - 1, from_end
    from_end = from_end & False if flow.kongs_from_front else from_end
    position = jnp.where(from_end, last - table.replacements, flow.dealt + table.draws)
    return replace(
        table,
        drawn=tile_at(table, position),
        is_replacement=is_replacement,
        draws=table.draws + ~from_end,
        replacements=table.replacements + from_end,
    )


def _take_own(flow: Flow, table: Table, is_replacement: Array) -> Table:
    """The draws are shared out in turn from the dealer, as if nobody ever claimed a tile."""
    place, taken = table.places_after(table.match.dealer, table.turn), table.draws_by_seat
    return replace(
        table,
        drawn=tile_at(table, flow.dealt + flow.seats * row(taken, table.turn) + place),
        is_replacement=is_replacement,
        draws=table.draws + 1,
        draws_by_seat=taken + (table.seats == table.turn),
    )


def split_reds(flow: Flow, tile: Array) -> tuple[Array, Array]:
    """One tile as packed counts: of all tiles, and of red ones."""
    tile = once(tile)
    counts = packed.one(kind_of(tile), flow.tiles.num_suits)
    return counts, counts * (u32(tile) // RED)[..., None]


def give(flow: Flow, table: Table, seat: Array, counts: Array, reds: Array) -> Table:
    """Add packed tiles to a hand. Negated counts take them out."""
    table = replace(table, hands=add_to_row(table.hands, seat, counts))
    return replace(table, reds=add_to_row(table.reds, seat, reds)) if flow.tiles.reds else table


def refresh_waits(flow: Flow, table: Table, seat: Array, is_due: Array) -> Table:
    change = flow.shapes.waits(row(table.hands, seat)) - row(table.waits, seat)
    return replace(table, waits=add_to_row(table.waits, jnp.where(is_due, seat, NOBODY), change))
