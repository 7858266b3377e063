"""The pgx face of the core."""

import dataclasses
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pgx
from jax import Array
from jax.typing import ArrayLike

from mjenv import episode, given, tokens
from mjenv.arrays import i32, iota, when
from mjenv.core import deal
from mjenv.core.kernels import fused
from mjenv.core.resample import resample
from mjenv.core.rules import Rules
from mjenv.core.table import CLAIMED_WIN, ILLEGAL_ACTION, NOBODY, Match
from mjenv.hand import packed
from mjenv.options import choose, require
from mjenv.state import State
from mjenv.tokens import Tokens

jit_method = partial(jax.jit, static_argnums=0)


class Outcome(NamedTuple):
    """How the episode's latest finished hand ended."""

    hands: Array  # int32[]: how many have ended in this episode
    ending: Array  # int32[]: an index into `Env.ending_names`; 0 if no hand has ended
    winners: Array  # bool[player]
    discarder: Array  # int32[]: who gave up the winning tile, or -1
    payments: Array  # int32[player]: points gained or lost when the hand was settled
    points: Array  # int32[player]: the value of each hand that was scored
    doubles: Array  # float32[player]: its han or tai, in games that have them
    minipoints: Array  # int32[player]: its fu, or the points that its doubles multiply
    patterns: Array  # int32[player, pattern]: what it scored for, by `Env.pattern_names`


def turned(start: dict[str, Any], places: int) -> dict[str, Any]:
    """Keywords of `Env.init_from`, with everyone moved that many seats on."""
    moved = {name: np.roll(x, places) if np.ndim(x) else x for name, x in start.items()}
    return moved | {"dealer": (start["dealer"] + places) % len(start["scores"])}


