"""Where a run starts from. Every refusal comes here, before its folder is touched."""

from typing import NamedTuple

import jax
from jax import Array

from mjenv._util.files import home_path
from mjenv._util.validation import InputError, require
from mjenv.env.env import Env
from mjenv.registry import make
from mjenv_agents.loading import load
from mjenv_agents.networks import network
from mjenv_agents.networks.network import Network, NetworkPolicy, Weights
from mjenv_agents.training import checkpoint, imitation
from mjenv_agents.training.config import Config
from mjenv_agents.training.folder import RunFolder

_FREE_TO_CHANGE = (
    "devices",
    "checkpoint_seconds",
    "tensorboard",
    "evaluations",
    "evaluation_deals",
)


class StartingPoint(NamedTuple):
    network: Network  # reads the features that `weights` were trained on
    weights: Weights
    steps: int | None  # None for a new run
    progress: checkpoint.Arrays  # as in a checkpoint


def find(
    config: Config, env: Env, folder: RunFolder, key: Array, resume: bool, overwrite: bool
) -> StartingPoint:
    own = [path.resolve() for path in (folder.path, folder.checkpoint, folder.warm_start)]
    for name in ("start_from", "teacher", "opponent"):
        agent = getattr(config, name)
        is_own = agent and home_path(agent).resolve() in own
        require(not is_own, f"{name} lies in the run's own folder")
    if resume and folder.checkpoint.exists():
        return _resumed(config, env, folder)
    if not overwrite:
        folder.require_no_run(may_have_begun=resume)
    if config.records:
        imitation.check(config, env)
    if config.start_from is not None:
        return _from_agent(config, env, config.start_from, key)
    fresh = network.build(config, env)
    return StartingPoint(fresh, jax.device_get(jax.jit(fresh.init_params)(key)), None, {})


def _resumed(config: Config, env: Env, folder: RunFolder) -> StartingPoint:
    saved = checkpoint.load(folder.checkpoint, env)
    require(make(saved.config.env, **saved.config.options) == env, "the run has other rules")
    for name, theirs in saved.config.to_dict().items():
        ours = getattr(config, name)
        is_same = theirs == ours or name in (*_FREE_TO_CHANGE, "options")
        require(is_same, f"the run was started with {name} = {theirs!r}, not {ours!r}")
    return StartingPoint(saved.policy(env).network, saved.weights, saved.steps, saved.progress)


def _from_agent(config: Config, env: Env, name: str, key: Array) -> StartingPoint:
    source = load(name, env)
    if not isinstance(source, NetworkPolicy):
        raise InputError(f"start_from: {name} has no weights; to imitate it, make it the teacher")
    ours = network.build(config, env, source.network.feature_set)
    shapes, weights = jax.eval_shape(ours.init_params, key), checkpoint.named(source.weights)
    try:
        require(len(weights) == len(jax.tree.leaves(shapes)), "its layers differ")
        return StartingPoint(ours, checkpoint.fill(shapes, weights), None, {})
    except InputError as error:
        raise InputError(f"start_from: {name} is not a network like this: {error}") from None
