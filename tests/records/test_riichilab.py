"""`mjenv bot --connect`, against a server of our own on loopback with RiichiEnv as its table."""

import base64
import json
import random
import threading
from collections import Counter
from contextlib import contextmanager, suppress

import pytest
from riichienv import GameRule, RiichiEnv
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

import mjenv_agents
from mjenv_agents.protocols.mjai_bot import Responder
from mjenv_agents.protocols.riichilab import TOKEN, Ladder
from tests.support.envs import HANDS
from tests.support.records import eager_choice

pytestmark = pytest.mark.xdist_group("riichi")

SECRET = "s3cret-token"
NOISE = [b"\x00\xff", "not JSON", "[1]", '{"type": "news"}', '{"type": "tsumo", "actor": 9}']


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv(TOKEN, f"{SECRET}\n")


@contextmanager
def site(handler, **options):
    def quietly(socket):
        with suppress(ConnectionClosed):
            handler(socket)

    with serve(quietly, "127.0.0.1", 0, **options) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}/ws/ranked"


def say(socket, kind, **fields):
    socket.send(json.dumps({"type": kind} | fields))


def host_match(socket, match, counts, length="half", edit=lambda events: events):
    """Sends noise between the requests, and takes one reply in twenty to be late."""
    rng, seat, number = random.Random(match), match % 4, 0
    table = RiichiEnv(f"4p-red-{length}", seed=match, rule=GameRule.default_tenhou())
    counts["signed"] += socket.request.headers["Authorization"] == f"Bearer {SECRET}"
    say(socket, "start_game", id=seat)
    views = table.reset()
    while not table.done():
        moves = {other: eager_choice(rng, view.legal_actions()) for other, view in views.items()}
        if seat in views:
            number += rng.randint(1, 3)
            socket.send(rng.choice(NOISE))
            seen = json.loads(base64.b64decode(views[seat].serialize_to_base64()))
            seen["events"] = edit(seen["events"])
            encoded = base64.b64encode(json.dumps(seen).encode()).decode()
            say(socket, "request_action", request_id=number, observation=encoded, novelty=1)
            reply = json.loads(socket.recv())
            move = views[seat].select_action_from_mjai(json.dumps(reply))
            is_sound = move is not None and reply["request_id"] == number
            status = "rejected" if not is_sound else "accepted" if rng.random() > 0.05 else "stale"
            moves[seat] = move if status == "accepted" else moves[seat]
            counts.update([status, reply["type"]])
            say(socket, "action_ack", request_id=number, status=status)
        views = table.step(moves)
    say(socket, "end_game", **({"scores": table.scores()} if match % 2 else {}))


@pytest.fixture(scope="module")
def responder():
    return Responder(HANDS["riichi"], mjenv_agents.load("greedy", HANDS["riichi"]), 0, seed=0)


@pytest.mark.parametrize("matches", [1, pytest.param(100, marks=pytest.mark.thorough)])
def test_no_reply_is_refused(matches, responder):
    counts, said, seeds = Counter(), [], iter(range(1, 1 + matches))
    with site(lambda socket: host_match(socket, next(seeds), counts)) as url:
        assert all(Ladder(url, said.append).play(responder) for _ in range(matches))
    print(counts)
    assert (counts["signed"], counts["rejected"]) == (matches, 0)
    assert min(counts[kind] for kind in ("dahai", "none", "reach", "hora", "stale")) > 0
    assert sum("too late" in line for line in said) == counts["stale"]
    assert len(said) == counts["stale"] + 2 * matches  # The agent itself chose every move.


def test_a_hand_that_it_cannot_follow_is_played_out_safely(responder):
    def without_draws(events):
        return [event for event in events if '"tsumo"' not in event]

    counts, said = Counter(), []
    with site(lambda socket: host_match(socket, 1, counts, "single", without_draws)) as url:
        assert Ladder(url, said.append).play(responder)
    assert counts["dahai"] > 5 and not counts["rejected"]
    assert sum("sits out" in line for line in said) == 1


def refuses_a_move(socket):
    say(socket, "action_ack", request_id=7, status="rejected")
    say(socket, "end_game")


def fails_the_trial(socket):
    say(socket, "end_game")
    say(socket, "validation_result", passed=False, reason=f"\x1b[2J{SECRET} is banned")


def passes_the_trial(socket):
    say(socket, "end_game", scores=[1, 2, 3, 4])
    say(socket, "validation_result", passed=True)
    socket.recv()


@pytest.mark.parametrize(
    ("handler", "status", "words"),
    [
        (passes_the_trial, 0, "[1, 2, 3, 4]\nthe trial is passed"),
        (refuses_a_move, 1, "request 7 was refused"),
        (fails_the_trial, 1, r"the trial failed: \x1b[2J[token] is banned"),
        (lambda socket: socket.close(1008, f"no such {SECRET}"), 2, "the connection was lost"),
        (lambda socket: say(socket, "request_action", request_id=1), 2, "lacks"),
        (lambda x: say(x, "request_action", request_id=1, observation="?"), 2, "cannot read"),
    ],
)
def test_each_ending_is_told_plainly_without_the_token(handler, status, words, run):
    with site(handler) as url:
        found, output, errors = run("bot", "riichi", "--connect", url)
    assert (found, output) == (status, "")
    assert words in errors and SECRET not in errors


def test_a_redirection_takes_the_token_to_no_other_server(run):
    heard = []

    def refuse(socket, request):
        heard.append(request.headers.get("Authorization"))
        return socket.respond(401, "")

    def redirect(socket, request):
        response = socket.respond(302, "")
        response.headers["Location"] = elsewhere
        return response

    with (
        site(None, process_request=refuse) as elsewhere,
        site(None, process_request=redirect) as url,
    ):
        status, _, errors = run("bot", "riichi", "--connect", url)
    assert (status, heard) == (2, [None]) and "401" in errors


@pytest.mark.parametrize(
    ("url", "secret", "cause"),
    [
        ("ws://ladder.invalid/ws", SECRET, "wss://"),
        ("ws://[", SECRET, "wss://"),
        ("ws://127.0.0.1/ws", "", TOKEN),
        ("ws://127.0.0.1/ws", f"{SECRET}\r\nX: y", "odd characters"),
    ],
)
def test_a_token_that_would_not_be_safe_is_never_sent(url, secret, cause, monkeypatch, refusal):
    monkeypatch.setenv(TOKEN, secret)
    monkeypatch.setattr("mjenv_agents.protocols.riichilab.connect", None)
    message = refusal("bot", "riichi", "--connect", url)
    assert cause in message and SECRET not in message
