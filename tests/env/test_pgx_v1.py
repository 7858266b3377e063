"""`preset="pgx_v1"` against pgx itself."""

import jax
import numpy as np
import pgx
import pytest
from pgx.experimental import auto_reset

import mjenv
from tests.support.games import assert_same, batched_policy, public, random_actions

TABLES = 2048
OURS, THEIRS = mjenv.make("sparrow_mahjong", preset="pgx_v1"), pgx.make("sparrow_mahjong")
pytestmark = pytest.mark.xdist_group("against_pgx")


def both(make):
    return [jax.jit(jax.vmap(make(env))) for env in (OURS, THEIRS)]


INITS, STEPS = both(lambda env: env.init), both(lambda env: env.step)


def choose(rng, state, keys, bot_share):
    mask = np.asarray(state.legal_action_mask)
    by_bot = batched_policy(OURS, "greedy")(state.observation, mask, keys)
    return np.where(rng.random(TABLES) < bot_share, by_bot, random_actions(rng, mask))


@pytest.mark.parametrize(("bot_share", "illegal_share"), [(0, 0), (0.9, 0), (0.5, 0.1)])
def test_same_public_fields_on_every_step(bot_share, illegal_share):
    rng = np.random.default_rng(0)
    keys = jax.random.split(jax.random.PRNGKey(int(10 * bot_share)), TABLES)
    states = [init(keys) for init in INITS]
    is_sound = np.ones(TABLES, bool)
    for _ in range(30):
        assert_same(*map(public, states))
        actions = choose(rng, states[0], keys, bot_share)
        any_kind = rng.integers(11, size=TABLES, dtype=np.int32)
        actions = np.where(rng.random(TABLES) < illegal_share, any_kind, actions)
        # Our rivers have no room for a fifth copy, so only the public fields show one.
        is_fifth = np.asarray(states[0]._table.rivers)[np.arange(TABLES), 4 * actions + 3] != 0
        is_sound &= states[0].terminated | ~is_fifth
        states = [step(state, actions) for step, state in zip(STEPS, states, strict=True)]
    assert states[0].terminated.all()
    for player in range(3):
        views = [jax.vmap(env._observe, (0, None)) for env in (OURS, THEIRS)]
        assert_same(views[0](states[0], player)[is_sound], views[1](states[1], player)[is_sound])


@pytest.mark.thorough
def test_same_games_through_resets():
    wrappers = {OURS: mjenv.auto_reset, THEIRS: auto_reset}
    steps = both(lambda env: wrappers[env](env.step, env.init))
    rng, keys = np.random.default_rng(1), jax.random.split(jax.random.PRNGKey(1), TABLES)
    states = [init(keys) for init in INITS]
    for count in range(40):
        keys = jax.random.split(jax.random.PRNGKey(100 + count), TABLES)
        actions = choose(rng, states[0], keys, 0.5)
        states = [step(state, actions, keys) for step, state in zip(steps, states, strict=True)]
        assert_same(*map(public, states))
