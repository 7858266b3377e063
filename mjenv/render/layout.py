"""Where everything lies on the table, as pieces of SVG.

A piece is drawn in its own frame, and its holder puts it in place. Only the holders depend on who
sits at the bottom, so a page can change seats without new drawings.
"""

import math
import textwrap
import unicodedata
from dataclasses import dataclass
from itertools import accumulate
from xml.sax.saxutils import escape

from mjenv.core.flow import Flow
from mjenv.core.host_table import Meld
from mjenv.render import faces
from mjenv.render.faces import HEIGHT, WIDTH
from mjenv.render.scene import Scene, Side
from mjenv.tiles.kinds import NO_TILE

THEMES = {
    "light": {"paper": "#f6f4ee", "felt": "#c6dcc8", "panel": "#fbfaf5", "ink": "#1f2823"},
    "dark": {"paper": "#171c19", "felt": "#1e4636", "panel": "#13211b", "ink": "#eef2ec"},
}
CAPTION_HEIGHT = 116

_ACCENT = "#e8590c"
_CENTRE = 100  # from the middle to the first row of a river
_RIVER_COLUMNS = 6
_GAP = 8
_TRAY = HEIGHT + 8
_PLATE_LEFT = 174  # from the middle to that of a plate
_PLATE = 132  # its width, which is also more than its height
_LONGEST_NAME = 12  # in narrow letters
_ANGLES = {2: (0, 180), 3: (0, -90, 90), 4: (0, -90, 180, 90)}  # play goes anticlockwise


