"""PPO for every game. One iteration, playing and learning, is one compiled program."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
import optax
from flax import struct
from jax import Array, lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jax.stages import Compiled

from mjenv._arrays import iota
from mjenv._devices.sharding import TABLES, sharded
from mjenv._tracing import usual_promotion
from mjenv._util.validation import require
from mjenv.env.internals import rules_of
from mjenv.env.state import State
from mjenv.wrappers.rollout import Transition
from mjenv_agents.networks.network import Network, Weights
from mjenv_agents.policy import seed_key
from mjenv_agents.training.config import Config
from mjenv_agents.training.gae import advantages
from mjenv_agents.training.hindsight import Hindsight
from mjenv_agents.training.importance import importance_sample
from mjenv_agents.training.losses import Metrics, Minibatch
from mjenv_agents.training.optimiser import Learner, Optimiser
from mjenv_agents.training.rollout import ByOwner, Rollout, SelfPlay, Tables
from mjenv_agents.training.schedule import Hyperparameters, hyperparameters_at
from mjenv_agents.training.update import Update


@struct.dataclass
class Run:
    """All that one iteration hands to the next. Each device has a share of the tables."""

    iteration: Array  # int32[]: how many are done
    key: Array  # uint32[2]
    weights: Weights
    optimiser_state: Any
    reference: Weights | None  # None without a pull towards it
    pool: Weights | None  # [member]; None without one
    hindsight: Learner | None
    states: State  # [table]
    memories: ByOwner  # [table, seat]


_ALL, _SHARED_OUT = PartitionSpec(), PartitionSpec(TABLES)
LAYOUT: Any = Run(*[_ALL] * 7, _SHARED_OUT, _SHARED_OUT)  # type: ignore[arg-type,call-arg]


@dataclass(frozen=True, eq=False)
class PPO:
    games: SelfPlay
    mesh: Mesh

    def __post_init__(self) -> None:
        tables, devices = self.config.tables, self.mesh.size
        require(tables % devices == 0, f"{tables} tables do not share out over {devices} devices")
        self._update()
        if self.config.hindsight:
            Hindsight(self.network)

    @property
    def config(self) -> Config:
        return self.games.config

    @property
    def network(self) -> Network:
        return self.games.network

    @property
    def optimiser(self) -> Optimiser:
        config = self.config
        return Optimiser(config.max_grad_norm, self.games.hooks.optimiser, config.optimiser)

    @property
    def _on_cpu(self) -> bool:
        return self.mesh.devices.flat[0].platform == "cpu"

    def _update(self) -> Update:
        return Update(self.network, self.config, self.optimiser, self.mesh.size, self._on_cpu)

    # JAX would keep the programs of a jitted method for good, and a process can hold only so many.
    @cached_property
    def start(self) -> Callable[[Array, Weights], Run]:
        return jax.jit(self._start)

    @usual_promotion()
    def _start(self, key: Array, weights: Weights) -> Run:
        config = self.config
        tables_key, key = jax.random.split(key)

        def begin(key: Array, weights: Weights, table_keys: Array) -> Run:
            pool = jax.tree.map(lambda x: lax.broadcast(x, (config.pool_size,)), weights)
            tables = self.games.deal(table_keys)
            hindsight = (
                Hindsight(self.network).init(key, tables.states) if config.hindsight else None
            )
            return Run(
                iteration=jnp.int32(0),
                key=key,
                weights=weights,
                optimiser_state=self.optimiser.init(weights),
                reference=weights if config.reference_weight else None,
                pool=pool if config.opponent == "pool" else None,
                hindsight=hindsight,
                **tables._asdict(),
            )

        begin_all = sharded(begin, self.mesh, (_ALL, _ALL, _SHARED_OUT), LAYOUT)
        return begin_all(key, weights, jax.random.split(tables_key, config.tables))

    @cached_property
    def compiling_iteration(self) -> Future[Compiled]:
        """Compiles `iterate` on another thread, so that this one can compile `start` meanwhile."""
        key = seed_key(0)
        run = jax.eval_shape(self.start, key, jax.eval_shape(self.network.init_params, key))
        run = jax.tree.map(
            lambda shares, x: x.update(sharding=NamedSharding(self.mesh, shares)),
            jax.tree.broadcast(LAYOUT, run),
            run,
        )
        lowered = jax.jit(self.iterate).lower(run, hyperparameters_at(self.config, 0))
        return ThreadPoolExecutor(1).submit(lowered.compile)

    @usual_promotion()
    def iterate(self, run: Run, hyper: Hyperparameters) -> tuple[Run, Metrics]:
        """Plays and learns once."""
        return sharded(self._iterate, self.mesh, (LAYOUT, _ALL), (LAYOUT, _ALL))(run, hyper)

    def _iterate(self, run: Run, hyper: Hyperparameters) -> tuple[Run, Metrics]:
        key, own_key = jax.random.split(run.key)
        own_key = jax.random.fold_in(own_key, lax.axis_index(TABLES))
        member_key, play_key, learn_key = jax.random.split(own_key, 3)
        member = jax.random.randint(member_key, (), 0, self.config.pool_size)
        tables, played = self.games.play(
            run.weights,
            jax.tree.map(lambda x: x[member], run.pool),
            hyper.is_imitating,
            Tables(run.states, run.memories),
            play_key,
        )
        every, explained = self._with_advantages(played, hyper), Metrics()
        if run.hindsight and played.fates:
            learner, every, explained = Hindsight(self.network).explain(
                run.hindsight, every, played.fates, hyper.learning_rate
            )
            run = replace(run, hindsight=learner)
        if (share := self.config.learned_share) < 1:
            every = importance_sample(every, share, jax.random.fold_in(learn_key, 1))
        with jax.named_scope("update"):
            (weights, optimiser_state), metrics = self._update().improve(
                (run.weights, run.optimiser_state),
                run.reference,
                hyper,
                every,
                run.memories["learner"],
                learn_key,
            )
        run = self._remember(replace(run, weights=weights, optimiser_state=optimiser_state), hyper)
        run = replace(run, iteration=run.iteration + 1, key=key, **tables._asdict())
        metrics |= explained | self._describe(played)
        finite = [jnp.isfinite(x).all() for x in jax.tree.leaves((weights, metrics))]
        return run, metrics | {"is_finite": jnp.stack(finite).all()}

    def _with_advantages(self, played: Rollout, hyper: Hyperparameters) -> Minibatch:
        at, action, values = played.positions, played.decisions.action, played.decisions.value
        steps = Transition(at.inputs, at.mask, at.player, action, played.rewards, at.ended)
        advantage, is_known = advantages(steps, values, hyper.discount, hyper.gae_lambda)
        is_learned = self.games.is_learner(at.player) | hyper.is_imitating
        weight = (is_known & is_learned).astype(jnp.float32)
        return Minibatch(at, played.decisions, advantage, weight)

    def _remember(self, run: Run, hyper: Hyperparameters) -> Run:
        """Moves the reference and adds to the pool. Both start from the end of the warm start."""
        config = self.config
        if run.reference is not None:
            rate = jnp.where(hyper.is_imitating, 1, hyper.reference_rate)
            run = replace(run, reference=optax.incremental_update(run.weights, run.reference, rate))
        if run.pool is not None:
            additions, rest = divmod(run.iteration + 1, config.pool_interval)
            is_due = (iota(config.pool_size) == additions % config.pool_size) & (rest == 0)

            def add(members: Array, new: Array) -> Array:
                return jax.vmap(jnp.where, (0, None, 0))(is_due | hyper.is_imitating, new, members)

            run = replace(run, pool=jax.tree.map(add, run.pool, run.weights))
        return run

    def _describe(self, played: Rollout) -> Metrics:
        env, has_choice = self.network.env, played.decisions.has_choice
        counted = played.positions.ended, has_choice, has_choice & played.decisions.is_favourite
        unit = env.reward_scale if rules_of(env).reward == "points" else 1
        won = jnp.maximum(played.earned, 0).sum() * unit
        won, episodes, choices, agreed = lax.psum((won, *(x.sum() for x in counted)), TABLES)
        return {
            "episodes": episodes,
            "points_won": won / jnp.maximum(episodes, 1),
            "accuracy": agreed / jnp.maximum(choices, 1),
        }
