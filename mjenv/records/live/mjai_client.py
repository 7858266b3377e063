"""A game of riichi or sanma as one seat knows it, rebuilt from the events that it is told.

The table is a real one, moved on by the core's own stages. Its wall is blank until a tile is seen,
and the other hands are empty but for the tiles that they are about to show.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import jax
import numpy as np
from jax import Array

from mjenv._util.validation import require
from mjenv._xla.arrays import i32, when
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
from mjenv.records import events
from mjenv.records.events import Event, Fields
from mjenv.records.formats.mjai import Dialects, require_mjai
from mjenv.records.hands import situation
from mjenv.records.live import narration
from mjenv.tiles.kinds import NO_TILE, RED

_NOTHING, _DRAW, _CLAIM, _MOVE = range(4)


@partial(jax.jit, static_argnums=0)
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


class MjaiClient:
    """Turns the mjai events that one seat is told into what an agent sees, and actions into events.

    Args:
        env: `riichi` or `sanma`, under the table's rules.
        seat: From 0, the first dealer. An `id` in `start_game` overrides it.

    Example:
        >>> client = mjenv.MjaiClient(mjenv.make("riichi"), seat=0)
        >>> hand = "1m 2m 3m 4m 5m 6m 7m 8m 9m 1p 2p 3p E".split()
        >>> start = {"type": "start_kyoku", "bakaze": "E", "kyoku": 1, "oya": 0}
        >>> client.hear(start | {"dora_marker": "9s", "tehais": [hand, *[["?"] * 13] * 3]})
        >>> client.hear({"type": "tsumo", "actor": 0, "pai": "S"})
        >>> client.move(int(client.decision.legal_action_mask.argmax()))["pai"]
        '1m'
    """

    def __init__(self, env: Env, seat: int) -> None:
        require_mjai(rules_of(env))
        require(0 <= seat < env.num_players, f"{env.id} has no seat {seat}")
        self._env, self._rules, self.seat = env, rules_of(env).for_one_hand, seat
        self._dialects = Dialects([env.starting_points] * env.num_players)
        self._state: State | None = None
        self._indicators = 0

    def warm_up(self) -> State:
        """Compiles now, on a made-up deal, so that the first real event is answered in time.

        Call it before a hand starts. It returns that deal's `decision`, to compile an agent on.
        """
        tiles = [events.tile_name(self._rules.flow.tiles, x) for x in self._rules.flow.tiles.tiles]
        hands = {"tehais": [tiles[:13]] * self._env.num_players, "dora_marker": tiles[-1]}
        self.hear({"type": "start_kyoku", "bakaze": "E", "kyoku": 1, "oya": self.seat} | hands)
        self.hear({"type": "tsumo", "actor": self.seat, "pai": tiles[13]})
        state: Any = self._state
        self.hear({"type": "end_kyoku"})
        return state

    def hear(self, event: Any) -> None:
        """Follows one `event`, a dict in any dialect. Raises `ValueError` if it cannot happen."""
        self._follow(Fields(self._rules.flow, self._dialects.translate(event)))

    def _follow(self, event: Fields) -> None:
        kind = event.event["type"]
        if kind == "start_game":
            self._dialects = Dialects([self._env.starting_points] * self._env.num_players)
            self.seat = event.seat("id") if "id" in event.event else self.seat
        if kind in ("start_game", "hora", "ryukyoku", "end_kyoku", "end_game"):
            self._state = None
        elif kind == "start_kyoku":
            self._start(event)
        elif kind in ("tsumo", "dora", *events.MOVES):
            require(self._state is not None, "it stands outside any hand")
            hear = {"tsumo": self._draw, "dora": self._turn_up}.get(kind, self._move)
            hear(event)

    @property
    def decision(self) -> State | None:
        """A state whose current player is this seat, if it has a decision to make.

        Read its `observation` and `legal_action_mask`, or give it to `Env.observe_tokens`. It holds
        no other hand and no wall, so it cannot be stepped.
        """
        is_asked = self._state is not None and np.any(self._state.legal_action_mask)
        return self._state if is_asked else None

    def move(self, action: int) -> Event:
        """Makes the event that asks for a legal `action`."""
        legal: Any = (
            [] if self.decision is None else np.flatnonzero(self.decision.legal_action_mask)
        )
        require(action in legal, f"action {action} is not open to seat {self.seat} now")
        return narration.move(self._rules, self._table, self.seat, int(action))

    def _update(self, news: int = _NOTHING, seat: int = 0, action: int = NO_ACTION) -> None:
        numbers = map(np.int32, (self.seat, news, seat, action))
        self._state = _advance(self._rules, self._table, *numbers)
        self._table: HostTable = jax.tree.map(np.array, table_of(self._state))

    def _start(self, event: Fields) -> None:
        rules, flow = self._rules, self._rules.flow
        hand = event.read_tiles(event.by_seat("tehais")[self.seat])
        require(len(hand) == flow.shapes.hand_size, f"seat {self.seat} was not dealt 13 tiles")
        start, ledger = internals.situation(self._env, **situation(rules, event))
        blank: Any = np.full(len(flow.tiles.tiles), NO_TILE, np.uint8)
        table = replace(deal.empty_table(rules, start, ledger, blank), phase=i32(DRAW))
        self._table, self._indicators = jax.tree.map(np.array, table), 0
        self._lend(self.seat, hand)
        self._turn_up(event)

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
        require(flow.tiles_left(table) > 0, "the wall is empty")
        table.wall[place] = event.tile() if seat == self.seat else NO_TILE
        self._update(_DRAW)
        is_due = self._table.phase == TURN and self._table.turn == seat and table.phase != TURN
        require(is_due, f"by these rules it is not seat {seat}'s draw")

    def _move(self, event: Fields) -> None:
        table, seat, tiles = self._table, event.seat(), event.own_tiles()
        is_claim, is_drawn = event.event["type"] in events.CLAIMS, event.event.get("tsumogiri")
        is_due = table.phase == CLAIMS if is_claim else (table.phase, table.turn) == (TURN, seat)
        require(is_due, f"by these rules it is not seat {seat}'s move")
        if seat == self.seat:
            hand = concealed_tiles(table, seat)
            require(all(hand.count(x) >= tiles.count(x) for x in tiles), "it uses tiles not held")
            is_only = hand.count(table.drawn) == 1
            is_drawn = tiles == [table.drawn] and (is_drawn is not False or is_only)
        else:
            self._lend(seat, tiles)
            if is_drawn and tiles:
                table.drawn[...] = tiles[0]
        self._update(_CLAIM if is_claim else _MOVE, seat, event.action(bool(is_drawn)))
