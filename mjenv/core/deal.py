"""Starting a match and dealing its hands."""

from dataclasses import replace
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from mjenv._arrays import i32, iota, padded, row, u32
from mjenv._ops import rarely, short_loop
from mjenv._ops.masks import when
from mjenv._ops.threefry import key_words, random_words
from mjenv._tracing import varying_as
from mjenv.core import bonus, opening, turn, wall
from mjenv.core.actions import NO_ACTION
from mjenv.core.rules import Rules
from mjenv.core.table import (
    ABSENT,
    FROM_BONUS,
    FROM_DISCARD,
    NOBODY,
    REPLACE,
    TURN,
    UNFINISHED,
    Match,
    Result,
    Source,
    Table,
    Value,
)
from mjenv.hand.melds import Melds
from mjenv.tiles.kinds import NO_TILE


def no_values(rules: Rules) -> Value:
    seats = rules.flow.seats
    points = jnp.zeros(seats, jnp.int32)
    patterns = jnp.zeros((seats, rules.patterns.num_words), jnp.uint32)
    return Value(points, patterns, jnp.zeros(seats, jnp.float32), points)


def new_match(rules: Rules, key: Any) -> Match:
    """A match with a random first dealer. Old-style and typed keys give the same one."""
    seats = rules.flow.seats
    points = jnp.zeros(seats, jnp.int32)
    no_result = Result(i32(0), i32(UNFINISHED), points != 0, i32(NOBODY), no_values(rules), points)
    return Match(
        key=key_words(key),
        hand_number=i32(0),
        dealer_rotations=i32(0),
        dealer=i32(NOBODY),
        scores=points + rules.flow.starting_points,
        is_over=jnp.bool_(False),
        packed_result=no_result.pack(),
    )


def deal(rules: Rules, match: Match, ledger: Any) -> Table:
    """Deal hand `match.hand_number`. The first hand also draws lots for the dealer."""
    tiles, random_seat = shuffle(rules, match, ledger)
    match = when(match.dealer == NOBODY, rules.first_deal(match, random_seat), match)
    return deal_wall(rules, match, ledger, tiles, can_win=not rules.flow.automatic_wins)


def shuffle(rules: Rules, match: Match, ledger: Any) -> tuple[Array, Array]:
    """The hand's wall and a random seat. They depend on the hand's number and the key alone."""
    flow = rules.flow

    def attempt(carry: tuple[Array, Array, Array, Array]) -> tuple[Array, Array, Array, Array]:
        number = carry[0]
        words = random_words(match.key, u32(match.hand_number), number, len(flow.tiles.tiles) + 1)
        tiles, is_good = wall.shuffle(flow.tiles, words)
        if flow.automatic_wins:
            is_good &= deal_wall(rules, replace(match, dealer=i32(0)), ledger, tiles).phase == TURN
        return number + 1, tiles, i32(words[-1] % flow.seats), is_good

    start = u32(0), jnp.zeros(len(flow.tiles.tiles), jnp.uint8), i32(0), jnp.bool_(False)
    start = varying_as(match.key[0] == 0, start)
    attempts = 3 if flow.automatic_wins else 1
    _, tiles, random_seat, _ = short_loop(
        lambda carry: ~carry[-1], attempt, start, usually=attempts
    )
    return tiles, random_seat


def deal_wall(rules: Rules, match: Match, ledger: Any, tiles: Array, can_win: bool = True) -> Table:
    """Deal `tiles` a whole hand at a time from the dealer on, then the dealer's first draw."""
    flow = rules.flow
    table = empty_table(rules, match, ledger, tiles)
    blocks = i32(tiles[: flow.dealt]).reshape(flow.seats, -1)
    places = table.places_after(match.dealer, iota(flow.seats))

    def by_seat(each_tile: Array) -> Array:
        by_place = each_tile.sum(1, dtype=jnp.uint32)
        return row(by_place, places)

    hands, reds = map(by_seat, wall.split_reds(flow, blocks))
    table = replace(table, hands=hands, reds=reds)
    if not flow.bonus_before_first_draw:  # Otherwise the opening ends with that draw.
        table = wall.take(flow, table, from_end=jnp.bool_(False))
        table = wall.give(flow, table, match.dealer, *wall.split_reds(flow, table.drawn))
    if flow.tiles.bonus:
        dealt = by_seat(bonus.as_bit(blocks)) | (places == 0) * bonus.as_bit(table.drawn)
        table = opening.replace_dealt(rules, table, dealt)
    return _begin_play(rules, table, can_win)


def resume_opening(rules: Rules, table: Table) -> Table:
    """Finishes a deal that stopped to offer a win with bonus tiles, if that has been declined."""

    def resume(table: Table) -> Table:
        return _begin_play(rules, opening.resume(rules, table), can_win=True)

    is_declined = (table.phase == REPLACE) & (table.offer_from == FROM_BONUS)
    is_opening = (table.num_discards == 0) & ~jnp.any(table.melds.alike)
    return rarely(resume, is_declined & is_opening, table, one_in=opening.HARDLY_EVER)


def _begin_play(rules: Rules, table: Table, can_win: bool) -> Table:
    flow = rules.flow
    is_dealer = table.places_after(table.match.dealer, table.seats) == 0
    before_draw = table.hands - is_dealer[:, None] * wall.split_reds(flow, table.drawn)[0]
    table = replace(table, waits=flow.shapes.waits(before_draw))
    return turn.look_at_draw(rules, table, table.phase == TURN, Source.DEAL) if can_win else table


def empty_table(rules: Rules, match: Match, ledger: Any, tiles: Array) -> Table:
    flow = rules.flow
    no_tiles = jnp.zeros((flow.seats, flow.tiles.num_suits), jnp.uint32)
    # The barrier stops XLA from folding the rivers' planes for every table, which compiles slowly.
    rivers = lax.optimization_barrier(jnp.zeros(padded(4 * flow.tiles.num_kinds), jnp.uint16))
    return Table(
        match=match,
        ledger=ledger,
        wall=tiles,
        draws=i32(0),
        replacements=i32(0),
        draws_by_seat=jnp.zeros(flow.seats, jnp.int32) if flow.private_walls else ABSENT,
        hands=no_tiles,
        reds=no_tiles,
        waits=no_tiles,
        melds=Melds.none(no_tiles.shape) if flow.allows_melds else ABSENT,
        bonus=jnp.zeros(flow.seats, jnp.uint32) if flow.tiles.bonus else ABSENT,
        extracted=ABSENT if flow.extractable_kind is None else jnp.zeros(flow.seats, jnp.int32),
        rivers=rivers,
        discarded=no_tiles,
        num_discards=i32(0),
        phase=i32(TURN),
        turn=match.dealer,
        drawn=i32(NO_TILE),
        is_replacement=jnp.bool_(False),
        can_self_draw=jnp.bool_(False),
        banned=no_tiles[0],
        offer=i32(NO_TILE),
        offer_from=i32(FROM_DISCARD),
        claims=jnp.zeros(flow.seats, jnp.uint32),
        claim=i32(NO_ACTION),
        claimant=i32(0),
        winners=jnp.zeros(flow.seats, bool),
        ending=i32(UNFINISHED),
    )
