"""Turns states into a dataset's rows, and a game's points into its rewards."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from mjenv._devices.trace_cache import cached_trace, cached_types
from mjenv._tracing import usual_promotion
from mjenv.datasets.layout import Layout
from mjenv.env import internals
from mjenv.env.env import Env
from mjenv.env.state import State
from mjenv.env.tokens import Tokens


class Unsettled(NamedTuple):
    """Some decisions, before it is known how their game ends."""

    rows: np.ndarray
    points: np.ndarray  # int32[decision]: those of the player who decides


@functools.cache
def layout_of(env: Env, tokens: bool, hidden: bool) -> Layout:
    length = cached_types(_first_tokens, env).role.shape[0] if tokens else 0
    return Layout(*env.observation_shape, env.num_actions, length, 5 * env.num_players * hidden)


def _first_tokens(env: Env) -> Tokens:
    return env.observe_tokens(env.init(jax.random.PRNGKey(0)))


def look(
    env: Env, layout: Layout, states: State, actions: np.ndarray, lanes: np.ndarray
) -> Unsettled:
    """Notes the decisions at some `lanes` of a batch."""
    fields, points = jax.tree.map(lambda x: np.asarray(x)[lanes], _views(env, layout, states))
    return Unsettled(layout.pack(**fields, action=actions[lanes]), points)


@functools.partial(jax.jit, static_argnums=(0, 1))
@cached_trace
@usual_promotion()
def _views(env: Env, layout: Layout, states: State) -> Any:
    def view(state: State) -> Any:
        fields: dict[str, Any] = {
            "observation": jnp.stack(internals.packed_observation(env, state), -1),
            "legal_action_mask": state.legal_action_mask,
            "player": state.current_player,
        }
        fields |= {"tokens": env.observe_tokens(state)} if layout.tokens else {}
        fields |= {"hidden": env.observe_hidden(state)} if layout.hidden_planes else {}
        return fields, env.scores(state)[state.current_player]

    return jax.vmap(view)(states)


def joined(parts: list[Unsettled], dtype: np.dtype) -> Unsettled:
    """Puts decisions one after another. Rows are copied as plain bytes, which is faster."""
    rows = [np.zeros(0, dtype), *(part.rows for part in parts)]
    points = np.concatenate([np.zeros(0, np.int32), *(part.points for part in parts)])
    return Unsettled(
        np.concatenate([x.view(f"V{dtype.itemsize}") for x in rows]).view(dtype), points
    )


def by_lane(
    steps: list[tuple[np.ndarray, Unsettled]], count: int, dtype: np.dtype
) -> list[Unsettled]:
    """Sorts the decisions of each step's lanes into each lane's own, in order."""
    lanes = np.concatenate([np.zeros(0, int), *(lanes for lanes, _ in steps)])
    (rows, points), order = joined([x for _, x in steps], dtype), np.argsort(lanes, kind="stable")
    rows, ends = rows.view(f"V{dtype.itemsize}")[order].view(dtype), np.bincount(lanes, None, count)
    return list(map(Unsettled, *(np.split(x, np.cumsum(ends)[:-1]) for x in (rows, points[order]))))


class Ending(NamedTuple):
    """How a game went. Each array is by player."""

    first_points: np.ndarray
    last_points: np.ndarray
    placement_rewards: np.ndarray


def settled(env: Env, seen: Unsettled, ending: Ending) -> np.ndarray:
    """Fills in what the decisions of one game earned, as the `reward` of `env` counts it."""
    rows, reward = seen.rows, internals.rules_of(env).reward
    per_point = (reward != "placement") / env.reward_scale
    standings = list(zip(ending.last_points, ending.placement_rewards, strict=True))
    for player, (last, for_place) in enumerate(standings):
        own = np.flatnonzero(rows["player"] == player)
        points = seen.points[own].astype(np.float64)
        points[:1] = ending.first_points[player]  # The first also gets what came before it.
        returns = (last - points) * per_point + for_place * (reward != "points")
        rows["return"][own], rows["reward"][own] = returns, -np.diff(returns, append=0)
        rows["placement"][own] = 1 + sum(other > (last, for_place) for other in standings)
    return rows
