"""Dealing again all that one seat cannot see.

Nothing here reads which hidden tile is where, so the result tells that seat nothing new. The one
exception is a hand that must stay in tenpai, when no such hand turns up in many attempts.
"""

from dataclasses import replace

import jax
import jax.numpy as jnp
from jax import Array, lax

from mjenv._xla.arrays import any_of, i32, iota, row, sum_of, u32, when
from mjenv.core import claims, turn, wall
from mjenv.core.actions import NO_ACTION
from mjenv.core.flow import Flow
from mjenv.core.rules import Rules
from mjenv.core.step import legal_actions, to_act
from mjenv.core.table import (
    CLAIMS,
    ENDED,
    FROM_BONUS,
    FROM_CONCEALED_KONG,
    NOBODY,
    TURN,
    Source,
    Table,
)
from mjenv.hand import packed
from mjenv.hand.melds import CONCEALED_KONG
from mjenv.tiles.kinds import FIRST_BONUS, NO_TILE, RANKS, RED, kind_of

_TENPAI_ATTEMPTS = 64
_WALL = -2  # as an owner of tiles, beside the seats and NOBODY


def resample(rules: Rules, table: Table, seat: Array, key: Array) -> Table:
    def attempt(carry: tuple[Array, Table, Array]) -> tuple[Array, Table, Array]:
        number = carry[0]
        keeps_tenpai = number >= _TENPAI_ATTEMPTS
        dealt, is_tenpai = _redeal(
            rules, table, seat, jax.random.fold_in(key, number), keeps_tenpai
        )
        dealt = _reconsider(rules, dealt, seat)
        # A new hand could leave only banned discards, or have won by itself.
        is_sound = is_tenpai & (dealt.phase == table.phase) & any_of(legal_actions(rules, dealt))
        return number + 1, dealt, is_sound

    start = i32(0), table, table.phase >= ENDED
    table = lax.while_loop(lambda carry: ~carry[-1], attempt, start)[1]
    later_walls = jax.random.bits(jax.random.fold_in(key, 2**31 - 1), (2,), jnp.uint32)
    return replace(table, match=replace(table.match, key=later_walls))


def _redeal(
    rules: Rules, table: Table, seat: Array, key: Array, keeps_tenpai: Array
) -> tuple[Table, Array]:
    """New hands and a new wall, and whether the hands that must be in tenpai are."""
    flow, keys = rules.flow, jax.random.split(key, 3 + table.num_seats)
    must_be_tenpai = rules.known_tenpai(table)
    is_new = (table.seats != seat) & ~(must_be_tenpai & keeps_tenpai)
    places, has_left = iota(len(table.wall)), wall.has_left(flow, table)
    is_hidden = ~has_left & ~any_of(places[:, None] == rules.face_up(table))

    box = jnp.sort(i32(table.wall))
    unseen = _count(box, table.wall, is_hidden) + _held(table, box, is_new)
    if flow.hides_concealed_kongs:
        table, unseen = _other_kongs(table, is_new, box, unseen, jax.random.fold_in(keys[0], 1))
    owners = jnp.where(_among_first(box, unseen), _WALL, NOBODY)
    tiles, owners = _shuffled(keys[0], box, owners)
    sizes, is_tenpai = packed.total(table.hands) * is_new, jnp.bool_(True)
    for other in range(table.num_seats if rules.traits.tenpai_declaration else 0):
        free = _pack(flow, tiles, owners == _WALL)[0]
        wanted, is_found = _tenpai_hand(flow, table, other, free, keys[3 + other])
        is_wanted = must_be_tenpai[other] & is_new[other]
        kinds = jnp.where(owners == _WALL, kind_of(tiles), NO_TILE)
        is_taken = _among_first(kinds, packed.counts_of(wanted, kinds)) & is_wanted
        owners, is_tenpai = jnp.where(is_taken, other, owners), is_tenpai & (is_found | ~is_wanted)

    # Taking the first tiles that suit leaves the rest out of true, hence each new shuffle.
    tiles, owners = _shuffled(keys[1], tiles, owners)
    can_be_held = (owners == _WALL) & (kind_of(tiles) < FIRST_BONUS)
    shortfall = sizes - sum_of(owners == table.seats[:, None])
    takers = sum_of(jnp.cumsum(can_be_held)[:, None] > jnp.cumsum(shortfall))
    is_dealt = can_be_held & (takers < table.num_seats)
    owners = jnp.where(is_dealt, takers, owners)
    drawn = tiles[jnp.argmax(is_dealt & (owners == table.turn))]
    hands, reds = jax.vmap(lambda owner: _pack(flow, tiles, owners == owner))(table.seats)

    tiles, owners = _shuffled(keys[2], tiles, owners)
    to_come = tiles[jnp.argsort(owners != _WALL)]
    new_wall = jnp.where(is_hidden, _deal_to(is_hidden, to_come), table.wall)
    gone = box[jnp.argsort(_among_first(box, _count(box, new_wall, ~has_left)))]
    table = replace(
        table,
        wall=jnp.where(has_left, _deal_to(has_left, gone), new_wall).astype(jnp.uint8),
        hands=jnp.where(is_new[:, None], hands, table.hands),
        reds=jnp.where(is_new[:, None], reds, table.reds),
        drawn=jnp.where(row(is_new, table.turn) & (table.drawn != NO_TILE), drawn, table.drawn),
    )
    drawn_tile = (table.seats == table.turn)[:, None] * wall.split_reds(flow, table.drawn)[0]
    waits = jnp.where(is_new[:, None], flow.shapes.waits(table.hands - drawn_tile), table.waits)
    return rules.after_resample(replace(table, waits=waits), is_new), is_tenpai


