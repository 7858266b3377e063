"""The same games on any number of devices, and programs that accelerators can run."""

import functools
import pickle
import re
import subprocess
import sys

import jax
import numpy as np
import pytest
from jax.sharding import NamedSharding, PartitionSpec

import mjenv
import mjenv_agents
from mjenv import _ways
from mjenv._devices import cores
from mjenv._devices.sharding import TABLES, mesh_of
from mjenv._fast import kernels, stages
from tests.support import games, own
from tests.support.envs import ALIKE, HANDS, MATCHES, over
from tests.support.games import assert_same, batched, keys, lane

# One env of each variant, with as much of the core in its program as it can have.
FULLEST = {"sparrow_mahjong": HANDS["sparrow_mahjong"]} | MATCHES
SPARROW = HANDS["sparrow_mahjong"]
each_default_way = pytest.mark.parametrize("way", ["native", "loop"], indirect=True)


def stepper(env):
    """Not shared with other tests, so that it is lowered afresh."""
    return jax.jit(jax.vmap(mjenv.auto_reset(env.step, env.init)))


def shapes(env, tables):
    step_keys = jax.ShapeDtypeStruct((tables, 2), np.uint32)
    states = jax.eval_shape(jax.vmap(env.init), step_keys)
    return states, jax.ShapeDtypeStruct((tables,), np.int32), step_keys


@pytest.mark.xdist_group("sparrow_mahjong")
def test_a_rollout_plays_the_same_games_on_one_device_and_on_all():
    env = SPARROW
    first, policy = lane(batched(env)[0](keys(0)), slice(10)), mjenv_agents.load("random", env)
    alone, shared = (
        mjenv.rollout(env, policy, 150, devices=devices)(first, jax.random.key(1))
        for devices in (jax.devices()[:1], None)
    )
    assert jax.local_device_count() == 3  # so ten tables do not share out evenly
    assert_same(alone, shared)
    assert shared[1].terminated.any(0).all()


@pytest.mark.xdist_group("sparrow_mahjong")
def test_a_rollout_keeps_each_decision_and_leaves_the_tables_on_their_devices():
    init, step = batched(SPARROW)

    def policy(observation, mask, key, preferences):
        return (mask * preferences).argmax()

    preferences, state = np.arange(1, 12), init(keys(0))
    play = mjenv.rollout(SPARROW, policy, 6, devices=jax.devices()[:2])
    last, kept = play(state, jax.random.PRNGKey(0), preferences)
    assert len(last.observation.sharding.device_set) == 2
    for moment in range(6):
        actions = (state.legal_action_mask * preferences).argmax(-1).astype(np.int32)
        after, is_first_episode = step(state, actions), np.asarray(~state.terminated)
        seen = state.observation, state.legal_action_mask, state.current_player
        expected = mjenv.Transition(*seen, actions, after.rewards, after.terminated)
        assert_same(lane(lane(kept, moment), is_first_episode), lane(expected, is_first_episode))
        state = after


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("devices", "tables", "remembers"), [(1, 6, False), (2, 6, True), (3, 7, False)]
)
def test_a_rollout_compiles_once_for_first_states_and_its_own(devices, tables, remembers, caplog):
    policy = own.by_memory(SPARROW) if remembers else mjenv_agents.load("random", SPARROW)
    play = mjenv.rollout(SPARROW, policy, 1, devices=jax.devices()[:devices])
    first, key = lane(batched(SPARROW)[0](keys(0)), slice(tables)), jax.random.key(0)
    with jax.log_compiles():
        states = play(play(play(first, key)[0], key)[0], key)[0]
    assert caplog.text.count("Compiling jit(play)") == 1
    assert play.eval_shape(states, key)[0].terminated.shape == (tables,)


def test_a_rollout_refuses_a_single_table_and_no_steps():
    policy, key = mjenv_agents.load("random", SPARROW), jax.random.key(0)
    with pytest.raises(ValueError, match="one batch of tables"):
        mjenv.rollout(SPARROW, policy, 1)(SPARROW.init(key), key)
    with pytest.raises(ValueError, match="steps must be above 0"):
        mjenv.rollout(SPARROW, policy, 0)


