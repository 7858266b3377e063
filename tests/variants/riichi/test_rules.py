"""Scripted riichi hands. Expected values come from the rulebook's tables and examples.

Seat 0 deals. Each scene turns on one rule, and runs under rule sets that differ in it.
"""

import itertools

import numpy as np
import pytest

import mjenv
from mjenv.hand.tables import IS_SETS_AND_PAIR, digits, suit_tables
from tests.support.scenes import Scene

pytestmark = pytest.mark.xdist_group("riichi_rules")

TENHOU, SOUL, EMA, M_LEAGUE = (
    mjenv.make("riichi", preset=preset, episode="match", reward="both")
    for preset in ("tenhou", "mahjong_soul", "ema", "m_league")
)
HOUSE = mjenv.make(
    "riichi",
    episode="match",
    reward="placement",
    rounds=1,
    dealer_stop="win",
    target_points=40000,
    leftover_deposits="lost",
    noten_points=6000,
    honba_points=1500,
)
SANMA = mjenv.make("sanma", episode="match")

PINFU = "123m456m789p23s99s"  # waits on 1s and 4s


def scene(env, hands, draws="", replacements="", indicators="", last_draw="", **situation):
    """`hands` maps seats to tiles. `indicators` alternate with the ones under them."""
    flow = env._rules.flow
    draws = draws if isinstance(draws, dict) else {0: draws}
    draws = {flow.num_draws - 1: last_draw} | draws
    end = {0: replacements, env._rules.max_replacements: indicators}
    return Scene(env, [hands.get(seat, "") for seat in range(flow.seats)], draws, end, **situation)


def cases(**expected):
    envs = {"tenhou": TENHOU, "soul": SOUL, "ema": EMA, "m_league": M_LEAGUE, "house": HOUSE}
    rows = [pytest.param(envs[name], value, id=name) for name, value in expected.items()]
    return pytest.mark.parametrize(("env", "expected"), rows)


def run_down(game, tiles_left=0):
    """Discard every draw and pass every claim, up to the draw that leaves `tiles_left`."""
    while not game.outcome.hands:
        game.pass_all()
        if game.outcome.hands or game.number("tiles_left") == tiles_left:
            break
        game.act("discard drawn")
    return game


def exhaust(game):
    return run_down(game, tiles_left=-1)


def indicators_seen(game):
    return sum(game.plane(f"indicator{index}").sum() for index in range(5))


# Claims.


def test_every_answer_is_collected_and_the_strongest_wins():
    hands = {1: "23s 147m258p1234z9s", 2: "44s 258m369p1234z9s", 3: "56s123m456m789p11p"}
    game = scene(TENHOU, hands, "4s").play("0 discard drawn")
    assert (game.player, game.legal) == (1, {"chow high", "pass"})
    assert (game.act("chow high").player, game.legal) == (2, {"pung", "pass"})
    assert (game.act("pung").player, game.legal) == (3, {"win", "pass"})
    assert game.act("pass").player == 2
    assert "discard drawn" not in game.legal


def test_red_and_plain_tiles_are_separate_choices():
    game = scene(TENHOU, {1: "0556m 258p369s123z"}, "7m 5m").play("0 discard drawn")
    assert game.legal == {"chow high", "chow high red", "pass"}
    game.pass_all()
    assert {"discard 5m", "discard 5mr", "discard drawn", "kong 5m"} <= game.legal


def test_swap_discards_are_banned_and_a_call_must_leave_a_discard():
    game = scene(TENHOU, {1: "4567m 258p369s123z"}, "4m").play("0 discard drawn, 1 chow low")
    assert not {"discard 4m", "discard 7m"} & game.legal
    game = scene(TENHOU, {0: "67z4m", 1: "1123444m6677z9p9s"}, "1z 2z 3z 4z 1z 2z 3z 4z")
    game.play("0 discard 6z, 1 pung, 1 discard 9p, 2 discard drawn, 3 discard drawn")
    game.play("0 discard 7z, 1 pung, 1 discard 9s, 2 discard drawn, 3 discard drawn, 0 discard 4m")
    assert game.legal == {"pung", "claim kong", "win", "pass"}  # 23m would leave only 1m and 4m


