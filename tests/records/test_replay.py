"""`mjenv replay`, on real games and on a small made-up record."""

import csv
import gzip
import json
import subprocess
import sys
from collections import defaultdict

import numpy as np
import psutil
import pytest

import mjenv
from tests.support.records import RECORD, assert_riichienv_follows

pytestmark = pytest.mark.xdist_group("riichi")


@pytest.fixture
def replay(run, tmp_path):
    def replay(*contents):
        for number, data in enumerate(contents):
            (tmp_path / f"{number}.mjlog").write_bytes(
                data.encode() if isinstance(data, str) else data
            )
        status, output, _ = run("replay", tmp_path, "--json")
        return status, json.loads(output)

    return replay


def test_a_record_becomes_decisions(tmp_path):
    (tmp_path / "game.mjlog").write_text(RECORD)
    (tmp_path / "junk.mjlog").write_text("junk")
    env = mjenv.make("riichi")
    with pytest.warns(UserWarning, match="skipped .*junk"):
        rows = mjenv.dataset(tmp_path, env)[:]
    observations, masks, actions = rows["observation"], rows["legal_action_mask"], rows["action"]
    names = [env.action_names[action] for action in actions]
    assert names == ["discard drawn", "win"]
    assert masks[np.arange(len(actions)), actions].all()
    won_on = observations[names.index("win"), :, env.plane_names.index("offer")]
    assert np.flatnonzero(won_on).tolist() == [env.kind_names.index("4s")]


@pytest.mark.thorough
def test_several_processes_give_the_report_of_one(replay, monkeypatch):
    records = RECORD, "junk", RECORD.replace("30,1000,0", "40,1000,0"), RECORD
    alone = replay(*records)
    monkeypatch.setattr("mjenv.cli.records._GAMES_AT_ONCE", 1)
    monkeypatch.setattr("mjenv._devices.workers.usable_cores", lambda: 2)
    assert replay(*records) == alone and (alone[0], alone[1]["games"]) == (1, 3)


def test_records_read_alike_however_they_were_saved(replay):
    pretty = '<?xml version="1.0"?>\r\n<!-- a game -->\r\n' + RECORD.replace("><", ">\r\n  <")
    forms = [
        RECORD,
        gzip.compress(RECORD.encode()),
        pretty.encode("utf-8-sig"),
        pretty.encode("utf-16"),
    ]
    status, report = replay(*forms, "\n\n" + RECORD.replace("<T84", '<BYE who="2" new="1"/><T84'))
    assert (status, report["games"], report["hands"], report["mismatches"]) == (0, 5, 5, [])


