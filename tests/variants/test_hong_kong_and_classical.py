"""Hands of Hong Kong Old Style and Chinese Classical that random play seldom brings about."""

import json
from dataclasses import replace

import jax
import numpy as np
import pytest

import mjenv
from mjenv.core.table import SELF_DRAW
from mjenv_benchmarks.soak.invariants import holding
from tests.support.scenes import Scene

HONG_KONG, CLASSICAL = (mjenv.make(x, episode="match") for x in ("hong_kong", "chinese_classical"))
hong_kong, classical = (
    pytest.mark.xdist_group(f"{name}-match") for name in ("hong_kong", "chinese_classical")
)
SEVEN = "flower1 flower2 flower3 flower4 season1 season2 season3"

GAMES = ("riichi", "singapore", "hong_kong", "chinese_classical")
PINGHU = {  # whether each of `GAMES` counts it, on a discard unless it says otherwise
    "123456m23p55789s4p": (True, True, True, True),
    "456m23p55789s4p --meld chow:123m": (False, True, True, True),
    "123456m24p55789s3p": (False, False, True, True),
    "123456m24p55789s3p --self-draw": (False, True, True, True),
    "123456m234p789s5s5s": (False, False, True, True),
    "123456m1234p789s1p": (False, True, True, True),
    "123456m23p789s33z4p": (True, True, True, True),
    "123456m23p789s77z4p": (False, False, True, False),
    "123456m23p789s22z4p": (False, False, True, False),
    "5s5s --self-draw --meld chow:123m --meld chow:456m --meld chow:234p --meld chow:789s": (
        *(False, False, True, True),
    ),
}


@pytest.mark.parametrize("game", GAMES)
def test_pinghu_in_four_games(game, run):
    for hand, counts in PINGHU.items():
        elements = json.loads(run("score", game, *hand.split(), "--json")[1])["elements"]
        assert bool({"pinghu", "pinfu"} & set(elements)) == counts[GAMES.index(game)], hand


def dragons_fed(env, draw, discarders=(0, 0, 0), end=""):
    """Player 1 is given three dragon pungs, keeps 123m and a 9s, and then draws `draw`."""
    hands = ["", "556677z123m9s234z", "", ""]
    for seat, dragon in zip(discarders, ("5z", "6z", "7z"), strict=True):
        hands[seat] += dragon
    spare, script, seat, draws = iter(4 * ["2p", "5p", "8p", "5s"]), [], 0, []
    for discarder, dragon, wind in zip((*discarders, None), "567 ", "234 ", strict=True):
        while seat != 1:
            draws.append(next(spare))
            if seat == discarder:
                script.append(f"{seat} discard {dragon}z, 1 pung, 1 discard {wind}z")
                seat = 2
                break
            script.append(f"{seat} discard {draws[-1]}")
            seat = (seat + 1) % 4
    return Scene(env, hands, " ".join([*draws, draw]), end).play(", ".join(script)).pass_all()


@hong_kong
def test_the_third_dragon_makes_a_player_liable_but_not_for_a_kongs_tile():
    # Big dragons are 8 faan with their pungs; the self-draw and no flowers make it the limit.
    assert dragons_fed(HONG_KONG, "9s").act("win").payments == [-768, 768, 0, 0]
    assert dragons_fed(HONG_KONG, "9s", (0, 0, 3)).act("win").payments == [0, 768, 0, -768]
    game = dragons_fed(HONG_KONG, "5z", end="9s").play("1 kong 5z, 1 win")
    assert game.payments == [-256, 768, -256, -256]


@hong_kong
def test_seven_flowers_in_the_opening_may_be_taken_or_declined(run, tmp_path):
    def dealt():
        return Scene(HONG_KONG, ["", SEVEN, "season4"], "1z", end="1234567m 9p")

    game = dealt()
    assert (game.player, game.legal) == (1, {"win", "pass"})
    emptied = replace(game.state._table, hands=game.state._table.hands * 0)
    check = jax.jit(holding)
    assert all(check(game.state, game.state).values())
    assert not check(game.state, replace(game.state, _table=emptied))["hand_sizes"]
    assert game.act("win").patterns(1) == {"seven_flowers": 1}
    assert game.payments == [-16, 48, -16, -16]

    game = dealt().act("pass")
    assert game.player == 0 and "discard 1z" in game.legal
    hands = np.asarray(HONG_KONG.observe_hidden(game.state, 1)).reshape(34, 4, 5)[..., :4].sum(-1)
    assert hands.sum(0).tolist() == [13, 13, 13, 14] and hands[:7, 0].all() and hands[17, 1]

    for moves in (["win"], ["pass", "discard 1z"]):
        actions = [HONG_KONG.action_names.index(name) for name in moves]
        record = mjenv.Record.from_play(HONG_KONG, dealt().state, actions)
        record.save(tmp_path / "game.jsonl")
        assert [x for _, x in mjenv.Record.load(tmp_path / "game.jsonl").replay()][:-1] == actions
        assert run("replay", tmp_path / "game.jsonl")[0] == 0


