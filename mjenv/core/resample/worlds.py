"""A world that one seat cannot tell from the table: new hands, a new wall, and what follows."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from mjenv._arrays import any_of, i32, iota, row, stack, sum_of, u32
from mjenv._ops import once, rarely
from mjenv._ops.masks import when
from mjenv._tracing import varying_as, while_loop
from mjenv.core import claims, turn, wall
from mjenv.core.actions import NO_ACTION, Move
from mjenv.core.flow import Flow
from mjenv.core.resample import chance, ready, unseen
from mjenv.core.resample.unseen import Box
from mjenv.core.rules import Rules
from mjenv.core.step import legal_actions, to_act
from mjenv.core.table import CLAIMS, ENDED, FROM_BONUS, NOBODY, TURN, Source, Table
from mjenv.hand import packed
from mjenv.tiles.kinds import FIRST_BONUS, NO_TILE, RANKS, is_red

_KONGS, _READY, _COPIES, _HANDS, _WALL, _LATER_WALLS, _ATTEMPT = range(7)  # streams of a key
_ATTEMPTS_WITH_BELIEFS = 64
_LEAST_WEIGHT = 1e-30  # A hand takes a tile of no weight only if there is no other.


class Beliefs(NamedTuple):
    """What the user takes the other hands to be like."""

    tenpai: Array | None  # bool[seat]
    weights: Array | None  # float32[seat, kind]


def resample(rules: Rules, table: Table, seat: Array, beliefs: Beliefs, key: Array) -> Table:
    """Takes a uint32[2] `key`. A hand that has ended shows its tiles, so they stay."""
    redeal = partial(_until_playable, rules)
    table = rarely(redeal, table.phase < ENDED, table, seat, beliefs, key, one_in=1)
    return replace(table, match=replace(table.match, key=chance.subkey(key, _LATER_WALLS)))


def _without_blanks(flow: Flow, table: Table) -> Table:
    """Gives the unknown hands of a table that a bot follows their sizes, in any tiles."""
    if not flow.allows_melds:
        return table
    sizes = flow.shapes.hand_size - 3 * table.melds.count
    fillers = packed.pack(iota(flow.tiles.num_kinds) < sizes[:, None])
    return replace(table, hands=jnp.where(any_of(table.hands)[:, None], table.hands, fillers))


def _until_playable(rules: Rules, table: Table, seat: Array, beliefs: Beliefs, key: Array) -> Table:
    """Deals again if a new hand leaves only banned discards, or has won by itself."""
    table = _without_blanks(rules.flow, table)

    def attempt(carry: tuple[Array, Table, Array]) -> tuple[Array, Table, Array]:
        number = carry[0]
        # Beliefs may allow no such world, but without them there is always one.
        held = jax.tree.map(lambda x: x * (number < _ATTEMPTS_WITH_BELIEFS), beliefs)
        world = _redeal(rules, table, seat, held, chance.subkey(key, _ATTEMPT, number))
        world = _reconsider(rules, world, seat)
        may_move = (to_act(table) == seat) | any_of(legal_actions(rules, world))
        return number + 1, world, (world.phase == table.phase) & may_move

    start = i32(0), table, jnp.bool_(False)
    return while_loop(lambda carry: ~carry[2], attempt, start, table.wall[0] == key[0])[1]


def _redeal(rules: Rules, table: Table, seat: Array, beliefs: Beliefs, key: Array) -> Table:
    flow, is_new = rules.flow, table.seats != seat
    if flow.hides_concealed_kongs:
        table = unseen.with_other_kongs(rules, table, seat, chance.subkey(key, _KONGS))
    box, weights = unseen.box_as_seen_by(rules, table, seat), _scaled(beliefs.weights)
    owners, lacking = jnp.full_like(box.tiles, NOBODY), packed.total(table.hands) * is_new
    if rules.traits.tenpai_declaration or beliefs.tenpai is not None:
        declared = rules.known_tenpai(table) & is_new
        wanted = declared if beliefs.tenpai is None else declared | beliefs.tenpai & is_new
        request = ready.Request(declared, wanted, box.unseen, weights)
        context = table, box, request, key
        owners, lacking = rarely(
            partial(_deal_ready, rules), any_of(wanted), (owners, lacking), *context, one_in=16
        )
    is_free = box.is_unseen & (owners == NOBODY) & (unseen.kinds_in_box(flow) < FIRST_BONUS)
    deal = _deal_evenly if weights is None else partial(_deal_in_turn, flow, weights)
    takers, order = deal(is_free, once(lacking), chance.subkey(key, _HANDS))
    owners = once(jnp.where(is_free, takers, owners))
    drawn = chance.long_max((box.tiles | order + 1 << 8) * (takers == table.turn)) & 0xFF
    is_held = owners == table.seats[:, None]
    hands, reds = _packed(flow, is_held), _packed(flow, is_held & is_red(box.tiles))
    table = replace(
        table,
        wall=_new_wall(rules, table, box, owners, chance.subkey(key, _WALL)),
        hands=jnp.where(is_new[:, None], hands, table.hands),
        reds=jnp.where(is_new[:, None], reds, table.reds),
        drawn=jnp.where((table.turn != seat) & (table.drawn != NO_TILE), drawn, table.drawn),
    )
    drawn_tile = (table.seats == table.turn)[:, None] * wall.split_reds(flow, table.drawn)[0]
    waits = jnp.where(is_new[:, None], flow.shapes.waits(table.hands - drawn_tile), table.waits)
    return rules.after_resample(replace(table, waits=waits), is_new)


def _scaled(weights: Array | None) -> Array | None:
    """Makes each seat's largest weight 1. Weights that are all zero count as equal."""
    if weights is None:
        return None
    largest = weights.max(-1, keepdims=True)
    return jnp.where(largest > 0, weights / largest, 1)