@cases(
    tenhou=[-2600, 1600, 1000, 0],
    ema=[-3200, 1600, 1600, 0],
    m_league=[-1600, 1600, 0, 0],
    house=[-5000, 4000, 1000, 0],
)
def test_two_winners_and_their_honba(env, expected):
    game = scene(
        env, {1: PINFU, 2: "123m678m123p23s88p"}, "1z 2z 3z 4z 4s", indicators="5z", honba=2
    )
    game.play("0 discard drawn, 1 discard drawn, 2 discard drawn, 3 discard drawn")
    assert game.play("0 discard drawn, 1 win, 2 win").payments == expected


@cases(tenhou=[-3000, 3000, 2000, 0], ema=[-3000, 2000, 3000, 0])
def test_who_takes_the_deposits(env, expected):
    hands = {1: PINFU, 2: "123m678m123p23s88p"}
    game = scene(
        env, hands, "1z 2z 2z 3z 4z 1z 3z 4z 6z 1z 7z 7z 4s", indicators="5z5z", deposits=1
    )
    run_down(game, 63).play("2 riichi, 2 discard drawn")
    assert run_down(game, 57).play("0 discard drawn, 1 win, 2 win").payments == expected


@cases(tenhou=("triple_ron", [0, 0, 0, 0]), soul=("claimed_win", [-3000, 1000, 1000, 1000]))
def test_three_winners(env, expected):
    hands = {1: PINFU, 2: "123m678m123p23s88p", 3: "234m789m456p23s66p"}
    game = scene(env, hands, "4s", indicators="5z").play("0 discard drawn, 1 win, 2 win, 3 win")
    assert (game.ending, game.payments) == expected


def test_the_last_discard_can_only_be_won_on_and_declining_ends_the_hand():
    game = run_down(scene(TENHOU, {2: "123m456m789p44s77z"}, "", "4s77z", last_draw="4s"))
    assert game.act("discard drawn").legal == {"win", "pass"}
    assert game.act("pass").ending == "exhaustive_draw"


# Furiten.


def test_a_passed_win_is_furiten_until_ones_own_discard():
    game = scene(TENHOU, {3: PINFU}, "1s 7z 4s 6z 4s").play(
        "0 discard drawn, 3 pass, 1 discard drawn"
    )
    game.play("2 discard drawn")
    assert "win" not in game.legal
    assert game.play("3 discard drawn, 0 discard drawn, 3 win").patterns(3)["pinfu"] == 1


def test_a_wait_without_a_yaku_still_makes_furiten():
    # Only the 4s gives tanyao.
    game = scene(TENHOU, {3: "222m456m678p23s88s"}, "7z 4s").play(
        "0 discard drawn, 1 discard drawn, 3 win"
    )
    assert "tanyao" in game.patterns(3)
    game = scene(TENHOU, {3: "222m456m678p23s88s"}, "1s 4s").play(
        "0 discard drawn, 1 discard drawn"
    )
    while "pass" in game.legal:
        assert "win" not in game.legal
        game.act("pass")


def test_under_riichi_a_passed_win_lasts_but_a_self_draw_stands():
    game = scene(TENHOU, {0: PINFU}, "7z 1s 6z 5z 7z 4s 6z 5z 4s")
    game.play("0 riichi, 0 discard drawn, 1 discard drawn, 0 pass")
    game.play("2 discard drawn, 3 discard drawn, 0 discard drawn, 1 discard drawn")
    assert game.player != 0
    game.play("2 discard drawn, 3 discard drawn, 0 win")
    assert game.patterns(0).keys() >= {"double_riichi", "menzen_tsumo", "pinfu"}


