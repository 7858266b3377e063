"""What every environment promises. A new variant joins by being in `mjenv.available_envs`."""

import functools

import flax.serialization
import jax
import numpy as np
import pgx
import pytest
from pgx.experimental import act_randomly, auto_reset

import mjenv
import mjenv.pgx
from tests.support import games
from tests.support.envs import (
    ALIKE,
    HANDS,
    LONG_MATCHES,
    MATCHES,
    every_episode,
    every_game,
    over,
    some_games,
)
from tests.support.games import PUBLIC, TABLES, assert_same, batched, keys, lane, playout
from tests.support.tables import tiles_in_play


def advanced(env, steps=7):
    """A batch part way through its hands, and a legal action for each table."""
    for count, (state, actions, _) in enumerate(playout(env, seed=3, bot_share=0)):
        if count == steps:
            return state, actions
    raise AssertionError("every table ended early")


@every_episode
def test_first_state(env):
    state = batched(env)[0](keys(0))
    assert isinstance(env, pgx.Env) and isinstance(state, pgx.State)
    assert state.env_id == env.id
    assert mjenv.make(env.id, **env.options) == env
    assert {name for name in vars(state) if not name.startswith("_")} == set(PUBLIC)
    assert {name: (x.dtype.name, x.shape[1:]) for name, x in games.public(state).items()} == {
        "current_player": ("int32", ()),
        "observation": ("bool", env.observation_shape),
        "rewards": ("float32", (env.num_players,)),
        "terminated": ("bool", ()),
        "truncated": ("bool", ()),
        "legal_action_mask": ("bool", (env.num_actions,)),
    }
    assert not (state.rewards.any() or state.terminated.any() or state._step_count.any())
    assert set(state.current_player.tolist()) == set(range(env.num_players))
    assert len(set(env.action_names)) == env.num_actions
    assert len(set(env.plane_names)) == len(env.plane_names)


@every_episode
def test_invariants_of_play(env):
    total = np.zeros((TABLES, env.num_players))
    for count, (before, _, state) in enumerate(playout(env, seed=1)):
        assert count < 20_000, "an episode does not end"
        assert state.legal_action_mask.any(-1).all()
        assert state.legal_action_mask[state.terminated].all()
        assert not state.rewards[before.terminated].any()
        np.testing.assert_array_equal(state._step_count, before._step_count + ~before.terminated)
        staked = 1000 * getattr(state._table.ledger, "deposits", 0)
        points = state._table.match.scores.sum(-1) + staked
        np.testing.assert_array_equal(points, env.starting_points * env.num_players)
        found, taken = tiles_in_play(env, lane(state._table, count % TABLES))
        assert found == taken
        total += state.rewards
    change = jax.vmap(env.scores)(state) - env.starting_points
    np.testing.assert_allclose(total * env.reward_scale, change, atol=0.1)
    assert change.any()


@over(MATCHES, thorough=LONG_MATCHES)
def test_every_hand_of_a_match_has_a_wall_of_its_own(env):
    table = games.whole_games(env)[0]._table
    numbers, walls = table.match.hand_number, {}
    for step, index in np.argwhere(np.diff(numbers, axis=0, prepend=-1)):
        walls[index, numbers[step, index]] = table.wall[step, index].tobytes()
    assert len(set(walls.values())) == len(walls) > 3 * TABLES


@every_game
def test_a_finished_state_stays_as_it_is(env):
    state = games.final_states(env, seed=2)
    for action in (0, -5, 9999):
        after = batched(env)[1](state, np.full(TABLES, action, np.int32))
        assert_same(after, state.replace(rewards=0 * state.rewards))


@every_game
@pytest.mark.parametrize("flag", ["terminated", "truncated"])
def test_end_flags_can_be_set_and_cleared_from_outside(env, flag):
    step, yes = batched(env)[1], np.ones(TABLES, bool)
    state, actions = advanced(env, steps=0)
    paused = step(state.replace(**{flag: yes}), actions)
    assert getattr(paused, flag).all() and not paused.rewards.any()
    assert_same(step(paused.replace(**{flag: ~yes}), actions), step(state, actions))

    revived = step(games.final_states(env, seed=2).replace(terminated=~yes), actions)
    assert revived.terminated.all() and not revived.rewards.any()


@every_game
@pytest.mark.parametrize("wrong", ["masked", 9999, -9999, 2**31 - 1])
def test_an_illegal_action_ends_the_episode(env, wrong):
    state, _ = advanced(env)
    actions = (
        np.argmin(state.legal_action_mask, -1) if wrong == "masked" else np.full(TABLES, wrong)
    )
    after = batched(env)[1](state, actions.astype(np.int32))
    gain = 2 if env is HANDS["pgx_v1"] else 1 / (env.num_players - 1)
    expected = np.where(np.arange(env.num_players) == state.current_player[:, None], -1, gain)
    np.testing.assert_allclose(after.rewards, expected * ~state.terminated[:, None], rtol=1e-6)
    assert after.terminated.all() and after.legal_action_mask.all()
    endings = np.array(env.ending_names)[jax.vmap(env.outcome)(after).ending]
    assert set(endings[~state.terminated]) == {"illegal_action"}


