"""`mjenv soak`: a seeded slice of it, and that each invariant can fail."""

import json
import random
from dataclasses import replace

import jax
import numpy as np
import pytest

import mjenv
from mjenv.core import wall
from mjenv_benchmarks.soak.invariants import holding
from mjenv_benchmarks.soak.runs import random_options
from tests.support.envs import HANDS, MATCHES, over
from tests.support.games import lane, on_host, whole_games

check = jax.jit(jax.vmap(holding))
SMALL = "--tables", 8, "--steps", 2000, "--json"


@over(
    {"sparrow_mahjong": HANDS["sparrow_mahjong"]} | MATCHES,
    thorough=MATCHES.keys() - {"suzume_jong-match"},
)
def test_the_invariants_hold_in_every_game(env):
    states = whole_games(env)[0]
    for step in range(len(states.terminated) - 1):
        found = on_host(check(lane(states, step), lane(states, step + 1)))
        assert [name for name, holds in found.items() if not np.all(holds)] == []


@pytest.mark.xdist_group("riichi-match")
@pytest.mark.thorough
def test_each_invariant_can_fail():
    states = whole_games(MATCHES["riichi-match"])[0]
    before, after = lane(states, 4), lane(states, 5)
    table = after._table
    faults = {
        "tiles_conserved": replace(after, _table=replace(table, wall=table.wall[:, ::-1])),
        "hand_sizes": replace(after, _table=replace(table, hands=table.hands * 0)),
        "points_conserved": replace(
            after,
            _table=replace(table, ledger=replace(table.ledger, deposits=table.ledger.deposits + 1)),
        ),
        "rewards_are_points": replace(after, rewards=after.rewards + 0.01),
        "legal_move": replace(after, legal_action_mask=after.legal_action_mask & False),
        "history_fits": replace(after, _table=replace(table, num_discards=table.num_discards + 1)),
        "episode_ends": replace(after, _step_count=after._step_count + 10**6),
    }
    assert faults.keys() == check(before, after).keys()
    for name, state in faults.items():
        assert not check(before, state)[name].any(), name


def test_the_command_under_random_rules(run):
    status, output, _ = run("soak", "suzume_jong", "--random-rules", 1, "--seed", 1, *SMALL)
    rows = json.loads(output)["results"]
    assert (status, [row["agent"] for row in rows]) == (0, ["random", "greedy"])
    assert all(row["options"] and row["wins"] and not row["broken"] for row in rows)


def test_index_checks_find_a_read_past_the_wall(run, monkeypatch):
    monkeypatch.setattr(wall, "tile_at", lambda table, place: table.wall[place + 9].astype("int32"))
    status, output, _ = run("soak", "sparrow_mahjong", "--check-indices", "--bot-share", 0, *SMALL)
    assert status == 1 and "out-of-bounds" in output


@pytest.mark.parametrize("env_id", ["riichi", "singapore", "zung_jung"])
def test_random_rules_vary_nearly_every_option(env_id):
    drawn = [random_options(env_id, random.Random(seed)) for seed in range(30)]
    fixed = mjenv.make(env_id).options.keys() - {name for options in drawn for name in options}
    assert fixed <= {"uma", "sliding_uma"}  # which vary with the preset
