"""What the commands share: rule options as flags, and progress bars."""

import tomllib
from dataclasses import dataclass
from typing import Annotated, Any

import tyro
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from mjenv.options import require


@dataclass(frozen=True, kw_only=True)
class RuleFlags:
    preset: str | None = None
    """A named set of rules."""
    option: Annotated[
        tuple[str, ...], tyro.conf.UseAppendAction, tyro.conf.arg(metavar="NAME=VALUE")
    ] = ()
    """A rule option, such as num_players=4."""

    def rule_options(self) -> dict[str, Any]:
        """As keywords of `mjenv.make`."""
        options: dict[str, Any] = {"preset": self.preset} if self.preset else {}
        for setting in self.option:
            name, equals, text = (part.strip() for part in setting.partition("="))
            require(bool(equals), f"--option takes NAME=VALUE, not {setting!r}")
            require(name != "env_id", "unknown option 'env_id'")  # the first argument of `make`
            options[name] = _read_value(text)
        return options


def _read_value(text: str) -> Any:
    literal = text.lower().replace("(", "[").replace(")", "]")
    if "," in literal and not literal.startswith("["):
        literal = f"[{literal}]"
    try:
        return tomllib.loads(f"value = {literal}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        return text


def progress_bar(visible: bool = True) -> Progress:
    """On stderr, so that results can be piped. A task's description is its status line."""
    console = Console(stderr=True)
    return Progress(
        BarColumn(bar_width=20),
        TextColumn("{task.percentage:3.0f}%"),
        TimeRemainingColumn(elapsed_when_finished=True),
        TextColumn("{task.description}", markup=False),
        console=console,
        disable=not (visible and console.is_terminal),
        refresh_per_second=2,
        transient=True,
    )
