"""Our agents at other tables, and other bots at ours."""

import io
import json
import random
import shlex
import signal
import subprocess
import sys
from collections import Counter
from contextlib import closing
from functools import partial
from itertools import islice
from types import SimpleNamespace

import jax
import numpy as np
import pytest
from riichienv import GameRule, RiichiEnv

import mjenv
import mjenv_agents
from mjenv.records.events import as_seen_by
from mjenv.records.live.game import LiveGame
from mjenv.records.live.mjai_client import MjaiClient
from mjenv_agents.evaluation import host_arena
from mjenv_agents.protocols.mjai_bot import Responder
from mjenv_agents.protocols.mjai_voice import Voice
from mjenv_agents.protocols.outside import split_command
from tests.support.envs import HANDS, over
from tests.support.games import assert_same, lane, saved_game, whole_games
from tests.support.records import PLAIN_BOT, eager_choice

GAMES = {name: HANDS[name] for name in ("riichi", "sanma")}
RIICHI = HANDS["riichi"]


@partial(jax.jit, static_argnums=0)
def seen_in(env, state):
    return state.observation, state.legal_action_mask, env.observe_tokens(state)


def assert_clients_agree(env, first, actions, seen):
    live, told = LiveGame(env, first), 0
    clients = [MjaiClient(env, seat) for seat in range(env.num_players)]
    for action in actions:
        for event in live.events[told:]:
            seen[event["type"]] += 1
            for seat, client in enumerate(clients):
                client.hear(json.loads(json.dumps(as_seen_by(event, seat))))
        told, state = len(live.events), live.state
        assert_same(seen_in(env, clients[live.seat].decision), seen_in(env, state))
        assert clients[live.seat].move(action) == live.move(action)
        for seat, client in enumerate(clients):
            assert client.decision is None or seat == live.seat or live.table.offer != 63
        live.act(int(action))
        if live.is_over:
            return


@over(GAMES, thorough=GAMES)
def test_a_bot_sees_what_the_env_shows(env, full):
    (states, actions), seen = whole_games(env), Counter()
    has_kong = states._table.ledger.kongs[-1] > 0
    for table in np.argsort(~has_kong, kind="stable")[: 64 if full else 10]:
        assert_clients_agree(env, lane(states, (0, table)), actions[:, table], seen)
    assert min(seen[kind] for kind in ("pon", "reach", "ankan", "kakan", "daiminkan", "dora")) > 0


@over(GAMES, thorough=["sanma"])
def test_no_reply_is_refused_at_the_table_of_riichienv(env, full):
    responder, replies = Responder(env, mjenv_agents.load("greedy", env), 0, seed=0), Counter()
    for match in range(200 if full else 2):
        rng, seat = random.Random(match), match % env.num_players
        table = RiichiEnv(
            f"{env.num_players}p-red-half", seed=match, rule=GameRule.default_tenhou()
        )
        views, responder.client.seat = table.reset(), seat
        while not table.done():
            moves = {
                other: eager_choice(rng, view.legal_actions()) for other, view in views.items()
            }
            if seat in views:
                reply = responder.answer(f"[{','.join(views[seat].new_events())}]")
                moves[seat] = views[seat].select_action_from_mjai(json.dumps(reply))
                assert moves[seat] is not None and responder.client.decision, (match, reply)
                replies[reply["type"]] += 1
            views = table.step(moves)
    print(env.id, replies.total(), replies)
    assert min(replies[kind] for kind in ("dahai", "none", "reach", "hora")) > 0


@pytest.fixture
def bot(run, monkeypatch):
    def bot(lines, *flags):
        text = "".join(
            f"{line if isinstance(line, str) else json.dumps(line)}\r\n" for line in lines
        )
        monkeypatch.setattr(
            sys, "stdin", SimpleNamespace(buffer=io.BytesIO(text.encode("utf-8-sig")))
        )
        status, output, errors = run("bot", "riichi", "--agent", "random", *flags)
        return status, [json.loads(line) for line in output.splitlines()], errors

    return bot


@pytest.mark.xdist_group("riichi")
def test_which_lines_get_a_reply(bot):
    start, deal, draw = (as_seen_by(event, 0) for event in saved_game(RIICHI, 0).events[:3])
    status, replies, _ = bot([start, "", deal, draw])
    assert (status, [reply["actor"] for reply in replies]) == (0, [0])
    assert bot([start, deal, draw | {"can_act": False}])[:2] == (0, [])
    none = {"type": "none"}
    assert bot([[start], [], [deal, draw], [{"type": "end_kyoku"}]])[1] == [
        none,
        none,
        *replies,
        none,
    ]
    for line, cause in (
        ("{", "not JSON"),
        (draw | {"pai": "0z"}, "no tile"),
        (draw | {"actor": 2}, "seat 2"),
    ):
        status, _, errors = bot([start, deal, line])
        assert status == 2 and "input line 3" in errors and cause in errors


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "a bot.py").write_text(PLAIN_BOT)
    command = shlex.join([sys.executable, str(tmp_path / "a bot.py")])
    return lambda fault, protocol="mjai": f"{protocol}:{command} {{seat}} {fault}"


@pytest.mark.xdist_group("riichi")
@pytest.mark.parametrize("protocol", ["mjai", "mjai-batch"])
def test_eval_seats_an_outside_bot(run, outside, protocol, tmp_path):
    flags = "--opponent", outside("none", protocol), "--deals", 2, "--save", tmp_path / "games"
    status, output, _ = run("eval", "riichi", "--agent", "random", *flags, "--json")
    assert (status, json.loads(output)["hands"]) == (0, 8)
    record = mjenv.Record.load(next((tmp_path / "games").glob("*.jsonl")))
    theirs = [
        e for e in record.events if e["type"] == "dahai" and record.names[e["actor"]] != "random"
    ]
    assert theirs and all(event["tsumogiri"] for event in theirs)


