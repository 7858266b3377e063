"""Datasets from records, from own logs and from play, in memory and on disk."""

import json
import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from operator import getitem

import jax
import numpy as np
import pytest
from mahjong.shanten import Shanten

import mjenv
import mjenv_agents
from mjenv.datasets import folder, from_records
from mjenv.records.events import as_seen_by
from mjenv.records.formats import sources
from mjenv_agents import dataset_extras
from tests.support.envs import HANDS, MATCHES, over
from tests.support.games import assert_same, saved_game
from tests.support.records import RECORD

SPARROW, RIICHI = HANDS["sparrow_mahjong"], HANDS["riichi"]
# Another game, since the last seat holds another tile.
RATED = RECORD.replace('124"/>', '128"/>').replace('n3="D"', 'n3="D" rate="1500,2100.5,1800,1900"')


@pytest.fixture(autouse=True)
def few_lanes(monkeypatch):
    """Shares the compiled step of the other tests."""
    monkeypatch.setattr(from_records, "_LANES", 64)


def save_games(env, place, count):
    place.mkdir(exist_ok=True)
    for table in range(count):
        saved_game(env, table).save(place / f"{table:02}.jsonl")
    return place


@over(
    {x: (HANDS | MATCHES)[x] for x in ("sparrow_mahjong", "suzume_jong-match", "singapore", "mcr")},
    thorough=("singapore", "mcr"),
)
def test_a_dataset_holds_what_was_played(env, tmp_path):
    extras = {"tokens": True, "hidden": True} if env.id == "suzume_jong" else {}
    data = mjenv.dataset(save_games(env, tmp_path, 2), env, **extras)
    for number, record in enumerate(mjenv.Record.load_all(tmp_path)):
        found = data[data[:]["game"] == number]
        *steps, (last, _) = jax.device_get(list(record.replay()))
        seat_of = np.argsort(record.events[0]["mjenv"]["players"])
        assert found["action"].tolist() == [action for _, action in steps]
        assert found["player"].tolist() == [seat_of[state.current_player] for state, _ in steps]
        for name in ("observation", "legal_action_mask"):
            assert_same(found[name], np.stack([getattr(state, name) for state, _ in steps]))
        assert found["hand"].tolist() == [state._table.match.hand_number for state, _ in steps]
        paid = np.stack([state.rewards for state, _ in steps[1:]] + [last.rewards])
        for player, seat in enumerate(seat_of):
            own = np.flatnonzero(found["player"] == seat)
            until_next = np.add.reduceat(paid[:, player], [0, *own[1:]])[: len(own)]
            np.testing.assert_allclose(found["reward"][own], until_next, atol=1e-5)
            np.testing.assert_allclose(
                found["return"][own], until_next[::-1].cumsum()[::-1], atol=1e-5
            )
            ahead = (env.scores(last) > env.scores(last)[player]).sum()
            assert (found["placement"][own] == 1 + ahead).all()
        for place in range(0, len(steps), 9) if extras else ():
            assert_same(found["tokens"][place], np.stack(env.observe_tokens(steps[place][0]), -1))
            assert_same(found["hidden"][place], env.observe_hidden(steps[place][0]))


@pytest.mark.xdist_group("riichi")
def test_rewards_filters_and_what_is_skipped(tmp_path):
    for name, text in {"a.xml": RATED, "b.xml": RECORD, "c.xml": RECORD[:-40]}.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "d.xml").write_text(RECORD.replace("<D84/>", '<REACH who="0" step="1"/><D84/>'))
    with pytest.warns(UserWarning, match="skipped"):
        data = mjenv.dataset(tmp_path, RIICHI)
    assert data._rows.itemsize <= 800
    assert ["truncated" in data.skipped[0]["skipped"], len(data.skipped)] == [True, 2]
    assert data.skipped[1]["skipped"] == "hand 1, event 4: the rules refuse the move"
    found = {name: values.tolist() for name, values in data[:2].items()}
    assert (found["player"], found["placement"]) == ([0, 1], [4, 1])
    assert found["reward"] == pytest.approx([-0.1, 0.1])

    files = [tmp_path / "a.xml", tmp_path / "b.xml"]
    assert mjenv.dataset(files, RIICHI, players="A")[:]["player"].tolist() == [0, 0]
    strong = mjenv.dataset(files, RIICHI, min_rating=2000)
    assert (strong[:]["player"].tolist(), len(strong.games), len(strong.skipped)) == ([1], 1, 1)
    both = mjenv.dataset(files[0], mjenv.make("riichi", episode="match", reward="both"))
    # The results are -50.5 and +51.0, and the players had 500 and 40,000 of their 25,000.
    assert both[:]["return"].tolist() == pytest.approx([-5.05 + 2.45, 5.1 - 1.5])


