"""The files that people hold: other programs' dialects, archives, links and untidy folders."""

import bz2
import contextlib
import gzip
import io
import json
import lzma
import os
import sqlite3
import tarfile
import threading
import tracemalloc
import zipfile
from collections import deque
from itertools import pairwise
from urllib.parse import quote, quote_plus

import pytest
import pyzstd
from hypothesis import given
from hypothesis import strategies as st

import mjenv
from mjenv._util import archives
from mjenv._util.json_text import json_values
from mjenv.records.formats import sources, texts
from tests.support.records import RECORD

pytestmark = pytest.mark.xdist_group("riichi")

ORPHANS = [11, 19, 21, 29, 31, 39, 41, 42, 43, 44, 45, 46, 47]
IDLE = [12, 13, 14, 15, 16, 17, 22, 23, 24, 26, 32, 33, 37]


def hand(first, draws, discards, result, number=0):
    start = [[number, 0, 0], [25000] * 4, [38], []]
    return [*start, first, draws, discards, *[IDLE, [], []] * 3, *result]


def game(*hands, rule=None, **more):
    names = {"name": ["あ", "B+", "C", "D"], "rule": rule or {"disp": "玉の間南喰赤", "aka": 1}}
    return names | {"log": list(hands or [hand(ORPHANS, [28], [], [["九種九牌"]])])} | more


@pytest.fixture
def load(tmp_path):
    def load(value):
        text = value if isinstance(value, str | bytes) else json.dumps(value)
        (tmp_path / "game.txt").write_bytes(text.encode() if isinstance(text, str) else text)
        return list(mjenv.Record.load_all(tmp_path / "game.txt"))

    return load


@pytest.mark.parametrize(
    ("reason", "names"),
    [
        ("exhaustive_draw", "Ryuukyoku, Exhaustive Draw"),
        ("nagashimangan", "Nagashi Mangan, Mangan at Draw"),
        ("kyushu_kyuhai", "Kyuushu Kyuuhai, Nine Terminal Abortion"),
        ("sufuurenta", "Suufon Renda, Four Wind Abortion"),
        ("suukansansen", "Suukaikan, Four Kan Abortion"),
        ("suucha_riichi", "Suucha Riichi, Four Riichi Abortion"),
        ("sanchaho", "Sanchahou, Three Ron Abortion"),
    ],
)
def test_every_ending_in_romaji_and_english(load, reason, names):
    for name in names.split(", "):
        [record] = load(game(hand(ORPHANS, [28], [], [[name]])))
        assert record.events[-3]["reason"] == reason


def test_every_room_of_mahjong_soul(load):
    for room in (
        "大会戦東喰赤",
        "Casual Match East",
        "Tounament East Red",
        "3-Player Friendly East",
    ):
        options = load(game(rule={"disp": room}))[0].env.options
        assert (options["preset"], options["rounds"]) == ("mahjong_soul", 1)


@pytest.mark.parametrize("result", [[["不明"]], [[]], []])
def test_an_editors_hands_may_lack_a_result(load, result):
    [record] = load(game(*(hand(ORPHANS, [28], [60], result, number) for number in (0, 4))))
    assert [each.is_finished for each in record._hands] == [False, False]


def test_a_lobbys_rules_and_other_red_fives(load):
    options = load(game(rule=["202601010000", "202601020000", "0007", "0", "0"]))[0].env.options
    assert [options[name] for name in ("red_fives", "open_tanyao", "rounds")] == [False, False, 1]
    two_reds = game(hand([52, 52, *ORPHANS[2:]], [28], [], [["九種九牌"]]))
    for value in (two_reds, game(rule={"aka51": 0, "aka52": 1}), game(rule={"aka53": 2})):
        with pytest.raises(mjenv.records.events.UnsupportedRulesError, match="red"):
            load(value)


def test_links_however_they_were_passed_on(load):
    hands = [hand(ORPHANS, [28], [], [["Nine Terminal Abortion"]], number) for number in (0, 4)]
    [whole] = load(game(*hands))
    for encode in (quote, quote_plus, str):
        texts = [json.dumps(game(each), ensure_ascii=False) for each in hands]
        links = [f"tenhou.net/6/#json={encode(text)}&ts=0" for text in texts]
        assert load(f"[2026] Our final\n{' '.join(links)}\nThanks!") == [whole]
        assert [len(each._hands) for each in load("\n".join(links * 2))] == [2, 2]


