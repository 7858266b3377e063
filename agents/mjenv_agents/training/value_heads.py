"""Values from what a player sees, for shipped agents whose critics saw every hand.

Each is a linear head on the layer that the critic read, fitted by least squares to the returns of
the agent's own play in single hands. The moves do not change. Running this module fits them again.
"""

import json
from dataclasses import replace
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from mjenv.env.env import Env
from mjenv.registry import available_envs, make
from mjenv.wrappers.rollout import Transition, rollout
from mjenv_agents import loading
from mjenv_agents.networks.network import NetworkPolicy
from mjenv_agents.training.gae import gae

_FILE = Path(loading.__file__).with_name("weights") / "value_heads.json"
_TABLES, _STEPS, _ROLLOUTS = 256, 1024, 8
_RIDGE = 1e-3


def shipped(env: Env) -> NetworkPolicy:
    """Loads `ppo` with a value that needs only the observation."""
    policy = loading.shipped("ppo", env).policy
    if policy.network.reader.critic_inputs is None:
        return policy
    return _with_head(policy, np.array(json.loads(_FILE.read_text())[env.id], np.float32))


def _with_head(policy: NetworkPolicy, head: ArrayLike) -> NetworkPolicy:
    """Puts a float32[1 + width] `head`, with the bias first, in place of the critic."""
    network, (bias, kernel) = policy.network, jnp.split(head, [1])
    module = network.module.clone(critic_sees_all=False)
    network = replace(network, module=module, reader=replace(network.reader, critic_inputs=None))
    params = {name: layer for name, layer in policy.weights["params"].items() if name != "critic"}
    params["value"] = {"bias": bias, "kernel": kernel[:, None]}
    return NetworkPolicy({"params": params}, network)


def returns_of(steps: Transition) -> tuple[Array, Array]:
    """Gives each decision's return, and whether its episode ended in time, as [step, table]."""

    def at_table(table: Transition) -> tuple[Array, Array]:
        values = jnp.zeros_like(table.rewards[:, 0])
        returns, _ = gae(table.current_player, values, table.rewards, table.terminated, 1, 1)
        return returns, jnp.cumsum(table.terminated[::-1])[::-1] > 0

    return jax.vmap(at_table, 1, 1)(steps)


def _fit(policy: NetworkPolicy) -> np.ndarray:
    env, size = policy.network.env, 1 + len(policy.weights["params"]["value"]["kernel"])

    @jax.jit
    @jax.vmap
    def inputs_of_head(observation: Array) -> Array:
        """The value is linear in the head, so its gradient is what the head reads."""
        return jax.grad(lambda head: _with_head(policy, head)._logits_and_value(observation)[1])(
            jnp.zeros(size)
        )

    play, moments = rollout(env, policy, _STEPS), np.zeros((size, size + 1))
    states = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.key(0), _TABLES))
    for seed in range(_ROLLOUTS):
        states, steps = play(states, jax.random.key(seed))
        for observations, returns, is_known in zip(
            *jax.device_get((steps.observation, *returns_of(steps))), strict=True
        ):
            rows = np.column_stack([inputs_of_head(observations), returns])[is_known].astype(float)
            moments += rows[:, :-1].T @ rows
    moments /= moments[0, 0]
    return np.linalg.solve(moments[:, :-1] + _RIDGE * np.eye(size), moments[:, -1])


if __name__ == "__main__":
    policies = {name: loading.shipped("ppo", make(name)).policy for name in available_envs()}
    lines = [
        f'"{name}": {json.dumps(_fit(policy).round(6).tolist())}'
        for name, policy in policies.items()
        if policy.network.reader.critic_inputs is not None
    ]
    _FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