def test_ones_own_discard_blocks_every_wait():
    game = scene(TENHOU, {0: PINFU}, "1s 4s").play("0 discard drawn, 1 discard drawn")
    assert game.player != 0


def test_a_declined_robbery_is_furiten_until_ones_own_discard():
    def after_the_kong(robbed):
        """Seat 1 adds `robbed` to its pung, then throws the 1s that seat 3 waits on."""
        game = scene(
            TENHOU, {1: f"{robbed} {robbed} 9m", 3: PINFU}, f"{robbed} 7z 6z 5z {robbed}", "1s"
        )
        game.play("0 discard drawn, 1 pung, 1 discard 9m, 2 discard drawn, 3 discard drawn")
        return game.play(f"0 discard drawn, 1 kong {robbed}")

    game = after_the_kong("4s")
    assert (game.player, game.legal) == (3, {"win", "pass"})
    assert "win" not in game.act("pass").act("discard drawn").legal
    assert "win" in after_the_kong("2z").act("discard drawn").legal


# Riichi.


@cases(tenhou=(False, True), ema=(True, True))
def test_riichi_needs_the_stake(env, expected):
    games = [
        scene(env, {0: PINFU}, "7z", scores=[score, 30000, 30000, 30000]) for score in (900, 1000)
    ]
    assert tuple("riichi" in game.legal for game in games) == expected


@cases(tenhou=4, ema=1)
def test_riichi_needs_enough_wall(env, expected):
    for tiles_left in (expected, expected - 1):
        game = run_down(scene(env, {(69 - tiles_left) % 4: PINFU}), tiles_left)
        assert ("riichi" in game.legal) == (tiles_left == expected)


def test_after_declaring_only_ready_discards_remain_and_the_deposit_waits_for_the_window():
    game = scene(TENHOU, {0: PINFU, 2: "123p456p678s555z2s"}, "2s").act("riichi")
    assert game.legal == {"discard drawn", "discard 2s", "discard 3s"}
    game.act("discard drawn")
    assert game.scores[0] == 25000
    assert game.play("2 win").scores[0] == 25000 + game.payments[0]


@cases(tenhou=True, m_league=False)
def test_a_kong_in_riichi(env, expected):
    game = scene(env, {0: "111222333p789s5z"}, "7z 1z 2z 3z 1p").play("0 riichi, 0 discard drawn")
    assert ("kong 1p" in run_down(game, 65).legal) == expected
    game = scene(env, {0: "111p234m567m789s5z"}, "7z 1z 2z 3z 1p").play("0 riichi, 0 discard drawn")
    assert run_down(game, 65).legal == {"kong 1p", "discard drawn"}
    game = scene(env, {0: "1112p234m567m789s"}, "7z 1z 2z 3z 1p").play("0 riichi, 0 discard drawn")
    assert run_down(game, 65).legal == {"discard drawn"}


def test_no_kong_on_the_last_draw():
    game = run_down(scene(TENHOU, {1: "111z147m258p369s2z"}, last_draw="1z"))
    assert game.player == 1 and "kong 1z" not in game.legal


def test_a_fifth_copy_in_hand_is_no_wait():
    assert exhaust(scene(TENHOU, {0: "9999m123456789p"})).payments == [0] * 4
    game = scene(TENHOU, {0: "9999m123456789p"}, "7z").act("riichi")
    assert game.legal == {"discard 9m"}


def test_a_run_that_waits_on_a_fifth_copy_always_has_another_wait():
    """So Mahjong Soul's rule, which rules out only a pair wait, needs no option of its own."""
    tables = suit_tables(14, False)
    complete = np.unique(tables.complete(has_runs=True)[0])
    for rank, partners in itertools.product(range(9), ((1, 2), (-1, 1), (-2, -1))):
        if rank + partners[0] >= 0 and rank + partners[1] < 9:
            rests = complete[(digits(complete)[:, rank] == 4) & (digits(complete).sum(-1) <= 11)]
            suits = rests + sum(8 ** (rank + step) for step in partners)
            suits = suits[digits(suits).max(-1) <= 4]
            shapes = tables._shapes[tables.host_rows(suits)]
            # A wait in this suit, or a second pair to go with the one in another.
            assert (shapes & (0o111111111 | IS_SETS_AND_PAIR)).all()