def test_joined_files_give_each_game(load):
    [xml], [other] = load(RECORD), load(game())
    assert load(f"{RECORD}\n\ufeff<?xml version='1.0'?>{RECORD}") == [xml, xml]
    assert load([game(), game()]) == [other, other]
    assert load(xml._text + other._text) == [xml, other]


def test_shift_jis_is_named(load):
    with pytest.raises(ValueError, match="saved as UTF-8"):
        load(json.dumps(game(title=["予選"]), ensure_ascii=False).encode("shift_jis"))


def test_a_foul_ends_only_its_hand_and_fu_may_be_unrounded(load, run, tmp_path):
    start, deal, draw, discard, win, *_ = load(RECORD)[0].events
    foul = {"type": "ryukyoku", "reason": "Error: Illegal Action by Player 0"}
    foul["deltas"] = [-12000, 4000, 4000, 4000]
    loose = {"type": "hora", "actor": 1, "target": 0, "fu": 22, "uradora_marker": ["9m"]}
    events = [{"type": start["type"]}, deal, draw, foul, deal, draw, discard, loose]
    [record] = load([*events, {"type": "end_game"}])
    assert record._hands[0].foul.seat == 0
    assert record._hands[1].winners == {1: {"minipoints": win["minipoints"]}}
    assert run("replay", tmp_path / "game.txt")[:2] == (0, "games: 1, hands: 2, mismatches: 0\n")


@pytest.mark.thorough
def test_the_inputs_that_showed_faults(shared, run):
    files = sorted((shared / "inputs").glob("*.json*"))
    status, output, _ = run("replay", *files, "--json")
    report = json.loads(output)
    assert (status, report["games"], report["mismatches"]) == (0, len(files) - 1, [])
    assert "four-reds" in report["unsupported"][0]["file"]


def tar(files):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return data.getvalue()


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize("pack", [tar, zipped])
@pytest.mark.parametrize(
    "compress", [bytes, gzip.compress, bz2.compress, lzma.compress, pyzstd.compress]
)
def test_archives_are_read_as_folders(tmp_path, run, pack, compress):
    record, path = RECORD.encode(), tmp_path / "logs"
    files = {"../../a.mjlog": record, "b/c": compress(record), "d.zip": zipped({"e.xml": record})}
    path.write_bytes(compress(pack(files | {"README.txt": b"Enjoy.", "__MACOSX/._a": b"\0"})))
    with pytest.warns(UserWarning, match="passed over .*README.txt"):
        assert run("convert", path, "--out", tmp_path / "out")[0] == 0
    written = sorted(tmp_path.rglob("*.jsonl"))
    assert [x.relative_to(tmp_path).as_posix() for x in written] == [
        *("out/a.jsonl", "out/b/c.jsonl", "out/d.zip/e.jsonl")
    ]
    assert len({file.read_text() for file in written}) == 1
    path.write_bytes(compress(pack(files))[: 600 if compress is bytes else -40])
    with pytest.raises(ValueError, match="damaged"):
        list(mjenv.Record.load_all(path))


def reasons(path):
    for each in sources.find_games(path):
        try:
            yield each.read() and "read"
        except ValueError as error:
            yield str(error)


def test_limits_hold_inside_archives(tmp_path, monkeypatch):
    path, blank = tmp_path / "logs", b" " * (9 << 20)
    path.write_bytes(zipped({"big.json": blank, "a.xml": RECORD}))
    assert list(reasons(path)) == ["a game passes the limit of 8 MiB", "read"]
    nested = RECORD.encode()
    for _ in range(archives.MAX_LAYERS + 1):
        nested = gzip.compress(nested)
    path.write_bytes(nested)
    assert "nested more than" in next(reasons(path))
    monkeypatch.setattr(archives, "MAX_BYTES", 20 << 20)
    for pack in (tar, zipped):
        path.write_bytes(pyzstd.compress(pack({f"{n}.json": blank for n in range(9)})))
        found = list(reasons(path))
        assert len(found) <= 4 and "unpacks to more than the limit of 20 MiB" in found[-1]


def test_folders_as_they_are_found(tmp_path, run):
    (logs := tmp_path / "logs").mkdir(), (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "a.mjlog").write_text(RECORD)
    (logs / "linked").symlink_to(elsewhere), (elsewhere / "back").symlink_to(logs)
    (logs / "Thumbs.db").write_bytes(b"\xd0\xcf\x11\xe0"), (logs / "desktop.ini").write_text("[a]")
    (logs / "notes.docx").write_bytes(zipped({"word/document.xml": "<a/>", "b.xml": "<b/>"}))
    with pytest.warns(UserWarning, match="passed over") as notes:
        assert run("replay", logs)[:2] == (0, "games: 1, hands: 1, mismatches: 0\n")
    assert len(notes) == 3