def _other_kongs(
    table: Table, seats: Array, box: Array, unseen: Array, key: Array
) -> tuple[Table, Array]:
    """Gives the concealed kongs of bool[seat] `seats` any kinds of which all four are unseen.

    `unseen` counts, for each tile of the box, its like outside those kongs. It is kept so.
    """
    old = table.melds.concealed_kongs * seats[:, None]
    unseen += 4 * packed.counts_of(old.sum(0, dtype=jnp.uint32), box)
    can_be = _among_first(box, i32(unseen == 4))
    kinds = jnp.where(can_be, box, NO_TILE)[jax.random.permutation(key, len(box))]
    owners = sum_of(jnp.cumsum(kinds != NO_TILE)[:, None] > jnp.cumsum(packed.size(old)))
    is_theirs = owners == table.seats[:, None]
    new = packed.one(jnp.where(is_theirs, kinds, NO_TILE), 4).sum(1, dtype=jnp.uint32)
    table = replace(
        table,
        melds=replace(table.melds, alike=table.melds.alike + CONCEALED_KONG * (new - old)),
        offer=jnp.where(table.offer_from == FROM_CONCEALED_KONG, NO_TILE, table.offer),
    )
    return table, unseen - 4 * packed.counts_of(new.sum(0, dtype=jnp.uint32), box)


def _count(box: Array, tiles: Array, counted: Array) -> Array:
    """Counts, for each tile of the box, its like among the `counted` ones of `tiles`."""
    return sum_of((box[:, None] == tiles) & counted)


def _held(table: Table, box: Array, seats: Array) -> Array:
    """Counts, for each tile of the box, its like in the hands of bool[seat] `seats`."""
    hands, reds = (packed.counts_of(each, kind_of(box)) for each in (table.hands, table.reds))
    return sum_of((jnp.where(box >= RED, reds, hands - reds) * seats[:, None]).T)


def _among_first(values: Array, counts: Array) -> Array:
    """Whether fewer than its entry of `counts` equal values come before each."""
    places = iota(len(values))
    return sum_of((values[:, None] == values) & (places < places[:, None])) < counts


def _shuffled(key: Array, tiles: Array, owners: Array) -> tuple[Array, Array]:
    order = jax.random.permutation(key, iota(len(tiles)))
    return tiles[order], owners[order]


