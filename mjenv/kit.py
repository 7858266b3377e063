"""What a variant is written with. docs/change-rules/new-variant.md lists the public members."""

from mjenv._arrays import row
from mjenv._ops import rarely
from mjenv.core.actions import LegalMoves, Move
from mjenv.core.flow import Flow
from mjenv.core.host_table import discards
from mjenv.core.table import (
    CLAIMED_WIN,
    FROM_BONUS,
    FROM_DISCARD,
    NOBODY,
    SELF_DRAW,
    Source,
    Table,
    Value,
    with_ledger,
    with_scores,
)
from mjenv.core.traits import Aim, Flag, Minimum, Traits
from mjenv.core.win import Win, lying_open
from mjenv.core.words import Words
from mjenv.hand import packed
from mjenv.hand.melds import Melds
from mjenv.hand.patterns import Patterns
from mjenv.hand.readings import (
    DRAGONS,
    GREENS,
    HONOURS,
    SUITS,
    TERMINALS,
    WINDS,
    Kinds,
    Reading,
    best_reading,
)
from mjenv.hand.shapes import Shapes
from mjenv.tiles.bonus_tiles import WITH_FLOWERS
from mjenv.tiles.kinds import NO_TILE, STANDARD
from mjenv.variants.common import basic_points, flowers, liability, losing_hands, planes
from mjenv.variants.common.chinese_fan import CHINESE_FAN
from mjenv.variants.common.fixed_deals import FixedDealRules
from mjenv.variants.common.four_sets import SingleHandRules, has_discarded, has_melds, orphans_first
from mjenv.variants.common.meanings import FOUR_SETS, MEANINGS

__all__ = [
    "CHINESE_FAN",
    "CLAIMED_WIN",
    "DRAGONS",
    "FOUR_SETS",
    "FROM_BONUS",
    "FROM_DISCARD",
    "GREENS",
    "HONOURS",
    "MEANINGS",
    "NOBODY",
    "NO_TILE",
    "SELF_DRAW",
    "STANDARD",
    "SUITS",
    "TERMINALS",
    "WINDS",
    "WITH_FLOWERS",
    "Aim",
    "FixedDealRules",
    "Flag",
    "Flow",
    "Kinds",
    "LegalMoves",
    "Melds",
    "Minimum",
    "Move",
    "Patterns",
    "Reading",
    "Shapes",
    "SingleHandRules",
    "Source",
    "Table",
    "Traits",
    "Value",
    "Win",
    "Words",
    "basic_points",
    "best_reading",
    "discards",
    "flowers",
    "has_discarded",
    "has_melds",
    "liability",
    "losing_hands",
    "lying_open",
    "orphans_first",
    "packed",
    "planes",
    "rarely",
    "row",
    "with_ledger",
    "with_scores",
]
