"""pgx 2.6.0's Sparrow mahjong, faults included, so that published results can be reproduced.

Everything that departs from the rules is in this file. docs/games/sparrow.md lists the departures.
"""

from dataclasses import dataclass, replace
from typing import Any, Literal

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from mjenv._arrays import bit, i32, row, u32
from mjenv._ops import fused, rarely
from mjenv._tracing import jit_method, while_loop
from mjenv.core import deal, match, river, wall
from mjenv.core.step import to_act
from mjenv.core.table import TURN, Match, Source, Table
from mjenv.env import episode
from mjenv.env.env import Env
from mjenv.env.state import State
from mjenv.hand import packed
from mjenv.tiles.kinds import NO_TILE, kind_of
from mjenv.variants.sparrow import scoring
from mjenv.variants.sparrow.rules import SparrowRules, dora

_SEATS = 3


@dataclass(frozen=True, kw_only=True)
class PgxRules(SparrowRules):
    """The dealer is always seat 0. `Table.ledger` holds the player in each seat, as int32[seat]."""

    num_players: Literal[3] = 3

    def new_ledger(self, previous: Any = None) -> Array:
        return jnp.arange(_SEATS, dtype=jnp.int32)

    def seating(self, match: Match, ledger: Array) -> Array:
        return ledger

    def find_patterns(
        self, table: Table, hands: Array, reds: Array, tile: Array
    ) -> dict[str, Array]:
        tiles = hands + packed.one(kind_of(tile), hands.shape[-1])  # A claimed tile is never red.
        found = scoring.find_patterns(tiles, reds, dora(table))
        colour_blind = scoring.find_patterns(tiles, 0 * reds, dora(table))
        return found | {"chanta": found["chanta"] & False, "all_green": colour_blind["all_green"]}

    def may_win(self, table: Table, complete: Array, source: Source) -> Array:
        if source == Source.OFFER:
            return super().may_win(table, complete, source)
        # No minimum, and after the first lap only the last seat's hand is looked at.
        return complete & ((table.draws <= _SEATS) | (table.seats == _SEATS - 1))

    def purses(self, table: Table) -> Array:
        return 2 * super().purses(table)  # There is no cap, so this is enough for two winners.


class PgxEnv(Env):
    """Seats the players in any order, as pgx does, and takes an illegal action as pgx does."""

    @jit_method
    def _init(self, key: Array) -> State:
        return episode.shown(fused(self._deal, key))

    def _deal(self, key: Array) -> State:
        rules = self._rules
        start = replace(deal.new_match(rules, key), dealer=i32(0))

        def attempt(carry: tuple[Array, Any]) -> tuple[Array, Table]:
            key, deal_key = jax.random.split(carry[0])
            seat_key, wall_key = jax.random.split(deal_key)
            tiles = row(scoring.TILES.tiles, jax.random.permutation(wall_key, 44))
            first_draw = rules.flow.dealt  # The first draw is never red.
            tiles = tiles.at[first_draw].set(kind_of(tiles[first_draw]))
            players = jax.random.permutation(seat_key, rules.new_ledger())
            return key, deal.deal_wall(rules, start, players, tiles)

        first = attempt((key, None))
        _, table = while_loop(lambda x: x[1].phase != TURN, attempt, first, start.key[0] == 0)
        return episode.bare_state(rules, table, start.scores)

    @jit_method
    def _step(self, state: State, action: ArrayLike) -> State:
        table, action = state._table, i32(action)
        action = jnp.where(action < 0, action + self.num_actions, action)
        is_live = ~(state.terminated | state.truncated | table.match.is_over)
        is_illegal = is_live & ~bit(state._legal, action)
        # pgx plays a kind that is not held before it ends the game, so lend the player one.
        is_kind = (action >= 0) & (action < self.num_actions)
        loan = wall.split_reds(self._rules.flow, jnp.where(is_illegal & is_kind, action, NO_TILE))
        lent = wall.give(self._rules.flow, table, table.turn, *loan)
        any_kind = jnp.full_like(state._legal, u32(2**self.num_actions - 1))
        after = self._advance(replace(state, _table=lent, _legal=any_kind), action)

        after = rarely(self._forfeit, is_illegal, after, table, action, one_in=64)
        observation = jnp.where(is_live, after.observation, state.observation)
        return replace(after, observation=observation)

    def _forfeit(self, after: State, before: Table, kind: Array) -> State:
        # The discard may be a fifth copy, for which the rivers have no room: look at it apart.
        emptied = replace(before, rivers=0 * before.rivers, discarded=0 * before.discarded)
        views = [
            self._rules.observe(replace(after._table, rivers=rivers), to_act(after._table))
            for rivers in (before.rivers, river.add(emptied, kind, 0).rivers)
        ]
        return replace(
            after,
            observation=views[0] | views[1],
            rewards=jnp.where(
                before.seats == row(before.ledger, before.turn), -1, jnp.float32(_SEATS - 1)
            ),
            terminated=jnp.bool_(True),
            legal_action_mask=jnp.ones_like(after.legal_action_mask),
            _table=match.forfeit(self._rules.flow, after._table, before.turn),
        )

    def _init_seated(self, wall: Any, start: dict[str, Any], players: list[int], key: Any) -> State:
        return self._init_from(
            self._situation(key, **start)[0], jnp.array(players, jnp.int32), wall
        )
