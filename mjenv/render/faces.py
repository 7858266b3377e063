"""The tiles' own drawings. Characters are drawn as strokes, so no font is needed for them.

A tile is `WIDTH` by `HEIGHT` about the origin: its Latin index above, and its picture below.
"""

import functools

from mjenv.tiles.kinds import NO_TILE, RED, TileSet

WIDTH, HEIGHT = 30, 40

_INK, _RED, _GREEN, _BLUE, _GOLD = "#22262b", "#cf1f2e", "#16753c", "#1b54a8", "#b3720a"
_SUIT_COLOURS = {"m": _INK, "p": _BLUE, "s": _GREEN}

# Pictures span -10 to 10 both ways.
_NUMERALS = (
    "M-8-4H8",
    "M-5-8H5M-8-1H8",
    "M-6-9H6M-5-5H5M-8-1H8",
    "M-7-9H7V-1H-7ZM-2-9Q-2-5-4-4M2-9V-4H4",
    "M-6-9H6M-1-9L-3-1M-6-5H4V-1M-8-1H8",
    "M0-10V-7M-8-7H8M-3-4L-6-1M3-4L6-1",
    "M-8-5L7-7M-2-10V-1H6V-3",
    "M-2-8Q-3-3-8-1M2-9Q3-3 8-1",
    "M-7-7H2V-1H8V-3M-2-10Q-2-3-8-1",
)
_MYRIAD = "M-7 3H7M-1 3Q-2 8-6 10M-1 6H5Q5 9 2 10"
_HONOURS = {  # index, strokes, colour
    "1z": ("E", "M-8-7H8M-6-4H6V3H-6ZM-6-.5H6M0-10V10M0 3L-9 9M0 3L9 9", _INK),
    "2z": ("S", "M-8-7H8M0-10V-3M-8 10V-3H8V10H5M-3-1L-2 2M3-1L2 2M-4 2H4M-5 5.5H5M0 2V9", _INK),
    "3z": ("W", "M-9-8H9M-8-3H8V9H-8ZM-2.5-8Q-2 2-5 4M2.5-8V3H6", _INK),
    "4z": ("N", "M-3-9V9M-9-3H-3M-9 6L-3 3M3-9V8H9V5M9-5L3-1", _INK),
    "5z": ("Wh", "M-8-9H8V9H-8ZM-5-6H5V6H-5Z", _BLUE),
    "6z": (
        "G",
        "M-7-9H-2L-9-2M-7-6L-5-5M1-10L9-2M6-9L3-7"
        "M-7-1H-2V2H-7V5H-2V9H-5M1 2L2-1H6V2H9M1 4H7L1 10M2 5L9 10",
        _GREEN,
    ),
    "7z": ("R", "M-8-5H8V3H-8ZM0-10V10", _RED),
}
_BONUS = {
    "flower": (
        "Fl",
        "M0-2C-7-12 7-12 0-2C10-8 12 4 0-2C8 6-8 6 0-2C-12 4-10-8 0-2M0 4V10M0 9L5 6",
        "#b92a7a",
    ),
    "season": (
        "Se",
        "M-4 0A4 4 0 0 0 4 0A4 4 0 0 0-4 0M0-10V-7M0 7V10M-10 0H-7M7 0H10"
        "M-7-7L-5-5M5 5L7 7M7-7L5-5M-5 5L-7 7",
        _GOLD,
    ),
    "cat": ("Cat", "M-8-9L-3-4H3L8-9V2Q8 9 0 9Q-8 9-8 2ZM-3.5 0V1M3.5 0V1M-2 5L0 4L2 5", _GOLD),
    "rat": ("Rat", "M-10 4Q-2-8 6 0V4ZM-5-2A2.5 2.5 0 1 1-1-3M6 3Q12 9 0 9", _INK),
    "rooster": (
        "Roo",
        "M-9-4L-5-6Q-1-8-1-1H3Q5-9 9-6Q10 5 1 5Q-6 5-6-3ZM-5-7V-9M-3-7L-2-9M0 5V10H-3",
        _RED,
    ),
    "centipede": (
        "Cen",
        "M0-7V10M0-7L-4-10M0-7L4-10M-6-2L0-4L6-2M-6 2L0 0L6 2M-6 6L0 4L6 6M-6 10L0 8L6 10",
        _GREEN,
    ),
}
# For each rank: how many circles or sticks stand in each row.
_CIRCLE_ROWS = ("1", "11", "111", "22", "212", "222", "232", "323", "333")
_STICK_ROWS = ("1", "11", "12", "22", "212", "33", "133", "44", "333")


