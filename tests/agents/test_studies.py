"""Rule studies: their statistics, their intervals, and a whole small one."""

import gc
import json
from dataclasses import replace

import numpy as np
import pytest
from jax.extend.backend import get_backend

import mjenv
import mjenv_agents
from mjenv_agents.studies import statistics
from mjenv_agents.studies.findings import Tally, compare
from mjenv_agents.training import loop

SMALL = """
env = "sparrow_mahjong"
seeds = 2
deals = 300
statistics = ["win_rate", "draw_rate", "made/tanyao:dealer"]
training = { steps = 1, tables = 8, rollout_steps = 8, minibatches = 1, hidden_sizes = [8, 8] }
settings = { two = { num_players = 2 }, "six, $_$" = { num_players = 6 } }
"""


@pytest.mark.parametrize(("between_seeds", "between_deals"), [(0, 0), (0.1, 0), (0, 3), (0.1, 2)])
def test_an_interval_covers_the_truth_whatever_varies(between_seeds, between_deals):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(600):
        counts = rng.integers(1, 4, (2, 3, 200)).astype(float)
        values = rng.normal(0, between_seeds, (2, 3, 1)) + rng.normal(0, 1, counts.shape)
        values += rng.normal(0, between_deals, (2, 1, 200)) + np.array([1, 0])[:, None, None]
        found = compare("", "", *map(Tally, values * counts, counts))
        covered += abs(found.difference - 1) <= found.ci95
    assert 0.93 < covered / 600 < 0.99


def test_seeds_that_agree_by_chance_leave_the_doubt_of_the_deals():
    """Each of two seeds draws one hand in sixty, and neither does under the base setting."""
    ones, none = np.ones((2, 60)), np.zeros((2, 60))
    found = compare("", "", Tally(np.eye(2, 60), ones), Tally(none, ones))
    assert found.difference == pytest.approx(1 / 60) and found.ci95 > found.difference
    assert compare("", "", Tally(none, ones), Tally(none.copy(), ones)).ci95 == 3 / 120


def test_statistics_of_two_made_up_matches():
    env, rows = mjenv.make("zung_jung", episode="match", rounds=1), np.arange(8)
    before = np.array([[0] * 4, [9, 3, -3, -9], [9, 3, -3, -9], [9, 3, -3, -9]] * 2)
    after = np.array([*[[0] * 4] * 3, [-3, 3, -9, 9], *[[0] * 4] * 3, [9, 3, -3, -9]])
    winners = np.eye(4, dtype=bool)[[0, 0, 1, 3, 0, 2, 2, 0]]
    patterns = (winners & (rows[:, None] > 1))[..., None]
    outcome = mjenv.Outcome(rows % 4 + 1, None, winners, *[None] * 5, patterns)
    hands = mjenv_agents.Hands(*[None] * len(mjenv_agents.Hands._fields))._replace(
        deal=rows // 4, dealer_rotations=rows % 4, is_last=rows % 4 == 3, outcome=outcome
    )
    expected = {
        "comeback_rate": 0.5,
        "lead_lost_rate": 0.5,
        "match_length": 4,
        "chicken_rate": 0.25,
    }
    expected |= {"chicken_rate:first": 0.5, "win_rate:fourth:last_hand": 0.5}
    for name, value in expected.items():
        found = statistics.by_name(env, name)(
            env, hands._replace(scores=before, scores_after=after)
        )
        assert np.nanmean(found) == value, name


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("seeds = 2", "seeds = 1", "at least 2"),
        ('"draw_rate"', '"draw_rat"', "did you mean 'draw_rate'"),
        (":dealer", ":dealr", "did you mean 'dealer'"),
        ("num_players = 6", "num_player = 6", "did you mean 'num_players'"),
        ("steps = 1,", "teacher = 'py:os:getcwd',", "imports nothing"),
        ("steps = 1,", "seed = 1,", "the study sets it"),
    ],
)
def test_a_bad_study_is_refused_before_any_run(refusal, tmp_path, old, new, cause):
    (tmp_path / "a.toml").write_text(SMALL.replace(old, new))
    assert cause in refusal("study", tmp_path / "a.toml", "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.thorough
def test_a_study_resumes_and_takes_statistics_of_your_own(run, refusal, tmp_path, monkeypatch):
    (file := tmp_path / "a.toml").write_text(SMALL)
    command, trained = ("study", file, "--out", tmp_path / "out", "--json"), []
    programs = []

    def train(output, path, config, *arguments, train=loop.train_in):
        gc.collect()
        programs.append(len(get_backend().live_executables()))
        trained.append((config.options["num_players"], config.seed))
        if len(trained) == 3:
            raise KeyboardInterrupt
        return train(output, path, config, *arguments)

    monkeypatch.setattr(loop, "train_in", train)
    assert run(*command)[0] == 130 and "already holds a study" in refusal(*command)
    found = json.loads(run(*command, "--resume")[1])["findings"]
    assert trained == [(2, 0), (2, 1), (6, 0), (6, 0), (6, 1)]
    assert programs[2] <= programs[1]  # Programs that piled up would end a long study.
    # Each of six players gets two or three draws, and each of two gets sixteen.
    assert max(found[1]["by_seed"]) < min(found[0]["by_seed"]) and found[0]["ci95"] is None
    assert len((tmp_path / "out/study.csv").read_text().splitlines()) == 1 + len(found) == 7
    assert (tmp_path / "out/study.png").read_bytes().startswith(b"\x89PNG")

    config = mjenv_agents.Study.from_file(file)
    own = {"seats": lambda env, hands: np.full(len(hands.deal), hands.scores.shape[1])}
    seats = mjenv_agents.study(config, tmp_path / "out", own_statistics=own, resume=True)[-1]
    assert (seats.mean, seats.difference, len(trained)) == (6, 4, 5)
    with pytest.raises(ValueError, match="begun with deals = 300"):
        mjenv_agents.study(replace(config, deals=400), tmp_path / "out", resume=True)
