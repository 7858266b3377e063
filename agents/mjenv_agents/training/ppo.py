"""PPO for every game. One iteration, playing and learning, is one compiled program."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import jax
import jax.numpy as jnp
import optax
from flax import struct
from jax import Array, lax
from jax.sharding import Mesh, PartitionSpec

from mjenv._util.validation import require
from mjenv._xla.arrays import i32, iota
from mjenv._xla.sharding import TABLES, sharded
from mjenv.env.state import State
from mjenv_agents.networks.network import Network, Weights
from mjenv_agents.policy import Policy, sample
from mjenv_agents.training import rollout
from mjenv_agents.training.config import Config
from mjenv_agents.training.gae import gae
from mjenv_agents.training.losses import Metrics, Stage, Targets, loss, stage_at
from mjenv_agents.training.rollout import Decisions


@struct.dataclass
class Run:
    """All that one iteration hands to the next. Each device has a share of `states`."""

    iteration: Array  # int32[]: how many are done
    key: Array  # uint32[2]
    weights: Weights
    optimiser_state: Any
    reference: Weights  # None without a pull towards it
    pool: Weights  # [member]; None without one
    states: State  # [table]


_ALL = PartitionSpec()
LAYOUT: Any = Run(_ALL, _ALL, _ALL, _ALL, _ALL, _ALL, PartitionSpec(TABLES))  # type: ignore[arg-type]


def optimiser(config: Config) -> optax.GradientTransformation:
    """Makes Adam with clipping. Its changes are still to be scaled by the learning rate."""
    clip = optax.clip_by_global_norm(config.max_grad_norm)
    return optax.chain(clip, optax.scale_by_adam(b2=0.99, eps=1e-5))


def descend(weights: Weights, changes: Weights, learning_rate: Array | float) -> Weights:
    return jax.tree.map(lambda old, change: old - learning_rate * change, weights, changes)


@dataclass(frozen=True, eq=False)
class PPO:
    network: Network
    config: Config
    mesh: Mesh
    teacher: Policy | None = None
    opponent: Policy | None = None  # a fixed one

    def __post_init__(self) -> None:
        tables, devices = self.config.tables, self.mesh.size
        require(tables % devices == 0, f"{tables} tables do not share out over {devices} devices")
        require(self._minibatch_size > 0, "minibatches leave no decisions for each device")

    @cached_property
    def _minibatch_size(self) -> int:
        """The decisions on each device. Against others, only the learner's share counts."""
        seats = 1 if self.config.opponent == "self" else self.network.env.num_players
        return self.config.steps_per_iteration // (self.config.minibatches * self.mesh.size * seats)

    @partial(jax.jit, static_argnums=0)
    def start(self, key: Array, weights: Weights) -> Run:
        config = self.config
        tables_key, key = jax.random.split(key)

        def begin(key: Array, weights: Weights, table_keys: Array) -> Run:
            pool = jax.tree.map(lambda x: lax.broadcast(x, (config.pool_size,)), weights)
            return Run(
                iteration=jnp.int32(0),
                key=key,
                weights=weights,
                optimiser_state=optimiser(config).init(weights),
                reference=weights if config.reference_weight else None,
                pool=pool if config.opponent == "pool" else None,
                states=jax.vmap(self.network.env.init)(table_keys),
            )

        begin_all = sharded(begin, self.mesh, (_ALL, _ALL, LAYOUT.states), LAYOUT)
        return begin_all(key, weights, jax.random.split(tables_key, config.tables))

    @partial(jax.jit, static_argnums=0)
    def iterate(self, run: Run) -> tuple[Run, Metrics]:
        return sharded(self._iterate, self.mesh, (LAYOUT,), (LAYOUT, _ALL))(run)

    def _iterate(self, run: Run) -> tuple[Run, Metrics]:
        key, own_key = jax.random.split(run.key)
        own_key = jax.random.fold_in(own_key, lax.axis_index(TABLES))
        play_key, learn_key = jax.random.split(own_key)
        stage = stage_at(self.config, run.iteration)
        states, decisions = self._play(run, stage, play_key)
        targets = self._targets(decisions, stage)
        run, metrics = self._improve(run, stage, decisions, targets, learn_key)
        run = replace(self._remember(run, stage), iteration=run.iteration + 1)
        return replace(run, states=states, key=key), metrics | self._describe(decisions)

    def _is_learner(self, players: Array) -> Array:
        """Whether `players[..., table]` learn. Against others, that is one seat at each table."""
        seats = iota(players.shape[-1]) % self.network.env.num_players
        return (players == seats) | (self.config.opponent == "self")

    def _play(self, run: Run, stage: Stage, key: Array) -> tuple[State, Decisions]:
        member_key, key = jax.random.split(key)
        member = jax.random.randint(member_key, (), 0, self.config.pool_size)
        rival = jax.tree.map(lambda x: x[member], run.pool)

        def behaviour(states: State, inputs: Any, own: Array, key: Array) -> Array:
            def choice_of(policy: Policy) -> Array:
                keys = jax.random.split(key, len(own))
                return i32(jax.vmap(policy)(states.observation, states.legal_action_mask, keys))

            others = own
            if rival is not None:
                log_probabilities = self.network.forward(rival, inputs, states.legal_action_mask)[0]
                others = sample(jnp.exp(log_probabilities), key)
            elif self.opponent is not None:
                others = choice_of(self.opponent)
            action = jnp.where(self._is_learner(states.current_player), own, others)
            if (teacher := self.teacher) is None:
                return action
            return lax.cond(stage.is_imitating, lambda: choice_of(teacher), lambda: action)

        keys = jax.random.split(key, self.config.rollout_steps)
        return rollout.play(self.network, run.weights, run.states, keys, behaviour)

    def _targets(self, decisions: Decisions, stage: Stage) -> Targets:
        config = self.config
        estimate = partial(gae, discount=config.discount, gae_lambda=config.gae_lambda)
        steps = decisions.player, decisions.value, decisions.rewards, decisions.ended
        advantage, is_known = jax.vmap(estimate, in_axes=1, out_axes=1)(*steps)
        is_lesson = self._is_learner(decisions.player) | stage.is_imitating
        return Targets(advantage, is_known & is_lesson)

    def _improve(
        self, run: Run, stage: Stage, decisions: Decisions, targets: Targets, key: Array
    ) -> tuple[Run, Metrics]:
        config = self.config
        data = jax.tree.map(lambda x: lax.collapse(x, 0, 2), (decisions, targets))

        def shuffle(key: Array) -> Array:
            """Deals decisions into minibatches: first those that count, then any to fill up."""
            lots = jax.random.bits(key, data[1].counts.shape, jnp.uint32) >> 1
            order = jnp.argsort(lots | (~data[1].counts).astype(jnp.uint32) << 31)
            return (
                order[: config.minibatches * self._minibatch_size].reshape(-1, config.minibatches).T
            )

        def update(run: Run, rows: Array) -> tuple[Run, Metrics]:
            minibatch = jax.tree.map(lambda x: x[rows], data)
            fixed = self.network, config, stage, run.reference
            found = jax.grad(loss, has_aux=True)(run.weights, *fixed, *minibatch)
            gradients, metrics = lax.pmean(found, TABLES)
            changes, state = optimiser(config).update(gradients, run.optimiser_state)
            weights = descend(run.weights, changes, stage.learning_rate)
            return replace(run, weights=weights, optimiser_state=state), metrics

        minibatches = lax.collapse(jax.vmap(shuffle)(jax.random.split(key, config.epochs)), 0, 2)
        run, metrics = lax.scan(update, run, minibatches)
        return run, jax.tree.map(jnp.mean, metrics)

    def _remember(self, run: Run, stage: Stage) -> Run:
        """Move the reference and add to the pool. Both start from the end of the warm start."""
        config = self.config
        if run.reference is not None:
            rate = jnp.where(stage.is_imitating, 1, config.reference_rate).astype(jnp.float32)
            run = replace(run, reference=optax.incremental_update(run.weights, run.reference, rate))
        if run.pool is not None:
            additions, rest = divmod(run.iteration + 1, config.pool_interval)
            is_due = (iota(config.pool_size) == additions % config.pool_size) & (rest == 0)

            def add(members: Array, new: Array) -> Array:
                return jax.vmap(jnp.where, (0, None, 0))(is_due | stage.is_imitating, new, members)

            run = replace(run, pool=jax.tree.map(add, run.pool, run.weights))
        return run

    def _describe(self, decisions: Decisions) -> Metrics:
        has_choice = decisions.mask.sum(-1) > 1
        counted = decisions.ended, has_choice, has_choice & decisions.is_favourite
        won = jnp.maximum(decisions.rewards, 0).sum() * self.network.env.reward_scale
        won, episodes, choices, agreed = lax.psum((won, *(x.sum() for x in counted)), TABLES)
        return {
            "episodes": episodes,
            "points_won": won / jnp.maximum(episodes, 1),
            "accuracy": agreed / jnp.maximum(choices, 1),
        }
