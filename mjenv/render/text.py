"""A table in a few lines, for a terminal."""

from itertools import groupby

from mjenv.render.scene import Scene, Side
from mjenv.tiles.kinds import FIRST_BONUS, NO_TILE, RED, TileSet


def write(tile_set: TileSet, scene: Scene) -> str:
    face_up = f", face up {_mpsz(tile_set, scene.face_up)}" if scene.face_up else ""
    lines = [f"{', '.join([scene.title, *scene.notes])}{face_up}"]
    for side in scene.sides:
        lines += _side(tile_set, side)
    return "\n".join([*lines, scene.status, *scene.details])


def _side(tile_set: TileSet, side: Side) -> list[str]:
    about = [side.wind, "dealer" * side.is_dealer, f"{side.points:,} points", *side.notes]
    groups = [_mpsz(tile_set, side.hand)]
    groups += [] if side.drawn is None else [f"+{_mpsz(tile_set, [side.drawn])}"]
    for meld in side.melds:
        tiles = _mpsz(tile_set, sorted(meld.tiles, key=lambda tile: tile % RED))
        groups.append(f"[{tiles}]" if meld.claimed else f"({tiles})")
    river = [
        tile_set.name(each.tile)
        + "'" * each.was_drawn
        + "*" * each.is_marked
        + "^" * (each.claimant is not None)
        for each in side.river
    ]
    return [
        f"{'>' if side.is_active else ' '} {side.name}: {', '.join(filter(None, about))}",
        f"    {' '.join([*groups, *map(tile_set.name, side.set_aside)])}",
        *([f"    river {' '.join(river)}"] if river else []),
    ]


def _mpsz(tile_set: TileSet, tiles: list[int]) -> str:
    if NO_TILE in tiles:
        return "?" * len(tiles)
    names = [tile_set.name(tile) for tile in tiles if tile % RED < FIRST_BONUS]
    suits = groupby(names, key=lambda name: name[1])
    return "".join("".join(name[0] + name[2:] for name in same) + suit for suit, same in suits)
