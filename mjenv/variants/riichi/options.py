"""The options of riichi and sanma. Defaults are Tenhou's ranked four-player rules."""

from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, Literal

from mjenv._util.validation import require

MAX_POINTS = 10_000_000
MAX_BONUS = 1_000_000  # of uma and of oka, in thousands of points; their sum still fits 32 bits


@dataclass(frozen=True, kw_only=True)
class RiichiOptions:
    """docs/games/riichi.md explains each."""

    seats: ClassVar[int] = 4

    red_fives: bool = True
    open_tanyao: bool = True
    kiriage: bool = False
    counted_yakuman: bool = True
    double_yakuman: bool = False
    stacked_yakuman: bool = True
    heavenly_wait: Literal["drawn", "best"] = "drawn"
    renhou: bool = False
    double_wind_fu: Literal[2, 4] = 4

    kong_dora: Literal["at_once", "delayed", "until_next_kong"] = "delayed"
    riichi_kong: Literal["same_waits", "strict"] = "same_waits"
    riichi_needs_points: bool = True
    riichi_min_tiles: int = 4
    kokushi_robs_concealed_kong: bool = False
    fifth_copy: Literal["hand", "melds"] = "hand"

    abort_nine_terminals: bool = True
    abort_four_winds: bool = True
    abort_four_kongs: bool = True
    abort_all_riichi: bool = True
    abort_triple_ron: bool = True
    nagashi_mangan: bool = True
    noten_points: int = 3000

    several_winners: bool = True
    honba_points: int = 300
    honba_to: Literal["nearest", "each"] = "nearest"
    deposits_to: Literal["nearest", "owners"] = "nearest"
    pao_four_kongs: bool = False
    pao_covers: Literal["hand", "yakuman"] = "hand"
    pao_honba: Literal["liable", "discarder"] = "liable"

    rounds: Literal[1, 2] = 2
    bust: bool = True
    dealer_stop: Literal["never", "win", "win_or_ready"] = "win_or_ready"
    extension_rounds: int = 1
    target_points: int = 30000
    leftover_deposits: Literal["first", "lost", "split", "split_rounded_down"] = "first"

    starting_points: int = 25000
    return_points: int = 30000
    uma: tuple[float, ...] = (20, 10, -10, -20)
    sliding_uma: tuple[tuple[float, ...], ...] = ()  # replaces `uma`: a row for 1, 2, ... afloat
    oka: float | None = None  # None: what the gap between return and start pools
    ties: Literal["seat", "share"] = "seat"
    round_results: bool = False

    @property
    def oka_points(self) -> int:
        pooled = self.seats * (self.return_points - self.starting_points)
        return pooled if self.oka is None else round(1000 * self.oka)

    def check(self) -> None:
        seats = self.seats
        for name in ("noten", "honba", "target", "starting", "return"):
            points = getattr(self, f"{name}_points")
            require(0 <= points <= MAX_POINTS, f"{name}_points must be 0 to {MAX_POINTS:,}")
        shares = 6 if seats == 4 else 2
        require(self.noten_points % shares == 0, f"noten_points must be a multiple of {shares}")
        require(self.honba_points % (seats - 1) == 0, f"honba_points must divide by {seats - 1}")
        require(0 <= self.riichi_min_tiles <= 70, "riichi_min_tiles must be 0 to 70")
        require(0 <= self.extension_rounds <= 4, "extension_rounds must be 0 to 4")
        rows = len(self.sliding_uma)
        require(rows in (0, seats - 1), f"sliding_uma needs {seats - 1} rows, not {rows}")
        for uma in (self.uma, *self.sliding_uma):
            require(len(uma) == seats, f"an uma needs {seats} places, but {uma} has {len(uma)}")
            require(max(map(abs, uma)) <= MAX_BONUS, f"an uma is at most {MAX_BONUS:,} a place")
            is_ordered = all(higher >= lower for higher, lower in pairwise(uma))
            require(is_ordered, f"the uma {uma} gives a lower place more than a higher one")
        is_plain = self.ties == "seat" and self.oka is None
        require(is_plain or not self.round_results, "round_results needs ties='seat' and oka=None")
        require(0 <= (self.oka or 0) <= MAX_BONUS, f"oka must be 0 to {MAX_BONUS:,}")
