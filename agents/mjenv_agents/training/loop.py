"""`train`: checks a run's settings, and sets it going."""

import json
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import jax
import optax
from jax.sharding import Mesh

from mjenv._arrays import size_of
from mjenv._util.outputs import OutputFolder
from mjenv._util.progress import progress_bar
from mjenv._util.validation import InputError, require
from mjenv.registry import make, make_quietly
from mjenv_agents.loading import is_built_in
from mjenv_agents.networks.network import Network, NetworkPolicy
from mjenv_agents.policy import seed_key
from mjenv_agents.training import checkpoint, hosts, resuming
from mjenv_agents.training.config import A_FUNCTION, AGENT_KEYS, Config
from mjenv_agents.training.curve import Curve
from mjenv_agents.training.folder import RUN, RunFolder
from mjenv_agents.training.hooks import Hooks, ShapeRewards, StartState
from mjenv_agents.training.monitor import Monitor
from mjenv_agents.training.ppo import PPO
from mjenv_agents.training.resuming import StartingPoint
from mjenv_agents.training.rollout import SelfPlay
from mjenv_agents.training.trainer import Trainer

_HEADER_ROOM = 1 << 20
_WEIGHTS_STREAM = 2  # 0 and 1 are those of `jax.random.split`


def train(
    config: Config,
    out: str | Path,
    *,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = True,
    on_metrics: Callable[[dict[str, Any]], Any] | None = None,
    shape_rewards: ShapeRewards | None = None,
    start_state: StartState | None = None,
    optimiser: optax.GradientTransformation | None = None,
) -> NetworkPolicy:
    """Trains an agent by PPO.

    On several hosts, call this on each after `jax.distributed.initialize`.

    Args:
        config: The run's settings. Each agent in it may be a policy, or a name.
        out: The folder for its metrics and its latest checkpoint.
        resume: Go on from the checkpoint there, if there is one. The config may have more `steps`.
        overwrite: Replace a run that is already there.
        progress: Whether to show how the run is going.
        on_metrics: Is called with each line of `metrics.jsonl`, as a dict.
        shape_rewards: `shape_rewards(before, action, after) -> float32[player]` for one table gives
            the rewards to train on, in place of `after.rewards`. `after` has not been reset.
        start_state: `start_state(key) -> State` starts each episode, in place of `env.init`.
        optimiser: Takes the place of Adam, of the config's learning rates and of its clipping.

    Returns:
        The trained policy, as `load(out, env)` would give it.

    Example:
        >>> config = mjenv_agents.Config(env="sparrow_mahjong", steps=50_000)
        >>> agent = mjenv_agents.train(config, "runs/short", progress=False)
    """
    agents = {key: policy for key in AGENT_KEYS if callable(policy := getattr(config, key))}
    stored: dict[str, Any] = dict.fromkeys(agents, A_FUNCTION)
    config = _checked(replace(config, **stored))
    hooks = Hooks(shape_rewards, start_state, optimiser, agents)
    flags: dict[str, Any] = {"resume": resume, "overwrite": overwrite}
    with OutputFolder(out, RUN, **flags, inputs=resuming.inputs_of(config)) as output:
        return train_in(output, output.path, config, hooks, progress, on_metrics)


def train_in(
    output: OutputFolder,
    path: Path,
    config: Config,
    hooks: Hooks,
    progress: bool,
    on_metrics: Callable[[dict[str, Any]], Any] | None = None,
) -> NetworkPolicy:
    """Trains in the part of an output folder that lies at `path`."""
    config, is_first = _checked(config), hosts.is_first()
    with closing(RunFolder(output, path, config)) as folder:

        def find() -> StartingPoint:
            output.open(writes=is_first)
            return _starting_point(config, hooks, folder.saved())

        start = hosts.together(find)
        ppo, curve = _prepared(start, hooks)
        if is_first and start.steps is not None:
            folder.read_metrics(start.steps)
        if start.is_finished:
            return NetworkPolicy(start.weights, ppo.network)
        with progress_bar(progress and is_first) as bar:
            watching = curve, folder, bar, progress, on_metrics
            monitor = Monitor(config, *watching) if is_first else None
            key, iteration = seed_key(config.seed), ppo.compiling_iteration
            trainer = Trainer(ppo, start.config, key, folder, monitor, iteration)
            weights = trainer.run_from(start, bar)
    return NetworkPolicy(weights, ppo.network)


def check(config: Config) -> None:
    """Makes every refusal that a new run would, and trains nothing."""
    _prepared(_starting_point(_checked(config), Hooks(), None), Hooks())


def _starting_point(config: Config, hooks: Hooks, saved: Path | None) -> StartingPoint:
    env, key = make(config.env, **config.options), seed_key(config.seed)
    hooks.check(env)
    return resuming.find(config, env, hooks, saved, jax.random.fold_in(key, _WEIGHTS_STREAM))


def _prepared(start: StartingPoint, hooks: Hooks) -> tuple[PPO, Curve]:
    ppo = set_up(start.config, start.network, hooks)
    size = size_of(jax.eval_shape(ppo.start, seed_key(0), start.weights))
    fits = size + _HEADER_ROOM <= checkpoint.MAX_BYTES
    require(fits, f"a checkpoint of {size >> 20:,} MiB could not be resumed: use fewer tables")
    rival = hooks.agent(start.config, "evaluation_opponent", ppo.network.env)
    return ppo, Curve(start.config, ppo.network, rival)


def _checked(config: Config) -> Config:
    """Checks the types of a script's values, and gives them the form that a checkpoint keeps."""
    config = Config.from_dict(config.to_dict())
    env = make_quietly(config.env, **config.options)
    try:
        network_options = json.loads(json.dumps(config.network_options, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise InputError(f"network_options are stored as JSON: {error}") from None
    options = {name: env.options[name] for name in config.options}
    return replace(config, options=options, network_options=network_options)


def set_up(config: Config, network: Network, hooks: Hooks, mesh: Mesh | None = None) -> PPO:
    """Seats the config's teacher and opponent beside the network."""
    env, is_fixed = network.env, config.opponent not in ("self", "pool")
    teacher = hooks.agent(config, "teacher", env) if config.teacher else None
    opponent = hooks.agent(config, "opponent", env) if is_fixed else None
    mesh = mesh or hosts.training_mesh(config, network.is_recurrent)
    ppo = PPO(SelfPlay(network, config, hooks, teacher, opponent), mesh)
    seated = {config.teacher or "self", config.opponent} - {"self", "pool"}
    if hooks.names or not all(map(is_built_in, seated)):
        return ppo  # Those functions and files may have changed since an earlier run.
    return _latest(config._program, network, mesh).setdefault("ppo", ppo)


@lru_cache(maxsize=1)
def _latest(*_: Any) -> dict[str, PPO]:
    """Holds the latest trainer, whose programs serve a run that differs only in its numbers."""
    return {}
