"""What a variant supplies to the core."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import jax
import jax.numpy as jnp
from jax import Array

from mjenv._arrays import any_of, row, sum_of
from mjenv._util.validation import require
from mjenv.core import river
from mjenv.core.actions import LegalMoves, Move
from mjenv.core.flow import Flow
from mjenv.core.table import ENDINGS, HostTable, Match, Source, Table, Value
from mjenv.core.traits import Traits
from mjenv.core.win import Win
from mjenv.core.words import Line, Sheet, Words
from mjenv.hand import packed
from mjenv.hand.patterns import Patterns
from mjenv.tiles.kinds import kind_of


@dataclass(frozen=True, kw_only=True)
class Rules(ABC):
    """A variant: its options as fields, and pure functions of one table as methods.

    In a batch the core calls these on every table and keeps the results that apply, so they must
    tolerate any table. Heavy work belongs inside `rarely`.
    """

    id: ClassVar[str]
    version: ClassVar[str]
    earlier_versions: ClassVar[Mapping[str, Mapping[str, Any]]] = {}  # options that play as then
    patterns: ClassVar[Patterns]
    endings: ClassVar[tuple[str, ...]] = ENDINGS
    situation: ClassVar[tuple[str, ...]] = ()  # the ledger's fields that a hand starts from
    has_matches: ClassVar[bool] = True
    match_options: ClassVar[tuple[str, ...]] = ()  # options that play no part within a hand
    placement_options: ClassVar[tuple[str, ...]] = ()  # those that only the rewards for places use

    episode: Literal["hand", "match"] = "hand"
    reward: Literal["points", "placement", "both"] = "points"

    def __post_init__(self) -> None:
        require(self.has_matches or self.episode == "hand", f"{self.id} has no matches")
        is_placed = self.episode == "match" or self.reward == "points"
        require(is_placed, f"reward={self.reward!r} pays for placement: it needs episode='match'")

    @cached_property
    def situation_by_seat(self) -> tuple[str, ...]:
        """The names in `situation` that have an entry for each seat."""
        ledger = jax.eval_shape(self.new_ledger)
        return tuple(name for name in self.situation if getattr(ledger, name).ndim)

    @cached_property
    def for_one_hand(self) -> Self:
        """These rules without the match, so that many sets of them share one compiled step."""
        names = ("episode", "reward", *self.match_options)
        return replace(self, **{name: getattr(type(self), name) for name in names})

    def derived_options(self) -> dict[str, Any]:
        """The values in force of the options that None leaves to be worked out from others."""
        return {}

    @property
    @abstractmethod
    def flow(self) -> Flow: ...

    @property
    @abstractmethod
    def reward_scale(self) -> int:
        """The points that make a reward of 1."""

    @property
    @abstractmethod
    def traits(self) -> Traits: ...

    # What a player sees.

    @property
    @abstractmethod
    def plane_names(self) -> tuple[str, ...]: ...

    @property
    def kind_planes(self) -> tuple[str, ...] | None:
        """The planes whose rows are kinds of tile, and not a number's bits. None if unknown."""
        return None

    @abstractmethod
    def observe(self, table: Table, seat: Array) -> Array:
        """All that `seat` may know, as bool[kind, plane]."""

    def face_up(self, table: Table) -> Array:
        """The wall's places of the tiles turned up, in order, as int32[n] padded with NOWHERE."""
        return jnp.zeros(0, jnp.int32)

    def visible_ledger(self, table: Table, seat: Array) -> dict[str, Array]:
        """The ledger as `seat` may know it, by name: each a number, or one for each seat."""
        return {name: getattr(table.ledger, name) for name in self.situation}

    def known_tenpai(self, table: Table) -> Array:
        """Whose hands everyone knows to be in tenpai, as bool[seat]."""
        return jnp.zeros(table.num_seats, bool)

    def unlikely_waits(self, table: Table) -> Array:
        """The kinds that each seat has thrown or let pass, as sets of uint32[seat, suit]."""
        return packed.kinds(table.discarded) | river.let_pass(table, self.flow.tiles.num_kinds)

    def may_be_tenpai(self, table: Table, seat: Array, hand: Array, waits: Array) -> Array:
        """Whether `seat` could be in tenpai with this packed `hand`, for all that others know."""
        return any_of(waits)

    def after_resample(self, table: Table, seats: Array) -> Table:
        """Bring what is hidden in the ledger into line with new hands for bool[seat] `seats`."""
        return table

    def at_position(self, table: HostTable) -> HostTable:
        """Fills in the ledger of a typed position, as far as its rivers and melds tell it."""
        return table

    # Who sits where.

    def first_deal(self, match: Match, random_seat: Array) -> Match:
        """Chooses the first dealer."""
        return replace(match, dealer=random_seat)

    def seating(self, match: Match, ledger: Any) -> Array | None:
        """The player in each seat, as int32[..., seat]; None if each has their own number."""
        return None

    def players(self, table: HostTable) -> list[int]:
        """Reads `seating` on the host."""
        players = self.seating(table.match, table.ledger)
        return list(range(table.num_seats)) if players is None else players.tolist()

    # The ledger, which is the variant's own state.

    def new_ledger(self, previous: Any = None) -> Any:
        """Makes the ledger of a new hand, from that of the hand before if there was one."""
        return ()

    # Legal moves. The core offers what the tiles allow.

    def completes(self, table: Table, source: Source) -> Array:
        """Whose hand the offer, or the drawn tile, would make complete, as bool[seat]."""
        tile = table.offer if source == Source.OFFER else table.drawn
        return packed.has(table.waits, kind_of(tile))

    def may_win(self, table: Table, complete: Array, source: Source) -> Array:
        """Which of the seats that the tile completes may win on it, both as bool[seat]."""
        return complete

    def limit_turn(self, table: Table, moves: LegalMoves) -> LegalMoves:
        """Remove moves that the variant forbids, and add its declarations."""
        return moves

    def limit_claims(self, table: Table, melds: dict[str, Array]) -> dict[str, Array]:
        """Remove claims for a meld that the variant forbids; each is bool[seat]."""
        return melds

    # Events.

    def marks_discard(self, table: Table) -> Array:
        return jnp.bool_(False)

    def after_move(self, table: Table, move: Move) -> Table:
        """Reacts on every step, once the move is made and before anyone is asked about its tile."""
        return table

    def after_passed_win(self, table: Table, seats: Array) -> Table:
        """Reacts on every step. bool[seat] `seats` marks one that has just declined to win."""
        return table

    def choose_winners(self, table: Table) -> Table:
        """Narrow `winners`, who all claimed the offer. By default the nearest takes it."""
        return replace(table, winners=table.seats == table.nearest(table.winners))

    def after_offer(self, table: Table, claim: Move) -> Table:
        """Nobody won on the offer, and `claim`, if any, is about to be carried out."""
        return table

    def after_bonus(self, table: Table, tiles: Array, dealt: bool) -> Table:
        """Bonus `tiles`, as uint32[seat] bits, were laid out from dealt hands or from draws."""
        return table

    def bonus_order_matters(self, table: Table) -> Array | None:
        """Whether these opening bonus tiles, laid out together, must be redone one at a time.

        None means never.
        """
        return None

    # The end of a hand.

    @abstractmethod
    def score(self, win: Win) -> tuple[Value, Array]:
        """What a hand is worth, and whether it is complete and worth enough to win."""

    def report(self, value: Value, counts: dict[str, int]) -> dict[str, Any]:
        """What `mjenv score` prints for a value on the host, and the counts of its patterns."""
        elements = [name for name, count in counts.items() for _ in range(count)]
        return {"value": int(value.points), "elements": sorted(elements)}

    @abstractmethod
    def values(self, table: Table) -> Value:
        """What each seat's hand is worth once someone has won; zero where it is not scored."""

    @abstractmethod
    def settle(self, table: Table, values: Value) -> Table:
        """Make the payments for a hand that has ended in any way."""

    def stakes(self, table: Table) -> Array:
        """Points that have left the players and lie on the table."""
        return jnp.int32(0)

    def keeps_deal(self, table: Table) -> Array:
        """Whether the dealer of the hand just settled deals again."""
        return jnp.bool_(False)

    @abstractmethod
    def match_ends(self, table: Table, dealer_stays: Array) -> Array:
        """Whether the hand just settled was the last."""

    def close_match(self, table: Table) -> Table:
        return table

    def results(self, table: Table) -> Array | None:
        """A closed match's results in points, as float32[seat], if they are not just the scores."""
        return None

    def placement_rewards(self, table: Table) -> Array:
        """Pays for places, as float32[seat]: by default even steps from 1 to -1, ties sharing."""
        scores = table.match.scores
        return sum_of(jnp.sign(scores[:, None] - scores)) / jnp.float32(table.num_seats - 1)

    # Explaining a hand to a person. No step calls these.

    @property
    def words(self) -> Words:
        return Words()

    def sheet(self, table: HostTable, seat: int, value: dict[str, Any]) -> Sheet:
        """Lists what makes up a seat's `value`, whose keys are those of `Outcome`."""
        words = self.words
        total = words.total(value)
        lines = [self._line(name, count) for name, count in value["patterns"].items()]
        lines += self.extra_lines(table, seat, value)
        if words.limit == total < (earned := sum(line.amount or 0 for line in lines)):
            meaning = f"No hand counts for more than {total:g} {words.unit}."
            lines.append(Line("over the limit", total - earned, meaning))
        if value["patterns"].keys() & words.limits and not total:  # The limit is one of points.
            return Sheet(lines, value["points"], "points")
        conclusion = words.conversion.format(**value)
        if (counted := words.towards_minimum(value)) != total:
            conclusion += f" Of these, {counted:g} count towards the minimum of {words.minimum:g}."
        return Sheet(lines, total, words.unit, conclusion.strip())

    def basic_points(self, table: Table, seat: Array) -> dict[str, Array]:
        """Splits a settled hand's `minipoints` by the titles of `Words.basics`."""
        return {}

    def judge_wait(self, table: Table, seat: Array, tile: Array, self_draw: Array) -> Any:
        """Gives what `score` would for a waiting seat and an ordinary tile; None if it cannot."""
        return None

    def standings(self, scores: Sequence[int]) -> list[tuple[int, float | None]]:
        """Gives each place and any result with uma, for final scores from the first dealer on."""
        return [(1 + sum(x > own for x in scores), None) for own in scores]

    def extra_lines(self, table: HostTable, seat: int, value: dict[str, Any]) -> list[Line]:
        """Lists what counts towards a value beside its patterns."""
        return []

    def _line(self, name: str, count: int) -> Line:
        words, title = self.words, self.patterns.title(name)
        amount = words.worth[name] * count if name in words.worth else None
        title += f" \N{MULTIPLICATION SIGN}{count}" * (count > 1)
        if name in words.limits:
            return Line(f"{title} (a limit hand)", None, words.meanings.get(name, ""))
        return Line(title, amount, words.meanings.get(name, ""))

    def itemise(self, table: Table, values: Value) -> dict[str, Array]:
        """Splits what `settle` pays by reason: int32[seat], [winner, seat] or [to, from, seat]."""
        places = table.places_after(table.turn, table.seats)

        def paid_to_first(count: Array) -> Array:
            is_later = table.winners & (places >= count)
            some = replace(table, winners=table.winners & ~is_later)
            theirs = jax.tree.map(lambda x: jnp.where(is_later, 0, x.T).T, values)
            changes = self.settle(some, theirs).match.scores - table.match.scores
            return changes * (some.winners.any() == table.winners.any())

        so_far = jax.vmap(paid_to_first)(jnp.arange(table.num_seats + 1, dtype=jnp.int32))
        return {"win": row(jnp.diff(so_far, axis=0), places), "drawn hand": so_far[0]}

    def payout_reasons(self, before: HostTable | None, after: HostTable) -> list[tuple[int, str]]:
        """Names who was paid for what in a step, or with no table `before` at the deal."""
        return []

    def in_tenpai(self, table: Table) -> Array:
        """Whose hands count as ready when the wall runs out, as bool[seat]."""
        return table.waits.any(-1)
