"""Plays recorded hands through the real `step`, many at once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import jax
import numpy as np
from jax import Array

from mjenv._devices.trace_cache import cached_trace
from mjenv.core.table import CLAIMS, ENDED
from mjenv.env.env import Env
from mjenv.env.internals import for_one_hand, table_of
from mjenv.env.state import State
from mjenv.records.hands import Decision, RecordedHand

T = TypeVar("T")

HANDS_AT_ONCE = 64


def take(batch: T, rows: Any) -> T:
    return jax.tree.map(lambda field: np.asarray(field)[rows], batch)


@partial(jax.jit, static_argnums=0)
@cached_trace
def batched_step(env: Env, states: State, actions: Array) -> State:
    return jax.vmap(env.step)(states, actions)


@partial(jax.jit, static_argnums=0)
@cached_trace
def batched_start(env: Env, walls: Array, starts: dict[str, Array]) -> State:
    return jax.vmap(lambda wall, start: env.init_from(wall, **start))(walls, starts)


def could_lose_to(claim: int, passing: Any, mask: np.ndarray) -> bool:
    """Whether a mask has a claim that is no stronger. Claims follow the pass, the weakest first."""
    return bool(mask[passing + 1 : claim + 1].any())


class Script:
    """Chooses a hand's recorded actions, and the passes between them."""

    def __init__(self, env: Env, hand: RecordedHand) -> None:
        self.hand, self.followed = hand, 0
        self._pass = env.action_names.index("pass") if "pass" in env.action_names else None

    def next_action(self, seat: int, phase: int, mask: np.ndarray) -> int | None:
        """Chooses the next action, or None where the record stops or the mask refuses its move."""
        hand, foul = self.hand, self.hand.foul
        while (due := self._due) and due.is_unchecked and self._cannot_be_made(seat, phase, mask):
            self.followed += 1
        if foul and not due and (foul.is_claim or phase != CLAIMS):
            return None
        if due and due.seat == seat and due.is_claim == (phase == CLAIMS):
            is_forfeit = hand.ending == "illegal_action" and due is hand.decisions[-1] and not foul
            if not (is_forfeit or mask[due.action]):
                return None
            self.followed += 1
            return due.action
        if not (due or hand.is_finished):
            return None
        if phase == ENDED:  # The deal itself has won.
            return int(mask.argmax())
        return self._pass if self._pass is not None and mask[self._pass] else None

    def is_guess(self, action: int, mask: np.ndarray) -> bool:
        """Whether the action just chosen is a pass that may have been a claim, and lost."""
        if action != self._pass or self.hand.shows_every_claim:
            return False
        around = self.hand.decisions[max(self.followed - 1, 0) : self.followed + 1]
        return any(x.is_claim and could_lose_to(x.action, self._pass, mask) for x in around)

    def fault(self, is_over: bool) -> str | None:
        """Says why the hand could not be played as it was recorded, once it has been tried."""
        hand = self.hand
        if self.left:
            return f"event {self.left[0].event}: the rules refuse the move"
        stops_early = hand.is_finished and not (is_over or hand.foul)
        return f"event {hand.last_event}: by the rules the hand goes on" if stops_early else None

    @property
    def left(self) -> list[Decision]:
        """The decisions that have not been made, and should have been."""
        return [each for each in self.hand.decisions[self.followed :] if not each.is_unchecked]

    @property
    def _due(self) -> Decision | None:
        decisions = self.hand.decisions
        return decisions[self.followed] if self.followed < len(decisions) else None

    def _cannot_be_made(self, asked: int, phase: int, mask: np.ndarray) -> bool:
        """Whether the rules do not offer the next decision, which is an unchecked claim."""
        made, rest = self.hand.decisions[: self.followed], self.hand.decisions[self.followed :]
        if not made:
            return False
        mover, seats = [x.seat for x in made if not x.is_claim][-1], len(self.hand.tiles)
        has_had_turn = phase != CLAIMS or (rest[0].seat - mover) % seats < (asked - mover) % seats
        return has_had_turn or (rest[0].seat == asked and not mask[rest[0].action])


class Step(NamedTuple):
    before: State  # [lane]
    actions: np.ndarray  # int32[lane]
    lanes: np.ndarray  # int[n]: those that play; a hand's lane is its place in the list
    guesses: np.ndarray  # bool[lane]: the record cannot show what was done, so it is taken to pass

    @property
    def known_lanes(self) -> np.ndarray:
        return self.lanes[~self.guesses[self.lanes]]


class Playback:
    """Up to `lanes` hands. Iterating plays each until it ends or its script fails."""

    def __init__(self, env: Env, hands: Sequence[RecordedHand], lanes: int = HANDS_AT_ONCE) -> None:
        self.env, self.scripts = for_one_hand(env), [Script(env, hand) for hand in hands]
        filled = [*hands, *[hands[0]] * (lanes - len(hands))]
        starts: dict[str, Any] = {
            name: np.array([hand.start[name] for hand in filled], np.int32)
            for name in hands[0].start
        }
        self.states = batched_start(self.env, np.stack([hand.wall for hand in filled]), starts)

    def __iter__(self) -> Iterator[Step]:
        while True:
            states = self.states
            seen = states.current_player, table_of(states).phase
            seats, phases = (np.asarray(each).tolist() for each in seen)
            is_live = ~(np.asarray(states.terminated) | np.asarray(states.truncated))
            masks, actions = np.asarray(states.legal_action_mask), np.full(len(seats), -1, np.int32)
            guesses = np.zeros(len(seats), bool)
            for lane in np.flatnonzero(is_live[: len(self.scripts)]).tolist():
                script, mask = self.scripts[lane], masks[lane]
                if (action := script.next_action(seats[lane], phases[lane], mask)) is not None:
                    actions[lane], guesses[lane] = action, script.is_guess(action, mask)
            if actions.max() < 0:
                return
            yield Step(states, actions, np.flatnonzero(actions >= 0), guesses)
            self.states = batched_step(self.env, replace(states, truncated=actions < 0), actions)
