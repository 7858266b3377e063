from collections import Counter
from random import Random

import pytest

from . import mcr
from .hands import from_case
from .mcr import Match, by_calculator, score
from .mcr_shapes import arrangements
from .splits import waits
from .testing import elements_generated, make_case, offered, play_at_random, run_down, script, stack
from .tiles import FLOWERS, KINDS

BOTZONE = {"flowers": 0, "wall": "per_seat", "hands": 1}
STRAIGHT = "23456789p234s55z"  # This waits on 1p for a pure straight, and cheaply on 4p and 7p.
DRAGONS = "23p55789s666777z"  # This waits on 1p and 4p, and either is worth enough.


@pytest.mark.parametrize(
    ("concealed", "tile", "melds", "numbers", "value"),
    [
        ("123789m123789s2p", "2p", "", [62, 63, 70, 70, 72, 79], 8),
        ("456m789p123s5z", "5z", "chow:123m", [39, 70, 79], 10),
        ("345p67s22z", "8s", "chow:123m pung:888p", [43], 8),
        ("147m258p12369s55z", "3s", "", [35, 62, 77], 15),
        ("445566m2277779s", "8s", "", [62, 64, 69, 75, 76], 7),
        ("1112345678999m", "2m", "", [4, 66, 71, 73], 92),
    ],
)
def test_worked_example(concealed, tile, melds, numbers, value):
    case = make_case(concealed, tile, melds)
    elements = sorted(mcr.ELEMENTS[number - 1] for number in numbers)
    assert score(case) == {"value": value, "legal": value >= 8, "elements": [elements]}
    assert by_calculator(case) == (value, elements)


def test_flowers_do_not_count_towards_the_minimum():
    case = make_case("445566m2277779s", "8s", bonus=["flower1", "season4"])
    assert (score(case)["value"], score(case)["legal"]) == (9, False)
    assert score(case)["elements"][0].count("flower_tiles") == 2
    assert score(case | {"options": {"min_points": 7}})["legal"]


def test_an_incomplete_hand_has_no_value():
    case = make_case(STRAIGHT, "5p")
    assert score(case) == {"value": 0, "legal": False, "elements": []}
    assert by_calculator(case) is None


@pytest.mark.parametrize(
    ("concealed", "tile", "melds", "fan", "earned"),
    [
        ("3456m", "6m", "pung:333m chow:123p chow:567s", "single_wait", False),
        ("147m258p3369s", "3s", "pung:555z", "single_wait", True),
        ("147m258p69s11z", "3s", "pung:555z", "single_wait", False),
        ("147m258p23469s55z", "3s", "", "closed_wait", True),
        ("23m456p789s55z", "1m", "pung:111m", "last_tile", True),
        ("11123m555p99s", "1m", "chow:456s", "two_concealed_pungs", True),
        ("11m555p12399s", "1m", "chow:456s", "two_concealed_pungs", False),
    ],
)
def test_fine_points(concealed, tile, melds, fan, earned):
    [elements] = score(make_case(concealed, tile, melds))["elements"]
    assert (fan in elements) == earned


def test_agreement_with_the_calculator():
    rng = Random(1)
    for _ in range(1500):
        case = mcr.generate(rng)
        result, (value, elements) = score(case), by_calculator(case)
        assert result["value"] == value, case
        assert elements in result["elements"], case


def test_generator_reaches_every_element():
    assert len(mcr.ELEMENTS) == 82
    assert elements_generated(mcr, 4000) == set(mcr.ELEMENTS)
    assert "flower_tiles" not in elements_generated(mcr, 100, **BOTZONE, round_wind="W")


def test_generator_reaches_the_hard_cases():
    rng, seen = Random(0), Counter()
    for _ in range(400):
        case = mcr.generate(rng)
        hand = from_case(case)
        shapes = [arrangement.shape for arrangement in arrangements(hand)]
        fifth = waits(hand, True, fifth_copies=True) != waits(hand, True)
        recurs = "knitted" in shapes and hand.unmelded.count(hand.win_tile) > 3
        seen.update(shapes)
        seen.update(cheap=not score(case)["legal"], several=len(shapes) > 1)
        seen.update(fifth=fifth, recurs=recurs)
    assert len(+seen) == 9


FULLY_CONCEALED = ("fully_concealed_hand", "self_drawn", 3)
TWO_KONGS = "concealed_kong:2222m concealed_kong:5555p"
MELDED_KONGS = "kong:3333s added_kong:8888p"
FOUR_KONGS = f"{MELDED_KONGS} {TWO_KONGS}"


