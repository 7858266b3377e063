"""An observation of a four-set game, read back into tiles."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from mjenv._arrays import either, i32, iota, row, sum_of, u32
from mjenv._ops import once
from mjenv.core import river
from mjenv.core.traits import Traits
from mjenv.env.env import Env
from mjenv.env.internals import rules_of, traits_of
from mjenv.hand import packed
from mjenv.tiles import bonus_tiles
from mjenv.tiles.kinds import EAST, RANKS, WHITE_DRAGON
from mjenv.variants.common import planes
from mjenv.variants.common.planes import NUM_KINDS

KINDS = np.arange(NUM_KINDS, dtype=np.int32)
IS_HONOUR = KINDS >= EAST
FROM_EDGE = np.where(IS_HONOUR, -1, 4 - np.abs(KINDS % RANKS - 4))  # 0 for a 1 or a 9
IS_SIMPLE = FROM_EDGE > 0


def total(terms: list[Array]) -> Array:
    return once(functools.reduce(jnp.add, terms))


@dataclass(frozen=True)
class Observed:
    """Arrays are int32[kind] unless they say otherwise. Player 0 is the observer."""

    env: Env
    words: Sequence[Array]  # uint32[kind] each: the planes as bits, from `pack_bits`
    counts_extracted: bool = True  # otherwise extracted tiles pass for unseen, as in features v1

    @property
    def traits(self) -> Traits:
        return traits_of(self.env)

    def has(self, name: str) -> bool:
        return name in self.env.plane_names

    def plane(self, name: str, width: int = 1) -> Array:
        """One plane, or `width` of them read as the bits of a number."""
        word, place = divmod(self.env.plane_names.index(name), 32)
        return i32(self.words[word] >> place & (1 << width) - 1)

    def number(self, name: str) -> Array:
        """What a plane holds in binary, as int32[]; 0 if the game has no such plane."""
        return sum_of(self.plane(name)[:32] << iota(32)) if self.has(name) else i32(0)

    def kind(self, name: str) -> Array:
        """The one row that a plane marks, as int32[]; 0 if there is none."""
        return sum_of(self.plane(name) * iota(NUM_KINDS))

    @property
    def players(self) -> range:
        return range(self.env.num_players)

    @property
    def opponents(self) -> range:
        return range(1, self.env.num_players)

    @cached_property
    def hand(self) -> Array:
        return once(lax.population_count(self.plane("hand/1", 4)))

    def pungs(self, player: int) -> Array:
        """Marks the kinds of a player's melded pungs and kongs."""
        return self.plane(f"player{player}/pung") | self.plane(f"player{player}/kong")

    def chows(self, player: int) -> Array:
        return self.plane(f"player{player}/chows0", 3)

    @cached_property
    def melded(self) -> list[Array]:
        """The tiles in each player's melds."""

        def of(player: int) -> Array:
            chows = once(jnp.pad(self.chows(player), (2, 0)))
            alike = 3 * self.pungs(player) + self.plane(f"player{player}/kong")
            return total([chows[2:], chows[1:-1], chows[:-2], alike])

        return [of(player) for player in self.players]

    @cached_property
    def discards(self) -> list[Array]:
        """Each kind's first to fourth discard, laid out as in `river` up to the seat."""
        return [self.plane(f"discard{copy}/number0", 16) for copy in range(4)]

    @cached_property
    def latest_discard(self) -> Array:
        """The number of each kind's last discard among the hand's; 0 if there is none."""
        return once(functools.reduce(jnp.maximum, map(river.number, self.discards)))

    @cached_property
    def _indicators(self) -> Array:
        names = self.traits.indicators.planes if self.traits.indicators else ()
        return total([0 * self.hand, *map(self.plane, names)])

    @cached_property
    def unseen(self) -> Array:
        """Copies that are not in this hand, a meld or a river, turned up, or extracted."""
        in_rivers = [i32((entry != 0) & ~river.was_claimed(entry)) for entry in self.discards]
        shown = [self.hand, *self.melded, *in_rivers, self._indicators]
        if self.counts_extracted and (kind := rules_of(self.env).flow.extractable_kind) is not None:
            shown += [self.extracted(n) * (iota(NUM_KINDS) == kind) for n in self.players]
        return once(jnp.maximum(4 - total(shown), 0))

    def extracted(self, player: int) -> Array:
        """How many tiles a player has set aside by choice, as int32[]."""
        return lax.population_count(self.number(f"player{player}/status") >> planes.FIRST_EXTRACTED)

    @cached_property
    def dora(self) -> Array:
        """How many times each kind counts as one."""
        if self.traits.indicators is None:
            return 0 * self.hand
        in_game = np.isin(KINDS, rules_of(self.env).flow.tiles.in_game)
        points_to = np.array(self.traits.indicators.dora) == KINDS[:, None]  # [dora, indicator]
        indicator = np.argmax(points_to & in_game, axis=-1)
        return once(row(self._indicators, indicator.astype(np.int32)) * in_game)

    @cached_property
    def valued(self) -> Array:
        """The honours whose pung scores for this player."""
        return self.valued_by(0)

    def valued_by(self, player: int) -> Array:
        own_wind = iota(NUM_KINDS) == EAST + (self.seat_wind + player) % self.env.num_players
        winds = {"seat_wind": i32(own_wind), "round_wind": self.plane("round_wind")}
        dragons = i32(iota(NUM_KINDS) >= WHITE_DRAGON)
        return either([dragons, *(winds[name] for name in self.traits.valued_winds)])

    @cached_property
    def seat_wind(self) -> Array:
        """This player's, as int32[]: 0 for the dealer."""
        return self.kind("seat_wind") - EAST

    @cached_property
    def scores(self) -> Array:
        """Everyone's, as int32[player]."""
        return once(jnp.stack([self.number(f"player{player}/score") for player in self.players]))

    @cached_property
    def open_melds(self) -> Array:
        """How many of this player's melds hold a claimed tile, as int32[]."""
        return sum_of(self.pungs(0) + self.chows(0) - self.plane("player0/concealed_kong"))

    def scoring_bonus(self, player: int) -> Array:
        """How many of a player's bonus tiles score, as int32[]."""
        if not self.traits.scoring_bonus:
            return i32(0)
        wind = (self.seat_wind + player) % self.env.num_players
        scoring = either(u32(wind == n) * bits for n, bits in enumerate(self.traits.scoring_bonus))
        return bonus_tiles.count(u32(self.number(f"player{player}/bonus")), scoring)

    @property
    def whose_turn(self) -> Array:
        """The player whose turn it is, as int32[]."""
        return sum_of(self.plane("turn")[: self.env.num_players] * iota(self.env.num_players))

    @property
    def drawn_is_red(self) -> Array:
        """Whether this player has just drawn a red tile, as int32[]."""
        return self.plane("turn")[planes.DRAWN_IS_RED]

    def has_declared(self, player: int) -> Array:
        """Whether a player has declared tenpai, as int32[]. Their discard may be yet to come."""
        return self.number(f"player{player}/status") >> planes.HAS_DECLARED & 1

    def in_riichi(self, player: int) -> Array:
        """Whether a player has made their riichi discard, as bool[]."""
        return self.number(f"player{player}/status") & 1 << planes.HAS_DISCARDED_SINCE != 0

    @cached_property
    def furiten(self) -> dict[int, Array]:
        """The kinds that each opponent has thrown, or let pass in riichi."""

        def against(player: int) -> Array:
            marks = river.IS_MARKED | 1 << river.SEAT_SHIFT + player
            declared = either(river.number(x) * (x & marks == marks) for x in self.discards).max()
            has_passed = (declared > 0) & (self.latest_discard > declared)
            return once(self.plane(f"player{player}/discarded") | has_passed)

        return {player: against(player) for player in self.opponents}

    @cached_property
    def open_to_runs(self) -> dict[int, Array]:
        """How many two-sided waits on each kind furiten leaves to each opponent (suji)."""
        rank, is_number = iota(NUM_KINDS) % 9, iota(NUM_KINDS) < EAST

        def against(safe: Array) -> Array:
            around = once(jnp.pad(1 - safe, 3))
            return once(
                (around[:-6] * (rank > 2) + around[6:] * (rank < 6)) * is_number * (1 - safe)
            )

        return {player: against(safe) for player, safe in self.furiten.items()}

    @cached_property
    def packed_hand(self) -> Array:
        return packed.pack(self.hand)

    @cached_property
    def packed_unseen(self) -> Array:
        return packed.pack(self.unseen)
