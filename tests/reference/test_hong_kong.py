from random import Random

import pytest

from . import hong_kong
from .hands import Group
from .hong_kong import Match, score, share, swaps
from .testing import (
    check_case,
    elements_generated,
    make_case,
    offered,
    play_at_random,
    run_down,
    script,
    shared_cases,
    stack,
)
from .tiles import FLOWERS, parse

THREE_FAAN = "23p55789s555666z"  # waits on 1p and 4p; two dragon pungs and no flowers
HALF_FLUSH = "23567789p33344z"  # waits on 1p and 4p
WONDERS = "99m19p19s1234567z"  # waits on 1m
SIX_FLOWERS = "flower1 flower2 flower3 flower4 season1 season2"


@pytest.mark.parametrize("case", shared_cases("hong-kong-cases.jsonl"))
def test_case(case):
    check_case(hong_kong, case)


@pytest.mark.parametrize(
    ("concealed", "tile", "elements"),
    [
        ("1111m5577p99s224z", "4z", ["no_flowers", "seven_pairs"]),
        ("1199m1199p11s224z", "4z", ["mixed_terminals", "no_flowers", "seven_pairs"]),
        ("1122334455667z", "7z", ["all_honours"]),
        ("112233m445566p7s", "7s", ["no_flowers", "seven_pairs"]),
    ],
)
def test_seven_pairs(concealed, tile, elements):
    case = make_case(concealed, tile, options={"seven_pairs": True})
    assert score(case)["elements"] == [elements]


def test_an_incomplete_hand_has_no_value():
    assert score(make_case(THREE_FAAN, "5p")) == {"value": 0, "legal": False, "elements": []}


def test_generator_reaches_every_element():
    optional = {"concealed", "seven_pairs"}
    assert elements_generated(hong_kong, 4000) == set(hong_kong.ELEMENTS) - optional
    assert optional <= elements_generated(hong_kong, 200, flowers=False, seven_pairs=True)


def test_shares():
    half = [1, 2, 4, 8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384]
    assert [share(faan, "half") for faan in range(14)] == half
    assert [share(faan, "full") for faan in (0, 4, 5, 10, 13)] == [1, 16, 32, 1024, 8192]


@pytest.mark.parametrize(("flowers", "live"), [(True, 91), (False, 83)])
def test_there_is_no_dead_wall(flowers, live):
    assert stack(Match(0, flowers=flowers), []).live == live


@pytest.mark.parametrize(
    ("options", "scores"),
    [({}, [0, 32, -32, 0]), ({"payment": "discarder_double"}, [-8, 32, -16, -8])],
)
def test_payment_on_a_discard(options, scores):
    match = stack(Match(0, **options), ["", THREE_FAAN], "4z 4z 1p")
    script(match, "0 discard 4z, 1 discard 4z, 2 discard 1p, 1 win")
    assert (match.scores, match.winners, match.dealer) == (scores, [1], 1)


@pytest.mark.parametrize(("rule", "dealer"), [("never", 0), ("win", 3)])
def test_heavenly_on_a_flower_replacement_and_the_deal(rule, dealer):
    match = script(stack(Match(3, dealer_stays=rule), [THREE_FAAN], "flower2", back="1p"), "3 win")
    assert (match.elements, match.scores) == ([["heavenly"]], [-256, -256, -256, 768])
    assert match.dealer == dealer


@pytest.mark.parametrize(("rule", "dealer"), [("never", 1), ("win", 1), ("win_or_draw", 0)])
def test_dealer_after_a_drawn_hand(rule, dealer):
    match = run_down(stack(Match(0, dealer_stays=rule, flowers=False), []), -1)
    assert (match.winners, match.scores, match.dealer) == ([], [0, 0, 0, 0], dealer)


@pytest.mark.parametrize(("moves", "value"), [("", 10), ("0 kong 1m, ", 3)])
def test_a_kong_spoils_earthly(moves, value):
    match = stack(Match(0), ["1111m", "", THREE_FAAN], "1p", back="9m")
    assert script(match, moves + "0 discard 1p, 2 win").value == value


@pytest.mark.parametrize(
    ("meld", "tile", "barred"),
    [
        (Group("chow", "4p"), "4p", "47p"),
        (Group("chow", "4p"), "5p", "5p"),
        (Group("chow", "4p"), "6p", "36p"),
        (Group("chow", "7p"), "7p", "7p"),
        (Group("pung", "4p"), "4p", "4p"),
    ],
)
def test_swaps(meld, tile, barred):
    assert swaps(meld, tile) == set(parse(barred))


