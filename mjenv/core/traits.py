"""What a variant tells the parts outside the core: agents, pictures, records and `score`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple


class Flag(NamedTuple):
    """What a circumstance of a win implies, so that a typed hand can be checked."""

    self_draw: bool | None = None  # how the winning tile must have come; None for either way
    has_tile: bool = True  # False for a win that needs no winning tile, nor a complete hand
    after_kongs: int = 0  # the kongs that it needs, among which an extracted tile counts
    after_bonus: bool = False  # it needs a bonus tile; with `after_kongs`, either will do
    other_copies: Literal["anywhere", "on_table", "in_kong"] = "anywhere"  # of the winning tile
    dealer: bool | None = None  # whether the winner must be the dealer; None for anyone
    melds: Literal["any", "concealed", "none"] = "any"  # those that the hand may have
    needs: tuple[str, ...] = ()  # flags of which one must go with it
    excludes: tuple[str, ...] = ()  # flags that cannot


class Aim(NamedTuple):
    """A kind of hand for agents to steer towards. Those of one name must be listed together."""

    name: str
    worth: float = 0  # what it usually scores, towards a `Minimum`
    kinds: tuple[int, ...] = tuple(range(34))  # those that it may hold
    chows: tuple[int, ...] = ()  # the lowest kinds of different chows that it must hold
    knitted: tuple[int, ...] = ()  # nine single tiles that it must hold, in place of three sets
    shape: Literal["sets", "pungs", "pairs", "singles"] = "sets"


@dataclass(frozen=True, kw_only=True)
class Minimum:
    """What a hand must score to win, and the usual ways to it. Only agents read this."""

    points: float
    aims: tuple[Aim, ...]
    extras: Mapping[str, float]  # for a "valued_pung", a "scoring_bonus", "no_bonus" or "closed"
    luck: float  # the chance of gaining each point that is still lacking


@dataclass(frozen=True, kw_only=True)
class Indicators:
    """The tiles of the wall that are turned up to name a dora."""

    label: str  # what a picture calls them
    places: tuple[int, ...]  # in the wall, in the order in which they are turned up
    dora: tuple[int, ...]  # for each kind of indicator, the kind that it makes a dora
    planes: tuple[str, ...]  # those of the observation that show them
    has_ura: bool = False  # a winner who declared tenpai also turns up the tile under each


@dataclass(frozen=True, kw_only=True)
class Traits:
    """Facts about a game that play no part in its step."""

    encoding: Literal["four_sets", "two_sets"]  # the family of planes and actions that it shares
    match_planes: frozenset[str]  # those that a single hand always starts with the same values in
    match_length: int = 4  # how often the deal moves on in a whole match
    longest_match: int | None = None  # the most that it can, if that is more
    has_counters: bool = False  # a hand can leave stakes that change how the next is best played
    has_winds: bool = True  # seats and rounds are named after them
    indicators: Indicators | None = None
    tenpai_declaration: str | None = None  # the action that makes `Rules.known_tenpai` true
    declares_with_melds: bool = False  # an open hand may make that declaration

    flags: Mapping[str, Flag] = field(default_factory=dict)  # the circumstances that can score
    units: Mapping[str, str] = field(default_factory=dict)  # names for `doubles` and `minipoints`
    valued_winds: tuple[str, ...] = ()  # of "seat_wind" and "round_wind": those whose pung scores
    scoring_bonus: tuple[int, ...] = ()  # by seat wind: the bits of the bonus tiles that score
    flowerless_patterns: tuple[str, ...] = ()  # those that are worth more with no bonus tile
    open_simples_score: bool = False  # a hand of all simples scores even with claimed melds
    any_hand_wins: bool = False  # so `greedy` makes every call that brings it nearer
    minimum: Minimum | None = None  # for a game in which most complete hands may not win

    speaks_mjai: bool = False  # other programs play and record it, without stating the wall
    speaks_botzone: bool = False  # likewise
