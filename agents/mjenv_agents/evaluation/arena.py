"""Plays duplicate deals on the device, many at once."""

import itertools
from collections.abc import Mapping, Sequence
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import PartitionSpec
from jax.typing import ArrayLike

from mjenv._util.progress import progress_bar
from mjenv._util.validation import require
from mjenv._xla.arrays import i32
from mjenv._xla.programs import usual_promotion
from mjenv._xla.sharding import TABLES, mesh_of, sharded
from mjenv.core.actions import Move
from mjenv.env.env import Env
from mjenv.env.internals import rules_of
from mjenv.env.state import State
from mjenv_agents.evaluation.report import Report, Tally, count, no_tally, summarise
from mjenv_agents.networks.network import NetworkPolicy
from mjenv_agents.policy import Policy, seed_key

_DEALS_AT_ONCE = 64  # on each device, however many there are, so that no figure depends on that
_EVALUATION_STREAM = 0xE7A1  # keeps these deals apart from those of a run with the same seed


def evaluate(
    env: Env, agent: Policy, opponent: Policy, deals: int, seed: int = 0, *, progress: bool = False
) -> Report:
    """Measures an agent on duplicate deals: each is played once with it in every seat.

    Args:
        env: The game.
        agent: A policy, as from `load`.
        opponent: The policy in all the other seats.
        deals: How many different deals to play, at least 2.
        seed: Decides the deals and the agents' random choices.
        progress: Whether to show a progress bar.

    Returns:
        A `Report` of how the agent did.

    Example:
        >>> env = mjenv.make("sparrow_mahjong")
        >>> greedy, random = (mjenv_agents.load(name, env) for name in ("greedy", "random"))
        >>> report = mjenv_agents.evaluate(env, greedy, random, deals=200)
        >>> report.mean - report.ci95 > 0
        True
    """
    return summarise(env, Arena(env).play([agent, opponent], (0, 1), deals, seed, progress))


def round_robin(
    env: Env, agents: Mapping[str, Policy], deals: int, seed: int = 0, *, progress: bool = False
) -> dict[tuple[str, str], Report]:
    """Measures every agent against every other, on the same deals.

    Args:
        env: The game.
        agents: Two or more policies, by name.
        deals: How many different deals each pair plays, at least 2.
        seed: Decides the deals and the agents' random choices.
        progress: Whether to show a progress bar.

    Returns:
        A `Report` for each pair of names, as (agent, opponent).

    Example:
        >>> env = mjenv.make("sparrow_mahjong")
        >>> agents = {name: mjenv_agents.load(name, env) for name in ("greedy", "random")}
        >>> list(mjenv_agents.round_robin(env, agents, deals=200))
        [('greedy', 'random'), ('random', 'greedy')]
    """
    require(len(agents) >= 2, "a round robin needs at least two different agents")
    arena, names, policies = Arena(env), list(agents), list(agents.values())
    return {
        (names[a], names[b]): summarise(env, arena.play(policies, (a, b), deals, seed, progress))
        for a, b in itertools.permutations(range(len(names)), 2)
    }


class Arena:
    """Compiles once for a list of policies, whichever two meet and whatever their weights."""

    def __init__(self, env: Env) -> None:
        self._play = jax.jit(partial(_play_on_devices, env))

    def play(
        self,
        policies: Sequence[Policy],
        pair: tuple[int, int],
        deals: int,
        seed: int,
        progress: bool = False,
    ) -> Tally:
        """Plays each deal from every seat, and returns arrays of [deal, the agent's seat]."""
        key = deals_key(seed, deals)
        trees = [p if isinstance(p, NetworkPolicy) else jax.tree_util.Partial(p) for p in policies]
        trees, key = jax.device_get((trees, key))  # They may be bound to other devices.
        size, batches = min(deals, _DEALS_AT_ONCE), []
        at_once = size * min(jax.local_device_count(), -(-deals // size))
        with progress_bar(progress) as bar:
            for first in bar.track(range(0, deals, at_once), description=f"{deals:,} deals"):
                numbers = first + np.arange(at_once, dtype=np.int32).reshape(-1, size)
                batches.append(jax.device_get(self._play(trees, np.array(pair), key, numbers)))
        return jax.tree.map(lambda *parts: np.concatenate(parts)[:deals], *batches)


def deals_key(seed: int, deals: int) -> Array:
    require(deals >= 2, f"an interval needs at least 2 deals, not {deals}")
    return jax.random.fold_in(seed_key(seed), _EVALUATION_STREAM)


def game_keys(key: Array, deal: ArrayLike, player: ArrayLike) -> tuple[Array, Array]:
    """Makes a key for the walls, the same whichever `player` the agent is, and one for choices."""
    deal_key, choice_key = jax.random.split(jax.random.fold_in(key, deal))
    return deal_key, jax.random.fold_in(choice_key, player)


@usual_promotion()
def _play_on_devices(
    env: Env, policies: Sequence[Policy], pair: Array, key: Array, numbers: Array
) -> Tally:
    """Plays the deals int32[device, deal] `numbers`, each row on a device of its own."""

    def play_row(numbers: Array, policies: Sequence[Policy], pair: Array, key: Array) -> Tally:
        return _play(env, policies, pair, key, numbers[0])

    mesh, rows, everywhere = (
        mesh_of(jax.local_devices()[: len(numbers)]),
        PartitionSpec(TABLES),
        PartitionSpec(),
    )
    return sharded(play_row, mesh, (rows, *[everywhere] * 3), rows)(numbers, policies, pair, key)


def _play(env: Env, policies: Sequence[Policy], pair: Array, key: Array, numbers: Array) -> Tally:
    def decide(state: State, key: Array, tally: Tally, seat: Array) -> tuple[State, Array, Tally]:
        key, choice_key = jax.random.split(key)
        seen = state.observation, state.legal_action_mask, choice_key
        is_agent = state.current_player == seat
        choices = jnp.stack([i32(policy(*seen)) for policy in policies])
        action = choices[jnp.where(is_agent, pair[0], pair[1])]
        calls = is_agent & Move(rules_of(env).flow.actions, action).claims_meld
        state = env.step(state, action)
        return (
            state,
            key,
            count(env, tally._replace(has_called=tally.has_called | calls), state, seat),
        )

    seats = jnp.tile(jnp.arange(env.num_players, dtype=jnp.int32), len(numbers))
    deal_keys, keys = jax.vmap(partial(game_keys, key))(jnp.repeat(numbers, env.num_players), seats)
    *_, tally = lax.while_loop(
        lambda carry: ~carry[0].terminated.all(),
        lambda carry: jax.vmap(decide)(*carry, seats),
        (jax.vmap(env.init)(deal_keys), keys, no_tally(env, seats.shape)),
    )
    return jax.tree.map(lambda x: x.reshape(len(numbers), env.num_players, *x.shape[1:]), tally)
