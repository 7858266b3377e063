"""Plays a batch of `SingleAgentEnv` tables on to the agent's next decision at each.

Under `vmap`, every table would move until the slowest had finished. Here the tables queue for a
chunk of places, and leave once they are done.
"""

from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from mjenv._devices.flat import Flat
from mjenv._ops import rarely
from mjenv._rarely import line_up, put, take
from mjenv._tracing import usual_promotion
from mjenv.core.table import ABSENT
from mjenv.env import internals
from mjenv.env.state import State
from mjenv.wrappers.single import SingleAgentEnv, SingleAgentState

# A CPU serves about a twelfth of the tables at once, in whole blocks. An accelerator serves all.
_CHUNKS, _BLOCK = 12, 32


class Orders(NamedTuple):
    """What to do at each table."""

    action: Any  # int32[table]
    acts: Any  # bool[table]: the agent plays that action
    deals: Any  # bool[table]: a new episode begins, from the table's key


class Seen(NamedTuple):
    observation: Array  # bool[table, kind, plane]
    legal_action_mask: Array  # bool[table, action]
    reward: Array  # float32[table]
    terminated: Array  # bool[table]


class Tables(NamedTuple):
    words: Any  # uint32[table, word]: flat states without their observations
    keys: Any  # uint32[table, 2]: for each one's next episode


class SingleBatch:
    """Holds the step in one program, which starts episodes too."""

    def __init__(self, single: SingleAgentEnv) -> None:
        first = jax.eval_shape(usual_promotion()(single._deal), jax.random.PRNGKey(0))
        self._flat = Flat.of(_unobserved(first))
        self._advance = jax.jit(partial(_advance, single, self._flat))

    def vacant(self, size: int) -> Tables:
        """Makes tables that have yet to be dealt."""
        words = jnp.asarray(np.zeros((size, self._flat.size), np.uint32))
        return Tables(words, np.zeros((size, 2), np.uint32))

    def advance(self, tables: Tables, orders: Orders) -> tuple[Tables, Seen]:
        return self._advance(tables, orders)

    def games(self, tables: Tables) -> list[State]:
        """Reads each table's game on the host."""
        return [self._flat.on_host(words).game for words in np.asarray(tables.words)]


# Equal envs share a program. Programs are large, so only the latest few outlive their users.
batch_of = lru_cache(maxsize=4)(SingleBatch)


@usual_promotion()
def _advance(
    single: SingleAgentEnv, flat: Flat, tables: Tables, orders: Orders
) -> tuple[Tables, Seen]:
    size, unpack, pack = len(tables.words), jax.vmap(flat.unpack), jax.vmap(flat.pack)
    is_cpu = jax.default_backend() == "cpu"
    chunk = min(_BLOCK * max(size // (_CHUNKS * _BLOCK), 2), size) if is_cpu else size

    def deal(table: Tables) -> Tables:
        key = jax.random.wrap_key_data(table.keys, impl="threefry2x32")
        next_key = jax.random.key_data(jax.random.fold_in(key, 2))
        return Tables(flat.pack(_unobserved(single._deal(key))), next_key)

    def ask(state: SingleAgentState) -> tuple[SingleAgentState, Array]:
        state, action = single._ask_opponent(_observed(single, state))
        return _unobserved(state), action

    def move(state: SingleAgentState, action: Array) -> SingleAgentState:
        return _unobserved(single._move(_observed(single, state), action))

    def serve(carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        """The agent's moves all go first, so that no opponent is asked in vain."""
        words, waiting, acts = carry
        lanes = line_up(jnp.where(acts.any(), acts, waiting), chunk)[1]
        states = unpack(take(words, lanes))
        own = take(orders.action, lanes)
        states = jax.vmap(move)(*lax.cond(acts.any(), lambda x: (x, own), jax.vmap(ask), states))
        goes_on = jax.vmap(single._must_move, (0, None))(states, jnp.bool_(False))
        return (
            put(words, lanes, pack(states)),
            put(waiting, lanes, goes_on),
            put(acts, lanes, False),
        )

    flow = internals.rules_of(single._env).flow
    one_in = max(flow.hand_ends_one_in // flow.seats, 1)
    words, keys = jax.vmap(partial(rarely, deal, one_in=one_in))(orders.deals, tables)
    waiting = jax.vmap(single._must_move)(unpack(words), orders.acts) & (orders.acts | orders.deals)
    start = words, waiting, waiting & orders.acts
    words = lax.while_loop(lambda carry: carry[1].any(), serve, start)[0]
    states = jax.vmap(single._settle)(unpack(words), orders.acts)
    observation = jax.vmap(single.observe)(states)
    seen = Seen(observation, states.legal_action_mask, states.rewards[:, 0], states.terminated)
    return Tables(pack(states), keys), seen


def _unobserved(state: SingleAgentState) -> SingleAgentState:
    return replace(state, observation=ABSENT, _game=internals.unobserved(state.game))


def _observed(single: SingleAgentEnv, state: SingleAgentState) -> SingleAgentState:
    return replace(state, _game=internals.observed(single._env, state.game))
