"""Where a run starts from. Every refusal comes here, before its folder is touched."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import jax
from jax import Array

from mjenv._arrays import size_of
from mjenv._util.files import home_path
from mjenv._util.validation import InputError, require
from mjenv.env.env import Env
from mjenv.registry import make_quietly
from mjenv_agents import loading
from mjenv_agents.networks.network import Network, NetworkPolicy, Weights
from mjenv_agents.training import checkpoint, imitation
from mjenv_agents.training.checkpoint import Checkpoint
from mjenv_agents.training.config import A_FUNCTION, AGENT_KEYS, Config
from mjenv_agents.training.hooks import Hooks

_FREE_TO_CHANGE = (
    *("devices", "checkpoint_seconds", "keep_every", "tensorboard"),
    *("evaluations", "evaluation_deals"),
)
_FREE_WHEN_LONGER = (
    *("steps", "schedule", "learning_rate", "final_learning_rate"),
    *("entropy_weight", "final_entropy_weight"),
)
_COPIES_OF_WEIGHTS = 3  # in a checkpoint, with Adam's two


class StartingPoint(NamedTuple):
    config: Config  # with the network that `start_from` brings
    network: Network  # reads the features that `weights` were trained on
    weights: Weights
    steps: int | None = None  # None for a new run
    progress: checkpoint.Arrays = {}  # noqa: RUF012 (as in a checkpoint)

    @property
    def is_finished(self) -> bool:
        wanted = self.config.iterations * self.config.steps_per_iteration
        return self.steps is not None and self.steps >= wanted


def inputs_of(config: Config) -> list[Path]:
    """Lists the files that a run reads, and so must never write."""
    agents = [getattr(config, name) for name in AGENT_KEYS]
    files = [loading.file_of(x) for x in agents if x not in (None, "self", "pool", A_FUNCTION)]
    return [*filter(None, files), *map(home_path, config.records)]


def find(config: Config, env: Env, hooks: Hooks, saved: Path | None, key: Array) -> StartingPoint:
    if saved:
        return _resumed(config, env, hooks, checkpoint.load(saved, env))
    if config.start_from is not None:
        start = _from_agent(config, env, hooks, config.start_from, key)
    else:
        network = checkpoint.design_of(config, hooks.names).build(env)
        config = replace(config, network=network.name, features=network.feature_set.name)
        start = StartingPoint(config, network, _new_weights(network, key))
    if config.records:
        imitation.check(config, start.network)
    return start


def _new_weights(network: Network, key: Array) -> Weights:
    size = _COPIES_OF_WEIGHTS * size_of(network.check())
    too_large = f"the network {network.name!r} needs checkpoints of {size >> 20:,} MiB"
    require(
        size < checkpoint.MAX_BYTES,
        f"{too_large}, over the limit of {checkpoint.MAX_BYTES >> 20:,}",
    )
    return jax.device_get(_init_params(network, key))


_init_params = jax.jit(Network.init_params, static_argnums=0)


def _resumed(config: Config, env: Env, hooks: Hooks, saved: Checkpoint) -> StartingPoint:
    require(
        make_quietly(saved.config.env, **saved.config.options) == env, "the run has other rules"
    )
    if config.start_from:
        config = _with_network_of(saved.config, config)
    network, features = config.network or "shared", config.features or saved.config.features
    config = replace(config, network=network, features=features)
    is_longer = config.steps > saved.config.steps
    free = *_FREE_TO_CHANGE, "options", *(_FREE_WHEN_LONGER if is_longer else ())
    for name, theirs in saved.config.to_dict().items():
        ours = getattr(config, name)
        is_same = theirs == ours or name in free
        require(is_same, f"the run was started with {name} = {theirs!r}, not {ours!r}")
    theirs, ours = (" and ".join(names) or "no hooks" for names in (saved.hooks, hooks.names))
    require(theirs == ours, f"the run was started with {theirs}, not {ours}: resume it as it began")
    return StartingPoint(config, saved.policy.network, saved.weights, saved.steps, saved.progress)


def _with_network_of(source: Config, config: Config) -> Config:
    """Fills in the keys about the network that a config leaves unstated."""
    return replace(
        config,
        network=config.network or source.network,
        features=config.features or source.features,
        network_options=source.network_options | config.network_options,
        hidden_sizes=config.hidden_sizes or source.hidden_sizes,
        critic_sees_all=config.critic_sees_all or source.critic_sees_all,
    )


def _from_agent(config: Config, env: Env, hooks: Hooks, name: str, key: Array) -> StartingPoint:
    is_given = name == A_FUNCTION
    source = (
        _of_policy(hooks.agent(config, "start_from", env))
        if is_given
        else loading.checkpoint_of(name, env)
    )
    if source is None:
        loading.find(name, env)  # This names a misspelt agent.
        raise InputError(f"start_from: {name} has no weights; to imitate it, make it the teacher")
    config, theirs = _with_network_of(source.config, config), source.policy.network

    def require_same(key: str, its: Any, ours: Any) -> None:
        require(its == ours, f"start_from: {name} has {key} = {its!r}, not {ours!r}; leave it out")

    require_same("network", theirs.name, config.network)
    require_same("features", source.config.features, config.features)
    network = checkpoint.design_of(config, hooks.names).build(env)
    for option in ("hidden_sizes", *config.network_options):
        require_same(option, *(getattr(each.module, option, None) for each in (theirs, network)))
    weights = checkpoint.named(source.weights)
    if config.critic_sees_all and not source.config.critic_sees_all:
        weights = checkpoint.named(_new_weights(network, key)) | _of_the_actor(weights)
    try:
        return StartingPoint(config, network, checkpoint.fill(network.check(), weights))
    except InputError as error:
        raise InputError(
            f"start_from: {name} does not fit these network_options: {error}"
        ) from None


def _of_policy(policy: Any) -> Checkpoint:
    if not isinstance(policy, NetworkPolicy):
        raise InputError(
            "start_from takes a trained agent; to imitate any other, make it the teacher"
        )
    network = policy.network
    options = json.loads(json.dumps(network.options))
    keys = {
        name: options.pop(name) for name in ("hidden_sizes", "critic_sees_all") if name in options
    }
    keys |= {"network": network.name, "features": network.feature_set.name}
    return Checkpoint(Config.from_dict(keys | {"network_options": options}), 0, policy)


def _of_the_actor(weights: checkpoint.Arrays) -> checkpoint.Arrays:
    return {name: array for name, array in weights.items() if not name.startswith("params/value/")}
