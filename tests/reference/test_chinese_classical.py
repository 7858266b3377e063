from random import Random

import pytest

from . import chinese_classical, chinese_classical_bao
from .chinese_classical import Match, payments, rules_for, score
from .hands import from_case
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

PINGHU = "123456m23p55789s"  # waits on 1p and 4p
WONDERS = "99m19p19s1234567z"  # waits on 1m


@pytest.mark.parametrize("case", shared_cases("classical-cases.jsonl"))
def test_case(case):
    if "loser" in case["flags"]:
        case = case | {"expect": case["expect"] | {"legal": False}}
    check_case(chinese_classical, case)


@pytest.mark.parametrize(
    ("concealed", "tile", "melds", "exhausted", "value"),
    [
        ("23p55789s", "4p", "chow:123m chow:456m", "", 20),
        ("234p5789s", "5s", "chow:123m chow:456m", "", 28),
        ("24p55789s", "3p", "chow:123m chow:456m", "", 24),
        ("1234p789s", "4p", "chow:123m chow:456m", "", 24),
        ("1222p789s", "3p", "chow:123m chow:456m", "", 20),
        ("23p55789s", "4p", "chow:123m chow:456m", "1p", 24),
        ("23p55s", "4p", "chow:123m chow:123p pung:111p", "", 16),
        ("122334p5s", "5s", "chow:123m pung:111p", "", 18),
        ("12233p55s", "4p", "chow:123m pung:111p", "", 14),  # the fifth 1p is not struck out
    ],
)
def test_only_place_and_fishing(concealed, tile, melds, exhausted, value):
    assert score(make_case(concealed, tile, melds, exhausted=exhausted))["value"] == value


@pytest.mark.parametrize(
    ("concealed", "snake"),
    [("2234567s", True), ("2345567s", True), ("2345678s", True), ("2334567s", False)],
)
def test_wriggling_snake(concealed, snake):
    tile = "8s" if snake else "3s"
    result = score(make_case(concealed, tile, "pung:111s added_kong:9999s"))
    assert result["elements"] == [["wriggling_snake" if snake else "full_flush"]]


def test_generator_reaches_every_element():
    elements = set(chinese_classical.ELEMENTS)
    assert elements_generated(chinese_classical, 4000) == elements - {"seat_flower"}
    assert "seat_flower" in elements_generated(chinese_classical, 100, own_flowers="each")


@pytest.mark.parametrize(
    ("liable", "options", "net"),
    [
        (None, {}, [-156, 352, -150, -46]),
        (2, {}, [0, 352, -352, 0]),
        (None, {"losers_settle": False}, [-176, 352, -88, -88]),
        (None, {"east_double": False}, [-78, 264, -132, -54]),
    ],
)
def test_settlement_example(liable, options, net):
    totals = [0, 0, 0, 0]
    for payer, payee, amount in payments([24, 88, 6, 32], 1, 0, liable, rules_for(options)):
        totals[payer] -= amount
        totals[payee] += amount
    assert totals == net


def test_all_four_hands_are_scored():
    hands = ["147m258p369s3447z", PINGHU, "777z147m258p369s4z", "55z147m258p369s34z"]
    match = stack(Match(0), hands, "3z 1z 4p")
    script(match, "0 discard 3z, 1 discard 1z, 2 discard 4p, 1 win")
    # The scores are 0, 20, 16 and 2.
    assert (match.scores, match.winners, match.dealer) == ([-76, 80, 26, -30], [1], 1)


@pytest.mark.parametrize(
    ("options", "before", "after"),
    [({}, 75, 74), ({"flowers": False}, 67, 67), ({"dead_wall": 14}, 77, 75)],
)
def test_a_loose_tile_and_the_live_wall(options, before, after):
    back = "flower1" if options.get("flowers", True) else "9m"
    match = stack(Match(0, **options), ["111m"], "1m 9m", back=back)
    assert match.live == before
    assert (script(match, "0 kong 1m").live, match.drawn) == (after, "9m")


def test_each_hand_is_filled_in_turn_from_the_front():
    match = stack(Match(0), ["flower1", "flower2"], "9m flower3 1z 2z")
    assert (match.drawn, match.players[1].tiles[-1], match.live) == ("1z", "2z", 72)


