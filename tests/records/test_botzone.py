"""Botzone's records, our agents on Botzone, and its bots at our tables."""

import gzip
import io
import json
import shlex
import sys
from types import SimpleNamespace

import jax
import numpy as np
import pytest

import mjenv
from mjenv.records.live.botzone_client import BotzoneClient, answer_for, requests_for
from mjenv.records.live.game import LiveGame
from mjenv_agents.evaluation import duplicate
from mjenv_agents.protocols.botzone_bot import KEEP_RUNNING
from tests.support.botzone_hand import DEALS, HAND, WIN, log
from tests.support.games import assert_same, lane, whole_games
from tests.support.records import BOTZONE_BOT

BOTZONE = mjenv.make("mcr", preset="botzone")
pytestmark = pytest.mark.xdist_group("botzone")


def test_every_shared_hand_replays_with_its_fan_and_scores(shared, run):
    status, output, _ = run("replay", *(shared / "records" / x for x in ("botzone", "synthetic")))
    assert (status, output) == (0, "games: 384, hands: 384, mismatches: 0\n")


def test_a_file_of_many_hands_is_replayed_converted_viewed_and_learned_from(run, refusal, tmp_path):
    file = tmp_path / "data.txt.gz"
    file.write_bytes(gzip.compress((HAND * 3).encode()))
    assert run("replay", file)[1] == "games: 3, hands: 3, mismatches: 0\n"
    assert run("convert", file, "--out", tmp_path / "out")[0] == 0
    converted = list(mjenv.Record.load_all(tmp_path / "out"))
    assert converted == list(mjenv.Record.load_all(file)) and converted[2].env == BOTZONE
    assert "give --game 1 to 3" in refusal("view", file, "--out", tmp_path / "a.html")
    assert run("view", file, "--game", 2, "--out", tmp_path / "a.html")[0] == 0
    with pytest.warns(UserWarning, match="the same game as"):
        actions = [BOTZONE.action_names[a] for a in mjenv.dataset(file, BOTZONE)[:]["action"]]
    assert actions.count("chow middle") == actions.count("win") == 1
    with pytest.raises(ValueError, match="holds 3 games"):
        mjenv.Record.load(file)


@pytest.mark.parametrize(
    ("text", "status", "report"),
    [
        (HAND.replace("Fan 10", "Fan 11"), 1, "'points': 10"),
        (HAND.replace("34", "35"), 1, "[-8, 34, -18, -8]"),
        (
            HAND + HAND.replace("Draw B2", "Draw X2"),
            2,
            "game 2: unreadable, the line 'Player 0 Draw X2'",
        ),
        (HAND.partition("Player 1 Hu")[0], 2, "the hand has no result"),
        (json.dumps(log(WIN, [-8, 34, -18, -8])), 0, "mismatches: 0"),
        (
            json.dumps({"logs": log(WIN, [-8, 34, -18, -8], {3: "PENG F1", 0: "HU"})}),
            0,
            "mismatches: 0",
        ),
        (json.dumps(log({"action": "WH", "player": 3}, [10, 10, 10, -30])), 0, "mismatches: 0"),
        (json.dumps(log({"action": "TLE", "player": 0}, [-30, 10, 10, 10])), 0, "mismatches: 0"),
        (json.dumps(log({"action": "WH", "player": 1}, [10, -30, 10, 10])), 1, "win is legal"),
        (json.dumps(log({"action": "WA", "player": 1}, [0, 0, 0, 0])), 1, "[10, -30, 10, 10]"),
        (json.dumps(log({"action": "HU"}, [])), 2, "entry 15 of the log"),
    ],
    ids=lambda value: "" if isinstance(value, str) and len(value) > 60 else None,
)
def test_replay_checks_a_hand_and_names_what_is_wrong(text, status, report, run, tmp_path):
    (tmp_path / "hand").write_text(text, encoding="utf-8")
    found, output, _ = run("replay", tmp_path / "hand")
    assert (found, report in output) == (status, True), output


def test_a_player_whose_name_is_null_has_none(tmp_path):
    players = [{"name": None}, {"name": "B"}, None, {}]
    match = {"logs": log(WIN, [-8, 34, -18, -8]), "players": players}
    (tmp_path / "a.json").write_text(json.dumps(match))
    assert mjenv.Record.load(tmp_path / "a.json").names == ["Player 0", "B", "Player 2", "Player 3"]


def test_a_bot_sees_what_the_env_shows(full):
    (states, actions), hidden_kongs = whole_games(BOTZONE), 0
    has_kong = states._table.melds.concealed_kongs[-1].any((1, 2))
    for table in np.argsort(~has_kong, kind="stable")[: 64 if full else 6]:
        live, clients = (
            LiveGame(BOTZONE, lane(states, (0, table))),
            [BotzoneClient(BOTZONE) for _ in range(4)],
        )
        told, said = [0] * 4, ["PASS"] * 4
        for action in actions[: (~states.terminated[:, table]).sum(), table].tolist():
            seat, requests = live.seat, requests_for(live.events, live.seat)
            for request, _ in requests[told[seat] :]:
                clients[seat].hear(request, said[seat])
            told[seat], follower = len(requests), clients[seat].table
            if live.events[-1]["type"] in ("chi", "pon"):
                (follower := follower.twin()).follow(live.events[-1])
            seen = [(x.observation, x.legal_action_mask) for x in (follower.decision, live.state)]
            assert_same(*jax.device_get(seen))
            said[seat] = answer_for(live.move(action))
            live.act(action)
        hidden_kongs += sum("face_down" in event for event in live.events)
    assert hidden_kongs


