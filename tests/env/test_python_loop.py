"""A state that was stepped from Python is packed, and must behave as any other."""

import copy
import pickle
from dataclasses import fields, replace

import jax
import jax.numpy as jnp
import pytest

import mjenv
from mjenv.wrappers.single import SingleAgentState
from tests.support.envs import HANDS
from tests.support.games import assert_same

pytestmark = pytest.mark.xdist_group("sparrow_mahjong")

ENV = HANDS["sparrow_mahjong"]
JITTED = jax.jit(ENV.step)


def first_move(state):
    return int(state.legal_action_mask.argmax())


def stepped(step, times=2):
    state = ENV.init(jax.random.key(3))
    for _ in range(times):
        state = step(state, first_move(state))
    assert not state.terminated
    return state


def test_it_plays_the_game_that_a_jitted_step_plays():
    ours = theirs = ENV.init(jax.random.key(3))
    while not theirs.terminated:
        ours, theirs = ENV.step(ours, first_move(ours)), JITTED(theirs, first_move(theirs))
    assert jax.tree.structure(ours) == jax.tree.structure(theirs)
    assert all(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(ours))
    assert_same(ours, theirs)


@pytest.mark.parametrize(
    "use",
    [
        copy.copy,
        copy.deepcopy,
        lambda state: pickle.loads(pickle.dumps(state)),
        lambda state: ENV.step(replace(state, truncated=True), first_move(state)),
        lambda state: jax.jit(lambda: ENV.observe(state, 1))(),
        lambda state: jax.jit(lambda: ENV.step(state, 0))(),
        lambda state: jax.vmap(lambda action: ENV.step(state, action))(jnp.arange(3)),
    ],
    ids=["copy", "deepcopy", "pickle", "replace", "read in jit", "stepped in jit", "vmap"],
)
def test_it_can_be_used_as_any_state_and_stays_whole(use):
    ours, theirs = stepped(ENV.step), stepped(JITTED)
    with jax.checking_leaks():
        assert_same(use(ours), use(theirs))
    assert_same(ENV.step(ours, first_move(ours)), JITTED(theirs, first_move(theirs)))
    assert_same(ours, theirs)


@pytest.mark.parametrize("kind", [mjenv.State, SingleAgentState])
def test_no_default_hides_a_packed_field(kind):
    assert not [field.name for field in fields(kind) if hasattr(kind, field.name)]


def test_a_misspelt_field_is_still_an_error():
    with pytest.raises(AttributeError, match="observations"):
        _ = stepped(ENV.step).observations
