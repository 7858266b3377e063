"""A player's view as a padded sequence of tokens. docs/simulate/search.md lists the roles."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from mjenv._arrays import i32, iota, row, sum_of
from mjenv._ops import fused, once
from mjenv._rarely import put
from mjenv._tracing import usual_promotion
from mjenv.core import river
from mjenv.core.flow import Flow
from mjenv.core.rules import Rules
from mjenv.core.table import NOWHERE, Table
from mjenv.env import episode
from mjenv.hand import packed
from mjenv.hand.melds import Melds
from mjenv.tiles.kinds import FIRST_BONUS, NO_TILE, RANKS, RED, is_red, kind_of


class Tokens(NamedTuple):
    """What a player may know, as a sequence. Every field is zero in the padding at the end.

    Attributes:
        role: `int32[token]`, an index into `Env.token_roles`.
        player: `int32[token]`, 0 for nobody, 1 for the observer, and so on in turn order.
        tile: `int32[token]`, an index into `Env.token_tiles`.
        value: `int32[token]`, a number whose meaning depends on the role.
    """

    role: Array
    player: Array
    tile: Array
    value: Array


class _Group(NamedTuple):
    """Room for the tokens of one role, in their order. The fields broadcast together."""

    used: ArrayLike | None = None  # int32[]: how many of the places hold a token; None for all
    seat: ArrayLike | None = None
    tile: ArrayLike = NO_TILE
    value: ArrayLike = 0


@usual_promotion()
def roles(rules: Rules) -> tuple[str, ...]:
    names: list[str] = []

    def note_names(key: Array) -> None:
        names.extend(_groups(rules, episode.first_table(rules, key)[0], i32(0)))

    jax.eval_shape(note_names, jax.random.PRNGKey(0))
    return ("padding", *names)


def tile_names(rules: Rules) -> tuple[str, ...]:
    tiles = rules.flow.tiles
    return ("none", *tiles.kinds, *(f"{name}r" for name in tiles.kinds), *tiles.bonus)


def observe(rules: Rules, table: Table, seat: Array) -> Tokens:
    return fused(partial(_observe, rules), table, seat)


def _observe(rules: Rules, table: Table, seat: Array) -> Tokens:
    """Lays the groups end to end, and reads past the places that each leaves empty."""
    flow, groups = rules.flow, _groups(rules, table, seat)
    words, values, counts = [], [], []
    for role, (used, owner, tile, value) in enumerate(groups.values(), 1):
        player = 0 if owner is None else 1 + table.places_after(seat, owner)
        word = role << 16 | player << 8 | _tile_index(rules, i32(tile))
        word, value = (i32(x).ravel() for x in jnp.broadcast_arrays(word, value))
        words.append(word)
        values.append(value)
        counts.append(len(word) if used is None else used)
    # No tile of a hand or a draw makes more than two tokens, and only few make two.
    heading = sum(map(len, words[: list(groups).index("face_up") + 1]))
    melded = 2 * flow.shapes.sets * flow.seats * flow.allows_melds
    length = heading + flow.shapes.hand_size + 3 + flow.num_draws + melded + len(flow.tiles.bonus)
    places, end = iota(length), i32(0)
    sources = places
    for word, count in zip(words, counts, strict=True):
        end += count
        if not isinstance(count, int):
            sources += (len(word) - count) * (places >= end)
    padding = jnp.zeros(1, jnp.int32)
    sources = once(sources.clip(max=sum(map(len, words))))
    word, value = (row(once(jnp.concatenate([*x, padding])), sources) for x in (words, values))
    word = once(word)
    return Tokens(word >> 16, word >> 8 & 0xFF, word & 0xFF, value)


def _tile_index(rules: Rules, tile: Array) -> Array:
    num_kinds, kind = rules.flow.tiles.num_kinds, kind_of(tile)
    index = jnp.where(kind < FIRST_BONUS, num_kinds * is_red(tile), 2 * num_kinds - FIRST_BONUS)
    return (1 + kind + index) * (kind != NO_TILE)


def _groups(rules: Rules, table: Table, seat: Array) -> dict[str, _Group]:
    flow, seats = rules.flow, table.seat_after(seat, table.seats)
    places, offer = rules.face_up(table), table.shown_offer
    groups = {
        "dealer": _Group(seat=table.match.dealer, value=table.match.dealer_rotations),
        "hands_played": _Group(value=table.match.hand_number),
        "turn": _Group(seat=table.turn, value=flow.tiles_left(table)),
        "score": _Group(seat=seats, value=row(table.match.scores, seats)),
    }
    for name, entry in rules.visible_ledger(table, seat).items():
        owners, values = (seats, row(entry, seats)) if jnp.ndim(entry) else (None, entry)
        groups[name] = _Group(seat=owners, value=values)
    groups["face_up"] = _face_up(table, places) if len(places) else _Group(tile=places)

    used, _, kinds, copies = _list(row(table.hands, seat)[None], flow.shapes.hand_size + 1)
    reds = packed.counts_of(row(table.reds, seat), kinds)
    groups["hand"] = _Group(used, seat, kinds + RED * (copies < reds))
    has_drawn = (table.turn == seat) & (table.drawn != NO_TILE)
    groups["drawn"] = _Group(i32(has_drawn), seat, table.drawn, table.is_replacement)
    if flow.allows_melds:
        groups |= _melds(flow, row(table.melds, seats), seats)
    if flow.hides_concealed_kongs:
        kongs = groups["concealed_kong"]
        known = jnp.where(kongs.seat == seat, kongs.tile, NO_TILE)
        groups["concealed_kong"] = kongs._replace(tile=known)
    if size := len(flow.tiles.bonus):
        is_laid = i32(row(table.bonus, seats))[:, None] >> iota(size) & 1
        used, index, _ = _repeat(is_laid.ravel(), size)
        groups["bonus"] = _Group(used, row(seats, index // size), FIRST_BONUS + index % size)
    if (kind := flow.extractable_kind) is not None:
        counts = row(table.extracted, seats)
        used, index, _ = _repeat(counts > 0, flow.seats)
        groups["extracted"] = _Group(used, row(seats, index), kind, row(counts, index))
    groups["discard"] = _discards(flow, table)
    groups["offer"] = _Group(i32(offer != NO_TILE), table.turn, offer, table.offer_from)
    return groups


def _face_up(table: Table, places: Array) -> _Group:
    used, index, _ = _repeat(places != NOWHERE, len(places))
    return _Group(used, tile=row(table.wall, row(places, index).clip(0)))


def _melds(flow: Flow, shown: Melds, seats: Array) -> dict[str, _Group]:
    sets = {
        "chow": packed.kinds(shown.chows),
        "pung": shown.pungs & ~shown.kongs,
        "claimed_kong": shown.claimed_kongs,
        "added_kong": shown.kongs & shown.alike,
        "concealed_kong": shown.concealed_kongs,
        "melded_red": packed.kinds(shown.reds),
    }
    room = flow.shapes.sets * flow.seats
    lists = jax.vmap(partial(_list, room=room))(jnp.stack([*sets.values()]))
    groups = {}
    for name, used, place, kinds, _ in zip(sets, *lists, strict=True):
        count = packed.count(row(shown.chows, place), kinds) if name == "chow" else 0
        groups[name] = _Group(used, row(seats, place), kinds + RED * (name == "melded_red"), count)
    return groups


def _discards(flow: Flow, table: Table) -> _Group:
    """Each discard follows a draw or a meld, and goes to the place that its number gives."""
    room = flow.num_draws + flow.shapes.sets * flow.seats * flow.allows_melds
    with_kinds = iota(len(table.rivers)) // 4 << 16 | i32(table.rivers)
    in_order = put(jnp.zeros(room + 1, jnp.int32), river.number(table.rivers), with_kinds)[1:]
    kinds, entries = in_order >> 16, in_order & 0xFFFF
    tiles, marks = kinds + RED * (entries & river.IS_RED != 0), entries // river.WAS_DRAWN & 0xF
    return _Group(table.num_discards, river.seat(entries), tiles, marks)


def _repeat(counts: Array, room: int) -> tuple[Array, Array, Array]:
    """Lists each index as often as its count. Returns how many, the indices and their copies."""
    counts, places = once(i32(counts)), iota(room)
    ends = once(sum_of(counts * (iota(len(counts)) <= iota(len(counts))[:, None])))
    index = once(i32(ends[:-1, None] <= places).sum(0, dtype=jnp.int32))
    return ends[-1], index, places - row(ends - counts, index)


def _list(tiles: Array, room: int) -> tuple[Array, Array, Array, Array]:
    """Lists packed uint32[seat, suit] tiles. Returns how many, their seats, kinds and copies."""
    used, index, place = _repeat(packed.total(tiles.reshape(-1, 1)), room)
    word, rank, end, copy = i32(row(tiles.ravel(), index)), i32(0), i32(0), place
    for each in range(RANKS - 1):
        end += word >> packed.DIGIT * each & 7
        rank, copy = rank + (place >= end), jnp.where(place >= end, place - end, copy)
    seat, suit = (op(index, i32(tiles.shape[1])) for op in (lax.div, lax.rem))
    return used, seat, once(RANKS * suit + rank), copy
