"""Whole pictures: a table, a grid of tables, or an animation."""

import math
from collections.abc import Sequence
from itertools import groupby

from mjenv._util.validation import choose, require
from mjenv.core.flow import Flow
from mjenv.render import faces
from mjenv.render.layout import CAPTION_HEIGHT, THEMES, Layout
from mjenv.render.scene import Scene

MAX_TABLES = 1024

_MARGIN = 8

Seen = tuple[Scene, int]  # and the seat at the bottom


def themed(flow: Flow, theme: str | None) -> Layout:
    return Layout(flow, THEMES[choose(theme or "light", THEMES, "color_theme")])


def _layers(layout: Layout, scene: Scene, bottom: int) -> list[str]:
    pairs = zip(layout.holders(bottom), layout.pieces(scene), strict=True)
    return [*(f"{holder}{piece}</g>" for holder, piece in pairs), layout.caption(scene)]


def draw(layout: Layout, frames: Sequence[Sequence[Seen]], scale: float, seconds: float = 1) -> str:
    """Draws frames as one SVG. Each is a list of tables, and shows for `seconds`."""
    require(0 < scale < math.inf, f"scale must be above 0, not {scale}")
    count = len(frames[0])
    across = math.ceil(math.sqrt(count))
    width, height = layout.size + 2 * _MARGIN, layout.size + _MARGIN + CAPTION_HEIGHT
    cells = []
    for cell, moments in enumerate(zip(*frames, strict=True)):
        down, along = divmod(cell, across)
        x, y = along * width + width // 2, down * height + width // 2
        layers = zip(*(_layers(layout, *seen) for seen in moments), strict=True)
        content = "".join(_in_turn(layer, seconds) for layer in layers)
        cells.append(f'<g transform="translate({x} {y})">{content}</g>')
    width, height = across * width, math.ceil(count / across) * height
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"'
        f' width="{width * scale:g}" height="{height * scale:g}" font-family="sans-serif">'
        f"{faces.definitions(layout.flow.tiles)}"
        f'<rect width="{width}" height="{height}" fill="{layout.colours["paper"]}"/>'
        f"{''.join(cells)}</svg>"
    )


def _in_turn(layer: Sequence[str], seconds: float) -> str:
    """One layer's markup in each frame. What stays the same is written once."""
    if len(set(layer)) == 1:
        return layer[0]
    parts, start = [], 0
    for markup, same in groupby(layer):
        end = start + len(list(same))
        times = f'keyTimes="0;{start / len(layer):.6f};{end / len(layer):.6f}"'
        # A viewer that does not animate shows the first frame.
        first = "hidden" if start else "visible"
        parts.append(
            f'<g visibility="{first}"><animate attributeName="visibility"'
            f' values="hidden;visible;hidden" {times} calcMode="discrete"'
            f' dur="{seconds * len(layer):g}s" repeatCount="indefinite"/>{markup}</g>'
        )
        start = end
    return "".join(parts)
