"""What a variant is written with. docs/new-variant.md says which of their members are kept."""

from mjenv.core.flow import Flow
from mjenv.core.table import CLAIMED_WIN, SELF_DRAW, Table, Value, with_scores
from mjenv.core.win import Win
from mjenv.hand.patterns import Patterns
from mjenv.hand.readings import DRAGONS, HONOURS, TERMINALS, WINDS, Reading, best_reading
from mjenv.hand.shapes import Shapes
from mjenv.tiles.kinds import STANDARD
from mjenv.variants.common.fixed_deals import FixedDealRules

__all__ = [
    "CLAIMED_WIN",
    "DRAGONS",
    "HONOURS",
    "SELF_DRAW",
    "STANDARD",
    "TERMINALS",
    "WINDS",
    "FixedDealRules",
    "Flow",
    "Patterns",
    "Reading",
    "Shapes",
    "Table",
    "Value",
    "Win",
    "best_reading",
    "with_scores",
]
