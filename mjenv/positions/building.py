"""`position`: a state from what one player can see."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from mjenv._devices.trace_cache import cached_trace
from mjenv._tracing import usual_promotion
from mjenv._util.validation import InputError, require
from mjenv.core import claims, deal, seating, wall
from mjenv.core.rules import Rules
from mjenv.core.table import CLAIMS, TURN, HostTable, Match, Source, Table
from mjenv.core.turn import look_at_draw
from mjenv.env import checks, episode, internals
from mjenv.env.env import Env
from mjenv.env.state import State
from mjenv.positions import laying, order, typed
from mjenv.positions.order import Turn
from mjenv.positions.typed import ByPlayer, TypedSeat, is_bonus
from mjenv.tiles import notation
from mjenv.tiles.kinds import EAST, NO_TILE, NORTH, RANKS, RED


def position(
    env: Env,
    hand: str,
    *,
    melds: ByPlayer | None = None,
    rivers: ByPlayer | None = None,
    indicators: str = "",
    scores: Sequence[int] | None = None,
    riichi: Iterable[int] = (),
    dealer: int = 0,
    passes: int = 0,
    turn: int = 1,
    key: Array | None = None,
    **situation: Any,
) -> State:
    """Builds a playable state from what one player sees. All else is dealt from a key.

    That player is number 0, and the others follow in turn order.
    docs/inspect/positions.md tells more.

    Args:
        env: The game.
        hand: The player's tiles. With a full hand it is their turn, and the last tile is the drawn
            one. With one fewer they may claim the latest discard.
        melds: A text for each player, in a list or a dict, such as `555z 123m (1111p)`.
        rivers: Likewise, such as `1z 9m 3p*`. One that is not given is dealt from the key.
        indicators: The tiles that are turned up.
        scores: Each player's points, as they now stand.
        riichi: The players in riichi. Unless a `*` marks another, it was with their latest discard.
        dealer: The player who deals.
        passes: How often the deal has moved on.
        turn: Which of its turns player 0 is at, if its river is not given.
        key: A JAX key for all that the player cannot see.
        **situation: What else the hand began with, as for `Env.init_from`, such as `honba`.

    Returns:
        A `State` in which that player is to act.

    Raises:
        ValueError: For a position that cannot be, naming what is wrong.

    Example:
        >>> env = mjenv.make("riichi")
        >>> state = mjenv.position(env, "123m456p789s23m11z 7z", indicators="4z", turn=5)
        >>> bool(state.legal_action_mask[env.action_names.index("riichi")])
        True
    """
    key = jax.random.PRNGKey(0) if key is None else key
    checks.one_key(key, "position")
    given = hand, melds, rivers, indicators, scores, riichi, dealer, passes, turn
    return dealt(env, laid_out(env, key, *given, **situation), key)


def laid_out(
    env: Env,
    key: Array,
    hand: str,
    melds: ByPlayer | None,
    rivers: ByPlayer | None,
    indicators: str,
    scores: Sequence[int] | None,
    riichi: Iterable[int],
    dealer: int,
    passes: int,
    turn: int,
    /,
    **situation: Any,
) -> State:
    """Builds a position whose hidden hands may not yet agree with what is known of them."""
    rules = internals.rules_of(env)
    flow, rng = rules.flow, np.random.default_rng(np.asarray(jax.random.key_data(key)))
    start, ledger = internals.situation(
        env, key, dealer=dealer, scores=scores, passes=passes, **situation
    )
    most = rules.traits.longest_match or rules.traits.match_length
    require(passes < most, f"the deal moves on at most {most - 1} times in a match, not {passes}")
    own, sides = typed.read(flow, hand, melds, rivers)
    is_own_turn, declared = _check_sizes(rules, own, sides), _declared(rules, sides, riichi)
    require(0 < turn <= flow.num_draws, f"turn must be from 1 to {flow.num_draws}, not {turn}")
    least = [max(int(seat in declared), (turn - 1) * (seat == 0)) for seat in range(flow.seats)]
    turns = _marked(order.find(sides, least, int(dealer), is_own_turn), declared)
    turned = notation.parse(indicators, flow.tiles)
    require(not any(map(is_bonus, turned)), "a bonus tile is no indicator")

    shown = [*own, *turned, *(x.thrown.tile for x in turns if x.is_listed and not x.meld)]
    for side in sides:
        shown += [*side.set_aside, *(tile for meld in side.melds for tile in meld.tiles)]
    stock = _Stock(rng.permutation(typed.unseen(flow, shown)).tolist())
    table = jax.tree.map(np.array, _empty_table(rules, start, ledger))
    _lay_out(rules, table, own, sides, turns, stock, is_own_turn)
    table = rules.at_position(table)
    if scores is not None:
        table.match.scores[...] = start.scores
    laying.lay_wall(flow, table, _indicators(rules, table, turned, stock), stock.tiles)
    state = _ready(rules, table)
    has_choice = np.any(np.asarray(state.legal_action_mask))
    require(has_choice, "player 0 has nothing to decide: it cannot claim that tile")
    return state


@partial(jax.jit, static_argnums=0)
@usual_promotion()
def _empty_table(rules: Rules, start: Match, ledger: Any) -> Table:
    return deal.empty_table(rules, start, ledger, jnp.zeros(len(rules.flow.tiles.tiles), jnp.uint8))


class _Stock:
    """The unseen tiles, shuffled."""

    def __init__(self, tiles: list[int]) -> None:
        self.tiles = tiles

    def take(self, count: int, avoid: Sequence[int] = ()) -> list[int]:
        """Takes playing tiles, if it can of kinds that have no bearing on those to `avoid`."""

        def is_near(tile: int) -> bool:
            kind = tile % RED
            return any(
                x % RED // RANKS == kind // RANKS and abs(x % RED - kind) <= 2 for x in avoid
            )

        taken = sorted((tile for tile in self.tiles if not is_bonus(tile)), key=is_near)[:count]
        require(len(taken) == count, "too few tiles are left for the other hands")
        for tile in taken:
            self.tiles.remove(tile)
        return taken


def _check_sizes(rules: Rules, own: list[int], sides: list[TypedSeat]) -> bool:
    """Returns whether the hand is full."""
    shapes = rules.flow.shapes
    for seat, side in enumerate(sides):
        too_many = f"player {seat} has {len(side.melds)} melds, but a hand has {shapes.sets} sets"
        require(len(side.melds) <= shapes.sets, too_many)
    size, waiting = len(own) + 3 * len(sides[0].melds), shapes.hand_size
    wanted = f"{waiting + 1} tiles on its turn, or {waiting} for a claim (a meld counts 3)"
    require(size in (waiting, waiting + 1), f"a hand has {wanted}, not {size}")
    return size > waiting


def _declared(rules: Rules, sides: list[TypedSeat], riichi: Iterable[int]) -> set[int]:
    seats, name = (
        {int(checks.player(x, len(sides))) for x in riichi},
        rules.traits.tenpai_declaration,
    )
    for seat, side in enumerate(sides):
        marks = sum(thrown.is_marked for thrown in side.river or ())
        require(marks <= 1, f"player {seat} has {marks} discards that are marked with *")
        seats |= {seat} if marks else set()
    for seat in seats:
        require(name, f"{rules.id} has no riichi")
        is_closed = not any(meld.is_open for meld in sides[seat].melds)
        may_declare = is_closed or rules.traits.declares_with_melds
        require(may_declare, f"player {seat} has declared {name}, which needs a closed hand")
        require(sides[seat].river != [], f"player {seat} has declared {name}, but has no discard")
    return seats


def _marked(turns: list[Turn], declared: set[int]) -> list[Turn]:
    """Marks the latest discard of each seat that has declared without saying when."""
    unmarked = declared - {each.seat for each in turns if each.thrown.is_marked}
    latest = {each.seat: place for place, each in enumerate(turns) if each.seat in unmarked}
    return [
        each._replace(thrown=each.thrown._replace(is_marked=True)) if n in latest.values() else each
        for n, each in enumerate(turns)
    ]


def _lay_out(
    rules: Rules,
    table: HostTable,
    own: list[int],
    sides: list[TypedSeat],
    turns: list[Turn],
    stock: _Stock,
    is_own_turn: bool,
) -> None:
    flow = rules.flow
    laying.lay_hand(flow, table, 0, own)
    laying.count_draws(flow, table, sides, turns, is_own_turn)
    unknown = [place for place, each in enumerate(turns) if each.thrown.tile == NO_TILE]
    # A first lap of one wind would have ended the hand.
    winds = [x.thrown.tile for x in turns[: flow.seats] if EAST <= x.thrown.tile <= NORTH]
    for place, tile in zip(unknown, stock.take(len(unknown), avoid=own + winds), strict=True):
        turns[place] = turns[place]._replace(thrown=turns[place].thrown._replace(tile=tile))
    laying.set_decision(flow, table, turns, own[-1] if is_own_turn else None)
    laying.lay_rivers(flow, table, turns)
    for seat, side in enumerate(sides):
        laying.lay_side(flow, table, seat, side)
        if seat:
            size = flow.shapes.hand_size - 3 * len(side.melds)
            laying.lay_hand(flow, table, seat, stock.take(size))


def _indicators(rules: Rules, table: HostTable, turned: list[int], stock: _Stock) -> dict[int, int]:
    places = [place for place in np.asarray(rules.face_up(table)).tolist() if place >= 0]
    require(
        len(turned) <= len(places), f"this position has {len(places)} indicators, not {len(turned)}"
    )
    return dict(zip(places, turned + stock.take(len(places) - len(turned)), strict=True))


@partial(jax.jit, static_argnums=0)
@cached_trace
@usual_promotion()
def _ready(rules: Rules, table: Table) -> State:
    """Works out what seat 0 may do."""
    flow, is_own = rules.flow, table.seats == 0
    drawn = is_own[:, None] * wall.split_reds(flow, table.drawn)[0]
    table = replace(table, waits=flow.shapes.waits(table.hands - drawn))
    table = rules.after_resample(table, jnp.ones_like(is_own))
    has_drawn = (table.phase == TURN) & (table.drawn != NO_TILE)
    table = look_at_draw(rules, table, has_drawn, Source.WALL)
    asked = claims.ask(rules, table, table.phase == CLAIMS)
    table = replace(table, claims=asked.claims * is_own)
    scores = seating.by_player(rules, table, table.match.scores)
    return episode.shown(episode.bare_state(rules, table, scores))


def dealt(env: Env, state: State, key: Array) -> State:
    """Deals the other hands so that they agree with what is known of them."""
    rules = internals.rules_of(env)
    state = env.resample(state, state.current_player, key)
    table = internals.table_of(state)
    for seat in np.flatnonzero(rules.known_tenpai(table) & ~table.waits.any(-1)).tolist():
        lack = "no such hand can be made of the unseen tiles" if seat else "its hand is not"
        raise InputError(f"player {seat} has declared that it is in tenpai, but {lack}")
    return state
