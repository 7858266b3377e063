"""One episode, played from the host a move at a time and written down as it goes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from mjenv._util.validation import require
from mjenv._xla.programs import usual_promotion
from mjenv.core import deal, match
from mjenv.core.rules import Rules
from mjenv.core.table import ILLEGAL_ACTION, Match, Table
from mjenv.env import internals
from mjenv.env.env import Env, turned
from mjenv.env.internals import for_one_hand, rules_of, table_of
from mjenv.env.state import State
from mjenv.records import events
from mjenv.records.events import Event
from mjenv.records.live import narration


@partial(jax.jit, static_argnums=0)
@usual_promotion()
def _prepare_next_hand(rules: Rules, table: Table) -> tuple[Array, Table, tuple[Match, Any, Array]]:
    is_last, closed, start, ledger = match.prepare_next_hand(rules, table)
    start = replace(start, is_over=jnp.bool_(False))
    return is_last, closed, (start, ledger, deal.shuffle(rules, start, ledger)[0])


class LiveGame:
    """A game that pauses after each hand. Its seats count from the first dealer, as in mjai."""

    def __init__(self, env: Env, first: State, names: Sequence[str] | None = None) -> None:
        """Starts from `first`, which `env.init` or `env.init_from` gave. `names` are by player."""
        require(np.ndim(first.terminated) == 0, "a game is one table: pick a lane of the batch")
        require(rules_of(first) == rules_of(env), "this state belongs to an env with other rules")
        require(first._step_count == 0, "a game must be given from the first state of its episode")
        names = [f"Player {n}" for n in range(env.num_players)] if names is None else names
        require(len(names) == env.num_players, f"give a name for each of {env.num_players} players")
        self._rules, self.env = rules_of(env), for_one_hand(env)

        rules, (table, scores) = (
            rules_of(env),
            jax.device_get((table_of(first), internals.rewarded_scores(first))),
        )
        now, shift = (
            table.match,
            int(table.match.dealer_rotations - table.match.dealer) % env.num_players,
        )
        start = {name: getattr(table.ledger, name) for name in rules.situation}
        start |= {"dealer": now.dealer, "passes": now.dealer_rotations, "scores": scores}
        start = turned(start | {"hands_played": now.hand_number}, shift)
        self.players: list[int] = np.roll(rules.players(table), shift).tolist()  # by seat
        self.names = [str(names[player]) for player in self.players]
        header = {"version": env.version, "players": self.players, "key": now.key.tolist()}
        self.events: list[Event] = [events.start_game(env.id, env.options, self.names, **header)]
        self.final_table: Table | None = None  # once the match has been closed
        self._next: Any = *internals.situation(self.env, now.key, **start), table.wall
        self.deal()
        is_dealt = np.array_equal(np.roll(table.hands, shift, axis=0), self.table.hands)
        require(is_dealt, "this state's wall does not deal its hands, as after `resample`")

    @property
    def is_between_hands(self) -> bool:
        return self._next is not None

    @property
    def is_over(self) -> bool:
        return self.final_table is not None

    @property
    def final_scores(self) -> list[int] | None:
        return None if self.final_table is None else self.final_table.match.scores.tolist()

    @property
    def seat(self) -> int:
        """Who is to act."""
        return int(self.state.current_player)

    def deal(self) -> None:
        (start, ledger, wall), self._next = self._next, None
        self._show(internals.deal(self.env, start, ledger, wall))
        self._narrator = narration.Narrator(rules_of(self.env), self.table)
        self.events += narration.deal(rules_of(self.env), self.table, np.asarray(start.scores))

    def act(self, action: int) -> None:
        seat = self.seat
        self._show(self.env.step(self.state, np.int32(action)))
        self.events += self._narrator.step(seat, action, self.table)
        if self.state.terminated:
            self._end_hand()

    def move(self, action: int) -> Event:
        """The event that a legal action asks for."""
        return narration.move(rules_of(self.env), self.table, self.seat, action)

    def _show(self, state: State) -> None:
        self.state, self.table = state, jax.tree.map(np.asarray, table_of(state))

    def _end_hand(self) -> None:
        self.events.append({"type": "end_kyoku"})
        is_last, closed = True, self.table
        if self._rules.episode == "match" and self.table.ending != ILLEGAL_ACTION:
            is_last, closed, self._next = jax.device_get(
                _prepare_next_hand(self._rules, self.table)
            )
        if is_last:
            self._next, self.final_table = None, closed
            self.events.append({"type": "end_game", "scores": self.final_scores})
