"""How a game explains itself to a person."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple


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
    basics: Mapping[str, str] = field(default_factory=dict)  # by `Rules.basic_points`, in order
    basic_unit: str = "basic points"
    losers_score: bool = False
    minimum: float = 0  # that a win must be worth, in `unit`
    beside_minimum: tuple[str, ...] = ()  # the patterns that do not count towards it
    too_little: str = "is worth {worth:g} of the {minimum:g} {unit} needed"
    endings: Mapping[str, str] = field(default_factory=dict)  # why a hand ended with no winner

    def total(self, value: dict[str, Any]) -> float:
        """What a value comes to in `unit`."""
        return value["points" if self.unit == "points" else "doubles"]

    def towards_minimum(self, value: dict[str, Any]) -> float:
        counts = value["patterns"]
        return self.total(value) - sum(
            self.worth[x] * counts.get(x, 0) for x in self.beside_minimum
        )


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
    basics: tuple[Line, ...] = ()  # these add up to the value's `minipoints`
    basic_unit: str = ""
