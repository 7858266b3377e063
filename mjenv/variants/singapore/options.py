"""The house rules of Singapore-style mahjong."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from mjenv._util.validation import require
from mjenv.hand.shapes import Shapes


@dataclass(frozen=True, kw_only=True)
class SingaporeOptions:
    """docs/games/singapore.md explains each. None stands for the default of the way of scoring."""

    scoring: Literal["modern", "classical"] = "modern"
    min_doubles: Literal[0, 1, 2] | None = None
    limit: int = 5
    pinghu_flowerless: float = 4
    pinghu_wait: Literal["chow", "any"] = "chow"
    concealed: bool = True
    humanly: bool = True
    all_green: Literal[4, "off", "limit"] = 4
    flush_combo_bonus: Literal[0, 2] = 0
    seven_pairs: bool = False
    early_honour_win: bool = False

    payment: Literal["discarder_double", "shooter"] = "discarder_double"
    paid_as_self_draw: Literal["thirteen_wonders", "all_limit_hands", "none"] = "thirteen_wonders"
    instant_payouts: bool | None = None
    bao: bool | None = None

    missed_discard: bool = True
    final_discard: bool = False
    dealer_on_draw: Literal["pass_if_payout", "stay", "pass"] = "pass_if_payout"

    def check(self) -> None:
        require(3 <= self.limit <= 10, f"limit must be 3 to 10, not {self.limit}")
        require(
            self.pinghu_flowerless in (4, 3.5, 3, 1), "pinghu_flowerless must be 4, 3.5, 3 or 1"
        )

    @property
    def is_modern(self) -> bool:
        return self.scoring == "modern"

    @property
    def least_doubles(self) -> int:
        return int(self.is_modern) if self.min_doubles is None else self.min_doubles

    @property
    def pays_instantly(self) -> bool:
        return self.is_modern if self.instant_payouts is None else self.instant_payouts

    @property
    def has_bao(self) -> bool:
        return self.is_modern if self.bao is None else self.bao

    @property
    def shooter_pays(self) -> bool:
        return self.is_modern and self.payment == "shooter"

    @cached_property
    def shapes(self) -> Shapes:
        return Shapes(seven_pairs="any" if self.seven_pairs else "none")