def test_convert_writes_where_cp_would(tmp_path, run):
    (logs := tmp_path / "logs").mkdir()
    (source := logs / "a.mjlog").write_text(RECORD)
    assert run("convert", source, "--out", f"{tmp_path}/new/")[0] == 0
    text = (tmp_path / "new/a.jsonl").read_text()
    for _ in range(2):
        assert run("convert", logs, "--out", logs / "mjai", "--overwrite")[0] == 0
    assert [file.relative_to(logs).as_posix() for file in logs.rglob("*.jsonl")] == ["mjai/a.jsonl"]

    (target := tmp_path / "target").touch(0o600)
    (link := tmp_path / "link").symlink_to(target)
    assert run("convert", source, "--out", link, "--overwrite")[0] == 0
    assert link.is_symlink() and target.read_text() == text and target.stat().st_mode & 0o77 == 0

    os.mkfifo(pipe := tmp_path / "pipe")
    heard = []
    reader = threading.Thread(target=lambda: heard.append(pipe.read_text()), daemon=True)
    reader.start()
    assert run("convert", source, "--out", pipe, "--overwrite")[0] == 0
    reader.join(10)
    assert pipe.is_fifo() and heard == [text]


def test_rooms_that_set_their_own_rules_may_go_on_below_zero(run, tmp_path):
    abort = [["九種九牌"]]
    hands = [hand(ORPHANS, [28], [], abort) for _ in range(2)]
    hands[0][:2], hands[1][:2] = ([[1, honba, 0], [-7000, 57000, 25000, 25000]] for honba in (0, 1))
    for each in hands:  # The second seat deals.
        each[4:10] = each[7:10] + each[4:7]
    for room, status in {"大会戦南喰赤": 0, "Friendly South": 0, "玉の間南喰赤": 1}.items():
        (tmp_path / "a.json").write_text(json.dumps(game(*hands, rule={"disp": room, "aka": 1})))
        assert run("replay", tmp_path / "a.json")[0] == status


@pytest.mark.parametrize(
    ("told", "value"),
    [
        (["50符13飜32000点", "大三元(13飜)"], {"patterns": {"daisangen": 1}}),
        (["40符15飜32000点", "字一色(13飜)", "ドラ(2飜)"], {"patterns": {"tsuuiisou": 1}}),
        (["50符26飜64000点", "四暗刻単騎(26飜)"], {}),
        (
            ["30符14飜32000点", "立直(1飜)", "ドラ(13飜)"],
            {"minipoints": 30, "patterns": {"riichi": 1, "dora": 13}},
        ),
    ],
)
def test_a_yakuman_may_be_given_in_han(load, told, value):
    win = [["和了", [48000, -16000, -16000, -16000], [0, 0, 0, *told]]]
    assert load(game(hand(ORPHANS, [11], [], win)))[0]._hands[0].winners == {0: value}


def test_numbers_may_be_saved_as_text(load):
    plain = game(rule={"disp": "鳳南喰赤", "aka": 1}, sc=[25000, 10.5] * 4)
    as_text = json.loads(json.dumps(plain), parse_int=str, parse_float=str)
    assert load(as_text) == load(plain)
    with pytest.raises(ValueError, match="`aka` must be a number"):
        load(game(rule={"aka": "yes"}))


def database(path, logs):
    with contextlib.closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE logs (id TEXT PRIMARY KEY, date TEXT, log BLOB)")
        connection.executemany("INSERT INTO logs VALUES (?, '2026-01-01', ?)", logs.items())
    return path


def test_a_database_of_houou_logs_is_read_as_a_folder(tmp_path, run, refusal):
    packed = gzip.compress(RECORD.encode())
    file = database(
        tmp_path / "a #1?.db", {"2026gm-1": packed, "not yet": None, "2026gm-2": packed}
    )
    before = file.read_bytes()
    (tmp_path / "b.db.xz").write_bytes(lzma.compress(before))
    assert run("replay", tmp_path)[:2] == (0, "games: 4, hands: 4, mismatches: 0\n")
    assert run("convert", file, "--out", tmp_path / "out")[0] == 0
    assert (tmp_path / "out/2026gm-2.jsonl").exists() and file.read_bytes() == before
    assert list(reasons(database(tmp_path / "c.db", {"not yet": None}))) == [
        "the database lists logs, but none has been downloaded"
    ]
    file.write_bytes(before[:5000])
    assert "damaged" in next(reasons(file))
    with contextlib.closing(sqlite3.connect(tmp_path / "d.db")) as other:
        other.execute("CREATE VIEW logs AS SELECT 1 AS id, 2 AS log")
    assert "the database of houou-logs" in next(reasons(tmp_path / "d.db"))