def test_no_swapping():
    match = script(stack(Match(0), ["", "45678p"], "4p"), "0 discard 4p, 1 chow low")
    assert match.legal() & {"discard 4p", "discard 7p", "discard 8p"} == {"discard 8p"}


def test_a_chow_that_leaves_no_discard_is_not_offered():
    match = stack(Match(0), ["123z4p", "112233z999m5677p"], "4z 5z 5z 6z 6z 7z 7z 44z")
    script(match, "0 discard 1z, 1 pung, 1 discard 9m, 2 discard 5z, 3 discard 5z")
    script(match, "0 discard 2z, 1 pung, 1 discard 9m, 2 discard 6z, 3 discard 7z")
    script(match, "0 discard 3z, 1 pung, 1 discard 9m, 2 discard 4z, 3 discard 4z")
    assert offered(script(match, "0 discard 4p"), 1) == {"win"}
    assert match.events["blocked_chow"] == 1


@pytest.mark.parametrize(
    ("draws", "moves", "may_win"),
    [
        ("1p 1p", "1 discard 1p", False),
        ("1p 4p", "1 discard 4p", True),
        ("1p 444z 1p", "1 discard 4z, 2 discard 4z, 3 discard 4z, 0 discard 1p", True),
    ],
)
def test_a_passed_win_blocks_its_kind_until_the_next_draw(draws, moves, may_win):
    match = script(stack(Match(0), ["", "", "", THREE_FAAN], draws), f"0 discard 1p, {moves}")
    assert ("win" in offered(match, 3)) == may_win


@pytest.mark.parametrize(
    ("multiple", "winners", "scores"),
    [(False, [3], [0, -512, 0, 512]), (True, [2, 3], [0, -544, 32, 512])],
)
def test_thirteen_wonders_comes_first_unless_all_win(multiple, winners, scores):
    hands = ["", "", "23m55789s555666z", WONDERS]
    match = stack(Match(0, multiple_winners=multiple), hands, "5p 1m")
    script(match, "0 discard 5p, 1 discard 1m, 2 win, 3 win")
    assert (match.winner, match.winners, match.scores) == (3, winners, scores)


def test_a_dealer_among_several_winners_has_won():
    match = Match(0, multiple_winners=True, dealer_stays="win")
    stack(match, [HALF_FLUSH, "", THREE_FAAN], "9m 1p")
    script(match, "0 discard 9m, 1 discard 1p, 2 win, 0 win")
    assert (match.winners, match.scores, match.dealer) == ([0, 2], [64, -96, 32, 0], 0)


def test_a_robbed_declarer_pays_for_a_self_draw():
    match = stack(Match(0), ["", THREE_FAAN, "444p1m"], "4p 4z 4z 4z 3z")
    script(match, "0 discard 4p, 2 pung, 2 discard 1m, 3 discard 4z, 0 discard 4z, 1 discard 4z")
    assert script(match, "2 kong 4p, 1 win").scores == [0, 96, -96, 0]


def test_only_thirteen_wonders_robs_a_concealed_kong():
    match = stack(Match(0), ["111m", "23m55789s555666z", WONDERS], "1m")
    assert script(match, "0 kong 1m").to_act == 2
    assert script(match, "2 win").scores == [-768, 0, 768, 0]


@pytest.mark.parametrize(
    ("back", "elements"),
    [
        ("44z", ["kong_on_kong"]),
        ("flower2 44z", ["replacement", "seat_flower", "self_draw"]),
        ("4z flower2 season2 4z", ["seat_flower", "seat_flower", "self_draw"]),
    ],
)
def test_a_flower_spoils_kong_on_kong(back, elements):
    match = stack(Match(0), ["", "1111m222p456789s"], "2p", back=back)
    assert script(match, "0 discard 2p, 1 claim kong, 1 kong 1m, 1 win").elements == [elements]


def test_opening_flowers_are_made_good_lap_by_lap():
    match = stack(Match(0), ["flower1", "flower2"], back="flower3 1z 2z")
    assert (match.players[1].tiles[-1], match.drawn, match.live) == ("1z", "2z", 88)