def _deal_ready(
    rules: Rules,
    dealt: tuple[Array, Array],
    table: Table,
    box: Box,
    request: ready.Request,
    key: Array,
) -> tuple[Array, Array]:
    """Deals the hands in tenpai. Returns each tile's owner, and how many each seat still lacks."""
    hands = ready.build(rules, table, request, chance.subkey(key, _READY))
    owners = _owners_of(rules.flow, box, hands, chance.subkey(key, _COPIES))
    return owners, dealt[1] - packed.total(hands)


def _owners_of(flow: Flow, box: Box, hands: Array, key: Array) -> Array:
    """Finds the tiles of packed `hands` in the box. Which copies they get decides the red ones."""
    kinds, size = unseen.kinds_in_box(flow), 4 * len(flow.tiles.in_game)
    copy = iota(len(kinds)) % 4
    if flow.tiles.reds:
        by_kind = (x[:size].reshape(-1, 4) for x in (~box.is_unseen, chance.words(key, size)))
        shuffled = jax.vmap(chance.ranks)(*by_kind)
        copy = jnp.concatenate([shuffled.ravel(), copy[size:]])
    owners, taken = jnp.full_like(copy, NOBODY), i32(0)
    for seat, hand in enumerate(hands):
        owners, taken = (
            jnp.where(copy >= taken, seat, owners),
            taken + packed.counts_of(hand, kinds),
        )
    return jnp.where(copy < taken, owners, NOBODY)


def _deal_evenly(is_free: Array, lacking: Array, key: Array) -> tuple[Array, Array]:
    """Deals each seat what it is `lacking`. Returns each tile's taker, and the order of dealing."""
    order = chance.ranks(~is_free, chance.words(key, len(is_free)))
    takers = sum(i32(first <= order) for first in chance.sums_before(lacking)) - 1
    return once(jnp.where(order < sum_of(lacking), takers, NOBODY)), order