@pytest.mark.parametrize(
    ("concealed", "tile", "melds", "self_draw", "added", "dropped", "gain"),
    [
        ("123s78s11z", "9s", TWO_KONGS, False, "", "", 2),
        ("123s78s11z", "9s", "kong:2222m concealed_kong:5555p", False, "", "", 1),
        ("1112345678999m", "1m", "", True, *FULLY_CONCEALED),
        ("1122334455667m", "7m", "", True, *FULLY_CONCEALED),
        ("19m19p19s1234567z", "1m", "", True, *FULLY_CONCEALED),
        ("222m444p666888s1z", "1z", "", True, *FULLY_CONCEALED),
        ("1133m5577p99s224z", "4z", "", True, *FULLY_CONCEALED),
        ("147m258p3s123456z", "7z", "", True, *FULLY_CONCEALED),
        ("147m258p369s1234z", "5z", "", True, *FULLY_CONCEALED),
        ("223344666888s6z", "6z", "", False, "half_flush", "", 6),
        ("111999p1s", "1s", "pung:111m pung:999m", False, "double_pung double_pung", "", 4),
        ("1112345678999m", "2m", "", False, "", "pung_of_terminals_or_honors", -1),
        ("78s11z", "9s", f"{MELDED_KONGS} concealed_kong:2222m", False, "concealed_kong", "", 2),
        ("1z", "1z", FOUR_KONGS, False, "two_concealed_kongs", "two_concealed_pungs", 6),
        ("1z", "1z", f"kong:3333s concealed_kong:8888p {TWO_KONGS}", False, "", "", 0),
        ("2222334466888s", "8s", "", False, "", "tile_hog tile_hog", -4),
        ("111199m1199p119s", "9s", "", False, "", "tile_hog", -2),
        ("111122m1133p223s", "3s", "", False, "", "", 0),
        ("147m258p12369s55z", "3s", "", False, "", "", 0),
    ],
)
def test_green_book(concealed, tile, melds, self_draw, added, dropped, gain):
    case = make_case(concealed, tile, melds, self_draw=self_draw)
    usual, green = score(case), score(case | {"options": {"scoring": "green_book"}})
    before, after = Counter(usual["elements"][0]), Counter(green["elements"][0])
    assert (after - before, before - after) == (Counter(added.split()), Counter(dropped.split()))
    assert green["value"] - usual["value"] == gain


@pytest.mark.parametrize(("options", "live"), [({}, 91), ({"flowers": 0}, 83), (BOTZONE, 83)])
def test_there_is_no_dead_wall(options, live):
    assert stack(Match(0, **options), []).live == live


def test_payment_on_a_discard():
    match = stack(Match(0), ["", STRAIGHT], "4z 4z 1p")
    script(match, "0 discard 4z, 1 discard 4z, 2 discard 1p, 1 win")
    assert (match.value, match.scores, match.winners) == (19, [-8, 43, -27, -8], [1])


def test_payment_on_a_self_draw_with_a_flower():
    match = script(stack(Match(3), [STRAIGHT], "flower2", back="1p"), "3 win")
    assert (match.value, match.scores, match.dealer) == (22, [-30, -30, -30, 90], 0)


def test_a_cheap_hand_is_reported_but_not_offered():
    reports = []
    match = Match(0, on_complete=lambda case, is_legal: reports.append((case, is_legal)))
    script(stack(match, ["", "", STRAIGHT], "4p"), "0 discard 4p")
    assert "win" not in offered(match, 2)
    assert reports == [(make_case(STRAIGHT, "4p", seat_wind="W"), False)]
    assert match.events["complete_hand"] == 1


def test_only_the_first_claimer_wins():
    match = stack(Match(0), [STRAIGHT, "", DRAGONS], "4z 1p")
    script(match, "0 discard 4z, 1 discard 1p, 2 win, 0 win")
    assert match.winners == [2]


def test_a_passed_win_bars_nothing():
    match = stack(Match(0), ["", "", "", STRAIGHT], "1p 1p")
    assert script(match, "0 discard 1p, 1 discard 1p, 3 win").winners == [3]


def test_a_claim_allows_any_discard_but_no_kong():
    match = script(stack(Match(0), ["", "", "444p1111z"], "4p"), "0 discard 4p, 2 pung")
    assert "discard 4p" in match.legal()
    assert all(move.startswith("discard") for move in match.legal())


def test_only_an_added_kong_is_robbed():
    match = stack(Match(0), ["", DRAGONS, "444p1m"], "4p 4z 4z 4z 3z")
    script(match, "0 discard 4p, 2 pung, 2 discard 1m, 3 discard 4z, 0 discard 4z, 1 discard 4z")
    [elements] = script(match, "2 kong 4p, 1 win").elements
    assert ("robbing_the_kong" in elements, "last_tile" in elements) == (True, False)
    assert match.scores[2] == -8 - match.value
    match = script(stack(Match(0), ["111m", "99m19p19s1234567z"], "1m"), "0 kong 1m")
    assert (match.to_act, match.events["complete_hand"]) == (0, 0)


@pytest.mark.parametrize(("back", "earned"), [("1p", True), ("flower1 1p", False)])
def test_a_flower_spoils_the_replacement(back, earned):
    match = script(stack(Match(0), ["111m23456789p55z"], "1m", back=back), "0 kong 1m, 0 win")
    assert ("out_with_replacement_tile" in match.elements[0]) == earned


