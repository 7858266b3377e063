"""Takes a run through its warm start and its iterations, and writes its checkpoints."""

import time
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.stages import Compiled
from rich.progress import Progress

from mjenv._util.validation import InputError
from mjenv_agents.networks.network import NetworkPolicy, Weights
from mjenv_agents.training import checkpoint, hosts, imitation
from mjenv_agents.training.checkpoint import Checkpoint
from mjenv_agents.training.config import Config
from mjenv_agents.training.folder import RunFolder
from mjenv_agents.training.losses import Metrics
from mjenv_agents.training.monitor import Monitor
from mjenv_agents.training.ppo import PPO, Run
from mjenv_agents.training.resuming import StartingPoint
from mjenv_agents.training.schedule import hyperparameters_at

_HELD_OUT_STEPS = 128  # at each table: long enough to reach the ends of hands
_HELD_OUT_STREAM = 3


class DivergedError(InputError):
    """The weights or the losses have stopped being finite."""


@dataclass(frozen=True)
class Trainer:
    ppo: PPO  # Its own config may be that of an earlier run with the same program.
    config: Config
    key: Array
    folder: RunFolder
    monitor: Monitor | None
    iteration: Future[Compiled]  # of `PPO.iterate`

    def run_from(self, start: StartingPoint, bar: Progress) -> Weights:
        ppo, weights = self.ppo, start.weights
        if start.steps is not None:
            return self._finish(self._restore(start))
        if not self.config.records:
            return self._finish(ppo.start(self.key, hosts.from_first(weights)))
        weights, accuracy = imitation.imitate_records(
            ppo.network, weights, self.config, ppo.optimiser, bar
        )
        self._save(run := ppo.start(self.key, hosts.from_first(weights)))
        self._write(self.folder.warm_start, 0, weights)
        if self.monitor:
            self.monitor.note_records(weights, accuracy)
        return self._finish(run)

    def _restore(self, start: StartingPoint) -> Run:
        shapes = jax.eval_shape(self.ppo.start, self.key, start.weights)
        tables = {"states": shapes.states, "memories": shapes.memories}
        rest = replace(shapes, weights={}, **dict.fromkeys(tables))
        if not start.progress:
            warnings.warn("this run did not keep its optimiser, which starts afresh", stacklevel=1)
            done = jnp.int32((start.steps or 0) // self.config.steps_per_iteration)
            run = hosts.gather(self.ppo.start(jax.random.fold_in(self.key, done), start.weights))
            return hosts.scatter(replace(run, iteration=jax.device_get(done)), self.ppo.mesh)
        try:
            run = checkpoint.fill(rest, start.progress)
        except InputError as error:
            raise InputError(f"cannot resume {self.folder.checkpoint}: {error}") from None
        try:
            tables = checkpoint.fill(tables, checkpoint.with_added_fields(tables, start.progress))
        except InputError:
            if any(name.startswith("states/") for name in start.progress):
                warnings.warn("another release laid out these tables: dealing afresh", stacklevel=1)
            fresh = hosts.gather(self.ppo.start(run.key, start.weights))
            tables = {name: getattr(fresh, name) for name in tables}
        return hosts.scatter(replace(run, weights=start.weights, **tables), self.ppo.mesh)

    def _finish(self, run: Run) -> Weights:
        with hosts.stopping_together() as check_for_stop:
            return self._iterate_to_the_end(run, check_for_stop)

    def _iterate_to_the_end(self, run: Run, check_for_stop: Callable[[], None]) -> Weights:
        """Starts each iteration before it reads the last one's metrics, so no device waits."""
        config = self.config
        first = int(run.iteration) + 1
        try:
            saved_at, ahead = time.monotonic(), self._iterate(run, first - 1)
            for iteration in range(first, config.iterations + 1):
                after, metrics = ahead
                if iteration < config.iterations:
                    ahead = self._iterate(after, iteration)
                metrics = jax.device_get(metrics)
                if not metrics.pop("is_finite"):
                    raise DivergedError(self._divergence(iteration))
                if iteration == first:  # It has begun well, so it may replace an earlier run.
                    self._save(run)
                self._note(iteration, after.weights, metrics)
                run = after
                check_for_stop()
                if hosts.agree(time.monotonic() - saved_at >= config.checkpoint_seconds):
                    self._save(run)
                    saved_at = time.monotonic()
        except (KeyboardInterrupt, DivergedError) as stop:
            is_everywhere = isinstance(stop, DivergedError | hosts.StoppedTogether)
            can_save = is_everywhere or jax.process_count() == 1
            if can_save and not hosts.agree(self.folder.output.would_replace_work):
                self._save(run)
            raise
        self._save(run)
        return jax.device_get(run.weights)

    def _iterate(self, run: Run, done: int) -> tuple[Run, Metrics]:
        """`done` is `run.iteration`, which cannot be read without waiting for the device."""
        return self.iteration.result()(run, hyperparameters_at(self.config, done))

    def _divergence(self, iteration: int) -> str:
        steps = (iteration - 1) * self.config.steps_per_iteration
        kept = (
            "the earlier run" if self.folder.output.would_replace_work else "the last good weights"
        )
        return (
            f"training diverged (NaN) after {steps:,} steps; {self.folder.checkpoint} holds {kept}"
        )

    def _note(self, iteration: int, weights: Weights, metrics: Metrics) -> None:
        config = self.config
        before, steps = ((iteration + n) * config.steps_per_iteration for n in (-1, 0))
        accuracy = None
        if iteration == config.teacher_iterations:
            accuracy = self._accuracy_on_new_games(jax.device_get(weights))
            self._write(self.folder.warm_start, steps, weights)
        if config.keep_every and steps // config.keep_every > before // config.keep_every:
            self._write(self.folder.kept(steps), steps, weights)
        if self.monitor:
            line = {name: value.item() for name, value in metrics.items()}
            self.monitor.note_iteration(iteration, weights, line, accuracy)

    def _accuracy_on_new_games(self, weights: Weights) -> float:
        """The teacher plays new tables. What the network learns from them is thrown away."""
        start, found = self.ppo.start(jax.random.fold_in(self.key, _HELD_OUT_STREAM), weights), []
        for _ in range(-(-_HELD_OUT_STEPS // self.config.rollout_steps)):
            after, metrics = self._iterate(start, 0)
            start = replace(start, states=after.states, memories=after.memories, key=after.key)
            found.append(float(metrics["accuracy"]))
        return float(np.mean(found))

    def _save(self, run: Run) -> None:
        config, run = self.config, hosts.gather(run)
        left_out: dict[str, Any] = {"weights": {}}
        if run.iteration == config.iterations:  # A run that goes on can deal new tables.
            left_out |= {"states": None, "memories": None}
        progress = checkpoint.named(replace(run, **left_out))
        steps = int(run.iteration) * config.steps_per_iteration
        self._write(self.folder.checkpoint, steps, run.weights, **progress)

    def _write(self, file: Path, steps: int, weights: Weights, /, **progress: np.ndarray) -> None:
        if hosts.is_first():
            policy = NetworkPolicy(jax.device_get(weights), self.ppo.network)
            saved = Checkpoint(self.config, steps, policy, self.ppo.games.hooks.names, progress)
            self.folder.output.write(file, checkpoint.to_bytes(saved))
