"""A hand's account: what each hand was worth, and every payment down to each player's change."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mjenv.core import host_table, settlement
from mjenv.core.rules import Rules
from mjenv.core.table import EXHAUSTED, ILLEGAL_ACTION, SETTLED, HostTable
from mjenv.core.words import Line, Sheet

_ENDINGS = {"exhaustive_draw": "The wall ran out, and nobody won."}


class Payment(NamedTuple):
    title: str
    meaning: str
    changes: list[int]  # by seat


class Account(NamedTuple):
    """The payments add up to `changes`. The rest is empty until the hand is over."""

    payments: list[Payment]
    changes: list[int]  # by seat: since before the deal
    sheets: dict[int, Sheet]  # by seat, the winners first
    ura_indicators: list[int]
    ready: list[int] | None  # the seats in tenpai, if the wall ran out
    ending: str = ""  # why nobody won


class Bookkeeper:
    """Follows one hand from its deal. `rules` are those for one hand, and `names` are by seat."""

    def __init__(
        self, rules: Rules, dealt: HostTable, scores: Sequence[int], names: Sequence[str]
    ) -> None:
        """`scores` are those before any payout for the tiles dealt."""
        self._rules, self._names, self._first_scores = rules, names, np.array(scores)
        self._before = self._table = dealt
        self._payments: list[Payment] = []
        self._note_payout(None, np.subtract(dealt.match.scores, scores))

    @property
    def table(self) -> HostTable:
        """The latest table. Once settled, it keeps this hand's counters and not the next's."""
        is_over = self._table.phase == SETTLED
        return (
            settlement.as_played(self._rules, self._before, self._table) if is_over else self._table
        )

    def step(self, after: HostTable) -> None:
        rules, before = self._rules, self._table
        self._before, self._table = before, after
        changes = np.subtract(after.match.scores, before.match.scores)
        if after.ending == ILLEGAL_ACTION:
            return self._note("Penalty", "An illegal action ended the game.", changes)
        if after.phase == SETTLED:
            changes = changes - after.match.result.payments
        if (staked := -changes.sum()) > 0:
            deposit = -staked * (np.arange(len(changes)) == before.turn)
            name = self._names[int(before.turn)]
            title = f"Deposit for {rules.traits.tenpai_declaration}: {name}"
            self._note(title, "It lies on the table until somebody wins.", deposit)
            changes = changes - deposit
        self._note_payout(before, changes)
        if after.phase == SETTLED:
            for reason, winner, paid in settlement.transfers(rules, before, after):
                self._note_transfer(reason, winner, paid)
        return None

    def account(self) -> Account:
        rules, table = self._rules, self.table
        changes = (table.match.scores - self._first_scores).tolist()
        if table.phase != SETTLED or table.ending == ILLEGAL_ACTION:
            return Account([*self._payments], changes, {}, [], None)
        seats, points = range(table.num_seats), table.match.result.values.points
        all_score = rules.words.losers_score and table.winners.any()
        scored = [x for x in seats if all_score or table.winners[x] or points[x]]
        sheets = {x: self._sheet(x) for x in sorted(scored, key=lambda x: not table.winners[x])}
        shown, indicators, ura = host_table.public(rules, table), rules.traits.indicators, []
        if indicators and indicators.has_ura and (shown.declared & table.winners).any():
            ura = table.wall[shown.face_up - 1].tolist()
        ready = (
            np.flatnonzero(rules.in_tenpai(table)).tolist() if table.ending == EXHAUSTED else None
        )
        ending = (_ENDINGS | dict(rules.words.endings)).get(rules.endings[table.ending], "")
        return Account([*self._payments], changes, sheets, ura, ready, ending)

    def _sheet(self, seat: int) -> Sheet:
        rules, table, words = self._rules, self.table, self._rules.words
        value = host_table.value_of(rules, table, seat)
        sheet = rules.sheet(table, seat, value)
        if not words.basics or sheet.unit != words.unit:  # A limit hand has a unit of its own.
            return sheet
        found = settlement.basic_points(rules, table, np.int32(seat))
        lines = (Line(name, int(found[name]), meaning) for name, meaning in words.basics.items())
        basics = tuple(line for line in lines if line.amount)
        return sheet._replace(basics=basics, basic_unit=words.basic_unit)

    def _note(self, title: str, meaning: str, changes: np.ndarray) -> None:
        if changes.any():
            self._payments.append(Payment(title, meaning, changes.tolist()))

    def _note_payout(self, before: HostTable | None, changes: np.ndarray) -> None:
        if changes.any():
            reasons = self._rules.payout_reasons(before, self._table)
            meaning = "; ".join(f"{self._names[seat]}, for {reason}" for seat, reason in reasons)
            title = "Paid at the deal" if before is None else "Paid at once"
            self._note(title, meaning and f"To {meaning}.", changes)

    def _note_transfer(self, reason: str, winner: int | None, changes: np.ndarray) -> None:
        meaning = self._rules.words.payments.get(reason, "")
        title = reason.capitalize()
        if reason in self._rules.situation:
            title += f" \N{MULTIPLICATION SIGN}{getattr(self._before.ledger, reason)}"
        if winner is not None and self._table.winners.sum() != 1:
            title += f": {self._names[winner]}"
        self._note(title, meaning.replace("{payer}", self._names[int(changes.argmin())]), changes)


def with_leftovers(account: Account, shares: Sequence[int]) -> Account:
    """Adds the deposits that the end of a match gave out, if there were any."""
    if not any(shares):
        return account
    meaning = "The match ended with deposits on the table, which go to whoever came first."
    payments = [*account.payments, Payment("Deposits left over", meaning, list(shares))]
    return account._replace(payments=payments, changes=np.add(account.changes, shares).tolist())
