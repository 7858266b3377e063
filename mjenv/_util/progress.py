"""Progress bars."""

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn


def progress_bar(visible: bool = True) -> Progress:
    """Makes a bar on stderr, so that results can be piped. A task's description is its status."""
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
