"""What the two pages share: their frame, and moves and accounts as a person reads them."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import replace
from html import escape
from pathlib import Path
from string import Template
from typing import Any

from mjenv.core.flow import Flow
from mjenv.core.rules import Rules
from mjenv.records.events import HIDDEN, Event, Fields
from mjenv.render import faces
from mjenv.render.account import Account, with_leftovers
from mjenv.render.layout import THEMES, Layout
from mjenv.render.scene import Scene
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
    shown = [name for name in move.get("consumed", []) if name != HIDDEN]
    tiles = ([fields.tile()] if "pai" in move else []) + fields.read_tiles(shown)
    label = _VERBS.get(move["type"]) or move["action"].capitalize()
    is_choice = move.get("tsumogiri") and flow.tells_drawn_tile
    symbols = [faces.symbol(flow.tiles, tile) for tile in sorted(tiles, key=lambda x: x % RED)]
    return {"label": label + " drawn" * bool(is_choice), "tiles": symbols}


def sides(flow: Flow, scene: Scene) -> list[dict[str, Any]]:
    """Lists the tiles that each player has set aside, to be shown larger than on the table."""
    return [
        {"name": side.name, "tiles": [faces.symbol(flow.tiles, tile) for tile in side.set_aside]}
        for side in scene.sides
        if side.set_aside
    ]


def account(flow: Flow, found: Account, names: Sequence[str]) -> dict[str, Any]:
    sheets = [
        {"name": names[seat]}
        | sheet._asdict()
        | {part: [x._asdict() for x in getattr(sheet, part)] for part in ("lines", "basics")}
        for seat, sheet in found.sheets.items()
    ]
    return {
        "names": list(names),
        "sheets": sheets,
        "payments": [payment._asdict() for payment in found.payments],
        "changes": found.changes,
        "ending": found.ending,
        "ura": [faces.symbol(flow.tiles, tile) for tile in found.ura_indicators],
        "ready": None if found.ready is None else [names[seat] for seat in found.ready],
    }


def places(rules: Rules, names: Sequence[str], scores: Sequence[int], has_uma: bool) -> list[Any]:
    """Lists (place, name, points, result) from the first down, given all from the first dealer."""
    found = zip(rules.standings(scores), names, scores, strict=True)
    rows = [(place, name, x, result if has_uma else None) for (place, result), name, x in found]
    return sorted(rows, key=lambda row: row[0])


def closed(scene: Scene, found: Account, scores: Sequence[int]) -> tuple[Scene, Account]:
    """Brings the last hand's picture and account to a match's final `scores`, by seat."""
    pairs = list(zip(scene.sides, scores, strict=True))
    shares = [score - side.points for side, score in pairs]
    if min(shares) < 0:  # A record may state final scores of some other kind.
        return scene, found
    sides = [replace(side, points=score) for side, score in pairs]
    return replace(scene, sides=sides), with_leftovers(found, shares)


def _legend(rules: Rules) -> str:
    """Says how to read this game's tiles and rivers."""
    flow, kinds, declaration = rules.flow, rules.flow.tiles.kinds, rules.traits.tenpai_declaration
    honours = "G and R are the green and red dragons."
    if rules.traits.has_winds:
        honours = "E, S, W and N are the winds, and Wh, G and R the white, green and red dragons."
    suits = {"m": "characters", "p": "circles", "s": "bamboo"}
    named = ", ".join(f"{x} is {name}" for x, name in suits.items() if f"1{x}" in kinds)
    sentences = {
        f"On a tile, {named}. {honours}": True,
        "Fl and Se are flowers and seasons, with the number of a seat.": flow.tiles.bonus,
        "A pink tile is a red one.": flow.tiles.reds,
        "A faint discard was claimed.": flow.allows_melds,
        "A grey one was thrown as soon as drawn.": flow.tells_drawn_tile,
        f"A sideways one declared {declaration}.": declaration,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def page(name: str, title: str, rules: Rules, data: str = "") -> str:
    """One file that needs nothing else. `data` is base64."""

    def read(file: str) -> str:
        return (_STATIC / file).read_text(encoding="utf-8")

    def variables(theme: str) -> str:
        return "".join(f"--{name}:{colour};" for name, colour in THEMES[theme].items())

    flow, lines = rules.flow, [*rules.words.goal, _legend(rules)]
    goal = "".join(f"<p>{escape(line)}</p>" for line in lines)
    goal = f'<details id="goal" class="card" open><summary>How to win</summary>{goal}</details>'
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
        body=Template(read(f"{name}.html")).substitute(table=table, goal=goal, title=escape(title)),
        data=data,
        script=script,
    )
