"""One episode, played from the host a move at a time and written down as it goes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from mjenv._devices.flat import Flat, jit_for_host
from mjenv._devices.trace_cache import cached_trace, cached_types
from mjenv._tracing import usual_promotion
from mjenv._util.validation import require
from mjenv.core import deal, host_table, match, seating
from mjenv.core.rules import Rules
from mjenv.core.table import ILLEGAL_ACTION, Match, Table
from mjenv.env import internals
from mjenv.env.env import Env
from mjenv.env.internals import for_one_hand, rules_of, table_of
from mjenv.env.state import State
from mjenv.records import events
from mjenv.records.events import Event
from mjenv.records.live import narration


@partial(jax.jit, static_argnums=0)
@cached_trace
@usual_promotion()
def _prepare_next_hand(rules: Rules, table: Table) -> tuple[Array, Table, Any, Any]:
    """Also tells where each seat's next player sits now, if that can change."""
    is_last, closed, start, ledger = match.prepare_next_hand(rules, table)
    start = replace(start, is_over=jnp.bool_(False))
    wall, moves = deal.shuffle(rules, start, ledger)[0], seating.moves(rules, table, start)
    return is_last, closed, (start, ledger, wall), moves


def _with_public(env: Env, state: State) -> Any:
    return state, host_table.public_arrays(rules_of(env), table_of(state))


def _first(env: Env) -> Any:
    return _with_public(env, env.init(jax.random.PRNGKey(0)))


@cache
def flat_of(env: Env) -> Flat:
    """Gives the layout of a state together with the arrays that narration reads."""
    return Flat.of(cached_types(_first, env))


@usual_promotion()
def flat_step(env: Env, words: Array, action: Array) -> Array:
    flat = flat_of(env)
    return flat.pack(_with_public(env, env.step(flat.unpack(words)[0], action)))


_step_from_host = jit_for_host(cached_trace(flat_step), static_argnums=0)


@partial(jax.jit, static_argnums=0)
@cached_trace
@usual_promotion()
def _flat_deal(env: Env, start: Match, ledger: Any, wall: Array) -> Array:
    return flat_of(env).pack(_with_public(env, internals.deal(env, start, ledger, wall)))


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
        self._flat = flat_of(self.env)

        rules, (table, scores) = (
            rules_of(env),
            jax.device_get((table_of(first), internals.rewarded_scores(first))),
        )
        now, shift = (
            table.match,
            int(table.match.dealer_rotations - table.match.dealer) % env.num_players,
        )
        start = {name: getattr(table.ledger, name) for name in rules.situation}
        start |= {"dealer": now.dealer, "passes": now.dealer_rotations}
        start["scores"] = scores[rules.players(table)]
        start = seating.turned(start | {"hands_played": now.hand_number}, shift)
        self.players: list[int] = np.roll(rules.players(table), shift).tolist()  # by seat
        self.first_players, self._names = self.players, list(map(str, names))
        self._next_players = self.players
        header = {"version": env.version, "players": self.players, "key": now.key.tolist()}
        self.events: list[Event] = [events.start_game(env.id, env.options, self.names, **header)]
        self.final_table: Table | None = None  # once the match has been closed
        self._next: Any = *internals.situation(self.env, now.key, **start), table.wall
        self.deal()
        is_dealt = np.array_equal(np.roll(table.hands, shift, axis=0), self.table.hands)
        require(is_dealt, "this state's wall does not deal its hands, as after `resample`")

    @property
    def names(self) -> list[str]:
        """By seat."""
        return [self._names[player] for player in self.players]

    @property
    def is_between_hands(self) -> bool:
        return self._next is not None

    @property
    def is_over(self) -> bool:
        return self.final_table is not None

    @property
    def final_scores(self) -> list[int] | None:
        """By seat."""
        return None if self.final_table is None else self.final_table.match.scores.tolist()

    @property
    def seat(self) -> int:
        """Who is to act."""
        return int(self.state.current_player)

    @property
    def legal_actions(self) -> list[int]:
        return (
            [] if self.state.terminated else np.flatnonzero(self.state.legal_action_mask).tolist()
        )

    def deal(self) -> None:
        (start, ledger, wall), self._next = self._next, None
        self._read(_flat_deal(self.env, start, ledger, wall))
        self._narrator = narration.Narrator(rules_of(self.env), self.table)
        first, *rest = narration.deal(rules_of(self.env), self.table, np.asarray(start.scores))
        self.players = self._next_players
        moved = {} if self.players == self.first_players else {"players": self.players}
        self.events += [first | moved, *rest]

    def act(self, action: int, after: Any = None) -> None:
        """Plays an action. `after` is the packed state that it leads to, if that is known."""
        seat = self.seat
        if after is None:
            after = _step_from_host(self.env, self.words, np.int32(action))
        self._read(after)
        shown = host_table.public(rules_of(self.env), self.table, self._public)
        self.events += self._narrator.step(seat, action, self.table, shown)
        if self.state.terminated:
            self._end_hand()

    def move(self, action: int) -> Event:
        """The event that a legal action asks for."""
        return narration.move(rules_of(self.env), self.table, self.seat, action)

    def _read(self, words: Any) -> None:
        """Its `state` and `table` are of NumPy arrays."""
        self.words = np.asarray(words)
        self.state, self._public = self._flat.on_host(self.words)
        self.table = table_of(self.state)

    def _end_hand(self) -> None:
        self.events.append({"type": "end_kyoku"})
        is_last, closed = True, self.table
        if self._rules.episode == "match" and self.table.ending != ILLEGAL_ACTION:
            found = jax.device_get(_prepare_next_hand(self._rules, self.table))
            is_last, closed, self._next, moves = found
            self._next_players = self.players if moves is None else [self.players[x] for x in moves]
        if is_last:
            self._next, self.final_table = None, closed
            scores = [closed.match.scores[self.players.index(x)].item() for x in self.first_players]
            self.events.append({"type": "end_game", "scores": scores})
