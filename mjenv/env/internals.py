"""The one door by which mjenv's other parts reach inside an env or a state. It is not public."""

from dataclasses import replace
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from mjenv.core import seating
from mjenv.core.deal import empty_table, new_match
from mjenv.core.rules import Rules
from mjenv.core.table import ABSENT, Match, Table
from mjenv.core.traits import Traits
from mjenv.env import episode
from mjenv.env.env import Env
from mjenv.env.state import State


def rules_of(owner: Env | State) -> Rules:
    return owner._rules


def traits_of(env: Env) -> Traits:
    return env._rules.traits


def table_of(state: State) -> Table:
    return state._table


def with_table(state: State, table: Table) -> State:
    """Swaps the table of a state, and leaves its public fields as they were."""
    return replace(state, _table=table)


def under_rules(env: Env, state: State) -> State:
    """Makes a state of `for_one_hand(env)` one of `env`, with the same seat to act."""
    player = seating.player_at(env._rules, state._table, state.current_player)
    scores = seating.by_player(env._rules, state._table, state._rewarded)
    rewards = seating.by_player(env._rules, state._table, state.rewards)
    return replace(
        state, current_player=player, rewards=rewards, _rewarded=scores, _rules=env._rules
    )


def without_step_count(state: State) -> State:
    """The count of steps would tell how often the others were asked for a claim."""
    return replace(state, _step_count=jnp.zeros_like(state._step_count))


def rewarded_scores(state: State) -> Array:
    """The scores that rewards have accounted for, as int32[player]."""
    return state._rewarded


def for_one_hand(env: Env) -> Env:
    """An env that plays the same hands, numbers the players by seat, and stops after one."""
    return env._for_one_hand


def situation(env: Env, key: Any = None, **start: Any) -> tuple[Match, Any]:
    """The match and the ledger that keywords of `Env.init_from` describe."""
    return env._situation(key, **start)


def deal(env: Env, start: Match, ledger: Any, wall: Array) -> State:
    """The first state of a hand, with no check on the wall."""
    return env._init_from(start, ledger, wall)


def deal_recorded(
    env: Env, wall: np.ndarray, start: dict[str, Any], players: list[int], key: np.ndarray
) -> State:
    """The first state of a recorded hand, whose seats hold `players`."""
    return env._init_seated(wall, start, players, key)


def as_sequel(before: State, dealt: State) -> State:
    """Gives `dealt` the rewards and the result of the step that led to `before`."""
    match = replace(dealt._table.match, packed_result=before._table.match.packed_result)
    table = replace(dealt._table, match=match)
    return replace(dealt, rewards=before.rewards, _step_count=before._step_count, _table=table)


def step_and_reset(
    env: Env, state: State, action: ArrayLike, key: Array, observes: bool = True
) -> State:
    """Steps, and in the same pass starts a new episode from `key` if that one ends.

    The env must be a plain `Env`.
    """
    return env._advance(state, action, key, observes)


def unobserved(state: State) -> State:
    """Drops a state's observation, which is most of its bytes."""
    return replace(state, observation=ABSENT)


def observed(env: Env, state: State) -> State:
    """Undoes `unobserved`. A compiled program skips this if nothing reads the result."""
    return replace(state, observation=env.observe(state))


def packed_observation(env: Env, state: State) -> list[Array]:
    """The current player's planes as the bits of uint32[kind] words."""
    return episode.observe_packed(state, env._seat(state, state.current_player))


def observation_before_play(env: Env) -> Array:
    """The planes of an episode's first table, before any tile is dealt."""
    rules = env._rules
    start = rules.first_deal(new_match(rules, np.zeros(2, np.uint32)), jnp.int32(0))
    table = empty_table(rules, start, rules.new_ledger(), jnp.asarray(rules.flow.tiles.tiles))
    return rules.observe(table, jnp.int32(0))


def packed_hands(env: Env, state: State) -> tuple[Array, Array]:
    """Everyone's tiles and red tiles as uint32[player, suit], the current player's first."""
    return env._hands(state, state.current_player)


def placement_rewards(env: Env, state: State) -> Array:
    """What the places would pay if the match ended here, as float32[player]."""
    return seating.by_player(env._rules, state._table, env._rules.placement_rewards(state._table))


def by_seat(env: Env) -> Env:
    """An env with the same match and rewards, which numbers the players by their first seats."""
    return Env(env._rules, env._preset)
