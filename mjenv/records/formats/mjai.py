"""Reads mjai in its dialects."""

from collections.abc import Iterable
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
    "hora_points": "points",
    "fu": "minipoints",
    "fan": "doubles",
}
_REASONS = {
    "fanpai": "exhaustive_draw",
    "kyushukyuhai": "kyushu_kyuhai",
    "sufonrenta": "sufuurenta",
    "suchareach": "suucha_riichi",
    "sukaikan": "suukansansen",
}
_LIMIT_HAND = 100  # the han that one dialect gives any yakuman
_NOT_OF_THE_GAME = ("hello", "join", "none")


class Dialects:
    """Turns one game's events, one at a time, into the dialect that mjenv writes."""

    def __init__(self, scores: list[int] | None = None) -> None:
        # The scores are followed, since one dialect starts its hands without them.
        self._scores: Any = scores

    def translate(self, event: Any) -> Event:
        has_type = isinstance(event, dict) and isinstance(event.get("type"), str)
        require(has_type, "an event must be a JSON object with a 'type'")
        event = {_FIELDS.get(name, name): value for name, value in event.items()}
        kind = event["type"].strip().lower()
        kind = event["type"] = _TYPES.get(kind, kind)
        if isinstance(reason := event.get("reason"), str):
            event["reason"] = _REASONS.get(reason, reason)
        if event.get("doubles") == _LIMIT_HAND:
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


def _are_numbers(values: Any) -> bool:
    return isinstance(values, list) and all(map(events.is_number, values))


def _seats(start_kyoku: Event) -> int:
    """Counts the seats. A fourth hand is padding if it is the only one that is hidden."""
    hands = start_kyoku.get("tehais")
    if not isinstance(hands, list):
        return 4
    shown = [isinstance(hand, list) and any(x != events.HIDDEN for x in hand) for hand in hands]
    return 3 if len(hands) == 3 or shown == [True, True, True, False] else 4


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


def _assumed_rules(found: list[Event], seats: int) -> Event:
    """Plain mjai does not state its rules, so they are taken to be Tenhou's."""
    options = {"episode": "match", "red_fives": shows_reds(found)}
    env_id = "riichi" if seats == 4 else "sanma"
    return events.start_game(env_id, options, found[0].get("names", []), assumed=True)
