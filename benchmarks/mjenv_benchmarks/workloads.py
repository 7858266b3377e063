"""What can be timed. docs/reference/performance.md says what one step of each part is."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.sharding import Mesh, PartitionSpec
from pgx.experimental import auto_reset as pgx_auto_reset

import mjenv
import mjenv_agents
from mjenv._arrays import size_of
from mjenv._devices.sharding import TABLES, sharded
from mjenv_agents.training.checkpoint import design_of
from mjenv_agents.training.hooks import Hooks
from mjenv_agents.training.loop import set_up
from mjenv_agents.training.schedule import hyperparameters_at
from mjenv_benchmarks.timing import Workload

STEPS_PER_CALL = 16
_STEPS_TO_MIX = 128  # after which the tables stand at all stages of a hand
_RECORDED_STEPS = 128


@dataclass(frozen=True)
class Engine:
    """Anything with pgx's interface, for one table."""

    env: Any
    auto_reset: Callable[..., Callable[..., Any]] = mjenv.auto_reset
    observe: Callable[[Any], Any] = lambda state: None  # if the state holds no observation

    @property
    def step(self) -> Callable[..., Any]:
        return jax.vmap(self.auto_reset(self.env.step, self.env.init))

    @property
    def bytes_per_table(self) -> int:
        state = jax.eval_shape(self.env.init, jax.random.PRNGKey(0))
        return size_of((state, jax.eval_shape(self.observe, state)))


def _choose(states: Any, key: Array) -> tuple[Array, Array]:
    """A uniformly random legal action for each table, and a key for its step."""
    choice_key, step_key = jax.random.split(key)
    so_far = jnp.cumsum(states.legal_action_mask, axis=-1)
    point = jax.random.uniform(choice_key, (len(so_far), 1)) * so_far[:, -1:]
    return (so_far <= point.astype(jnp.int32)).sum(-1), jax.random.split(step_key, len(so_far))


def _workload(
    engine: Engine,
    batch: int,
    mesh: Mesh,
    start: Callable[[Array], Any],
    advance: Callable[[Any, Array], Any],
    steps: int = STEPS_PER_CALL,
) -> Workload:
    """Runs `advance(carry, key)` on each device's share of what `start(table keys)` gives."""

    def first(keys: Array) -> tuple[Any, Array]:
        return start(keys), keys[:1]

    def following(position: tuple[Any, Array]) -> tuple[Any, Array]:
        keys = jax.random.split(position[1][0])
        return advance(position[0], keys[1]), keys[:1]

    shares = mesh, PartitionSpec(TABLES), PartitionSpec(TABLES)

    def start_all() -> Any:
        return sharded(first, *shares)(jax.random.split(jax.random.PRNGKey(0), batch))

    return Workload(start_all, sharded(following, *shares), steps * batch, engine.bytes_per_table)


def _repeat(once: Callable[[Any, Array], Any], carry: Any, key: Array, times: int) -> Any:
    return lax.scan(lambda x, key: (once(x, key), None), carry, jax.random.split(key, times))[0]


def play(engine: Engine, batch: int, mesh: Mesh) -> Workload:
    def with_views(states: Any) -> Any:
        return states, jax.vmap(engine.observe)(states)

    def decide(carry: Any, key: Array) -> Any:
        return with_views(engine.step(carry[0], *_choose(carry[0], key)))

    return _workload(
        engine,
        batch,
        mesh,
        start=lambda keys: with_views(jax.vmap(engine.env.init)(keys)),
        advance=lambda carry, key: _repeat(decide, carry, key, STEPS_PER_CALL),
    )


def pgx_reset(engine: Engine, batch: int, mesh: Mesh) -> Workload:
    return play(replace(engine, auto_reset=pgx_auto_reset), batch, mesh)


def bot(engine: Engine, batch: int, mesh: Mesh) -> Workload:
    """Plays as `play` does, but replays the moves that `greedy` made from the same states."""
    greedy = jax.vmap(mjenv_agents.load("greedy", engine.env))

    def record(keys: Array) -> Any:
        def decide(carry: Any, number: Array) -> Any:
            states, first = carry
            first = lax.cond(number == 0, lambda: states, lambda: first)
            step_keys = _choose(states, jax.random.fold_in(keys[0], number))[1]
            actions = greedy(states.observation, states.legal_action_mask, step_keys)
            return (engine.step(states, actions, step_keys), first), actions

        states = jax.vmap(engine.env.init)(keys)
        numbers = jnp.arange(-_STEPS_TO_MIX, _RECORDED_STEPS, dtype=jnp.int32)
        (last, first), actions = lax.scan(decide, (states, states), numbers)
        return first, last, actions[_STEPS_TO_MIX:].T, keys[:1]

    def replay(carry: Any, _: Array) -> Any:
        first, _, actions, key = carry

        def decide(states: Any, move: tuple[Array, Array]) -> Any:
            number, recorded = move
            random, step_keys = _choose(states, jax.random.fold_in(key[0], number))
            # The random choice is still made, so that the figure compares with that of `play`.
            return engine.step(states, jnp.where(recorded < 0, random, recorded), step_keys), None

        moves = jnp.arange(_RECORDED_STEPS, dtype=jnp.int32), actions.T
        return first, lax.scan(decide, first, moves)[0], actions, key

    return _workload(engine, batch, mesh, record, replay, _RECORDED_STEPS)


