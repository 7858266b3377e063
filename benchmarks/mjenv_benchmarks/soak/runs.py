"""Playing one set of rules for many steps."""

import dataclasses
import math
import random
import typing
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.experimental import checkify
from jax.sharding import PartitionSpec

import mjenv
import mjenv_agents
from mjenv import _ways, registry
from mjenv._devices.sharding import TABLES, mesh_of, sharded
from mjenv._ops import rarely
from mjenv._util.validation import InputError
from mjenv.env import episode
from mjenv.env.env import Env
from mjenv.env.internals import rules_of, table_of
from mjenv.env.state import State
from mjenv_agents.policy import sample
from mjenv_benchmarks.soak.invariants import holding

STEPS_PER_CALL = 128

_WAYWARD_SHARE = 0.03  # of the bot's moves are random, which leads it to rare melds and late wins


class Counts(NamedTuple):
    """What happened, each summed over steps and tables."""

    episodes: Any
    hands: Any
    wins: Any
    broken: dict[str, Any]  # by invariant


Advanced = tuple[State, Counts, checkify.Error | None]


class Soaker:
    """Compiles once for an env, whether the bot plays or chance does."""

    def __init__(self, env: Env, tables: int, check_indices: bool) -> None:
        most = 1 if check_indices else jax.local_device_count()
        devices = max(count for count in range(1, most + 1) if tables % count == 0)
        self._env, self._shape = env, (devices, tables // devices)
        self._greedy = jax.vmap(mjenv_agents.load("greedy", env))
        self._advance = _checked_advance if check_indices else jax.vmap(_advance)
        mesh, shares = mesh_of(jax.local_devices()[:devices]), PartitionSpec(TABLES)
        self._start = jax.jit(sharded(jax.vmap(env.init), mesh, shares, shares))
        takes = shares, shares, PartitionSpec()
        self._play = jax.jit(
            self._many_steps if check_indices else sharded(self._many_steps, mesh, takes, shares)
        )

    def play(self, key: Array, is_bot: bool) -> Iterator[Counts]:
        """Yields, without end, the counts of each `STEPS_PER_CALL` steps at all tables."""
        key, first_key = jax.random.split(key)
        states = self._start(jax.random.split(first_key, math.prod(self._shape)))
        while True:
            key, call_key = jax.random.split(key)
            states, counts, errors = self._play(
                states, jax.random.split(call_key, self._shape[0]), is_bot
            )
            counts = jax.tree.map(lambda x: int(x.sum()), jax.device_get(counts))
            if message := errors and errors.get():
                counts.broken[message.strip()] = 1
            yield counts

    def _many_steps(self, states: State, keys: Array, is_bot: Array) -> Advanced:
        """Plays one device's tables, with the one key in `keys`."""

        def one_step(states: State, key: Array) -> tuple[State, Any]:
            choice_key, wayward_key, reset_key = jax.random.split(key, 3)
            mask, keys = states.legal_action_mask, jax.random.split(reset_key, self._shape[1])
            by_chance = sample(mask, choice_key)

            def by_bot() -> Array:
                is_wayward = jax.random.bernoulli(wayward_key, _WAYWARD_SHARE, by_chance.shape)
                views = jax.vmap(self._env.observe)(states)
                return jnp.where(is_wayward, by_chance, self._greedy(views, mask, keys))

            actions = lax.cond(is_bot, by_bot, lambda: by_chance)
            after, *found = self._advance(states, actions, keys)
            # Only the bot needs observations, and they cost as much as the rest of a step.
            return dataclasses.replace(after, observation=states.observation), found

        states, (counts, errors) = lax.scan(
            one_step, states, jax.random.split(keys[0], STEPS_PER_CALL)
        )
        return states, jax.tree.map(lambda x: x.sum()[None], counts), errors


def _advance(before: State, action: Array, key: Array) -> Advanced:
    """Steps, checks and restarts one table. `auto_reset` would hide an episode's last state."""
    rules, after = rules_of(before), episode.step(before, action, None)
    result = table_of(after).match.result
    has_ended = result.hands > table_of(before).match.result.hands
    broken = {name: ~holds for name, holds in holding(before, after).items()}
    counts = Counts(after.terminated, has_ended, has_ended & result.winners.any(), broken)

    def restart(ended: State, key: Array) -> State:
        fresh = episode.start(rules, key)
        return dataclasses.replace(fresh, observation=ended.observation)

    one_in = rules.flow.hand_ends_one_in
    return rarely(restart, after.terminated, after, key, one_in=one_in), counts, None


def _checked_advance(*batch: Any) -> Advanced:
    """One table after another, since `checkify` and `vmap` do not agree on loops."""
    checked = checkify.checkify(lambda table: _advance(*table), checkify.index_checks)
    with _ways.in_use(_ways.CONDITIONAL):
        errors, (states, counts, _) = lax.map(checked, batch)
    return states, counts, errors


def random_options(env_id: str, rng: random.Random) -> dict[str, Any]:
    """Keywords that `mjenv.make` accepts: a preset, with about half of its options changed."""
    envs = [mjenv.make(env_id, preset=preset) for preset in registry.presets_of(env_id)]
    # The rules of `pgx_v1` allow no change.
    base = rng.choice([env for env in envs if type(env) is Env])
    rules, options = rules_of(base), {"preset": base.options["preset"]}
    hints = typing.get_type_hints(type(rules))
    for name in (field.name for field in dataclasses.fields(rules)):
        value = rng.choice(_choices(hints[name], getattr(rules, name)))
        if value != getattr(rules, name) and _is_accepted(env_id, options | {name: value}):
            options[name] = value
    return options


def _choices(hint: Any, default: Any) -> list[Any]:
    if typing.get_origin(hint) is Literal:
        return list(typing.get_args(hint))
    if hint is bool:
        return [False, True]
    if hint in (int, float) and default is None:
        return [1, 20]
    if hint in (int, float):
        return [default, default, 0, 1, default - 1, default + 1, 2 * default]
    is_union = typing.get_origin(hint) not in (None, tuple)
    parts = typing.get_args(hint) if is_union else ()
    return [default, *(choice for part in parts for choice in _choices(part, default))]


def _is_accepted(env_id: str, options: dict[str, Any]) -> bool:
    try:
        registry.make_quietly(env_id, **options)
    except InputError:
        return False
    return True
