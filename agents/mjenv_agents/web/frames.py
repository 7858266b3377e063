"""A record as the moments that the replay page steps through."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import jax
import numpy as np

from mjenv._util.validation import require
from mjenv.core.rules import Rules
from mjenv.core.table import TURN
from mjenv.env.internals import rules_of, table_of
from mjenv.records import replay
from mjenv.records.events import Fields
from mjenv.records.hands import RecordedHand
from mjenv.records.live import own_log
from mjenv.records.live.own_log import Moment, OwnHand
from mjenv.records.playback import HANDS_AT_ONCE, Playback, Step, take
from mjenv.records.record import Record
from mjenv.render.account import Account, Bookkeeper, Payment
from mjenv.render.scene import Scene, scene_of
from mjenv.tiles.kinds import NO_TILE


class Frame(NamedTuple):
    moment: Moment
    scene: Scene
    account: Account | None = None  # None if it is the same as before


class Hand(NamedTuple):
    frames: list[Frame]
    seats: list[int]  # where each player sat in the first hand
    scores: list[int]  # by seat, at its end


def names_of(record: Record) -> list[str]:
    """Numbers the players who share a name. The number comes first, since a plate cuts the end."""
    names = record.names
    return [f"{seat + 1} {x}" if names.count(x) > 1 else x for seat, x in enumerate(names)]


def of_whole_record(record: Record) -> Iterator[Hand]:
    trials = replay.trials(record.events, record._hands)
    for first in range(0, len(trials), HANDS_AT_ONCE):
        batch = trials[first : first + HANDS_AT_ONCE]
        playback = Playback(record.env, [trial.hand for trial in batch])
        moments: list[list[Moment]] = [[] for _ in batch]
        for step in playback:
            for lane, moment in _moments(step):
                moments[lane].append(moment)
        for number, mismatch in enumerate(
            replay.mismatches(record.env, batch, playback), first + 1
        ):
            if mismatch:
                _object_to(number, mismatch)
        last = jax.device_get(playback.states)
        for lane, trial in enumerate(batch):
            yield _hand(record, trial.hand, [*moments[lane], Moment(take(last, lane))])


def _moments(step: Step) -> Iterator[tuple[int, Moment]]:
    before = jax.device_get(step.before)
    for lane in step.lanes.tolist():
        action = int(step.actions[lane])
        # A saved game may end on an illegal action.
        is_legal = action in np.flatnonzero(before.legal_action_mask[lane])
        yield (
            lane,
            Moment(take(before, lane), action if is_legal and not step.guesses[lane] else None),
        )


def _object_to(hand: int, mismatch: replay.Mismatch) -> None:
    """Warns of a hand that is scored otherwise, and refuses one that cannot be played."""
    difference = "hand {}, event {}: expected {}, got {}".format(hand, *mismatch)
    complaint = f"{difference}; for other rules give --preset or --option"
    require("move" not in mismatch.expected, complaint)
    warnings.warn(complaint, stacklevel=1)


def _hand(record: Record, hand: RecordedHand, moments: list[Moment]) -> Hand:
    rules, seats = rules_of(record.env).for_one_hand, record._first_seats(hand)
    players = names_of(record)
    names, frames, latest = [players[seat] for seat in seats], list[Frame](), None
    books = Bookkeeper(rules, table_of(moments[0].state), hand.start["scores"], names)
    for place, moment in enumerate(moments):
        if place:
            books.step(table_of(moment.state))
        scene, account = scene_of(rules, books.table, names=names), books.account()
        frames.append(Frame(moment, scene, None if account == latest else account))
        latest = account
    if hand.foul:
        paid = [*account.payments, Payment("Foul", "", hand.payments or [0] * len(seats))]
        scene = replace(scene, status=f"Ended by a foul of {names[hand.foul.seat]}")
        frames.append(Frame(moments[-1], scene, account := _adding_up(paid, len(seats))))
    return Hand(frames, seats, np.add(hand.start["scores"], account.changes).tolist())


def _adding_up(payments: list[Payment], seats: int) -> Account:
    changes = sum((np.array(each.changes) for each in payments), np.zeros(seats, int))
    return Account(payments, changes.tolist(), {}, [], None)


def of_own_log(record: Record, seat: int) -> Iterator[Hand]:
    """The other hands are unknown, so each result is shown as the log tells it."""
    rules, seats = rules_of(record.env).for_one_hand, list(range(record.env.num_players))
    names = names_of(record)
    for hand in own_log.hands(record, seat):
        moments = [Moment(jax.device_get(state), action) for state, action in hand.moments]
        frames = [Frame(x, _own_scene(rules, x, seat, names)) for x in moments]
        frames[0] = frames[0]._replace(account=_adding_up([], len(seats)))
        if hand.results:
            frames[-1] = _own_result(rules, frames[-1], hand, names)
        yield Hand(frames, seats, hand.scores_after)


def _own_scene(rules: Rules, moment: Moment, seat: int, names: Sequence[str]) -> Scene:
    table = table_of(moment.state)
    scene = scene_of(rules, table, seat, names)
    for other, side in enumerate(scene.sides):
        if other != seat:
            held = [NO_TILE] * (rules.flow.shapes.hand_size - 3 * len(side.melds))
            drawn = NO_TILE if table.phase == TURN and table.turn == other else None
            scene.sides[other] = replace(side, hand=held, drawn=drawn)
    return scene


def _own_result(rules: Rules, last: Frame, hand: OwnHand, names: Sequence[str]) -> Frame:
    payments, rest = [], np.subtract(hand.scores_after, hand.scores_before)
    for event in hand.results:
        result, title = Fields(rules.flow, event), "Nobody won"
        if event["type"] == "hora":
            winner, source = result.seat(), result.seat("target")
            how = "by self-draw" if winner == source else f"on a tile from {names[source]}"
            title = f"{names[winner]} won {how}"
        changes = result.points("deltas") if event.get("deltas") else [0] * len(names)
        payments.append(Payment(title, "As the log tells it.", changes))
        rest = rest - changes
    status = ", and ".join(payment.title for payment in payments)
    payments = [Payment("Deposits", "", rest.tolist())] * bool(rest.any()) + payments
    sides = [replace(x, points=n) for x, n in zip(last.scene.sides, hand.scores_after, strict=True)]
    scene = replace(last.scene, sides=sides, status=status)
    return Frame(last.moment, scene, _adding_up(payments, len(names)))