@some_games
def test_one_table_plays_as_in_a_batch_with_either_kind_of_key(env):
    state = env.init(keys(4)[5])
    if env.id == "sparrow_mahjong":  # every game reads its key in the same way
        assert_same(state, env.init(jax.random.wrap_key_data(keys(4)[5])))
    for before, actions, _ in playout(env, seed=4):
        assert_same(state, lane(before, 5))
        state = env.step(state, actions[5], None)


@functools.cache
def play_with_resets(env, steps):
    """pgx's `auto_reset`, spelt out: first states, actions, keys, rewards, last states."""
    init, step = batched(env)
    first = state = jax.device_get(init(keys(6)))
    moves, endings = [], 0
    for count in range(steps):
        actions = np.array(act_randomly(keys(count)[0], state.legal_action_mask))
        actions[count % TABLES] -= 999 * (count % 9 == 0)  # now and then an illegal one
        old = step(state.replace(terminated=np.zeros(TABLES, bool)), actions)
        new = init(jax.vmap(jax.random.split)(keys(count))[:, 1])
        old, new = jax.device_get(
            (old, new.replace(terminated=old.terminated, rewards=old.rewards))
        )
        state = jax.tree.map(
            lambda a, b, ended=old.terminated: np.where(ended, a.T, b.T).T, new, old
        )
        moves.append((actions, keys(count), state.rewards))
        endings += old.terminated.sum()
    assert endings >= TABLES
    return first, *(np.stack(each, axis=1) for each in zip(*moves, strict=True)), state


@over(HANDS | {"suzume_jong-match": MATCHES["suzume_jong-match"]}, thorough=(*ALIKE, "riichi"))
def test_auto_reset_under_nested_vmap_scan_and_a_batched_cond(env):
    first, actions, step_keys, rewards, last = play_with_resets(
        env, 400 if env in MATCHES.values() else 120
    )
    step, is_stepped = mjenv.auto_reset(env.step, env.init), np.arange(TABLES) % 4 != 0

    def play(state, actions, step_keys, is_stepped):
        def advance(state, move):
            state = jax.lax.cond(is_stepped, step, lambda same, *_: same, state, *move)
            return state, state.rewards

        return jax.lax.scan(advance, state, (actions, jax.random.wrap_key_data(step_keys)))

    arguments = first, actions, step_keys, is_stepped
    grid = jax.tree.map(lambda x: x.reshape(4, TABLES // 4, *x.shape[1:]), arguments)
    played = jax.jit(jax.vmap(jax.vmap(play)))(*grid)
    played = jax.tree.map(lambda x: np.reshape(x, (TABLES, *x.shape[2:])), jax.device_get(played))
    assert_same(lane(played, is_stepped), lane((last, rewards), is_stepped))
    assert_same(lane(played[0], ~is_stepped), lane(first, ~is_stepped))


@over(HANDS, thorough=(*ALIKE, "riichi"))
def test_the_auto_reset_of_pgx(env):
    first, actions, step_keys, rewards, last = play_with_resets(env, 120)
    step, state = jax.jit(jax.vmap(auto_reset(env.step, env.init))), first
    for count in range(120):
        state = step(state, actions[:, count], step_keys[:, count])
        assert_same(state.rewards, rewards[:, count])
    assert_same(state, last)


@over(HANDS, thorough=(*ALIKE, "riichi"))
def test_pgx_api_test(env):
    mjenv.pgx.api_test(env, num=1, use_key=False)


@every_game
def test_observe_shows_any_player(env):
    state, _ = advanced(env)
    look = jax.jit(jax.vmap(env.observe))
    np.testing.assert_array_equal(look(state, state.current_player), state.observation)
    hidden = jax.vmap(env.observe_hidden)(state)
    hand = [env.plane_names.index(f"hand/{part}") for part in (1, 2, 3, 4, "red")]
    views = [np.asarray(look(state, np.full(TABLES, p)))[..., hand] for p in range(env.num_players)]
    np.testing.assert_array_equal(hidden[..., :5], state.observation[..., hand])
    assert hidden.sum() == sum(view.sum() for view in views)
    assert not np.array_equal(views[0], views[1])


@every_game
def test_states_survive_flax_serialisation(env):
    state, _ = advanced(env)
    blank = jax.tree.map(np.zeros_like, state)
    assert_same(flax.serialization.from_bytes(blank, flax.serialization.to_bytes(state)), state)
