"""A dataset's games from an agent that plays every seat."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import jax
import numpy as np
from jax import Array

from mjenv._tracing import usual_promotion
from mjenv._util.validation import require
from mjenv.datasets import decisions
from mjenv.datasets.decisions import Ending
from mjenv.datasets.layout import Entry, Layout
from mjenv.env import internals
from mjenv.env.env import Env
from mjenv.env.state import State
from mjenv.wrappers import policies
from mjenv.wrappers.policies import Memories, Policy

_TABLES = 128
_DATASET_STREAM = 0xDA7A  # keeps these deals apart from those of evaluation and training


def entries(env: Env, layout: Layout, agent: Policy, games: range, seed: int) -> Iterator[Entry]:
    """Plays episodes. Each depends on its number and the seed alone."""
    key = jax.random.fold_in(jax.random.PRNGKey(seed), _DATASET_STREAM)
    begin = jax.jit(jax.vmap(partial(_begin, env, agent, key)))
    move, close = (
        jax.jit(jax.vmap(partial(_move, env, agent))),
        jax.jit(jax.vmap(partial(_end, env))),
    )
    for first in range(0, len(games), _TABLES):
        numbers, steps = games[first : first + _TABLES], []
        tables = begin(np.arange(_TABLES, dtype=np.uint32) + numbers[0])
        first_points = np.asarray(internals.rewarded_scores(tables[0]))
        while len(lanes := np.flatnonzero(~np.asarray(tables[0].terminated)[: len(numbers)])):
            states, (tables, actions) = tables[0], move(*tables)
            actions, masks = np.asarray(actions), np.asarray(states.legal_action_mask)
            is_legal = (masks & (np.arange(env.num_actions) == actions[:, None])).any(-1)
            require(is_legal[lanes].all(), "the agent chose an illegal action")
            seen = decisions.look(env, layout, states, actions, lanes)
            seen.rows["hand"] = np.asarray(internals.table_of(states).match.hand_number)[lanes]
            steps.append((lanes, seen))
        endings = zip(first_points, *jax.device_get(close(tables[0])), strict=True)
        played = decisions.by_lane(steps, len(numbers), layout.dtype)
        for number, seen, ending in zip(numbers, played, endings, strict=False):
            about = {"source": f"game {number}", "names": None, "ratings": None}
            rows = decisions.settled(env, seen, Ending(*ending))
            yield Entry(about | {"decisions": len(rows)}, rows)


@usual_promotion()
def _begin(env: Env, agent: Policy, key: Array, number: Array) -> tuple[State, Array, Memories]:
    deal_key, choice_key = jax.random.split(jax.random.fold_in(key, number))
    return env.init(deal_key), choice_key, policies.new_memories(agent, env.num_players)


@usual_promotion()
def _move(env: Env, agent: Policy, state: State, key: Array, memories: Memories) -> Any:
    key, choice_key = jax.random.split(key)
    action, memories = policies.act(env, agent, state, choice_key, memories)
    after = env.step(state, action)
    return (after, key, policies.after_step(agent, memories, state, after)), action


@usual_promotion()
def _end(env: Env, state: State) -> tuple[Array, Array]:
    return env.scores(state), internals.placement_rewards(env, state)
