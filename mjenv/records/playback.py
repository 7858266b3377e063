"""Plays recorded hands through the real `step`, many at once."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from mjenv.core.table import CLAIMS, ENDED
from mjenv.env.env import Env
from mjenv.env.internals import for_one_hand, table_of
from mjenv.env.state import State
from mjenv.records.hands import RecordedHand

HANDS_AT_ONCE = 64


@functools.cache
def batched_step(env: Env) -> Callable[..., State]:
    return jax.jit(jax.vmap(env.step))


@functools.cache
def batched_start(env: Env) -> Callable[..., State]:
    return jax.jit(jax.vmap(lambda wall, start: env.init_from(wall, **start)))


class Script:
    """Chooses a hand's recorded actions, and the passes between them."""

    def __init__(self, env: Env, hand: RecordedHand) -> None:
        self.hand, self.followed = hand, 0
        self._pass = env.action_names.index("pass") if "pass" in env.action_names else None

    def next_action(self, seat: int, phase: int, mask: np.ndarray) -> int | None:
        """Chooses the next action, or None where the record stops or the mask refuses its move."""
        rest = self.hand.decisions[self.followed :]
        if rest and (rest[0].seat, rest[0].is_claim) == (seat, phase == CLAIMS):
            action = rest[0].action
            is_forfeit = len(rest) == 1 and self.hand.ending == "illegal_action"
            self.followed += bool(is_forfeit or mask[action])
            return action if is_forfeit or mask[action] else None
        if not (rest or self.hand.is_finished):
            return None
        if phase == ENDED:  # The deal itself has won.
            return int(mask.argmax())
        return self._pass if self._pass is not None and mask[self._pass] else None


class Step(NamedTuple):
    before: State  # [lane]
    actions: np.ndarray  # int32[lane]
    lanes: np.ndarray  # int[n]: those that play; a hand's lane is its place in the list


class Playback:
    """Up to `HANDS_AT_ONCE` hands. Iterating plays each until it ends or its script fails."""

    def __init__(self, env: Env, hands: Sequence[RecordedHand]) -> None:
        self.env, self.scripts = for_one_hand(env), [Script(env, hand) for hand in hands]
        filled = [*hands, *[hands[0]] * (HANDS_AT_ONCE - len(hands))]
        starts: dict[str, Any] = {
            name: np.array([hand.start[name] for hand in filled], np.int32)
            for name in hands[0].start
        }
        self.states = batched_start(self.env)(np.stack([hand.wall for hand in filled]), starts)

    def __iter__(self) -> Iterator[Step]:
        while True:
            states = self.states
            seen = states.current_player, table_of(states).phase, states.legal_action_mask
            seats, phases, masks = map(np.asarray, seen)
            is_live = ~(np.asarray(states.terminated) | np.asarray(states.truncated))
            actions = np.full(HANDS_AT_ONCE, -1, np.int32)
            for lane in np.flatnonzero(is_live[: len(self.scripts)]).tolist():
                action = self.scripts[lane].next_action(seats[lane], phases[lane], masks[lane])
                actions[lane] = -1 if action is None else action
            if actions.max() < 0:
                return
            yield Step(states, actions, np.flatnonzero(actions >= 0))
            halted = replace(states, truncated=jnp.asarray(actions < 0))
            self.states = batched_step(self.env)(halted, actions)
