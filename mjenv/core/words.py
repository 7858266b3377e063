"""How a game explains itself to a person."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(frozen=True, kw_only=True)
class Words:
    """A variant's texts, and the figures that go with them. Only pictures and pages read these."""

    goal: tuple[str, ...] = ()  # how to win, in a few lines
    unit: str = "points"  # of the patterns. With any other, they add up to `Value.doubles`
    worth: Mapping[str, float] = field(default_factory=dict)  # of one occurrence of each pattern
    limits: tuple[str, ...] = ()  # the patterns that are worth the limit by themselves
    limit: float | None = None  # at which the patterns' sum is cut
    meanings: Mapping[str, str] = field(default_factory=dict)  # by pattern
    conversion: str = ""  # from that sum to points, with {points}, {doubles} and {minipoints}
    payments: Mapping[str, str] = field(default_factory=dict)  # by `Rules.itemise`; has {payer}


class Line(NamedTuple):
    title: str
    amount: float | None  # None for a limit hand, or where the variant does not say
    meaning: str = ""


class Sheet(NamedTuple):
    """What one hand is worth. The lines' amounts add up to `total`."""

    lines: list[Line]
    total: float
    unit: str
    conclusion: str = ""
