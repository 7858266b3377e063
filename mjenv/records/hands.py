"""A game's events as hands that can be played again: a wall, the decisions, and the result."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mjenv._util.validation import InputError, choose, require
from mjenv.core.actions import NO_ACTION
from mjenv.core.rules import Rules
from mjenv.records import events, walls
from mjenv.records.events import Event, Fields
from mjenv.records.formats import mjai

MAX_EVENTS = 1000  # in one hand, where about 200 is the most that play allows

_TOO_LONG = f"a hand has at most {MAX_EVENTS} events"
_ENDINGS = {reason: ending for ending, reason in events.REASONS.items()}
_VALUE = ("patterns", "points", "doubles", "minipoints")
_NOTES = ("reach_accepted", "payout")  # which follow from the moves


class Decision(NamedTuple):
    """One recorded choice. Passes are never recorded."""

    seat: int
    action: int
    is_claim: bool  # an answer to another seat's tile, or to the offer of a bonus tiles' win
    event: int  # its number in the game, from 1
    is_unchecked: bool = False  # an outranked claim, which a judge may have let pass unexamined


@dataclass
class RecordedHand:
    start: dict[str, Any]  # keywords of `Env.init_from`
    tiles: list[Counter[int]]  # concealed, by seat; at the end, once the hand is read
    wall: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint8))
    decisions: list[Decision] = field(default_factory=list)
    last_event: int = 0
    players: list[int] | None = None  # by seat, if they have changed seats
    shows_every_claim: bool = False  # even those that lost to a stronger one

    is_finished: bool = False
    ending: str | None = None  # by `Env.ending_names`; None if the record gives no reason
    winners: dict[int, dict[str, Any]] = field(default_factory=dict)  # what it says of each value
    payments: list[int] | None = None
    foul: Decision | None = None  # one that ended it, perhaps out of turn; NO_ACTION if unknown


def read_hands(rules: Rules, game: list[Event]) -> list[RecordedHand]:
    """Splits a game into hands. It refuses missing events and tiles, but applies no rules."""
    hands: list[RecordedHand] = []
    reader: _HandReader | None = None
    for index, event in enumerate(game[1:], 1):
        kind = event["type"]
        try:
            require(game[index - 1]["type"] != "end_game", "it follows the end of the game")
            if reader and kind in ("start_kyoku", "end_kyoku", "end_game"):
                may_stop = kind != "start_kyoku" and event.get("unfinished") is True
                require(reader.hand.is_finished or may_stop, "the hand has no result")
                hands.append(reader.finish())
                reader = None
            if kind == "start_kyoku":
                reader = _HandReader(rules, Fields(rules.flow, event), index + 1)
            elif kind not in ("end_kyoku", "end_game"):
                require(reader, "it stands outside any hand")
                assert reader is not None
                reader.take(Fields(rules.flow, event), index + 1)
        except InputError as error:
            number = len(hands) + (reader is not None or kind == "start_kyoku")
            raise type(error)(f"hand {number}, event {index + 1} ({kind:.20}): {error}") from None
    require(game[-1]["type"] == "end_game", f"{mjai.whereabouts(game)}: the record is cut short")
    require(hands, "the record holds no hand")
    return hands


def situation(rules: Rules, start: Fields) -> dict[str, Any]:
    """The keywords of `Env.init_from` that a `start_kyoku` gives."""
    wind = events.WINDS.index(choose(start.event.get("bakaze"), list(events.WINDS), "bakaze"))
    number = start.number("kyoku")
    require(1 <= number <= rules.flow.seats, f"a round has no kyoku {number}")
    passes = start.number("passes", wind * rules.flow.seats + number - 1)
    found = {"dealer": start.seat("oya"), "passes": passes, "scores": start.points("scores")}
    found["hands_played"] = start.number("hands_played", passes)
    for name in rules.situation:
        key, is_by_seat = events.FIELD_NAMES.get(name, name), name in rules.situation_by_seat
        found[name] = start.points(key) if is_by_seat else start.number(key, 0)
    return found


class _HandReader:
    def __init__(self, rules: Rules, start: Fields, first_event: int) -> None:
        self._rules, self._flow, self._first_event = rules, rules.flow, first_event
        begins = situation(rules, start)
        dealt = [start.read_tiles(hand) for hand in start.by_seat("tehais")]
        self._seen = walls.ShownTiles(dealt[begins["dealer"] :] + dealt[: begins["dealer"]])
        self.hand = RecordedHand(begins, [Counter(hand) for hand in dealt])
        self.hand.players = start.players() if "players" in start.event else None
        self.hand.shows_every_claim = "wall" in start.event or rules.traits.speaks_botzone
        if "wall" in start.event:
            self.hand.wall = walls.checked(self._flow.tiles, start.tiles("wall"))
        else:
            can_rebuild = rules.traits.speaks_mjai or rules.traits.speaks_botzone
            require(can_rebuild, f"a hand of {rules.id} needs its 'wall'")
            require(all(len(hand) == 13 for hand in dealt), "a starting hand is not 13 tiles")
            self._seen.indicators += [start.tile("dora_marker")] if rules.traits.indicators else []
        self._last: Event = {"type": "start_kyoku"}  # move or draw
        self._mover, self._drawn = begins["dealer"], -1
        self._answers: list[Decision] = []
        self._counts = Counter[str]()  # of events by type
        self._in_riichi = set[int]()

    def finish(self) -> RecordedHand:
        self._close_offer()
        if not len(self.hand.wall):
            self.hand.wall = walls.rebuild(self._rules, self._seen)
        return self.hand

    def take(self, event: Fields, number: int) -> None:
        kind, hand = event.event["type"], self.hand
        self._counts[kind] += 1
        require(number - self._first_event <= MAX_EVENTS, _TOO_LONG)
        require(kind == "hora" or not hand.is_finished, "it follows the hand's result")
        hand.last_event = number
        if overruled := event.event.get("overruled"):
            self._note_overruled(overruled)
        if kind == "tsumo":
            self._draw(event)
        elif kind in events.MOVES:
            self._move(event)
        elif kind == "bonus":
            hand.tiles[event.seat()].pop(event.tile(), None)
        elif kind == "dora":
            self._seen.indicators.append(event.tile("dora_marker"))
        elif kind in ("hora", "ryukyoku"):
            (self._win if kind == "hora" else self._no_win)(event)
            self._pay(event)
        else:
            require(kind in _NOTES, "there is no such type of event")

    def _decide(self, seat: int, action: int, is_claim: bool, is_unchecked: bool = False) -> None:
        if not is_claim:
            self._close_offer()
        decision = Decision(seat, action, is_claim, self.hand.last_event, is_unchecked)
        (self._answers if is_claim else self.hand.decisions).append(decision)

    def _close_offer(self) -> None:
        """Files the answers in turn order, as seats are asked, however they were written."""
        self._answers.sort(key=lambda answer: (answer.seat - self._mover) % self._flow.seats)
        self.hand.decisions += self._answers
        self._answers = []

    def _note_overruled(self, claims: Any) -> None:
        is_sound = isinstance(claims, list) and all(
            isinstance(claim, dict) and claim.get("type") in ("hora", *events.CLAIMS)
            for claim in claims
        )
        require(is_sound and len(claims) < self._flow.seats, "overruled must be a list of claims")
        for claim in (Fields(self._flow, each) for each in claims):
            self._decide(claim.seat(), claim.action(False), True, self._rules.traits.speaks_botzone)

    def _draw(self, event: Fields) -> None:
        seat, tile, seen = event.seat(), event.tile(), self._seen
        self.hand.tiles[seat][tile] += 1
        is_replacement = self._last["type"] in ("kita", *events.KONGS)
        if self._flow.private_walls:
            seen.by_place[(seat - self.hand.start["dealer"]) % self._flow.seats].append(tile)
        else:
            (seen.replacements if is_replacement else seen.draws).append(tile)
        self._drawn, self._last = tile, event.event

    def _move(self, event: Fields) -> None:
        kind, seat, tiles = event.event["type"], event.seat(), event.own_tiles()
        held, is_claim = self.hand.tiles[seat], kind in events.CLAIMS
        is_drawn = tiles == [self._drawn] and (
            event.event.get("tsumogiri") is not False
            or held[self._drawn] == 1
            or seat in self._in_riichi
        )
        for tile in tiles:
            if not held[tile]:
                raise InputError(f"seat {seat} holds no {events.tile_name(self._flow.tiles, tile)}")
            held[tile] -= 1
        if is_claim:
            is_offered = self._last["type"] == "dahai" and event.seat("target") == self._mover
            is_same = is_offered and event.tile() == Fields(self._flow, self._last).tile()
            require(is_same, "that is not the tile on offer")
        self._decide(seat, event.action(is_drawn), is_claim)
        if self._last["type"] == "reach":
            self._in_riichi.add(seat)
        self._mover = self._mover if is_claim else seat
        self._drawn, self._last = self._drawn if kind == "reach" else -1, event.event

    def _win(self, event: Fields) -> None:
        seat, is_claim = event.seat(), event.seat("target") != event.seat()
        is_with_bonus = bool(self._flow.bonus_win_at) and "pai" not in event.event
        if not event.event.get("automatic"):
            self._decide(seat, event.action(False), is_claim or is_with_bonus)
        self.hand.ending = "claimed_win" if is_claim else "self_draw"
        stated = [name for name in _VALUE if event.event.get(name) is not None]
        self.hand.winners[seat] = {name: event.event[name] for name in stated}
        if event.event.get("ura_markers"):
            self._seen.hidden_indicators = event.tiles("ura_markers")

    def _no_win(self, event: Fields) -> None:
        reason, names = event.event.get("reason"), self._flow.actions.names
        if reason in ("foul", "false_win"):
            action = names.index("win") if reason == "false_win" else NO_ACTION
            is_claim = self._last["type"] != "tsumo"
            self.hand.foul = Decision(event.seat(), action, is_claim, self.hand.last_event)
            self.hand.ending = "illegal_action"
            return
        ending = _ENDINGS.get(reason, reason) if isinstance(reason, str) else self._likely_ending()
        self.hand.ending = ending and choose(ending, self._rules.endings, "reason")
        if ending == "nine_terminals" and "actor" in self._last:
            self._decide(self._last["actor"], event.action(False), is_claim=False)
        elif ending == "triple_ron" and not event.event.get("overruled"):
            for seat in set(range(self._flow.seats)) - {self._mover}:
                self._decide(seat, names.index("win"), is_claim=True)
        elif ending == "illegal_action":
            self._decide(event.seat(), event.number("action"), "target" in event.event)

    def _likely_ending(self) -> str | None:
        """Infers the ending of a draw that states no reason, if it was a player's choice."""
        counts = self._counts
        if self._last["type"] == "tsumo":
            return "nine_terminals"
        is_forced = counts["tsumo"] == self._flow.num_draws or counts["reach_accepted"] == 4
        is_forced |= sum(counts[kong] for kong in events.KONGS) == 4 or counts["dahai"] == 4
        return None if is_forced or "triple_ron" not in self._rules.endings else "triple_ron"

    def _pay(self, event: Fields) -> None:
        self.hand.is_finished = True
        if event.event.get("deltas") is not None:
            so_far = self.hand.payments or [0] * self._flow.seats
            self.hand.payments = np.add(so_far, event.points("deltas")).tolist()