@pytest.mark.xdist_group("riichi")
def test_an_own_log_gives_that_players_decisions(tmp_path, run):
    whole = mjenv.dataset(save_games(RIICHI, tmp_path / "whole", 3), RIICHI)[:]
    for table, seat in enumerate((1, 2, 0)):
        told = [as_seen_by(event, seat) for event in saved_game(RIICHI, table).events]
        (log := tmp_path / "own.jsonl").write_text("\n".join(map(json.dumps, told[:-1])))
        found = mjenv.dataset(log, RIICHI)[:]
        theirs = (whole["game"] == table) & (whole["player"] == seat)
        for name in found.keys() - {"game"}:
            assert_same(found[name], whole[name][theirs])
    assert run("view", log, "--out", f"{tmp_path}/", "--agent", "random")[0] == 0
    with pytest.warns(UserWarning, match="no hidden hands"):
        assert not len(mjenv.dataset(log, RIICHI, hidden=True))


@pytest.fixture(scope="module")
def played():
    return mjenv.dataset(mjenv_agents.load("random", SPARROW), SPARROW, games=150, seed=3)


@pytest.mark.xdist_group("sparrow_mahjong")
def test_own_play_splits_and_sequences(played):
    every = played[:]
    assert every["legal_action_mask"][np.arange(len(played)), every["action"]].all()
    assert every["reward"].any() and len({*every["game"].tolist()}) == 150
    rest, held_out = played.split(0.2, seed=1)
    games = [{*part[:]["game"].tolist()} for part in (rest, held_out)]
    assert [len(each) for each in games] == [120, 30] and not games[0] & games[1]
    assert_same(held_out[:], played[np.isin(every["game"], [*games[1]])])
    sequences = list(held_out.sequences())
    assert sorted(np.concatenate(sequences)) == [*range(len(held_out))]
    for found in map(held_out.__getitem__, sequences):
        assert len({*found["game"]}) == len({*found["player"]}) == 1
        assert found["return"][0] == pytest.approx(found["reward"].sum())
    assert played[-1]["observation"].shape == (11, 15) and played[[]]["action"].shape == (0,)
    with pytest.raises(IndexError):
        played[len(played)]


@pytest.mark.xdist_group("sparrow_mahjong")
def test_a_saved_dataset_is_read_without_jax(played, tmp_path):
    played.save(tmp_path / "all"), played.split(0.1)[1].save(tmp_path / "some")
    data = mjenv.load_dataset(tmp_path / "all")
    assert_same(data[:], played[:])
    assert_same(
        mjenv.load_dataset(tmp_path / "some")[:]["action"], played.split(0.1)[1][:]["action"]
    )
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
        assert_same(worker.submit(getitem, data, [5, 2]).result(), played[[5, 2]])
    code = "import mjenv, sys; mjenv.load_dataset(sys.argv[1])[:9]; assert 'jax' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, tmp_path / "all"], check=True)
    with pytest.raises(ValueError, match="already holds a dataset"):
        played.save(tmp_path / "all")


@pytest.mark.xdist_group("sparrow_mahjong")
@pytest.mark.parametrize(
    ("file", "change", "cause"),
    [
        ("dataset.json", lambda x: x.replace(b'"format": 1', b'"format": 9'), "newer mjenv"),
        ("dataset.json", lambda x: x.replace(b'"kinds": 11', b'"kinds": 1e9'), "int.*kinds"),
        ("dataset.json", lambda x: x.replace(b'"kinds": ', b'"kinds": 9999'), "out of range"),
        ("dataset.json", lambda x: x.replace(b'"layout"', b'"shape"'), "missing.*`layout`"),
        ("decisions.bin", lambda x: x[:-1], "cut short"),
        ("games.jsonl", lambda x: x[:-9], "line 150"),
    ],
)
def test_damage_is_named(played, tmp_path, file, change, cause):
    played.save(tmp_path)
    (tmp_path / file).write_bytes(change((tmp_path / file).read_bytes()))
    with pytest.raises(ValueError, match=cause):
        mjenv.load_dataset(tmp_path)


