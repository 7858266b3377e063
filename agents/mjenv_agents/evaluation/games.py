"""A batch of duplicate games, one for each deal and each seat of the agent, and its steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from mjenv._xla.arrays import iota, row, with_row
from mjenv._xla.programs import usual_promotion
from mjenv.core.actions import Move
from mjenv.env.env import Env
from mjenv.env.internals import rules_of
from mjenv.env.state import State
from mjenv.wrappers import seating
from mjenv.wrappers.seating import Memories
from mjenv_agents.evaluation.report import Tally, count, no_tally
from mjenv_agents.networks.network import NetworkPolicy
from mjenv_agents.numpy_agent import NumpyAgent
from mjenv_agents.policy import Policy


@jax.tree_util.register_static
@dataclass(frozen=True)
class Fixed:
    """Passes a policy to a compiled function as part of the program."""

    policy: Policy

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fixed) and self.policy is other.policy

    def __hash__(self) -> int:
        return id(self.policy)


Policies = Sequence[Fixed | NetworkPolicy]
ByPolicy = dict[int, Any]  # by place in `Policies`


def unwrapped(entry: Fixed | NetworkPolicy) -> Any:
    return entry.policy if isinstance(entry, Fixed) else entry


class Games(NamedTuple):
    """Every array has a first axis of games."""

    state: State
    key: Array  # for the policies' choices
    seat: Array  # int32[]: the agent's
    tally: Tally
    memories: list[Memories]  # by policy


def game_keys(key: Array, deal: ArrayLike, player: ArrayLike) -> tuple[Array, Array]:
    """Makes a key for the walls, the same whichever `player` the agent is, and one for choices."""
    deal_key, choice_key = jax.random.split(jax.random.fold_in(key, deal))
    return deal_key, jax.random.fold_in(choice_key, player)


@usual_promotion()
def begin(env: Env, policies: Policies, key: Array, deals: Array) -> Games:
    players = env.num_players
    seats = jnp.tile(iota(players), len(deals))
    deal_keys, keys = jax.vmap(partial(game_keys, key))(jnp.repeat(deals, players), seats)
    memories = [seating.new_memories(unwrapped(each), len(seats), players) for each in policies]
    return Games(jax.vmap(env.init)(deal_keys), keys, seats, no_tally(env, seats.shape), memories)


@usual_promotion()
def ask(env: Env, policies: Policies, pair: Array, games: Games) -> ByPolicy:
    """Gathers what each `NumpyAgent` sees and remembers. Its mask is empty unless it is to act."""

    def question(index: int, game: Games) -> tuple[Any, Array, Any]:
        state = game.state
        is_asked = (_whose_turn(pair, game) == index) & ~state.terminated
        view = seating.view(env, unwrapped(policies[index]), state)
        return (
            view,
            state.legal_action_mask & is_asked,
            row(game.memories[index], state.current_player),
        )

    in_python = (i for i, each in enumerate(policies) if isinstance(unwrapped(each), NumpyAgent))
    return {index: jax.vmap(partial(question, index))(games) for index in in_python}


@usual_promotion()
def advance(env: Env, policies: Policies, pair: Array, games: Games, answers: ByPolicy) -> Games:
    """Plays a step. `pair` names the agent and its opponent, and `answers` reply to `ask`."""

    def step(game: Games, answers: ByPolicy) -> Games:
        before, (key, choice_key) = game.state, jax.random.split(game.key)

        def decide(index: int, memories: Memories) -> tuple[Array, Memories]:
            if index not in answers:
                return seating.act(env, unwrapped(policies[index]), before, choice_key, memories)
            return answers[index][0], with_row(memories, before.current_player, answers[index][1])

        choices, memories = zip(*map(decide, range(len(policies)), game.memories), strict=True)
        action = jnp.stack(choices)[_whose_turn(pair, game)]
        after = env.step(before, action)
        calls = Move(rules_of(env).flow.actions, action).claims_meld
        has_called = game.tally.has_called | calls & (before.current_player == game.seat)
        tally = count(env, game.tally._replace(has_called=has_called), after, game.seat)
        kept = [
            seating.after_step(unwrapped(policy), each, before, after)
            for policy, each in zip(policies, memories, strict=True)
        ]
        return Games(after, key, game.seat, tally, kept)

    return jax.vmap(step)(games, answers)


def by_deal(env: Env, tally: Tally) -> Tally:
    """Arranges a tally of [game] as [deal, the agent's seat]."""
    return jax.tree.map(lambda x: x.reshape(-1, env.num_players, *x.shape[1:]), tally)


def _whose_turn(pair: Array, game: Games) -> Array:
    return jnp.where(game.state.current_player == game.seat, pair[0], pair[1])
