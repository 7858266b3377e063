"""The house rules of Hong Kong Old Style mahjong."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from mjenv import kit


@dataclass(frozen=True, kw_only=True)
class HongKongOptions:
    """docs/games/hong-kong.md explains each."""

    min_faan: Literal[0, 1, 3] = 3
    limit: Literal[8, 10, 13] = 10
    flowers: bool = True
    concealed: Literal["without_flowers", "always"] = "without_flowers"
    flower_minimum: bool = True
    seven_pairs: bool = False

    spicy: Literal["half", "full"] = "half"
    payment: Literal["shooter", "discarder_double"] = "shooter"
    bao: bool = True
    multiple_winners: bool = False

    @property
    def counts_concealed(self) -> bool:
        return self.concealed == "always" or not self.flowers

    @cached_property
    def shapes(self) -> kit.Shapes:
        return kit.Shapes(seven_pairs="any" if self.seven_pairs else "none")