@cases(tenhou=True, m_league=False)
def test_waiting_on_a_fifth_copy_beside_ones_kong(env, expected):
    game = scene(env, {0: "122223m456p789s9p"}, "9p", replacements="7z").act("kong 2m")
    assert ("riichi" in game.legal) == expected
    assert (exhaust(game).payments[0] > 0) == expected


# Kongs and indicators.


@cases(tenhou=(1, 2), m_league=(2, 2))
def test_when_an_open_kong_turns_its_indicator(env, expected):
    game = scene(env, {1: "444s"}, "4s").play("0 discard drawn, 1 claim kong").pass_all()
    assert (indicators_seen(game), indicators_seen(game.act("discard drawn"))) == expected


@cases(tenhou=1, soul=2)
def test_an_owed_indicator_during_the_next_rob_window(env, expected):
    hands = {0: "1z", 1: "44s111z9m", 3: "123m456m789p23s88p"}
    game = scene(env, hands, "4s 7z 6z 5z", replacements="4s")
    game.play("0 discard drawn, 1 pung, 1 discard 9m, 2 discard drawn, 3 discard drawn")
    game.play("0 discard 1z, 1 claim kong, 1 kong 4s")
    assert (game.player, game.legal) == (3, {"win", "pass"})
    assert indicators_seen(game) == expected
    assert not game.plane("drawn").any()


def test_robbing_keeps_redness_and_ippatsu_and_turns_no_indicator():
    hands = {1: "55s9m", 3: "123m456m789p46s88p"}
    game = scene(TENHOU, hands, "5s 7z 6z 5z 0s", indicators="1z1z 7p7p")
    game.play("0 discard drawn, 1 pung, 1 discard 9m, 2 discard drawn, 3 riichi, 3 discard drawn")
    game.play("0 discard drawn, 1 kong 5s, 3 win")
    assert game.patterns(3) == {"riichi": 1, "ippatsu": 1, "chankan": 1, "red_five": 1}


@cases(tenhou=False, ema=True)
def test_kokushi_robs_a_concealed_kong(env, expected):
    game = scene(env, {0: "999m", 2: "11m19p19s1234567z"}, "9m").act("kong 9m")
    assert (game.player == 2 and "win" in game.legal) == expected


def test_one_player_may_hold_four_kongs_and_five_indicators_count():
    game = scene(TENHOU, {0: "1111m2222p3333s4z"}, "4z", "4z4z9p9p", "9m1z 1p1z 2s1z 3z1z 8p")
    game.play("0 kong 1m, 0 kong 2p, 0 kong 3s, 0 kong 4z")
    assert indicators_seen(game) == 5
    assert game.act("win").patterns(0) == {"suukantsu": 1, "suuankou_tanki": 1}


# Draws.


@cases(tenhou="four_kongs", m_league="none")
def test_four_kongs_between_two_players(env, expected):
    game = scene(env, {0: "1111m2222p3333s", 1: "4444z", 2: "77z"}, "9p 9s", "1z2z3z7z")
    game.play("0 kong 1m, 0 kong 2p, 0 kong 3s, 0 discard drawn, 1 kong 4z, 1 discard drawn")
    assert game.ending == expected
    assert ("pung" in game.legal) == (expected == "none")


@cases(tenhou="four_kongs", m_league="none")
def test_a_declined_win_after_four_kongs_still_aborts(env, expected):
    hands = {0: "1111m2222p3333s", 1: "4444z", 2: "234m456p789s55z77z"}
    game = scene(env, hands, "9p 9s", "1z2z3z7z")
    game.play("0 kong 1m, 0 kong 2p, 0 kong 3s, 0 discard drawn, 1 kong 4z, 1 discard drawn")
    assert (game.player, game.ending) == (2, "none")
    assert game.legal == {"win", "pass"} | ({"pung"} if expected == "none" else set())
    assert game.act("pass").ending == expected


