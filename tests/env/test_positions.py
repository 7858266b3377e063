"""Typed positions."""

import json
import re

import jax
import numpy as np
import pytest

import mjenv
from mjenv.core.table import CLAIMS, FROM_DISCARD, TURN
from tests.support.envs import HANDS, over
from tests.support.games import assert_same, lane, whole_games

RIICHI = HANDS["riichi"]
READY = "123m456p789s23m11z 7z"
riichi = pytest.mark.xdist_group("riichi")


def legal(env, state):
    return {env.action_names[action] for action in np.flatnonzero(state.legal_action_mask)}


def typed(env, state):
    """Copies what a state's text shows its current player into the arguments of `position`."""
    table, me = state._table, int(state.current_player)
    heading, *blocks = re.split(r"\n[ >] Player \d: ", state.to_text(player_id=me))
    lines = np.roll(np.array([[*block.split("\n    "), ""][1:3] for block in blocks]), -me, 0)
    tiles, rivers = ([line.split("\n")[0] for line in column] for column in lines.T.tolist())
    hand, _, own = re.match(r"(\S+( \+\S+)?)(.*)", tiles[0]).groups()
    return hand, {
        "melds": [own, *(re.sub(r"\+?\?+", "", text) for text in tiles[1:])],
        "rivers": [text.removeprefix("river") for text in rivers],
        "indicators": heading.partition("face up")[2],
        "scores": np.roll(table.match.scores, -me).tolist(),
        "dealer": int(table.match.dealer - me) % env.num_players,
    }


@over(
    {name: HANDS[name] for name in ("riichi", "suzume_jong", "sanma", "zung_jung")},
    thorough=("sanma", "zung_jung"),
)
def test_a_typed_position_is_the_one_that_was_played(env):
    (states, _), compared = whole_games(env), 0
    for table in range(40):
        state = lane(states, (3 * table % int(states._step_count[-1, table]), table))
        at = state._table
        has_kong = env._rules.flow.allows_melds and at.melds.kongs.any()  # Text hides its making.
        is_usual = at.phase == TURN or (at.phase == CLAIMS and at.offer_from == FROM_DISCARD)
        is_declaring = "riichi" in env.action_names and (at.ledger.stage == 1).any()
        has_extracted = env.id == "sanma" and at.extracted.any() and at.is_replacement
        if has_kong or is_declaring or has_extracted or not is_usual:
            continue
        hand, rest = typed(env, state)
        ours = mjenv.position(env, hand, **rest, key=jax.random.PRNGKey(table))
        assert legal(env, ours) == legal(env, state), (hand, rest)
        differ = {
            env.plane_names[x] for x in np.argwhere(ours.observation != state.observation)[:, 1]
        }
        assert differ <= (
            {f"player{n}/status" for n in range(3)} if env.id == "sanma" else set()
        ), (hand, rest)
        compared += 1
    assert compared > 15


@riichi
def test_a_position_is_played_to_its_end():
    keywords = {"melds": {1: "555z (1111p)", 3: "432s"}, "rivers": {2: "9m 1s 4z* 9p"}, "honba": 2}
    states = [
        mjenv.position(
            RIICHI, READY, **keywords, indicators="3z 2z", dealer=3, key=jax.random.key(n)
        )
        for n in (0, 0, 1)
    ]
    assert_same(states[0], states[1])
    assert (states[0]._table.hands[1:] != states[2]._table.hands[1:]).any()
    state = states[0]
    assert state._table.waits[2].any() and "riichi" in legal(RIICHI, state)
    assert RIICHI.scores(state).tolist() == [25000, 25000, 24000, 25000]
    assert "honba 2, deposits 1, face up 32z" in state.to_text()
    while not state.terminated:
        state = RIICHI.step(state, np.asarray(state.legal_action_mask).argmax())
    assert RIICHI.ending_names[state._table.ending] != "illegal_action"
    table = state._table
    held = sum(mjenv.hand.packed.unpack(x, 34).sum(0) for x in (table.hands, table.melds.tiles))
    in_rivers = ((table.rivers != 0) & (table.rivers >> 10 & 3 == 0))[:136].reshape(34, 4).sum(1)
    left = np.bincount(table.wall[52 + table.draws : 136 - table.replacements] % 64, minlength=34)
    assert (held + in_rivers + left == 4).all()


