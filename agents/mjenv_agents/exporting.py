"""Turns an agent into a program that runs without mjenv."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from mjenv._util.validation import require
from mjenv.env.env import Env
from mjenv.env.tokens import Tokens
from mjenv.wrappers import policies
from mjenv_agents.networks.features.common import Features
from mjenv_agents.numpy_agent import NumpyAgent
from mjenv_agents.policy import Policy


def export(
    agent: Policy, env: Env, *, tables: int | None = None, platforms: Sequence[str] | None = None
) -> jax.export.Exported:
    """Exports an agent and its weights with `jax.export`.

    Args:
        agent: Any policy but a `NumpyAgent`.
        env: The game that it plays.
        tables: The size of the batch that the program takes; by default it takes one table.
        platforms: Those that it may run on, such as `("cpu", "cuda")`; by default the present one.

    Returns:
        A program to `serialize` or to `call` as the agent is, with a `uint32[2]` key. It takes
        tokens as a plain tuple, and a memory as the list of its arrays, `jax.tree.leaves(memory)`.

    Example:
        >>> env = mjenv.make("sparrow_mahjong")
        >>> data = mjenv_agents.export(mjenv_agents.load("ppo", env), env).serialize()
        >>> state, key = env.init(jax.random.key(0)), jax.random.PRNGKey(1)
        >>> program = jax.export.deserialize(data)
        >>> action = program.call(state.observation, state.legal_action_mask, key)
        >>> bool(state.legal_action_mask[action])
        True
    """
    require(not isinstance(agent, NumpyAgent), "a NumpyAgent is not a JAX program to export")
    require(not policies.reads_a_world(agent), "an agent that reads a world needs mjenv to play")
    require(tables is None or tables > 0, f"tables must be above 0, not {tables}")
    key = jax.ShapeDtypeStruct((2,), jnp.uint32)
    state = jax.eval_shape(env.init, key)
    view = jax.eval_shape(partial(policies.view, env, agent), state, key)
    memory = jax.eval_shape(partial(policies.initial_memory, agent))

    def choose(observation: Any, mask: Array, key: Array, *leaves: list[Array]) -> Any:
        if memory is None:
            return agent(_like(view, observation), mask, key)
        action, after = agent(_like(view, observation), mask, key, _like(memory, leaves))
        return action, jax.tree.leaves(after)

    def is_named(x: Any) -> bool:
        return isinstance(x, Tokens | Features)

    plain = jax.tree.map(lambda x: tuple(x) if is_named(x) else x, view, is_leaf=is_named)
    types = [plain, state.legal_action_mask, key, *[jax.tree.leaves(memory)] * (memory is not None)]
    batch = () if tables is None else (tables,)
    types = jax.tree.map(lambda x: jax.ShapeDtypeStruct((*batch, *x.shape), x.dtype), types)
    program = jax.jit(jax.vmap(choose) if batch else choose)
    return jax.export.export(program, platforms=platforms)(*types)


def _like(model: Any, tree: Any) -> Any:
    return jax.tree.unflatten(jax.tree.structure(model), jax.tree.leaves(tree))
