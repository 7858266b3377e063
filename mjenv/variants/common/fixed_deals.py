"""Matches of a set number of deals, in which the dealer can stay."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

from jax import Array

from mjenv._util.validation import require
from mjenv.core.table import Table
from mjenv.core.traits import Traits
from mjenv.variants.common.four_sets import FourSetRules

_MOST_HANDS = 10_000


@dataclass(frozen=True, kw_only=True)
class FixedDealRules(FourSetRules):
    match_options: ClassVar[tuple[str, ...]] = ("rounds", "max_hands")

    rounds: Literal[1, 2, 4] = 4
    max_hands: int | None = None  # None: 16 for each round

    def __post_init__(self) -> None:
        super().__post_init__()
        is_misnamed = callable(getattr(self, "dealer_stays", None))  # It would be ignored.
        require(not is_misnamed, f"{self.id} must rename the method dealer_stays to keeps_deal")
        least = self.flow.seats * self.rounds
        is_sound = self.max_hands is None or least <= self.max_hands <= _MOST_HANDS
        require(is_sound, f"max_hands must be {least} to {_MOST_HANDS:,}, not {self.max_hands}")

    @cached_property
    def traits(self) -> Traits:
        return replace(super().traits, match_length=self.rounds * self.flow.seats)

    @property
    def hand_limit(self) -> int:
        return self.max_hands or 16 * self.rounds

    def derived_options(self) -> dict[str, Any]:
        return {"max_hands": self.hand_limit}

    def match_ends(self, table: Table, dealer_stays: Array) -> Array:
        match = table.match
        has_gone_round = match.dealer_rotations + ~dealer_stays >= table.num_seats * self.rounds
        return has_gone_round | (match.hand_number + 1 >= self.hand_limit)