def plain_agent(env):
    """Plays as the outside bot of these tests does."""
    drawn, wait = map(env.action_names.index, ("discard drawn", "pass"))
    return lambda observation, mask, key: jax.numpy.where(mask[drawn], drawn, wait)


@pytest.mark.thorough
@pytest.mark.xdist_group("riichi")
def test_an_outside_bot_meets_the_moves_that_the_compiled_arena_makes(run, outside):
    def report(agent):
        flags = "--agent", agent, "--opponent", "random", "--deals", 3, "--json"
        return json.loads(run("eval", "riichi", *flags)[1]) | {"agent": None}

    assert report(outside("none")) == report(f"py:{__name__}:plain_agent")


@pytest.mark.xdist_group("riichi")
def test_several_tables_at_once_give_the_figures_of_one(run, refusal, outside):
    command = "eval", "riichi", "--agent", "random", "--opponent", outside("none"), "--deals", 3
    assert run(*command, "--tables", 3)[:2] == run(*command, "--tables", 1)[:2]
    assert "--tables must be between 1 and" in refusal(*command, "--tables", 0)


@pytest.mark.xdist_group("riichi")
@pytest.mark.parametrize(
    ("fault", "report"),
    [
        ("hangs", "no answer within 3 s"),
        ("dies", "stopped with status 1, saying 'AssertionError: out of memory'"),
        ("cheats", "but may only discard"),
    ],
)
def test_a_faulty_bot_is_reported(refusal, outside, fault, report):
    errors = refusal(
        "eval", "riichi", "--agent", outside(fault), "--opponent", "random", "--timeout", 3
    )
    assert report in errors and "deal 0" in errors and '"tsumo"' in errors


@pytest.mark.xdist_group("riichi")
def test_sigterm_reports_the_deals_so_far_and_stops_the_bots(run, outside, monkeypatch):
    started, start, play = [], subprocess.Popen, host_arena.play

    def note(*arguments, **flags):
        started.append(start(*arguments, **flags))
        return started[-1]

    def stop_at_the_third(*arguments):
        with closing(play(*arguments)) as deals:
            yield from islice(deals, 2)
            signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(subprocess, "Popen", note)
    monkeypatch.setattr(host_arena, "play", stop_at_the_third)
    flags = "--agent", "random", "--opponent", outside("none"), "--json"
    status, output, errors = run("eval", "riichi", *flags)
    assert (status, json.loads(output)["deals"]) == (143, 2) and "stopped after 2" in errors
    assert started and all(bot.poll() is not None for bot in started)


@pytest.mark.xdist_group("riichi")
def test_bots_that_cannot_start(refusal):
    assert "No such file" in refusal(
        "eval", "riichi", "--agent", "mjai:./no-such-bot", "--opponent", "random"
    )
    assert "riichi and sanma" in refusal("eval", "singapore", "--agent", "mjai:true")
    assert "riichi and sanma" in refusal("bot", "sparrow_mahjong")
    assert "no seat 3" in refusal("bot", "sanma", "--seat", 3)


@pytest.mark.xdist_group("riichi")
def test_a_decision_is_answered_once_and_in_the_original_servers_words():
    def abort(observation, mask, key):
        return RIICHI.action_names.index("nine terminals")

    responder, hand = Responder(RIICHI, abort, 0, seed=0), "1m 9m 1p 9p 1s 9s E S W 2m 3m 4m 5m"
    deal = {"type": "start_kyoku", "bakaze": "E", "kyoku": 1, "oya": 0, "dora_marker": "2p"}
    deal["tehais"] = [hand.split(), *[["?"] * 13] * 3]
    reply = responder.answer(json.dumps([deal, {"type": "tsumo", "actor": 0, "pai": "C"}]))
    assert reply == {"type": "ryukyoku", "actor": 0, "reason": "kyushukyuhai"}
    for lone in ({"type": "dora", "dora_marker": "3p"}, {"type": "reach_accepted", "actor": 1}):
        assert responder.answer(json.dumps([lone])) == {"type": "none"}


def test_three_player_dialects_are_answered_in_kind():
    north, deal = (
        {"type": "kita", "actor": 0, "pai": "N"},
        {"type": "start_kyoku", "tehais": [[]] * 3},
    )
    for heard, word in (
        ([deal], "kita"),
        ([deal, north | {"type": "nukidora"}], "nukidora"),
        ([deal | {"tehais": [[]] * 4}], "nukidora"),
        ([deal | {"tehais": [[]] * 4}, north], "kita"),
    ):
        voice = Voice(3, None)
        for event in heard:
            voice.listen(event)
        assert voice.say(north)["type"] == word
    padded = Voice(3, "nukidora").say(deal | {"scores": [1, 2, 3]})
    assert (padded["scores"], padded["tehais"][3]) == ([1, 2, 3, 0], ["?"] * 13)


def test_a_windows_command_keeps_its_backslashes():
    command = r'python "C:\My Bots\mortal.py" C:\bots\#1'
    assert split_command(command, True) == ["python", r"C:\My Bots\mortal.py", r"C:\bots\#1"]
    assert split_command(r"python my\ bot.py", False) == ["python", "my bot.py"]
