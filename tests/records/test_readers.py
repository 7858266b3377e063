"""Reading records however they were saved, and refusing those that are damaged."""

import gzip
import json
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mjenv
from mjenv.records.events import as_seen_by
from tests.support.botzone_hand import WIN, log
from tests.support.records import RECORD as XML

# Seat 0 throws 1m twice, and seat 2 calls the second.
TENHOU_JSON = {
    "name": ["A", "B", "C", "D"],
    "rule": {"disp": "般南喰赤", "aka": 1},
    "log": [
        [
            *([0, 0, 0], [25000] * 4, [47], []),
            [11, 11, 14, 17, 22, 25, 28, 33, 36, 39, 41, 42, 43], [44, 44], [11, 11],
            [12, 13, 16, 19, 21, 24, 27, 32, 35, 38, 41, 42, 43], [45], [60],
            [11, 11, 18, 18, 18, 18, 26, 31, 34, 37, 41, 42, 43], [23, "11p1111"], [60, 26],
            [12, 13, 16, 19, 21, 24, 27, 32, 35, 38, 41, 42, 43], [29], [60],
            ["流局", [0, 0, 0, 0]],
        ]
    ],
}  # fmt: skip


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("records") / "game.txt"

    def load(data):
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return mjenv.Record.load(path)

    return load


@pytest.fixture(scope="module")
def events(load):
    return load(XML).events


def lines(events):
    return "".join(f"{json.dumps(event)}\n" for event in events)


def gist(record):
    [hand] = record._hands
    return record.env, hand.start, hand.wall.tolist(), [move[:3] for move in hand.decisions]


def test_xml_becomes_these_events(events):
    assert [event["type"] for event in events] == [
        *("start_game", "start_kyoku", "tsumo", "dahai", "hora", "end_kyoku", "end_game")
    ]
    start = {name: events[1][name] for name in ("bakaze", "kyoku", "scores", "dora_marker")}
    assert start == {
        "bakaze": "S",
        "kyoku": 4,
        "scores": [500, 40000, 30000, 29500],
        "dora_marker": "C",
    }
    assert events[3] == {"type": "dahai", "actor": 0, "pai": "4s", "tsumogiri": True}
    assert events[4]["deltas"] == [-1000, 1000, 0, 0] and events[0]["names"] == list("ABCD")


def test_tenhou_json_is_merged_into_the_order_of_play(load):
    moves = [(each["type"], each["actor"]) for each in load(json.dumps(TENHOU_JSON)).events[2:-3]]
    lap = [(kind, seat) for seat in (0, 1, 2, 3, 0) for kind in ("tsumo", "dahai")]
    assert moves == [*lap, ("pon", 2), ("dahai", 2)]


def test_links_to_tenhous_viewer(load):
    text, plain = json.dumps(TENHOU_JSON, ensure_ascii=False), load(json.dumps(TENHOU_JSON))
    links = [f"https://tenhou.net/6/#json={form}\n" for form in (text, f"{quote(text)}&ts=0")]
    assert [load(link) for link in links] == [plain, plain]
    with pytest.raises(ValueError, match="holds 2 games"):
        load("".join(links))


@pytest.mark.parametrize(
    ("rule", "tanyao", "rounds", "is_assumed"),
    [
        ({"disp": "般東"}, False, 1, False),
        ({"disp": "三鳳南喰赤"}, True, 2, False),
        ({"disp": "東京の大会"}, True, 2, True),  # a tournament in Tokyo
        (None, True, 2, True),
    ],
)
def test_the_rules_of_tenhou_json(load, rule, tanyao, rounds, is_assumed):
    record = load(json.dumps(TENHOU_JSON | {"rule": rule}).replace("[45]", "[53]"))
    options = [record.env.options[name] for name in ("open_tanyao", "rounds", "red_fives")]
    assert options == [tanyao, rounds, True] and ("assumed" in record._header) == is_assumed