def _deal_to(places: Array, tiles: Array) -> Array:
    return tiles[jnp.maximum(jnp.cumsum(places) - 1, 0)]


def _pack(flow: Flow, tiles: Array, chosen: Array) -> tuple[Array, Array]:
    counts, reds = wall.split_reds(flow, jnp.where(chosen, tiles, NO_TILE))
    return counts.sum(0, dtype=jnp.uint32), reds.sum(0, dtype=jnp.uint32)


def _tenpai_hand(
    flow: Flow, table: Table, seat: int, free: Array, key: Array
) -> tuple[Array, Array]:
    """Sets and a pair from the packed tiles `free`, less one tile; and whether there were enough.

    Each group is as likely as the number of ways to draw it.
    """
    kinds, num_suits = iota(flow.tiles.num_kinds), flow.tiles.num_suits
    tiles, keys = packed.one(kinds, num_suits), jax.random.split(key, flow.shapes.sets + 2)
    starts_run = (kinds % RANKS < RANKS - 2) & (kinds < RANKS * (num_suits - 1))
    sets_wanted = flow.shapes.sets - table.melds.count[seat]

    def choose(key: Array, ways: Array) -> Array:
        return jax.random.categorical(key, jnp.log(ways.astype(jnp.float32)))

    def add_group(carry: tuple[Array, Array], index: Array) -> tuple[tuple[Array, Array], None]:
        hand, is_found = carry
        copies, is_pair = packed.unpack(free - hand, len(kinds)), index == 0
        pairs = copies * (copies - 1) // 2
        runs = copies * jnp.roll(copies, -1) * jnp.roll(copies, -2) * starts_run * ~is_pair
        ways = jnp.concatenate([jnp.where(is_pair, pairs, pairs * (copies - 2) // 3), runs])
        groups = jnp.concatenate([tiles * u32(3 - is_pair), tiles * packed.RUN])
        is_wanted, is_possible = index <= sets_wanted, any_of(ways)
        hand += groups[choose(keys[index], ways)] * (is_wanted & is_possible)
        return (hand, is_found & (is_possible | ~is_wanted)), None

    start = jnp.zeros_like(free), jnp.bool_(True)
    (hand, is_found), _ = lax.scan(add_group, start, iota(flow.shapes.sets + 1))
    # Players seldom wait on a kind that they have thrown.
    is_thrown = packed.unpack(table.discarded[seat], len(kinds)) > 0
    wait = choose(keys[-1], packed.unpack(hand, len(kinds)) * jnp.where(is_thrown, 1, 100))
    return (hand - tiles[wait]) * is_found, is_found


def _reconsider(rules: Rules, table: Table, seat: Array) -> Table:
    """Work out again what the others may do. Those who have answered are taken to have passed."""
    has_drawn = (table.phase == TURN) & (table.turn != seat) & (table.drawn != NO_TILE)
    table = replace(table, can_self_draw=table.can_self_draw & (table.turn == seat))
    looked = turn.look_at_draw(rules, table, has_drawn, Source.WALL)
    if rules.flow.automatic_wins:
        return looked
    is_asking, is_own = table.phase == CLAIMS, table.seats == seat
    order = table.places_after(table.turn, table.seats)
    asked = row(order, to_act(table))
    open_to = claims.ask(rules, table, is_asking).claims * (order >= asked)
    open_to |= rules.flow.actions.pack_named({"pass": order == asked})
    if rules.flow.bonus_win_at:  # That win needs no hand.
        open_to = jnp.where(table.offer_from == FROM_BONUS, table.claims, open_to)
    own_claim = is_asking & (table.claimant == seat)
    table = replace(
        table,
        can_self_draw=looked.can_self_draw,
        claim=jnp.where(own_claim, table.claim, NO_ACTION),
        claimant=seat * own_claim,
    )
    answering = replace(
        table, claims=jnp.where(is_own, table.claims, open_to), winners=table.winners & is_own
    )
    return when(is_asking, answering, table)