@pytest.mark.xdist_group("sparrow_mahjong")
@pytest.mark.parametrize("how", ["jit", "shard_map", "pmap"])
def test_users_can_share_tables_out_themselves(how):
    mesh, shares = mesh_of(jax.devices()[:2]), PartitionSpec(TABLES)
    step = jax.vmap(SPARROW.step)

    def by_pmap(*batch):
        halves = jax.tree.map(lambda x: x.reshape(2, len(x) // 2, *x.shape[1:]), batch)
        return jax.tree.map(np.concatenate, jax.device_get(in_halves(*halves)))

    in_halves = jax.pmap(step, devices=jax.devices()[:2])
    spread = {
        "jit": jax.jit(step, in_shardings=NamedSharding(mesh, shares)),
        "shard_map": jax.jit(jax.shard_map(step, mesh=mesh, in_specs=shares, out_specs=shares)),
        "pmap": by_pmap,
    }[how]
    for before, actions, after in games.playout(SPARROW, seed=1):
        assert_same(spread(before, actions), after)


@over(FULLEST, thorough=FULLEST)
def test_the_step_lowers_for_accelerators_without_callbacks_or_64_bit_types(env):
    exported = jax.export.export(stepper(env), platforms=("cuda", "tpu"))(*shapes(env, 1024))
    program = exported.mlir_module()
    assert "stablehlo.reduce_window" in program  # They queue the tables that need rare work.
    assert not re.search(r"stablehlo\.(custom_call|infeed|outfeed|send|recv)|xla_cpu", program)
    operations = re.sub(r"<\{.*?\}>", "", program)  # their attributes are no arrays
    assert not re.search(r"tensor<(\d+x)*(u?i|f)64>", operations)


@over(FULLEST, thorough=FULLEST)
def test_a_gpus_way_and_64_bit_mode_change_no_result(env):
    """Compares 4,096 moves from real play, as they come and then only those that end a hand."""
    moves = [move for move, _ in zip(games.playout(env, seed=1), range(200), strict=False)]
    before, actions, after = jax.tree.map(lambda *x: np.concatenate(x), *moves)
    ends_hand = before._table.match.result.hands != after._table.match.result.hands
    rng, tables = np.random.default_rng(0), 4096
    actions[rng.random(len(actions)) < 0.005] = 99  # This ends even a match, which is then reset.
    going_on = np.flatnonzero(~before.terminated)
    batches = [rng.choice(rows, tables) for rows in (going_on, np.flatnonzero(ends_hand))]
    assert tables > 2 * _ways.chunk_size(tables / env._rules.flow.hand_ends_one_in)
    step_keys = rng.integers(2**32, size=(tables, 2), dtype=np.uint32)

    def played():
        step = stepper(env)
        return [step(lane(before, rows), actions[rows], step_keys) for rows in batches]

    with _ways.in_use("loop"):
        plain = played()
    with _ways.in_use("chunk"), jax.enable_x64():
        actions = actions.astype(np.int64)
        ours, first = played(), jax.jit(jax.vmap(env.init))(keys(1))
    assert_same((ours, first), (plain, moves[0][0]))
    assert_same(*(jax.tree.map(lambda x: x.dtype.name, states) for states in (ours, plain)))
    assert plain[0].terminated.any() and after._table.match.result.winners[batches[1]].any()


@over(FULLEST, thorough=[f"{name}-match" for name in ALIKE])
def test_no_table_of_constants_is_copied_for_each_lane(env):
    tables = 7919  # no other axis is this long
    program = stepper(env).lower(*shapes(env, tables)).as_text()
    sizes = [
        np.prod([int(length) for length in shape.split("x")]) // tables
        for shape in set(re.findall(rf"tensor<((?:\d+x)*{tables}(?:x\d+)*)x[a-z]", program))
    ]
    assert max(sizes) <= 2 * np.prod(env.observation_shape) + 32 * 11
    assert "stablehlo.scatter" not in program  # on a CPU, all rare work is done in native loops


def some_play(env):
    """Deals, plays with resets, and asks the env all that it can be asked, for one table."""
    step, policy = mjenv.auto_reset(env.step, env.init), mjenv_agents.load("random", env)

    def play(key):
        def decide(state, key):
            return step(state, policy(state.observation, state.legal_action_mask, key), key), None

        state = jax.lax.scan(decide, env.init(key), jax.random.split(key, 90))[0]
        views = env.observe_hidden(state), env.observe_tokens(state), env.outcome(state)
        return state, views, env.resample(state, 0, key)

    return jax.vmap(play)


@over({name: HANDS[name] for name in ("sparrow_mahjong", "riichi")}, thorough=["riichi"])
@each_default_way
def test_jax_as_people_write_it(env, way):
    expected, shares = jax.jit(some_play(env))(keys(0)), PartitionSpec(TABLES)
    mesh = jax.make_mesh((2,), (TABLES,), axis_types=(jax.sharding.AxisType.Auto,))
    with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        spread = jax.shard_map(some_play(env), mesh=mesh, in_specs=shares, out_specs=shares)
        assert_same(jax.jit(spread)(keys(0)), expected)


@pytest.mark.thorough
@each_default_way
@over(FULLEST | {"pgx_v1": mjenv.make("sparrow_mahjong", preset="pgx_v1")})
def test_every_game_can_be_shared_out_by_shard_map(env, way):
    shares, mesh = PartitionSpec(TABLES), mesh_of(jax.devices()[:2])
    spread = jax.shard_map(some_play(env), mesh=mesh, in_specs=shares, out_specs=shares)
    with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        assert jax.eval_shape(spread, keys(0))[0].terminated.shape == (games.TABLES,)


@pytest.mark.xdist_group("sparrow_mahjong")
@each_default_way
def test_tables_on_a_mesh_with_explicit_axes(way):
    init, step = batched(SPARROW)
    mesh, actions = jax.make_mesh((2,), (TABLES,)), np.zeros(games.TABLES, np.int32)
    with jax.set_mesh(mesh):
        spread = jax.device_put((keys(0), actions), NamedSharding(mesh, PartitionSpec(TABLES)))
        after = step(init(spread[0]), spread[1])
    assert len(after.observation.sharding.device_set) == 2
    assert_same(after, step(init(keys(0)), actions))


@pytest.mark.xdist_group("sparrow_mahjong")
@each_default_way
def test_gradients_pass_a_step_and_auto_reset_can_be_pickled(way):
    step, key = mjenv.auto_reset(SPARROW.step, SPARROW.init), keys(0)[0]
    state = SPARROW.init(key)

    def total(rewards):
        return (rewards * step(state.replace(rewards=rewards), 99, key).rewards).sum()

    after = pickle.loads(pickle.dumps(step))(state, 99, key)
    assert_same(jax.grad(total)(state.rewards), after.rewards)
    assert after.rewards.min() == -1


def test_auto_reset_sees_through_jit_but_no_other_wrapper():
    plain, key = mjenv.auto_reset(SPARROW.step, SPARROW.init), keys(0)[0]
    assert mjenv.auto_reset(jax.jit(SPARROW.step), jax.jit(SPARROW.init)) == plain

    @functools.wraps(jax.jit(SPARROW.step))
    def doubled(state, action, key):
        after = SPARROW.step(state, action)
        return after.replace(rewards=2 * after.rewards)

    assert mjenv.auto_reset(doubled, SPARROW.init)(SPARROW.init(key), 99, key).rewards.min() == -2


@pytest.mark.xdist_group("sparrow_mahjong")
def test_only_a_large_batch_beside_idle_cores_is_left_to_threads(monkeypatch):
    before, actions, after = next(games.playout(SPARROW, seed=1))

    def lowered(usable, most_tables):
        monkeypatch.setattr(kernels, "usable_cores", lambda: usable)
        monkeypatch.setattr(stages, "_MOST_KERNEL_TABLES", most_tables)
        return jax.jit(jax.vmap(SPARROW.step)).lower(before, actions)

    busy, small, threaded = lowered(1, 1), lowered(2, games.TABLES), lowered(2, 1)
    calls = [x.as_text().count("xla_cpu_small_call") for x in (busy, small, threaded)]
    assert calls[0] == calls[1] > calls[2]
    assert_same(threaded.compile()(before, actions), after)


@pytest.mark.parametrize(("usable", "expected"), [(2, 2), (8, 3)])
def test_cores_keep_to_the_machine_and_the_users_devices(usable, expected, monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: usable)
    assert cores.usable_cores() == expected  # These tests give JAX three devices.


def test_use_all_cores_gives_a_device_for_each_until_jax_has_started():
    start = "import jax, mjenv, mjenv._devices.cores as c; c.usable_cores = lambda: 5;"
    early = start + "assert mjenv.use_all_cores() == jax.device_count() == 5"
    subprocess.run([sys.executable, "-c", early], check=True)
    late = [sys.executable, "-c", start + "jax.devices(); mjenv.use_all_cores()"]
    assert "before mjenv.make" in subprocess.run(late, capture_output=True, text=True).stderr


def test_a_riichi_table_takes_at_most_2_kb_beside_its_observation():
    state = jax.eval_shape(HANDS["riichi"].init, jax.random.key(0)).replace(observation=None)
    assert sum(x.size * x.dtype.itemsize for x in jax.tree.leaves(state)) <= 2000
