"""The game that a person plays in the browser. It shows them only what their seat may know."""

from collections import deque
from typing import Any

import jax

from mjenv._util.validation import InputError, require
from mjenv.core.table import CLAIMS, ENDED
from mjenv.env.env import Env
from mjenv.env.internals import rules_of
from mjenv.records import events
from mjenv.records.events import Event, Fields
from mjenv.records.live.game import LiveGame
from mjenv.records.record import Record
from mjenv.render import faces
from mjenv.render.account import Bookkeeper
from mjenv.render.scene import Side, scene_of
from mjenv_agents.advice import Advice, advise
from mjenv_agents.player import Player
from mjenv_agents.policy import Policy
from mjenv_agents.web import html, remarks

_PERSON = 0  # their player number; the first dealer is random
_MOVES_SHOWN = 6
_GAMES_KEPT = 200


class StaleError(InputError):
    """The request answers a position that has passed."""


class Game:
    def __init__(self, env: Env, agent: Policy, key: jax.Array) -> None:
        self._env, self._agent, self._key = env, Player(env, agent), key
        self.rules, self.layout = rules_of(env), html.layout_of(rules_of(env).flow)
        self._earlier: deque[Record] = deque(maxlen=_GAMES_KEPT)
        # Counts the person's own moves. A count of steps would betray the others' passes.
        self._turn, self._remarks = 0, list[str]()
        self._warm_up()
        self._start()

    def _warm_up(self) -> None:
        """Play a hand and deal the next, so that nothing is left to compile."""
        self._start()
        if self._moves():
            self.advice()
        remarks.shortfall(rules_of(self._live.env), self._live.table, self._seat, 0, True)
        while not self._live.state.terminated:
            self._act(self._favourite())
        self.view()

    def _start(self) -> None:
        self._key, deal_key = jax.random.split(self._key)
        names = ["You", *(f"Bot {letter}" for letter in "ABCDE"[: self._env.num_players - 1])]
        self._live = LiveGame(self._env, self._env.init(deal_key), names)
        self._agent.start_episode()
        self._start_hand()

    def _start_hand(self) -> None:
        live = self._live
        start = next(x for x in reversed(live.events) if x["type"] == "start_kyoku")
        self._books = Bookkeeper(rules_of(live.env), live.table, start["scores"], live.names)
        self._seat, self._remarks = live.players.index(_PERSON), []
        self._agent.start_hand(self._live.players)
        self._let_bots_play()

    def _act(self, action: int) -> None:
        self._live.act(action)
        self._books.step(self._live.table)

    def _favourite(self) -> int:
        action, self._key = self._agent.choose(self._live.state, self._key)
        require(
            action in self._live.legal_actions,
            f"the agent chose action {action}, which is not legal",
        )
        return action

    def _let_bots_play(self) -> None:
        live = self._live
        while not live.state.terminated and (live.seat != self._seat or live.table.phase == ENDED):
            self._act_for_bot(self._favourite())

    def _act_for_bot(self, action: int) -> None:
        """Notes a discard that completes the person's hand, if they may not win on it."""
        live, seat = self._live, self._seat
        before, move = live.table, None if live.table.phase == ENDED else live.move(action)
        self._act(action)
        if move and move["type"] == "dahai" and not self._may_win_on_offer():
            thrown = Fields(self.layout.flow, move).tile()
            remark = remarks.on_discard(
                rules_of(live.env), before, seat, thrown, live.names[move["actor"]]
            )
            self._remarks.append(remark)

    def _may_win_on_offer(self) -> bool:
        table, named = self._live.table, self.layout.flow.actions.named
        is_asked = table.phase == CLAIMS and table.claims[self._seat] >> named.index("win") & 1
        return bool(is_asked or table.winners[self._seat])

    def _moves(self) -> dict[int, Event]:
        return {action: self._live.move(action) for action in self._live.legal_actions}

    def _require_current(self, turn: int) -> None:
        if turn != self._turn:
            raise StaleError("The game has moved on since that click. This is the table now.")

    def move(self, turn: int, action: int) -> None:
        self._require_current(turn)
        if action not in self._moves():
            raise InputError("That move is not open to you now.")
        self._turn += 1
        self._agent.choose(self._live.state, self._key)  # Later hints remember this position.
        live, self._remarks = self._live, []
        claim, told = live.move(action) if live.table.phase == CLAIMS else None, len(live.events)
        self._act(action)
        self._let_bots_play()
        if claim:
            self._remarks.insert(0, remarks.on_claim(claim, live.events[told:], live.names))

    def go_on(self, turn: int) -> None:
        """To the next hand, or to a new game."""
        self._require_current(turn)
        if not self._live.state.terminated:
            raise InputError("The hand is not over yet.")
        self._turn += 1
        if self._live.is_over:
            self._earlier.append(self.record())
            self._start()
        else:
            self._live.deal()
            self._start_hand()

    def hint(self, turn: int) -> int:
        """What the agent would do. Asking changes none of the bots' later choices."""
        self._require_current(turn)
        if not self._moves():
            raise InputError("There is nothing to decide.")
        return self._agent.suggest(self._live.state, self._key)

    def advice(self) -> list[dict[str, Any]]:
        """Explains the agent's likeliest moves."""
        live, flow = self._live, self.layout.flow
        found = advise(live.env, live.state, self._agent.probabilities(live.state, remembers=False))
        return [
            html.describe(flow, live.move(each.action))
            | each._asdict()
            | {"useful": self._useful(each)}
            for each in found
        ]

    def _useful(self, advice: Advice) -> list[dict[str, str]]:
        """Lists the tiles that would help. After a discard or a pass, it marks the poor waits."""
        live, flow = self._live, self.layout.flow
        kinds, move = [*map(flow.tiles.kinds.index, advice.useful)], live.move(advice.action)
        marks, table = [""] * len(kinds), live.table
        if advice.shanten == 0 and move["type"] in ("dahai", "none"):
            for tile in Fields(flow, move).own_tiles():
                table = remarks.without(table, self._seat, tile)
            marks = remarks.on_waits(rules_of(live.env), table, self._seat, kinds)
        symbols = (faces.symbol(flow.tiles, kind) for kind in kinds)
        return [{"tile": x, "mark": mark} for x, mark in zip(symbols, marks, strict=True)]

    def records(self) -> list[Record]:
        """The games that are over, and the present one if any of its hands is."""
        return [*self._earlier, *([self.record()] if self._has_ended_hand else [])]

    @property
    def _has_ended_hand(self) -> bool:
        return bool(self._live.table.match.result.hands)

    def record(self) -> Record:
        """The hands that have ended. Until the last has, not the key to the walls still to come."""
        told = self._live.events
        if self._live.is_over:
            return Record(told)
        ends = [index for index, event in enumerate(told) if event["type"] == "end_kyoku"]
        if not ends and self._earlier:
            return self._earlier[-1]
        if not ends:
            raise InputError("The record is ready once a hand has ended.")
        header = {name: value for name, value in told[0]["mjenv"].items() if name != "key"}
        stop = {"type": "end_game", "unfinished": True}
        return Record([told[0] | {"mjenv": header}, *told[1 : ends[-1] + 1], stop])

    def view(self) -> dict[str, Any]:
        live, flow = self._live, self.layout.flow
        scene = scene_of(rules_of(live.env), self._books.table, self._seat, live.names)
        account, standings = self._books.account(), []
        if live.final_scores:
            scene, account = html.closed(scene, account, live.final_scores)
            standings = html.places(self.rules, live.names, live.final_scores, self._is_match)
        moves, sequel = self._moves(), "New game" if live.is_over else "Next hand"
        pieces = zip(self.layout.holders(self._seat), self.layout.pieces(scene), strict=True)
        buttons = [
            html.describe(flow, move) | {"action": action}
            for action, move in moves.items()
            if move["type"] != "dahai"
        ]
        is_turn = bool(moves and live.table.phase != CLAIMS)
        return {
            "turn": self._turn,
            "table": "".join(f"{holder}{piece}</g>" for holder, piece in pieces),
            "status": "Your turn" if is_turn else scene.status,
            "account": html.account(flow, account, live.names),
            "remarks": self._all_remarks(is_turn),
            "set_aside": html.sides(flow, scene),
            "hand": self._hand(scene.sides[self._seat], moves),
            "buttons": buttons[::-1],
            "recent": self._recent(),
            "next": sequel if live.state.terminated else None,
            "standings": standings,
            "games": len(self._earlier) + self._has_ended_hand,
        }

    @property
    def _is_match(self) -> bool:
        return self.rules.episode == "match"

    def _all_remarks(self, is_turn: bool) -> list[str]:
        live, found = self._live, [*self._remarks]
        may_win = any(move["type"] == "hora" for move in self._moves().values())
        if is_turn and not may_win:
            found.append(remarks.on_draw(rules_of(live.env), live.table, self._seat))
        if live.is_over and self._is_match:
            found.append("The match is over.")
        return list(filter(None, found))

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
        moves = [event for event in told[start:] if event["type"] in events.MOVES][-_MOVES_SHOWN:]
        made = [events.as_seen_by(event, self._seat) for event in moves]
        names = self._live.names
        return [
            html.describe(self.layout.flow, move) | {"name": names[move["actor"]]} for move in made
        ]
