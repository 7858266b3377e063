"""Fits values from what a player sees, for shipped agents whose critics saw every hand.

Each is a linear head on the layer that the critic read, fitted by least squares to the returns of
the agent's own play in single hands. The moves do not change. Running this module fits the heads
that are missing, and prints the share of the returns' variance that each agent's value explains.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from mjenv.env.state import State
from mjenv.registry import make
from mjenv.wrappers.rollout import Transition, rollout
from mjenv_agents import loading
from mjenv_agents.networks.network import NetworkPolicy
from mjenv_agents.training import checkpoint
from mjenv_agents.training.gae import gae

_TABLES, _STEPS, _ROLLOUTS = 256, 1024, 2
_RIDGE = 1e-3

Sample = tuple[np.ndarray, np.ndarray]  # what the head reads, as [decision, input], and the returns


def returns_of(steps: Transition) -> tuple[Array, Array]:
    """Gives each decision's return, and whether its episode ended in time, as [step, table]."""

    def at_table(table: Transition) -> tuple[Array, Array]:
        values = jnp.zeros_like(table.rewards[:, 0])
        returns, _ = gae(table.current_player, values, table.rewards, table.terminated, 1, 1)
        return returns, jnp.cumsum(table.terminated[::-1])[::-1] > 0

    return jax.vmap(at_table, 1, 1)(steps)


def _samples(policy: NetworkPolicy) -> Iterator[Sample]:
    """For an agent that needs no head, the one input is its own value."""
    env, size = policy.network.env, 1 + len(policy.weights["params"]["value"]["kernel"])

    def inputs(observation: Array) -> Array:
        if policy.network.reader.critic_inputs is None:
            return policy.value(observation)[None]
        # The value is linear in the head, so its gradient is what the head reads.
        return jax.grad(lambda x: replace(policy, value_head=x).value(observation))(jnp.zeros(size))

    def keep(before: State, action: Array, after: State) -> Transition:
        seen = inputs(before.observation), before.legal_action_mask, before.current_player
        return Transition(*seen, action, after.rewards, after.terminated)

    play = rollout(env, policy, _STEPS, keep=keep)
    states = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.key(1), _TABLES))
    for seed in count():
        states, steps = play(states, jax.random.key(seed))
        returns, is_known = jax.device_get(jax.jit(returns_of)(steps))
        yield np.asarray(steps.observation)[is_known], returns[is_known]


def _fit(samples: Iterator[Sample]) -> list[float]:
    rows = (np.column_stack(each).astype(float) for each in islice(samples, _ROLLOUTS))
    moments: Any = sum(each[:, :-1].T @ each for each in rows)
    moments /= moments[0, 0]
    head = np.linalg.solve(moments[:, :-1] + _RIDGE * np.eye(len(moments)), moments[:, -1])
    return head.round(6).tolist()


def main() -> None:
    heads = json.loads(loading.VALUE_HEADS.read_text())
    for file in sorted(loading.VALUE_HEADS.parent.glob("*/*.npz")):
        policy = checkpoint.load(file, make(file.stem)).policy
        name, samples = f"{file.parent.name}/{file.stem}", _samples(policy)
        if policy.network.reader.critic_inputs is not None and name not in heads:
            heads[name] = _fit(samples)
            lines = (f'"{each}": {json.dumps(heads[each])}' for each in sorted(heads))
            loading.VALUE_HEADS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
        inputs, returns = next(samples)
        errors = inputs @ heads.get(name, [1]) - returns
        print(f"{name}: {1 - np.mean(errors**2) / returns.var():.1%}", flush=True)


if __name__ == "__main__":
    main()
