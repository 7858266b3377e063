"""The replay page and the table to play at: their data, their server, and both in Chromium."""

import http.client
import json
import os
import re
import shutil
import socket
import threading
from contextlib import closing, contextmanager

import jax
import numpy as np
import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

import mjenv
import mjenv_agents
from mjenv.records.live.game import _with_public, flat_of
from mjenv_agents.web.game import Game
from mjenv_agents.web.server import application
from tests.support.envs import ALIKE, HANDS, over
from tests.support.games import lane
from tests.support.tables import resampler

MARKUP = "</script><b id=x>"
# This clicks 440 ms after the first click and 15 pixels away, however slow the machine is.
SECOND_CLICK = """() => {
  const place = { screenX: first.screenX + 15, screenY: first.screenY };
  const click = new MouseEvent("click", { detail: 1, ...place });
  Object.defineProperty(click, "timeStamp", { value: first.timeStamp + 440 });
  document.querySelector("#hand button:enabled, #buttons button").dispatchEvent(click);
}"""


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("MJENV_CHROMIUM") or shutil.which("chromium")
    if not path:
        pytest.skip("there is no chromium on PATH, and MJENV_CHROMIUM is not set")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def page(browser):
    """A page on which any error, or any request that leaves this machine, fails the test."""
    page, faults = browser.new_page(viewport={"width": 375, "height": 740}), []
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.on(
        "request", lambda x: re.match(r"file:|http://127\.0\.0\.1:", x.url) or faults.append(x.url)
    )
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= 375 and not faults
    page.close()


def new_app(env, seed=0):
    game = Game(env, mjenv_agents.load("random", env), jax.random.PRNGKey(seed))
    return game, application(game, MARKUP, {"127.0.0.1"})


