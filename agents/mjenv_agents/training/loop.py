"""A training run: a warm start, then iterations of PPO, with checkpoints."""

import math
import time
import warnings
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import jax
import numpy as np
from jax import Array

from mjenv._util.files import home_path
from mjenv._util.progress import progress_bar
from mjenv._util.validation import InputError, require
from mjenv._xla.arrays import size_of
from mjenv.env.env import Env
from mjenv.registry import make
from mjenv_agents.loading import load
from mjenv_agents.networks.network import NetworkPolicy, Weights
from mjenv_agents.policy import seed_key
from mjenv_agents.training import checkpoint, hosts, imitation, resuming
from mjenv_agents.training.checkpoint import Checkpoint
from mjenv_agents.training.config import Config
from mjenv_agents.training.curve import Curve
from mjenv_agents.training.folder import RunFolder
from mjenv_agents.training.monitor import Monitor
from mjenv_agents.training.ppo import PPO, Run
from mjenv_agents.training.resuming import StartingPoint

_HEADER_ROOM = 1 << 20
_HELD_OUT_STEPS = 128  # at each table: long enough to reach the ends of hands
_WEIGHTS_STREAM, _HELD_OUT_STREAM = 2, 3  # 0 and 1 are those of `jax.random.split`


class DivergedError(InputError):
    """The weights or the losses have stopped being finite."""


def train(
    config: Config,
    out: str | Path,
    *,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = True,
) -> NetworkPolicy:
    """Trains an agent by PPO.

    On several hosts, call this on each after `jax.distributed.initialize`.

    Args:
        config: The run's settings.
        out: The folder for its metrics and its latest checkpoint.
        resume: Go on from the checkpoint there, if there is one.
        overwrite: Replace a run that is already there.
        progress: Whether to show how the run is going.

    Returns:
        The trained policy, as `load(out, env)` would give it.

    Example:
        >>> config = mjenv_agents.Config(env="sparrow_mahjong", steps=50_000)
        >>> agent = mjenv_agents.train(config, "runs/short", progress=False)
    """
    require(not (resume and overwrite), "give --resume or --overwrite, not both")
    config, env = _checked(config)
    key, folder, is_first = (
        seed_key(config.seed),
        RunFolder(home_path(out), config),
        hosts.is_first(),
    )
    weights_key = jax.random.fold_in(key, _WEIGHTS_STREAM)
    start = hosts.together(
        lambda: resuming.find(config, env, folder, weights_key, resume, overwrite)
    )
    ppo = _set_up(config, start, key)
    if is_first:
        folder.open(start.steps)
    with progress_bar(progress and is_first) as bar, closing(folder):
        monitor = (
            Monitor(config, Curve(config, ppo.network), folder, bar, progress) if is_first else None
        )
        trainer, weights = _Trainer(ppo, key, folder, monitor), start.weights
        if start.steps is None:
            if config.records:
                weights, accuracy = imitation.imitate_records(ppo.network, weights, config, bar)
                trainer.save_warm_start(weights, 0)
                if monitor:
                    monitor.note_records(weights, accuracy)
            weights = trainer.finish(ppo.start(key, hosts.from_first(weights)))
        elif start.progress:  # A finished run keeps only its weights.
            weights = trainer.finish(trainer.restore(start))
    return NetworkPolicy(weights, ppo.network)


def _checked(config: Config) -> tuple[Config, Env]:
    """Checks the types of a script's values, and gives the options in the env's own form."""
    config = Config.from_dict(config.to_dict())
    env = make(config.env, **config.options)
    return replace(config, options={name: env.options[name] for name in config.options}), env


