"""A game as one seat knows it, rebuilt from the events that it is told.

The table is a real one, moved on by the core's own stages. Its wall is blank until a tile is seen,
and the other hands are empty but for the tiles that they are about to show.
"""

import copy
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import numpy as np
from jax import Array

from mjenv._arrays import i32
from mjenv._devices.trace_cache import cached_trace
from mjenv._ops.masks import when
from mjenv._util.validation import require
from mjenv.core import claims, deal, step, turn, wall
from mjenv.core.actions import NO_ACTION, Move
from mjenv.core.host_table import concealed_tiles
from mjenv.core.rules import Rules
from mjenv.core.table import CLAIMS, DRAW, REPLACE, TURN, HostTable, Table
from mjenv.env import episode, internals
from mjenv.env.env import Env
from mjenv.env.internals import rules_of, table_of
from mjenv.env.state import State
from mjenv.hand import packed
from mjenv.hand.melds import CONCEALED_KONG
from mjenv.records import events
from mjenv.records.events import Event, Fields
from mjenv.records.hands import situation
from mjenv.records.live import narration
from mjenv.tiles.kinds import NO_TILE, RED

_NOTHING, _DRAW, _CLAIM, _MOVE = range(4)
_UNKNOWN_KONG = [events.HIDDEN] * 4


@partial(jax.jit, static_argnums=0)
@cached_trace
def _advance(
    rules: Rules, table: Table, own: Array, news: Array, seat: Array, action: Array
) -> State:
    """Whatever follows an offer closes it, since a player is never told who passed."""
    flow, closes = rules.flow, (table.phase == CLAIMS) & ((news == _DRAW) | (news == _CLAIM))
    claim = i32(when(news == _CLAIM, action, i32(NO_ACTION)))
    table = replace(table, claims=table.claims * ~closes, claim=claim, claimant=seat)
    table = when(closes, claims.resolve(rules, table), table)

    move = Move(flow.actions, when(news == _MOVE, action, i32(NO_ACTION)))
    table = rules.after_move(turn.make_move(rules, table, move), move)
    table = claims.ask(rules, table, (news == _MOVE) & (table.phase == CLAIMS))
    table = replace(table, claims=table.claims * (table.seats == own))
    table = wall.refresh_waits(flow, table, own, (table.phase != TURN) | (table.turn != own))
    table = when(news == _DRAW, turn.draw(rules, table), table)
    state = episode.shown(episode.bare_state(rules, table, table.match.scores))
    is_asked = (step.to_act(table) == own) & state.legal_action_mask.any()
    return replace(state, legal_action_mask=state.legal_action_mask & is_asked)


