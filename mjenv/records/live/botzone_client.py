"""A hand of Botzone's game as one seat knows it, rebuilt from the requests that it is sent."""

from collections.abc import Callable

from mjenv._util.validation import InputError, require
from mjenv.core.rules import Rules
from mjenv.env.env import Env
from mjenv.env.internals import rules_of
from mjenv.env.state import State
from mjenv.records import events
from mjenv.records.events import Event
from mjenv.records.formats import botzone
from mjenv.records.live.follower import Follower

PASS = "PASS"


def require_botzone(rules: Rules) -> None:
    require(rules.traits.speaks_botzone, "Botzone's protocol is for mcr with wall='per_seat'")


def answer_for(move: Event) -> str:
    """Words a move as an answer. A chow or a pung still needs its discard."""
    codes = sorted(botzone.CODES[x] for x in [move.get("pai"), *move.get("consumed", [])] if x)
    verbs = {"none": PASS, "hora": "HU", "pon": "PENG", "daiminkan": "GANG"}
    if move["type"] in verbs:
        return verbs[move["type"]]
    verb = {"dahai": "PLAY", "ankan": "GANG", "kakan": "BUGANG", "chi": "CHI"}[move["type"]]
    return f"{verb} {codes[len(codes) // 2]}"


def requests_for(told: list[Event], seat: int) -> list[tuple[str, int]]:
    """Words a hand's events so far as requests, each with the place of its last event."""
    start = max(n for n, event in enumerate(told) if event["type"] == "start_kyoku")
    hand = " ".join(botzone.CODES[name] for name in told[start]["tehais"][seat])
    wind = events.WINDS.index(told[start]["bakaze"])
    found = [(f"0 {seat} {wind}", start), (f"1 0 0 0 0 {hand}", start)]
    for place in range(start + 1, len(told)):
        before, event = told[place - 1 : place + 1]
        kind, code = event["type"], botzone.CODES.get(event.get("pai", ""))
        if kind == "tsumo":
            found.append(
                (f"2 {code}" if event["actor"] == seat else f"3 {event['actor']} DRAW", place)
            )
        elif kind == "dahai":
            verb = answer_for(before) if before["type"] in ("chi", "pon") else "PLAY"
            found.append((f"3 {event['actor']} {verb} {code}", place))
        elif kind in events.KONGS:
            found.append(
                (f"3 {event['actor']} {f'BUGANG {code}' if kind == 'kakan' else 'GANG'}", place)
            )
    return found


class BotzoneClient:
    def __init__(self, env: Env) -> None:
        require_botzone(rules_of(env))
        self.table = Follower(env, 0)
        self._wind, self._last = 0, Event()

    def hear(self, request: str, last_answer: str) -> None:
        """Follows a request. Only its `last_answer` tells a bot the kind of its concealed kong."""
        for event in self._events(request.split(), last_answer.split()):
            self.table.follow(event)
            self._last = event

    def answer(self, choose: Callable[[State], int]) -> str:
        """Asks `choose` for an action, and after a chow or a pung for the discard too."""
        if (state := self.table.decision) is None:
            return PASS
        move = self.table.move(choose(state))
        if move["type"] not in ("chi", "pon"):
            return answer_for(move)
        supposed = self.table.twin()  # The claim may yet be outranked.
        supposed.follow(move)
        assert supposed.decision is not None
        return (
            f"{answer_for(move)} {botzone.CODES[supposed.move(choose(supposed.decision))['pai']]}"
        )

    def _events(self, words: list[str], answered: list[str]) -> list[Event]:
        own, last = self.table.seat, self._last
        match words:
            case ["0", seat, wind]:
                self.table.seat, self._wind = (
                    botzone.number(seat, "a seat"),
                    botzone.number(wind, "the wind"),
                )
                return [{"type": "end_kyoku"}]
            case ["1", "0", "0", "0", "0", *codes]:
                return [botzone.start_hand(self._wind, [list(map(botzone.tile, codes))] * 4)]
            case ["2", code]:
                return [botzone.move("Draw", own, code, last)]
            case ["3", seat, verb, *codes]:
                return self._moves(botzone.number(seat, "a seat"), verb, codes, answered)
        raise InputError("it is no request of Botzone's game without flowers")

    def _moves(self, seat: int, verb: str, codes: list[str], answered: list[str]) -> list[Event]:
        last = self._last
        match [verb, *codes]:
            case ["DRAW"]:
                return [{"type": "tsumo", "actor": seat, "pai": events.HIDDEN}]
            case ["PLAY" | "BUGANG", code]:
                return [botzone.move(verb, seat, code, last)]
            case ["PENG", code] | ["CHI", _, code]:
                return [
                    botzone.move(verb, seat, codes[0], last),
                    botzone.move("Play", seat, code, last),
                ]
            case ["GANG"] if last.get("type") != "tsumo":
                return [botzone.move(verb, seat, None, last)]
            case ["GANG"] if seat != self.table.seat:
                return [{"type": "ankan", "actor": seat, "consumed": [events.HIDDEN] * 4}]
            case ["GANG"]:
                require(answered[:1] == ["GANG"] and answered[1:], "this bot declared no kong")
                return [botzone.move("AnGang", seat, answered[1], last)]
        raise InputError("it is no move of Botzone's game without flowers")
