"""Games that mjenv writes down come back as the same states, and other tools can read them."""

import json

import jax
import numpy as np
import pytest

import mjenv
import mjenv_agents
from tests.support import games
from tests.support.envs import HANDS, LONG_MATCHES, MATCHES, over, some_games
from tests.support.games import TABLES, assert_same, batched, keys, lane, saved_game, whole_games
from tests.support.records import assert_riichienv_follows


def assert_replays(env, record, states, actions, tmp_path):
    record.save(tmp_path / "game.jsonl.gz")
    loaded = mjenv.Record.load(tmp_path / "game.jsonl.gz")
    assert loaded.env == env and loaded.env.options == env.options
    replayed = list(loaded.replay())
    assert [action for _, action in replayed[:-1]] == list(actions[: len(replayed) - 1])
    ours = jax.tree.map(lambda *x: np.stack(x), *(state for state, _ in replayed))
    assert_same(ours, lane(states, slice(len(replayed))))
    return replayed[-1][0]


@some_games
def test_saved_hands_replay_to_the_same_states(env, tmp_path, run, full):
    (states, actions), tables = whole_games(env), TABLES if full else 24
    (tmp_path / "all").mkdir()
    for table in range(tables):
        record = saved_game(env, table)
        record.save(tmp_path / "all" / f"{table}.jsonl")
        if table < 4 or any("overruled" in event for event in record.events):
            last = assert_replays(
                env, record, lane(states, (slice(None), table)), actions[:, table], tmp_path
            )
            assert last.terminated
    status, output, _ = run("replay", tmp_path / "all", "--json")
    assert (status, json.loads(output)["hands"]) == (0, tables), output


@over(MATCHES, thorough=["riichi-match", "sanma-match", *LONG_MATCHES])
def test_saved_matches_follow_the_env(env, tmp_path, run, full):
    states, actions = whole_games(env)
    record = saved_game(env, 1, names=["a", "b", "c", "d"][: env.num_players])
    players, last = record.events[0]["mjenv"]["players"], lane(states, (-1, 1))
    assert record.names == ["abcd"[player] for player in players]
    assert record.events[-1]["scores"] == env.scores(last)[np.array(players)].tolist()
    assert (
        sum(event["type"] == "start_kyoku" for event in record.events)
        == last._table.match.result.hands
    )
    record.save(tmp_path / "match.jsonl")
    assert run("replay", tmp_path / "match.jsonl")[0] == 0
    if "riichi" in env.action_names:
        assert_riichienv_follows(tmp_path / "match.jsonl", record)
    if full or env.id == "suzume_jong":
        assert_replays(env, record, lane(states, (slice(None), 1)), actions[:, 1], tmp_path)


@over({name: HANDS[name] for name in ("sparrow_mahjong", "riichi")})
def test_games_that_stop_early_or_on_an_illegal_action(env, tmp_path, run):
    states, actions = whole_games(env)
    table = int(np.argmin(states.terminated[6]))
    states, actions = lane(states, (slice(None), table)), actions[:6, table]
    unfinished = mjenv.Record.from_play(env, lane(states, 0), actions)
    assert not assert_replays(env, unfinished, states, actions, tmp_path).terminated

    wrong = int(np.argmin(states.legal_action_mask[6]))
    mjenv.Record.from_play(env, lane(states, 0), [*actions, wrong]).save(tmp_path / "x.jsonl")
    *_, (last, _) = mjenv.Record.load(tmp_path / "x.jsonl").replay()
    assert_same(last, env.step(lane(states, 6), np.int32(wrong)))
    assert run("replay", tmp_path)[0] == 0


@pytest.mark.xdist_group("sparrow_mahjong")
def test_a_lane_of_a_rollout_can_be_saved(tmp_path):
    env = HANDS["sparrow_mahjong"]
    first = batched(env)[0](keys(0))
    _, steps = mjenv.rollout(env, mjenv_agents.load("random", env), 40)(first, jax.random.key(1))
    record = mjenv.Record.from_play(env, lane(first, 3), steps.action[:, 3])
    seen = [state.observation for state, action in record.replay() if action is not None]
    assert len(seen) == np.argmax(steps.terminated[:, 3]) + 1
    np.testing.assert_array_equal(seen, steps.observation[: len(seen), 3])
    for state, cause in (
        (first, "one table"),
        (games.final_states(env, 2), "one table"),
        (lane(games.final_states(env, 2), 0), "first state"),
        (env.resample(lane(first, 0), 0, keys(0)[0]), "resample"),
    ):
        with pytest.raises(ValueError, match=cause):
            mjenv.Record.from_play(env, state, [])


@pytest.mark.xdist_group("suzume_jong")
@pytest.mark.thorough
def test_eval_saves_the_games_that_it_reports(run, refusal, tmp_path):
    command = "eval", "suzume_jong", "--agent", "random", "--deals", 3, "--option", "episode=match"
    status, output, _ = run(*command, "--json", "--save", tmp_path)
    assert (status, output) == run(*command, "--json")[:2]
    records = [mjenv.Record.load(file) for file in tmp_path.glob("*.jsonl")]
    leads = [each.events[-1]["scores"][each.names.index("random")] - 40 for each in records]
    assert len(records) == 9 and np.mean(leads) == pytest.approx(json.loads(output)["mean"])
    assert "--overwrite" in refusal(*command, "--save", tmp_path)