@cases(tenhou="four_winds", m_league="none")
def test_four_winds(env, expected):
    game = scene(env, {}, "3333z").play(", ".join(f"{seat} discard drawn" for seat in range(4)))
    assert game.ending == expected
    assert (game.number("honba"), game.number("passes")) == (expected != "none", 0)


@cases(tenhou=True, m_league=False)
def test_nine_terminals_is_a_choice(env, expected):
    assert "nine terminals" not in scene(env, {0: "19m19p19s11z23456m"}, "2z").legal
    game = scene(env, {0: "19m19p19s12z23456m"}, "3z")
    assert ("nine terminals" in game.legal) == expected and "discard drawn" in game.legal
    if expected:
        assert (game.act("nine terminals").ending, game.payments) == ("nine_terminals", [0] * 4)


@cases(tenhou="all_riichi", m_league="none")
def test_everyone_in_riichi(env, expected):
    hands = {seat: f"123m789m123p789p{seat + 1}s" for seat in range(4)}
    game = scene(env, hands, "1234z").play(
        ", ".join(f"{s} riichi, {s} discard drawn" for s in range(4))
    )
    assert (game.ending, game.number("deposits"), game.scores) == (expected, 4, [24000] * 4)


@cases(tenhou=1000, house=2000)
@pytest.mark.parametrize(
    ("ready", "shares"),
    [
        (0, [0] * 4),
        (1, [3, -1, -1, -1]),
        (2, [1.5, 1.5, -1.5, -1.5]),
        (3, [1, 1, 1, -3]),
        (4, [0] * 4),
    ],
)
def test_an_exhaustive_draw_pays_noten_payments(env, expected, ready, shares):
    game = exhaust(scene(env, {seat: f"123m789m123p789p{seat + 1}s" for seat in range(ready)}))
    assert game.payments == [expected * share for share in shares]
    assert (game.number("honba"), game.number("passes")) == (1, ready == 0)


ORPHANS = [*(f"{rank}z" for rank in range(1, 8)), "1m", "9m"] * 2


@cases(tenhou=("nagashi_mangan", [-4000, 8000, -2000, -2000]), ema=("exhaustive_draw", [0] * 4))
def test_nagashi_mangan(env, expected):
    game = exhaust(scene(env, {}, {1 + 4 * turn: tile for turn, tile in enumerate(ORPHANS)}))
    assert (game.ending, game.payments) == expected
    assert (game.number("honba"), game.number("passes")) == (1, 1)


def test_a_called_discard_spoils_nagashi():
    # After the pung, seat 1 draws tiles 4, 8, ... instead of 5, 9, ...
    draws = {1: "1p", **{4 * turn + 4: tile for turn, tile in enumerate(ORPHANS[:17])}}
    game = scene(TENHOU, {2: "11p5m"}, draws)
    game.play("0 discard drawn, 1 discard drawn, 2 pung, 2 discard 5m")
    run_down(game)
    assert game.plane("player3/discarded").nonzero()[0].tolist() == [0, 8, 9, *range(27, 34)]
    assert exhaust(game).ending == "exhaustive_draw"


# Liability.


def fed_dragons(env, rest, draws, **situation):
    """Seat 1 pungs white and green from seat 0, then red from seat 3."""
    hands = {0: "56z", 1: f"556677z{rest} 19m9p", 3: "7z"}
    game = scene(env, hands, f"2m 3m 4m 6m 7m 8m {draws}", indicators="8s", **situation)
    game.play("0 discard 5z, 1 pung, 1 discard 1m, 2 discard drawn, 3 discard drawn")
    game.play("0 discard 6z, 1 pung, 1 discard 9m, 2 discard drawn, 3 discard 7z, 1 pung")
    return game.play("1 discard 9p")