@hong_kong
def test_a_passed_win_blocks_that_kind_until_the_next_draw():
    game = Scene(HONG_KONG, ["1m", "", "1m4m", "23456789m999m11z"], "7z 1m 7z 7z 1m")
    game.play("0 discard 1m, 3 pass, 1 discard 1m")
    assert game.pass_all().player == 2 and not game.outcome.hands
    assert game.play("2 discard 4m").player == 3 and "win" in game.legal
    assert game.pass_all().play("3 discard 7z, 0 discard 1m, 3 win").outcome.winners[3]


@classical
def test_the_rulebooks_settlement():
    table = Scene(CLASSICAL, []).state._table
    table = replace(table, winners=np.arange(4) == 1, turn=np.int32(1), ending=np.int32(SELF_DRAW))
    values = replace(table.match.result.values, points=np.array([24, 88, 6, 32], np.int32))
    assert jax.jit(CLASSICAL._rules.settle)(table, values).match.scores.tolist() == [
        -156,
        352,
        -150,
        -46,
    ]


@classical
@pytest.mark.parametrize("liable", [0, 3])
def test_whoever_gives_the_third_dragon_pays_all_three_debts(liable):
    # 10 for winning, 12 for the pungs 2 for the draw, 2 for the only place, 4 for major eyes.
    score, game = (10 + 12 + 2 + 2 + 4) * 2**5, dragons_fed(CLASSICAL, "9s", (0, 0, liable))
    assert game.act("win").patterns(1) == {"dragon_pung": 3, "big_dragons": 1}
    assert game.payments == [4 * score * ((seat == 1) - (seat == liable)) for seat in range(4)]


@classical
def test_a_further_dangerous_tile_adds_its_case_to_the_earlier_one():
    """The east wind is dangerous only towards all honours, which the win is not."""
    draws = "3s 222555888p 555s 9s"
    game = Scene(CLASSICAL, ["1567z", "11556677z9s123m7p", "", ""], draws)
    for honour, spare, drawn in map(str.split, ("5 1m 2p", "6 2m 5p", "7 3m 8p", "1 7p 5s")):
        game.play(f"0 discard {honour}z, 1 pung, 1 discard {spare}")
        game.play(f"2 discard {drawn}, 3 discard {drawn}")
    paid, won, *others = game.play("0 discard 5s, 1 win").payments
    assert paid == -won < 0 and others == [0, 0]


@classical
def test_the_dealers_thirteenth_win_is_a_limit_and_passes_the_deal():
    for wins, patterns, dealer in ((11, {"pinghu": 1}, 0), (12, {"thirteenth_win": 1}, 1)):
        game = Scene(CLASSICAL, ["123456m23p55789s", "4p"], "7z 7z", dealer_wins=wins)
        game.play("0 discard 7z, 1 discard 4p, 0 win").pass_all()
        assert (game.patterns(0), game.player) == (patterns, dealer)
        assert game.number("dealer_wins") == (12 if dealer == 0 else 0)


@classical
def test_an_original_call_freezes_the_hand():
    game = Scene(CLASSICAL, ["111m456m23p55789s", "5s"], "7z 9m 9m 9m 1m 4p")
    assert game.act("original call").legal == {"discard 7z"}
    game.play("0 discard 7z, 1 discard 5s")
    assert game.pass_all().player == 2  # The dealer was not asked about the pung.
    game.play("2 discard 9m, 3 discard 9m").pass_all()
    assert game.legal == {"discard 1m"}  # Nor is there a kong.
    assert "original_call" in game.play("0 discard 1m, 1 discard 4p, 0 win").pass_all().patterns(0)


@pytest.mark.xdist_group("chinese_classical")
def test_a_discarder_with_no_choice_is_excused_only_at_the_settlement():
    """Player 3 keeps one hidden tile, and throws a character to three melds of characters."""
    env, excused = mjenv.make("chinese_classical"), []
    melds, pung = {0: "111m 222m 999m", 3: "222p 333p 444s 777s"}, env.action_names.index("pung")
    asked = mjenv.position(env, "5567m", melds=melds, rivers={3: "1z 2z 3z 4z 5m"})
    for seed in range(24):
        state = env.resample(asked, 0, jax.random.PRNGKey(seed))
        hidden = env.kind_names[env.observe_hidden(state, 0)[:, 15].argmax()]
        state = env.step(state, pung)
        liable = state.observation[:, env.plane_names.index("player0/liable")]
        assert np.flatnonzero(liable).tolist() == [3, 4]  # player 3, for one suit
        wall, place = np.array(state._table.wall), 52 + int(state._table.draws)
        wall[place : place + 4] = 31, 32, 33, 5  # three dragons, and then 6m for player 0
        state = state.replace(_table=replace(state._table, wall=wall))
        for name in ("discard 7m", "discard 5z", "discard 6z", "discard 7z", "win"):
            while state.legal_action_mask[env.action_names.index("pass")]:
                state = env.step(state, env.action_names.index("pass"))
            state = env.step(state, env.action_names.index(name))
        won, *paid = env.outcome(state).payments.tolist()
        excused.append(hidden.endswith("m"))
        assert won > 0 and (paid == [0, 0, -won]) != excused[-1]
    assert 0 < sum(excused) < len(excused)