def test_seven_flowers_in_the_opening():
    match = stack(Match(0), ["", "", f"{SIX_FLOWERS} season3"], back="1234567m")
    assert (match.to_act, match.legal(), match.live) == (2, {"win", "pass"}, 91)
    assert script(match, "2 win").scores == [-16, -16, 48, -16]
    assert match.events["seven_flowers_offered_in_opening"] == 1


def test_flowers_received_together_are_laid_out_together():
    match = stack(Match(0), [SIX_FLOWERS], back="season3 1234m season4")
    assert (match.elements, match.scores) == ([["eight_flowers"]], [768, -256, -256, -256])
    assert not match.events["seven_flowers_offered"]


def test_seven_flowers_on_a_kong_then_eight():
    def seventh():
        match = stack(Match(0), [f"{SIX_FLOWERS} 1111z"], back="123456m season3 season4")
        return script(match, "0 kong 1z")

    assert script(seventh(), "0 win").elements == [["replacement", "seven_flowers"]]
    assert script(seventh(), "0 pass").elements == [["eight_flowers"]]


def test_a_last_tile_that_is_a_flower():
    def last_flower(hands):
        return run_down(stack(Match(0), hands, back="1234567m", last=FLOWERS[-1]), 0)

    match = last_flower([" ".join(FLOWERS[:3]), " ".join(FLOWERS[3:7])])
    assert (match.hand_over, match.winner) == (True, None)
    match = last_flower(["flower1", "", "", " ".join(FLOWERS[1:7])])
    assert match.events["last_tile_is_flower"] == 1
    match = last_flower([" ".join(FLOWERS[1:7]), "flower1"])
    assert script(match, "0 win").elements == [["last_tile", "seven_flowers"]]


def test_the_last_discard_can_only_be_won_on():
    match = run_down(stack(Match(0, flowers=False), [THREE_FAAN, "11p"], last="1p"), 0)
    script(match, "3 discard 1p, 0 win")
    assert match.elements == [["concealed", "dragon_pung", "dragon_pung"]]


def three_dragons(draws: str, back: str = "", **options):
    """South pungs all the dragons from East, and is left with 99s and 11m."""
    hands = ["567z", "556677z11m99s123p", "9s"]
    match = stack(Match(0, **options), hands, f"1z 111z 333z {draws}", back=back)
    script(match, "0 discard 5z, 1 pung, 1 discard 1p, 2 discard 1z, 3 discard 1z")
    script(match, "0 discard 6z, 1 pung, 1 discard 2p, 2 discard 3z, 3 discard 3z")
    return script(match, "0 discard 7z, 1 pung, 1 discard 3p")


AROUND = "2 discard 4z, 3 discard 4z, 0 discard 4z"


@pytest.mark.parametrize(
    ("ending", "bao", "scores"),
    [
        (f"{AROUND}, 1 win", True, [-768, 768, 0, 0]),
        (f"{AROUND}, 1 win", False, [-256, 768, -256, -256]),
        ("2 discard 9s, 1 win", True, [0, 512, -512, 0]),
    ],
)
def test_dragon_bao(ending, bao, scores):
    assert script(three_dragons("444z 9s", bao=bao), ending).scores == scores


def test_the_fourth_meld_moves_the_liability():
    match = three_dragons("4z 444z 1m")
    script(match, f"2 discard 9s, 1 pung, 1 discard 1m, {AROUND}, 1 win")
    assert (match.scores, match.events["bao_twelve_tiles"]) == ([0, 768, -768, 0], 1)


def test_no_bao_on_the_tile_taken_for_a_kong():
    match = script(three_dragons("444z 7z", back="9s"), f"{AROUND}, 1 kong 7z, 1 win")
    assert match.scores == [-256, 768, -256, -256]


def test_random_matches_end_under_any_options():
    rng = Random(0)
    for _ in range(12):
        options = {name: rng.choice(values) for name, values in hong_kong.OPTIONS.items()}
        match = play_at_random(Match(1, **options | {"rounds": 1, "max_hands": 5}), rng)
        assert match.passes == 4 or match.hands_played == 5


def test_bad_input_is_refused():
    for options in [{"limit": 9}, {"min_doubles": 1}, {"max_hands": 15}]:
        with pytest.raises(ValueError, match=next(iter(options))):
            Match(0, **options)
    with pytest.raises(ValueError, match="136"):
        Match(0, flowers=False).deal(Match.TILES)