def test_tenhou_json_may_start_from_other_points(load):
    record = load(json.dumps(TENHOU_JSON).replace("25000", "30000"))
    assert record._header["assumed"] and record._hands[0].start["scores"] == [30000] * 4


def test_a_reconnection_keeps_the_names(load):
    assert load(XML.replace("<INIT", '<UN n1="B"/><INIT')).names == list("ABCD")


def test_what_a_win_leaves_open_is_not_compared(load, events):
    win = {"type": "hora", "actor": 1, "target": 0, "fan": 100, "fu": 0, "hora_points": None}
    assert load(lines([*events[:4], win, *events[5:]]))._hands[0].winners == {1: {}}


def test_one_players_view_is_refused_as_such(load, events):
    for seat in range(4):
        with pytest.raises(ValueError, match="one player's view"):
            load(lines(as_seen_by(event, seat) for event in events))


def test_a_saved_game_under_another_preset_or_version(events, tmp_path):
    options = mjenv.make("riichi", episode="match", bust=False).options
    header = {"format": 1, "env": "riichi", "options": options, "version": "v0"}
    mjenv.Record([events[0] | {"mjenv": header}, *events[1:]]).save(tmp_path / "game.jsonl")
    with pytest.warns(UserWarning, match="played under v0"):
        record = mjenv.Record.load(tmp_path / "game.jsonl", preset="mahjong_soul")
    assert record.env == mjenv.make("riichi", preset="mahjong_soul", episode="match", bust=False)
    with pytest.raises(ValueError, match="state no rules"):
        mjenv.Record(events[1:])


def test_a_game_of_version_1_keeps_its_rules(events, tmp_path, recwarn):
    header = {"format": 1, "env": "riichi", "options": {"preset": "mahjong_soul"}, "version": "v1"}
    mjenv.Record([events[0] | {"mjenv": header}, *events[1:]]).save(tmp_path / "game.jsonl")
    env = mjenv.Record.load(tmp_path / "game.jsonl").env
    assert env == mjenv.make("riichi", preset="mahjong_soul", heavenly_wait="drawn") and not recwarn


def test_mjai_reads_alike_however_it_was_saved(load, events):
    text = lines(events)
    pretty = "\n\n".join(json.dumps(event, indent=2) for event in events)
    forms = [
        gzip.compress(text.encode()),
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.encode("utf-16"),
        f"// a game\n{pretty}\n# its end".replace('"dahai",', '"dahai", /* [[ */ // first\n'),
        json.dumps(events, indent=1).replace("\n ]", ",\n ]").replace("\n }", ",\n }"),
        text.replace('"dahai"', '" DAHAI"').replace(
            '"format": 2', '"format": 2.0, "key": [0.0, 0]'
        ),
        lines(event | {"note": {"url": "http://x/#y"}} for event in events),
        text.replace('"4s"', '" 4S "').replace('"E"', '"1z"').replace("kyotaku", "kyoutaku"),
    ]
    for form in forms:
        assert gist(load(form)) == gist(load(text))


def test_a_dialect_without_scores_has_them_followed(load, events):
    hand = [
        {name: value for name, value in event.items() if name != "scores"} for event in events[1:-1]
    ]
    paid = [*hand[:3], {"type": "reach_accepted", "actor": 0}, *hand[3:]]
    record = load(
        lines([{"type": "hello"}, {"type": "start_game"}, *paid, *hand, {"type": "end_game"}])
    )
    assert [hand.start["scores"] for hand in record._hands] == [
        [25000] * 4,
        [23000, 26000, 25000, 25000],
    ]