@contextmanager
def served(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def click(page, selector):
    turn = int(page.locator("body").get_attribute("data-turn"))
    page.locator(selector).first.dispatch_event("click")
    page.wait_for_selector(f"body[data-turn='{turn + 1}']")


def figures(page, rows):
    texts = [row.locator("td").all_inner_texts() for row in page.locator(rows).all()]
    return np.array([[int(text.replace(",", "")) for text in row] for row in texts])


@over(HANDS, thorough=(*ALIKE, "pgx_v1"))
def test_a_hand_is_played_to_its_end_and_then_replayed(env, page, run, tmp_path):
    game, app = new_app(env)
    with served(app) as address:
        page.goto(f"http://{address}/")
        page.wait_for_selector("body[data-turn]")
        if not page.locator("#next").count():
            page.click("#hint")
            page.wait_for_selector(".hinted")
            expect(page.locator("#advice")).to_contain_text("%")
            advice = page.locator("#advice > div").first.bounding_box()
            assert advice["y"] + advice["height"] <= 720 + 44 * bool(game.view()["buttons"])
            click(page, ".hinted")
        before = page.locator("main").inner_html()
        page.reload()
        page.wait_for_selector("body[data-turn]")
        assert page.locator("main").inner_html() == before
        while not page.locator("#next").count():
            click(page, "#buttons button, #hand button:enabled")
        ending, account = (
            page.locator("#status").inner_text(),
            page.locator("#account").inner_html(),
        )
        assert figures(page, ".payment").sum(0).tolist() == figures(page, ".change").sum(0).tolist()
        gains = np.subtract(game._live.final_scores, env.starting_points)
        assert (figures(page, ".change").sum(0) == gains).all() or not gains.any()
        expect(page.locator("#goal")).to_contain_text(game.rules.words.goal[0])
        expect(page.locator("#standings li")).to_have_count(env.num_players)
        with page.expect_download() as download:
            page.click("#record")
        download.value.save_as(tmp_path / "game.jsonl")
        assert (
            mjenv.Record.load(tmp_path / "game.jsonl").events[-1]["scores"]
            == game._live.final_scores
        )
        click(page, "#next")
        assert not page.locator("#x").count() and page.locator("#record").is_visible()
        assert game.records()[0]._text == (tmp_path / "game.jsonl").read_text()

    assert run("view", tmp_path / "game.jsonl", "--out", tmp_path / "game.html")[0] == 0
    page.goto((tmp_path / "game.html").as_uri())
    expect(page.locator("#status")).to_contain_text("to play")
    for _ in range(int(page.locator("#slider").get_attribute("max"))):
        page.keyboard.press("ArrowRight")
    page.reload()
    expect(page.locator("#status")).to_have_text(ending)
    expect(page.locator("#standings li")).to_have_count(env.num_players)
    assert page.locator("#account").inner_html() == account


@pytest.mark.xdist_group("suzume_jong")
def test_double_clicks_focus_and_a_new_server(page):
    env, apps = HANDS["suzume_jong"], []

    async def latest(scope, receive, send):
        await apps[-1](scope, receive, send)

    first, app = new_app(env, seed=2)
    apps.append(app)
    with served(latest) as address:
        page.goto(f"http://{address}/")
        page.evaluate("addEventListener('click', (x) => { window.first ??= x; }, true)")
        page.locator("#hand button:enabled").first.click()
        page.wait_for_selector("body[data-turn='1']")
        page.evaluate(SECOND_CLICK)
        page.wait_for_timeout(200)
        assert first._turn == 1 and page.evaluate("document.activeElement.tagName") == "BUTTON"
        second, app = new_app(env, seed=2)
        second.move(0, second.hint(0))
        apps.append(app)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        assert second._turn == 1


@pytest.mark.xdist_group("riichi")
def test_the_replay_page_of_a_match(page, run, refusal, tmp_path):
    env = HANDS["riichi"]
    game = Game(
        mjenv.make("riichi", episode="match"),
        mjenv_agents.load("greedy", env),
        jax.random.PRNGKey(1),
    )
    while not game._live.is_over:
        view = game.view()
        game.go_on(view["turn"]) if view["next"] else game.move(
            view["turn"], game.hint(view["turn"])
        )
    record = game.record()
    record.events[0]["names"][0], record.events[0]["names"][3] = MARKUP, record.names[1]
    names = [MARKUP, f"2 {record.names[1]}", record.names[2], f"4 {record.names[1]}"]
    record.save(tmp_path / "match.jsonl")
    command = "view", tmp_path / "match.jsonl", "--out", tmp_path / "match.html"
    assert run(*command, "--agent", "careful")[0] == 0
    assert (tmp_path / "match.html").stat().st_size < 1e6 and "--overwrite" in refusal(*command)

    page.goto((tmp_path / "match.html").as_uri())
    starts = [event for event in record.events if event["type"] == "start_kyoku"]
    expect(page.locator("#hands option")).to_have_count(len(starts))
    expect(page.locator("#status")).to_have_text(f"{MARKUP} to play")
    assert not page.locator("#x").count()
    expect(page.locator("#seat option")).to_have_text(names)

    def faces():
        return page.locator("#table use:not([href='#mj-back'])").count()

    assert faces() == 14 + 3 * 13 + 1
    page.keyboard.press("a")
    assert faces() == 14 + 1
    page.keyboard.press("s")
    assert faces() == 13 + 1 and not page.locator("#choices li").count()
    covered = int(page.locator("#slider").get_attribute("max"))
    assert page.locator("#hands option").first.inner_text() == "1. East 1"
    for step in range(1, covered + 1):
        page.keyboard.press("ArrowRight")
        page.wait_for_url(f"**/match.html#0,{step},1,0")
        status = page.locator("#status").inner_text()
        assert "may claim" not in status or status.startswith(f"{names[1]} may")
    page.keyboard.press("a")
    assert int(page.locator("#slider").get_attribute("max")) > covered
    page.locator("#seat").dispatch_event("pointerdown")
    page.select_option("#seat", index=2)
    for key, hand in (("ArrowDown", 1), ("ArrowUp", 0), ("ArrowRight", 0)):
        page.locator("#seat").press(key)
        chosen = [page.locator(x).evaluate("x => x.selectedIndex") for x in ("#seat", "#hands")]
        assert chosen == [2, hand]
    assert page.url.endswith("#0,1,2,1")
    for _ in range(5):
        page.keyboard.down("ArrowRight")
    assert page.url.endswith("#0,1,2,1")
    page.keyboard.up("ArrowRight")
    page.wait_for_url("**/match.html#0,6,2,1")
    page.keyboard.press("d")
    expect(page.locator("#status")).to_contain_text(record.names[2])
    expect(page.locator("#verdict")).to_have_text("careful would play otherwise")
    expect(page.locator("#choices li")).to_have_text(
        [re.compile("100.0%"), re.compile(r"played0.0%")]
    )

    index = next(i for i, event in enumerate(record.events) if event["type"] == "hora")
    page.select_option(
        "#hands", index=sum(each["type"] == "end_kyoku" for each in record.events[:index])
    )
    page.locator("#slider").fill(page.locator("#slider").get_attribute("max"))
    win = record.events[index]
    expect(page.locator("#account")).to_contain_text(f"{win['points']:,} points")
    expect(page.locator(".sheet")).to_contain_text(f"{win['doubles']} han")

    page.select_option("#hands", index=len(starts) - 1)
    page.click("#result")
    expect(page.locator("#remarks")).to_have_text("The match is over.")
    expect(page.locator("#standings li").first).to_contain_text("with uma")

    win["deltas"][0] += 100
    record.save(tmp_path / "match.jsonl")
    with pytest.warns(UserWarning, match=f"event {index + 1}: expected"):
        assert run(*command, "--overwrite")[0] == 0
    record.events.insert(3, {"type": "reach", "actor": 0})
    record.save(tmp_path / "match.jsonl")
    assert "event 4" in refusal(*command, "--overwrite")


@pytest.fixture
def table():
    """A match of Suzume-jong, and a way to ask its server."""
    game, app = new_app(mjenv.make("suzume_jong", episode="match"), seed=1)

    def ask(path, body=None, **headers):
        with closing(http.client.HTTPConnection(address)) as connection:
            text = body if body is None or isinstance(body, str) else json.dumps(body)
            headers["Content-Type"] = "application/json"
            connection.request("GET" if body is None else "POST", path, text, headers)
            answer = connection.getresponse()
            return answer.status, [json.loads(line) for line in answer.read().splitlines()]

    with served(app) as address:
        yield game, ask, address


@pytest.mark.xdist_group("suzume_jong")
def test_the_server_refuses_what_it_should(table):
    game, ask, address = table
    before = ask("/api/view")
    with closing(http.client.HTTPConnection(address)) as connection:
        connection.request("GET", "/api/view")
        turn = {"turn": 0, "server": connection.getresponse().headers["X-Mjenv-Server"]}
    move = turn | {"action": game.view()["hand"][0]["action"]}
    refused = [
        (403, ask("/api/move", move, Host="example.test:8000")),
        (403, ask("/api/view", Host="example.test")),
        (403, ask("/api/move", move, Origin="http://127.0.0.1:1")),
        (403, ask("/api/move", move, Origin="null")),
        (403, ask("/api/view", **{"Sec-Fetch-Site": "cross-site"})),
        (409, ask("/api/move", move | {"turn": 5})),
        (422, ask("/api/move", move | {"action": 10**30})),
        (422, ask("/api/next", turn)),
        (409, ask("/api/move", move | {"server": "another"})),
        (400, ask("/api/next", {"turn": 0})),
        (422, ask("/record.jsonl")),
        (400, ask("/api/move", move | {"action": "1"})),
        (400, ask("/api/move", "{")),
        (413, ask("/api/move", move | {"padding": " " * 2000})),
    ]
    for expected, (status, [answer]) in refused:
        assert status == expected and answer["error"]
    assert {ask(path)[0] for path in ("/docs", "/static/play.js", "/../pyproject.toml")} == {404}
    assert ask("/api/view") == before
    assert [ask("/api/move", move, Origin=f"http://{address}")[0] for _ in range(2)] == [200, 409]


@pytest.mark.xdist_group("suzume_jong")
def test_the_record_of_a_match_under_way_tells_nothing_of_what_is_to_come(table):
    game, ask, _ = table
    while not (view := game.view())["next"]:
        game.move(view["turn"], game.hint(view["turn"]))
    game.go_on(view["turn"])
    so_far = ask("/record.jsonl")[1]
    assert "key" not in so_far[0]["mjenv"] and not game._live.state.terminated
    assert sum(event["type"] == "start_kyoku" for event in so_far) == 1


@pytest.mark.xdist_group("riichi")
@pytest.mark.thorough
def test_the_browser_is_sent_nothing_hidden():
    pack = jax.jit(lambda env, x: flat_of(env).pack(_with_public(env, x)), static_argnums=0)

    def show(live, state):
        live._read(pack(live.env, state))

    env, claims = HANDS["riichi"], 0
    game = new_app(env, seed=3)[0]
    while not (view := game.view())["next"]:
        live, true_state = game._live, game._live.state
        batch = jax.tree.map(lambda x: np.repeat(np.asarray(x)[None], 64, 0), true_state)
        keys = jax.random.split(jax.random.PRNGKey(0), 64)
        show(live, lane(jax.device_get(resampler(env)(batch, batch.current_player, keys)), 0))
        assert game.view() == view and (live.table.hands != true_state._table.hands).any()
        show(live, true_state)
        claims += bool(view["buttons"])
        game.move(view["turn"], game.hint(view["turn"]))
    assert claims


def test_play_names_a_port_that_is_taken(refusal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot listen" in refusal(
            "play", "sparrow_mahjong", "--port", taken.getsockname()[1]
        )