@dataclass(frozen=True)
class Layout:
    """Draws one game's table. `colours` is one of `THEMES`, or a page's CSS variables for it."""

    flow: Flow
    colours: dict[str, str]

    @property
    def _is_square(self) -> bool:
        return self.flow.seats in _ANGLES

    @property
    def _rows(self) -> int:
        """The number of rows that a river has room for."""
        usual = math.ceil(self.flow.num_draws / self.flow.seats / _RIVER_COLUMNS)
        return 4 if self.flow.allows_melds else max(usual, 2)

    @property
    def _has_tray(self) -> bool:
        return bool(self.flow.tiles.bonus) or self.flow.extractable_kind is not None

    @property
    def _hand_line(self) -> int:
        """Leaves room past the river for a tray of tiles set aside, and for a kong's added tile."""
        return (
            _CENTRE
            + HEIGHT * self._rows
            + 42
            + (_TRAY + 6) * self._has_tray
            + 2 * self.flow.allows_melds
        )

    @property
    def size(self) -> int:
        """The table's side. The origin is at its middle."""
        return 2 * (self._hand_line + (28 if self._is_square else 185))

    def holders(self, bottom: int) -> list[str]:
        """The opening tag for each of `pieces`, with seat `bottom` nearest to the viewer."""
        count, tags = self.flow.seats, ["<g>", "<g>"]
        for seat in range(count):
            place = (seat - bottom) % count
            angle = _ANGLES[count][place] if self._is_square else -360 * place // count
            upright, turned = (180 * (math.cos(math.radians(angle - x)) < -0.1) for x in (0, 90))
            flip = f' style="--flip:{upright}deg;--turned:{turned}deg"'
            x, y = (0, self._hand_line + 110)
            if self._is_square:
                x, y = -_PLATE_LEFT, _CENTRE + _PLATE // 2 + _GAP
            plate = f'<g transform="rotate({angle}) translate({x} {y}) rotate({-angle})">'
            tags += [f'<g transform="rotate({angle})"{flip}>'] * 2 + [plate]
        return tags

    def pieces(self, scene: Scene) -> list[str]:
        """The table and its middle, then each seat's hand, its other tiles, and its name plate."""
        half = self.size // 2
        felt = self._box(-half, -half, 2 * half, 2 * half, "felt", 'rx="18"')
        found = [felt, self._middle(scene)]
        for side in scene.sides:
            melds = "" if self.flow.hides_concealed_kongs else self._melds(side)
            shown = self._river(side, scene.latest) + self._tray(side) + melds
            found += [self.hand(side), shown, self._plate(side)]
        return found

    def caption(self, scene: Scene) -> str:
        """Draws the status and the details below the table."""
        top, width = self.size // 2, self.size * 2 // 15
        lines = [line for detail in scene.details for line in textwrap.wrap(detail, width)]
        lines[3:] = [textwrap.shorten(" ".join(lines[3:]), width)] if lines[3:] else []
        texts = [self._text(line, 0, top + 50 + 18 * index, 14) for index, line in enumerate(lines)]
        return self._text(scene.status, 0, top + 27, 18, bold=True) + "".join(texts)

    def _box(self, x: int, y: int, width: int, height: int, colour: str, more: str) -> str:
        place = f'x="{x}" y="{y}" width="{width}" height="{height}"'
        return f'<rect {place} fill="{self.colours[colour]}" {more}/>'

    def _text(self, text: str, x: int, y: int, size: int, bold: bool = False, ink: str = "") -> str:
        text = escape("".join(letter if letter.isprintable() else " " for letter in text))
        style = (
            f'font-size="{size}" fill="{ink or self.colours["ink"]}"' + ' font-weight="bold"' * bold
        )
        return f'<text x="{x}" y="{y}" text-anchor="middle" {style}>{text}</text>'

    def _tile(self, tile: int, x: float, y: float, turned: bool = False, more: str = "") -> str:
        place = f'transform="translate({x:g} {y:g}){" rotate(-90)" * turned}"'
        place = 'style="--flip:var(--turned)" ' * turned + place
        drawing = f'href="#{faces.symbol(self.flow.tiles, tile)}"'
        if more:
            return f"<g {place}><use {drawing}/>{more}</g>"
        return f"<use {drawing} {place}/>"

    def _middle(self, scene: Scene) -> str:
        reach = _CENTRE - _GAP
        corner = 12 if self._is_square else reach
        parts = [self._box(-reach, -reach, 2 * reach, 2 * reach, "panel", f'rx="{corner}"')]
        parts.append(self._text(scene.title, 0, -48, 26, bold=True))
        parts.append(self._text(scene.notes[0], 0, -22, 19))
        parts.append(self._text(", ".join(scene.notes[1:]), 0, 0, 15))
        for index, tile in enumerate(scene.face_up):
            parts.append(self._tile(tile, WIDTH * (index - (len(scene.face_up) - 1) / 2), 36))
        return "".join(parts) + self._text(scene.face_up_label, 0, 74, 14) * bool(scene.face_up)

    def _plate(self, side: Side) -> str:
        edge = f'rx="10" stroke="{_ACCENT}" stroke-width="4"' if side.is_active else 'rx="10"'
        name = _fitted(side.name)
        role = ", ".join(filter(None, [side.wind, "dealer" * side.is_dealer]))
        lines = [(name, 17, True, ""), (f"{side.points:,}", 21, False, "")]
        lines += [(role, 16, False, "")] if role else []
        lines += [(", ".join(side.notes), 16, True, _ACCENT)] if side.notes else []
        top = -11 * len(lines) - 6
        texts = [self._text(text, 0, top + 22 * n, *how) for n, (text, *how) in enumerate(lines, 1)]  # type: ignore[arg-type]
        return self._box(
            -_PLATE // 2, top, _PLATE, -2 * top, "panel", f'class="plate" {edge}'
        ) + "".join(texts)

    def hand(self, side: Side) -> str:
        """Draws what can be face down, which in some games includes the melds."""
        left = -WIDTH * self.flow.shapes.hand_size / 2 - 4
        left = WIDTH / 2 + 2 * HEIGHT - self._hand_line - 2 * _GAP if side.melds else left
        tiles = [self._tile(x, left + WIDTH * i, self._hand_line) for i, x in enumerate(side.hand)]
        if side.drawn is not None:
            tiles.append(self._tile(side.drawn, left + WIDTH * len(tiles) + _GAP, self._hand_line))
        return "".join(tiles) + (self._melds(side) if self.flow.hides_concealed_kongs else "")

    def _river(self, side: Side, latest: int) -> str:
        """Draws a river. A tile thrown as soon as drawn is grey, and a claimed one is faint."""
        usual, scale = _RIVER_COLUMNS if self._is_square else 4, 1.0
        while len(side.river) > (columns := int(usual / scale)) * int(self._rows / scale):
            scale -= 0.125  # A long river is drawn smaller, so that it keeps to its own place.
        parts, x = [], 0.0
        for index, discard in enumerate(side.river):
            line, place = divmod(index, columns)
            x = x if place else -WIDTH * columns / 2
            marks = faces.outline('fill="#39434a" opacity=".24"') * discard.was_drawn
            if discard.claimant is not None:
                marks += faces.outline(f'fill="{self.colours["felt"]}" opacity=".68"')
            elif discard.number == latest:
                marks += faces.outline(f'fill="none" stroke="{_ACCENT}" stroke-width="3"')
            width, y = HEIGHT if discard.is_marked else WIDTH, HEIGHT * (line + 0.5)
            parts.append(self._tile(discard.tile, x + width / 2, y, discard.is_marked, marks))
            x += width
        return f'<g transform="translate(0 {_CENTRE}) scale({scale:g})">{"".join(parts)}</g>'

    def _tray(self, side: Side) -> str:
        """Draws the tiles set aside, between their owner's plate and hand."""
        if not side.set_aside:
            return ""
        width, top = WIDTH * len(side.set_aside), _CENTRE + HEIGHT * self._rows + 4
        left = -_PLATE_LEFT - _PLATE // 2
        tray = self._box(left, top, width + _GAP, _TRAY, "panel", 'rx="6"')
        first, y = left + (_GAP + WIDTH) / 2, top + _TRAY / 2
        return tray + "".join(
            self._tile(x, first + WIDTH * n, y) for n, x in enumerate(side.set_aside)
        )

    def _melds(self, side: Side) -> str:
        """Draws melds from the right-hand corner inwards."""
        parts, x, y = [], self._hand_line + HEIGHT / 2, self._hand_line
        for meld in side.melds:
            for tile, is_turned in reversed(self._in_a_row(meld)):
                width = HEIGHT if is_turned else WIDTH
                for height, each in enumerate([tile, *meld.added] if is_turned else [tile]):
                    lower = (HEIGHT - WIDTH) / 2 * is_turned - WIDTH * height
                    parts.append(self._tile(each, x - width / 2, y + lower, is_turned))
                x -= width
            x -= _GAP / 2
        return "".join(parts)

    def _in_a_row(self, meld: Meld) -> list[tuple[int, bool]]:
        """The claimed tile lies on its side: left, middle or right, towards whoever threw it."""
        if meld.claimed is None:
            return [(tile, False) for tile in (NO_TILE, *meld.own[:2], NO_TILE)]
        row = [(tile, False) for tile in meld.own]
        places = ((meld.claimed.claimant or 0) - meld.claimed.seat) % self.flow.seats
        place = 0 if places == 1 else len(row) if places == self.flow.seats - 1 else 1
        return [*row[:place], (meld.claimed.tile, True), *row[place:]]


def _fitted(name: str) -> str:
    """Cuts a name to its plate, on which an East Asian letter is nearly twice as wide."""
    sizes = (1.7 if unicodedata.east_asian_width(x) in "WF" or x in "MWm" else 1 for x in name)
    ends = list(accumulate(sizes))
    if not name or ends[-1] <= _LONGEST_NAME:
        return name
    return name[: sum(end <= _LONGEST_NAME - 1.7 for end in ends)] + "…"