@pytest.mark.parametrize(
    ("old", "new", "what"),
    [
        ("<D84/>", '<REACH who="0" step="1"/><D84/>', "move"),
        ('who="1" fromWho', 'who="2" fromWho', "move"),
        ("30,1000,0", "40,1000,0", "winners"),
        ('yaku="7,1"', 'yaku="8,1"', "winners"),
        ('sc="5,-10,400,10', 'sc="5,-11,400,11', "payments"),
        ("410,51.0", "420,51.0", "final scores"),
        ("410,51.0", "410,52.0", "results"),
        ('seed="7,0,0', 'seed="7,1,0', "payments"),
    ],
)
def test_a_wrong_record_is_a_mismatch(replay, old, new, what):
    status, report = replay(RECORD.replace(old, new))
    [mismatch] = report["mismatches"]
    assert (status, mismatch["hand"], list(mismatch["expected"])) == (1, 1, [what])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (RECORD[:-40], "truncated or damaged XML in hand 1"),
        (gzip.compress(RECORD.encode())[:-20], "damaged or truncated compressed"),
        (gzip.compress(b" " * 2**24), "limit of 8 MiB"),
        ('<!DOCTYPE a [<!ENTITY b "c">]>' + RECORD, "DOCTYPE"),
        ("<mjloggm>" * 99, "nested"),
        ('{"type": "start_game"}', "holds no hand"),
        ("<html/>", "no record that mjenv reads"),
        (RECORD.replace("<D84/>", "<D132/>"), "hand 1, event 4 (dahai): seat 0 holds no C"),
        (RECORD.replace("<T84/>", "<T840/>"), "hand 1, element 4 <T840>: there is no tile 840"),
        (RECORD.replace("<T84/><D84/>", "<T0/><D0/>"), "5 of 1m appear"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_named_and_the_rest_still_run(replay, data, cause):
    status, report = replay(data, RECORD)
    [bad] = report["unreadable"]
    assert (status, report["games"]) == (2, 1)
    assert bad["file"].endswith("0.mjlog") and cause in bad["reason"]


@pytest.mark.thorough
def test_real_games(shared, run, full):
    """A dozen games with each rare event and with none, under the commonest rules."""
    with (shared / "records" / "index.tsv").open() as index:
        rows = [
            row
            for row in csv.DictReader(index, delimiter="\t")
            if row["file"].startswith(("tenhou3", "tenhou4"))
        ]
    if not full:
        rules = {("169", "base64"), ("185", "base64"), ("225", "per-hand")}
        rows = [row for row in rows if (row["go_type"], row["seed"]) in rules]
        by_event = defaultdict(list)
        for row in rows:
            for event in row["events"].split(","):
                by_event[event.split(":")[0]].append(row)
        rows = list({row["file"]: row for some in by_event.values() for row in some[:12]}.values())
    status, output, _ = run("replay", *(shared / "records" / row["file"] for row in rows), "--json")
    hands = sum(int(row["hands"]) for row in rows)
    nothing = {"mismatches": [], "unsupported": [], "unreadable": []}
    assert (status, json.loads(output)) == (0, {"games": len(rows), "hands": hands} | nothing)


def test_mjai_and_tenhou_json(shared, run, full):
    folders = shared / "records" / "mjai", shared / "records" / "tenhou6"
    files = [file for folder in folders for file in sorted(folder.iterdir())]
    # Written by hand, with four plain 5s although one is red, and a winner who is not paid.
    impossible = next(file for file in files if file.name.startswith("cead13"))
    files.remove(impossible)
    with pytest.raises(ValueError, match=r"hand 1, event 38 .* 4 of 5s appear"):
        mjenv.Record.load(impossible)
    if not full:  # all are read, but each other set of rules would cost a compile
        usual = mjenv.make("riichi"), mjenv.make("sanma")
        files = [file for file in files if mjenv.Record.load(file).env._for_one_hand in usual]
    status, output, _ = run("replay", *files, "--json")
    assert (status, json.loads(output)["games"]) == (0, len(files)) and len(files) > 25, output


@pytest.mark.thorough
def test_a_real_game_pays_its_rewards_hand_by_hand(shared):
    record = mjenv.Record.load(sorted((shared / "records" / "mjai").iterdir())[0])
    states = [state for state, _ in record.replay()]
    earned = sum(np.asarray(state.rewards) for state in states) * record.env.reward_scale
    first = record._hands[0].start["scores"]
    np.testing.assert_allclose(earned, record.env.scores(states[-1]) - np.array(first), atol=1)
    assert record.env.outcome(states[-1]).hands == len(record._hands) > 1


def test_converted_games_replay_and_load_in_riichienv(shared, run, refusal, tmp_path):
    (tmp_path / "in").mkdir()
    for folder, count in (("tenhou4", 12), ("tenhou3", 6), ("tenhou6", 4)):
        for file in sorted((shared / "records" / folder).iterdir())[:count]:
            if mjenv.Record.load(file).env._rules.open_tanyao:
                (tmp_path / "in" / file.name).write_bytes(file.read_bytes())
    assert run("convert", tmp_path / "in", "--out", tmp_path / "out")[0] == 0
    assert "--overwrite" in refusal("convert", tmp_path / "in", "--out", tmp_path / "out")
    for source in (tmp_path / "in").iterdir():
        converted = tmp_path / "out" / f"{source.name.split('.')[0]}.jsonl"
        record = mjenv.Record.load(converted)
        assert record == mjenv.Record.load(source)
        assert_riichienv_follows(converted, record)


def test_games_under_other_rules_are_named(shared, run):
    status, output, _ = run("replay", shared / "records" / "unranked", "--json")
    report = json.loads(output)
    assert (status, report["games"], len(report["unsupported"])) == (0, 0, 6)


@pytest.mark.thorough
def test_workers_end_when_their_parent_is_killed():
    code = """
import itertools, time
from mjenv._devices.workers import in_parts
print(next(results := in_parts(sum, itertools.count(), 3, workers=2)), flush=True)
time.sleep(600)
"""
    with psutil.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        first, workers = parent.stdout.readline(), parent.children()
        parent.kill()
        # The workers share the pipe, so it closes once the last of them has ended.
        parent.communicate(timeout=100)
    assert int(first) == 0 + 1 + 2 and len(workers) >= 2