@pytest.mark.parametrize(
    "value",
    [
        {"publicObservation": {"events": [{"type": "EVENT_TYPE_DRAW"}]}, "hiddenState": {}},
        [{"name": ".lq.RecordNewRound", "data": {"chang": 0}}],
        {"head": {"uuid": "1"}, "data": {"actions": [{"type": 1, "result": "AA=="}]}},
        {"_id": "1", "players": [{"name": "A"}], "initdata": '{"walltiles": "W1"}'},
    ],
)
def test_json_of_another_kind_gets_the_list_of_formats_or_is_passed_over(
    value, load, run, tmp_path
):
    with pytest.raises(ValueError, match=r"game\.txt: it is no record .* mjai, Tenhou XML"):
        load(value)
    (tmp_path / "game.txt").rename(tmp_path / "a_metadata.json")
    (tmp_path / "a.xml").write_text(RECORD)
    with pytest.warns(UserWarning, match="passed over .*a_metadata.json"):
        assert run("replay", tmp_path)[:2] == (0, "games: 1, hands: 1, mismatches: 0\n")


@pytest.mark.parametrize("form", ["xml", "mjai", "tenhou.net/6", "list"])
def test_a_file_of_many_games_is_read_as_a_stream(form, load, tmp_path, monkeypatch):
    [xml], [other] = load(RECORD), load(game())
    text = {"xml": RECORD, "mjai": xml._text}.get(form, json.dumps(game()))
    whole = f"[{', '.join([text] * 2000)}]" if form == "list" else text * 2000
    (tmp_path / "a.txt").write_text(whole)
    monkeypatch.setattr(texts, "BLOCK", 4000), monkeypatch.setattr(texts, "MAX_GAME", 20_000)
    tracemalloc.start()
    [(count, last)] = deque(enumerate(sources.find_games(tmp_path / "a.txt"), 1), 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == last.number == 2000 and peak < len(whole) / 2
    assert last.read() == (xml if form in ("xml", "mjai") else other).events


def test_games_before_the_damage_in_a_long_file_are_kept(load, tmp_path):
    text = load(RECORD)[0]._text
    (tmp_path / "game.txt").write_text(f"{text * 3}{text[:400]}")
    *good, bad = reasons(tmp_path / "game.txt")
    assert good == ["read"] * 3 and "event 2: line 23: not JSON" in bad


@given(st.lists(st.integers(0, 95), max_size=8))
def test_json_reads_alike_wherever_its_blocks_end(cuts):
    text = '[{"a": "x//y\\"", /* [ " \n */ "b": [1, 2.5e3,],\n}, // {\n 125, # c\n'
    text += ' {"d": null},\n]\ntrue'
    blocks = [text[start:end] for start, end in pairwise([0, *sorted(cuts), len(text)])]
    expected = [(1, {"a": 'x//y"', "b": [1, 2500]}), (4, 125), (5, {"d": None}), (7, True)]
    assert list(json_values(blocks)) == expected


def test_an_escape_in_a_record_does_not_reach_the_terminal(load, run, tmp_path):
    text = load(RECORD)[0]._text.replace("dahai", "\\u001b[2J")
    (tmp_path / "game.txt").write_text(text)
    status, output, errors = run("replay", tmp_path / "game.txt")
    assert status == 2 and "\x1b" not in output + errors and r"(\x1b[2j)" in output


@pytest.mark.parametrize(("points", "rule"), [(40000, "win"), (29000, "win_or_ready")])
def test_a_leader_who_deals_again_after_the_last_hand_is_drawn_dates_a_game(load, points, rule):
    """Until June 2010 only a win let Tenhou's last dealer stop."""
    hands = [hand(ORPHANS, [28], [], [["流局", [0] * 4]]) for _ in range(2)]
    for honba, each in enumerate(hands):
        each[:2] = [7, honba, 0], [*[(100000 - points) // 3] * 3, points]
        each[4:16] = each[7:16] + each[4:7]
    [record] = load(game(*hands, rule={"disp": "鳳南喰赤", "aka": 1}))
    assert record.env.options["dealer_stop"] == rule
