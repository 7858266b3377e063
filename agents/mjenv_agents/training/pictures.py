"""Draws the metrics of one run or several. Runs that differ only in their seeds make a band."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mjenv._util import plots
from mjenv._util.text import printable
from mjenv.records.events import is_number
from mjenv_agents.training.config import Config

_MOST_POINTS = 2000


class Run(NamedTuple):
    name: str
    config: Config
    lines: list[dict[str, Any]]  # of `metrics.jsonl`


def draw(runs: Sequence[Run], metrics: Sequence[str] = ()) -> bytes | None:
    """Makes a PNG with a panel for each metric, or None if the runs have none of them."""
    titles = _titles([run.config for run in runs])
    shown = [name for name in metrics or titles if any(len(_points(x, name)[0]) for x in runs)]
    if not shown:
        return None
    games, groups = dict.fromkeys(run.config.env for run in runs), by_settings(runs)
    names = [titles.get(name, name).replace("$", r"\$") for name in shown]
    figure, panels = plots.panels(", ".join(games), names)
    for name, panel in zip(shown, panels, strict=True):
        for label, colour in plots.colours(groups).items():
            _draw_group(panel, groups[label], name, label=label.replace("$", r"\$"), color=colour)
        if name == "eval_mean":
            panel.axhline(0, color="grey", linewidth=1)
        taught = {run.config.teacher_iterations * run.config.steps_per_iteration for run in runs}
        if len(taught) == 1 and max(taught):
            panel.axvspan(0, max(taught) / 1e6, color="grey", alpha=0.15, label="warm start")
        panel.set_xlabel("millions of steps")
    return plots.as_png(figure)


def by_settings(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """Gathers the runs that differ only in their seeds, under a label for each group."""
    groups = defaultdict(list)
    for run in runs:
        groups[repr(replace(run.config, seed=0))].append(run)
    # A legend would leave out a label that starts with an underscore.
    return {
        printable(first.name).lstrip("_") + f" and {len(rest)} more (range)" * bool(rest): [
            first,
            *rest,
        ]
        for first, *rest in groups.values()
    }


def band(runs: Sequence[Run], metric: str) -> tuple[np.ndarray, np.ndarray]:
    """Gives the steps that every run has reached, and the metric there as [run, step]."""
    curves = [each for run in runs if len((each := _points(run, metric))[0])]
    if not curves:
        return np.zeros(0), np.zeros((1, 0))
    steps = min((steps for steps, _ in curves), key=lambda steps: steps[-1])
    return steps, np.array([np.interp(steps, *each) for each in curves])


def _draw_group(panel: Any, runs: list[Run], metric: str, **style: Any) -> None:
    steps, values = band(runs, metric)
    every = -(-len(steps) // _MOST_POINTS) or 1
    millions, values = steps[::every] / 1e6, values[:, ::every]
    panel.plot(millions, values.mean(0), linewidth=1, marker="." * (len(millions) < 30), **style)
    if len(runs) > 1:
        panel.fill_between(millions, values.min(0), values.max(0), color=style["color"], alpha=0.2)
    elif metric == "eval_mean" and len(errors := _points(runs[0], "eval_ci95")[1]) == len(steps):
        panel.errorbar(millions, values[0], abs(errors[::every]), fmt="none", color=style["color"])


def _points(run: Run, metric: str) -> np.ndarray:
    found = [(line["steps"], line[metric]) for line in run.lines if is_number(line.get(metric))]
    return np.array(sorted(found), float).reshape(-1, 2).T


def _titles(configs: list[Config]) -> dict[str, str]:
    are_points = all(each.options.get("reward", "points") == "points" for each in configs)
    unit, rivals = "points" if are_points else "reward", {x.evaluation_opponent for x in configs}
    return {
        "eval_mean": f"{unit} against {printable(' or '.join(sorted(rivals)))}",
        "points_won": f"{unit} won in an episode of training",
        "entropy": "entropy",
        "value_loss": "value loss",
    }