@pytest.mark.parametrize(
    ("draws", "back", "elements"),
    [
        ("2p", "44z", ["kong_on_kong"]),
        ("2p 4z", "flower1 4z", ["kong_on_kong"]),
        ("2p 4z", "4z flower1", ["concealed"]),
        ("2p", "55p", ["kong_on_kong", "plum_blossom"]),
    ],
)
def test_kong_on_kong(draws, back, elements):
    match = stack(Match(0), ["", "1111m222p456789s"], draws, back=back)
    assert script(match, "0 discard 2p, 1 claim kong, 1 kong 1m, 1 win").elements == [elements]


def test_heavenly_and_earthly_allow_a_kong():
    match = stack(Match(0, losers_settle=False), ["1111z456m23p55s78s"], "9s", back="1p")
    script(match, "0 kong 1z, 0 win")
    assert (match.elements, match.scores) == ([["heavenly"]], [6000, -2000, -2000, -2000])
    match = stack(Match(0, losers_settle=False), ["1111z", "", PINGHU], back="1p")
    script(match, "0 kong 1z, 0 discard 1p, 2 win")
    assert (match.elements, match.scores) == ([["earthly"]], [-2000, -1000, 4000, -1000])


def test_thirteen_wonders_robs_a_concealed_kong_but_has_no_precedence():
    hands = ["111m", "23m456p234567s88s", WONDERS]
    match = script(stack(Match(0), hands, "1m"), "0 kong 1m")
    assert script(match, "2 win").elements == [["thirteen_wonders"]]
    assert match.players[0].tiles.count("1m") == 3
    assert script(stack(Match(0), hands, "1m"), "0 discard 1m, 1 win, 2 win").winners == [1]


def test_a_wait_exhausted_by_discards_is_struck_out():
    match = stack(Match(0), ["", PINGHU], "1111p 4p")
    script(match, "0 discard 1p, 1 discard 1p, 2 discard 1p, 3 discard 1p, 0 discard 4p, 1 win")
    assert match.value == 24


def test_the_last_tile_and_the_last_discard():
    match = run_down(stack(Match(0), ["", "", "", PINGHU], last="1p"), 0)
    assert script(match, "3 win").elements == [["moon"]]
    match = run_down(stack(Match(0), [PINGHU, "11p"], last="1p"), 0)
    assert script(match, "3 discard 1p, 0 win").elements == [["last_discard", "pinghu"]]
    match = run_down(stack(Match(0), [], last="flower1"), 0)
    assert (match.hand_over, match.scores, match.dealer) == (True, [0, 0, 0, 0], 0)


def test_an_original_call_freezes_the_hand():
    match = stack(Match(0), ["123456m23p55888s"], "4z 5s 3z 3z 8s 2z 4p")
    assert script(match, "0 original call").legal() == {"discard 4z"}
    assert not offered(script(match, "0 discard 4z, 1 discard 5s"), 0)
    assert run_down(match, 71).legal() == {"discard 8s"}
    script(match, "0 discard 8s, 1 discard 2z, 2 discard 4p, 0 win")
    assert (match.elements, match.value) == ([["original_call"]], 28)


@pytest.mark.parametrize(
    ("hand", "options", "legal"),
    [
        (PINGHU, {}, True),
        (PINGHU, {"original_call": False}, False),
        (WONDERS, {}, True),
        ("123456m23p15789s", {}, False),
    ],
)
def test_who_may_make_an_original_call(hand, options, legal):
    assert ("original call" in stack(Match(0, **options), [hand], "5m").legal()) == legal


def test_no_original_call_on_a_fifth_copy_or_after_the_first_discard():
    match = stack(Match(0), ["123456789m1111z"], "4z")
    assert script(match, "0 original call").legal() == {"discard 1z"}
    match = run_down(stack(Match(0), [PINGHU], "4z 1233z"), 71)
    assert (match.to_act, "original call" in match.legal()) == (0, False)


def test_the_thirteenth_win_passes_the_deal():
    def win():
        return script(stack(match, [PINGHU], "4z 4p"), "0 discard 4z, 1 discard 4p, 0 win")

    match = Match(0, dealer_wins=11)
    assert (win().value, match.dealer_wins, match.dealer) == (20, 12, 0)
    assert run_down(stack(match, []), -1).dealer_wins == 12
    assert (win().elements, match.dealer_wins, match.dealer) == ([["thirteenth_win"]], 0, 1)


