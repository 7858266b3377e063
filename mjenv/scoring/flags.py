"""Refuses a typed hand whose circumstances cannot go with each other or with its tiles."""

from collections.abc import Mapping
from typing import NamedTuple

from mjenv._util.validation import InputError, require
from mjenv.core.traits import Flag
from mjenv.hand.melds import CONCEALED_KONG, PUNG


class Facts(NamedTuple):
    """What the flags of a typed hand must agree with."""

    self_draw: bool
    is_dealer: bool
    melds: list[int]  # each one's digit in `Melds.alike`, which is 0 for a chow
    extracted: int
    has_bonus: bool
    copies_held: int  # of the winning tile, in the concealed hand
    copies_shown: int  # in the hand's melds, among its extracted tiles, or turned up


def check(known: Mapping[str, Flag], names: set[str], facts: Facts) -> None:
    for name in sorted(names):
        flag = known[name]
        for is_met, lack in _conditions(flag, names, facts):
            require(is_met, f"{name} needs {lack}")
        for other in sorted(names.intersection(flag.excludes)):
            raise InputError(f"{name} cannot go with {other}")


def _conditions(flag: Flag, names: set[str], facts: Facts) -> list[tuple[bool, str]]:
    """Tells whether each of a flag's needs is met, and words it."""
    kongs = sum(digit > PUNG for digit in facts.melds) + facts.extracted
    causes = {}
    if flag.after_kongs:
        causes["a kong" if flag.after_kongs == 1 else f"{flag.after_kongs} kongs"] = (
            kongs >= flag.after_kongs
        )
    if flag.after_bonus:
        causes["a bonus tile"] = facts.has_bonus
    is_closed, is_bare = set(facts.melds) <= {CONCEALED_KONG}, not (facts.melds or facts.extracted)
    return [
        (
            flag.self_draw in (None, facts.self_draw),
            f"a {'self-drawn' if flag.self_draw else 'claimed'} winning tile",
        ),
        (not causes or any(causes.values()), " or ".join(causes)),
        (flag.melds != "concealed" or is_closed, "a closed hand"),
        (flag.melds != "none" or is_bare, "a hand with no meld"),
        (
            flag.dealer in (None, facts.is_dealer),
            f"a seat wind {'of' if flag.dealer else 'other than'} East",
        ),
        (
            flag.other_copies != "on_table" or not facts.copies_held,
            "the winning tile's three other copies on the table, but the hand holds one",
        ),
        (
            flag.other_copies != "in_kong" or not facts.copies_held + facts.copies_shown,
            "the winning tile's three other copies in that kong, but one is here",
        ),
        (not flag.needs or bool(names.intersection(flag.needs)), " or ".join(flag.needs)),
    ]
