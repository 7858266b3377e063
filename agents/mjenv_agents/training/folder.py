"""The files of a training run."""

import importlib.util
import json
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from mjenv._util import plots
from mjenv._util.files import write_atomically
from mjenv._util.validation import InputError, require
from mjenv_agents.training import checkpoint
from mjenv_agents.training.config import Config

METRICS_FORMAT = 1
METRICS, CURVE, WARM_START, EVENTS = "metrics.jsonl", "curve.png", "warm_start.npz", "tensorboard"
KEPT, LOCK = "checkpoints", ".lock"

Line = dict[str, Any]


class RunFolder:
    def __init__(self, path: Path, config: Config) -> None:
        has_extra = not config.tensorboard or importlib.util.find_spec("tensorboardX")
        require(has_extra, "TensorBoard needs the extra `tensorboard`: pip install tensorboardX")
        self.path, self._config = path, config
        self.checkpoint, self.warm_start = path / checkpoint.FILE_NAME, path / WARM_START
        self.lines: list[Line] = []
        self._board: Any = None
        self._lock = filelock.FileLock(path / LOCK)

    def claim(self) -> None:
        """Keeps other runs out of the folder, if it exists, until `close` or this process ends."""
        try:
            if self.path.is_dir() and not self._lock.is_locked:
                self._lock.acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(f"{self.path} is in use by a run that is still going") from None

    def kept(self, steps: int) -> Path:
        return self.path / KEPT / f"{steps:012}.npz"

    def holds(self, file: Path) -> bool:
        """Whether a file is one that this run writes, or clears away."""
        file, folder = file.resolve(), self.path.resolve()
        return (
            file in (folder / checkpoint.FILE_NAME, folder / WARM_START)
            or file.parent == folder / KEPT
        )

    def _files(self) -> list[Path]:
        """Lists the checkpoint first, so that a kill while clearing leaves nothing to resume."""
        events = sorted((self.path / EVENTS).glob("events.out.tfevents.*"))
        kept = sorted((self.path / KEPT).glob(f"{'[0-9]' * 12}.npz"))
        others = self.warm_start, self.path / CURVE, *kept, *events
        files = self.checkpoint, *others, self.path / METRICS
        return [file for file in files if file.exists()]

    def require_no_run(self, may_have_begun: bool) -> None:
        """Refuses a folder that holds a run. One killed early may have only its metrics file."""
        if (files := self._files()) and not (may_have_begun and files[-1].name == METRICS):
            hint = "choose another folder, or add --resume or --overwrite"
            raise InputError(f"{self.path} already holds a run's {files[0].name}: {hint}")

    def open(self, steps: int | None) -> None:
        """Goes on from the metrics' line for `steps`; or with None, clears any run away."""
        self.path.mkdir(parents=True, exist_ok=True)
        self.claim()
        file = self.path / METRICS
        if steps is None:
            for old in self._files():
                old.unlink()
        elif file.exists():
            lines = map(_read_line, file.read_text(errors="replace").splitlines())
            self.lines = [line for line in lines if line and line["steps"] <= steps]
        write_atomically(file, "".join(f"{json.dumps(line)}\n" for line in self.lines).encode())
        if self._config.tensorboard:
            from tensorboardX import SummaryWriter

            self._board = SummaryWriter(str(self.path / EVENTS), purge_step=(steps or -1) + 1)

    def log(self, line: Line) -> None:
        self.lines.append({"format": METRICS_FORMAT} | line)
        with (self.path / METRICS).open("a") as file:
            print(json.dumps(self.lines[-1]), file=file)
        for name in line.keys() - {"steps", "stage"} if self._board else ():
            self._board.add_scalar(name, line[name], line["steps"])

    def close(self) -> None:
        if self._board:
            self._board.close()
        if self.lines:
            self._draw_curve()
        self._lock.release()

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
        plots.save(figure, self.path / CURVE)


def _read_line(text: str) -> Line | None:
    """Reads a line of metrics, or gives None for one that a kill cut short."""
    try:
        line = json.loads(text.removeprefix("\ufeff"))
    except ValueError:
        return None
    return line if isinstance(line, dict) and isinstance(line.get("steps"), int) else None