@pytest.fixture
def bot(run, monkeypatch):
    def bot(lines, *flags):
        monkeypatch.setattr(
            sys, "stdin", SimpleNamespace(buffer=io.BytesIO("\r\n".join(lines).encode()))
        )
        status, output, errors = run("bot", "mcr", *flags)
        return output.splitlines() if status == 0 else errors

    return bot


def test_the_bot_answers_in_every_form(bot):
    requests = ["0 1 2", f"1 0 0 0 0 {DEALS[1]}", "3 0 DRAW", "3 0 PLAY W2"]
    assert bot(["4", *(x for each in requests for x in (each, "PASS"))][:-1])[0] in (
        "CHI W2 J1",
        "CHI W2 J3",
    )
    later = ["3 1 CHI W2 J1", "3 2 DRAW", "3 2 PLAY J3"]
    history = {
        "requests": requests + later,
        "responses": [*["PASS"] * 3, "CHI W2 J1", "PASS", "PASS"],
    }
    assert bot([json.dumps(history)]) == ['{"response": "HU"}']
    said = bot(["1", requests[0], "", *requests[1:], *later], "--keep-running")
    assert (said[1::2], said[:6:2], said[-2]) == ([KEEP_RUNNING] * 7, ["PASS"] * 3, "HU")
    in_json = [
        json.dumps({"requests": requests[:1], "responses": []}),
        *map(json.dumps, requests[1:] + later),
    ]
    assert [json.loads(x)["response"] for x in bot(in_json, "--keep-running")[::2]] == said[::2]
    for lines, cause in (
        (["hello"], "turn's number"),
        (["2", "0 1 2"], "needs 3 more lines"),
        (['{"requests": []}'], "one more of 'requests'"),
        (["2", "0 1 2", "PASS", "2 W1"], "outside any hand"),
        (["1", "3 0 BUHUA H1"], "without flowers"),
    ):
        assert cause in bot(lines)


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "bot.py").write_text(BOTZONE_BOT)
    return lambda *words: (
        f"botzone:{shlex.join([sys.executable, '-S', str(tmp_path / 'bot.py'), *words])}"
    )


@pytest.mark.parametrize(
    "form",
    [
        "running",
        pytest.param("simple", marks=pytest.mark.thorough),
        "json-running",
        pytest.param("json", marks=pytest.mark.thorough),
    ],
)
def test_eval_seats_a_bot_of_any_form(form, run, outside, tmp_path):
    flags = "--agent", outside(form, "none"), "--deals", 2, "--save", tmp_path / "games"
    status, output, errors = run("eval", "mcr", *flags, "--json")
    assert (status, errors, json.loads(output)["win_rate"]) == (0, "", 0)
    record = mjenv.Record.load(tmp_path / "games" / "deal00001-player2.jsonl")
    own = [x for x in record.events if x["type"] == "dahai" and x["actor"] == 2]
    assert record.names[2] == "botzone bot" and own and all(x["tsumogiri"] for x in own)


@pytest.mark.parametrize(
    ("fault", "report"),
    [
        ("hangs", "no answer within 3 s"),
        ("dies", "stopped with status 1, saying 'AssertionError: out of memory'"),
        ("cheats", "answered 'HU', but may only discard"),
        ("claims", "answered 'HU' to '3 0 PLAY"),
    ],
)
def test_a_faulty_bot_is_reported(refusal, outside, fault, report):
    errors = refusal("eval", "mcr", "--agent", outside("running", fault), "--timeout", 3)
    assert report in errors and "deal 0" in errors and "in seat 0" in errors


def test_the_duplicate_format_gives_ranking_points(run, refusal):
    flags = "--duplicate", "--deals", 2, "--json"
    found = json.loads(run("eval", "mcr", "--agent", "greedy", "--opponent", "random", *flags)[1])
    first, *others = found["standings"]
    assert (first["agent"], first["ranking_points"], found["options"]["preset"]) == (
        "greedy",
        8,
        "botzone",
    )
    assert (
        sum(x["ranking_points"] for x in others) == 12
        and sum(x["score"] for x in others) == -first["score"]
    )
    assert "four agents" in refusal(
        "eval", "mcr", "--round-robin", "greedy", "random", "--duplicate"
    )


def test_tied_agents_share_ranking_points_and_scores_break_ties():
    orders = np.array(duplicate.seatings(BOTZONE))
    by_agent = np.array([[5, 1, -3, -3], [1, 9, -4, -6]])  # in each seating of two walls
    hands = SimpleNamespace(
        scores_after=by_agent[:, orders].reshape(-1, 4), outcome=SimpleNamespace(ending=np.ones(48))
    )
    found = [
        (x.agent, x.ranking_points, x.score) for x in duplicate.standings(BOTZONE, "abcd", hands)
    ]
    assert found == [("b", 7, 240), ("a", 7, 144), ("c", 3.5, -168), ("d", 2.5, -216)]
