"""`study`: adapts agents to each setting, has them play, and compares."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import numpy as np

from mjenv._util.outputs import OutputFolder
from mjenv._util.validation import InputError, require
from mjenv.env.env import Env
from mjenv.registry import make
from mjenv_agents.evaluation.arena import Arena
from mjenv_agents.evaluation.contest import Contest
from mjenv_agents.evaluation.hands import Hands, select
from mjenv_agents.evaluation.report import require_legal_play
from mjenv_agents.policy import Policy
from mjenv_agents.studies import folder, statistics
from mjenv_agents.studies.config import Study, checked
from mjenv_agents.studies.findings import Finding, Tally, compare
from mjenv_agents.studies.statistics import Statistic
from mjenv_agents.training import loop
from mjenv_agents.training.hooks import Hooks
from mjenv_agents.training.resuming import inputs_of

_DEALS_SEED = 0  # The arena keeps its deals apart from those of training with any seed.


def study(
    config: Study,
    out: str | Path,
    *,
    own_statistics: Mapping[str, Statistic] | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = True,
) -> list[Finding]:
    """Measures what several settings of a game's options do to play.

    For each setting and seed an agent is trained by self-play, and then plays the same fresh deals.

    Args:
        config: What to compare.
        out: The folder for its runs, its table and its picture.
        own_statistics: Functions of `(env, hands)` by name. Each gives a number for every hand, or
            for every player in every hand, with NaN for those that do not count.
        resume: Go on from what is in the folder. A finished study then only counts again.
        overwrite: Replace a study that is already there.
        progress: Whether to show how it is going.

    Returns:
        A `Finding` for each statistic and setting.

    Example:
        >>> mjenv_agents.study(mjenv_agents.Study.from_file("uma.toml"), "uma")  # doctest: +SKIP
    """
    config = checked(config)
    envs = {name: make(config.env, **config._config(name, 0).options) for name in config.settings}
    first = next(iter(envs.values()))
    names = config.statistics or statistics.usual(first)
    measures = {name: statistics.by_name(first, name) for name in names} | dict(
        own_statistics or {}
    )
    try:
        json.dumps(asdict(config), allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"a study is stored as JSON: {error}") from None
    runs = [config._config(name, 0) for name in envs]
    inputs = [file for run in runs for file in inputs_of(run)]
    with OutputFolder(
        out, folder.STUDY, resume=resume, overwrite=overwrite, inputs=inputs
    ) as output:
        if output.open().has(summary := output.path / folder.SUMMARY):
            folder.require_same(summary, config)
        else:
            for run in runs:
                loop.check(run)
            output.begin_with(summary, folder.summary(config))
        tallies = {x: _tallies(config, x, envs[x], output, measures, progress) for x in envs}
        base = next(iter(tallies.values()))
        found = [
            compare(x, name, own[x], base[x]) for x in measures for name, own in tallies.items()
        ]
        folder.finish(output, config, found)
    return found


def _tallies(
    config: Study,
    name: str,
    env: Env,
    output: OutputFolder,
    measures: dict[str, Statistic],
    progress: bool,
) -> dict[str, Tally]:
    rows: dict[str, list[np.ndarray]] = {statistic: [] for statistic in measures}
    for seed in range(config.seeds):
        run = folder.run_folder(output.path, [*config.settings].index(name), seed)
        if not output.has(run / folder.HANDS):
            agent = loop.train_in(output, run, config._config(name, seed), Hooks(), progress)
            played = _self_play(env, agent, config.deals, progress)
            folder.save_hands(output, run / folder.HANDS, played)
        hands = folder.load_hands(run / folder.HANDS)
        for statistic, measure in measures.items():
            rows[statistic].append(_by_deal(statistic, measure(env, hands), hands, config.deals))
    return {statistic: Tally(*np.stack(each, 1)) for statistic, each in rows.items()}


def _self_play(env: Env, agent: Policy, deals: int, progress: bool) -> Hands:
    """Plays each deal once, since an agent would play it alike from every seat."""
    groups = max(-(-deals // env.num_players), 2)
    playing = Arena(env).play(agent, agent, groups, _DEALS_SEED, is_duplicate=False)
    contest = Contest({("", ""): playing}, groups)
    contest.run(None, progress)
    hands = contest.hands()["", ""]
    require_legal_play(hands)
    hands = hands._replace(deal=hands.deal * env.num_players + hands.agent)
    return select(hands, hands.deal < deals)


def _by_deal(name: str, numbers: np.ndarray, hands: Hands, deals: int) -> np.ndarray:
    """Gives the sum of a statistic's numbers in each deal, and how many there were."""
    values = np.asarray(numbers, np.float64)
    wanted = f"a number for each of {len(hands.deal)} hands, or each player in each"
    require(values.shape[:1] == hands.deal.shape, f"{name} must give {wanted}, not {values.shape}")
    require(not np.isinf(values).any(), f"{name} gave an infinite number")
    values = values.reshape(len(values), -1)
    totals = np.nansum(values, 1), (~np.isnan(values)).sum(1)
    return np.stack([np.bincount(hands.deal, each, deals) for each in totals])