class Env(pgx.Env):
    """One game under fixed rules. Methods take one table: `jax.vmap` them for a batch."""

    def __init__(self, rules: Rules, preset: str) -> None:
        self._rules = rules
        self._preset = preset

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Env) and type(other) is type(self) and self._rules == other._rules

    def __hash__(self) -> int:
        return hash(self._rules)

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self.options.items())
        return f"mjenv.make({self.id!r}{options})"

    @property
    def id(self) -> str:
        return self._rules.id

    @property
    def version(self) -> str:
        """Raised whenever play, rewards or observations change."""
        return self._rules.version

    @property
    def options(self) -> dict[str, Any]:
        """Every keyword of `mjenv.make` with its value: `make(env.id, **env.options) == env`."""
        return {"preset": self._preset, **dataclasses.asdict(self._rules)}

    @property
    def num_players(self) -> int:
        return self._rules.flow.seats

    @property
    def num_actions(self) -> int:
        return len(self.action_names)

    @property
    def observation_shape(self) -> tuple[int, int]:
        return len(self.kind_names), len(self.plane_names)

    @property
    def reward_scale(self) -> int:
        """The points that make a reward of 1."""
        return self._rules.reward_scale

    @property
    def starting_points(self) -> int:
        return self._rules.flow.starting_points

    @property
    def action_names(self) -> tuple[str, ...]:
        return self._rules.flow.actions.names

    @property
    def kind_names(self) -> tuple[str, ...]:
        return self._rules.flow.tiles.kinds

    @property
    def plane_names(self) -> tuple[str, ...]:
        return self._rules.plane_names

    @property
    def pattern_names(self) -> tuple[str, ...]:
        return self._rules.patterns.names

    @property
    def ending_names(self) -> tuple[str, ...]:
        return self._rules.endings

    @cached_property
    def token_roles(self) -> tuple[str, ...]:
        return tokens.roles(self._rules)

    @property
    def token_tiles(self) -> tuple[str, ...]:
        return tokens.tile_names(self._rules)

    def init(self, key: Array) -> State:
        return self._init(key)

    def step(self, state: State, action: ArrayLike, key: Array | None = None) -> State:
        """Play the current player's action. `key` is ignored: the state holds its own."""
        return self._step(state, action, None)

    def observe(self, state: State, player_id: ArrayLike | None = None) -> Array:
        """What a player may know, as bool[kind, plane]; by default the current player."""
        return self._observe(state, self._player(state, player_id))

    def observe_hidden(self, state: State, player_id: ArrayLike | None = None) -> Array:
        """What `observe` must not show: every concealed hand, as bool[kind, 5 * player].

        Hands come in turn order from the player's own: at least 1, 2, 3 and 4 copies, then red.
        """
        table, num_kinds = state._table, len(self.kind_names)
        seat = self._seat(state, self._player(state, player_id))
        order = table.seat_after(seat, table.seats)
        copies = packed.unpack(table.hands[order], num_kinds).T[..., None]
        reds = packed.unpack(table.reds[order], num_kinds).T[..., None]
        return jnp.concatenate([copies > iota(4), reds > 0], axis=-1).reshape(num_kinds, -1)

    def observe_tokens(self, state: State, player_id: ArrayLike | None = None) -> Tokens:
        """What a player may know, as a padded sequence of fixed length."""
        return self._observe_tokens(state, self._player(state, player_id))

    def resample(self, state: State, player_id: ArrayLike, key: Array) -> State:
        """A state that the player cannot tell from this one, with all hidden tiles dealt anew.

        So are a match's later walls. A hand that is known to be ready is replaced by a ready one.
        """
        return self._resample(state, self._player(state, player_id), key)

    def scores(self, state: State) -> Array:
        """Each player's points, as int32[player]."""
        return state._table.match.scores

    def dealer(self, state: State) -> Array:
        return state._table.match.dealer

    @jit_method
    def outcome(self, state: State) -> Outcome:
        """How the latest finished hand ended. In a match it stands until the next one ends."""
        table = state._table
        result, values = table.match.result, table.match.result.values
        outcome = Outcome(
            hands=result.hands,
            ending=result.ending,
            winners=result.winners,
            discarder=jnp.where(result.ending == CLAIMED_WIN, result.turn, NOBODY),
            payments=result.payments,
            points=values.points,
            doubles=values.doubles,
            minipoints=values.minipoints,
            patterns=self._rules.patterns.unpack(values.patterns),
        )
        nothing = jax.tree.map(jnp.zeros_like, outcome)
        forfeit = nothing._replace(
            hands=result.hands + 1, ending=table.ending, discarder=i32(NOBODY)
        )
        return when(table.ending == ILLEGAL_ACTION, forfeit, outcome)

    def wall(self, state: State) -> Array:
        """The whole wall of the current hand, in the form that `init_from` takes."""
        return state._table.wall

    def init_from(
        self,
        wall: str | Sequence[str] | Sequence[int] | Array,
        *,
        dealer: ArrayLike = 0,
        scores: ArrayLike | Sequence[int] | None = None,
        passes: ArrayLike = 0,
        hands_played: ArrayLike | None = None,
        key: Array | None = None,
        **situation: Any,
    ) -> State:
        """Start from a given wall: mpsz text, tile names, or an array from `Env.wall`.

        Whole hands come first, from the dealer on, then the draws; replacements come off the end.
        `passes` is how often the deal has moved, and by default as many hands have been played.
        `key` shuffles a match's later hands. `situation` sets what else the variant carries over.
        """
        progress = {
            "dealer": dealer,
            "scores": scores,
            "passes": passes,
            "hands_played": hands_played,
        }
        start, extra = self._situation(key, **progress, **situation)
        return self._init_from(start, extra, given.wall(wall, self._rules.flow.tiles))

    def _situation(
        self,
        key: Any = None,
        *,
        dealer: Any,
        scores: Any,
        passes: Any,
        hands_played: Any = None,
        **situation: Any,
    ) -> tuple[Match, Any]:
        rules = self._rules
        start = replace(
            deal.new_match(rules, np.zeros(2, np.uint32) if key is None else key),
            dealer=given.player(dealer, self.num_players),
            passes=given.numbers(passes, (), "passes"),
            hand_number=given.numbers(
                passes if hands_played is None else hands_played, (), "hands_played"
            ),
        )
        if scores is not None:
            scores = given.numbers(scores, (self.num_players,), "scores", signed=True)
            start = replace(start, scores=scores)
        extra = rules.new_extra()
        for name, value in situation.items():
            shape = np.shape(getattr(extra, choose(name, rules.situation, f"{self.id} situation")))
            extra = replace(extra, **{name: given.numbers(value, shape, name)})
        return start, extra

    def _init_seated(self, wall: Any, start: dict[str, Any], players: list[int], key: Any) -> State:
        """From a record's `start`, whose seats hold `players`."""
        return self._init_from(*self._situation(key, **turned(start, players[0])), wall)

    @cached_property
    def _for_one_hand(self) -> "Env":
        """Plays the same hands, numbers the players by seat, and stops after one."""
        return Env(self._rules.for_one_hand, self._preset)

    @jit_method
    def _init_from(self, start: Match, extra: Any, wall: Array) -> State:
        table = deal.deal_wall(self._rules, start, extra, wall)
        return episode.first_state(self._rules, table, start.scores)

    @jit_method
    def _init(self, key: Array) -> State:
        return episode.first_state(self._rules, *episode.first_table(self._rules, key))

    @jit_method
    def _step(self, state: State, action: ArrayLike, reset_key: Array | None) -> State:
        require(state._rules == self._rules, "this state belongs to an env with other rules")
        require(np.ndim(action) == 0, "step takes one action: use jax.vmap for a batch of tables")
        if self._rules.flow.automatic_wins:  # only a step with no claims is light enough to gain
            return fused(episode.step, state, i32(action), reset_key)
        return episode.step(state, i32(action), reset_key)

    @jit_method
    def _observe(self, state: State, player_id: ArrayLike) -> Array:
        return self._rules.observe(state._table, self._seat(state, player_id))

    @jit_method
    def _observe_tokens(self, state: State, player_id: Array) -> Tokens:
        return tokens.observe(self._rules, state._table, self._seat(state, player_id))

    @jit_method
    def _resample(self, state: State, player_id: Array, key: Array) -> State:
        table = resample(self._rules, state._table, self._seat(state, player_id), key)
        return episode.with_table(state, table)

    def _player(self, state: State, player_id: ArrayLike | None) -> Array:
        is_current = player_id is None
        return given.player(state.current_player if is_current else player_id, self.num_players)

    def _seat(self, state: State, player_id: ArrayLike) -> Array:
        return i32(player_id)
