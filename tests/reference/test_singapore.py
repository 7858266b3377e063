from random import Random

import pytest

from . import singapore, singapore_bao
from .hands import Group, from_case
from .points import settlement
from .singapore import Match, rules_for, score, share
from .testing import (
    check_case,
    elements_generated,
    make_case,
    play_at_random,
    run_down,
    script,
    shared_cases,
    stack,
)

PINGHU = "123456m23p55789s"  # waits on 1p and 4p
WONDERS = "99m19p19s1234567z"  # waits on 1m
SEVEN_FLOWERS = "flower1 flower2 flower3 flower4 season1 season2 season3"


@pytest.mark.parametrize("case", shared_cases("singapore-cases.jsonl"))
def test_case(case):
    check_case(singapore, case)


@pytest.mark.parametrize(
    ("concealed", "tile", "on_discard"),
    [
        ("23p55s789s456m", "1p", True),
        ("23456p55s789s", "7p", True),
        ("1234p789s456m", "4p", True),
        ("4555p789s456m", "6p", True),
        ("24p55s789s456m", "3p", False),
        ("12p55s789s456m", "3p", False),
        ("5p123789s456m", "5p", False),
        ("1113p789s456m", "2p", False),
    ],
)
def test_pinghu_waits(concealed, tile, on_discard):
    case = make_case(concealed, tile, "chow:123m")
    assert score(case)["value"] == (4 if on_discard else 0)
    assert score(case | {"self_draw": True})["value"] == 4


@pytest.mark.parametrize(
    ("case", "options", "value"),
    [
        (make_case("2345556789p", "1p", "chow:123p"), {"pinghu_flowerless": 1}, 5),
        (make_case("3355599s", "9s", "pung:222s pung:777s"), {"flush_combo_bonus": 2}, 8),
        (make_case("23344888s66z", "2s", "pung:666s"), {"all_green": "off"}, 2),
        (make_case("23344888s66z", "2s", "pung:666s"), {"all_green": "limit"}, 10),
        (make_case("1111m5577p99s224z", "4z"), {"seven_pairs": True}, 10),
        (make_case("159m19p55566677z", "7z"), {"early_honour_win": True}, 5),
        (make_case("15m11122233344z", "4z"), {"early_honour_win": True}, 10),
        (make_case(PINGHU, "1p", seat_wind="N", flags=["humanly"]), {"humanly": False}, 4),
    ],
)
def test_scoring_options(case, options, value):
    assert score(case | {"options": options | {"limit": 10}})["value"] == value


def test_classical_example():
    case = make_case("123s2p", "2p", "pung:777z pung:666z kong:3333z", seat_wind="W")
    case |= {"bonus": ["flower1", "flower2", "cat"], "options": {"scoring": "classical"}}
    assert score(case)["value"] == 1088
    net = [0, 0, 0, 0]
    for payer, payee, amount in settlement([16, 40, 1088, 4], winner=2, dealer=0):
        net[payer] -= amount
        net[payee] += amount
    assert net == [-2200, -1004, 4352, -1148]


def test_generator_reaches_every_element():
    assert elements_generated(singapore, 3000) == set(singapore.ELEMENTS) - {"seven_pairs"}
    assert "seven_pairs" in elements_generated(
        singapore, 200, seven_pairs=True, early_honour_win=True, scoring="classical"
    )


def test_shares():
    doubles = [0, 1, 2, 3, 3.5, 4, 4.5, 5, 5.5, 6, 7, 7.5, 8]
    assert [share(d) for d in doubles] == [1, 2, 4, 8, 10, 16, 20, 32, 40, 64, 128, 160, 256]


@pytest.mark.parametrize(
    ("options", "scores"),
    [
        ({}, [-16, 64, -32, -16]),
        ({"payment": "shooter"}, [0, 64, -64, 0]),
        ({"pinghu_flowerless": 3.5}, [-10, 40, -20, -10]),
    ],
)
def test_payment_on_a_discard(options, scores):
    match = stack(Match(0, **options), ["", PINGHU], "4z 4z 1p")
    script(match, "0 discard 4z, 1 discard 4z, 2 discard 1p, 1 win")
    assert (match.scores, match.dealer) == (scores, 1)


@pytest.mark.parametrize(
    ("draws", "moves", "element"),
    [
        ("1p", "0 discard 1p, 2 win", "earthly"),
        ("4z 1p", "0 discard 4z, 1 discard 1p, 2 win", "humanly"),
        ("4z 4z 1p", "0 discard 4z, 1 discard 4z, 2 win", "earthly"),
    ],
)
def test_opening_wins(draws, moves, element):
    assert script(stack(Match(0), ["", "", PINGHU], draws), moves).elements == [[element]]


def test_heavenly_on_a_replacement_keeps_the_deal():
    match = script(stack(Match(3), [PINGHU], "cat", back="1p"), "3 win")
    assert (match.elements, match.scores, match.dealer) == ([["heavenly"]], [-64] * 3 + [192], 3)


@pytest.mark.parametrize("blocked", [True, False])
def test_missed_discard(blocked):
    match = stack(Match(0, missed_discard=blocked), ["", "", "", PINGHU], "1p 1p")
    script(match, "0 discard 1p, 1 discard 1p")
    while match.to_act != 3 and "pass" in match.legal():
        match.play("pass")
    assert ("win" in match.legal()) != blocked


def test_thirteen_wonders_takes_precedence_and_robs_a_concealed_kong():
    match = stack(Match(0), ["", "23m456p234567s88s", WONDERS], "1m")
    script(match, "0 discard 1m, 1 win, 2 win")
    assert match.scores == [-64, -64, 192, -64]
    match = stack(Match(0), ["111m", "23m456p234567s88s", WONDERS], "1m")
    assert script(match, "0 kong 1m").to_act == 2
    assert script(match, "2 win").scores == [-64, -64, 192, -64]