def test_three_players_may_be_padded_to_four(load):
    hands = [[f"{rank}{suit}" for rank in range(1, 10)] + list("ESWN") for suit in "psp"]
    start = {"type": "start_kyoku", "bakaze": "S", "kyoku": 1, "oya": 0, "dora_marker": "C"}
    start |= {"tehais": [*hands, ["?"] * 13], "scores": [35000, 35000, 35000, 0]}
    moves = [
        {"type": "tsumo", "actor": 0, "pai": "P"},
        {"type": "nukidora", "actor": 0, "pai": "N"},
    ]
    record = load(lines([start, *moves, {"type": "end_game", "unfinished": True}]))
    [hand] = record._hands
    assert (record.env.id, hand.start["passes"]) == ("sanma", 3)
    assert [record.env.action_names[move.action] for move in hand.decisions] == ["extract"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[: text.index('"tsumogiri"')], "hand 1, event 4: line 4: not JSON"),
        (lambda text: "\n".join(text.splitlines()[:4]), "hand 1, event 5: the record is cut short"),
        (
            lambda text: text.replace('"4s", "ts', '"9m", "ts'),
            r"hand 1, event 4 \(dahai\): .* no 9m",
        ),
        (lambda text: text.replace('"4s"}', '"?"}'), "event 3 .* one player's view"),
        (lambda text: text.replace('"actor": 1', '"actor": 4'), "event 5 .* no seat 4"),
        (lambda text: text.replace("dahai", "throw"), "no such type"),
        (lambda text: text.replace('"format": 2', '"format": 3'), "needs a newer mjenv"),
        (lambda text: text.replace('"format": 2', '"format": "1"'), "must be a number"),
        (lambda text: "[" + text, "the list is cut short"),
        (lambda text: text + text.partition("\n")[2], "follows the end of the game"),
        (lambda text: '{"a":' * 100_000, "nested more than 32 deep"),
        (lambda text: '"' + '\\"' * 1_000_000, "no record that mjenv reads"),
        (lambda text: " " * (9 << 20), "limit of 8 MiB"),
    ],
)
def test_damage_is_named(load, events, change, cause):
    with pytest.raises(ValueError, match=rf"game\.txt.*{cause}"):
        load(change(lines(events)))


def reads_or_refuses(load, text):
    try:
        record = load(text)
    except ValueError as error:
        assert "game.txt" in str(error)
    else:
        assert record._hands and len(record.names) == record.env.num_players


@settings(max_examples=300)
@given(
    data=st.data(), length=st.integers(0, 9), text=st.text('0123456789,-"<>/ NTpk[]{}:', max_size=5)
)
def test_mutated_text_gives_no_traceback(load, events, data, length, text):
    whole = data.draw(st.sampled_from([XML, lines(events), json.dumps(TENHOU_JSON)]))
    start = data.draw(st.integers(0, len(whole)))
    reads_or_refuses(load, whole[:start] + text + whole[start + length :])


def places(value):
    entries = value.items() if isinstance(value, dict) else enumerate(value)
    for key, inner in entries:
        yield value, key
        if isinstance(inner, dict | list):
            yield from places(inner)


ODD_VALUES = [None, True, -1, 3, 60, 1e30, 10**400, float("nan"), "", "r60", "hora", "5mr", {}]
ODD_VALUES += [[], [[]], ["E"]]
BOTZONE_MATCH = {
    "logs": log(WIN, [-8, 34, -18, -8], {3: "HU"}),
    "players": [{"name": "A"}],
    "initdata": {"walltiles": ""},
}


@settings(max_examples=900)
@given(data=st.data(), value=st.sampled_from(ODD_VALUES))
def test_mutated_values_give_no_traceback(load, events, data, value):
    game = json.loads(json.dumps(data.draw(st.sampled_from([events, TENHOU_JSON, BOTZONE_MATCH]))))
    found = list(places(game))
    holder, key = found[data.draw(st.integers(0, len(found) - 1))]
    holder[key] = value
    reads_or_refuses(load, json.dumps(game))


def test_convert_writes_one_file_and_overwrites_nothing(run, refusal, tmp_path, events):
    (source := tmp_path / "game.mjlog").write_text(XML)
    assert run("convert", source, "--out", tmp_path / "game.jsonl")[0] == 0
    assert list(map(json.loads, (tmp_path / "game.jsonl").read_text().splitlines())) == events
    assert "already exists" in refusal("convert", source, "--out", tmp_path / "game.jsonl")
    assert "replace the record" in refusal("convert", source, "--out", source, "--overwrite")
