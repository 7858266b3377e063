"""Plays any policy from the host, one decision at a time."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from mjenv._arrays import row, with_row
from mjenv._devices.trace_cache import cached_trace
from mjenv.env.env import Env
from mjenv.env.internals import for_one_hand, under_rules
from mjenv.env.state import State
from mjenv.wrappers import policies
from mjenv.wrappers.policies import Entry, Memories, as_entry, unwrapped
from mjenv_agents import agent_turns
from mjenv_agents.numpy_agent import NumpyAgent
from mjenv_agents.policy import Policy, random_policy, seed_key


class Player:
    """Keeps the policy's memory for each seat that it is asked about.

    `env` is what the policy was made for. The states are those of `shown`, or else of one hand.
    """

    def __init__(self, env: Env, policy: Policy, shown: Env | None = None) -> None:
        shown = shown or for_one_hand(env)
        self._policy, self._seats = policy, env.num_players
        self.is_compiled = not isinstance(policy, NumpyAgent)
        if policies.reads_a_world(policy) and env != shown:
            policy = _InItsOwnEnv(env, policy)
        entry = jax.tree.map(jnp.asarray, as_entry(policy))
        compiled: Any = jax.jit if self.is_compiled else lambda f: f
        self._choose, self._probabilities, self._turns = (
            partial(compiled(partial(cached_trace(f), shown)), entry)
            for f in (_choose, _probabilities, _turns)
        )
        self.start_episode()

    def start_episode(self) -> None:
        self._memories = policies.new_memories(self._policy, self._seats)
        self._players: list[int] | None = None

    def start_hand(self, players: list[int] | None = None) -> None:
        """Begins a hand. If the seats have other `players`, their memories move with them."""
        if policies.forgets_each_hand(self._policy):
            self.start_episode()
        elif players and self._players:
            self._memories = row(self._memories, np.array([*map(self._players.index, players)]))
        self._players = players

    def choose(self, state: State, key: Array) -> tuple[int, Array]:
        """Decides for the current player. Also returns the next key."""
        action, self._memories, key = self._choose(state, key, self._memories)
        return int(action), key

    def play_on(
        self, words: np.ndarray, action: int, is_own: list[bool], key: Array
    ) -> tuple[list[tuple[int, Any]], Array]:
        """Gives the moves of `agent_turns.play`, and the next key. The policy must be compiled."""
        turns = self._turns(words, np.int32(action), np.array(is_own), key, self._memories)
        self._memories = turns.memories
        return turns.moves(), turns.key

    def suggest(self, state: State, key: Array) -> int:
        """Tells what `choose` would do, and remembers nothing of it."""
        return int(self._choose(state, key, self._memories)[0])

    def probabilities(self, state: State, remembers: bool = True) -> np.ndarray:
        """Gives the current player's probabilities as float32[action]."""
        chances, memories = self._probabilities(state, self._memories)
        self._memories = memories if remembers else self._memories
        return np.asarray(chances)


class _InItsOwnEnv:
    """Hands a policy its worlds as states of the env that it will step."""

    def __init__(self, env: Env, policy: Policy) -> None:
        self._env, self._policy = env, policy

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._policy, name)
        return partial(self._call, found) if name == "probabilities" else found

    def __call__(self, *arguments: Any) -> Any:
        return self._call(self._policy, *arguments)

    def _call(self, function: Policy, view: Any, *rest: Any) -> Any:
        def convert(name: Any, x: Any) -> Any:
            return under_rules(self._env, x) if name == "world" else x

        return function(jax.tree.map(convert, policies.inputs_of(self._policy), view), *rest)


def _choose(
    env: Env, entry: Entry, state: State, key: Array, memories: Memories
) -> tuple[Array, Memories, Array]:
    key, choice_key = jax.random.split(key)
    return *policies.act(env, unwrapped(entry), state, choice_key, memories), key


def _turns(env: Env, entry: Entry, *arguments: Any) -> agent_turns.Turns:
    return agent_turns.play(env, partial(_choose, env, entry), *arguments)


def _probabilities(
    env: Env, entry: Entry, state: State, memories: Memories
) -> tuple[Array, Memories]:
    """An agent that has no `probabilities` is taken to be sure."""
    policy = unwrapped(entry)
    mask, rate = state.legal_action_mask, getattr(policy, "probabilities", None)
    if policy is random_policy:
        return mask / mask.sum(), memories
    if rate is None:
        action, memories = policies.act(env, policy, state, seed_key(0), memories)
        return jax.nn.one_hot(action, len(mask), dtype=jnp.float32), memories
    seat, view = state.current_player, policies.view(env, policy, state, seed_key(0))
    if memories is None:
        return rate(view, mask), None
    chances, memory = rate(view, mask, row(memories, seat))
    return chances, with_row(memories, seat, memory)
