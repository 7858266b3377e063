"""A game for one agent, in which a fixed policy takes every other seat."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pgx
from flax import struct
from jax import Array
from jax.typing import ArrayLike

from mjenv._arrays import i32
from mjenv._ops.threefry import split_key
from mjenv._tracing import jit_method, while_loop
from mjenv._util.validation import require
from mjenv.core.rules import Rules
from mjenv.env import checks, packed_state
from mjenv.env.env import Env
from mjenv.env.internals import rules_of
from mjenv.env.packed_state import Packable
from mjenv.env.state import State
from mjenv.wrappers import policies
from mjenv.wrappers.policies import Memories, Policy

AGENT = 0  # any number would do, since the first dealer is random


@struct.dataclass
class SingleAgentState(Packable, pgx.State):
    """pgx's six public fields as in a game for one player, and the whole game."""

    current_player: Array  # int32[]: always 0
    observation: Array  # bool[kind, plane]
    rewards: Array  # float32[1]: all that the agent earned since its last decision
    terminated: Array  # bool[]
    truncated: Array  # bool[]
    legal_action_mask: Array  # bool[action]
    _step_count: Array  # int32[]
    _game: State
    _key: Array  # uint32[2]: for the opponents' choices
    _owed: Array  # float32[]: earned and not yet paid, as before the first decision
    _memories: Memories  # [seat, ...]: the opponents'

    @property
    def game(self) -> State:
        """The state of the wrapped env, for its `outcome` and `scores`. The agent is player 0."""
        return self._game

    @property
    def env_id(self) -> str:
        return self._game.env_id

    @property
    def _rules(self) -> Rules:
        return rules_of(self._game)

    def to_svg(self, **options: Any) -> str:
        return self._game.to_svg(**options)

    def save_svg(self, filename: str | Path, **options: Any) -> None:
        self._game.save_svg(filename, **options)

    def to_text(self, **options: Any) -> str:
        return self._game.to_text(**options)

    def _scenes(self, player_id: Any) -> Any:
        return self._game._scenes(player_id)


class SingleAgentEnv(pgx.Env):
    """A `pgx.Env` for one player, in which a fixed policy takes every other seat.

    If a game ends before the agent's first decision, every action is legal once, and brings that
    game's reward. Its states have pgx's six fields, and the whole game as `game`.

    Args:
        env: The game.
        opponent: `opponent(observation, legal_action_mask, key) -> action` for one table.
            It may read tokens, and keep a memory for each of its seats.

    Example:
        >>> game = mjenv.make("sparrow_mahjong")
        >>> env = mjenv.SingleAgentEnv(game, mjenv_agents.load("random", game))
        >>> env.init(jax.random.key(0)).rewards.shape
        (1,)
    """

    def __init__(self, env: Env, opponent: Policy) -> None:
        require(callable(opponent), "the opponent must be a policy, as from mjenv_agents.load")
        self._env, self._opponent = env, opponent

    def __eq__(self, other: object) -> bool:
        """Equal envs share their compiled programs, so their opponent must be unable to change."""
        if not isinstance(other, SingleAgentEnv) or not policies.is_constant(self._opponent):
            return self is other
        is_alike = type(other) is type(self) and self._env == other._env
        return is_alike and self._opponent is other._opponent

    def __hash__(self) -> int:
        return id(self._opponent)

    @property
    def id(self) -> str:
        return self._env.id

    @property
    def version(self) -> str:
        return self._env.version

    @property
    def num_players(self) -> int:
        return 1

    @property
    def num_actions(self) -> int:
        return self._env.num_actions

    @property
    def observation_shape(self) -> tuple[int, int]:
        return self._env.observation_shape

    def init(self, key: Array) -> SingleAgentState:
        """Deals the walls of the wrapped env's `init(key)`, and plays on to the agent's turn."""
        return self._advance(self._deal(key), i32(0), acts=False)

    def step(
        self, state: SingleAgentState, action: ArrayLike, key: Array | None = None
    ) -> SingleAgentState:
        """Plays the agent's action, then the others' until it is asked again. `key` is ignored."""
        return self._advance(state, checks.action(action), acts=True)

    def observe(self, state: SingleAgentState, player_id: ArrayLike | None = None) -> Array:
        """Shows what the agent may know, as `bool[kind, plane]`. `player_id` is ignored."""
        return self._env.observe(state._game, AGENT)

    def _advance(self, state: SingleAgentState, action: Array, acts: bool) -> SingleAgentState:
        return packed_state.step(type(self)._play_on, self, state, action, np.bool_(acts))

    @jit_method
    def _play_on(self, state: SingleAgentState, action: Array, acts: Array) -> SingleAgentState:
        """One loop serves both the agent's move and the others', so the step is compiled once."""

        def turn(carry: tuple[SingleAgentState, Array]) -> tuple[SingleAgentState, Array]:
            state, acts = carry
            state, theirs = self._ask_opponent(state)
            return self._move(state, jnp.where(acts, action, theirs)), acts & False

        state, _ = while_loop(lambda carry: self._must_move(*carry), turn, (state, acts))
        return replace(self._settle(state, acts), observation=self.observe(state))

    def _deal(self, key: Array) -> SingleAgentState:
        """Starts an episode, at which the opponents may have yet to move."""
        game, no = self._env.init(key), jnp.bool_(False)
        choices = jax.random.bits(jax.random.fold_in(key, 1), (2,), jnp.uint32)
        seen = game.observation, game.rewards[:1], no, no, game.legal_action_mask
        memories = policies.new_memories(self._opponent, self._env.num_players)
        return SingleAgentState(i32(AGENT), *seen, i32(0), game, choices, jnp.float32(0), memories)

    def _must_move(self, state: SingleAgentState, acts: Array) -> Array:
        """Whether an opponent is to move, or else the agent `acts`."""
        is_over = state.terminated | state.truncated | state._game.terminated
        return ~is_over & (acts | (state._game.current_player != AGENT))

    def _ask_opponent(self, state: SingleAgentState) -> tuple[SingleAgentState, Array]:
        key = _split(state._key, 1)
        found = policies.act(self._env, self._opponent, state._game, key, state._memories)
        return replace(state, _memories=found[1]), found[0]

    def _move(self, state: SingleAgentState, action: Array) -> SingleAgentState:
        """Plays one player's action."""
        game = self._env.step(state._game, action)
        return replace(
            state,
            _game=game,
            _key=jax.random.key_data(_split(state._key, 0)),
            _owed=state._owed + game.rewards[AGENT],
            _memories=policies.after_step(self._opponent, state._memories, state._game, game),
        )

    def _settle(self, state: SingleAgentState, has_acted: Array) -> SingleAgentState:
        """Once the opponents are done, pays an agent that has acted, and tells it of the end."""
        is_paid = has_acted & ~(state.terminated | state.truncated)
        return replace(
            state,
            rewards=(state._owed * is_paid)[None],
            terminated=state.terminated | state._game.terminated & is_paid,
            legal_action_mask=state._game.legal_action_mask | state.terminated,
            _step_count=state._step_count + is_paid,
            _owed=state._owed * ~is_paid,
        )

    # pgx's own `init`, `step` and `observe` would call these.
    _init, _step, _observe = init, step, observe


def _split(words: Array, index: int) -> Array:
    return split_key(jax.random.wrap_key_data(words, impl="threefry2x32"), index)
