"""One of our agents on RiichiLab, a ladder that speaks mjai over a WebSocket."""

import json
import os
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from riichienv import Observation
from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.sync.client import connect

from mjenv._util.text import printable
from mjenv._util.validation import InputError, require
from mjenv.records.events import Event
from mjenv_agents.protocols.mjai_bot import Responder

TOKEN = "RIICHILAB_TOKEN"

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_LATE, _REFUSED = ("stale", "defaulted"), ("rejected", "unparseable")
_SAFETY = {"hora": 3, "none": 2, "dahai": 1}  # of the moves that it makes without the agent
_SECONDS_FOR_A_VERDICT = 10  # after the game, in case it was a trial


class Ladder:
    """Connects to one address, and tells `report` how each game goes."""

    def __init__(self, url: str, report: Callable[[str], Any]) -> None:
        self._url, self._token, self._report = url, os.environ.get(TOKEN, "").strip(), report
        require(self._token, f"set the variable {TOKEN} to your bot's token")
        require(
            re.fullmatch("[!-~]+", self._token), f"{TOKEN} holds spaces or other odd characters"
        )
        try:
            parts = urlsplit(url)
        except ValueError:
            raise InputError("--connect takes a URL that starts with wss://") from None
        self._is_secure = parts.scheme == "wss"
        is_local = parts.scheme == "ws" and parts.hostname in _LOOPBACK
        require(self._is_secure or is_local, "--connect takes wss://, or ws:// to this machine")

    def play(self, responder: Responder) -> bool:
        """Plays one game. Returns whether no move was refused, and no trial failed."""
        game = _Game(responder, lambda text: self._report(self._harmless(text)))
        headers = {"Authorization": f"Bearer {self._token}"}
        try:
            # A proxy could read the token on a connection without TLS.
            proxy: Any = self._is_secure or None
            with connect(self._url, additional_headers=headers, proxy=proxy) as socket:
                while not game.has_verdict:
                    frame = socket.recv(_SECONDS_FOR_A_VERDICT if game.has_ended else None)
                    if isinstance(frame, str) and (reply := game.answer(frame)):
                        socket.send(json.dumps(reply))
        except (WebSocketException, OSError, InputError) as error:
            if not game.has_ended:
                what = "the connection was lost" if isinstance(error, ConnectionClosed) else ""
                raise InputError(self._harmless(f"{what or 'cannot play'}: {error}")) from None
        return game.is_clean

    def _harmless(self, text: str) -> str:
        """The server's own words may quote the token."""
        return printable(text.replace(self._token, "[token]"))[:400]


class _Game:
    def __init__(self, responder: Responder, report: Callable[[str], Any]) -> None:
        self._responder, self._report = responder, report
        self.has_ended = self.has_verdict = False
        self.is_clean, self._follows_hand = True, False

    def answer(self, frame: str) -> Event | None:
        """Plain events are passed over: they may be incomplete, and each request has its own."""
        try:
            message = json.loads(frame)
        except (ValueError, RecursionError):
            return None
        match message:
            case {"type": "start_game"}:
                self._responder.hear(message)
                self._report(f"playing in seat {self._responder.client.seat}")
            case {"type": "request_action", "request_id": number, "observation": str(encoded)}:
                return self._move(encoded) | {"request_id": number}
            case {"type": "request_action"}:
                raise InputError("a request lacks its request_id or its observation")
            case {"type": "action_ack", "status": status} if status in (*_LATE, *_REFUSED):
                self.is_clean &= status in _LATE
                fate = "came too late" if status in _LATE else "was refused, which costs a chombo"
                self._report(f"the reply to request {message.get('request_id')} {fate} ({status})")
            case {"type": "end_game"}:
                self.has_ended = True
                self._report(f"the game is over; scores: {message.get('scores') or 'not given'}")
            case {"type": "validation_result"}:
                self.has_ended = self.has_verdict = True
                self.is_clean &= (passed := message.get("passed") is True)
                reason = message.get("reason")
                self._report("the trial is passed" if passed else f"the trial failed: {reason}")
        return None

    def _move(self, encoded: str) -> Event:
        """Nobody can rejoin a game, so where the site's rules differ it plays on safely."""
        try:
            view = Observation.deserialize_from_base64(encoded)
        except ValueError as error:
            raise InputError(f"this RiichiEnv cannot read an observation: {error}") from None
        for event in map(json.loads, view.new_events()):
            self._follow(event)
        move = self._responder.decide() if self._follows_hand else None
        if move and view.select_action_from_mjai(json.dumps(move)) is not None:
            return move
        if self._follows_hand:
            self._report(f"the site's rules differ from ours, which give {move or 'no move'}")
        allowed = [json.loads(action.to_mjai()) for action in view.legal_actions()]
        require(allowed, "a request allows no move")
        return max(reversed(allowed), key=lambda x: _SAFETY.get(x["type"], 0))

    def _follow(self, event: Event) -> None:
        self._follows_hand |= event["type"] == "start_kyoku"
        try:
            if self._follows_hand:
                self._responder.hear(event)
        except InputError as error:
            self._follows_hand = False
            self._report(f"it sits out the rest of this hand, which it cannot follow: {error}")
