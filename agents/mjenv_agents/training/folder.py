"""The files of a training run."""

import importlib.util
import json
from pathlib import Path
from typing import Any

import numpy as np

from mjenv._util import plots
from mjenv._util.outputs import PICTURE, Contents, OutputFolder
from mjenv._util.validation import require
from mjenv_agents.training import checkpoint
from mjenv_agents.training.config import Config

METRICS_FORMAT = 1
METRICS, CURVE, WARM_START, EVENTS = "metrics.jsonl", "curve.png", "warm_start.npz", "tensorboard"
KEPT = "checkpoints"

_EVENTS_SUFFIX = ".mjenv"  # A user may log to the same folder.
_WEIGHTS = checkpoint.FILE_NAME, WARM_START, f"{KEPT}/{'#' * 12}.npz"
RUN = Contents(
    "run",
    files=dict.fromkeys(_WEIGHTS, (checkpoint.HEADER,))
    | {METRICS: ('"format"', '"steps"', '"seconds"', '"stage"')},
    plain_files={CURVE: PICTURE, f"{EVENTS}/*{_EVENTS_SUFFIX}": ()},
    resumes_from=checkpoint.FILE_NAME,
)

Line = dict[str, Any]


class RunFolder:
    """One run's part of an output folder."""

    def __init__(self, output: OutputFolder, path: Path, config: Config) -> None:
        has_extra = not config.tensorboard or importlib.util.find_spec("tensorboardX")
        require(has_extra, "TensorBoard needs the extra `tensorboard`: pip install tensorboardX")
        self.output, self._path, self._config = output, path, config
        self.checkpoint, self.warm_start = path / checkpoint.FILE_NAME, path / WARM_START
        self.lines: list[Line] = []
        self._board: Any = None
        self._has_logged = False

    def saved(self) -> Path | None:
        """The checkpoint to go on from, if this run has begun."""
        return self.checkpoint if self.output.can_resume(RUN, self._path) else None

    def kept(self, steps: int) -> Path:
        return self._path / KEPT / f"{steps:012}.npz"

    def read_metrics(self, steps: int) -> None:
        """Goes on from the line for `steps`."""
        if self.output.has(file := self._path / METRICS):
            lines = map(_read_line, file.read_text(errors="replace").splitlines())
            self.lines = [line for line in lines if line and line["steps"] <= steps]

    def log(self, line: Line) -> None:
        if not self._has_logged:
            self._begin_log(line["steps"])
        self.lines.append({"format": METRICS_FORMAT} | line)
        with (self._path / METRICS).open("a") as file:
            print(json.dumps(self.lines[-1]), file=file)
        for name in line.keys() - {"steps", "stage"} if self._board else ():
            self._board.add_scalar(name, line[name], line["steps"])

    def _begin_log(self, steps: int) -> None:
        so_far = "".join(f"{json.dumps(line)}\n" for line in self.lines)
        self.output.write(self._path / METRICS, so_far.encode())
        self._has_logged = True
        if self._config.tensorboard:
            from tensorboardX import SummaryWriter

            events, first = self._path / EVENTS, steps if self.lines else 0
            self._board = SummaryWriter(
                str(events), purge_step=first, filename_suffix=_EVENTS_SUFFIX
            )
            for file in events.glob(f"*{_EVENTS_SUFFIX}"):
                self.output.adopt(file)

    def close(self) -> None:
        if self._board:
            self._board.close()
        if self.lines:
            self._draw_curve()

    def _draw_curve(self) -> None:
        unit = "points" if self._config.options.get("reward", "points") == "points" else "reward"
        titles = {
            "eval_mean": f"{unit} against {self._config.evaluation_opponent} (95%)",
            "points_won": f"{unit} won in an episode of training",
            "entropy": "entropy",
            "value_loss": "value loss",
        }
        shown = [name for name in titles if any(name in line for line in self.lines)]
        if not shown:
            return
        figure, panels = plots.panels(self._config.env, [titles[name] for name in shown])
        for name, panel in zip(shown, panels, strict=True):
            lines = [line for line in self.lines if name in line]
            millions, values = np.array([(line["steps"] / 1e6, line[name]) for line in lines]).T
            if name == "eval_mean":
                panel.errorbar(millions, values, [line["eval_ci95"] for line in lines], marker="o")
                panel.axhline(0, color="grey", linewidth=1)
            else:
                panel.plot(millions, values, linewidth=0.8, marker="." if len(lines) < 30 else "")
            if taught := self._config.teacher_iterations * self._config.steps_per_iteration:
                panel.axvspan(0, taught / 1e6, color="grey", alpha=0.15, label="warm start")
            panel.set_xlabel("millions of steps")
        self.output.write(self._path / CURVE, plots.as_png(figure))


def _read_line(text: str) -> Line | None:
    """Reads a line of metrics, or gives None for one that a kill cut short."""
    try:
        line = json.loads(text.removeprefix("\ufeff"))
    except ValueError:
        return None
    return line if isinstance(line, dict) and isinstance(line.get("steps"), int) else None
