"""One episode, played from the host a move at a time and written down as it goes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from mjenv.core import deal, match
from mjenv.core.rules import Rules
from mjenv.core.table import ILLEGAL_ACTION, Match, Table
from mjenv.env import Env, turned
from mjenv.options import require
from mjenv.records import events, narration
from mjenv.records.events import Event
from mjenv.state import State


@partial(jax.jit, static_argnums=0)
def _look_ahead(rules: Rules, table: Table) -> tuple[Array, Array, tuple[Match, Any, Array]]:
    is_last, closed, start, extra = match.look_ahead(rules, table)
    start = replace(start, is_over=jnp.bool_(False))
    return is_last, closed.match.scores, (start, extra, deal.shuffle(rules, start, extra)[0])


class Sitting:
    """Seats are numbered from the first dealer, as in mjai. A match pauses after each hand."""

    def __init__(self, env: Env, first: State, names: Sequence[str] | None = None) -> None:
        """`names` are by player, and `first` is what `env.init` or `env.init_from` gave."""
        require(np.ndim(first.terminated) == 0, "a game is one table: pick a lane of the batch")
        require(first._rules == env._rules, "this state belongs to an env with other rules")
        require(first._step_count == 0, "a game must be given from the first state of its episode")
        names = [f"Player {n}" for n in range(env.num_players)] if names is None else names
        require(len(names) == env.num_players, f"give a name for each of {env.num_players} players")
        self._rules, self.env = env._rules, env._for_one_hand

        rules, (table, scores) = env._rules, jax.device_get((first._table, first._rewarded))
        now, shift = table.match, int(table.match.passes - table.match.dealer) % env.num_players
        start = {name: getattr(table.extra, name) for name in rules.situation}
        start |= {"dealer": now.dealer, "passes": now.passes, "scores": scores}
        start = turned(start | {"hands_played": now.hand_number}, shift)
        self.players: list[int] = np.roll(rules.players(table), shift).tolist()  # by seat
        self.names = [str(names[player]) for player in self.players]
        header = {"version": env.version, "players": self.players, "key": now.key.tolist()}
        self.events: list[Event] = [events.start_game(env.id, env.options, self.names, **header)]
        self.final_scores: list[int] | None = None
        self._next: Any = *self.env._situation(now.key, **start), table.wall
        self.deal()
        is_dealt = np.array_equal(np.roll(table.hands, shift, axis=0), self.table.hands)
        require(is_dealt, "this state's wall does not deal its hands, as after `resample`")

    @property
    def is_between_hands(self) -> bool:
        return self._next is not None

    @property
    def is_over(self) -> bool:
        return self.final_scores is not None

    @property
    def seat(self) -> int:
        """Who is to act."""
        return int(self.state.current_player)

    def deal(self) -> None:
        (start, extra, wall), self._next = self._next, None
        self._show(self.env._init_from(start, extra, wall))
        self._narrator = narration.Narrator(self.env._rules, self.table)
        self.events += narration.deal(self.env._rules, self.table, np.asarray(start.scores))

    def act(self, action: int) -> None:
        seat = self.seat
        self._show(self.env.step(self.state, np.int32(action)))
        self.events += self._narrator.step(seat, action, self.table)
        if self.state.terminated:
            self._end_hand()

    def move(self, action: int) -> Event:
        """The event that a legal action asks for."""
        return narration.move(self.env._rules, self.table, self.seat, action)

    def _show(self, state: State) -> None:
        self.state, self.table = state, jax.tree.map(np.asarray, state._table)

    def _end_hand(self) -> None:
        self.events.append({"type": "end_kyoku"})
        is_last, scores = True, self.table.match.scores
        if self._rules.episode == "match" and self.table.ending != ILLEGAL_ACTION:
            is_last, scores, self._next = jax.device_get(_look_ahead(self._rules, self.table))
        if is_last:
            self._next, self.final_scores = None, scores.tolist()
            self.events.append({"type": "end_game", "scores": self.final_scores})