@pytest.mark.parametrize(
    ("west", "draws", "moves", "earned"),
    [
        ("", "1111p", "0 discard 1p, 1 discard 1p, 2 discard 1p, 3 pass", True),
        ("", "111p", "0 discard 1p, 1 discard 1p, 2 discard 1p", False),
        ("11p4z", "11p", "0 discard 1p, 2 pung, 2 discard 4z", True),
    ],
)
def test_the_fourth_copy(west, draws, moves, earned):
    match = script(stack(Match(0), ["", "", west, STRAIGHT], draws), f"{moves}, 3 win")
    assert ("last_tile" in match.elements[0]) == earned


def test_each_player_replaces_all_flowers_before_the_next():
    match = stack(Match(0), ["flower1", "flower2"], back="flower3 1z 2z")
    assert (match.drawn, match.players[1].tiles[-1], match.live) == ("1z", "2z", 88)
    assert match.players[0].bonus == ["flower1", "flower3"]


def test_a_last_tile_that_is_a_flower():
    match = stack(Match(0), [" ".join(FLOWERS[:7])], back="1234567m", last=FLOWERS[7])
    run_down(match, 0)
    assert (match.hand_over, match.winner, match.events["last_tile_is_flower"]) == (True, None, 1)


def test_the_last_discard_can_only_be_won_on():
    match = run_down(stack(Match(0, flowers=0), [STRAIGHT, "11p"], last="1p"), 0)
    script(match, "3 discard 1p")
    assert (match.to_act, match.legal()) == (0, {"win", "pass"})
    assert "last_tile_claim" in script(match, "0 win").elements[0]


def test_players_change_seats_between_rounds():
    match, dealers, winds = Match(1), "", ""
    while not match.over:
        dealers += "DABC"[match.dealer]
        stack(match, [STRAIGHT], "1p")
        match.play("win")
        winds += match.wins[0].hand.round_wind[0]
    assert (dealers, winds) == ("ABCDBADCCDBADCAB", "1111222233334444")


def test_turns_and_chows_follow_the_new_seats():
    match = Match(0)
    for _ in range(4):
        stack(match, [STRAIGHT], "1p").play("win")
    stack(match, ["", "23m", "23m"], "1m 4z 4z")
    assert "chow low" in offered(script(match, "1 discard 1m"), 0)
    script(match, "0 pass, 0 discard 4z, 3 discard 4z")


def test_a_single_hand_takes_the_given_round_wind():
    match = script(stack(Match(2, hands=1, round_wind="W"), ["23456789p333z55z"], "1p"), "2 win")
    assert ("prevalent_wind" in match.elements[0], match.over) == (True, True)


def test_a_replacement_is_the_next_tile_of_ones_own_wall():
    match = script(stack(Match(1, **BOTZONE), ["111m"], "1m 123z 9s"), "1 kong 1m")
    assert match.drawn == "9s"


def with_empty_wall(hands: list[str], last: str):
    """East's last turn, after a kong has made South's wall run out early."""
    match = stack(Match(0, **BOTZONE), hands, "4z 9m", last=last)
    return run_down(script(match, "0 discard 4z, 1 kong 9m"), 2)


def test_a_turn_is_last_when_the_next_wall_is_empty():
    match = with_empty_wall(["111z", "999m", "", STRAIGHT], "1z 2z 3z 3z")
    assert (match.to_act, match.drawn, "kong 1z" in match.legal()) == (0, "1z", False)
    script(match, "0 discard 1z")
    assert (match.hand_over, match.winner, match.live) == (True, None, 2)


def test_a_last_draw_while_other_walls_hold_tiles():
    match = script(with_empty_wall([STRAIGHT, "999m"], "1p 2z 3z 3z"), "0 win")
    assert "last_tile_draw" in match.elements[0]


def test_no_kong_from_an_empty_wall():
    match = run_down(stack(Match(0, **BOTZONE), ["111z"], last="1z 2z 3z 3z"), 3)
    assert (match.to_act, match.drawn, "kong 1z" in match.legal()) == (0, "1z", False)


def test_a_kong_claimed_with_an_empty_wall_draws_the_hand():
    match = run_down(stack(Match(0, **BOTZONE), ["222z"], last="1z 2z 3z 3z"), 2)
    script(match, "1 discard 2z, 0 claim kong")
    assert (match.over, match.winner, match.events["kong_without_replacement"]) == (True, None, 1)


@pytest.mark.parametrize("options", [{}, BOTZONE, {"flowers": 0, "wall": "per_seat"}])
def test_random_matches_end_and_agree_with_the_calculator(options):
    def check(case, is_legal):
        value, _ = by_calculator(case)
        assert (value, value - len(case["bonus"]) >= 8) == (score(case)["value"], is_legal)

    match = play_at_random(Match(1, on_complete=check, **options), Random(0))
    assert match.hands_played == options.get("hands", 16)


def test_bad_input_is_refused():
    bad = [{"min_points": -1}, {"wall": "per_seat"}, {"round_wind": "S"}, {"rounds": 1}]
    for options in [*bad, {"max_hands": 16}, {"flowers": 4}]:
        with pytest.raises(ValueError, match=next(iter(options))):
            Match(0, **options)
    with pytest.raises(ValueError, match="136"):
        Match(0, flowers=0, illegal_move="penalty").deal(KINDS * 4 + FLOWERS)