@cases(tenhou=[0, 32600, -16000, -16600], ema=[0, 32600, -16600, -16000])
def test_pao_on_a_third_players_discard(env, expected):
    game = fed_dragons(env, "23s88p", "4s", honba=2)
    assert game.play("2 discard drawn, 1 win").payments == expected


def test_pao_on_a_self_draw_survives_an_added_kong():
    game = fed_dragons(TENHOU, "23s88p", "2p 3p 4p 7z", honba=2, replacements="4s")
    assert run_down(game, 60).play("1 kong 7z, 1 win").payments == [0, 32600, 0, -32600]


@cases(
    tenhou=[0, 64000, -32000, -32000],
    soul=[0, 64000, -48000, -16000],
    ema=[0, 32000, -16000, -16000],
)
def test_pao_in_a_stacked_yakuman(env, expected):
    assert fed_dragons(env, "1122z", "1z").play("2 discard drawn, 1 win").payments == expected


@cases(tenhou=[-16000, 32000, -8000, -8000], m_league=[0, 32000, 0, -32000])
def test_pao_for_the_fourth_kong(env, expected):
    game = scene(env, {1: "1111m2222p333s44z"}, "9s 4z 8s 3s", replacements="4z9p9m9m")
    game.play("0 discard drawn, 1 kong 1m, 1 kong 2p, 1 kong 4z, 1 discard 9p")
    game.play("2 discard drawn, 3 discard drawn, 1 claim kong, 1 win")
    assert game.payments == expected


# The end of a match.


def last_hand(env, scores, passes=7, winner=0, **situation):
    """`winner` self-draws 1500 points as dealer, or 1100 otherwise; None is a ready dealer."""
    hand = "111m456m789p23s99s"
    if winner is None:
        return exhaust(scene(env, {0: hand}, scores=scores, passes=passes, **situation))
    game = scene(
        env,
        {winner: hand},
        {4 + winner: "4s"},
        indicators="5z",
        scores=scores,
        passes=passes,
        **situation,
    )
    return run_down(game, 65 - winner).act("win")


@cases(tenhou=(True, False), m_league=(False, False))
def test_bust(env, expected):
    games = [last_hand(env, [50000, 30000, 19500, last], passes=0) for last in (400, 500)]
    assert tuple(bool(game.state.terminated) for game in games) == expected


@cases(tenhou=(True, True), house=(True, False), m_league=(False, False))
def test_a_leading_dealer_stops(env, expected):
    passes = 4 * env.options["rounds"] - 1
    games = [last_hand(env, [40000, 20000, 20000, 20000], passes, winner) for winner in (0, None)]
    assert tuple(bool(game.state.terminated) for game in games) == expected
    assert not last_hand(env, [20000, 50000, 15000, 15000], passes).state.terminated


def test_the_last_dealer_loses_a_tie():
    assert not last_hand(TENHOU, [33500, 35500, 15500, 15500]).state.terminated


@cases(tenhou=30000, house=40000)
def test_extension_until_someone_has_the_target(env, expected):
    last = 4 * env.options["rounds"] - 1

    def ends(score, passes):
        return last_hand(
            env, [20000, score - 1100, 20000, 20000], passes, winner=1
        ).state.terminated

    assert ends(expected, last) and not ends(expected, last - 1)
    assert not ends(expected - 100, last) and not ends(expected - 100, last + 3)
    assert ends(expected - 100, last + 4)


def test_no_extension():
    assert last_hand(M_LEAGUE, [25000] * 4, winner=1).state.terminated


@cases(tenhou=[0, 1000, 0, 0], ema=[0, 300, 300, 300], m_league=[0, 400, 300, 300], house=[0] * 4)
def test_leftover_deposits(env, expected):
    scores = [1000, 41000, 41000, 41000]
    game = exhaust(scene(env, {}, scores=scores, passes=4 * env.options["rounds"] - 1, deposits=1))
    assert game.state.terminated
    assert (np.array(game.scores) - scores).tolist() == expected


