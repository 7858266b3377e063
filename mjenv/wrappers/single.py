"""A game for one agent, in which a fixed policy takes every other seat."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import pgx
from flax import struct
from jax import Array
from jax.typing import ArrayLike

from mjenv._arrays import i32
from mjenv._tracing import jit_method, while_loop
from mjenv._util.validation import require
from mjenv.core.rules import Rules
from mjenv.env import checks
from mjenv.env.env import Env
from mjenv.env.internals import rules_of
from mjenv.env.state import State
from mjenv.wrappers import policies
from mjenv.wrappers.policies import Memories, Policy

AGENT = 0  # any number would do, since the first dealer is random


@struct.dataclass
class SingleAgentState(pgx.State):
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
    _owed: Array  # float32[]: earned before the first decision, and paid after it
    _memories: Memories = None  # [seat, ...]: the opponents'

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
        game, no = self._env.init(key), jnp.bool_(False)
        choices = jax.random.bits(jax.random.fold_in(key, 1), (2,), jnp.uint32)
        seen = game.observation, game.rewards[:1], no, no, game.legal_action_mask
        start = SingleAgentState(i32(AGENT), *seen, i32(0), game, choices, jnp.float32(0))
        memories = policies.new_memories(self._opponent, self._env.num_players)
        state = self._play_on(replace(start, _memories=memories), i32(0), no)
        owed = state.rewards[0]
        return replace(state, rewards=start.rewards, terminated=no, _step_count=i32(0), _owed=owed)

    def step(
        self, state: SingleAgentState, action: ArrayLike, key: Array | None = None
    ) -> SingleAgentState:
        """Plays the agent's action, then the others' until it is asked again. `key` is ignored."""
        checks.one_table(state, "step")
        return self._play_on(state, checks.action(action), jnp.bool_(True))

    def observe(self, state: SingleAgentState, player_id: ArrayLike | None = None) -> Array:
        """Shows what the agent may know, as `bool[kind, plane]`. `player_id` is ignored."""
        return self._env.observe(state._game, AGENT)

    @jit_method
    def _play_on(self, state: SingleAgentState, action: Array, acts: Array) -> SingleAgentState:
        """One loop serves both the agent's move and the others', so the step is compiled once."""
        Carry = tuple[State, Array, Array, Memories, Array]  # with the key, earnings and `acts`
        is_live = ~(state.terminated | state.truncated)

        def goes_on(carry: Carry) -> Array:
            game, *_, acts = carry
            return is_live & ~game.terminated & (acts | (game.current_player != AGENT))

        def move(carry: Carry) -> Carry:
            before, key, earned, memories, acts = carry
            key, choice_key = jax.random.split(jax.random.wrap_key_data(key, impl="threefry2x32"))
            theirs, memories = policies.act(self._env, self._opponent, before, choice_key, memories)
            game = self._env.step(before, jnp.where(acts, action, theirs))
            memories = policies.after_step(self._opponent, memories, before, game)
            earned += game.rewards[AGENT]
            return game, jax.random.key_data(key), earned, memories, acts & False

        start = state._game, state._key, state._owed, state._memories, acts
        game, key, earned, memories, _ = while_loop(goes_on, move, start)
        return replace(
            state,
            observation=self._env.observe(game, AGENT),
            rewards=(earned * is_live)[None],
            terminated=state.terminated | game.terminated & is_live,
            legal_action_mask=game.legal_action_mask | state.terminated,
            _step_count=state._step_count + is_live,
            _game=game,
            _key=key,
            _memories=memories,
            _owed=state._owed * ~is_live,
        )

    # pgx's own `init`, `step` and `observe` would call these.
    _init, _step, _observe = init, step, observe
