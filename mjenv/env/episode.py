"""Episodes as pgx counts them: rewards, end flags and illegal actions around the core's step."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from mjenv._arrays import bit, i32, iota
from mjenv._ops import fused, once, rarely
from mjenv._ops.bit_planes import packed_result
from mjenv._ops.masks import when
from mjenv._ops.threefry import split_key
from mjenv._tracing import varying_as
from mjenv.core import deal, match, seating
from mjenv.core.actions import NO_ACTION
from mjenv.core.rules import Rules
from mjenv.core.step import legal_actions, play, to_act
from mjenv.core.table import ABSENT, ENDED, Match, Table
from mjenv.env.state import State
from mjenv.hand import packed

_SHOWN = "current_player", "observation", "legal_action_mask"


class _Account(NamedTuple):
    """A table after a step, and what the step earned."""

    table: Table
    rewards: Array  # float32[player]
    rewarded: Array  # int32[player]: the scores that rewards now account for
    is_over: Array  # bool[]: the episode that was stepped has ended


def first_table(rules: Rules, key: Array) -> tuple[Table, Array]:
    """Deals an episode's first hand. Also returns the scores before the deal's own payouts."""
    start = deal.new_match(rules, key)
    return deal.deal(rules, start, rules.new_ledger()), start.scores


def start(rules: Rules, key: Array) -> State:
    """Starts an episode on a shuffled wall."""
    return shown(fused(lambda key: bare_state(rules, *first_table(rules, key)), key))


def start_from(rules: Rules, situation: Match, ledger: Any, wall: Array) -> State:
    """Starts an episode on a given wall."""

    def dealt(situation: Match, ledger: Any, wall: Array) -> State:
        table = deal.deal_wall(rules, situation, ledger, wall)
        return bare_state(rules, table, seating.by_player(rules, table, situation.scores))

    return shown(fused(dealt, situation, ledger, wall))


def bare_state(rules: Rules, table: Table, scores: Array) -> State:
    """Makes an episode's first state, but for what `shown` fills in."""
    state = State(
        **dict.fromkeys(_SHOWN, ABSENT),
        rewards=jnp.zeros(table.num_seats, jnp.float32),
        terminated=jnp.bool_(False),
        truncated=jnp.bool_(False),
        _step_count=i32(0),
        _table=table,
        _legal=ABSENT,
        _rewarded=scores,
        _rules=rules,
    )
    return varying_as(table.wall[0] == 0, state)


def step(state: State, action: Array, reset_key: Array | None, observes: bool = True) -> State:
    """Plays one action. With a `reset_key`, an episode that ends is replaced by a new one."""
    return fused(partial(_step, observes), _without(state, *_SHOWN), action, reset_key)


def _step(observes: bool, state: State, action: Array, reset_key: Array | None) -> State:
    return shown(fused(_advance, state, action, reset_key), state.terminated, observes)


def shown(state: State, was_terminated: ArrayLike = False, observes: bool = True) -> State:
    """Fills in who is to act, and what they may do and see."""
    seat, legal, mask = fused(_decision, _without(state, *_SHOWN, "_legal"), was_terminated)
    player = seating.player_at(state._rules, state._table, seat)
    state = replace(state, current_player=player, legal_action_mask=mask, _legal=legal)
    return replace(state, observation=observe(state, seat) if observes else ABSENT)


def observe(state: State, seat: Array) -> Array:
    return fused(_observe, _without(state, *_SHOWN, "_legal"), seat)


def observe_packed(state: State, seat: Array) -> list[Array]:
    """Observes as `pack_bits` would give the planes, which are then never unpacked."""
    return fused(partial(packed_result, _observe), _without(state, *_SHOWN, "_legal"), seat)


def hand_planes(hands: Array, reds: Array, num_kinds: int) -> Array:
    """Shows packed hands and their red tiles as `Env.observe_hidden` does."""
    copies, red_copies = (packed.unpack(x, num_kinds).T[..., None] for x in (hands, reds))
    return jnp.concatenate([copies > iota(4), red_copies > 0], axis=-1).reshape(num_kinds, -1)


def _without(state: State, *fields: str) -> State:
    return replace(state, **dict.fromkeys(fields, ABSENT))


def _observe(state: State, seat: Array) -> Array:
    return state._rules.observe(state._table, seat)


def _decision(state: State, was_terminated: Array) -> tuple[Array, Array, Array]:
    rules, table = state._rules, state._table
    legal, seat = once((legal_actions(rules, table), to_act(table)))
    return seat, legal, _mask(rules, legal) | (was_terminated | table.match.is_over)


def _advance(state: State, action: Array, reset_key: Array | None) -> State:
    rules, table, resets = state._rules, state._table, reset_key is not None
    is_live = ~(state.terminated | state.truncated | table.match.is_over)
    is_legal = once(bit(state._legal, action))
    mover = to_act(table)
    is_offender = table.seats == seating.player_at(rules, table, mover)
    table = play(rules, table, once(jnp.where(is_live & is_legal, action, NO_ACTION)))
    table = when(is_live & ~is_legal, match.forfeit(rules.flow, table, mover), table)

    account = rarely(
        partial(_conclude, rules),
        is_live & (table.phase == ENDED) | table.match.is_over & resets,
        _account(rules, table, state._rewarded),
        state._rewarded,
        reset_key,
        one_in=rules.flow.hand_ends_one_in,
    )
    penalty = jnp.where(is_offender, -1, jnp.float32(1 / (table.num_seats - 1)))
    is_new = account.is_over & resets
    return replace(
        state,
        rewards=jnp.where(is_live, jnp.where(is_legal, account.rewards, penalty), 0),
        terminated=state.terminated | account.is_over,
        _step_count=(state._step_count + is_live) * ~is_new,
        _table=account.table,
        _rewarded=jnp.where(is_live | is_new, account.rewarded, state._rewarded),
    )


def with_table(state: State, table: Table) -> State:
    """The same moment of an episode, at another table."""
    seen = shown(replace(state, _table=table))
    # After an automatic reset the end flag is set, but the mask is that of the new episode.
    mask = jnp.where(state.legal_action_mask.all(), True, _mask(state._rules, seen._legal))
    return replace(seen, current_player=state.current_player, legal_action_mask=mask)


def _mask(rules: Rules, legal: Array) -> Array:
    return bit(legal, iota(len(rules.flow.actions.names)))


def _conclude(
    rules: Rules, account: _Account, rewarded: Array, reset_key: Array | None
) -> _Account:
    table = match.finish_hand(rules, account.table)
    if reset_key is None:
        return _account(rules, table, rewarded)
    account = _account(rules, when(account.is_over, account.table, table), rewarded)
    table, scores = first_table(rules, split_key(reset_key, 1))
    restarted = account._replace(table=table, rewarded=scores)
    return restarted if rules.episode == "hand" else when(account.is_over, restarted, account)


def _account(rules: Rules, table: Table, rewarded: Array) -> _Account:
    scores, is_over = seating.by_player(rules, table, table.match.scores), table.match.is_over
    rewards = (scores - rewarded).astype(jnp.float32) / rules.reward_scale
    if rules.reward != "points":
        placement = seating.by_player(rules, table, rules.placement_rewards(table)) * is_over
        rewards = placement if rules.reward == "placement" else rewards + placement
    return _Account(table, rewards, scores, is_over)
