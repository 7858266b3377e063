"""How a game's moves are numbered."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import jax.numpy as jnp
from jax import Array

from mjenv._arrays import columns, either, pack_fields, u32
from mjenv._ops import once
from mjenv.hand import packed
from mjenv.tiles.kinds import RANKS, TileSet

NO_ACTION = -1

# The claimed tile's place in the run. Each also comes with " red": using a red tile from the hand.
CHOWS = ("chow low", "chow middle", "chow high")


@dataclass(frozen=True)
class LegalMoves:
    """What the seat whose turn it is may do."""

    discards: Array  # uint32[suit], a set
    red_discards: Array  # uint32[suit], a set
    kongs: Array  # uint32[suit], a set
    named: Mapping[str, Array]  # bool[] by action name


@dataclass(frozen=True)
class Actions:
    """Discards by kind, then red discards, kongs by kind, and the actions that name no tile."""

    tiles: TileSet
    red_kinds: tuple[int, ...]  # kinds whose red and plain copies are separate choices
    has_kongs: bool
    named: tuple[str, ...]  # claims come last, the weakest first

    @cached_property
    def names(self) -> tuple[str, ...]:
        kinds = self.tiles.kinds
        return (
            *(f"discard {name}" for name in kinds),
            *(f"discard {kinds[kind]}r" for kind in self.red_kinds),
            *(f"kong {name}" for name in kinds if self.has_kongs),
            *self.named,
        )

    @property
    def first_kong(self) -> int:
        return self.tiles.num_kinds + len(self.red_kinds)

    @property
    def first_named(self) -> int:
        return len(self.names) - len(self.named)

    def pack_named(self, allowed: Mapping[str, Array]) -> Array:
        """One bit for each named action, as uint32."""
        names = [name for name in self.named if name in allowed]
        bits = [u32(allowed[name]) << self.named.index(name) for name in names]
        return either([jnp.uint32(0), *bits])

    def pack(self, moves: LegalMoves, on_turn: Array, claims: Array) -> Array:
        """One bit for each legal action, as uint32[word]: `moves` if `on_turn`, and `claims`."""

        def by_kind(kinds: Array) -> list[tuple[Array, int]]:
            suits = columns(once(packed.as_bits(kinds)))
            num_kinds = self.tiles.num_kinds
            return [(bits, min(RANKS, num_kinds - RANKS * i)) for i, bits in enumerate(suits)]

        fields = by_kind(moves.discards)
        fields += [(packed.has(moves.red_discards, kind), 1) for kind in self.red_kinds]
        fields += by_kind(moves.kongs) if self.has_kongs else []
        fields = [(bits * on_turn, width) for bits, width in fields]
        named = once(self.pack_named(moves.named) * on_turn | claims)
        return pack_fields([*fields, (named, len(self.named))] if self.named else fields)


@dataclass(frozen=True)
class Move:
    """One action, asked what it means. `NO_ACTION` is none of these."""

    actions: Actions
    action: Array  # int32[]

    def named(self, *names: str) -> Array:
        """Whether it is one of `names`. Those that the game lacks never match."""
        known = self.actions.names
        matches = [self.action == known.index(name) for name in names if name in known]
        return either([jnp.bool_(False), *matches])

    @property
    def is_discard(self) -> Array:
        return self._within(0, self.actions.first_kong) | self.named("discard drawn")

    @property
    def is_red_discard(self) -> Array:
        return self._within(self.actions.tiles.num_kinds, self.actions.first_kong)

    @property
    def is_kong(self) -> Array:
        """A concealed or added kong, not a claimed one."""
        return self._within(self.actions.first_kong, self.actions.first_named)

    @property
    def is_chow(self) -> Array:
        return self.named(*CHOWS, *(f"{name} red" for name in CHOWS))

    @property
    def is_pung(self) -> Array:
        return self.named("pung", "pung red")

    @property
    def claims_meld(self) -> Array:
        return self.is_chow | self.is_pung | self.named("claim kong")

    @property
    def kind(self) -> Array:
        """The kind that a discard or kong names."""
        kind = jnp.where(self.is_kong, self.action - self.actions.first_kong, self.action)
        for action, red_kind in enumerate(self.actions.red_kinds, self.actions.tiles.num_kinds):
            kind = jnp.where(self.action == action, red_kind, kind)
        return kind

    def _within(self, start: int, stop: int) -> Array:
        return (start <= self.action) & (self.action < stop)
