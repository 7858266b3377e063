"""The example entry for Botzone, against the env."""

import copy
import itertools
import json
import os
import re
import runpy
import shlex
import sys
from pathlib import Path

import jax
import numpy as np
import pytest

import mjenv
import mjenv_agents
from mjenv.records.live.botzone_client import answer_for, requests_for
from mjenv.records.live.game import LiveGame

FOLDER = Path(__file__).parents[2] / "examples" / "botzone"
ENTRY = runpy.run_path(str(FOLDER / "entry.py"))
BOTZONE = mjenv.make("mcr", preset="botzone")
pytestmark = pytest.mark.xdist_group("botzone")


def decisions(seed, choose):
    """Plays a hand, and yields the env's state beside the table that the entry has followed."""
    live = LiveGame(BOTZONE, BOTZONE.init(jax.random.key(seed)), list("abcd"))
    tables, heard, answers = {}, [0] * 4, [""] * 4
    while not live.is_over:
        seat = live.seat
        for request, _ in requests_for(live.events, seat)[heard[seat] :]:
            if request.startswith("0"):
                tables[seat] = ENTRY["Table"](*map(int, request.split()[1:]))
            tables[seat].hear(request, answers[seat])
            heard[seat] += 1
        table, last = tables[seat], live.events[-1]
        if last["type"] in ("chi", "pon"):  # No request tells of it before the discard is made.
            table = supposing(table, answers[seat])
        yield live.state, table
        action = choose(live.state)
        answers[seat] = answer_for(live.move(action))
        live.act(action)


def supposing(table, claim):
    move, *middle = claim.split()
    table, codes = copy.deepcopy(table), ENTRY["CODES"]
    table.claim(0, move, codes.index(middle[0]) if middle else table.offer)
    return table


def test_its_planes_and_masks_are_the_envs():
    greedy, rng = jax.jit(mjenv_agents.load("greedy", BOTZONE)), np.random.default_rng(0)
    offered = []
    is_alike = np.array([bool(re.search("kong|pung", name)) for name in BOTZONE.action_names])

    def choose(state):
        """Plays as `greedy`, but makes every pung and kong, and now and then any move."""
        mask = np.asarray(state.legal_action_mask)
        if (mask & is_alike).any():
            return int(np.flatnonzero(mask & is_alike)[-1])
        if rng.random() < 0.1:
            return int(rng.choice(np.flatnonzero(mask)))
        return int(greedy(state.observation, mask, jax.random.key(0)))

    hands = (decisions(seed, choose) for seed in itertools.count())
    for state, table in itertools.islice(itertools.chain.from_iterable(hands), 10_000):
        np.testing.assert_array_equal(table.planes(), state.observation)
        np.testing.assert_array_equal(table.mask(), state.legal_action_mask)
        offered.append(table.mask())
    ever = np.any(offered, 0)
    assert ever[-7:].all() and ever[34:68].sum() > 3  # every claim, and kongs of several kinds


def test_it_wins_on_a_robbed_kong_that_alone_brings_it_to_the_minimum():
    table = ENTRY["Table"](1, 0)
    requests = ["1 0 0 0 0 W1 W2 W3 B5 B6 B7 T2 T3 T4 T7 T8 F4 F4", "3 0 DRAW", "3 0 PLAY T9"]
    for request in requests:
        table.hear(request, "PASS")
    assert not table.mask()[-1]  # A concealed hand is worth only 2.
    for request in ["3 2 PENG J1", "3 3 DRAW", "3 3 PLAY J2", "3 0 DRAW", "3 0 PLAY J3"]:
        table.hear(request, "PASS")
    for request in ["2 F1", "3 1 PLAY F1", "3 2 DRAW", "3 2 BUGANG T9"]:
        table.hear(request, "PASS")
    assert [BOTZONE.action_names[x] for x in np.flatnonzero(table.mask())] == ["pass", "win"]
    assert table.planes()[5, BOTZONE.plane_names.index("turn")]


@pytest.mark.thorough
def test_a_distilled_entry_plays_as_its_network_does(tmp_path, run, capsys):
    """It runs under Botzone's own Python where MJENV_BOTZONE_PYTHON names one."""
    distil, upload = runpy.run_path(str(FOLDER / "distil.py")), tmp_path / "upload.py"
    weights = distil["main"]("greedy", upload, steps=60_000, deals=0)
    assert f"wrote {upload}" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="a new file"):
        distil["main"]("greedy", upload)

    command = shlex.join([os.environ.get("MJENV_BOTZONE_PYTHON", sys.executable), str(upload)])
    flags = "--deals", 3, "--opponent", "greedy", "--save", tmp_path / "games", "--json"
    status, output, errors = run("eval", "mcr", "--agent", f"botzone:{command}", *flags)
    assert status == 0, errors
    assert json.loads(output)["call_rate"] > 0

    student, agreed = jax.jit(distil["student"]), []
    for record in mjenv.Record.load_all(tmp_path / "games"):
        own = record.events[0]["mjenv"]["players"][record.names.index("botzone bot")]
        for state, action in [*record.replay()][:-1]:
            if state.current_player == own:
                seen = state.observation, state.legal_action_mask
                agreed.append(student(weights, *seen, None) == action)
    assert len(agreed) > 100 and np.mean(agreed) > 0.98  # NumPy may round a tie the other way.
