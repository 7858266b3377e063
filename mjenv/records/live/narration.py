"""What happened at a table, as events."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from mjenv.core import settlement
from mjenv.core.actions import CHOWS, NO_ACTION
from mjenv.core.host_table import Public, concealed_tiles, public, set_aside, value_of
from mjenv.core.rules import Rules
from mjenv.core.table import (
    CLAIMED_WIN,
    CLAIMS,
    FROM_BONUS,
    ILLEGAL_ACTION,
    SELF_DRAW,
    SETTLED,
    TURN,
    HostTable,
)
from mjenv.hand import packed
from mjenv.records import events
from mjenv.records.events import Event
from mjenv.tiles.kinds import FIRST_BONUS, NO_TILE, RED


def _names(rules: Rules, tiles: Any) -> list[str]:
    return [events.tile_name(rules.flow.tiles, tile) for tile in tiles]


def move(rules: Rules, table: HostTable, seat: int, action: int) -> Event:
    """The event of a legal action, which is also how a bot asks for it."""
    name, hand = rules.flow.actions.names[action], concealed_tiles(table, seat)
    offer, drawn = int(table.offer), int(table.drawn)

    def event(kind: str, tile: int = NO_TILE, used: list[int] | None = None, **more: Any) -> Event:
        fields: Event = {"type": kind, "actor": seat}
        fields |= {"target": int(table.turn)} if kind in ("hora", *events.CLAIMS) else {}
        fields |= {"pai": _names(rules, [tile])[0]} if tile != NO_TILE else {}
        return fields | ({"consumed": _names(rules, used)} if used else {}) | more

    def copies(kind: int, reds_first: bool) -> list[int]:
        return sorted((tile for tile in hand if tile % RED == kind), reverse=reds_first)

    if name == "discard drawn":
        return event("dahai", drawn, tsumogiri=True)
    if name.startswith("discard"):
        alike = copies(rules.flow.tiles.kinds.index(name.split()[1][:2]), name.endswith("r"))
        is_drawn = alike[0] == drawn and not rules.flow.tells_drawn_tile
        return event("dahai", alike[0], tsumogiri=is_drawn)
    if name.startswith("kong"):
        kind = rules.flow.tiles.kinds.index(name.split()[1])
        if len(alike := copies(kind, True)) == 4:
            is_secret = {"face_down": True} if rules.flow.hides_concealed_kongs else {}
            return event("ankan", used=alike) | is_secret
        has_red = kind in packed.to_kinds(table.melds.reds[seat])
        return event("kakan", alike[0], [kind + RED * has_red, kind, kind])
    uses_red, name = name.endswith(" red"), name.removesuffix(" red")
    if name in CHOWS:
        run = (offer % RED - CHOWS.index(name) + step for step in range(3))
        return event(
            "chi", offer, [copies(kind, uses_red)[0] for kind in run if kind != offer % RED]
        )
    if name in ("pung", "claim kong"):
        alike = copies(offer % RED, uses_red)
        return (
            event("pon", offer, alike[:2]) if name == "pung" else event("daiminkan", offer, alike)
        )
    named = {
        "pass": {"type": "none"},
        "win": event("hora", offer if table.phase == CLAIMS else drawn),
        "riichi": event("reach"),
        "extract": event("kita", rules.flow.extractable_kind or NO_TILE),
        "nine terminals": event("ryukyoku", reason=events.REASONS["nine_terminals"]),
    }
    return named.get(name, event("declare", action=name))


def deal(rules: Rules, table: HostTable, scores: np.ndarray) -> Iterator[Event]:
    """Yields the events of a deal. `scores` are those before any payout for the tiles dealt."""
    seats, dealer, passes = (
        table.num_seats,
        int(table.match.dealer),
        int(table.match.dealer_rotations),
    )
    hands, drawn = [concealed_tiles(table, seat) for seat in range(seats)], int(table.drawn)
    if has_drawn := drawn in hands[dealer]:
        hands[dealer].remove(drawn)
    start: Event = {"type": "start_kyoku", "bakaze": events.WINDS[passes // seats % 4]}
    start |= {"kyoku": passes % seats + 1, "oya": dealer, "passes": passes}
    start["hands_played"] = int(table.match.hand_number)
    for name in rules.situation:
        start[events.FIELD_NAMES.get(name, name)] = getattr(table.ledger, name).tolist()
    for name in _names(rules, table.wall[public(rules, table).face_up]):
        start["dora_marker"] = name
    tiles = {"tehais": [_names(rules, hand) for hand in hands], "wall": _names(rules, table.wall)}
    yield start | {"scores": scores.tolist()} | tiles
    for seat in range(seats):
        for name in _names(rules, set_aside(rules, table, seat)):
            yield {"type": "bonus", "actor": seat, "pai": name}
    if (changes := table.match.scores - scores).any():
        yield {"type": "payout", "deltas": changes.tolist()}
    if has_drawn:
        yield {"type": "tsumo", "actor": dealer, "pai": _names(rules, [drawn])[0]}


class Narrator:
    """Follows one hand from its deal."""

    def __init__(self, rules: Rules, table: HostTable) -> None:
        self._rules, self._table, self._public = rules, table, public(rules, table)
        self._answers: list[Event] = []  # to the offer, and not yet acted on

    def step(self, seat: int, action: int, after: HostTable, now: Public) -> list[Event]:
        rules, before, was = self._rules, self._table, self._public
        self._table, self._public = after, now
        told = list(self._tell(seat, action, before, after, was, now))
        is_open = after.phase == CLAIMS
        if self._answers and not is_open:
            told[0]["overruled"], self._answers = self._answers, []
        if after.phase == SETTLED and after.ending != ILLEGAL_ACTION:
            changes = np.asarray(after.match.result.payments)
        else:
            changes = np.zeros(rules.flow.seats, int)
        changes = np.subtract(after.match.scores, before.match.scores) - changes
        changes[before.turn] += max(now.stakes - was.stakes, 0)
        if changes.any() and after.ending != ILLEGAL_ACTION:
            results = [event for event in told if event["type"] in ("hora", "ryukyoku")]
            told.insert(len(told) - len(results), {"type": "payout", "deltas": changes.tolist()})
        return told

    def _tell(
        self, seat: int, action: int, before: HostTable, after: HostTable, was: Public, now: Public
    ) -> Iterator[Event]:
        rules = self._rules
        if after.ending == ILLEGAL_ACTION:
            forfeit = {"type": "ryukyoku", "reason": "illegal_action", "actor": seat}
            is_known = 0 <= action < len(rules.flow.actions.names)
            forfeit["action"] = action if is_known else len(rules.flow.actions.names)
            if rules.flow.penalty:
                forfeit["deltas"] = (after.match.scores - before.match.scores).tolist()
            yield forfeit | ({"target": int(before.turn)} if before.phase == CLAIMS else {})
            return
        turned = _names(rules, after.wall[now.face_up[len(was.face_up) :]])
        indicators = iter({"type": "dora", "dora_marker": name} for name in turned)
        made = (
            move(rules, before, seat, action)
            if before.phase in (TURN, CLAIMS)
            else {"type": "none"}
        )
        if before.phase == CLAIMS and made["type"] != "none":
            self._answers.append(made)
        if before.phase == TURN and made["type"] in events.MOVES:
            if made["type"] == "dahai" or after.phase == CLAIMS:  # Bots answer the last event.
                yield from indicators
            yield made
        if now.stakes > was.stakes:
            yield {"type": "reach_accepted", "actor": int(before.turn)}
        if before.phase == CLAIMS and after.claim != NO_ACTION and _has_melded(before, after):
            yield self._carried_out(int(after.claimant))
        yield from indicators
        yield from _draws(rules, before, after)
        if after.phase == SETTLED:
            yield from self._result(before, after, now, declared=made["type"] == "hora")

    def _carried_out(self, seat: int) -> Event:
        answer = next(answer for answer in self._answers if answer["actor"] == seat)
        self._answers.remove(answer)
        return answer

    def _result(
        self, before: HostTable, table: HostTable, seen: Public, declared: bool
    ) -> Iterator[Event]:
        rules, payments, source = self._rules, table.match.result.payments, int(table.turn)
        if table.ending not in (SELF_DRAW, CLAIMED_WIN):
            ending = rules.endings[table.ending]
            reason = {"reason": events.REASONS.get(ending, ending), "deltas": payments.tolist()}
            yield (
                {"type": "ryukyoku"}
                | ({"actor": source} if ending == "nine_terminals" else {})
                | reason
            )
            return
        seats = np.arange(table.num_seats)
        winners = [seat for seat in np.roll(seats, -source).tolist() if table.winners[seat]]
        parts = settlement.transfers(rules, before, table) if winners[1:] else []
        shares = [
            sum((x.changes for x in parts if x.winner == seat), 0 * seats) for seat in winners[1:]
        ]
        tile = table.drawn if table.ending == SELF_DRAW else table.offer
        for seat, deltas in zip(winners, [payments - sum(shares), *shares], strict=True):
            win: Event = {"type": "hora", "actor": seat, "target": source}
            win |= {"pai": _names(rules, [tile])[0]} if tile != NO_TILE else {}
            if any(answer["actor"] == seat for answer in self._answers):
                self._carried_out(seat)
            elif not (declared and seat == source):
                win["automatic"] = True
            if rules.traits.indicators and rules.traits.indicators.has_ura:
                under = _names(rules, table.wall[seen.face_up - 1])
                win["ura_markers"] = under if seen.declared[seat] else []
            yield win | {"deltas": deltas.tolist()} | value_of(rules, table, seat)


def _has_melded(before: HostTable, after: HostTable) -> bool:
    was, now = before.melds, after.melds
    return bool((was.chows != now.chows).any() or (was.alike != now.alike).any())


def _draws(rules: Rules, before: HostTable, after: HostTable) -> Iterator[Event]:
    front, back = after.wall[rules.flow.dealt :], after.wall[::-1]
    ends = [*front[before.draws : after.draws]], [*back[before.replacements : after.replacements]]
    tiles = ends[1] + ends[0] if rules.flow.bonus_from_front else ends[0] + ends[1]
    if rules.flow.private_walls:
        tiles = [after.drawn] * len(tiles)
    taken = [(int(after.turn), tile) for tile in tiles]
    if before.phase == CLAIMS and before.offer_from == FROM_BONUS:  # The deal may have gone on.
        taken = [
            (seat, x) for seat in range(after.num_seats) for x in _gains(rules, before, after, seat)
        ]
    for seat, tile in taken:
        drawn = {"actor": seat, "pai": _names(rules, [tile])[0]}
        yield {"type": "tsumo"} | drawn
        if FIRST_BONUS <= tile < NO_TILE:
            yield {"type": "bonus"} | drawn


def _gains(rules: Rules, before: HostTable, after: HostTable, seat: int) -> Iterator[int]:
    was, now = (
        Counter(set_aside(rules, x, seat) + concealed_tiles(x, seat)) for x in (before, after)
    )
    return (now - was).elements()