def symbol(tile_set: TileSet, tile: int) -> str:
    """The id of a tile's drawing, which is the same in every game."""
    return "mj-back" if tile == NO_TILE else f"mj-{tile_set.name(tile)}"


@functools.cache
def definitions(tile_set: TileSet) -> str:
    tiles = sorted({*tile_set.tiles.tolist(), *(tile_set.tiles % RED).tolist(), NO_TILE})
    groups = (f'<g id="{symbol(tile_set, tile)}">{_tile(tile_set, tile)}</g>' for tile in tiles)
    return f"<defs>{''.join(groups)}</defs>"


def outline(attributes: str) -> str:
    corner = f'x="{0.5 - WIDTH / 2:g}" y="{0.5 - HEIGHT / 2:g}"'
    return f'<rect {corner} width="{WIDTH - 1}" height="{HEIGHT - 1}" rx="4" {attributes}/>'


def _tile(tile_set: TileSet, tile: int) -> str:
    if tile == NO_TILE:
        return outline('fill="#dfa43c" stroke="#8d6316"')
    is_red = tile >= RED
    index, picture, colour = _face(tile_set.name(tile % RED), is_red)
    body = outline(f'fill="{"#ffe1dc" if is_red else "#fffdf6"}" stroke="#7d857f"')
    label = (
        f'<text y="-7.5" font-size="13" font-weight="bold" text-anchor="middle" fill="{colour}">'
    )
    art = f'<g transform="translate(0 6.5)" stroke="{colour}" stroke-width="1.7" fill="none"'
    # A browser turns the far seats' faces the right way up.
    return (
        f'{body}<g style="transform:rotate(var(--flip,0deg))">{label}{index}</text>'
        f'{art} stroke-linecap="round" stroke-linejoin="round">{picture}</g></g>'
    )


def _face(name: str, is_red: bool) -> tuple[str, str, str]:
    """The index, the picture and their colour."""
    if drawing := _HONOURS.get(name) or _BONUS.get(name.rstrip("1234")):
        number = name[-1] if name[-1].isdigit() else ""
        return drawing[0] + number, f'<path d="{drawing[1]}"/>', drawing[2]
    rank, suit = int(name[0]) - 1, name[1]
    if suit == "m":
        picture = f'<path d="{_NUMERALS[rank]}"/><path d="{_MYRIAD}" stroke="{_RED}"/>'
    else:
        picture = _circles(rank) if suit == "p" else _sticks(rank)
    return name, picture, _RED if is_red else _SUIT_COLOURS[suit]


def _grid(rows: str, across: float, down: float) -> list[tuple[float, float]]:
    return [
        (across * (column - (int(count) - 1) / 2), down * (line - (len(rows) - 1) / 2))
        for line, count in enumerate(rows)
        for column in range(int(count))
    ]


def _circles(rank: int) -> str:
    rows = _CIRCLE_ROWS[rank]
    radius, across, down = ((8, 0, 0), (3.5, 11, 11), (2.2, 12, 7.3))[len(rows) - 1]
    places = _grid(rows, 7.5 if "3" in rows else across, down)
    circles = [f'<circle cx="{x:g}" cy="{y:g}" r="{radius}"/>' for x, y in places]
    return "".join(circles) + '<circle r="3"/>' * (rank == 0)


def _sticks(rank: int) -> str:
    rows = _STICK_ROWS[rank]
    length, across = (17, 7, 3.6)[len(rows) - 1], {"4": 5.6, "3": 7.5}.get(max(rows), 11)
    places = _grid(rows, across, length + 4)
    path = "".join(f"M{x:g} {y - length / 2:g}v{length}" for x, y in places)
    leaves = '<path d="M0-2L6-7M0 3L-6-2"/>' * (rank == 0)
    return f'<path d="{path}" stroke-width="2.8"/>{leaves}'
