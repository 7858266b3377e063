"""Plays one iteration's games, and keeps what the learner needs of them."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from mjenv._arrays import iota
from mjenv.env import internals
from mjenv.env.env import Env
from mjenv.env.state import State
from mjenv.wrappers import policies
from mjenv.wrappers.policies import Memories
from mjenv.wrappers.reset import cleared, step_then_reset
from mjenv_agents.networks.network import Network, Output, Weights
from mjenv_agents.policy import Policy
from mjenv_agents.training import matches
from mjenv_agents.training.config import Config
from mjenv_agents.training.decisions import (
    Decisions,
    Positions,
    apply_at_table,
    describe,
    sample_actions,
)
from mjenv_agents.training.hindsight import Fate, fate
from mjenv_agents.training.hooks import Hooks

ByOwner = dict[str, Memories]  # the learner's, the teacher's and the opponent's


class Tables(NamedTuple):
    """The games under way. Every array has a first axis of tables."""

    states: State  # without their observations
    memories: ByOwner


class Rollout(NamedTuple):
    """Arrays of [step, table]."""

    positions: Positions
    decisions: Decisions
    rewards: Array  # float32[..., player]: that followed each decision, as they are trained on
    earned: Array  # float32[..., player]: the env's own
    fates: Fate | None  # None without hindsight


@dataclass(frozen=True)
class SelfPlay:
    network: Network
    config: Config
    hooks: Hooks
    teacher: Policy | None = None
    opponent: Policy | None = None  # a fixed one

    @property
    def env(self) -> Env:
        return self.network.env

    @property
    def _owners(self) -> dict[str, Any]:
        return {"learner": self.network, "teacher": self.teacher, "opponent": self.opponent}

    def deal(self, keys: Array) -> Tables:
        env = self.env
        states = internals.unobserved(jax.vmap(self.hooks.start_state or env.init)(keys))
        if self.network.plays_matches:
            states = matches.stagger(env, states, jax.random.fold_in(keys[0], 1))
        owners, batch = self._owners.items(), (len(keys), env.num_players)
        return Tables(
            states, {name: policies.new_memories(owner, *batch) for name, owner in owners}
        )

    def is_learner(self, players: Array) -> Array:
        """Whether `players[..., table]` learn. Against others, that is one seat at each table."""
        seats = iota(players.shape[-1]) % self.env.num_players
        return (players == seats) | (self.config.opponent == "self")

    def play(
        self, weights: Weights, rival: Weights | None, is_taught: Array, tables: Tables, key: Array
    ) -> tuple[Tables, Rollout]:
        """Plays `rollout_steps` at every table. `rival` is the pool's member, if there is one."""

        def advance(tables: Tables, key: Array) -> tuple[Tables, Any]:
            choice_key, reset_key = jax.random.split(key)
            states = jax.vmap(partial(internals.observed, self.env))(tables.states)
            tables = tables._replace(states=states)
            at, found = self._apply(weights, tables)
            action, memories = self._choose(rival, tables, at, found, choice_key)
            action, memories = self._teach(is_taught, tables, action, memories, choice_key)
            with jax.named_scope("env"):
                keys = jax.random.split(reset_key, len(action))
                after, rewards = jax.vmap(self._step)(states, action, keys)
            decisions = describe(found, at.mask, action)
            fates = jax.vmap(partial(fate, self.env))(states) if self.config.hindsight else None
            at = at._replace(ended=after.terminated)
            step = Rollout(at, decisions, rewards, after.rewards, fates)
            memories = jax.vmap(self._forget)(memories, states, after)
            return Tables(after, memories), (step, matches.standing(self.env, states))

        keys = jax.random.split(key, self.config.rollout_steps)
        tables, (played, standings) = lax.scan(advance, tables, keys)
        if self.config.spread_placement and internals.rules_of(self.env).reward != "points":
            steps = played.rewards, played.positions.ended, standings
            played = played._replace(
                rewards=matches.spread_placement(self.env, *steps, tables.states)
            )
        return tables, played

    def _apply(self, weights: Weights, tables: Tables) -> tuple[Positions, Output]:
        states = tables.states
        with jax.named_scope("inputs"):
            inputs = jax.vmap(self.network.reader.from_state)(states)
        at = Positions(*inputs, states.legal_action_mask, states.current_player, states.terminated)
        with jax.named_scope("forward"):
            return at, jax.vmap(partial(apply_at_table, self.network, weights))(
                at, tables.memories["learner"]
            )

    def _choose(
        self, rival: Weights | None, tables: Tables, at: Positions, own: Output, key: Array
    ) -> tuple[Array, ByOwner]:
        """Samples the learner's actions in its seats, and asks the opponent in the others."""
        is_own, memories = self.is_learner(at.player), dict(tables.memories)
        if rival is not None:
            theirs = jax.vmap(partial(apply_at_table, self.network, rival))(at, memories["learner"])
            own = jax.tree.map(partial(jax.vmap(jnp.where), is_own), own, theirs)
        action, memories["learner"] = sample_actions(own.log_probabilities, key), own.memory
        if self.opponent is not None:
            others, memories["opponent"] = self._ask("opponent", tables, key)
            action = jnp.where(is_own, action, others)
        return action, memories

    def _teach(
        self, is_taught: Array, tables: Tables, action: Array, memories: ByOwner, key: Array
    ) -> tuple[Array, ByOwner]:
        """Has the teacher take every seat if `is_taught`."""
        if self.teacher is None:
            return action, memories
        ask, unasked = partial(self._ask, "teacher", tables, key), (action, memories["teacher"])
        action, memory = lax.cond(is_taught, ask, lambda: unasked)
        return action, memories | {"teacher": memory}

    def _ask(self, name: str, tables: Tables, key: Array) -> tuple[Array, Memories]:
        keys = jax.random.split(jax.random.fold_in(key, 1), len(tables.states.terminated))
        act = partial(policies.act, self.env, self._owners[name])
        return jax.vmap(act)(tables.states, keys, tables.memories[name])

    def _step(self, state: State, action: Array, key: Array) -> tuple[State, Array]:
        """Steps and resets one table. Also returns the rewards to train on."""
        env, shape, start = self.env, self.hooks.shape_rewards, self.hooks.start_state
        if type(env) is Env and not (shape or start):
            after = internals.step_and_reset(env, cleared(state), action, key, observes=False)
            return after, after.rewards
        final, after = step_then_reset(env.step, start or env.init, state, action, key)
        rewards = shape(cleared(state), action, final) if shape else final.rewards
        return internals.unobserved(after), rewards.astype(jnp.float32)

    def _forget(self, memories: ByOwner, before: State, after: State) -> ByOwner:
        return {
            name: policies.after_step(owner, memories[name], before, after)
            for name, owner in self._owners.items()
        }
