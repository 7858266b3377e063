"""What the two pages share: their frame, and moves as a person reads them."""

import base64
import hashlib
from html import escape
from pathlib import Path
from string import Template
from typing import Any

from mjenv.core.flow import Flow
from mjenv.records.events import Event, Fields
from mjenv.render import faces
from mjenv.render.layout import THEMES, Layout
from mjenv.tiles.kinds import RED

_STATIC = Path(__file__).with_name("static")
_VERBS = {
    "dahai": "Discard",
    "chi": "Chow",
    "pon": "Pung",
    **dict.fromkeys(("daiminkan", "ankan", "kakan"), "Kong"),
    "reach": "Riichi",
    "kita": "Extract",
    "hora": "Win",
    "none": "Pass",
    "ryukyoku": "Abort: nine terminals",
}


def layout_of(flow: Flow) -> Layout:
    """Makes a layout whose colours follow the page's theme."""
    return Layout(flow, {name: f"var(--{name})" for name in THEMES["light"]})


def describe(flow: Flow, move: Event) -> dict[str, Any]:
    fields = Fields(flow, move)
    tiles = ([fields.tile()] if "pai" in move else []) + fields.read_tiles(move.get("consumed", []))
    label = _VERBS.get(move["type"]) or move["action"].capitalize()
    is_choice = move.get("tsumogiri") and flow.tells_drawn_tile
    symbols = [faces.symbol(flow.tiles, tile) for tile in sorted(tiles, key=lambda x: x % RED)]
    return {"label": label + " drawn" * bool(is_choice), "tiles": symbols}


def page(name: str, title: str, flow: Flow, data: str = "") -> str:
    """One file that needs nothing else. `data` is base64."""

    def read(file: str) -> str:
        return (_STATIC / file).read_text(encoding="utf-8")

    def variables(theme: str) -> str:
        return "".join(f"--{name}:{colour};" for name, colour in THEMES[theme].items())

    script, size = read("shared.js") + read(f"{name}.js"), layout_of(flow).size
    box = f'viewBox="{-size // 2} {-size // 2} {size} {size}"'
    table = f'<svg id="table" role="img" aria-label="The table" {box}></svg>'
    return Template(read("frame.html")).substitute(
        title=escape(title),
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        light=variables("light"),
        dark=variables("dark"),
        style=read("shared.css"),
        tiles=faces.definitions(flow.tiles),
        body=Template(read(f"{name}.html")).substitute(table=table, title=escape(title)),
        data=data,
        script=script,
    )