@pytest.mark.xdist_group("sparrow_mahjong")
def test_a_killed_build_opens_and_resumes(tmp_path, run, refusal, monkeypatch):
    command = "dataset", save_games(SPARROW, tmp_path / "games", 7), "--out"
    assert json.loads(run(*command, tmp_path / "whole", "--json")[1])["games"] == 7
    commit = folder.Writer._commit

    def die_at_six(writer, files):
        if writer.header["games"] == 6:
            raise KeyboardInterrupt
        commit(writer, files)

    with monkeypatch.context() as patch:
        (
            patch.setattr(folder, "_ENTRIES_AT_ONCE", 3),
            patch.setattr(folder.Writer, "_commit", die_at_six),
        )
        assert run(*command, out := tmp_path / "killed")[0] == 130
    with pytest.warns(UserWarning, match="first 3 games"):
        assert mjenv.load_dataset(out)[:]["game"].max() == 2
    assert "--resume" in refusal(*command, out)
    assert "was begun with" in refusal(*command, out, "--resume", "--hidden")
    assert run(*command, out, "--resume")[0] == 0
    for name in (folder.HEADER, folder.ROWS, folder.GAMES):
        assert (out / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()
    (tmp_path / "games/01.jsonl").unlink()
    assert "cannot resume" in refusal(*command, out, "--resume")


@pytest.mark.thorough
@pytest.mark.xdist_group("sparrow_mahjong")
def test_train_imitates_a_dataset(tmp_path, run):
    flags = "--agent", "greedy", "--game", "sparrow_mahjong", "--games", 1500
    assert run("dataset", *flags, "--out", tmp_path / "data")[0] == 0
    small = {"steps": 1, "devices": 1, "tables": 8, "rollout_steps": 8, "minibatches": 1}
    config = mjenv_agents.Config(records=(str(tmp_path / "data"),), record_epochs=4, **small)
    lines = []
    mjenv_agents.train(config, tmp_path / "run", progress=False, on_metrics=lines.append)
    assert lines[0]["held_out_accuracy"] > 0.6  # Chance is about a quarter.
    with pytest.raises(ValueError, match="is of sparrow_mahjong"):
        mjenv_agents.train(
            mjenv_agents.Config("suzume_jong", records=config.records), tmp_path / "b"
        )


@pytest.mark.thorough
@pytest.mark.filterwarnings("ignore:skipped")
@pytest.mark.parametrize("env_id", ["riichi", "sanma", "mcr"])
def test_rewards_add_up_to_the_recorded_scores(shared, env_id, full):
    folders = {
        "riichi": "tenhou4 mjai tenhou6",
        "sanma": "tenhou3 tenhou6",
        "mcr": "botzone synthetic",
    }
    files = [
        x.path
        for name in folders[env_id].split()
        for x in sources.find_files(shared / "records" / name)
    ]
    if not full:
        usual = HANDS[env_id]._for_one_hand
        files = files[::25] if env_id != "mcr" else files[:3]
        files = [x for x in files if env_id == "mcr" or sources_env(x) == usual]
    env, recorded = HANDS[env_id], {str(game): game for game in sources.find_games(files)}
    data = mjenv.dataset(files, env)
    for about, indices in zip(data.games, data._by_game(), strict=True):
        found, events = data[indices], recorded[about["source"]].read()
        earned = np.bincount(found["player"], found["reward"], env.num_players) * env.reward_scale
        acted = np.unique(found["player"])
        np.testing.assert_allclose(
            earned[acted], gains(events)[acted], atol=0.1, err_msg=about["source"]
        )
    others = [x for x in data.skipped if not x["skipped"].startswith("it is ")]
    print(env_id, data, others)
    assert len(data.games) > 10 and len(others) <= 1  # One shared game is impossible.


def sources_env(file):
    return mjenv.records.record.unchecked(next(sources.find_games(file)), {}).env._for_one_hand


def gains(events):
    """Reads each player's gain from the events alone."""
    deals = [place for place, event in enumerate(events) if event["type"] == "start_kyoku"]
    last = np.array(events[deals[-1]]["scores"])
    for event in events[deals[-1] :]:
        if event["type"] == "reach_accepted":
            last[event["actor"]] -= 1000
        elif event.get("deltas"):
            last += event["deltas"][: len(last)]
    return np.subtract(events[-1].get("scores", last), events[deals[0]]["scores"])


@over({"riichi": RIICHI}, thorough=["riichi"])
def test_features_and_the_opponents_readiness_are_kept(env, tmp_path):
    save_games(env, tmp_path / "in", 3)
    data = mjenv.dataset(tmp_path / "in", env, hidden=True, features="v2", out=tmp_path / "out")
    rows = data[:]
    found = mjenv_agents.features(env, rows["observation"][-1], "v2")
    assert_same([*found], [rows[name][-1] for name in ("move_features", "table_features", "heads")])
    hands = rows["hidden"].reshape(-1, 34, 4, 5)[:, :, 1:, :4].sum(-1).transpose(0, 2, 1)
    waits, shanten = rows["opponent_waits"].reshape(-1, 34), Shanten().calculate_shanten
    hands = hands.reshape(-1, 34)
    assert rows["opponent_shanten"].ravel().tolist() == [shanten(x.tolist()) for x in hands]
    for hand, ours in zip(hands[waits.any(-1)][::9], waits[waits.any(-1)][::9], strict=True):
        drawn = hand + np.eye(34, dtype=int)
        assert ours.tolist() == [x.max() < 5 and shanten(x.tolist()) == -1 for x in drawn]
    assert waits.any() and data.header["format"] == 2


@pytest.mark.xdist_group("sparrow_mahjong")
def test_a_dataset_of_format_1_goes_on_as_it_began(tmp_path, monkeypatch):
    random, how = mjenv_agents.load("random", SPARROW), {"hidden": True, "out": tmp_path}
    with monkeypatch.context() as patch:
        patch.setattr(dataset_extras, "added", lambda plan, *_: plan)
        first = mjenv.dataset(random, SPARROW, games=2, **how)[:]
    data = mjenv.dataset(random, SPARROW, games=3, resume=True, **how)
    assert_same(data[: len(first["action"])], first)
    stored = json.loads((tmp_path / "dataset.json").read_text())
    assert (stored["format"], stored["games"], len(stored["layout"])) == (1, 3, 5)