@pytest.mark.parametrize(
    ("dealt", "back", "each"),
    [
        ("cat rat", "12m", 8),
        ("cat", "rat 1m", 4),
        ("flower1 season1", "12m", 8),
        ("flower2 season2", "12m", 0),
        ("cat rooster", "rat centipede 12m", 16),
        ("season1 season2 season3 season4", "1234m", 8),
    ],
)
def test_bonus_payouts(dealt, back, each):
    assert stack(Match(0), [dealt], back=back).scores == [3 * each, -each, -each, -each]


def test_kong_on_kong_with_its_payouts():
    match = stack(Match(0, payment="shooter"), ["", "1111m222p456789s"], "2p", back="44z")
    script(match, "0 discard 2p, 1 claim kong, 1 kong 1m")
    assert match.scores == [-20, 36, -8, -8]
    assert script(match, "1 win").elements == [["kong_on_kong"]]


def test_flower_wins_in_the_opening():
    match = stack(Match(0, instant_payouts=False), [SEVEN_FLOWERS], back="season4")
    assert (match.elements, match.scores) == ([["eight_flowers"]], [192, -64, -64, -64])
    match = stack(Match(0), [SEVEN_FLOWERS, "season4"], back="1234567m")
    assert (match.elements, match.scores) == ([["robbing_eighth"]], [200, -88, -56, -56])
    assert not stack(Match(0), ["season4", SEVEN_FLOWERS], back="12345678m").hand_over


@pytest.mark.parametrize(
    ("ending", "scores"),
    [
        ("2 discard 4z, 3 discard 4z, 0 discard 4z, 1 win", [-192, 192, 0, 0]),
        ("2 discard 4z, 3 discard 4z, 0 discard 9s, 1 win", [-128, 128, 0, 0]),
        ("2 discard 9s, 1 win", [-32, 128, -64, -32]),
    ],
)
def test_dragon_bao(ending, scores):
    hands = ["567z9s", "556677z123m9s123p", "9s"]
    match = stack(Match(0), hands, "1z 111z 333z 444z 9s")
    script(match, "0 discard 5z, 1 pung, 1 discard 1p, 2 discard 1z, 3 discard 1z")
    script(match, "0 discard 6z, 1 pung, 1 discard 2p, 2 discard 3z, 3 discard 3z")
    script(match, "0 discard 7z, 1 pung, 1 discard 3p")
    assert script(match, ending).scores == scores


def test_limit_bao_on_the_winning_tile():
    match = stack(Match(0, limit=3), ["", "123456m789p55z cat rooster"], "4z 4z 5z", back="11s")
    script(match, "0 discard 4z, 1 discard 4z, 2 discard 5z, 1 win")
    assert (match.scores, match.events["bao_limit"]) == ([0, 32, -32, 0], 1)


@pytest.mark.parametrize(
    ("concealed", "tile", "melds", "cases"),
    [
        ("55m44z", "4z", "pung:111z pung:222z pung:333z", ["winds"]),
        ("2399p", "4p", "chow:123p chow:456p pung:777p", ["one_suit"]),
        ("23p99s", "4p", "chow:123p chow:456p pung:777p", []),
        ("23s66z", "4s", "chow:234s pung:666s pung:888s", ["green"]),
        ("1199s", "9s", "pung:111m pung:999m pung:111p", ["terminals"]),
    ],
)
def test_bao_cases_on_a_win(concealed, tile, melds, cases):
    hand = from_case(make_case(concealed, tile, melds))
    assert singapore_bao.on_win(hand, rules_for({})) == cases


def test_bao_for_the_fourth_kong():
    hand = from_case(make_case("555m9s", None, "kong:1111m kong:2222p concealed_kong:3333s"))
    assert singapore_bao.on_meld(hand, Group("kong", "5m"), rules_for({})) == ["four_kongs"]
    assert singapore_bao.on_meld(hand, Group("pung", "5m"), rules_for({})) == []


def test_fresh_win_and_fresh_kong():
    match = run_down(stack(Match(0), ["", PINGHU], last="1111p 4z"), 4)
    script(match, "0 discard 1p, 1 win")
    assert match.scores == [-64, 64, 0, 0]
    match = run_down(stack(Match(0), ["", "123456m111789p4z"], back="4z", last="1p 3333z"), 4)
    script(match, "0 discard 1p, 1 claim kong")
    assert match.scores == [-12, 12, 0, 0]
    assert script(match, "1 win").scores == [-24, 24, 0, 0]


def test_last_tile():
    match = run_down(stack(Match(0), [PINGHU], last="1p"), 0)
    assert match.legal() == {"win", "pass"}
    assert (script(match, "0 pass").winner, match.dealer) == (None, 0)
    match = run_down(stack(Match(0, final_discard=True), ["", PINGHU], last="1p"), 0)
    assert script(match, "0 discard 1p, 1 win").elements == [["pinghu"]]


@pytest.mark.parametrize(("rule", "dealer"), [("pass_if_payout", 1), ("stay", 0), ("pass", 1)])
def test_dealer_after_a_draw_with_a_payout(rule, dealer):
    match = stack(Match(0, dealer_on_draw=rule), ["cat rat"], back="12m")
    assert run_down(match, -1).dealer == dealer


def test_random_matches_end_under_any_options():
    rng = Random(0)
    for _ in range(12):
        options = {name: rng.choice(values) for name, values in singapore.OPTIONS.items()}
        match = play_at_random(Match(1, **options | {"rounds": 1, "max_hands": 5}), rng)
        assert match.passes == 4 or match.hands_played == 5
