"""`agree`: an agent beside the players of recorded games."""

import json

import numpy as np
import pytest

import mjenv
from mjenv_agents import agree, load
from tests.support import games
from tests.support.envs import HANDS

RIICHI = HANDS["riichi"]
pytestmark = pytest.mark.xdist_group("riichi")


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """A folder of greedy's games, and the masks and actions of their decisions."""
    folder, moves = tmp_path_factory.mktemp("games"), list(games.playout(RIICHI, 0, bot_share=1))
    for table in range(16):
        actions = [each[table] for _, each, _ in moves]
        first = games.lane(moves[0][0], table)
        mjenv.Record.from_play(RIICHI, first, actions).save(folder / f"{table}.jsonl")
    live = [(s.legal_action_mask[:16], a[:16], ~s.terminated[:16]) for s, a, _ in moves]
    return folder, *(np.concatenate([x[part][x[2]] for x in live]) for part in (0, 1))


def test_an_agent_agrees_wholly_with_its_own_games(recorded):
    folder, masks, actions = recorded
    found = agree(folder, RIICHI, load("greedy", RIICHI))
    assert {each.agreed for each in found.values()} == {1}
    riichi, pungs = (
        RIICHI.action_names.index("riichi"),
        np.char.startswith(RIICHI.action_names, "pung"),
    )
    assert found["riichi"] == (masks[:, riichi].sum(), 1, 1, 1)
    could = masks[:, pungs].any(-1)
    assert found["pung"] == (could.sum(), 1, *[pungs[actions[could]].mean()] * 2)
    assert 0.95 * (masks.sum(-1) > 1).sum() < found["all"].decisions <= (masks.sum(-1) > 1).sum()


def test_the_command_reports_each_kind_of_decision(recorded, run, refusal, tmp_path):
    status, output, _ = run("agree", recorded[0], "--agent", "random", "--json")
    kinds = json.loads(output)["kinds"]
    assert status == 0 and 0.05 < kinds["discard"]["agreed"] < 0.2  # About one in eleven.
    assert kinds["riichi"]["agent_rate"] < 0.3 and kinds["riichi"]["recorded_rate"] == 1
    assert f"{kinds['discard']['agreed']:.1%}" in run("agree", recorded[0], "--agent", "random")[1]
    (tmp_path / "notes.json").write_text("no game")
    assert "notes.json" in refusal("agree", tmp_path, "--agent", "random")
    with pytest.warns(UserWarning, match="skipped"):
        assert "no usable game" in refusal(
            "agree", recorded[0], "--agent", "random", "--game", "sanma"
        )