def _deal_in_turn(
    flow: Flow, weights: Array, is_free: Array, lacking: Array, key: Array
) -> tuple[Array, Array]:
    """Does the same a tile at a time round the table, each in proportion to its taker's weight."""
    kinds = unseen.kinds_in_box(flow).clip(max=flow.tiles.num_kinds - 1)
    odds, turns = weights.clip(_LEAST_WEIGHT)[:, kinds], flow.seats * (flow.shapes.hand_size + 1)
    fractions, nobody = chance.fractions(key, turns), jnp.full(len(kinds), NOBODY, jnp.int32)

    def take(number: Array, dealt: tuple[Array, Array]) -> tuple[Array, Array]:
        (takers, order), (lap, seat) = dealt, jnp.divmod(number, flow.seats)
        tile = chance.choose(
            row(odds, seat) * (is_free & (takers == NOBODY)), row(fractions, number)
        )
        is_taken = (iota(len(kinds)) == tile) & (lap < row(lacking, seat))
        return jnp.where(is_taken, seat, takers), jnp.where(is_taken, lap, order)

    return lax.fori_loop(i32(0), i32(turns), take, varying_as(fractions[0] == 0, (nobody, nobody)))


def _packed(flow: Flow, is_held: Array) -> Array:
    """Packs the tiles of the box that bool[seat, tile] `is_held` marks, as uint32[seat, suit]."""
    kinds = np.array(flow.tiles.in_game)
    copies = once(sum_of(is_held[:, : 4 * len(kinds)].reshape(flow.seats, -1, 4)))
    digits = u32(copies) << u32(packed.DIGIT * (kinds % RANKS))
    ends = np.searchsorted(kinds, RANKS * np.arange(1, flow.tiles.num_suits))
    return once(stack([x.sum(-1, dtype=jnp.uint32) for x in jnp.split(digits, ends, -1)]))


def _new_wall(rules: Rules, table: Table, box: Box, owners: Array, key: Array) -> Array:
    """Shuffles the tiles that nobody holds. Those that have left lie in the box's order."""
    is_face_up = any_of(iota(len(table.wall))[:, None] == rules.face_up(table))
    places = chance.ranks(i32(wall.has_left(rules.flow, table)) + 2 * is_face_up)
    is_to_come = box.is_unseen & (owners == NOBODY)
    order = chance.ranks(
        i32(~is_to_come) + box.is_face_up, chance.words(key, len(owners)) * is_to_come
    )
    return jnp.where(is_face_up, table.wall, chance.at_ranks(box.tiles, order, places))


def _reconsider(rules: Rules, table: Table, seat: Array) -> Table:
    """Works out again what the others may do. Those who have answered are taken to have passed."""
    has_drawn = (table.phase == TURN) & (table.drawn != NO_TILE)
    table = replace(table, can_self_draw=table.can_self_draw & has_drawn & (table.turn == seat))
    looked = turn.look_at_draw(rules, table, has_drawn & (table.turn != seat), Source.WALL)
    if rules.flow.automatic_wins:
        return looked
    is_asking, is_own = table.phase == CLAIMS, table.seats == seat
    order = table.places_after(table.turn, table.seats)
    asked = row(order, to_act(table))
    open_to = claims.ask(rules, table, is_asking).claims * (order >= asked)
    open_to |= rules.flow.actions.pack_named({"pass": order == asked})
    if rules.flow.bonus_win_at:  # That win needs no hand.
        open_to = jnp.where(table.offer_from == FROM_BONUS, table.claims, open_to)
    # A chow that another seat has had the chance to outbid is gone, whether it did or not.
    may_be_outbid = Move(rules.flow.actions, table.claim).is_chow & (asked > 2)
    own_claim = is_asking & (table.claimant == seat) & ~may_be_outbid
    table = replace(
        table,
        can_self_draw=looked.can_self_draw,
        claim=jnp.where(own_claim, table.claim, NO_ACTION),
        claimant=seat * (own_claim & (table.claim != NO_ACTION)),
    )
    answering = replace(
        table, claims=jnp.where(is_own, table.claims, open_to), winners=table.winners & is_own
    )
    return when(is_asking, answering, table)
