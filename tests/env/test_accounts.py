"""A hand's account adds up, and a table's pieces keep clear of each other."""

import math
import re
from collections import Counter
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mjenv
from mjenv.core.host_table import Discard, Meld
from mjenv.records.live.game import LiveGame
from mjenv.render import svg
from mjenv.render.account import Bookkeeper
from mjenv.render.scene import Scene as Picture
from mjenv.render.scene import Side, scene_of
from tests.support.envs import HANDS, over
from tests.support.games import TABLES, lane, whole_games
from tests.support.scenes import Scene

NAMES = list("ABCDEF")
HOUSE_RULES = {
    "singapore-classical": mjenv.make("singapore", scoring="classical"),
    "zung_jung-counters": mjenv.make("zung_jung", challenge_counters=True),
}


def account_of(env, tables, scores):
    books = Bookkeeper(env._rules, tables[0], scores, NAMES)
    for table in tables[1:]:
        books.step(table)
    return books.account(), books.table


@over(HANDS | HOUSE_RULES, thorough=HOUSE_RULES)
def test_every_account_adds_up(env):
    (states, _), titles, words = whole_games(env), Counter(), env._rules.words
    assert words.goal and words.meanings.keys() >= {*env.pattern_names}
    for table in range(TABLES):
        count = states._step_count[-1, table] + 1
        tables = [lane(states._table, (step, table)) for step in range(count)]
        account, last = account_of(env, tables, [env.starting_points] * env.num_players)
        paid = sum((np.array(each.changes) for each in account.payments), 0 * last.match.scores)
        assert (
            paid.tolist() == (last.match.scores - env.starting_points).tolist() == account.changes
        )
        assert all(each.meaning for each in account.payments), account.payments
        assert account.sheets.keys() >= {*np.flatnonzero(last.winners)}
        if words.losers_score and last.winners.any():
            assert len(account.sheets) == env.num_players
        assert bool(account.ending) != last.winners.any()
        for seat, sheet in account.sheets.items():
            basic = last.match.result.values.minipoints[seat] * bool(sheet.basic_unit)
            assert sum(line.amount for line in sheet.basics) == basic, sheet
            rounding = sum(line.amount for line in sheet.basics if line.title == "rounding")
            assert 0 <= rounding < 10 or (rounding, basic) == (10, 30)
            amounts = [line.amount for line in sheet.lines]
            is_limit = None in amounts and all("limit hand" in x.title for x in sheet.lines)
            assert is_limit or sum(amounts) == sheet.total, sheet
            assert all(line.meaning for line in sheet.lines)
        debts = [x.changes for x in account.payments if x.title == "Between the losers"]
        assert all(np.count_nonzero(changes) == 2 for changes in debts)
        titles.update(each.title.partition(":")[0] for each in account.payments)
    assert titles["Win"] and (env != HANDS["singapore"] or titles["Paid at the deal"])


def played(env, hands, draws, moves, **situation):
    scene, states = Scene(env, hands, draws, **situation), []
    scene.act = lambda name: states.append(scene.state) or Scene.act(scene, name)
    scene.play(moves)
    scores = scene.env.scores(states[0]).tolist()
    tables = [lane(state._table, ()) for state in (*states, scene.state)]
    return account_of(scene.env, tables, scores)


@pytest.mark.xdist_group("sparrow_mahjong")
def test_five_points_of_sparrow_pay_eight():
    env = HANDS["suzume_jong"]
    account, *_ = played(env, ["555s66s"], "6s", "0 win", end="6z")
    [sheet] = account.sheets.values()
    assert [line[:2] for line in sheet.lines] == [
        ("triplet \N{MULTIPLICATION SIGN}2", 4),
        *(("tanyao", 1), ("dealer's bonus", 2), ("rounding", 1)),
    ]
    assert sheet.total == 8 and account.changes == [8, -4, -4]


@pytest.mark.xdist_group("riichi")
def test_a_riichi_result_names_its_own_counters_and_what_each_winner_got():
    hands = ["147m258p369s1234z", "123456m789p2399s", "123678m123p2388s"]
    moves = "0 discard drawn, 1 riichi, 1 discard drawn, 2 discard drawn, 3 discard drawn"
    env, situation = HANDS["riichi"], {"end": {4: "5z6z"}, "honba": 2, "deposits": 1}
    account, table = played(
        env, hands, "1z2z3z4z4s", f"{moves}, 0 discard drawn, 1 win, 2 win", **situation
    )
    # Double riichi, ippatsu and pinfu are 4 han of 30 fu; pinfu alone is 1.
    assert [(each.title, each.changes) for each in account.payments] == [
        ("Deposit for riichi: B", [0, -1000, 0, 0]),
        ("Win: B", [-7700, 7700, 0, 0]),
        ("Win: C", [-1000, 0, 1000, 0]),
        ("Honba \N{MULTIPLICATION SIGN}2: B", [-600, 600, 0, 0]),
        ("Deposits \N{MULTIPLICATION SIGN}2: B", [0, 2000, 0, 0]),
    ]
    assert account.ura_indicators == [env.kind_names.index("6z")]
    assert scene_of(env._rules, table).notes[1:] == ["honba 2", "deposits 2"]


@pytest.mark.xdist_group("riichi")
def test_each_hora_states_what_that_winner_was_paid():
    """A third player is liable for the second hand, so a split of the total would not do."""
    env = HANDS["riichi"]
    hands = ["1469m258p369s567z", "123456m789p2399s", "556677z2388s999m"]
    live = LiveGame(env, Scene(env, hands, "1z2z3z4z1z4s", end={4: "1z"}).state)
    laps = [(f"discard {n}z", "pung", "discard 9m", "discard drawn") for n in (5, 6, 7)]
    for name in sum(laps, ()):
        while name not in map(env.action_names.__getitem__, live.legal_actions):
            live.act(env.action_names.index("pass"))
        live.act(env.action_names.index(name))
    live.act(env.action_names.index("win")), live.act(env.action_names.index("win"))
    deltas = [event["deltas"] for event in live.events if event["type"] == "hora"]
    assert deltas == [[0, 1000, 0, -1000], [-16000, 0, 32000, -16000]]


