"""The pgx face of the core."""

import dataclasses
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pgx
from jax import Array
from jax.typing import ArrayLike

from mjenv._arrays import i32, row
from mjenv._ops.threefry import key_words
from mjenv._tracing import jit_method
from mjenv._util.validation import choose, require
from mjenv.core import deal, seating
from mjenv.core.resample.worlds import Beliefs, resample
from mjenv.core.rules import Rules
from mjenv.core.table import Match
from mjenv.env import checks, episode, forks, packed_state, symmetry, tokens
from mjenv.env.outcome import Outcome, read_outcome
from mjenv.env.state import State
from mjenv.env.tokens import Tokens


class Env(pgx.Env):
    """One game under fixed rules, as `make` gives it.

    Its methods take one table, and refuse a batch: `jax.vmap` them. All can be jitted.

    Example:
        >>> env = mjenv.make("sparrow_mahjong")
        >>> state = env.init(jax.random.key(0))
        >>> while not state.terminated:
        ...     state = env.step(state, state.legal_action_mask.argmax())
        >>> int(env.outcome(state).hands)
        1
    """

    def __init__(self, rules: Rules, preset: str) -> None:
        self._rules = rules
        self._preset = preset

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Env) and type(other) is type(self) and self._rules == other._rules

    def __hash__(self) -> int:
        return hash(self._rules.id)  # Every step asks for this, and all the options take long.

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self.options.items())
        return f"mjenv.make({self.id!r}{options})"

    @property
    def id(self) -> str:
        """The name that `make` knows the game by."""
        return self._rules.id

    @property
    def version(self) -> str:
        """The game's version, which rises whenever its play, rewards or observations change."""
        return self._rules.version

    @property
    def options(self) -> dict[str, Any]:
        """Every keyword of `mjenv.make` with its value: `make(env.id, **env.options) == env`."""
        return {"preset": self._preset, **dataclasses.asdict(self._rules)}

    @property
    def options_in_force(self) -> dict[str, Any]:
        """The same as `options`, but each None is replaced by the value that it stands for."""
        return self.options | self._rules.derived_options()

    @property
    def num_players(self) -> int:
        """The number of players at a table."""
        return self._rules.flow.seats

    @property
    def num_actions(self) -> int:
        """The length of the action mask."""
        return len(self.action_names)

    @property
    def observation_shape(self) -> tuple[int, int]:
        """The numbers of kinds and of planes."""
        return len(self.kind_names), len(self.plane_names)

    @property
    def reward_scale(self) -> int:
        """The points that make a reward of 1."""
        return self._rules.reward_scale

    @property
    def starting_points(self) -> int:
        """Each player's points when an episode begins."""
        return self._rules.flow.starting_points

    @property
    def action_names(self) -> tuple[str, ...]:
        """What each action does, such as `discard 5m` or `pung`."""
        return self._rules.flow.actions.names

    @property
    def kind_names(self) -> tuple[str, ...]:
        """The kind of tile in each row of the observation, in mpsz notation."""
        return self._rules.flow.tiles.kinds

    @property
    def plane_names(self) -> tuple[str, ...]:
        """What each plane of the observation shows."""
        return self._rules.plane_names

    @property
    def pattern_names(self) -> tuple[str, ...]:
        """The scoring patterns, in the order of `Outcome.patterns`."""
        return self._rules.patterns.names

    @property
    def ending_names(self) -> tuple[str, ...]:
        """The ways in which a hand can end, by `Outcome.ending`."""
        return self._rules.endings

    @cached_property
    def token_roles(self) -> tuple[str, ...]:
        """What a token stands for, by `Tokens.role`."""
        return tokens.roles(self._rules)

    @property
    def token_tiles(self) -> tuple[str, ...]:
        """The tile that a token names, by `Tokens.tile`."""
        return tokens.tile_names(self._rules)

    def init(self, key: Array) -> State:
        """Deals the first hand of an episode, with a random dealer.

        Args:
            key: One JAX key, typed or old-style. It decides every wall of the episode.

        Returns:
            The first `State`.
        """
        forks.refuse_fork()
        checks.one_key(key, "init")
        return self._init(key)

    def step(self, state: State, action: ArrayLike, key: Array | None = None) -> State:
        """Plays the current player's action, and goes on to the next decision.

        Args:
            state: One table.
            action: `int32[]`, an index into `action_names`. Any other number than a legal action
                ends the episode, with a reward of -1 for that player.
            key: Ignored, since the state holds its own.

        Returns:
            The next `State`. A finished one stays as it is, and pays nothing.
        """
        return packed_state.step(type(self)._step, self, state, checks.action(action))

    def observe(self, state: State, player_id: ArrayLike | None = None) -> Array:
        """Shows what a player may know.

        Args:
            state: One table.
            player_id: `int32[]`; by default the current player.

        Returns:
            The planes, as `bool[kind, plane]`.
        """
        return self._observe(state, self._player(state, player_id, "observe"))

    def observe_hidden(self, state: State, player_id: ArrayLike | None = None) -> Array:
        """Shows every concealed hand, for critics and analysis but never for a policy.

        Args:
            state: One table.
            player_id: `int32[]`, whose hand comes first; by default the current player's.

        Returns:
            `bool[kind, 5 * player]`, in turn order: at least 1, 2, 3 and 4 copies, then a red one.
        """
        return self._observe_hidden(state, self._player(state, player_id, "observe_hidden"))

    def observe_tokens(self, state: State, player_id: ArrayLike | None = None) -> Tokens:
        """Shows what a player may know as a padded sequence, for sequence models.

        Args:
            state: One table.
            player_id: `int32[]`; by default the current player.

        Returns:
            `Tokens` of a length that is fixed for the env.
        """
        return self._observe_tokens(state, self._player(state, player_id, "observe_tokens"))

    def resample(
        self,
        state: State,
        player_id: ArrayLike,
        key: Array,
        *,
        tenpai: ArrayLike | Sequence[bool] | None = None,
        weights: ArrayLike | None = None,
    ) -> State:
        """Deals again all that a player cannot see, a match's later walls included.

        The result depends only on what that player may know, and on the key. Whoever has declared
        tenpai gets a ready hand, and by default the other hands are uniformly random.

        Args:
            state: One table.
            player_id: `int32[]`, whose knowledge is kept.
            key: One JAX key.
            tenpai: `bool[player]`, who else gets a ready hand.
            weights: `float32[player, kind]`, each player's relative odds of holding a tile.

        Returns:
            A `State` that this player cannot tell from the given one.

        Example:
            >>> env = mjenv.make("sparrow_mahjong")
            >>> state = env.init(jax.random.key(0))
            >>> other = env.resample(state, 0, jax.random.key(1))
            >>> bool((env.observe(other, 0) == env.observe(state, 0)).all())
            True
        """
        checks.one_key(key, "resample")
        beliefs = Beliefs(
            None if tenpai is None else checks.marks(tenpai, (self.num_players,), "tenpai"),
            None
            if weights is None
            else checks.odds(weights, (self.num_players, len(self.kind_names))),
        )
        return self._resample(state, self._player(state, player_id, "resample"), beliefs, key)

    @property
    def suit_orders(self) -> tuple[tuple[int, ...], ...]:
        """The orders that `permute_suits` takes: those that leave the game's tiles as they are."""
        return symmetry.orders(self._rules)

    def permute_suits(
        self, observation: ArrayLike, mask: ArrayLike, action: ArrayLike, order: Any
    ) -> tuple[Array, Array, Array]:
        """Shows a decision as it would be with the numbered suits renamed.

        A few scoring patterns, such as all green, hold in only some suits.
        docs/simulate/symmetry.md lists them.

        Args:
            observation: `bool[kind, plane]`. This and the next two may have leading axes.
            mask: `bool[action]`, or any values by action, such as probabilities.
            action: `int32[]`.
            order: One of `suit_orders`. Suit `i` of `m`, `p` and `s` becomes suit `order[i]`.
                Under `jit` it cannot be checked, and any other then changes nothing.

        Returns:
            The three, renamed.

        Example:
            >>> env = mjenv.make("riichi")
            >>> state = env.init(jax.random.key(0))
            >>> seen = state.observation, state.legal_action_mask
            >>> *_, action = env.permute_suits(*seen, 0, (2, 0, 1))
            >>> env.action_names[0], env.action_names[action]
            ('discard 1m', 'discard 1s')
        """
        shapes, wanted = (np.shape(observation)[-2:], np.shape(mask)[-1:]), self.observation_shape
        complaint = f"this game's observation and mask end in {wanted} and {self.num_actions}"
        require(shapes == (wanted, (self.num_actions,)), f"{complaint}, not in {shapes}")
        order = checks.one_of(order, self.suit_orders, "order")
        return self._permute_suits(observation, mask, action, order)

    def scores(self, state: State) -> Array:
        """Reads each player's points from a state, as `int32[player]`."""
        return seating.by_player(self._rules, state._table, state._table.match.scores)

    def dealer(self, state: State) -> Array:
        """Reads who deals the current hand from a state, as `int32[]`."""
        return seating.player_at(self._rules, state._table, state._table.match.dealer)

    def outcome(self, state: State) -> Outcome:
        """Reads a state's latest `Outcome`. In a match it stands until the next hand ends."""
        checks.one_table(state, "outcome")
        return self._outcome(state)

    def wall(self, state: State) -> Array:
        """Reads the current hand's whole wall from a state, as `uint8[tile]` for `init_from`."""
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
        """Starts an episode from a given wall.

        Args:
            wall: Every tile of the game, as mpsz text, a list of names, or `uint8[tile]`. Whole
                hands come first, from the dealer on, then the draws. Replacements come off the end.
                With private walls, the draws belong to each player in turn.
            dealer: `int32[]`, the player who deals.
            scores: `int32[player]`; by default the starting points.
            passes: `int32[]`, how often the deal has moved on to the next player.
            hands_played: `int32[]`; by default as many as `passes`.
            key: A JAX key for the walls of a match's later hands.
            **situation: What else the game carries from hand to hand, such as `honba`.

        Returns:
            The first `State`.

        Example:
            >>> env = mjenv.make("sparrow_mahjong")
            >>> state = env.init(jax.random.key(0))
            >>> int(env.init_from(env.wall(state), dealer=2).current_player)
            2
        """
        progress = {
            "dealer": dealer,
            "scores": scores,
            "passes": passes,
            "hands_played": hands_played,
        }
        start, ledger = self._situation(key, **progress, **situation)
        start = seating.seated(self._rules, start, ledger)
        return self._init_from(start, ledger, checks.wall(wall, self._rules.flow.tiles))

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
        start, ledger = self._new_match(np.zeros(2, np.uint32) if key is None else key)
        start = replace(
            start,
            dealer=checks.player(dealer, self.num_players),
            dealer_rotations=checks.counts(passes, (), "passes"),
            hand_number=checks.counts(
                passes if hands_played is None else hands_played, (), "hands_played"
            ),
        )
        if scores is not None:
            start = replace(start, scores=checks.points(scores, self.num_players))
        for name, value in situation.items():
            shape = np.shape(getattr(ledger, choose(name, rules.situation, f"{self.id} situation")))
            ledger = replace(ledger, **{name: checks.counts(value, shape, name)})
        return start, ledger

    def _init_seated(self, wall: Any, start: dict[str, Any], players: list[int], key: Any) -> State:
        """Deals from a record's `start`, whose seats hold `players`."""
        unturned = self._rules.seating(*self._situation(key, **start))
        places = players[0] - (0 if unturned is None else int(unturned[0]))
        return self._init_from(*self._situation(key, **seating.turned(start, places)), wall)

    @cached_property
    def _for_one_hand(self) -> "Env":
        """Plays the same hands, numbers the players by seat, and stops after one."""
        return Env(self._rules.for_one_hand, self._preset)

    @jit_method
    def _new_match(self, key: Array) -> tuple[Match, Any]:
        return deal.new_match(self._rules, key), self._rules.new_ledger()

    @jit_method
    def _init_from(self, start: Match, ledger: Any, wall: Array) -> State:
        return episode.start_from(self._rules, start, ledger, wall)

    @jit_method
    def _init(self, key: Array) -> State:
        return episode.start(self._rules, key)

    @jit_method
    def _step(self, state: State, action: ArrayLike) -> State:
        return self._advance(state, action)

    def _advance(
        self, state: State, action: ArrayLike, reset_key: Array | None = None, observes: bool = True
    ) -> State:
        require(state._rules == self._rules, "this state belongs to an env with other rules")
        return episode.step(state, i32(action), reset_key, observes)

    @jit_method
    def _outcome(self, state: State) -> Outcome:
        return read_outcome(self._rules, state._table)

    @jit_method
    def _observe(self, state: State, player_id: ArrayLike) -> Array:
        return episode.observe(state, self._seat(state, player_id))

    @jit_method
    def _observe_hidden(self, state: State, player_id: Array) -> Array:
        return episode.hand_planes(*self._hands(state, player_id), len(self.kind_names))

    def _hands(self, state: State, player_id: Array) -> tuple[Array, Array]:
        table = state._table
        order = table.seat_after(self._seat(state, player_id), table.seats)
        return row((table.hands, table.reds), order)

    @jit_method
    def _observe_tokens(self, state: State, player_id: Array) -> Tokens:
        return tokens.observe(self._rules, state._table, self._seat(state, player_id))

    @jit_method
    def _resample(self, state: State, player_id: Array, beliefs: Beliefs, key: Array) -> State:
        rules, seat = self._rules, self._seat(state, player_id)
        players = seating.player_at(rules, state._table, state._table.seats)
        table = resample(rules, state._table, seat, row(beliefs, players), key_words(key))
        return episode.with_table(state, table)

    @jit_method
    def _permute_suits(self, *decision: Array) -> tuple[Array, Array, Array]:
        return symmetry.permute(self._rules, *decision)

    def _player(self, state: State, player_id: ArrayLike | None, method: str) -> Array:
        checks.one_table(state, method)
        is_current = player_id is None
        return checks.player(state.current_player if is_current else player_id, self.num_players)

    def _seat(self, state: State, player_id: ArrayLike) -> Array:
        return seating.seat_of(self._rules, state._table, i32(player_id))
