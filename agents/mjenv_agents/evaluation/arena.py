"""Plays duplicate deals on the devices, many at once."""

from collections.abc import Hashable, Iterator
from functools import cache, lru_cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from mjenv._devices.sharding import TABLES, mesh_of, sharded
from mjenv._devices.trace_cache import cached_trace
from mjenv._util.validation import require
from mjenv.env.env import Env
from mjenv.wrappers.policies import as_entry, constant, may_change
from mjenv_agents.evaluation.games import Games, Pair, advance, ask, collect, vacant
from mjenv_agents.evaluation.hands import Hands, Playing, select, whole_deals
from mjenv_agents.numpy_agent import NumpyAgent
from mjenv_agents.policy import Policy, seed_key

MAX_DEALS = 10**8

# Each device has this many tables, so that no figure depends on the number of devices.
_TABLES_ON_CPU, _TABLES_ON_ACCELERATOR, _TABLES_WITH_HOST = 256, 8192, 1024
_STEPS, _ROUNDS = 6, 8  # Ended hands are collected after so many steps, so often in one call.
_EVALUATION_STREAM = 0xE7A1  # keeps these deals apart from those of a run with the same seed

_SHARED_OUT, _ALL = PartitionSpec(TABLES), PartitionSpec()


class _Programs:
    def __init__(self, env: Env) -> None:
        self.play = jax.jit(partial(_play, env), static_argnums=0)
        self.ask, self.advance, self.collect = (
            jax.jit(partial(stage, env)) for stage in (ask, advance, collect)
        )


class Arena:
    """Compiles once for each two programs that meet, whatever their weights."""

    def __init__(self, env: Env) -> None:
        self._env, self._own = env, _Programs(env)

    def play(
        self, agent: Policy, opponent: Policy, deals: int, seed: int, is_duplicate: bool = True
    ) -> Playing:
        """Plays each deal from every seat. Every moment or so it yields the next whole deals.

        Unless it `is_duplicate`, each seat's game of a deal has walls of its own.
        """
        key, players = deals_key(seed, deals), self._env.num_players
        key = jnp.stack([key] * players) if is_duplicate else jax.random.split(key, players)
        games = deals * players
        in_python = {n: x for n, x in enumerate((agent, opponent)) if isinstance(x, NumpyAgent)}
        pair = tuple(as_entry(_stand_in(x)) for x in (agent, opponent))
        pair, key = jax.device_get((pair, key))  # They may be bound to other devices.
        is_own = any(map(may_change, pair))
        programs = self._own if is_own else _kept(self._env, jax.tree.structure(pair))
        if in_python:
            found = self._with_host(programs, pair, key, games, in_python)
        else:
            found = self._on_devices(programs, pair, key, games)
        wanted = (select(each, (each.deal >= 0) & (each.deal < deals)) for each in found)
        return whole_deals(wanted, deals, self._env.num_players)

    def _on_devices(
        self, programs: _Programs, pair: Pair, key: Array, games: int
    ) -> Iterator[Hands]:
        on_cpu = jax.default_backend() == "cpu"
        tables = min(games, _TABLES_ON_CPU if on_cpu else _TABLES_ON_ACCELERATOR)
        mesh = mesh_of(jax.local_devices()[: min(jax.local_device_count(), -(-games // tables))])
        start = vacant(self._env, pair, key, mesh.size * tables), np.zeros(mesh.size, np.int32)
        play = partial(programs.play, mesh, pair, key)
        going, ended = play(*jax.device_put(start, NamedSharding(mesh, _SHARED_OUT)))
        while True:  # The devices go on while the host sorts what they have played.
            last, (going, ended) = ended, play(*going)
            yield jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), jax.device_get(last))

    def _with_host(
        self, programs: _Programs, pair: Pair, key: Array, count: int, agents: dict[int, NumpyAgent]
    ) -> Iterator[Hands]:
        """Steps from Python, and asks each `NumpyAgent` about the tables at which it is to act."""
        games, taken = vacant(self._env, pair, key, min(count, _TABLES_WITH_HOST)), np.int32(0)
        while True:
            games, taken, ended = programs.collect(pair, key, games, taken, 1, 0)
            yield jax.device_get(ended)
            for step in range(_STEPS):
                questions = jax.device_get(programs.ask(pair, games))
                answers = {n: agents[n]._answer(*asked) for n, asked in questions.items()}
                games = programs.advance(pair, games, taken + step, answers)


@lru_cache(maxsize=8)
def _kept(env: Env, pair_structure: Any) -> _Programs:
    """Keeps the programs of the latest pairs for later arenas. They are large, so few are kept."""
    return _Programs(env)


def _stand_in(policy: Policy) -> Policy:
    """The programs never call a `NumpyAgent`, so those that read alike can share them."""
    is_plain = isinstance(policy, NumpyAgent) and policy.initial_memory is None
    inputs = getattr(policy, "inputs", None)
    return _reading(inputs) if is_plain and isinstance(inputs, Hashable) else policy


@cache
def _reading(inputs: Any) -> Policy:
    return constant(NumpyAgent(np.argmax, inputs=inputs))


def deals_key(seed: int, deals: int) -> Array:
    require(deals >= 2, f"an interval needs at least 2 deals, not {deals}")
    require(deals <= MAX_DEALS, f"at most {MAX_DEALS:,} deals can be played, not {deals:,}")
    return jax.random.fold_in(seed_key(seed), _EVALUATION_STREAM)


@cached_trace
def _play(env: Env, mesh: Mesh, *arguments: Any) -> tuple[tuple[Games, Array], Hands]:
    def play(pair: Pair, key: Array, games: Games, taken: Array) -> Any:
        def one_round(going: tuple[Games, Array], _: None) -> tuple[tuple[Games, Array], Hands]:
            games, taken, ended = collect(env, pair, key, *going, mesh.size, lax.axis_index(TABLES))

            def step(number: Array, games: Games) -> Games:
                return advance(env, pair, games, taken[0] + number, {})

            return (lax.fori_loop(0, _STEPS, step, games), taken), ended

        return lax.scan(one_round, (games, taken), length=_ROUNDS)

    return sharded(play, mesh, (_ALL, _ALL, _SHARED_OUT, _SHARED_OUT), _SHARED_OUT)(*arguments)