def _in_isolation(
    engine: Engine, batch: int, mesh: Mesh, part: Callable[[Any, Array], Any]
) -> Workload:
    """Times `part(states, key)`, always on the same tables in the midst of play."""

    def start(keys: Array) -> Any:
        def decide(states: Any, key: Array) -> Any:
            return engine.step(states, *_choose(states, key))

        states = _repeat(decide, jax.vmap(engine.env.init)(keys), keys[0], _STEPS_TO_MIX)
        states = replace(states, terminated=jnp.zeros_like(states.terminated))
        return states, jax.tree.map(jnp.zeros_like, jax.eval_shape(part, states, keys[0]))

    def advance(carry: Any, key: Array) -> Any:
        def again(_: Any, key: Array) -> Any:
            # The barrier stops XLA from doing the work only once.
            return part(*lax.optimization_barrier((carry[0], key)))

        return carry[0], _repeat(again, carry[1], key, STEPS_PER_CALL)

    return _workload(engine, batch, mesh, start, advance)


def step(engine: Engine, batch: int, mesh: Mesh) -> Workload:
    def part(states: Any, key: Array) -> Any:
        after = jax.vmap(engine.env.step)(states, _choose(states, key)[0])
        return replace(after, observation=None)

    return _in_isolation(engine, batch, mesh, part)


def _viewing(engine: Engine, batch: int, mesh: Mesh, observe: Callable[..., Any]) -> Workload:
    def part(states: Any, key: Array) -> Any:
        player = (key[0] % engine.env.num_players).astype(jnp.int32)
        return jax.vmap(observe, in_axes=(0, None))(states, player)

    return _in_isolation(engine, batch, mesh, part)


def observation(engine: Engine, batch: int, mesh: Mesh) -> Workload:
    return _viewing(engine, batch, mesh, engine.env.observe)


def tokens(engine: Engine, batch: int, mesh: Mesh) -> Workload:
    return _viewing(engine, batch, mesh, engine.env.observe_tokens)


def resample(engine: Engine, batch: int, mesh: Mesh) -> Workload:
    def part(states: Any, key: Array) -> Any:
        keys = jax.random.split(key, len(states.terminated))
        return jax.vmap(engine.env.resample)(states, states.current_player, keys)

    return _in_isolation(engine, batch, mesh, part)


def reset(engine: Engine, batch: int, mesh: Mesh) -> Workload:
    def deal(keys: Array) -> Any:
        return replace(jax.vmap(engine.env.init)(keys), observation=None)

    def again(states: Any, key: Array) -> Any:
        return deal(jax.random.split(key, len(states.terminated)))

    def advance(states: Any, key: Array) -> Any:
        return _repeat(again, states, key, STEPS_PER_CALL)

    return _workload(engine, batch, mesh, deal, advance)


def ppo(engine: Engine, batch: int, mesh: Mesh) -> Workload:
    config = mjenv_agents.Config(env=engine.env.id, tables=batch, steps=2**31 - 1)
    return recipe(engine, config, mesh)


def recipe(engine: Engine, config: mjenv_agents.Config, mesh: Mesh) -> Workload:
    """Runs iterations of a config's PPO, as they are after any warm start."""
    key, network = jax.random.PRNGKey(0), design_of(config, []).build(engine.env)
    trainer = set_up(config, network, Hooks(), mesh)
    hyper = hyperparameters_at(config, config.teacher_iterations)
    return Workload(
        start=lambda: trainer.start(key, trainer.network.init_params(key)),
        advance=lambda run: trainer.iterate(run, hyper)[0],
        steps=config.steps_per_iteration,
        bytes_per_table=engine.bytes_per_table,
    )


BATCHED = {
    part.__name__: part
    for part in (play, step, observation, tokens, resample, reset, ppo, bot, pgx_reset)
}
