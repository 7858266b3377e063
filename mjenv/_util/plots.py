"""Charts for the commands, drawn without a screen. matplotlib is slow to import, so it waits."""

import io
from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any


def panels(title: str, names: Sequence[str], height: float = 3.4) -> tuple[Any, list[Any]]:
    """A figure with one titled panel for each name, `height` inches high."""
    from matplotlib.figure import Figure

    columns = min(len(names), 3 if len(names) != 4 else 2)
    rows = -(-len(names) // columns)
    figure = Figure(figsize=(4.2 * columns + 2.5, height * rows + 0.6), layout="constrained")
    figure.suptitle(title, parse_math=False)
    axes = [figure.add_subplot(rows, columns, 1 + i, title=name) for i, name in enumerate(names)]
    for panel in axes:
        panel.grid(alpha=0.3)
    return figure, axes


def colours(labels: Iterable[str]) -> dict[str, Any]:
    """A colour for each label, so that a line looks the same in every panel."""
    from matplotlib import colormaps

    shades = colormaps["tab20"](range(20)).tolist()  # These are ten pairs of dark and light.
    return dict(zip(dict.fromkeys(labels), cycle(shades[::2] + shades[1::2])))


def as_png(figure: Any) -> bytes:
    """Draws the figure as a PNG, with one legend for the labelled lines of all panels."""
    lines = {
        label: line
        for panel in figure.axes
        for line, label in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    if lines:
        figure.legend(lines.values(), lines, loc="outside right center", frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    return picture.getvalue()


def text_as_pixels(text: str) -> Any:
    """Draws some lines of text as uint8[height, width, 3], at one size whatever they hold."""
    import numpy as np
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    canvas = FigureCanvasAgg(Figure(figsize=(9.6, 4.8), dpi=100))
    canvas.figure.text(0.02, 0.98, text, family="monospace", size=9, va="top", parse_math=False)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]
