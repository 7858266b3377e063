"""The house rules of Chinese Classical mahjong."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class ClassicalOptions:
    """docs/games/chinese-classical.md explains each."""

    win_points: Literal[10, 20] = 10
    limit: int = 1000
    claimed_kong_concealed: bool = True
    flowers: bool = True
    own_flowers: Literal["both", "each"] = "both"
    dead_wall: Literal[16, 14] = 16
    original_call: bool = True
    bao: bool = True
    losers_settle: bool = True
    east_double: bool = True