@pytest.mark.parametrize(
    ("melds", "tile", "cases"),
    [
        ("chow:123p chow:456p pung:777p", "9p", {"one_suit"}),
        ("chow:123p chow:456p", "9p", set()),
        ("chow:123p chow:456p pung:777z", "9p", set()),
        ("pung:111z pung:222z concealed_kong:3333z", "4z", {"honours", "winds"}),
        ("pung:111z pung:555z pung:666z", "2z", {"honours"}),
        ("pung:555z pung:666z", "7z", {"dragons"}),
        ("pung:111m pung:999m kong:1111p", "9s", {"terminals"}),
        ("chow:234s pung:666s pung:888s", "2s", {"green", "one_suit"}),
        ("chow:234s pung:666s pung:888s", "6z", {"green"}),
    ],
)
def test_dangerous_tiles(melds, tile, cases):
    shown = from_case(make_case("", None, melds)).melds
    assert chinese_classical_bao.dangers(shown, tile) == cases


def three_melds_of_dots(draws: str, west: str = "", **options):
    """South pungs 1p, 2p and 3p from East, and is left with 5688p."""
    match = stack(Match(0, **options), ["123p", "112233p5688p123m", west], f"1z 111z 333z {draws}")
    script(match, "0 discard 1p, 1 pung, 1 discard 1m, 2 discard 1z, 3 discard 1z")
    script(match, "0 discard 2p, 1 pung, 1 discard 2m, 2 discard 3z, 3 discard 3z")
    return script(match, "0 discard 3p, 1 pung, 1 discard 3m")


@pytest.mark.parametrize(
    ("draws", "ending", "payer"),
    [
        ("7p", "2 discard 7p, 1 win", 2),
        ("8p 444z 5p", "2 discard 8p, 1 pung, 1 discard 6p, {around}, 1 win", 2),
        ("8p 4z 5p", "2 discard 8p, 1 pung, 1 discard 6p, 2 discard 4z, 3 discard 5p, 1 win", 3),
    ],
)
def test_the_latest_cannon_pays_for_all(draws, ending, payer):
    around = "2 discard 4z, 3 discard 4z, 0 discard 4z"
    match = script(three_melds_of_dots(draws), ending.format(around=around))
    assert match.scores[1] == -match.scores[payer] == 4 * match.value
    assert match.events["bao_one_suit"] == 1


def test_a_cannon_costs_nothing_if_the_hand_turns_out_otherwise():
    match = three_melds_of_dots("8p 2z 2z 2z 4z 4z")
    script(match, "2 discard 8p, 1 pung, 1 discard 6p, 2 discard 2z, 3 discard 2z, 0 discard 2z")
    script(match, "1 discard 5p, 2 discard 4z, 1 win")
    assert (match.events["liability_unfulfilled"], match.events["bao_one_suit"]) == (1, 0)


@pytest.mark.parametrize(
    ("west", "options", "excused"),
    [("4444555666999p", {}, 1), ("", {"bao": False}, 0)],
)
def test_no_cannon_without_a_choice_or_without_the_rule(west, options, excused):
    match = script(three_melds_of_dots("7p", west, **options), "2 discard 7p, 1 win")
    assert (match.events["excused_discard"], match.events["bao_one_suit"]) == (excused, 0)


@pytest.mark.parametrize(("live", "last", "liable"), [(4, "1111p 4z", 1), (5, "1111p 44z", 0)])
def test_a_fresh_tile_near_the_end(live, last, liable):
    match = run_down(stack(Match(0), ["", PINGHU], last=last), live)
    script(match, f"{match.to_act} discard 1p, 1 win")
    assert match.events["bao_fresh_tile"] == liable


def test_random_matches_end_under_any_options():
    rng = Random(0)
    for _ in range(12):
        options = {name: rng.choice(values) for name, values in chinese_classical.OPTIONS.items()}
        match = play_at_random(Match(1, **options | {"rounds": 1, "max_hands": 5}), rng)
        assert match.passes == 4 or match.hands_played == 5


def test_bad_input_is_refused():
    for options in [{"limit": 0}, {"limit": 2.5}, {"dead_wall": 15}, {"dealer_wins": 13}]:
        with pytest.raises(ValueError, match=next(iter(options))):
            Match(0, **options)
