"""Sparrow mahjong as it is explained to a person."""

from mjenv.core.table import SELF_DRAW, HostTable
from mjenv.core.words import Line, Sheet, Words
from mjenv.variants.sparrow import scoring

_MEANINGS = {
    "run": "Three bamboo in a row.",
    "triplet": "Three alike.",
    "red": "One point for each red tile.",
    "dora": "One point for each tile of the kind that is turned up.",
    "tanyao": "Only tiles from 2 to 8.",
    "chanta": "A 1, a 9 or a dragon in both sets.",
    "all_green": "Only 2, 3, 4, 6, 8 and green dragons, and none of them red.",
    "chinyao": "Only ones, nines and dragons.",
    "super_red": "All six tiles are red.",
}


def words(automatic_wins: bool) -> Words:
    goal = (
        "You hold five tiles. On your turn, draw one and discard one. Win by making two sets, each"
        " three bamboo in a row or three alike, with your draw or with another's discard.",
        f"The hand must be worth {scoring.MINIMUM} points: 1 for a run, 2 for a triplet, 1 for each"
        " red tile, and 1 for each dora, which is the kind turned up in the middle. Only 2 to 8"
        " adds 1, and a 1, a 9 or a dragon in both sets adds 2.",
        "You cannot win on the discard of a kind that you have thrown yourself."
        + " A win is declared for you." * automatic_wins,
    )
    payments = {
        "win": "The discarder pays all. For a self-draw, everyone else pays an equal share.",
        "short of points": "Nobody pays more than they have, or than one hand can collect.",
    }
    return Words(
        goal=goal,
        worth=scoring.POINTS,
        meanings=_MEANINGS,
        payments=payments,
        minimum=scoring.MINIMUM,
    )


def with_additions(sheet: Sheet, table: HostTable, seat: int) -> Sheet:
    """Adds what a winner is paid beyond the hand's own points."""
    lines = [*sheet.lines]
    if seat == table.match.dealer:
        lines.append(Line("dealer's bonus", scoring.DEALER_BONUS, "A dealer who wins gets more."))
    due, others = sum(line.amount or 0 for line in lines), table.num_seats - 1
    if table.ending == SELF_DRAW and due % others:
        lines.append(Line("rounding", -due % others, f"The {others} equal shares are rounded up."))
    return sheet._replace(lines=lines, total=sum(line.amount or 0 for line in lines))
