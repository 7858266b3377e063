"""Plays duplicate deals on the device, many at once."""

import itertools
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import jax
import numpy as np
from jax import Array, lax
from jax.sharding import PartitionSpec

from mjenv._util.progress import progress_bar
from mjenv._util.validation import require
from mjenv._xla.sharding import TABLES, mesh_of, sharded
from mjenv.env.env import Env
from mjenv_agents.evaluation.games import Fixed, Policies, advance, ask, begin, by_deal, unwrapped
from mjenv_agents.evaluation.report import Report, Tally, summarise
from mjenv_agents.networks.network import NetworkPolicy
from mjenv_agents.numpy_agent import NumpyAgent
from mjenv_agents.policy import Policy, seed_key

# Each device plays this many deals at once, so that no figure depends on the number of devices.
_DEALS_ON_CPU, _DEALS_ON_ACCELERATOR = 64, 2048
_DEALS_WITH_HOST = 256
_EVALUATION_STREAM = 0xE7A1  # keeps these deals apart from those of a run with the same seed


def evaluate(
    env: Env, agent: Policy, opponent: Policy, deals: int, seed: int = 0, *, progress: bool = False
) -> Report:
    """Measures an agent on duplicate deals: each is played once with it in every seat.

    Args:
        env: The game.
        agent: A policy, as from `load`, or a `NumpyAgent`.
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
        self._env = env
        self._play, self._begin, self._ask, self._advance = (
            jax.jit(partial(stage, env)) for stage in (_play_on_devices, begin, ask, advance)
        )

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
        trees = [p if isinstance(p, NetworkPolicy) else Fixed(p) for p in policies]
        trees, key = jax.device_get((trees, key))  # They may be bound to other devices.
        if any(isinstance(policy, NumpyAgent) for policy in policies):
            play, rows, size = self._play_with_host, 1, min(deals, _DEALS_WITH_HOST)
        else:
            on_cpu = jax.default_backend() == "cpu"
            size = min(deals, _DEALS_ON_CPU if on_cpu else _DEALS_ON_ACCELERATOR)
            play, rows = self._play, min(jax.local_device_count(), -(-deals // size))
        batches = []
        with progress_bar(progress) as bar:
            for first in bar.track(range(0, deals, rows * size), description=f"{deals:,} deals"):
                numbers = first + np.arange(rows * size, dtype=np.int32).reshape(rows, size)
                batches.append(jax.device_get(play(trees, np.array(pair), key, numbers)))
        return jax.tree.map(lambda *parts: np.concatenate(parts)[:deals], *batches)

    def _play_with_host(self, policies: Policies, pair: Any, key: Array, numbers: Any) -> Tally:
        """Steps from Python, and asks each `NumpyAgent` about the tables at which it is to act."""
        games = self._begin(policies, key, numbers[0])
        while not np.all(games.state.terminated):
            questions = jax.device_get(self._ask(policies, pair, games))
            answers = {
                index: unwrapped(policies[index])._answer(*question)
                for index, question in questions.items()
            }
            games = self._advance(policies, pair, games, answers)
        return by_deal(self._env, games.tally)


def deals_key(seed: int, deals: int) -> Array:
    require(deals >= 2, f"an interval needs at least 2 deals, not {deals}")
    return jax.random.fold_in(seed_key(seed), _EVALUATION_STREAM)


def _play_on_devices(
    env: Env, policies: Policies, pair: Array, key: Array, numbers: Array
) -> Tally:
    """Plays the deals int32[device, deal] `numbers`, each row on a device of its own."""

    def play_row(numbers: Array, policies: Policies, pair: Array, key: Array) -> Tally:
        games = lax.while_loop(
            lambda games: ~games.state.terminated.all(),
            lambda games: advance(env, policies, pair, games, {}),
            begin(env, policies, key, numbers[0]),
        )
        return by_deal(env, games.tally)

    mesh = mesh_of(jax.local_devices()[: len(numbers)])
    rows, everywhere = PartitionSpec(TABLES), PartitionSpec()
    return sharded(play_row, mesh, (rows, *[everywhere] * 3), rows)(numbers, policies, pair, key)
