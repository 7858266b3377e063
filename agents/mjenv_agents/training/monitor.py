"""Tells how a run is going, in its lines of metrics and on the terminal."""

import sys
import time
from collections.abc import Callable
from typing import Any

from rich.progress import Progress

from mjenv_agents.evaluation.report import with_interval
from mjenv_agents.networks.network import Weights
from mjenv_agents.training.config import Config
from mjenv_agents.training.curve import Curve, is_due
from mjenv_agents.training.folder import Line, RunFolder

_LINES_WITHOUT_A_TERMINAL = 10


class Monitor:
    """Logs each iteration and shows the run's status. Only the first host has one."""

    def __init__(
        self,
        config: Config,
        curve: Curve,
        folder: RunFolder,
        bar: Progress,
        is_watched: bool,
        on_metrics: Callable[[Line], Any] | None,
    ) -> None:
        self._config, self._curve, self._on_metrics = config, curve, on_metrics
        self._folder, self._bar, self._is_watched = folder, bar, is_watched
        self._task = bar.add_task("compiling", total=config.iterations)
        self._started = time.perf_counter() - (folder.lines or [{}])[-1].get("seconds", 0)
        self._first: tuple[int, float] | None = None  # the steps and seconds of its first iteration
        self._curve_seconds = 0.0

    def note_records(self, weights: Weights, accuracy: float) -> None:
        self._log(0, weights, {"stage": "imitation"}, accuracy)

    def note_iteration(
        self, iteration: int, weights: Weights, metrics: Line, accuracy: float | None
    ) -> None:
        """Logs an iteration. `accuracy` is that on new games, if it ends the warm start."""
        is_imitating = iteration <= self._config.teacher_iterations
        line = {"stage": "imitation" if is_imitating else "ppo"} | metrics
        del line["kl" if is_imitating else "accuracy"]
        self._log(iteration, weights, line, accuracy)
        self._show_status(iteration)

    def _log(self, iteration: int, weights: Weights, line: Line, accuracy: float | None) -> None:
        if accuracy is not None:
            self._say(f"The warm start makes {accuracy:.1%} of the choices in games it never saw")
            line = line | {"held_out_accuracy": accuracy}
        if self._curve.has_point_at(iteration):
            before = self._seconds()
            line = line | self._curve.measure(weights)
            self._curve_seconds += self._seconds() - before
        steps, seconds = iteration * self._config.steps_per_iteration, self._seconds()
        self._folder.log({"steps": steps, "seconds": round(seconds, 2)} | line)
        if self._on_metrics:
            self._on_metrics(dict(self._folder.lines[-1]))

    def _show_status(self, iteration: int) -> None:
        lines = self._folder.lines
        steps, entropy = lines[-1]["steps"], lines[-1]["entropy"]
        status = f"{steps:,} steps{self._rate(steps)}, entropy {entropy:.2f}"
        if latest := next((line for line in reversed(lines) if "eval_mean" in line), None):
            status += f", {with_interval(latest['eval_mean'], latest['eval_ci95'], 2)}"
            status += f" against {self._config.evaluation_opponent}"
        self._bar.update(self._task, completed=iteration, description=status)
        is_printed = is_due(iteration, self._config.iterations, _LINES_WITHOUT_A_TERMINAL)
        if self._bar.disable and is_printed:
            self._say(status)

    def _rate(self, steps: int) -> str:
        """Leaves out the first iteration and the curve's points, which hold the compiling."""
        seconds = self._seconds() - self._curve_seconds
        if self._first is None:
            self._first = steps, seconds
            return ""
        return f", {(steps - self._first[0]) / (seconds - self._first[1]):,.0f}/s"

    def _seconds(self) -> float:
        return time.perf_counter() - self._started

    def _say(self, text: str) -> None:
        if self._is_watched:
            print(text, file=sys.stderr)
