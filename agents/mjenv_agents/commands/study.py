"""`mjenv study`."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from rich.console import Console
from rich.table import Table
from rich.text import Text
from tyro.conf import Positional, UseAppendAction, arg

import mjenv_agents
from mjenv._util.text import printable


@dataclass(frozen=True)
class Compare:
    """Measure what several settings of a game's options do to play.

    Example: mjenv study configs/studies/quick.toml --out studies/quick
    """

    config: Positional[Path]
    """A TOML file of the game, its settings and their training."""
    out: Path
    """The folder for the runs, the table and the picture."""
    resume: bool = False
    """Go on from what is in the folder."""
    overwrite: bool = False
    """Replace a study that is already there."""
    imports: Annotated[tuple[str, ...], UseAppendAction, arg(name="import", metavar="MODULE")] = ()
    """A module to import first, which may register networks and variants."""
    json: bool = False
    """Print one JSON object."""

    def run(self) -> None:
        config = mjenv_agents.Study.from_file(self.config)
        found = mjenv_agents.study(
            config, self.out, resume=self.resume, overwrite=self.overwrite, progress=not self.json
        )
        if self.json:
            print(json.dumps({"env": config.env, "findings": [each._asdict() for each in found]}))
            return
        table = Table("", "", box=None)
        for heading in ("mean", "difference (95%)"):
            table.add_column(heading, justify="right")
        for statistic, setting, mean, difference, ci95, _ in found:
            shown = "" if ci95 is None else f"{difference:+.3g} +/- {ci95:.2g}"
            table.add_row(
                Text(statistic),
                Text(printable(setting)),
                "" if mean is None else f"{mean:.4g}",
                shown,
            )
        Console().print(table)
        print(f"The table and the picture are in {self.out}")
