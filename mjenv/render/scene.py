"""What a picture or a text shows of one table, with what is hidden from its viewer left out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mjenv.core import host_table
from mjenv.core.flow import Flow
from mjenv.core.host_table import Discard, Meld
from mjenv.core.rules import Rules
from mjenv.core.table import (
    CLAIMED_WIN,
    CLAIMS,
    FROM_BONUS,
    FROM_DISCARD,
    ILLEGAL_ACTION,
    SELF_DRAW,
    SETTLED,
    HostTable,
)
from mjenv.tiles.kinds import NO_TILE

WINDS = ("East", "South", "West", "North")


@dataclass(frozen=True)
class Side:
    """One seat. A tile that is face down is `NO_TILE`."""

    name: str
    wind: str  # empty in a game that has none
    points: int
    is_dealer: bool
    is_active: bool  # it is this seat's turn, or it has won
    notes: list[str]
    hand: list[int]  # without the drawn tile
    drawn: int | None  # or the tile that was won on
    melds: list[Meld]
    set_aside: list[int]
    river: list[Discard]

    def face_down(self, flow: Flow) -> "Side":
        drawn, unknown = None if self.drawn is None else NO_TILE, Meld([NO_TILE] * 4, None, [])
        is_shown = not flow.hides_concealed_kongs
        melds = [meld if meld.claimed or is_shown else unknown for meld in self.melds]
        return replace(self, hand=[NO_TILE] * len(self.hand), drawn=drawn, melds=melds)


@dataclass(frozen=True)
class Scene:
    sides: list[Side]  # by seat
    title: str
    notes: list[str]
    face_up: list[int]
    face_up_label: str
    latest: int  # the number of the discard to point out, or 0
    status: str
    details: list[str]  # of the latest result


def scene_of(
    rules: Rules, table: HostTable, viewer: int | None = None, names: Sequence[str] | None = None
) -> Scene:
    """Gathers what `viewer` may see. With no viewer, or once the hand is over, all hands show."""
    flow, match, shown = rules.flow, table.match, host_table.public(rules, table)
    traits = rules.traits
    names = names or [f"Player {player}" for player in rules.players(table)]
    is_over, thrown = table.phase == SETTLED, host_table.discards(table)
    walls = flow.tiles_left_by_seat(table).tolist() if flow.private_walls else []

    def side(seat: int) -> Side:
        hand, drawn = host_table.concealed_tiles(table, seat), None
        if seat == table.turn and table.drawn in hand:
            drawn = hand.pop(hand.index(int(table.drawn)))
        elif table.winners[seat] and table.ending == CLAIMED_WIN and table.offer != NO_TILE:
            drawn = int(table.offer)
        return Side(
            name=names[seat],
            wind=WINDS[(seat - match.dealer) % flow.seats] if traits.has_winds else "",
            points=int(match.scores[seat]),
            is_dealer=bool(seat == match.dealer),
            is_active=bool(table.winners[seat] if is_over else seat == table.turn),
            notes=_notes(rules, shown, seat) + [f"wall {left}" for left in walls[seat : seat + 1]],
            hand=hand,
            drawn=drawn,
            melds=host_table.melds_of(table, seat, thrown),
            set_aside=host_table.set_aside(rules, table, seat),
            river=[discard for discard in thrown if discard.seat == seat],
        )

    lap, number = divmod(int(match.dealer_rotations), flow.seats)
    title = (
        f"{WINDS[lap % 4]} {number + 1}"
        if flow.allows_melds
        else f"Hand {match.dealer_rotations + 1}"
    )
    is_fresh = match.result.hands and not table.num_discards
    status, details = _result(rules, table, names) if is_over or is_fresh else ("", [])
    if not is_over:
        details = [f"Last hand: {status}", *details] if is_fresh else []
        status = _progress(table, viewer, names)
    is_pointed_out = table.offer_from == FROM_DISCARD and table.ending != SELF_DRAW
    return Scene(
        sides=[
            side(seat) if is_over or viewer in (None, seat) else side(seat).face_down(flow)
            for seat in range(flow.seats)
        ],
        title=title,
        notes=[
            f"{_counted(int(flow.tiles_left(table)), 'tile')} left",
            *_notes(rules, shown, None),
        ],
        face_up=table.wall[shown.face_up].tolist(),
        face_up_label=traits.indicators.label if traits.indicators else "",
        latest=int(table.num_discards) if is_pointed_out else 0,
        status=status,
        details=details,
    )


def _counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def _notes(rules: Rules, shown: host_table.Public, seat: int | None) -> list[str]:
    """The counters of one seat, or those of the table."""
    has_declared = seat is not None and shown.declared[seat]
    notes = [rules.traits.tenpai_declaration or "tenpai"] if has_declared else []
    for name, counts in shown.situation.items():
        if counts.ndim == (seat is not None) and (
            count := counts if seat is None else counts[seat]
        ):
            notes.append(f"{name.split('_')[-1]} {count}")
    return notes


def _progress(table: HostTable, viewer: int | None, names: Sequence[str]) -> str:
    turn = int(table.turn)
    if table.phase != CLAIMS:
        return f"{names[turn]} to play"
    if table.offer_from == FROM_BONUS:
        return f"{names[turn]} may win with flowers"
    # Being asked tells something of a hand, so only its owner learns of it.
    order = [(turn + places) % len(names) for places in range(len(names))]
    asked = next((seat for seat in order if table.claims[seat]), turn)
    tile = f"the tile from {names[turn]}"
    return f"{names[asked] if viewer in (None, asked) else 'Others'} may claim {tile}"


def _result(rules: Rules, table: HostTable, names: Sequence[str]) -> tuple[str, list[str]]:
    result = table.match.result
    if table.ending == ILLEGAL_ACTION:
        return "Ended by an illegal action", []
    winners = [seat for seat, has_won in enumerate(result.winners) if has_won]
    status = rules.endings[result.ending].replace("_", " ").capitalize()
    if winners:
        how = (
            f"on a tile from {names[int(result.turn)]}"
            if result.ending == CLAIMED_WIN
            else "by self-draw"
        )
        status = f"{' and '.join(names[seat] for seat in winners)} won {how}"
    scored = winners + [
        s for s, points in enumerate(result.values.points) if points and s not in winners
    ]
    details = [_describe_value(rules, table, seat) for seat in scored]
    if len(scored) > 1:
        details = [f"{names[seat]}: {text}" for seat, text in zip(scored, details, strict=True)]
    paid = [f"{names[seat]} {change:+,}" for seat, change in enumerate(result.payments) if change]
    return status, details + ([", ".join(paid)] if paid else [])


def _describe_value(rules: Rules, table: HostTable, seat: int) -> str:
    value = host_table.value_of(rules, table, seat)
    sheet = rules.sheet(table, seat, value)
    figures = [
        f"{value[name]} {unit.removesuffix('s') if value[name] == 1 else unit}"
        for name, unit in rules.traits.units.items()
        if value[name]
    ]
    if sheet.unit not in (*rules.traits.units.values(), "points"):  # A limit hand has its own.
        figures = [f"{sheet.total:g} {sheet.unit}"]
    patterns = [
        line.title + ("" if line.amount is None else f" ({line.amount:g})")
        for line in sheet.lines[: len(value["patterns"])]
    ]
    worth = ", ".join([*figures, _counted(value["points"], "point")])
    return f"{worth}: {', '.join(patterns)}" if patterns else worth
