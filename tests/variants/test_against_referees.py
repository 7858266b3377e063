"""The games without real records against their plain-Python referees."""

import json
import random
from functools import partial

import numpy as np
import pytest

import mjenv
from mjenv.scoring.batches import score_all
from mjenv.scoring.case import Case, to_win
from tests.reference import chinese_classical, hong_kong, mcr, singapore, sparrow, zung_jung
from tests.support import games, refereed
from tests.support.envs import CHINESE, HOUSES
from tests.support.games import TABLES

REFEREES = {
    "singapore": singapore,
    "zung_jung": zung_jung,
    "hong_kong": hong_kong,
    "chinese_classical": chinese_classical,
    "mcr": mcr,
}
CASES = {"zung_jung": "zung-jung", "hong_kong": "hong-kong", "chinese_classical": "classical"}
NEED_AN_OPTION = {
    "singapore": {"seven_pairs"},
    "hong_kong": {"concealed", "seven_pairs"},
    "chinese_classical": {"seat_flower"},
}

RARE_EVENTS = {
    "singapore": {"eight_flowers", "robbing_eighth", "blocked_win", "bao_limit", "bao_fresh_win"},
    "zung_jung": {"chicken_hand", "immunity_own_discard", "immunity_earlier_discarder"},
    "hong_kong": {
        *("seven_flowers_won", "seven_flowers_declined", "eight_flowers", "blocked_win"),
        *("seven_flowers_won_in_opening", "seven_flowers_declined_in_opening"),
        *("eight_flowers_in_opening", "bao_twelve_tiles", "blocked_swap"),
    },
    "chinese_classical": {
        *("bao_one_suit", "bao_fresh_tile", "excused_discard"),
        *("flag_original_call", "caller_blocked_claim", "loser_outscores_winner"),
    },
    "mcr": {"under_minimum", "flag_replacement", "flag_fourth_copy", "last_tile_is_flower"},
}
every_house = pytest.mark.parametrize(
    ("env_id", "options"),
    [
        pytest.param(
            env_id,
            options,
            id=f"{env_id}-{number}",
            marks=[
                pytest.mark.xdist_group(f"{env_id}-match"),
                *[pytest.mark.thorough] * (number > 0),
            ],
        )
        for env_id, houses in HOUSES.items()
        for number, options in enumerate(houses)
    ],
)


@pytest.mark.parametrize("env_id", CHINESE[:-1])
def test_shared_cases_through_the_command(env_id, shared, run, tmp_path):
    lines = (shared / "cases" / f"{CASES.get(env_id, env_id)}-cases.jsonl").read_text().splitlines()
    cases = [json.loads(line) for line in lines]
    expected = [{"legal": "loser" not in case["flags"]} | case.pop("expect") for case in cases]
    (tmp_path / "hands.jsonl").write_text("\n".join(map(json.dumps, cases)))
    status, output, errors = run("score", env_id, "--file", tmp_path / "hands.jsonl", "--json")
    assert (status, errors) == (0, "")
    for expect, ours in zip(expected, map(json.loads, output.splitlines()), strict=True):
        assert (ours["value"], ours["legal"]) == (expect["value"], expect["legal"]), ours
        assert ours["elements"] in map(
            sorted, [expect["elements"], *expect.get("elements_alt", [])]
        ), ours


@every_house
def test_generated_hands(env_id, options, full):
    referee, rules, rng = REFEREES[env_id], mjenv.make(env_id, **options)._rules, random.Random(0)
    cases = [
        referee.generate(rng, **options)
        for _ in range(100_000 if full else 6000 if env_id == "mcr" else 4000)
    ]
    reached = set()
    for case, ours in zip(
        cases, score_all([(rules, to_win(rules, Case(**case))) for case in cases]), strict=True
    ):
        theirs = referee.score(case)
        assert (ours["value"], ours["legal"]) == (theirs["value"], theirs["legal"]), case
        assert ours["elements"] in theirs["elements"], (case, ours, theirs)
        reached.update(ours["elements"])
    if not options:
        assert reached == set(referee.ELEMENTS) - NEED_AN_OPTION.get(env_id, set())


@pytest.mark.thorough
@every_house
def test_every_decision_and_payment(env_id, options, full):
    env = mjenv.make(env_id, episode="match", **options)
    follow = partial(refereed.follow, REFEREES[env_id])
    events = follow(env, seed=0, bot_share=0.95)
    box, rng = env._rules.flow.tiles.tiles, np.random.default_rng(0)
    for seed in range(40):
        if seed >= (12 if full or not options else 4) and events["robbed_kong"]:
            break
        walls = np.array([games.clustered(rng, box, box) for _ in range(TABLES)])
        start = refereed.dealing(env)(walls, np.arange(TABLES) % 4)
        events += follow(env, seed, start, bot_share=seed % 4 / 3, eager_share=0.6)
    assert {"self_draw", "discard_win", "drawn_hand", "robbed_kong", "claimed_kong"} <= set(events)
    if not options:
        assert RARE_EVENTS[env_id] <= set(events)


@pytest.mark.parametrize("num_players", [2, 3, pytest.param(6, marks=pytest.mark.thorough)])
def test_suzume_jong_matches(num_players):
    env = mjenv.make("suzume_jong", num_players=num_players, episode="match")
    names = [name.replace("7z", "7zr") for name in env.action_names]
    matches, hands, shortfalls = None, {}, 0
    for before, actions, after in games.playout(env, seed=0):
        matches = matches or [
            sparrow.Match(num_players, int(dealer)) for dealer in before.current_player
        ]
        for table in np.flatnonzero(~before.terminated[:24]):
            match = matches[table]
            if table not in hands:
                hands[table] = match.deal(games.tile_names(env, before._table.wall[table]))
            hand = hands[table]
            ours = {names[action] for action in np.flatnonzero(before.legal_action_mask[table])}
            assert (before.current_player[table], ours) == (hand.to_act, hand.legal())
            shared_planes = before.observation[table, :, : 3 + 4 * num_players]
            assert shared_planes.tolist() == hand.observation(hand.to_act)
            hand.play(names[actions[table]])
            if hand.over:
                match.finish(hands.pop(table))
                shortfalls += 0 in match.scores
            assert after._table.match.scores[table].tolist() == match.scores
            assert after.terminated[table] == match.over
    assert shortfalls or num_players == 6  # its short wall leaves most hands drawn
    assert set(after._table.match.result.hands) == {4 * num_players}
