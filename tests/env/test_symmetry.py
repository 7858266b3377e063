"""Renaming the suits of a decision gives what a wall with renamed suits would have shown."""

import runpy
from pathlib import Path

import jax
import numpy as np
import pytest

import mjenv
from mjenv import registry
from mjenv.records.playback import batched_start
from tests.support import games
from tests.support.envs import HANDS, every_game
from tests.support.games import assert_same

RED, HONOURS = 64, 27
REVERSIBLE = [*(f"{x}p" for x in "1234589"), *(f"{x}s" for x in "245689"), "5z"]


def renamed(walls, order):
    kinds = walls % RED
    shift = 9 * (np.array([*order, 3, 4, 5])[kinds // 9] - kinds // 9)
    return (walls + shift * (kinds < HONOURS)).astype(np.uint8)


def may_be_reversible(env, states):
    """Whether a player holds only tiles that look the same upside down, which scores in MCR."""
    held = np.asarray(states.observation)[..., env.plane_names.index("hand/1")]
    return ~held[:, ~np.isin(env.kind_names, REVERSIBLE)].any(-1)


@every_game
def test_it_is_the_game_on_a_renamed_wall(env):
    rng, (init, step) = np.random.default_rng(5), games.batched(env)
    box = np.asarray(env.wall(init(games.keys(0))))[0]
    walls = np.stack([games.clustered(rng, box, box % RED) for _ in range(games.TABLES)])
    steps = list(games.playout(env, 0, eager_share=0.5, start=batched_start(env, walls, {})))
    for order in env.suit_orders[1::2][:2] or env.suit_orders:
        has_suits = len(env.kind_names) > HONOURS
        state = batched_start(env, renamed(walls, order) if has_suits else walls, {})
        is_alike = np.ones(games.TABLES, bool)
        for before, actions, after in steps:
            found = env.permute_suits(before.observation, before.legal_action_mask, actions, order)
            if env.id == "mcr":
                differs_in_win = np.asarray(found[1] != state.legal_action_mask)[:, -1]
                is_reversible = may_be_reversible(env, before) | may_be_reversible(env, state)
                is_alike &= ~(differs_in_win & is_reversible)
            theirs = state.observation, state.legal_action_mask
            state = step(state, found[2])
            pairs = zip((*found[:2], after.rewards), (*theirs, state.rewards), strict=True)
            for ours, played in games.on_host(list(pairs)):
                assert_same(ours[is_alike], played[is_alike])
        assert is_alike.mean() > 0.9


def test_each_game_lists_the_orders_that_keep_its_tiles():
    assert len(HANDS["riichi"].suit_orders) == 6
    assert HANDS["sanma"].suit_orders == ((0, 1, 2), (0, 2, 1))  # Its characters lack 2 to 8.
    env = HANDS["sanma"]
    seen = np.zeros(env.observation_shape, bool), np.zeros(env.num_actions, bool)
    with pytest.raises(ValueError, match=r"must be one of .* not \[1, 0, 2\]"):
        env.permute_suits(*seen, 0, (1, 0, 2))
    with pytest.raises(ValueError, match="observation and mask end in"):
        env.permute_suits(seen[0].T, seen[1], 0, (0, 1, 2))


def test_each_table_can_have_its_own_order():
    env = HANDS["riichi"]
    seen = np.zeros(env.observation_shape, bool), np.zeros(env.num_actions, bool)
    permute = jax.vmap(env.permute_suits, (None, None, None, 0))
    found = permute(*seen, env.action_names.index("discard 5mr"), np.array(env.suit_orders))[2]
    assert [env.action_names[x][-2] for x in found] == [*"mmppss"]


def test_a_variant_must_say_which_of_its_own_planes_are_kinds(monkeypatch):
    monkeypatch.setattr(registry, "_PRESETS", dict(registry._PRESETS))
    teahouse = runpy.run_path(Path(__file__).parents[2] / "examples/teahouse.py")["Teahouse"]
    mjenv.register(type("Other", (teahouse,), {"id": "other", "own_plane_names": ("mine",)})())
    seen = np.zeros((34, 128), bool), np.zeros(75, bool), 0, (1, 0, 2)
    assert mjenv.make("teahouse").permute_suits(*seen)[2] == 9
    with pytest.raises(ValueError, match="own_kind_planes"):
        mjenv.make("other").permute_suits(*seen)
