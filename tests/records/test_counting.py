"""What is learned from records and counted in them: only what they show, and each game once."""

import base64
import gzip
import json
import re
import tarfile

import pytest

import mjenv
import mjenv_agents
from mjenv.datasets import from_records
from mjenv.records.events import as_seen_by
from tests.support.envs import HANDS
from tests.support.games import saved_game
from tests.support.records import RECORD

RIICHI = HANDS["riichi"]
pytestmark = pytest.mark.xdist_group("riichi")

HANDS_DEALT = [
    "1m 4m 7m 1p 4p 7p 1s 4s 7s E S W N",
    "2m 3m 9m 2p 5p 8p 2s 5s 8s E S W N",  # It can chow 1m.
    "1m 1m 9m 3p 6p 9p 3s 6s 9s E S W N",  # It can pung 1m.
    "5mr 8m 9m 3p 6p 9p 3s 6s 9s E S W N",
]


@pytest.fixture(autouse=True)
def few_lanes(monkeypatch):
    monkeypatch.setattr(from_records, "_LANES", 64)


def claimed_by(seat):
    """Plain mjai, in which that seat takes the dealer's first discard."""
    deal = {"type": "start_kyoku", "bakaze": "E", "kyoku": 1, "oya": 0, "dora_marker": "C"}
    claim = {"type": "chi", "consumed": ["2m", "3m"]}
    claim = claim if seat == 1 else {"type": "pon", "consumed": ["1m", "1m"]}
    return [
        {"type": "start_game"},
        deal | {"tehais": [hand.split() for hand in HANDS_DEALT], "scores": [25000] * 4},
        {"type": "tsumo", "actor": 0, "pai": "P"},
        {"type": "dahai", "actor": 0, "pai": "1m"},
        claim | {"actor": seat, "target": 0, "pai": "1m"},
        {"type": "dahai", "actor": seat, "pai": "9m"},
        {"type": "end_game", "unfinished": True},
    ]


def written(file, events):
    file.write_text("\n".join(map(json.dumps, events)))
    return file


def decisions(file):
    rows = mjenv.dataset(file, RIICHI)[:]
    return [
        f"{n} {RIICHI.action_names[x]}" for n, x in zip(rows["player"], rows["action"], strict=True)
    ]


@pytest.mark.parametrize(
    ("seat", "expected"),
    [
        (2, ["0 discard 1m", "2 pung", "2 discard 9m"]),  # A chow would have lost, unseen.
        (1, ["0 discard 1m", "1 chow low", "2 pass", "1 discard 9m"]),  # A pung would have won.
    ],
)
def test_a_claim_that_a_record_cannot_show_is_no_pass(seat, expected, tmp_path, run):
    file = written(tmp_path / "game.jsonl", claimed_by(seat))
    assert decisions(file) == expected
    found = mjenv_agents.agree(file, RIICHI, mjenv_agents.load("random", RIICHI))
    assert found["all"].decisions == len(expected) and ("chow" in found) == (seat == 1)

    assert run("view", file, "--out", tmp_path / "a.html")[0] == 0
    packed = re.search(r"H4sI[\w+/=]+", (tmp_path / "a.html").read_text())[0]
    frames = json.loads(gzip.decompress(base64.b64decode(packed)))["frames"]
    assert [x["seat"] for x in frames if "choices" in x] == [int(x[0]) for x in expected]

    for owner in (1, 2):
        own = written(tmp_path / "own.jsonl", [as_seen_by(x, owner) for x in claimed_by(seat)])
        assert decisions(own) == [each for each in expected if each[0] == str(owner)]


def test_a_saved_game_shows_every_claim_and_keeps_its_passes(tmp_path):
    steps = list(mjenv.Record.load(written(tmp_path / "a.jsonl", claimed_by(2))).replay())
    saved = mjenv.Record.from_play(
        RIICHI, RIICHI.init_from(RIICHI.wall(steps[0][0])), [x for _, x in steps[:-1]]
    )
    saved.save(tmp_path / "b.jsonl")
    assert "1 pass" in decisions(tmp_path / "b.jsonl")


def test_a_game_counts_once_however_often_and_in_whatever_form_it_is_there(tmp_path, run):
    (logs := tmp_path / "logs").mkdir()
    (logs / "a.mjlog").write_text(RECORD)
    mjenv.Record.load(logs / "a.mjlog").save(logs / "b.jsonl.gz")
    saved_game(RIICHI, 0).save(logs / "c.jsonl")
    with tarfile.open(tmp_path / "all.tar.gz", "w:gz") as archive:
        archive.add(logs, "copies")
    alone = mjenv.dataset([logs / "a.mjlog", logs / "c.jsonl"], RIICHI)
    with pytest.warns(UserWarning, match="the same game as .*a.mjlog"):
        run("dataset", logs, "--out", tmp_path / "data")
        (tmp_path / "all.tar.gz").rename(logs / "z.tar.gz")
        assert run("dataset", logs, "--out", tmp_path / "data", "--resume")[0] == 0
        learned = len(mjenv.dataset(logs, RIICHI))
    data = mjenv.load_dataset(tmp_path / "data")
    assert (len(data.games), len(data.skipped)) == (2, 4) and len(data) == len(alone) == learned


def test_one_game_twice_is_not_enough_to_hold_one_out(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.xml").write_text(RECORD)
    config = mjenv_agents.Config("riichi", records=(str(tmp_path),), network="flat")
    with pytest.raises(ValueError, match="at least two games"):
        mjenv_agents.train(config, tmp_path / "run")


@pytest.mark.thorough
def test_agree_plays_a_record_under_its_own_rules_and_warns_where_they_refuse(tmp_path):
    """Riichi with under 1,000 points, which the WRC allows and Tenhou does not."""
    draw, start = {"type": "tsumo", "actor": 0, "pai": "P"}, claimed_by(1)[1]
    start["tehais"][0] = "2m 3m 4m 6m 7m 8m 2p 3p 4p 6s 7s C C".split()  # noqa: SIM905
    moves = [draw, {"type": "reach", "actor": 0}, draw | {"type": "dahai"}]
    rest = [start | {"scores": [500, 49500, 25000, 25000]}, *moves, claimed_by(1)[-1]]
    header = {"format": 2, "env": "riichi", "options": {"riichi_needs_points": False}}
    random = mjenv_agents.load("random", RIICHI)
    file = written(tmp_path / "a.jsonl", [{"type": "start_game", "mjenv": header}, *rest])
    assert mjenv_agents.agree(file, RIICHI, random)["riichi"].recorded_rate == 1
    written(file, [{"type": "start_game", "mjenv": header | {"options": {}}}, *rest])
    (tmp_path / "b.xml").write_text(RECORD)
    with pytest.warns(UserWarning, match="a.jsonl, hand 1, event 4: the rules refuse the move"):
        assert "riichi" not in mjenv_agents.agree(tmp_path, RIICHI, random)
