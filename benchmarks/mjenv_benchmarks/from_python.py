"""Times the interfaces that a Python loop drives, with random actions chosen on the host."""

import importlib.util
import random
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax import Array

import mjenv
import mjenv_agents
from mjenv_benchmarks.timing import Timing, rates
from mjenv_benchmarks.workloads import Engine

Call = Callable[[], int]  # takes some steps, and tells how many


def _any_legal(mask: Any) -> int:
    return int(random.choice(np.flatnonzero(np.asarray(mask))))


def python(engine: Engine, _: int) -> Call:
    """Steps one table, and reads each mask and observation."""
    env, key = engine.env, jax.random.PRNGKey(0)

    def step_and_look(state: Any, action: int, key: Array) -> Any:
        state = env.step(state, action, key)
        view = engine.observe(state)
        return state, state.observation if view is None else view

    # The peers leave it to their users to compile a step.
    step = step_and_look if isinstance(env, mjenv.Env) else jax.jit(step_and_look)
    init = jax.jit(lambda seed: env.init(jax.random.PRNGKey(seed)))
    state = init(0)

    def call() -> int:
        nonlocal state
        state, view = step(state, _any_legal(state.legal_action_mask), key)
        jax.block_until_ready(view)
        if state.terminated:
            state = init(random.getrandbits(31))
        return 1

    return call


def pettingzoo(engine: Engine, _: int) -> Call:
    table = mjenv.to_pettingzoo(engine.env)

    def call() -> int:
        table.reset()
        steps = 0
        for _ in table.agent_iter():
            view, _, is_over, *_ = table.last()
            table.step(None if is_over else _any_legal(view["action_mask"]))
            steps += not is_over
        return steps

    return call


def vector(engine: Engine, batch: int) -> Call:
    """Counts the agent's decisions alone, each of which includes the opponents' moves."""
    envs = mjenv.to_gymnasium_vector(engine.env, mjenv_agents.load("random", engine.env), batch)
    rng, masks = np.random.default_rng(0), envs.reset(seed=0)[1]["action_mask"]

    def call() -> int:
        nonlocal masks
        actions = (rng.random(masks.shape, np.float32) + masks).argmax(-1)
        masks = envs.step(actions)[-1]["action_mask"]
        return batch

    return call


PARTS = {part.__name__: part for part in (python, pettingzoo, vector)}
_NEEDS = {"pettingzoo": "pettingzoo", "vector": "gymnasium"}


def missing_extra(part: str) -> str | None:
    extra = _NEEDS.get(part)
    return extra if extra and not importlib.util.find_spec(extra) else None


def time_part(part: str, engine: Engine, batch: int, seconds: float) -> Timing:
    call = PARTS[part](engine, batch)
    # These calls compile, and a peer's first state can have other types than its later ones.
    for _ in range(3):
        call()
    return Timing(rates(call, seconds), bytes_per_table=engine.bytes_per_table)