def _set_up(config: Config, start: StartingPoint, key: Array) -> PPO:
    env = start.network.env
    ppo = PPO(
        start.network,
        config,
        hosts.training_mesh(
            config.devices, config.tables, config.steps_per_iteration // config.minibatches
        ),
        teacher=load(config.teacher, env) if config.teacher else None,
        opponent=None if config.opponent in ("self", "pool") else load(config.opponent, env),
    )
    size = size_of(jax.eval_shape(ppo.start, key, start.weights))
    fits = size + _HEADER_ROOM <= checkpoint.MAX_BYTES
    require(fits, f"a checkpoint of {size >> 20:,} MiB could not be resumed: use fewer tables")
    return ppo


@dataclass(frozen=True)
class _Trainer:
    ppo: PPO
    key: Array
    folder: RunFolder
    monitor: Monitor | None

    def restore(self, start: StartingPoint) -> Run:
        shapes = jax.eval_shape(self.ppo.start, self.key, start.weights)
        run = checkpoint.fill(replace(shapes, weights=None, states=None), start.progress)
        try:
            states = checkpoint.fill({"states": shapes.states}, start.progress)["states"]
        except InputError:
            warnings.warn("another release laid out these tables: dealing afresh", stacklevel=1)
            states = hosts.gather(self.ppo.start(run.key, start.weights)).states
        return hosts.spread(replace(run, weights=start.weights, states=states), self.ppo.mesh)

    def finish(self, run: Run) -> Weights:
        config, saved_at = self.ppo.config, -math.inf
        try:
            for iteration in range(int(run.iteration) + 1, config.iterations + 1):
                if hosts.agree(time.monotonic() - saved_at >= config.checkpoint_seconds):
                    self._save(run)
                    saved_at = time.monotonic()
                run = self._advance(run, iteration)
        except (KeyboardInterrupt, DivergedError) as stop:
            if isinstance(stop, DivergedError) or jax.process_count() == 1:
                self._save(run)  # Hosts are not interrupted together, so they could not gather.
            raise
        self._save(run)
        return jax.device_get(run.weights)

    def _advance(self, before: Run, iteration: int) -> Run:
        config = self.ppo.config
        run, metrics = self.ppo.iterate(before)
        weights, metrics = jax.device_get((run.weights, metrics))
        if not all(np.isfinite(x).all() for x in jax.tree.leaves((weights, metrics))):
            steps = (iteration - 1) * config.steps_per_iteration
            kept = f"{self.folder.checkpoint} holds the last good weights"
            raise DivergedError(f"training diverged (NaN) after {steps:,} steps; {kept}")
        accuracy = None
        if iteration == config.teacher_iterations:
            accuracy = self._accuracy_on_new_games(weights)
            self.save_warm_start(weights, iteration * config.steps_per_iteration)
        if self.monitor:
            line = {name: value.item() for name, value in metrics.items()}
            self.monitor.note_iteration(iteration, weights, line, accuracy)
        return run

    def _accuracy_on_new_games(self, weights: Weights) -> float:
        """The teacher plays new tables. What the network learns from them is thrown away."""
        start, found = self.ppo.start(jax.random.fold_in(self.key, _HELD_OUT_STREAM), weights), []
        for _ in range(-(-_HELD_OUT_STEPS // self.ppo.config.rollout_steps)):
            after, metrics = self.ppo.iterate(start)
            start = replace(start, states=after.states, key=after.key)
            found.append(float(metrics["accuracy"]))
        return float(np.mean(found))

    def _save(self, run: Run) -> None:
        config, run = self.ppo.config, hosts.gather(run)
        is_finished = run.iteration == config.iterations
        progress = {} if is_finished else checkpoint.named(replace(run, weights=None))
        steps = int(run.iteration) * config.steps_per_iteration
        self._write(self.folder.checkpoint, steps, run.weights, progress)

    def save_warm_start(self, weights: Weights, steps: int) -> None:
        self._write(self.folder.warm_start, steps, weights, {})

    def _write(self, file: Path, steps: int, weights: Weights, progress: checkpoint.Arrays) -> None:
        if hosts.is_first():
            network = self.ppo.network
            saved = Checkpoint(self.ppo.config, steps, weights, network.feature_set, progress)
            checkpoint.save(file, network.env, saved)
