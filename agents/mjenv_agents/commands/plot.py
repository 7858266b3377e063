"""`mjenv plot`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from tyro.conf import Positional, UseAppendAction, arg

from mjenv._util.files import home_path, require_new, write_atomically
from mjenv._util.text import printable
from mjenv._util.validation import choose, require
from mjenv_agents.training import checkpoint, folder, pictures


@dataclass(frozen=True)
class Plot:
    """Draw the learning curves of several runs in one picture.

    Runs that differ only in their seeds are drawn as their mean, in a band of their range.

    Example: mjenv plot runs/first runs/wide --out curves.png
    """

    runs: Positional[tuple[Path, ...]]
    """The folders of `mjenv train`."""
    out: Path = Path("curves.png")
    """The PNG file to write."""
    metric: Annotated[tuple[str, ...], UseAppendAction, arg(metavar="NAME")] = ()
    """A key of metrics.jsonl to draw in place of the usual four. It can be given several times."""
    overwrite: bool = False
    """Replace that file if it exists."""

    def run(self) -> None:
        out = home_path(self.out)
        require(self.runs, "give the folders of one or more runs")
        require(out.suffix.lower() == ".png", f"--out must name a .png file, not {out}")
        require_new(out, self.overwrite)
        runs = list(map(_read, dict.fromkeys(self.runs)))
        known = {name for run in runs for line in run.lines for name in line} - {"stage", "format"}
        picture = pictures.draw(runs, [choose(x, sorted(known), "metric") for x in self.metric])
        require(picture, "these runs have no metrics to draw yet")
        write_atomically(out, picture or b"")
        print(f"Wrote {printable(out)}")


def _read(run: Path) -> pictures.Run:
    path = home_path(run)
    for name in (checkpoint.FILE_NAME, folder.METRICS):
        require((path / name).is_file(), f"{run} is not the folder of a run: it has no {name}")
    lines = folder.read_lines(path / folder.METRICS)
    require(lines, f"{path / folder.METRICS} holds no line of metrics")
    return pictures.Run(str(run), checkpoint.config_of(path / checkpoint.FILE_NAME), lines)