class Follower:
    """`MjaiClient` documents its members."""

    def __init__(self, env: Env, seat: int) -> None:
        require(0 <= seat < env.num_players, f"{env.id} has no seat {seat}")
        self._env, self._rules, self.seat = env, rules_of(env).for_one_hand, seat
        self._state: State | None = None
        self._table: HostTable
        self._indicators = 0

    def twin(self) -> "Follower":
        """Makes a copy that can follow other events."""
        twin = copy.copy(self)
        self._table = jax.tree.map(np.array, self._table)  # the twin keeps the old arrays
        return twin

    def warm_up(self) -> State:
        tiles = [events.tile_name(self._rules.flow.tiles, x) for x in self._rules.flow.tiles.tiles]
        seats, start = self._env.num_players, {"bakaze": "E", "kyoku": 1, "oya": self.seat}
        start |= {"scores": [self._env.starting_points] * seats, "dora_marker": tiles[-1]}
        self.follow({"type": "start_kyoku", "tehais": [tiles[:13]] * seats} | start)
        self.follow({"type": "tsumo", "actor": self.seat, "pai": tiles[13]})
        state: Any = self._state
        self.follow({"type": "end_kyoku"})
        return state

    def follow(self, told: Event) -> None:
        event, kind = Fields(self._rules.flow, told), told["type"]
        if kind == "start_game" and "id" in told:
            self.seat = event.seat("id")
        if kind in ("start_game", "hora", "ryukyoku", "end_kyoku", "end_game"):
            self._state = None
        elif kind == "start_kyoku":
            self._start(event)
        elif kind in ("tsumo", "dora", *events.MOVES):
            require(self._state is not None, "it stands outside any hand")
            hear = {"tsumo": self._draw, "dora": self._turn_up}.get(kind, self._move)
            hear(event)

    @property
    def state(self) -> State | None:
        """The table as it is known, during a hand."""
        return self._state

    @property
    def decision(self) -> State | None:
        is_asked = self._state is not None and np.any(self._state.legal_action_mask)
        return self._state if is_asked else None

    def move(self, action: int) -> Event:
        legal: Any = (
            [] if self.decision is None else np.flatnonzero(self.decision.legal_action_mask)
        )
        require(action in legal, f"action {action} is not open to seat {self.seat} now")
        return narration.move(self._rules, self._table, self.seat, int(action))

    def _update(self, news: int = _NOTHING, seat: int = 0, action: int = NO_ACTION) -> None:
        numbers = map(np.int32, (self.seat, news, seat, action))
        self._state = _advance(self._rules, self._table, *numbers)
        self._table = jax.tree.map(np.array, table_of(self._state))

    def _start(self, event: Fields) -> None:
        rules, flow = self._rules, self._rules.flow
        hand = event.read_tiles(event.by_seat("tehais")[self.seat])
        require(len(hand) == flow.shapes.hand_size, f"seat {self.seat} was not dealt 13 tiles")
        start, ledger = internals.situation(self._env, **situation(rules, event))
        blank: Any = np.full(len(flow.tiles.tiles), NO_TILE, np.uint8)
        table = replace(deal.empty_table(rules, start, ledger, blank), phase=i32(DRAW))
        self._table, self._indicators = jax.tree.map(np.array, table), 0
        self._lend(self.seat, hand)
        self._turn_up(event) if rules.traits.indicators else self._update()

    def _lend(self, seat: int, tiles: list[int]) -> None:
        suits = self._rules.flow.tiles.num_suits
        self._table.hands[seat] = packed.from_tiles(tiles, suits)
        self._table.reds[seat] = packed.from_tiles([tile for tile in tiles if tile >= RED], suits)

    def _turn_up(self, event: Fields) -> None:
        indicators = self._rules.traits.indicators
        places = indicators.places if indicators else ()
        require(self._indicators < len(places), f"there are only {len(places)} indicators")
        place = places[self._indicators]
        self._table.wall[place], self._indicators = event.tile("dora_marker"), self._indicators + 1
        self._update()

    def _draw(self, event: Fields) -> None:
        table, seat, flow = self._table, event.seat(), self._rules.flow
        is_replacement = table.phase == REPLACE or (table.phase == CLAIMS and table.offer_from != 0)
        place = -1 - table.replacements if is_replacement else flow.dealt + table.draws
        if flow.private_walls:
            place = flow.dealt + flow.seats * table.draws_by_seat[seat]
            place += (seat - table.match.dealer) % flow.seats
        require(flow.tiles_left(table) > 0 and place < len(table.wall), "the wall is empty")
        table.wall[place] = event.tile() if seat == self.seat else NO_TILE
        self._guess_kongs([int(table.wall[place])])
        self._update(_DRAW)
        is_due = self._table.phase == TURN and self._table.turn == seat and table.phase != TURN
        require(is_due, f"by these rules it is not seat {seat}'s draw")

    def _move(self, event: Fields) -> None:
        if self._rules.flow.hides_concealed_kongs and event.event.get("consumed") == _UNKNOWN_KONG:
            guess = events.tile_name(self._rules.flow.tiles, self._guess_kongs([]))
            event = replace(event, event=event.event | {"consumed": [guess] * 4})
        table, seat, tiles = self._table, event.seat(), event.own_tiles()
        self._guess_kongs(tiles)
        is_claim, is_drawn = event.event["type"] in events.CLAIMS, event.event.get("tsumogiri")
        is_due = table.phase == CLAIMS if is_claim else (table.phase, table.turn) == (TURN, seat)
        require(is_due, f"by these rules it is not seat {seat}'s move")
        if seat == self.seat:
            hand = concealed_tiles(table, seat)
            require(all(hand.count(x) >= tiles.count(x) for x in tiles), "it uses tiles not held")
            is_only = hand.count(int(table.drawn)) == 1
            is_drawn = tiles == [table.drawn] and (is_drawn is not False or is_only)
        else:
            self._lend(seat, tiles)
            if is_drawn and tiles:
                table.drawn[...] = tiles[0]
        self._update(_CLAIM if is_claim else _MOVE, seat, event.action(bool(is_drawn)))

    def _guess_kongs(self, shown: list[int]) -> int:
        """Takes the others' hidden kongs to be of kinds that neither the table nor `shown` holds.

        Nothing that this seat may know depends on the guess. Returns one more such kind.
        """
        table, flow = self._table, self._rules.flow
        if not flow.hides_concealed_kongs:
            return NO_TILE
        hidden = table.melds.concealed_kongs * (np.arange(flow.seats) != self.seat)[:, None]
        table.melds.alike[...] -= CONCEALED_KONG * hidden
        known = [table.hands[self.seat], *table.discarded, *table.melds.tiles]
        seen = {*shown, *(kind for tiles in known for kind in packed.to_kinds(tiles))}
        unseen = [kind for kind in flow.tiles.in_game if kind not in seen]
        for seat, kongs in enumerate(map(packed.to_kinds, hidden)):
            require(len(kongs) <= len(unseen), "no kind is left for a concealed kong")
            guesses = [unseen.pop() for _ in kongs]
            table.melds.alike[seat] += CONCEALED_KONG * packed.from_tiles(
                guesses, flow.tiles.num_suits
            )
        return unseen.pop() if unseen else NO_TILE
