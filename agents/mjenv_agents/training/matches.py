"""What training on matches needs: tables at all stages, and a reward for every hand."""

import itertools
from dataclasses import replace
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from mjenv._arrays import iota, row
from mjenv.core.table import Table, with_scores
from mjenv.env.env import Env
from mjenv.env.internals import rules_of, table_of, traits_of, unobserved
from mjenv.env.state import State
from mjenv_agents.policy import sample

_MOST_STEPS = 4096
_SHARPNESS = 0.6  # With it, the chances of `expected_places` match those of matches between bots.
_APART = 100  # points between scores that are level but for their order


def stagger(env: Env, states: State, key: Array) -> State:
    """Moves each table to a random moment of its match, so that the matches end at all times.

    A match is played at random, and its nth moment replaces the one kept with chance 1 / n.
    """

    def advance(carry: tuple[Array, State, State]) -> tuple[Array, State, State]:
        count, states, kept = carry
        move_key, keep_key = jax.random.split(jax.random.fold_in(key, count))
        after = unobserved(jax.vmap(env.step)(states, sample(states.legal_action_mask, move_key)))
        is_kept = (
            jax.random.uniform(keep_key, after.terminated.shape) * count < 1
        ) & ~after.terminated
        kept = jax.tree.map(lambda *pair: jax.vmap(jnp.where)(is_kept, *pair), after, kept)
        return count + 1, after, kept

    def goes_on(carry: tuple[Array, State, State]) -> Array:
        return (carry[0] < _MOST_STEPS) & ~carry[1].terminated.all()

    return lax.while_loop(goes_on, advance, (jnp.int32(2), states, states))[2]


class Standing(NamedTuple):
    """How a match stands."""

    scores: Array  # int32[..., player]
    rotations: Array  # int32[...]: how often the deal has moved on


def standing(env: Env, states: State) -> Standing:
    return Standing(env.scores(states), table_of(states).match.dealer_rotations)


def expected_placement(env: Env, standings: Standing, states: State) -> Array:
    """Computes each player's expected reward for their final place, as float32[..., player].

    Every order of the players gets a chance that grows with how well it fits the scores, and that
    is surer the fewer hands remain. The batch `states` tells how much a hand moves the scores.
    """
    tables, seats = table_of(states), env.num_players
    places = np.array([*itertools.permutations(range(seats))], np.int32)  # [order, player]
    hands_left = jnp.maximum(traits_of(env).match_length - standings.rotations, 1)
    doubt = _payment_deviation(env, tables) * jnp.sqrt(hands_left.astype(jnp.float32))
    leads = standings.scores.astype(jnp.float32) - standings.scores.mean(
        -1, jnp.float32, keepdims=True
    )
    chances = jax.nn.softmax(-_SHARPNESS * (leads / doubt[..., None]) @ places.T.astype(np.float32))
    return chances @ _rewards_by_place(env, row(tables, 0))[places]


def _payment_deviation(env: Env, tables: Table) -> Array:
    """Estimates the standard deviation of a player's payment from each table's last hand."""
    result = tables.match.result
    squares = (result.payments.astype(jnp.float32) ** 2).mean(-1).sum()
    return jnp.sqrt(squares / jnp.maximum((result.hands > 0).sum(), 1)) + env.reward_scale / 100


def _rewards_by_place(env: Env, table: Table) -> Array:
    seats = env.num_players
    scores = env.starting_points + _APART * (seats - 1 - 2 * iota(seats))
    table = replace(with_scores(table, scores), ledger=rules_of(env).new_ledger())
    return rules_of(env).placement_rewards(table)


def spread_placement(
    env: Env, rewards: Array, ended: Array, before: Standing, last: State
) -> Array:
    """Adds each step's change in expected placement to `rewards` of [step, table, player].

    An ending takes back all that was expected, so a match's rewards keep their sum. `before` is how
    each step began, and `last` is the batch after them all.
    """
    standings = jax.tree.map(
        lambda *pair: jnp.concatenate([pair[0], pair[1][None]]), before, standing(env, last)
    )
    expected = expected_placement(env, standings, last)
    return rewards + expected[1:] * ~ended[..., None] - expected[:-1]
