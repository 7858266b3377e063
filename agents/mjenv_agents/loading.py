"""Agents by name."""

import functools
import json
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from jax import Array

from mjenv._util import user_modules
from mjenv._util.files import home_path
from mjenv._util.validation import choose, require
from mjenv.env.env import Env
from mjenv.env.forks import refuse_fork
from mjenv.env.internals import rules_of, traits_of
from mjenv.wrappers.policies import constant
from mjenv_agents.bots import four_sets, sparrow
from mjenv_agents.networks.network import Network, NetworkPolicy
from mjenv_agents.policy import Policy, random_policy
from mjenv_agents.training import checkpoint
from mjenv_agents.training.checkpoint import Checkpoint
from mjenv_agents.training.config import IN_PYTHON

_WEIGHTS = Path(__file__).with_name("weights")
VALUE_HEADS = _WEIGHTS / "value_heads.json"
# An agent's weights for a game are in the first of its folders that has them.
_SHIPPED = {"ppo": ("v3", "v2", "v1"), "ppo_v2": ("v2", "v1"), "ppo_v1": ("v1",)}
_GREEDY = {"four_sets": four_sets.greedy, "two_sets": sparrow.greedy}


def _read(file: Path, env: Env) -> Checkpoint:
    require(file.exists(), f"there is no checkpoint at {file}")
    return checkpoint.load(file, env)


def shipped(agent: str, env: Env) -> Checkpoint:
    files = [_WEIGHTS / folder / f"{env.id}.npz" for folder in _SHIPPED[agent]]
    found = [file for file in files if file.exists()]
    require(found, f"{agent} has no weights for {env.id}")
    saved, name = _read(found[0], env), f"{found[0].parent.name}/{env.id}"
    if head := json.loads(VALUE_HEADS.read_text()).get(name):
        return replace(saved, policy=replace(saved.policy, value_head=np.array(head, np.float32)))
    return saved


def _from_factory(agent: str, env: Env) -> Policy:
    module, _, name = agent.removeprefix(IN_PYTHON).rpartition(":")
    require(module and name, f"an agent in Python is py:MODULE:FACTORY, not {agent!r}")
    factory: Any = getattr(user_modules.import_module(module), name, None)
    require(callable(factory), f"{module} has no function {name!r}")
    policy = factory(env)
    require(callable(policy), f"{agent} returned a {type(policy).__name__}, not a policy")
    return policy


@dataclass(frozen=True)
class _Bot:
    """Its `repr` tells it from any other, which lets commands keep its programs."""

    make: Callable[[Env], Policy]
    env: Env

    def __post_init__(self) -> None:
        self.make(self.env)  # This refuses a game that the bot cannot play.

    def __call__(self, observation: Array, mask: Array, key: Array) -> Array:
        return self.make(self.env)(observation, mask, key)


@functools.lru_cache(maxsize=32)
def _bot(make: Callable[[Env], Policy], env: Env) -> Policy:
    """Equal envs get the same bot, and so share the programs that hold it."""
    return constant(_Bot(make, env))


_BY_NAME: dict[str, Callable[[Env], Policy]] = {
    "random": lambda env: random_policy,
    "greedy": lambda env: _bot(_GREEDY[traits_of(env).encoding], env),
    "careful": functools.partial(_bot, four_sets.careful),
    "ppo": lambda env: shipped("ppo", env).policy,
    "ppo_v1": lambda env: shipped("ppo_v1", env).policy,
    "ppo_v2": lambda env: shipped("ppo_v2", env).policy,
}


def load(agent: str | Path, env: Env, *, temperature: float = 0.0) -> Policy:
    """Loads an agent.

    Args:
        agent: `random`, `greedy`, `careful`, `ppo` for the shipped weights, `ppo_v1` or `ppo_v2`
            for those of 0.1.0 or 0.2.0, a run's folder or checkpoint file, or `py:MODULE:FACTORY`
            for the policy that `FACTORY(env)` returns.
        env: The game that it will play.
        temperature: Above 0, a trained agent samples its move, with its logits divided by this.
            At 1 it plays as it did in training, and at 0 it takes the most probable.

    Returns:
        `policy(observation, legal_action_mask, key) -> action` for one table. A trained one also
        has `probabilities(observation, legal_action_mask) -> float32[action]`, and
        `value(observation) -> float32[]`.

    Example:
        >>> env = mjenv.make("sparrow_mahjong")
        >>> state = env.init(jax.random.key(0))
        >>> greedy = jax.jit(mjenv_agents.load("greedy", env))
        >>> action = greedy(state.observation, state.legal_action_mask, jax.random.key(1))
        >>> bool(state.legal_action_mask[action])
        True
    """
    require(0 <= temperature < math.inf, f"temperature must be 0 or more, not {temperature}")
    refuse_fork()
    policy = find(agent, env)
    if not isinstance(policy, NetworkPolicy):
        require(not temperature, f"{agent} is no trained network, so it has no temperature")
        return policy
    _warn_if_blind(str(agent), policy.network)
    return replace(policy, temperature=np.float32(temperature)) if temperature else policy


def find(agent: str | Path, env: Env) -> Policy:
    """Loads an agent as `load` does, but gives no warning."""
    if isinstance(agent, str) and agent.startswith(IN_PYTHON):
        return _from_factory(agent, env)
    file = file_of(agent)
    return (
        _BY_NAME[choose(agent, _BY_NAME, "agent or run folder")](env)
        if file is None
        else _read(file, env).policy
    )


def is_built_in(agent: str | Path) -> bool:
    return isinstance(agent, str) and agent in _BY_NAME


def file_of(agent: str | Path) -> Path | None:
    """Finds the checkpoint that an agent's name stands for; None for a bare name of no file."""
    path = home_path(agent)
    if isinstance(agent, str) and (agent in _BY_NAME or (path.name == agent and not path.exists())):
        return None
    return path / checkpoint.FILE_NAME if path.is_dir() else path


def checkpoint_of(agent: str, env: Env) -> Checkpoint | None:
    """Reads an agent's checkpoint, if it has one."""
    if agent in _SHIPPED:
        return shipped(agent, env)
    file = file_of(agent)
    return None if file is None or agent.startswith(IN_PYTHON) else _read(file, env)


def _warn_if_blind(agent: str, network: Network) -> None:
    env = network.env
    is_match, has_counters = rules_of(env).episode == "match", traits_of(env).has_counters
    if (is_match or has_counters) and not network.sees_match:
        what = "scores, rounds and counters" if has_counters else "scores and rounds"
        warnings.warn(f"{agent} was trained on single hands: it is blind to {what}", stacklevel=3)
