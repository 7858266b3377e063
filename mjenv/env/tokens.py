"""A player's view as a padded sequence of tokens. docs/search.md lists what each role holds."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from mjenv._arrays import i32, iota, row
from mjenv._tracing import usual_promotion
from mjenv.core import river
from mjenv.core.rules import Rules
from mjenv.core.table import NOWHERE, Table
from mjenv.env import episode
from mjenv.hand import melds, packed
from mjenv.tiles.kinds import FIRST_BONUS, NO_TILE, RED, is_red, kind_of

_ALIKE = {
    "pung": melds.PUNG,
    "claimed_kong": melds.CLAIMED_KONG,
    "added_kong": melds.ADDED_KONG,
    "concealed_kong": melds.CONCEALED_KONG,
}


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
    """Candidate tokens of one role. The fields broadcast together."""

    is_there: ArrayLike = True
    seat: ArrayLike | None = None
    tile: ArrayLike = NO_TILE
    value: ArrayLike = 0
    order: ArrayLike = 0  # within the group, before the place in the arrays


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
    flow, groups = rules.flow, _groups(rules, table, seat)
    columns = []
    for role, (is_there, owner, tile, value, order) in enumerate(groups.values(), 1):
        player = 0 if owner is None else 1 + table.places_after(seat, owner)
        place = jnp.where(is_there, role << 8 | i32(order), 1 << 30)
        wide = jnp.broadcast_arrays(place, role, player, _tile_index(rules, i32(tile)), value)
        columns.append([i32(field).ravel() for field in wide])
    places, *fields = map(jnp.concatenate, zip(*columns, strict=True))
    # No tile of a hand or a draw makes more than two tokens, and only few make two.
    heading = sum(len(column[0]) for column in columns[: list(groups).index("face_up") + 1])
    melded = 2 * flow.shapes.sets * flow.seats * flow.allows_melds
    length = heading + flow.shapes.hand_size + 3 + flow.num_draws + melded + len(flow.tiles.bonus)
    kept = jnp.argsort(places)[:length]
    return Tokens(*(field[kept] * (places[kept] < 1 << 30) for field in fields))


def _tile_index(rules: Rules, tile: Array) -> Array:
    num_kinds, kind = rules.flow.tiles.num_kinds, kind_of(tile)
    index = jnp.where(kind < FIRST_BONUS, num_kinds * is_red(tile), 2 * num_kinds - FIRST_BONUS)
    return (1 + kind + index) * (kind != NO_TILE)


def _groups(rules: Rules, table: Table, seat: Array) -> dict[str, _Group]:
    flow, seats = rules.flow, table.seat_after(seat, table.seats)
    kinds, copies = iota(flow.tiles.num_kinds), iota(4)[:, None]
    places, offer = rules.face_up(table), table.shown_offer
    groups = {
        "dealer": _Group(seat=table.match.dealer, value=table.match.dealer_rotations),
        "hands_played": _Group(value=table.match.hand_number),
        "turn": _Group(seat=table.turn, value=flow.tiles_left(table)),
        "score": _Group(seat=seats, value=table.match.scores[seats]),
    }
    for name, entry in rules.visible_ledger(table, seat).items():
        by_seat = jnp.ndim(entry) > 0
        groups[name] = _Group(seat=seats, value=entry[seats]) if by_seat else _Group(value=entry)
    groups["face_up"] = _Group(places != NOWHERE, tile=i32(table.wall[places]))

    hand, reds = (packed.unpack(row(each, seat), len(kinds)) for each in (table.hands, table.reds))
    has_drawn = (table.turn == seat) & (table.drawn != NO_TILE)
    groups["hand"] = _Group(copies < hand, seat, kinds + RED * (copies < reds), order=kinds)
    groups["drawn"] = _Group(has_drawn, seat, table.drawn, table.is_replacement)
    if flow.allows_melds:
        groups |= _melds(table, seats, kinds)
    if flow.hides_concealed_kongs:
        known = jnp.where((seats == seat)[:, None], kinds, NO_TILE)
        groups["concealed_kong"] = groups["concealed_kong"]._replace(tile=known)
    if flow.tiles.bonus:
        bits = iota(len(flow.tiles.bonus))
        is_laid = (i32(table.bonus[seats])[:, None] >> bits) & 1 != 0
        groups["bonus"] = _Group(is_laid, seats[:, None], FIRST_BONUS + bits)
    if (kind := flow.extractable_kind) is not None:
        counts = table.extracted[seats]
        groups["extracted"] = _Group(counts > 0, seats, kind, counts)

    entries = i32(table.rivers)
    tiles = iota(len(entries)) // 4 + RED * (entries & river.IS_RED != 0)
    marks = entries // river.WAS_DRAWN & 0xF
    groups["discard"] = _Group(
        entries != 0, river.seat(entries), tiles, marks, river.number(entries)
    )
    groups["offer"] = _Group(offer != NO_TILE, table.turn, offer, table.offer_from)
    return groups


def _melds(table: Table, seats: Array, kinds: Array) -> dict[str, _Group]:
    shown, owners = row(table.melds, seats), seats[:, None]
    chows, alike, reds = (
        packed.unpack(x, len(kinds)) for x in (shown.chows, shown.alike, shown.reds)
    )
    return {
        "chow": _Group(chows > 0, owners, kinds, chows),
        **{name: _Group(alike == digit, owners, kinds) for name, digit in _ALIKE.items()},
        "melded_red": _Group(reds > 0, owners, kinds + RED),
    }
