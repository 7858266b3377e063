"""Letting off a cannon: which tiles are dangerous, and which wins the discarder pays for."""

from .hands import Group, Hand, melded_tiles, pung_tiles
from .splits import flush
from .tiles import DRAGONS, GREENS, HONOURS, TERMINALS, WINDS

FAMILIES = {"honours": HONOURS, "terminals": TERMINALS, "green": GREENS}


def dangers(melds: list[Group], tile: str) -> set[str]:
    """The cases under which `tile` is dangerous towards these melds, freshness aside."""
    kinds, pungs = {tile, *melded_tiles(melds)}, set(pung_tiles(melds))
    fits = {case: len(melds) >= 3 and holds for case, holds in _purity(kinds).items()}
    fits["dragons"] = tile in DRAGONS and len(pungs.intersection(DRAGONS)) >= 2
    fits["winds"] = tile in WINDS and len(pungs.intersection(WINDS)) >= 3
    return {case for case, holds in fits.items() if holds}


def fulfilled(hand: Hand) -> set[str]:
    """The cases under which a liable player pays for this winning hand."""
    tiles = hand.tiles
    fits = _purity(set(tiles)) | {
        # A complete hand has only one pair, so the other kinds are pungs.
        "dragons": all(tiles.count(tile) >= 2 for tile in DRAGONS),
        "winds": all(tiles.count(tile) >= 2 for tile in WINDS),
        "fresh_tile": True,
    }
    return {case for case, holds in fits.items() if holds}


def _purity(kinds: set[str]) -> dict[str, bool]:
    families = {case: kinds.issubset(family) for case, family in FAMILIES.items()}
    return families | {"one_suit": flush(kinds) == "full"}
