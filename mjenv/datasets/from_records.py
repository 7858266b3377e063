"""A dataset's games from records, each played under its own rules."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from mjenv._devices.trace_cache import cached_trace
from mjenv._tracing import usual_promotion
from mjenv._util.validation import InputError, require
from mjenv.core.rules import Rules
from mjenv.core.table import Table, with_scores
from mjenv.datasets import decisions
from mjenv.datasets.decisions import Ending, Unsettled
from mjenv.datasets.layout import Entry, Layout
from mjenv.env.env import Env
from mjenv.env.internals import for_one_hand, rules_of, table_of
from mjenv.env.state import State
from mjenv.records import events, reading, record
from mjenv.records.events import Fields
from mjenv.records.formats.sources import UnreadGame
from mjenv.records.hands import RecordedHand
from mjenv.records.live import own_log
from mjenv.records.playback import Playback, take
from mjenv.records.record import Record

UNWANTED = "it has none of the players that were asked for"

_LANES = 256


class _Hand(NamedTuple):
    """A hand that has been played. Its `player` is a seat, and its lists are by seat."""

    seen: Unsettled
    seats: list[int]  # where each player sat in the game's first hand
    scores_before: list[int]
    scores_after: list[int]
    last: Any  # a function that gives the final table
    fault: str | None = None


@dataclass(frozen=True)
class Converter:
    """Can be sent to another process."""

    env: Env
    layout: Layout
    options: dict[str, Any]  # in place of the records' own
    players: tuple[str, ...] | None
    min_rating: float | None

    def __call__(self, games: list[UnreadGame]) -> list[Entry]:
        opened = list(map(self.open, games))
        waiting: dict[Env, list[tuple[Record, RecordedHand]]] = defaultdict(list)
        for each in opened:
            if isinstance(each, Record) and own_log.owner(each) is None:
                waiting[for_one_hand(each.env)] += [(each, hand) for hand in each._hands]
        played: dict[int, list[_Hand]] = defaultdict(list)
        for env, hands in waiting.items():
            for first in range(0, len(hands), _LANES):
                batch = hands[first : first + _LANES]
                for (owner, _), hand in zip(batch, self._play(env, batch), strict=True):
                    played[id(owner)].append(hand)
        return [self._entry(game, x, played[id(x)]) for game, x in zip(games, opened, strict=True)]

    def open(self, game: UnreadGame) -> Record | str:
        """Reads a game, or says why it is of no use."""
        try:
            found = reading.read_for(self.env, game, self.options)
            is_alike = not self.layout.tokens or _tokens(found.env) == _tokens(self.env)
            require(is_alike, "its rules give it other tokens")
            require(self._wanted(found), UNWANTED)
            if own_log.owner(found) is None:
                return record.checked(game, found)
            require(not self.layout.hidden_planes, "one player's log has no hidden hands")
        except InputError as error:
            return str(error).removeprefix(f"{game}: ")
        return found

    def _wanted(self, game: Record) -> list[int]:
        ratings, owner = _ratings(game), own_log.owner(game)
        return [
            seat
            for seat, name in enumerate(game.names)
            if owner in (None, seat)
            and (self.players is None or name in self.players)
            and (self.min_rating is None or (ratings and ratings[seat] >= self.min_rating))
        ]

    def _play(self, env: Env, batch: list[tuple[Record, RecordedHand]]) -> list[_Hand]:
        playback = Playback(env, [hand for _, hand in batch], _LANES)
        steps = [
            (lanes, decisions.look(env, self.layout, step.before, step.actions, lanes))
            for step in playback
            if len(lanes := step.known_lanes)
        ]
        seen = decisions.by_lane(steps, len(batch), self.layout.dtype)
        tables, is_over = jax.device_get((table_of(playback.states), playback.states.terminated))
        scores, paid, found = tables.match.scores, tables.match.result.payments, []
        for lane, ((game, hand), script) in enumerate(zip(batch, playback.scripts, strict=True)):
            is_forfeit = hand.ending == "illegal_action" and not hand.foul
            after = scores[lane]
            if hand.payments and not is_forfeit:  # What was recorded stands, whatever we would pay.
                after = after - paid[lane] + hand.payments
            legal = Unsettled(*(each[: len(each) - is_forfeit] for each in seen[lane]))
            ends = hand.start["scores"], after.tolist(), partial(take, tables, lane)
            found.append(_Hand(legal, game._first_seats(hand), *ends, script.fault(is_over[lane])))
        return found

    def _follow(self, game: Record, seat: int) -> list[_Hand]:
        env, found, lane = for_one_hand(game.env), [], np.zeros(1, int)
        for moments, _, before, after in own_log.hands(game, seat):
            parts = [
                decisions.look(env, self.layout, _as_batch(state), np.array([action]), lane)
                for state, action in moments
                if action is not None
            ]
            seen, last = decisions.joined(parts, self.layout.dtype), moments[-1].state
            seats = list(range(env.num_players))
            found.append(_Hand(seen, seats, before, after, partial(table_of, last)))
        return found

    def _entry(self, game: UnreadGame, opened: Record | str, hands: list[_Hand]) -> Entry:
        about: dict[str, Any] = {"source": str(game)}
        try:
            if isinstance(opened, str):
                raise InputError(opened)
            seat = own_log.owner(opened)
            rows = self._rows(opened, hands if seat is None else self._follow(opened, seat))
        except InputError as error:
            return Entry(about | {"skipped": str(error)})
        about |= {"names": opened.names, "ratings": _ratings(opened), "decisions": len(rows)}
        return Entry(about | {"digest": reading.digest_of(opened)}, rows)

    def _rows(self, game: Record, hands: list[_Hand]) -> np.ndarray:
        for number, hand in enumerate(hands):
            require(not hand.fault, f"hand {number + 1}, {hand.fault}")
            hand.seen.rows["hand"] = number
            hand.seen.rows["player"] = np.take(hand.seats, hand.seen.rows["player"])
        seen = decisions.joined([hand.seen for hand in hands], self.layout.dtype)
        rows = decisions.settled(self.env, seen, _ending(game, hands[0], hands[-1]))
        wanted = self._wanted(game)
        return rows if len(wanted) == len(game.names) else rows[np.isin(rows["player"], wanted)]


def _tokens(env: Env) -> tuple[Any, ...]:
    env = for_one_hand(env)
    return env.token_roles, env.token_tiles, decisions.layout_of(env, True, False).tokens


def _ratings(game: Record) -> list[float] | None:
    found = game.events[0].get("ratings")
    is_sound = isinstance(found, list) and len(found) == game.env.num_players
    return found if is_sound and all(map(events.is_number, found or ())) else None


def _as_batch(state: State) -> State:
    return jax.tree.map(lambda x: np.asarray(x)[None], state)


def _ending(game: Record, first: _Hand, last: _Hand) -> Ending:
    rules, end, by_player = rules_of(game.env), game.events[-1], np.argsort(last.seats)
    scores = np.array(last.scores_after, np.int32)
    if end["type"] == "end_game" and end.get("scores") is not None:
        scores = np.array(Fields(rules.flow, end).points("scores"), np.int32)[last.seats]
    for_places = np.asarray(_placement_rewards(rules, last.last(), scores), np.float64)
    before = np.array(first.scores_before)[np.argsort(first.seats)]
    return Ending(before, scores[by_player], for_places[by_player])


@partial(jax.jit, static_argnums=0)
@cached_trace
@usual_promotion()
def _placement_rewards(rules: Rules, table: Table, scores: Array) -> Array:
    return rules.placement_rewards(with_scores(table, scores))
