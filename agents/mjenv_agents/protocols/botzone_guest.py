"""An outside bot that speaks Botzone's protocol."""

import json
from collections import defaultdict
from dataclasses import dataclass, field

import msgspec

from mjenv._util.validation import InputError, require
from mjenv.records import events
from mjenv.records.live.botzone_client import PASS, answer_for, requests_for
from mjenv.records.live.game import LiveGame
from mjenv_agents.protocols.botzone_bot import KEEP_RUNNING
from mjenv_agents.protocols.outside import OutsideBot, refusal


@dataclass
class _Seat:
    """What has passed between one seat's bot and us in a hand."""

    requests: list[str] = field(default_factory=list)
    responses: list[str] = field(default_factory=list)
    data: str = ""
    is_running: bool = False


class BotzoneGuest(OutsideBot):
    """It is started for each hand, and again for each request unless it asks to keep running."""

    def __init__(self, agent: str, timeout: float) -> None:
        super().__init__(agent, timeout)
        self._seats: dict[int, _Seat] = defaultdict(_Seat)
        self._speaks_json: bool | None = None
        self._global_data = ""

    def _decide(self, live: LiveGame) -> int:
        follows_claim = live.events[-1]["type"] in ("chi", "pon")
        if not follows_claim:
            self._tell(live, live.seat, has_decision=True)
        said = self._seats[live.seat].responses[-1]
        # A chow or a pung came with its discard, which is the next decision.
        claim, _, discard = (
            said.rpartition(" ") if said.startswith(("CHI ", "PENG ")) else (said, "", "")
        )
        wanted = f"PLAY {discard}" if follows_claim else claim
        for action in live.legal_actions:
            if answer_for(live.move(action)) == wanted and said not in ("PENG", "CHI"):
                return action
        raise refusal(live, said)

    def _finish_hand(self, live: LiveGame, seat: int) -> None:
        self._tell(live, seat, has_decision=False)
        self._stop(seat)
        del self._seats[seat]

    def _tell(self, live: LiveGame, seat: int, has_decision: bool) -> None:
        news = requests_for(live.events, seat)[len(self._seats[seat].requests) :]
        for request, place in news:
            said = self._ask(seat, request)
            if said != PASS and not (has_decision and place == len(live.events) - 1):
                # Botzone does not examine a claim that another outranks.
                is_outranked = any(
                    x["type"] in ("hora", *events.CLAIMS) for x in live.events[place + 1 :][:1]
                )
                require(
                    is_outranked, f"it answered {said!r:.200} to {request!r}, but may only pass"
                )

    def _ask(self, number: int, request: str) -> str:
        seat = self._seats[number]
        seat.requests.append(request)
        if self._speaks_json is None:
            said = self._find_its_form(number)
        else:
            said = self._exchange(number, self._speaks_json)
        seat.responses.append(" ".join(said.split()))
        return seat.responses[-1]

    def _find_its_form(self, number: int) -> str:
        """Tries the simple form first, since a simple bot would wait for more after JSON."""
        complaints = []
        for self._speaks_json in (False, True):
            try:
                said = self._exchange(number, self._speaks_json)
                require(said == PASS, f"it answered {said!r:.200}, but may only pass")
            except InputError as error:
                complaints.append(str(error))
                self._stop(number)
                self._seats[number].is_running = False
            else:
                return said
        raise InputError("in the simple form {}; in JSON {}".format(*complaints))

    def _exchange(self, number: int, in_json: bool) -> str:
        seat, process = self._seats[number], self._process(number)
        said, *more = process.exchange(
            self._input(seat, in_json), lambda line: line == KEEP_RUNNING
        )
        seat.is_running = more[-1:] == [KEEP_RUNNING]
        if not seat.is_running:
            self._stop(number)
        output = dict(
            zip(("debug", "data", "globaldata"), more * (not seat.is_running), strict=False)
        )
        if in_json:
            try:
                output = msgspec.convert(json.loads(said), dict)
                said = str(output["response"])
            except (ValueError, KeyError, RecursionError):
                raise InputError(f"it answered {said!r:.200}, not JSON with a 'response'") from None
        seat.data = output.get("data", "")
        self._global_data = output.get("globaldata", self._global_data)
        return said

    def _input(self, seat: _Seat, in_json: bool) -> list[str]:
        requests, data = seat.requests, {"data": seat.data, "globaldata": self._global_data}
        if seat.is_running:
            return [json.dumps(requests[-1]) if in_json else requests[-1]]
        if in_json:
            return [json.dumps({"requests": requests, "responses": seat.responses} | data)]
        history = [x for pair in zip(requests, seat.responses, strict=False) for x in pair]
        return [str(len(requests)), *history, requests[-1], *data.values()]
