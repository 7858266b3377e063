"""Worked examples from the Zung Jung, Singapore and Suzume-jong rulebooks."""

import json
from dataclasses import replace

import jax.numpy as jnp
import pytest

import mjenv
from mjenv.variants.singapore.payments import settlement
from mjenv.variants.zung_jung.payments import Counters, challenge
from tests.support.envs import HOUSES
from tests.support.scenes import Scene

ZUNG_JUNG = mjenv.make("zung_jung", episode="match")
COUNTERS = mjenv.make("zung_jung", episode="match", **HOUSES["zung_jung"][1])
zung_jung, singapore = (
    pytest.mark.xdist_group(f"{name}-match") for name in ("zung_jung", "singapore")
)


@zung_jung
@pytest.mark.parametrize(
    ("discards", "payments"),
    [
        ("1z 9s", [-25, 210, -25, -160]),
        ("1z 5p", [-25, 210, -160, -25]),
        ("5p 9s", [-70, 210, -70, -70]),
    ],
)
def test_same_turn_immunity(discards, payments):
    # Mixed one-suit 40, two concealed triplets 5, concealed 5, and two value honours 20.
    game = Scene(ZUNG_JUNG, ["", "555666z123p46p99p"], f"4z {discards} 5p")
    game.play(
        "0 discard 4z, "
        + ", ".join(
            f"{seat} discard {tile}" for seat, tile in enumerate([*discards.split(), "5p"], 1)
        )
    )
    assert game.play("1 win").payments == payments


def chicken_hand(env=COUNTERS, **counters):
    game = Scene(env, ["9p", "333678m78p5567s4z"], "1z 8s", **counters)
    return game.play("0 discard 9p, 1 chow high, 1 discard 4z, 2 discard 8s, 1 win")


@zung_jung
@pytest.mark.parametrize(("own", "on_table", "each"), [(2, 0, 20), (0, 3, 25)])
def test_the_published_examples_of_challenge_counters(own, on_table, each):
    game = chicken_hand(player_counters=[0, own, 0, 0], table_counters=on_table)
    assert game.payments == [each, -3 * each, each, each]
    assert (game.player, game.number("passes")) == (0, 0)
    assert (game.number("player1/counters"), game.number("table_counters")) == (
        own + 1,
        on_table + 1,
    )


@pytest.mark.thorough
def test_the_fine_for_a_counter_can_be_raised():
    env = mjenv.make("zung_jung", challenge_counters=True, counter_fine=50)
    assert chicken_hand(env, table_counters=3).payments == [250, -750, 250, 250]
    with pytest.raises(ValueError, match="counter_fine is 0 to 100, not 101"):
        mjenv.make("zung_jung", challenge_counters=True, counter_fine=101)


def test_the_longer_trace_of_challenge_counters():
    counters = Counters(jnp.int32(0), jnp.zeros(4, jnp.int32))
    for winner, value, fines, own, on_table in [
        (1, 0, [10, -30, 10, 10], 1, 1),
        (None, 0, [0] * 4, 1, 1),
        (1, 0, [20, -60, 20, 20], 2, 2),
        (2, 85, [0] * 4, 2, 2),
        (1, 5, [0] * 4, 1, 1),
        (3, 35, [0] * 4, 1, 0),
        (None, 0, [0] * 4, 1, 0),
        (0, 130, [0] * 4, 1, 3),  # the article's big hand
    ]:
        counters, paid = challenge(
            counters, jnp.array([seat == winner for seat in range(4)]), jnp.int32(value)
        )
        assert (5 * paid).tolist() == fines
        assert (counters.player_counters.tolist(), counters.table_counters) == (
            [0, own, 0, 0],
            on_table,
        )


@zung_jung
@pytest.mark.parametrize(
    ("env", "payments"), [(ZUNG_JUNG, [-445, 495, -25, -25]), (COUNTERS, [-165, 495, -165, -165])]
)
def test_who_pays_for_the_blessing_of_earth(env, payments):
    game = Scene(env, ["", "123456m789p23s99s"], "4s").play("0 discard 4s, 1 win").pass_all()
    assert game.payments == payments


