"""What can be read of each opponent's hand from their melds and their river."""

from functools import cached_property
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from mjenv._arrays import any_of, either, i32, iota, row, sum_of
from mjenv._ops import once
from mjenv.core import river
from mjenv.hand import packed
from mjenv.hand.packed import DIGIT, EVERY_RANK
from mjenv.hand.readings import SIMPLES
from mjenv_agents.analysis.observed import Observed

_EARLY = 6  # a player's first so many discards show what they never needed


class Threat(NamedTuple):
    """One opponent. Sets are uint32[suit], and the rest are int32[]."""

    place: Array  # in turn order after the observer
    in_riichi: Array
    melds: Array
    value: Array  # the dora, red tiles and valued pungs that they show
    discards: Array
    streak: Array  # the discards since they last changed their hand
    thrown: Array  # a set: the kinds in their river
    early: Array  # a set: those of their first discards
    last_change: Array  # a set: the last kind that they threw from their hand
    safe: Array  # a set: thrown, or let pass since they last changed their hand
    melded: Array  # a set: the kinds in their melds


class Threats:
    """The opponents, with the likeliest to be in tenpai first. Arrays start with [opponent]."""

    def __init__(self, seen: Observed) -> None:
        self._seen = seen
        each = [_read(seen, player) for player in seen.opponents]
        found = jax.tree.map(lambda *parts: once(jnp.stack(parts)), *each)
        is_dealer = (seen.seat_wind + found.place) % seen.env.num_players == 0
        fear = 64 * found.in_riichi + 8 * found.melds + 4 * found.value + 3 * is_dealer
        fear = once(4 * (fear + found.streak.clip(0, 3)) + found.place)
        places = sum_of(fear > fear[:, None])
        order = once(sum_of((places == iota(len(each))[:, None]) * iota(len(each))))
        self.ranked: Threat = once(row(found, order))

    @cached_property
    def two_sided(self) -> tuple[Array, Array]:
        """The sets of kinds on which each could wait with the two ranks below, and above."""
        open_ = ~self.ranked.safe & EVERY_RANK * (iota(4) < 3)
        return once((open_ & open_ << 3 * DIGIT, open_ & open_ >> 3 * DIGIT))

    @cached_property
    def outside_early(self) -> Array:
        """The sets of kinds that lie just outside an early discard, and so are seldom waited on."""
        low, high = (self.ranked.early & ranks * (iota(4) < 3) for ranks in (0o1111, 0o111100000))
        return once(
            (low >> DIGIT | low >> 2 * DIGIT | high << DIGIT | high << 2 * DIGIT) & EVERY_RANK
        )

    @cached_property
    def beside_last_change(self) -> Array:
        tile = self.ranked.last_change * (iota(4) < 3)
        return once(either(tile << DIGIT * n | tile >> DIGIT * n for n in (1, 2)) & EVERY_RANK)

    @cached_property
    def flush_kinds(self) -> Array:
        """The sets of kinds that fit a flush with their melds; none if they have no melds."""
        melded = self.ranked.melded
        suits = (melded != 0) & (iota(4) < 3)
        fits = (suits | (iota(4) == 3) | ~any_of(suits)[:, None]) & (sum_of(suits) < 2)[:, None]
        return once(jnp.uint32(EVERY_RANK) * (fits & any_of(melded)[:, None]))

    @cached_property
    def simples_thrown(self) -> Array:
        """How many kinds of simples each has thrown, which grows as a hand nears tenpai."""
        return packed.size(self.ranked.thrown & packed.constant(SIMPLES, 4))


def _read(seen: Observed, player: int) -> Threat:
    is_theirs = [entry >> river.SEAT_SHIFT + player & 1 for entry in seen.discards]
    numbers = [river.number(x) * own for x, own in zip(seen.discards, is_theirs, strict=True)]
    # The tile that declares riichi counts as a change, even if it had just been drawn.
    changes = [
        number * (entry & (river.WAS_DRAWN | river.IS_MARKED) != river.WAS_DRAWN)
        for number, entry in zip(numbers, seen.discards, strict=True)
    ]
    by_kind = once(jnp.maximum(jnp.maximum(*changes[:2]), jnp.maximum(*changes[2:])))
    changed_at = by_kind.max()
    is_early = either((n > 0) & (n <= _EARLY * seen.env.num_players) for n in numbers)
    thrown = packed.pack(seen.plane(f"player{player}/discarded"))
    shown = seen.melded[player] * seen.dora + seen.plane(f"player{player}/red")
    shown += seen.pungs(player) * seen.valued_by(player)
    return Threat(
        place=jnp.int32(player),
        in_riichi=i32(seen.in_riichi(player)),
        melds=sum_of(seen.chows(player) + seen.pungs(player)),
        value=sum_of(shown) + seen.extracted(player) + seen.scoring_bonus(player),
        discards=sum_of(sum(is_theirs[1:], is_theirs[0])),
        streak=sum_of(sum((i32(number > changed_at) for number in numbers), i32(0))),
        thrown=thrown,
        early=packed.pack(once(i32(is_early))),
        last_change=packed.pack(once(i32((by_kind == changed_at) & (by_kind > 0)))),
        safe=thrown | packed.pack(once(i32(seen.latest_discard > changed_at))),
        melded=packed.kinds(packed.pack(seen.melded[player])),
    )
