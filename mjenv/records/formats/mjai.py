"""Reads mjai in its dialects."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from mjenv._util.validation import InputError, require
from mjenv.core.rules import Rules
from mjenv.records import events
from mjenv.records.events import Event
from mjenv.variants.riichi.ledger import DEPOSIT

STARTING_POINTS = {4: 25000, 3: 35000}

_TYPES = {"nukidora": "kita", "kan": "daiminkan"}
_FIELDS = {
    "kyoutaku": "kyotaku",
    "delta": "deltas",
    "uradora_markers": "ura_markers",
    "uradora_marker": "ura_markers",
    "hora_points": "points",
    "fu": "minipoints",
    "fan": "doubles",
}
_PLAIN_FIELDS = {"type", "actor", "pai", "tsumogiri"}
_REASONS = {
    "fanpai": "exhaustive_draw",
    "kyushukyuhai": "kyushu_kyuhai",
    "sufonrenta": "sufuurenta",
    "suchareach": "suucha_riichi",
    "sukaikan": "suukansansen",
}
_FOUL = re.compile(r"(?:error|chombo)(?:.*player (\d))?", re.IGNORECASE)
_SEVEN_PAIRS_FU = 25
_LIMIT_HAND = 100  # the han that some dialects give each yakuman
_NOT_OF_THE_GAME = ("hello", "join", "none")


class Dialects:
    """Turns one game's events, one at a time, into the dialect that mjenv writes."""

    def __init__(self, scores: list[int] | None = None) -> None:
        # The scores are followed, since one dialect starts its hands without them.
        self._scores: Any = scores

    @property
    def scores(self) -> list[int]:
        """The scores after the events so far."""
        return self._scores

    def translate(self, event: Any) -> Event:
        has_type = isinstance(event, dict) and isinstance(event.get("type"), str)
        require(has_type, "an event must be a JSON object with a 'type'")
        if event["type"] in ("tsumo", "dahai") and event.keys() <= _PLAIN_FIELDS:
            return dict(event)  # Nine events in ten are alike in every dialect.
        event = event | {"fu": _rounded_fu(event)} if events.is_number(event.get("fu")) else event
        event = {_FIELDS.get(name, name): value for name, value in event.items()}
        kind = event["type"].strip().lower()
        kind = event["type"] = _TYPES.get(kind, kind)
        if isinstance(reason := event.get("reason"), str):
            event["reason"] = _REASONS.get(reason, reason)
            if foul := _FOUL.match(reason):
                event |= {"reason": "foul", "actor": _offender(event, foul[1])}
        if isinstance(event.get("ura_markers"), str):
            event["ura_markers"] = [event["ura_markers"]]
        if events.is_number(event.get("doubles")) and event["doubles"] >= _LIMIT_HAND:
            event |= {"doubles": None, "minipoints": None}
        if kind == "start_kyoku" and event.get("scores") is None:
            seats = _seats(event)
            event["scores"] = self._scores or [STARTING_POINTS[seats]] * seats
        self._follow_scores(event)
        return event

    def _follow_scores(self, event: Event) -> None:
        changes: Any = event.get("deltas")
        if event["type"] == "reach_accepted":
            changes = [-DEPOSIT * (seat == event.get("actor")) for seat in range(4)]
        if _are_numbers(event.get("scores")):
            self._scores = event["scores"]
        elif self._scores and _are_numbers(changes):
            self._scores = [sum(pair) for pair in zip(self._scores, changes, strict=False)]


def _rounded_fu(win: Event) -> int:
    """One dialect leaves fu unrounded. A win on a discard has at least 30, but for seven pairs."""
    least = 0 if win.get("actor") == win.get("target") else 30
    return win["fu"] if win["fu"] == _SEVEN_PAIRS_FU else max(-(-win["fu"] // 10) * 10, least)


def _offender(foul: Event, named: str | None) -> Any:
    """Finds who fouled: the seat that the reason names, or else the one that pays."""
    deltas: Any = foul.get("deltas")
    payer = deltas.index(min(deltas)) if deltas and _are_numbers(deltas) else 0
    return foul.get("actor", payer if named is None else int(named))


def _are_numbers(values: Any) -> bool:
    return isinstance(values, list) and all(map(events.is_number, values))


def _seats(start_kyoku: Event) -> int:
    """Counts the seats. A hidden fourth hand is padding if no other is, or if it has no points."""
    hands, scores = start_kyoku.get("tehais"), start_kyoku.get("scores")
    if not isinstance(hands, list):
        return 4
    shown = [events.is_shown(hand) for hand in hands]
    has_three_scores = isinstance(scores, list) and len(scores) >= 3 and scores[3:] in ([], [0])
    is_padded = shown[3:] == [False] and (all(shown[:3]) or has_three_scores)
    return 3 if len(hands) == 3 or is_padded else 4


def split(values: Iterable[Any]) -> Iterator[list[Any]]:
    """Yields the events of each game, where several logs were joined into one."""
    game, has_hand = list[Any](), False
    for value in values:
        kind = value.get("type") if isinstance(value, dict) else None
        if kind == "start_game" and has_hand:
            yield game
            game, has_hand = [], False
        game.append(value)
        has_hand |= kind == "start_kyoku"
    yield game


def read(values: Iterable[Any]) -> list[Event]:
    dialects, found = Dialects(), list[Event]()
    for value in values:
        try:
            event = dialects.translate(value)
        except InputError as error:
            raise InputError(f"{whereabouts(found)}: {error}") from None
        if event["type"] not in _NOT_OF_THE_GAME:
            event.pop("logs", None)  # One dialect's notes would dwarf the game.
            found.append(event)
    first_hand = next((event for event in found if event["type"] == "start_kyoku"), None)
    require(first_hand is not None, "the record holds no hand")
    assert first_hand is not None
    if found[0]["type"] != "start_game":
        found.insert(0, {"type": "start_game"})
    if "mjenv" not in found[0]:
        found[0] |= _assumed_rules(found, _seats(first_hand))
    return found


def whereabouts(before: list[Event]) -> str:
    """Where the event that follows these stands."""
    hands = sum(event["type"] == "start_kyoku" for event in before)
    return f"hand {hands}, event {len(before) + 1}"


def require_mjai(rules: Rules) -> None:
    require(rules.traits.speaks_mjai, f"mjai is for riichi and sanma, not {rules.id}")


def shows_reds(found: list[Event]) -> bool:
    fields = "tehais", "pai", "dora_marker", "ura_markers"
    shown = str([event.get(name) for event in found for name in fields]).lower()
    return any(f"5{suit}r" in shown or f"'0{suit}" in shown for suit in "mps")


def shown_below_zero(found: list[Event]) -> dict[str, bool]:
    """The options of a game that is seen to go on, or to allow riichi, without points."""
    options, scores = dict[str, bool](), list[Any]()
    for event in found:
        if event["type"] == "start_kyoku":
            scores = event["scores"] if _are_numbers(event["scores"]) else []
            options |= {"bust": False} if min(scores, default=0) < 0 else {}
        elif event["type"] == "reach":
            is_short = any(
                x < DEPOSIT and seat == event.get("actor") for seat, x in enumerate(scores)
            )
            options |= {"riichi_needs_points": False} if is_short else {}
    return options


def _assumed_rules(found: list[Event], seats: int) -> Event:
    """Plain mjai does not state its rules, so they are taken to be Tenhou's."""
    options = {"episode": "match", "red_fives": shows_reds(found)} | shown_below_zero(found)
    env_id = "riichi" if seats == 4 else "sanma"
    return events.start_game(env_id, options, found[0].get("names", []), assumed=True)
