"""One player's own log, in which the other hands are unknown."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from mjenv._util.validation import InputError, require
from mjenv.core.table import CLAIMS
from mjenv.env.internals import rules_of, table_of
from mjenv.env.state import State
from mjenv.records import events
from mjenv.records.events import Event, Fields
from mjenv.records.formats.mjai import Dialects
from mjenv.records.hands import MAX_EVENTS
from mjenv.records.live.follower import Follower
from mjenv.records.playback import could_lose_to
from mjenv.records.record import Record

_RESULTS = ("hora", "ryukyoku")
_PLAY = ("tsumo", *events.MOVES, *_RESULTS)


class Moment(NamedTuple):
    state: State
    action: int | None = None  # None where no choice is known


class OwnHand(NamedTuple):
    moments: list[Moment]  # The last is where play stopped.
    results: list[Event]
    scores_before: list[int]  # by seat
    scores_after: list[int]


def owner(record: Record) -> int | None:
    """Finds the one seat whose tiles a record shows, if there is just one."""
    hands = next((x.get("tehais") for x in record.events if x["type"] == "start_kyoku"), None)
    shown = [events.is_shown(hand) for hand in hands] if isinstance(hands, list) else []
    return shown.index(True) if shown.count(True) == 1 else None


def hands(record: Record, seat: int) -> Iterator[OwnHand]:
    """Follows each hand as the player in `seat` knew it."""
    follower, last = Follower(record.env, seat), None
    starts = [place for place, event in enumerate(record.events) if event["type"] == "start_kyoku"]
    for number, (start, end) in enumerate(pairwise([*starts, len(record.events)]), 1):
        require(end - start <= MAX_EVENTS, f"hand {number} has more than {MAX_EVENTS} events")
        told, moments, dialects = record.events[start:end], list[Moment](), Dialects()
        for place, event in enumerate(told):
            try:
                if event["type"] in _PLAY and follower.state is not None:
                    moments.append(Moment(follower.state, _choice(follower, told[place:])))
                follower.follow(dialects.translate(event))
                if event["type"] in _RESULTS:
                    _check_result(Fields(rules_of(record.env).flow, event))
            except InputError as error:
                where = f"hand {number}, event {start + place + 1} ({event['type']:.20})"
                raise InputError(f"{where}: {error}") from None
            last = follower.state or last
        assert last is not None
        results = [event for event in told if event["type"] in _RESULTS]
        before, after = (
            Fields(rules_of(record.env).flow, {"scores": scores}).points("scores")
            for scores in (told[0]["scores"], dialects.scores)
        )
        yield OwnHand([*moments, Moment(last)], results, before, after)


def _check_result(result: Fields) -> None:
    if result.event["type"] == "hora":
        result.seat(), result.seat("target")


def _choice(follower: Follower, following: list[Event]) -> int | None:
    """Reads the player's choice, if there was one, from the events that came next."""
    if (state := follower.decision) is None:
        return None
    flow, table, seat = rules_of(state).flow, table_of(state), follower.seat
    kind, alike = next(groupby(following, key=lambda event: event["type"]))
    own = next((event for event in alike if event.get("actor") == seat), None)
    reason, is_claim = str(following[0].get("reason")), table.phase == CLAIMS
    if kind == "ryukyoku" and (reason == "foul" or is_claim):
        return _legal(
            state, {"foul": None, events.REASONS["triple_ron"]: "win"}.get(reason, "pass")
        )
    if is_claim and (kind == "tsumo" or own is None):
        passing, mask = _legal(state, "pass"), np.asarray(state.legal_action_mask)
        is_taken = kind in ("hora", *events.CLAIMS)
        theirs = Fields(flow, following[0]).action(False) if is_taken else 0
        return None if could_lose_to(theirs, passing, mask) else passing
    made = Fields(flow, own or following[0])
    is_drawn = made.own_tiles() == [int(table.drawn)] and made.event.get("tsumogiri") is not False
    mask = np.asarray(state.legal_action_mask)
    # Some logs say that the drawn tile came from the hand, where no other could have.
    action = made.action(is_drawn)
    if not mask[action] and made.own_tiles() == [int(table.drawn)]:
        action = made.action(True)
    require(mask[action], f"the rules refuse seat {seat}'s {flow.actions.names[action]}")
    return action


def _legal(state: State, name: str | None) -> int | None:
    names = rules_of(state).flow.actions.names
    return names.index(name) if name and state.legal_action_mask[names.index(name)] else None
