"""A batch of tables that works through a list of duplicate games.

Each policy is run only on tables at which it is to act, and a table whose game has ended takes the
next. A game's moves depend on its number alone, never on its table or on how long it had to wait.
"""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from mjenv._arrays import i32, iota, row, with_row
from mjenv._devices.trace_cache import cached_types
from mjenv._tracing import usual_promotion
from mjenv.core.actions import NO_ACTION
from mjenv.env.env import Env
from mjenv.env.internals import table_of
from mjenv.env.state import State
from mjenv.wrappers import policies
from mjenv.wrappers.policies import Entry, Memories, unwrapped
from mjenv_agents.evaluation import hands
from mjenv_agents.evaluation.hands import Hands, UnderWay
from mjenv_agents.numpy_agent import NumpyAgent
from mjenv_agents.policy import Policy

_STRIDE = 37  # The tables that are served first move on by so many at each step.


Pair = tuple[Entry, ...]  # the agent and its opponent
BySide = dict[int, Any]  # by place in the `Pair`


class Games(NamedTuple):
    """Every array has a first axis of tables."""

    state: State  # `truncated` holds a table from the end of a hand until that is collected
    key: Array  # for the policies' choices
    number: Array  # int32[]: the deal times the number of players, plus the agent's player
    hand: UnderWay
    memories: list[Memories]  # by side


def game_keys(key: Array, deal: ArrayLike, player: ArrayLike) -> tuple[Array, Array]:
    """Makes a key for the walls, the same whichever `player` the agent is, and one for choices."""
    deal_key, choice_key = jax.random.split(jax.random.fold_in(key, deal))
    return deal_key, jax.random.fold_in(choice_key, player)


def vacant(env: Env, pair: Pair, key: Array, tables: int) -> Games:
    """Makes tables on the host that `collect` will give their first games."""
    types = cached_types(_begin, env, pair, key, np.zeros(tables, np.int32))
    games = jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), types)
    return games._replace(state=replace(games.state, terminated=np.ones(tables, bool)))


@usual_promotion()
def _begin(env: Env, pair: Pair, keys: Array, numbers: Array) -> Games:
    """Has one of `keys` for each player that the agent can be. In duplicate play they are equal."""

    def game(number: Array) -> Games:
        deal, player = divmod(number, env.num_players)
        deal_key, choice_key = game_keys(keys[player], deal, player)
        state = env.init(deal_key)
        memories = [policies.new_memories(unwrapped(each), env.num_players) for each in pair]
        return Games(state, choice_key, number, hands.begin(env, state), memories)

    return jax.vmap(game)(numbers)


@usual_promotion()
def ask(env: Env, pair: Pair, games: Games) -> BySide:
    """Gathers what each `NumpyAgent` sees and remembers. Its mask is empty unless it is to act."""

    def question(side: int, game: Games) -> tuple[Any, Array, Any]:
        state = game.state
        view = policies.view(env, unwrapped(pair[side]), state, game.key)
        mask = state.legal_action_mask & _is_asked(env, game, side)
        return view, mask, row(game.memories[side], state.current_player)

    in_python = (side for side, each in enumerate(pair) if isinstance(unwrapped(each), NumpyAgent))
    return {side: jax.vmap(partial(question, side))(games) for side in in_python}


@usual_promotion()
def advance(env: Env, pair: Pair, games: Games, step: Array, answers: BySide) -> Games:
    """Plays a move at most tables. `answers` reply to `ask`."""
    action, moves = jnp.full_like(games.number, NO_ACTION), jnp.zeros(len(games.number), bool)
    memories = []
    for side, policy in enumerate(map(unwrapped, pair)):
        if side in answers:
            is_served, (chosen, memory) = _is_asked(env, games, side), answers[side]
            seat = jnp.where(is_served, games.state.current_player, -1)
            after = jax.vmap(with_row)(games.memories[side], seat, memory)
        else:
            is_served, chosen, after = _serve(env, policy, games, side, step)
        action, moves = jnp.where(is_served, chosen, action), moves | is_served
        memories.append(after)
    return jax.vmap(partial(_step, env, pair))(games._replace(memories=memories), moves, action)


def _is_asked(env: Env, games: Games, side: int) -> Array:
    is_agent = games.state.current_player == games.number % env.num_players
    return (is_agent == (side == 0)) & ~games.state.truncated


def _serve(env: Env, policy: Policy, games: Games, side: int, step: Array) -> Any:
    """Runs a policy on its usual share of the tables. Returns which, the actions and memories."""
    tables, players = len(games.number), env.num_players
    share = (players - 1) * tables // players if side else tables // players
    room = min(-(-share // 16) * 16, tables)
    is_asked, first = _is_asked(env, games, side), step % tables * _STRIDE % tables
    before = jnp.cumsum(is_asked, dtype=jnp.int32) - is_asked
    place = (before - before[first]) % jnp.maximum(is_asked.sum(dtype=jnp.int32), 1)
    is_served = is_asked & (place < room)
    served = jnp.zeros(room, jnp.int32).at[jnp.where(is_served, place, room)].set(iota(tables))

    def act(state: State, key: Array, memories: Memories) -> tuple[Array, Memories]:
        return policies.act(env, policy, state, jax.random.split(key)[1], memories)

    found = jax.vmap(act)(*row((games.state, games.key, games.memories[side]), served))
    action, memories = row(found, place * is_served)
    return is_served, action, _where(is_served, memories, games.memories[side])


def _step(env: Env, pair: Pair, game: Games, moves: Array, action: Array) -> Games:
    before = game.state
    after = env.step(replace(before, truncated=~moves), action)
    hand_numbers = (table_of(state).match.hand_number for state in (before, after))
    is_held = before.truncated | after.terminated | jnp.not_equal(*hand_numbers)
    going_on = replace(after, truncated=jnp.bool_(False))
    return Games(
        state=replace(after, truncated=is_held),
        key=jnp.where(moves, jax.random.split(game.key)[0], game.key),
        number=game.number,
        hand=hands.note(env, game.hand, before, before.current_player, action),
        memories=[
            policies.after_step(unwrapped(policy), each, before, going_on)
            for policy, each in zip(pair, game.memories, strict=True)
        ],
    )


@usual_promotion()
def collect(
    env: Env, pair: Pair, key: Array, games: Games, taken: Array, stride: int, first: Array
) -> tuple[Games, Array, Hands]:
    """Describes the hands that have ended, with a `deal` of -1 at other tables, and goes on.

    These tables play the games `first`, `first + stride` and so on, of which so many are `taken`.
    """
    state = games.state
    ended = jax.vmap(partial(hands.close, env))(games.hand, state, games.number)
    ended = ended._replace(deal=jnp.where(state.truncated, ended.deal, -1))
    sequels = games._replace(
        state=replace(state, truncated=jnp.zeros_like(state.truncated)),
        hand=_where(state.truncated, jax.vmap(partial(hands.begin, env))(state), games.hand),
    )
    places = taken + jnp.cumsum(state.terminated, dtype=jnp.int32) - 1
    fresh = _begin(env, pair, key, first + stride * places)
    return _where(state.terminated, fresh, sequels), taken + i32(state.terminated.sum()), ended


def _where(condition: Array, new: Any, old: Any) -> Any:
    """Chooses between two trees, table by table."""

    def choose(a: Array, b: Array) -> Array:
        return lax.select(lax.broadcast_in_dim(condition, a.shape, (0,)), a, b)

    return jax.tree.map(choose, new, old)