def test_tied_players_are_placed_by_their_games_own_rule():
    assert [place for place, _ in HANDS["mcr"]._rules.standings([5, 9, 5, 1])] == [2, 1, 2, 4]
    # Tenhou: a tie goes to the earlier seat, with uma 10-20 and a return of 30,000.
    found = HANDS["riichi"]._rules.standings([20_000, 50_000, 20_000, 10_000])
    assert found == [(2, 0), (1, 60), (3, -20), (4, -40)]


@pytest.mark.xdist_group("riichi")
def test_every_fu_has_its_line():
    hands = ["111m999p345s77z13s", "258m258p147s1234z"]
    moves = "0 discard drawn, 1 discard drawn, 2 discard drawn, 3 discard drawn, 0 win"
    account, _ = played(HANDS["riichi"], hands, "5z6z5z6z2s", moves, end={4: "1z"})
    assert [line[:2] for line in account.sheets[0].basics] == [
        ("winning", 20),
        ("concealed pungs of ones, nines or honours", 16),
        *(("the pair", 2), ("the wait", 2), ("self-draw", 2), ("rounding", 8)),
    ]


def test_a_wide_name_is_cut_to_its_plate():
    side = replace(crowded(HANDS["riichi"]._rules.flow, 0, [], 0), name="\u6771" * 12)
    picture = svg.themed(HANDS["riichi"]._rules.flow, None).pieces(
        Picture([side], "", [""], [], "", 0, "", [])
    )
    assert 0 < picture[-1].count("\u6771") * 17 < 132 - 17  # Each is as wide as the font is high.


def matrix(transform):
    found = np.eye(3)
    for name, text in re.findall(r"(\w+)\(([^)]*)\)", transform):
        a, b = (*map(float, text.split()), 0)[:2]
        cos, sin = math.cos(math.radians(a)), math.sin(math.radians(a))
        rows = {
            "translate": [[1, 0, a], [0, 1, b]],
            "scale": [[a, 0, 0], [0, a, 0]],
            "rotate": [[cos, -sin, 0], [sin, cos, 0]],
        }
        found = found @ [*rows[name], [0, 0, 1]]
    return found


def outlines(node, outer):
    """Yields the corners of every tile and plate."""
    own = outer @ matrix(node.get("transform", ""))
    if node.tag.endswith("use") or node.get("class") == "plate":
        defaults = {"x": -15, "y": -20, "width": 30, "height": 40}
        x, y, width, height = (float(node.get(name, value)) for name, value in defaults.items())
        corners = [[x, x + width, x + width, x], [y, y, y + height, y + height], [1] * 4]
        yield (own @ corners)[:2].T
    for child in node:
        yield from outlines(child, own)


def overlap(one, other):
    """Two rectangles overlap unless some edge of theirs parts them."""
    axes = np.concatenate([np.diff(each[:3], axis=0) for each in (one, other)])
    a, b = (each @ (axes / np.linalg.norm(axes, axis=1)[:, None]).T for each in (one, other))
    return bool(((a.max(0) > b.min(0) + 0.5) & (b.max(0) > a.min(0) + 0.5)).all())


def crowded(flow, seat, melds, discards):
    claimed = Discard(0, (seat + 1) % flow.seats, 1, False, False, seat)
    kongs = [Meld([0] * 3, claimed, []), Meld([0] * 2, claimed, [0])]
    return Side(
        *(
            "W" * 20,
            "East" * flow.allows_melds,
            -100000,
            True,
            True,
            ["riichi"] * flow.allows_melds,
        ),
        hand=[0] * (flow.shapes.hand_size - 3 * len(melds)),
        drawn=0,
        melds=[kongs[is_added] for is_added in melds],
        set_aside=[0] * (len(flow.tiles.bonus) or 4 * (flow.extractable_kind is not None)),
        river=[
            Discard(0, seat, n, False, n == 3 and flow.allows_melds, None) for n in range(discards)
        ],
    )


TABLE_RULES = [env._rules for env in HANDS.values()]
TABLE_RULES += [mjenv.make("suzume_jong", num_players=n)._rules for n in (2, 4, 5, 6)]


@pytest.mark.parametrize(
    "flow", {rules.flow: None for rules in TABLE_RULES}, ids=lambda x: str(x.seats)
)
@settings(max_examples=8)
@given(melds=st.lists(st.booleans(), max_size=4), share=st.sampled_from([1, 0.75, 0.5, 0.25]))
def test_nothing_covers_a_tile(flow, melds, share):
    most = -(-flow.num_draws // flow.seats) + 16 * flow.allows_melds  # Each claim may add a turn.
    sides = [
        crowded(flow, n, melds * flow.allows_melds, int(most * share)) for n in range(flow.seats)
    ]
    layout = svg.themed(flow, None)
    picture = svg.draw(layout, [[(Picture(sides, "", [""], [], "", 0, "", []), 0)]], 1)
    found = np.array(list(outlines(ElementTree.fromstring(picture), np.eye(3))))
    assert found.min() >= 0 and found.max() <= layout.size + 16
    middles = found.mean(1)
    is_near = np.linalg.norm(middles - middles[:, None], axis=-1) < 110
    pairs = (pair for pair in combinations(range(len(found)), 2) if is_near[pair])
    assert len(found) > flow.dealt and not [x for x in pairs if overlap(*found[list(x)])]
