"""The files of a training run."""

import importlib.util
import json
from pathlib import Path
from typing import Any

from mjenv._util.files import decode, read_bytes
from mjenv._util.outputs import PICTURE, Contents, OutputFolder
from mjenv._util.validation import require
from mjenv_agents.training import checkpoint, pictures
from mjenv_agents.training.config import Config

METRICS_FORMAT = 1
METRICS, CURVE, WARM_START, EVENTS = "metrics.jsonl", "curve.png", "warm_start.npz", "tensorboard"
KEPT = "checkpoints"

_MOST_METRICS_BYTES = 1 << 30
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
            self.lines = [line for line in read_lines(file) if line["steps"] <= steps]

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
        if picture := pictures.draw([pictures.Run("", self._config, self.lines)]):
            self.output.write(self._path / CURVE, picture)


def read_lines(file: Path) -> list[Line]:
    text = decode(read_bytes(file, _MOST_METRICS_BYTES))
    return list(filter(None, map(_read_line, text.splitlines())))


def _read_line(text: str) -> Line | None:
    """Reads a line of metrics, or gives None for one that a kill cut short."""
    try:
        line = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return line if isinstance(line, dict) and isinstance(line.get("steps"), int) else None
