"""What the pages say of wins that are not allowed, of overruled claims and of a match's end."""

import jax
import numpy as np
import pytest

from mjenv.render.account import Account
from mjenv.render.scene import scene_of
from mjenv_agents.advice import advise
from mjenv_agents.web import html, remarks
from tests.support.envs import HANDS
from tests.support.games import lane
from tests.support.scenes import Scene

OTHERS = ["147m258p369s1234z"]


def table_after(env, hands, draws, moves, **situation):
    scene = Scene(env, hands, draws, **situation)
    scene.play(moves).pass_all()
    return lane(scene.state._table, ())


@pytest.mark.xdist_group("mcr")
@pytest.mark.thorough
def test_a_hand_below_the_minimum_says_what_it_is_worth():
    env, lap = HANDS["mcr"], "0 discard 5z, 1 discard 6z, 2 discard 7z, 3 discard 5z"
    table = table_after(env, ["123m666m345p78s22z", *OTHERS], "5z6z7z5z9s", lap)
    # A fully concealed hand is 4, and nothing else applies.
    found = remarks.on_draw(env._rules, table, 0)
    assert found == "Your hand is complete, but it is worth 4 of the 8 points needed."


@pytest.mark.xdist_group("riichi")
def test_waits_without_a_yaku_are_marked():
    env, kinds = HANDS["riichi"], [HANDS["riichi"].kind_names.index(x) for x in ("6s", "9s")]
    table = table_after(env, ["234m666m345p78s22p", *OTHERS], "5z6z", "0 discard drawn")
    # The six makes tanyao. With the nine, a closed hand has only menzen tsumo.
    assert remarks.on_waits(env._rules, table, 0, kinds) == ["", "drawn"]
    assert remarks.on_discard(env._rules, table, 0, kinds[1], "B").endswith("has no yaku.")
    assert remarks.on_discard(env._rules, table, 0, 0, "B") == ""


@pytest.mark.xdist_group("riichi")
def test_a_call_and_riichi_have_shanten_and_ukeire():
    env = HANDS["riichi"]

    def figures(state):
        found = advise(env, jax.device_get(state), np.zeros(env.num_actions))
        return {each.name: (each.shanten, each.ukeire, each.useful) for each in found}

    scene = Scene(env, ["123m456m78p99s77z1z", "147m258p369s1234z"], "5z7z", end={4: "6z"})
    scene.play("0 discard drawn, 1 discard drawn")
    assert figures(scene.state)["pung"] == (0, 8, ["6p", "9p"])
    scene = Scene(env, ["123m456m789m78p99s"], "5z", end={4: "6z"})
    assert figures(scene.state)["riichi"] == (0, 8, ["6p", "9p"])
    # Only the 3m or the 6m would keep this hand ready after the chow, and both are swap calls.
    for held in ("345m", "456m"):
        scene = Scene(env, [f"{held}456p23789s11z", *OTHERS], "5z6z7z3m", end={4: "6z"})
        scene.play("0 discard drawn, 1 discard drawn, 2 discard drawn, 3 discard drawn")
        assert figures(scene.state)["chow low"][0] == 1


@pytest.mark.parametrize(
    ("claim", "since", "said"),
    [
        ("chi", [("pon", 2), ("dahai", 2), ("pon", 0)], "Your chow gave way to C's pung."),
        ("pon", [("hora", 1)], "Your pung gave way to B's win."),
        ("hora", [("hora", 3), ("hora", 0)], ""),
        ("chi", [("chi", 0), ("dahai", 0), ("hora", 1)], ""),
        ("none", [("pon", 2)], ""),
    ],
)
def test_an_overruled_claim_is_named(claim, since, said):
    events = [{"type": kind, "actor": actor} for kind, actor in since]
    assert remarks.on_claim({"type": claim, "actor": 0}, events, "ABCD") == said


@pytest.mark.xdist_group("riichi")
def test_deposits_left_at_a_matchs_end_get_a_line():
    env = HANDS["riichi"]
    scene = scene_of(env._rules, lane(Scene(env, OTHERS, "5z").state._table, ()))
    final = [25_000, 27_000, 25_000, 25_000]
    scene, account = html.closed(scene, Account([], [0, 500, -500, 0], {}, [], None), final)
    assert [side.points for side in scene.sides] == final
    assert (account.payments[0].changes, account.changes) == ([0, 2000, 0, 0], [0, 2500, -500, 0])