@singapore
@pytest.mark.parametrize(
    ("hand", "flags", "value"),
    [
        ("456m1234p789s1p --meld chow:123m", "", 4),  # 1234 is a multiple wait
        ("456m24p55789s3p --meld chow:123m", "", 0),
        ("456m24p55789s3p --meld chow:123m", "--self-draw", 4),
        (
            "5s5s --meld chow:123m --meld chow:456m --meld chow:234p --meld chow:789s",
            "--self-draw",
            0,
        ),
        ("456m23p789s22z4p --meld chow:123m", "", 0),  # the seat wind as eyes
        ("456m23p789s33z4p --meld chow:123m", "", 4),
        ("456m23p55789s4p --meld chow:123m", "--bonus flower3", 1),
        (
            "2p123s2p --meld pung:777z --meld pung:666z --meld kong:3333z",
            "--seat-wind W --bonus flower1 --bonus flower2 --bonus cat --option scoring=classical",
            1088,
        ),
    ],
)
def test_pinghu_and_tings_example(run, hand, flags, value):
    assert (
        json.loads(run("score", "singapore", *f"{hand} {flags} --json".split())[1])["value"]
        == value
    )


@singapore
@pytest.mark.thorough
def test_seven_and_a_half_doubles_pay_160_and_320_base_units():
    env = mjenv.make(
        "singapore",
        episode="match",
        **HOUSES["singapore"][1] | {"flush_combo_bonus": 0, "payment": "discarder_double"},
    )
    game = Scene(env, ["", "123345678m99m67m"], "1z 2z 8m")
    assert game.play("0 discard 1z, 1 discard 2z, 2 discard 8m, 1 win").payments == [
        -160,
        640,
        -320,
        -160,
    ]


@singapore
def test_payouts_of_the_deal_are_rewarded_on_the_first_step():
    game = Scene(mjenv.make("singapore", episode="match"), ["", "cat rat"], "1z", end="1m 2m 3m")
    assert (game.scores, game.state.rewards.any()) == ([-8, 24, -8, -8], False)
    assert (game.act("discard 1z").state.rewards * 192).round().tolist() == [-8, 24, -8, -8]


@singapore
def test_a_deal_that_wins_with_flowers_takes_one_step():
    flowers = "flower1 flower2 flower3 flower4 season1 season2 season3"
    game = Scene(mjenv.make("singapore", episode="match"), [flowers, "", "season4"], end="1234567m")
    assert game.legal == {"pass"}
    assert game.act("pass").patterns(0) == {"robbing_eighth": 1}
    assert game.payments == [128, -32, -64, -32]


@singapore
def test_tings_settlement():
    table = Scene(mjenv.make("singapore", episode="match"), []).state._table
    table = replace(table, winners=jnp.arange(4) == 2)
    values = replace(table.match.result.values, points=jnp.array([16, 40, 1088, 4]))
    rules = mjenv.make("singapore", scoring="classical")._rules
    assert settlement(rules, table, values, -1).tolist() == [-2200, -1004, 4352, -1148]


def test_in_suzume_jong_red_discards_and_wins_are_choices():
    game = Scene("suzume_jong", ["1r11s78s", "2346s6z"], "9s 6z", end="7s", scores=[40, 3, 40])
    assert game.legal == {
        "win",
        "discard 1s",
        "discard 1sr",
        "discard 7s",
        "discard 8s",
        "discard 9s",
    }
    assert game.act("win").payments == [8, -3, -5]  # 5 each, but one has only 3


@pytest.mark.thorough
def test_a_flowerless_pinghu_can_be_three_doubles(run):
    hand = "123m456p2355s4s", "--meld", "chow:123s", "--option", "pinghu_flowerless=3"
    assert run("score", "singapore", *hand)[1].startswith("value 3")
