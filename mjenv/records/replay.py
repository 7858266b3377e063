"""Compares recorded hands with what the environment makes of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np

from mjenv._arrays import i32
from mjenv._devices.trace_cache import cached_trace
from mjenv.core import match, seating
from mjenv.core.actions import NO_ACTION
from mjenv.core.host_table import concealed_tiles, value_of
from mjenv.core.rules import Rules
from mjenv.core.table import CLAIMS, Table
from mjenv.env.env import Env
from mjenv.env.internals import rules_of, table_of
from mjenv.env.outcome import Outcome
from mjenv.env.state import State
from mjenv.records.events import Event, tile_name
from mjenv.records.hands import Decision, RecordedHand
from mjenv.records.playback import Playback, Script


class Trial(NamedTuple):
    """One hand, and what its record says comes next."""

    hand: RecordedHand
    next_start: dict[str, Any] | None
    end_game: Event
    knows_rules: bool  # otherwise the record and the env may differ on when a match ends


class Mismatch(NamedTuple):
    event: int
    expected: Any
    got: Any


def trials(events: list[Event], hands: list[RecordedHand]) -> list[Trial]:
    starts, knows_rules = [hand.start for hand in hands[1:]], not events[0]["mjenv"].get("assumed")
    return [
        Trial(*pair, events[-1], knows_rules) for pair in zip(hands, [*starts, None], strict=True)
    ]


def try_hands(env: Env, batch: Sequence[Trial]) -> list[Mismatch | None]:
    playback = Playback(env, [trial.hand for trial in batch])
    for _ in playback:
        pass
    return mismatches(env, batch, playback)


def mismatches(env: Env, batch: Sequence[Trial], played: Playback) -> list[Mismatch | None]:
    """The first in each hand, once they have been played."""
    states, outcomes = played.states, _outcomes(played.env, played.states)
    sequels = (
        _sequels(rules_of(env), table_of(states)) if rules_of(env).episode == "match" else None
    )
    found, results = [], jax.device_get((states, outcomes, sequels))
    for lane, (trial, script) in enumerate(zip(batch, played.scripts, strict=True)):
        state, outcome, sequel = jax.tree.map(lambda x, lane=lane: x[lane], results)
        mismatch = _refused_move(env, script, state, outcome)
        for what, recorded, ours in () if mismatch else _pairs(env, trial, state, outcome, sequel):
            if recorded != ours:
                mismatch = Mismatch(trial.hand.last_event, {what: recorded}, {what: ours})
                break
        found.append(mismatch)
    return found


@partial(jax.jit, static_argnums=0)
@cached_trace
def _outcomes(env: Env, states: State) -> Outcome:
    return jax.vmap(env.outcome)(states)


@partial(jax.jit, static_argnums=0)
@cached_trace
def _sequels(rules: Rules, tables: Table) -> dict[str, Any]:
    def sequel(table: Table) -> dict[str, Any]:
        is_last, closed, start, ledger = match.prepare_next_hand(rules, table)
        situation = {name: getattr(ledger, name) for name in rules.situation}
        situation |= {
            "dealer": start.dealer,
            "passes": start.dealer_rotations,
            "scores": start.scores,
        }
        return {
            "is_last": is_last,
            "next": situation,
            "scores": seating.by_player(rules, closed, closed.match.scores),
            "results": rules.results(closed),
        }

    return jax.vmap(sequel)(tables)


def _refused_move(env: Env, script: Script, state: State, outcome: Outcome) -> Mismatch | None:
    hand, names = script.hand, env.action_names
    rest = script.left
    if hand.foul and not rest:
        return _unjust_foul(env, hand.foul, state)
    if not rest and (state.terminated or not hand.is_finished):
        return None
    legal = ", ".join(names[action] for action in np.flatnonzero(state.legal_action_mask))
    got = f"seat {state.current_player}: one of {legal}"
    got = env.ending_names[outcome.ending] if state.terminated else got
    if not rest:
        return Mismatch(hand.last_event, {"move": hand.ending or "a draw"}, {"move": got})
    seat, action, _, event, _ = rest[0]
    name = names[action] if action < len(names) else "an illegal action"
    return Mismatch(event, {"move": f"seat {seat}: {name}"}, {"move": got})


def _unjust_foul(env: Env, foul: Decision, state: State) -> Mismatch | None:
    """Objects to a foul for a move that the rules allow."""
    table, first_named = table_of(state), rules_of(env).flow.actions.first_named
    if foul.action == NO_ACTION or state.terminated or foul.is_claim != (table.phase == CLAIMS):
        return None
    is_legal = state.legal_action_mask[foul.action] and state.current_player == foul.seat
    if is_legal or (foul.is_claim and table.claims[foul.seat] >> foul.action - first_named & 1):
        legal = f"seat {foul.seat}: {env.action_names[foul.action]} is legal"
        return Mismatch(foul.event, {"move": "a foul"}, {"move": legal})
    return None


def _pairs(
    env: Env, trial: Trial, state: State, outcome: Outcome, sequel: Any
) -> Iterator[tuple[str, Any, Any]]:
    """What is compared, the record's side of it, and ours."""
    hand, tile_set = trial.hand, rules_of(env).flow.tiles
    if hand.foul:
        if rules_of(env).flow.penalty:
            fouled = replace(table_of(state), turn=i32(hand.foul.seat))
            yield "payments", hand.payments, match.penalties(rules_of(env).flow, fouled).tolist()
        return
    yield "ending", hand.ending, hand.ending and env.ending_names[outcome.ending]
    if not hand.is_finished or hand.ending == "illegal_action":
        return
    ours = [Counter(concealed_tiles(table_of(state), seat)) for seat in range(env.num_players)]
    for seat, pair in enumerate(zip(hand.tiles, ours, strict=True)):
        if pair[0] != pair[1]:
            recorded, held = (
                [tile_name(tile_set, tile) for tile in sorted(x.elements())] for x in pair
            )
            yield f"tiles of seat {seat}", recorded, held
    winners = np.flatnonzero(outcome.winners).tolist()
    values = {seat: value_of(rules_of(env), table_of(state), seat) for seat in winners}
    stated = {
        seat: {name: values[seat][name] for name in hand.winners.get(seat, ())} for seat in winners
    }
    yield "winners", hand.winners, stated
    yield "payments", hand.payments, hand.payments and outcome.payments.tolist()
    if sequel:
        yield from _sequel_pairs(trial, jax.tree.map(lambda x: x.tolist(), sequel))


def _sequel_pairs(trial: Trial, sequel: dict[str, Any]) -> Iterator[tuple[str, Any, Any]]:
    following = "match over" if sequel["is_last"] and trial.knows_rules else sequel["next"]
    if trial.next_start:
        yield "next", {name: trial.next_start[name] for name in sequel["next"]}, following
    elif "scores" in trial.end_game and trial.knows_rules:
        yield "next", "match over", following
        yield "final scores", trial.end_game["scores"], sequel["scores"]
        if "results" in trial.end_game and sequel["results"]:
            yield "results", trial.end_game["results"], [x / 1000 for x in sequel["results"]]
