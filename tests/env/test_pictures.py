"""Pictures and text of tables."""

from collections import Counter
from xml.etree import ElementTree

import jax
import numpy as np
import pytest

import mjenv
from tests.support.envs import HANDS, every_game, some_games
from tests.support.games import TABLES, keys, lane, whole_games
from tests.support.scenes import Scene
from tests.support.tables import moments, resampler

SVG = "{http://www.w3.org/2000/svg}"


def tiles_drawn(picture):
    root = ElementTree.fromstring(picture)
    used = Counter(use.get("href").removeprefix("#") for use in root.iter(f"{SVG}use"))
    assert used.keys() <= {group.get("id") for group in root.find(f"{SVG}defs")}
    return Counter({name.removeprefix("mj-"): count for name, count in used.items()})


@every_game
def test_a_picture_shows_every_tile_that_has_left_the_wall(env):
    states, _ = next(moments(env, 1))
    flow = env._rules.flow
    for index in range(TABLES):
        state = lane(states, index)
        table, picture = state._table, state.to_svg()
        turned_up = int(getattr(table.ledger, "indicators", not flow.allows_melds))
        claimed = np.count_nonzero(table.rivers >> 10 & 3)  # in a meld, and faintly in a river
        expected = flow.dealt + table.draws + table.replacements + turned_up + claimed
        expected += table.winners.sum() * (env.ending_names[table.ending] == "claimed_win")
        assert tiles_drawn(picture).total() == expected


@some_games
def test_a_players_view_shows_nothing_hidden(env):
    states, players = next(moments(env, 1))
    others = resampler(env)(states, players, keys(0))
    assert states.to_svg(player_id=players) == others.to_svg(player_id=players)
    assert states.to_text(player_id=players) == others.to_text(player_id=players)
    assert states.to_svg() != others.to_svg()


@pytest.mark.xdist_group("riichi")
def test_a_known_position_as_text_and_picture():
    hands = ["147m258p369s1234z", "123456789m1122z", "110m369p147s3456z"]
    scene = Scene("riichi", hands, draws="9m 7z 9p", end={4: "2p"}, honba=2)
    scene.play("0 discard drawn, 1 riichi, 1 discard drawn, 2 discard 1m")
    assert scene.state.to_text(player_id=2).splitlines()[:9] == [
        "East 1, 66 tiles left, honba 2, deposits 1, face up 2p",
        "  Player 0: East, dealer, 25,000 points",
        "    ?????????????",
        "    river 9m'",
        "  Player 1: South, 24,000 points, riichi",
        "    ?????????????",
        "    river 7z'*",
        "  Player 2: West, 25,000 points",
        "    15rm3699p147s3456z",
    ]
    shown = {"9m": 1, "7z": 1, "2p": 1, "1m": 2, "5mr": 1, "9p": 2, "back": 13 + 13 + 14}
    assert tiles_drawn(scene.state.to_svg(player_id=2)) >= Counter(shown)
    assert scene.state.to_svg().count(') rotate(-90)"><use') == 1  # the riichi tile


@pytest.mark.xdist_group("riichi")
def test_a_finished_hand_says_how_it_ended():
    scene = Scene("riichi", ["147m258p369s1234z", "123456m789p2399s"], draws="4s", end={4: "7z"})
    lines = scene.play("0 discard drawn, 1 win").state.to_text(player_id=3).splitlines()
    assert lines[-3:] == [
        "Player 1 won on a tile from Player 0",
        "1 han, 30 fu, 1,000 points: pinfu (1)",
        "Player 0 -1,000, Player 1 +1,000",
    ]
    assert "?" not in "".join(lines)


@pytest.mark.parametrize("players", [2, 5, 6])
def test_any_number_of_players(players):
    env = mjenv.make("suzume_jong", num_players=players)
    picture = env.init(jax.random.PRNGKey(0))._repr_html_()
    assert (
        tiles_drawn(picture).total() == 5 * players + 2 and picture.count("Player") == players + 1
    )


@pytest.mark.xdist_group("sparrow_mahjong")
def test_grids_themes_and_animations(tmp_path):
    states = whole_games(HANDS["sparrow_mahjong"])[0]
    lane(states, 0).save_svg(tmp_path / "grid.svg", color_theme="dark", scale=0.5)
    grid = ElementTree.parse(tmp_path / "grid.svg").getroot()
    assert len(grid.findall(f"{SVG}g")) == TABLES
    assert 2 * float(grid.get("width")) == int(grid.get("viewBox").split()[2])

    frames = [lane(states, (step, 0)) for step in range(4)]
    mjenv.save_svg_animation(frames, tmp_path / "film.svg", frame_duration_seconds=2)
    changes = list(ElementTree.parse(tmp_path / "film.svg").iter(f"{SVG}animate"))
    assert {change.get("dur") for change in changes} == {"8s"}
    assert {float(change.get("keyTimes").split(";")[1]) for change in changes} == {
        0,
        0.25,
        0.5,
        0.75,
    }
    for keywords, cause in (
        ({"color_theme": "drak"}, "dark"),
        ({"player_id": 3}, "no player"),
        ({"scale": 0}, "scale"),
    ):
        with pytest.raises(ValueError, match=cause):
            frames[0].to_svg(**keywords)
    with pytest.raises(ValueError, match="list of states"):
        mjenv.save_svg_animation([], tmp_path / "empty.svg")