@riichi
def test_claims_and_furiten():
    hand = "123m456p789s23m11z"
    assert "win" in legal(RIICHI, mjenv.position(RIICHI, hand, rivers={0: "9p*", 3: "4m"}))
    furiten = mjenv.position(RIICHI, hand, rivers={0: "1m", 3: "4m"})
    assert legal(RIICHI, furiten) == {"chow high", "pass"}
    called = mjenv.position(RIICHI, "14m456p789s11z9p [423m]", rivers={3: "4m^"}, dealer=3)
    assert not {"discard 1m", "discard 4m", "discard drawn"} & legal(RIICHI, called)


@riichi
@pytest.mark.parametrize(
    ("hand", "keywords", "cause"),
    [
        ("123m", {}, "14 tiles on its turn, or 13 for a claim .* not 3"),
        (READY, {"rivers": {1: "1z 1z"}, "indicators": "1z"}, "5 of 1z are shown"),
        ("5555m123p456s1122z", {}, "has 3 that are not red"),
        (READY, {"melds": {1: "135p"}}, "'135p' is not a chow"),
        (READY, {"melds": {1: "555z"}, "riichi": [1]}, "needs a closed hand"),
        (READY, {"rivers": ["", "9p 9p 9p", "", ""]}, "no order of play"),
        (READY, {"rivers": {1: "9p^"}}, "no meld has it"),
        (READY, {"indicators": "2z3z"}, "1 indicators, not 2"),
        (READY, {"turn": 19}, "more draws than the wall"),
        (READY, {"rivers": {4: "9p"}}, "no player 4"),
        ("147m258p369s12345z", {"riichi": [0]}, "player 0 .* its hand is not"),
        (READY[:-3], {"rivers": {2: "9p"}}, "cannot claim"),
        (READY, {"riichi": [0, 1, 2, 3]}, "everyone is in riichi"),
        (READY, {"rivers": ["2z", "2z", "2z", "2z"]}, "all one wind"),
        (READY, {"melds": {1: "(1111p) (2222p)", 2: "(1111s) (2222s)"}, "turn": 3}, "four kongs"),
        (READY, {"passes": 12}, "at most 11 times in a match, not 12"),
        (READY, {"rivers": {0: "", 1: "9p"}}, "rivers hold 0, 1, 0 or more, 0 or more"),
    ],
)
def test_what_is_wrong_is_named(hand, keywords, cause):
    with pytest.raises(ValueError, match=cause):
        mjenv.position(RIICHI, hand, **keywords)


@riichi
def test_ask_gives_probabilities_shanten_and_ukeire(run, refusal):
    command = "ask", "riichi", READY, "--agent", "random", "--indicators", "4m", "--round", "s2"
    moves = {x["name"]: x for x in json.loads(run(*command, "--json")[1])["moves"]}
    best = moves["discard drawn 7z"]
    assert (best["shanten"], best["ukeire"], best["useful"]) == (0, 3 + 3, ["1m", "4m"])
    assert sum(each["probability"] for each in moves.values()) == pytest.approx(1)
    assert "South 2" in run(*command)[1] and "PLAYER=TILES" in refusal(*command, "--river", "1z")


@riichi
def test_ask_counts_the_tiles_of_melds(run):
    melds = "--meld", "0=555z", "--meld", "2=111m", "--meld", "2=456m", "--turn", "5"
    command = "ask", "riichi", "23m456p789s11z 7z", "--agent", "random", "--indicators", "9p"
    moves = {x["name"]: x for x in json.loads(run(*command, *melds, "--json")[1])["moves"]}
    best = moves["discard drawn 7z"]
    assert (best["shanten"], best["ukeire"]) == (0, 1 + 3) and "riichi" not in moves


@riichi
@pytest.mark.parametrize(
    ("keywords", "discards"),
    [
        ({"rivers": {3: "1z"}, "turn": 6}, 20),
        ({"rivers": {1: "9p 1z"}, "turn": 6}, 18),
        ({"rivers": {0: "9p 8p 7z", 2: "1z"}}, 11),
    ],
)
def test_a_question_about_a_claim_needs_only_the_tile_and_the_turn(keywords, discards):
    state = mjenv.position(RIICHI, READY[:-3], **keywords)
    assert legal(RIICHI, state) == {"pung", "pass"} and state._table.num_discards == discards


@riichi
def test_the_tile_that_would_abort_a_hand_can_still_be_won_on():
    rivers = {0: "9p*", 1: "9p*", 2: "9p*", 3: "4m*"}
    assert "win" in legal(RIICHI, mjenv.position(RIICHI, READY[:-3], rivers=rivers))
    assert mjenv.position(RIICHI, READY, rivers=["2z"] * 3 + ["3z"], passes=11).current_player == 0