@cases(tenhou=[-2.55, 3.61, -1.53, 0.47], house=[-2.5, 3.5, -1.5, 0.5])
def test_placement_as_a_reward(env, expected):
    # Seat 1 wins 1100 and the match. Tenhou's 10-20 with oka adds 35, 5, -15 and -25 thousand.
    game = last_hand(env, [10000, 45000, 20000, 25000], 4 * env.options["rounds"] - 1, winner=1)
    np.testing.assert_allclose(game.state.rewards, expected, atol=1e-5)


def test_tied_leaders_share_their_bonus_however_the_deposits_split():
    game = exhaust(scene(M_LEAGUE, {}, scores=[9000, 30000, 30000, 30000], passes=7, deposits=1))
    # Three share 50, 10 and -10; everyone gives up 5 to the return score.
    share = 50_000 / 3 - 5000
    expected = np.array([-35_000, share + 400, share + 300, share + 300]) / 10_000
    np.testing.assert_allclose(game.state.rewards, expected, atol=1e-5)


def test_the_next_hand_shows_its_own_winds_and_scores():
    game = last_hand(TENHOU, [25000] * 4, passes=3, winner=1, honba=1)
    assert (game.player, game.number("passes"), game.number("honba")) == (1, 4, 0)
    assert (game.plane("seat_wind").argmax(), game.plane("round_wind").argmax()) == (27, 28)
    assert [game.number(f"player{place}/score") for place in range(4)] == [
        26400,
        24600,
        24600,
        24400,
    ]
    assert not game.act("discard drawn").state.rewards.any()


@cases(tenhou={"pinfu": 1}, ema={"renhou": 5})
def test_renhou(env, expected):
    assert (
        scene(env, {2: PINFU}, "4s", indicators="5z").play("0 discard drawn, 2 win").patterns(2)
        == expected
    )


# Sanma.


def test_extracted_norths_score_and_the_replacement_is_rinshan():
    game = scene(SANMA, {1: "111m234p789p23s99s"}, "7z 4z", "4z4s", indicators="3z")
    game.play("0 discard drawn, 1 extract, 1 extract, 1 win")
    assert game.patterns(1) == {"menzen_tsumo": 1, "rinshan": 1, "dora": 4}
    assert game.payments == [-6000, 9000, -3000]  # a haneman, less the absent player's share


def test_an_extracted_north_can_be_won_on_without_chankan():
    game = scene(SANMA, {2: "999m234p777z123s4z"}, "4z", indicators="1m", honba=1).act("extract")
    assert game.act("win").patterns(2) == {"red_dragon": 1, "dora": 3}
    assert game.payments == [-8200, 0, 8200]


def test_no_extraction_between_declaring_and_discarding():
    game = scene(SANMA, {0: "111m234p789p23s99s"}, "4z")
    assert "extract" in game.legal and game.act("riichi").legal == {"discard drawn"}


def test_under_riichi_only_a_north_that_is_drawn_can_be_extracted():
    game = scene(SANMA, {0: "111m234p789p23s44z"}, "7z 6z 5z 9m 6z 5z 4z", "4s", indicators="1z1z")
    game.play("0 riichi, 0 discard drawn")
    assert run_down(game, 51).legal == {"discard drawn"}  # Its two Norths are the pair.
    assert run_down(game, 48).legal == {"discard drawn", "extract"}
    assert game.play("0 extract, 0 win").patterns(0) == {
        "double_riichi": 2,
        "menzen_tsumo": 1,
        "rinshan": 1,
        "dora": 1,
    }


def test_sanma_has_55_draws_and_no_chows():
    game = scene(SANMA, {0: "111m234p789p23s99s"})
    assert game.number("tiles_left") == 54
    assert not [name for name in SANMA.action_names if "chow" in name]
    assert exhaust(game).payments == [2000, -1000, -1000]
