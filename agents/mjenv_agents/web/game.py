"""The game that a person plays in the browser. It shows them only what their seat may know."""

from typing import Any

import jax
import numpy as np

from mjenv._util.validation import InputError, require
from mjenv.core.table import CLAIMS, ENDED
from mjenv.env.env import Env
from mjenv.env.internals import for_one_hand, rules_of
from mjenv.records import events
from mjenv.records.events import Event
from mjenv.records.live.game import LiveGame
from mjenv.records.record import Record
from mjenv.render import faces
from mjenv.render.scene import Side, scene_of
from mjenv_agents.player import Player
from mjenv_agents.policy import Policy
from mjenv_agents.web import html

_PERSON = 0  # their player number; the first dealer is random
_MOVES_SHOWN = 6


class StaleError(InputError):
    """The request answers a position that has passed."""


class Game:
    def __init__(self, env: Env, agent: Policy, key: jax.Array) -> None:
        self._env, self._agent, self._key = env, Player(for_one_hand(env), agent), key
        self.layout = html.layout_of(rules_of(env).flow)
        # Counts the person's own moves. A count of steps would betray the others' passes.
        self._turn = 0
        self._warm_up()
        self._start()

    def _warm_up(self) -> None:
        """Play a hand and deal the next, so that nothing is left to compile."""
        self._start()
        while not self._live.state.terminated:
            self._live.act(self._favourite())
        self.view()

    def _start(self) -> None:
        self._key, deal_key = jax.random.split(self._key)
        names = ["You", *(f"Bot {letter}" for letter in "ABCDE"[: self._env.num_players - 1])]
        self._live = LiveGame(self._env, self._env.init(deal_key), names)
        self._seat = self._live.players.index(_PERSON)
        self._agent.start_episode()
        self._let_bots_play()

    def _favourite(self) -> int:
        action, self._key = self._agent.choose(self._live.state, self._key)
        require(self._is_legal(action), f"the agent chose action {action}, which is not legal")
        return action

    def _is_legal(self, action: int) -> bool:
        return action in np.flatnonzero(self._live.state.legal_action_mask)

    def _let_bots_play(self) -> None:
        live = self._live
        while not live.state.terminated and (live.seat != self._seat or live.table.phase == ENDED):
            live.act(self._favourite())

    def _moves(self) -> dict[int, Event]:
        state = self._live.state
        legal = [] if state.terminated else np.flatnonzero(state.legal_action_mask).tolist()
        return {action: self._live.move(action) for action in legal}

    def _require_current(self, turn: int) -> None:
        if turn != self._turn:
            raise StaleError("The game has moved on since that click. This is the table now.")

    def move(self, turn: int, action: int) -> None:
        self._require_current(turn)
        if action not in self._moves():
            raise InputError("That move is not open to you now.")
        self._turn += 1
        self._agent.choose(self._live.state, self._key)  # Later hints remember this position.
        self._live.act(action)
        self._let_bots_play()

    def go_on(self, turn: int) -> None:
        """To the next hand, or to a new game."""
        self._require_current(turn)
        if not self._live.state.terminated:
            raise InputError("The hand is not over yet.")
        self._turn += 1
        if self._live.is_over:
            self._start()
        else:
            self._live.deal()
            self._agent.start_hand()
            self._let_bots_play()

    def hint(self, turn: int) -> int:
        """What the agent would do. Asking changes none of the bots' later choices."""
        self._require_current(turn)
        if not self._moves():
            raise InputError("There is nothing to decide.")
        return self._agent.suggest(self._live.state, self._key)

    def record(self) -> Record:
        """The hands that have ended. Until the last has, not the key to the walls still to come."""
        told = self._live.events
        if self._live.is_over:
            return Record(told)
        ends = [index for index, event in enumerate(told) if event["type"] == "end_kyoku"]
        if not ends:
            raise InputError("The record is ready once a hand has ended.")
        header = {name: value for name, value in told[0]["mjenv"].items() if name != "key"}
        stop = {"type": "end_game", "unfinished": True}
        return Record([told[0] | {"mjenv": header}, *told[1 : ends[-1] + 1], stop])

    def view(self) -> dict[str, Any]:
        live, flow = self._live, self.layout.flow
        scene = scene_of(rules_of(live.env), live.table, self._seat, live.names)
        moves, sequel = self._moves(), "New game" if live.is_over else "Next hand"
        pieces = zip(self.layout.holders(self._seat), self.layout.pieces(scene), strict=True)
        buttons = [
            html.describe(flow, move) | {"action": action}
            for action, move in moves.items()
            if move["type"] != "dahai"
        ]
        is_turn = bool(moves) and live.table.phase != CLAIMS
        return {
            "turn": self._turn,
            "table": "".join(f"{holder}{piece}</g>" for holder, piece in pieces),
            "status": "Your turn" if is_turn else scene.status,
            "details": scene.details,
            "hand": self._hand(scene.sides[self._seat], moves),
            "buttons": buttons[::-1],
            "recent": self._recent(),
            "next": sequel if live.state.terminated else None,
            "standings": self._standings(),
            "has_record": bool(live.table.match.result.hands),
        }

    def _hand(self, side: Side, moves: dict[int, Event]) -> list[dict[str, Any]]:
        """Lists each tile, with the action that discards it if there is one."""
        flow = self.layout.flow
        discards = {(m["pai"], m["tsumogiri"]): a for a, m in moves.items() if m["type"] == "dahai"}
        tiles = [(tile, False) for tile in side.hand]
        tiles += [] if side.drawn is None else [(side.drawn, True)]
        found = []
        for tile, is_drawn in tiles:
            name = events.tile_name(flow.tiles, tile)
            action = discards.get((name, is_drawn))
            if not flow.tells_drawn_tile:
                action = discards.get((name, not is_drawn), action)
            symbol = faces.symbol(flow.tiles, tile)
            found.append({"tile": symbol, "action": action, "is_drawn": is_drawn})
        return found

    def _recent(self) -> list[dict[str, Any]]:
        told = self._live.events
        start = max(index for index, event in enumerate(told) if event["type"] == "start_kyoku")
        made = [event for event in told[start:] if event["type"] in events.MOVES][-_MOVES_SHOWN:]
        names = self._live.names
        return [
            html.describe(self.layout.flow, move) | {"name": names[move["actor"]]} for move in made
        ]

    def _standings(self) -> list[tuple[str, int]]:
        scores = self._live.final_scores or []
        return sorted(zip(self._live.names, scores, strict=False), key=lambda pair: -pair[1])
