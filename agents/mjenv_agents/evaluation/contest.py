"""Measuring agents against each other."""

import itertools
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass

from mjenv._util.progress import progress_bar
from mjenv._util.validation import require
from mjenv.env.env import Env
from mjenv_agents.evaluation.arena import Arena
from mjenv_agents.evaluation.hands import Hands, Playing, joined, select
from mjenv_agents.evaluation.report import Comparison, Rating, Report, paired, rate, summarise
from mjenv_agents.policy import Policy

Names = tuple[str, str]  # of an agent and its opponent


@dataclass(frozen=True)
class RoundRobin:
    """How several agents did against each other.

    Attributes:
        reports: A `Report` for each pair of names, as (agent, opponent).
        ratings: Each name's `Rating`, the best first.
    """

    reports: dict[Names, Report]
    ratings: dict[str, Rating]


def evaluate(
    env: Env,
    agent: Policy,
    opponent: Policy,
    deals: int,
    seed: int = 0,
    *,
    seconds: float | None = None,
    progress: bool = False,
) -> Report:
    """Measures an agent on duplicate deals: each is played once with it in every seat.

    Args:
        env: The game.
        agent: A policy, as from `load`, or a `NumpyAgent`.
        opponent: The policy in all the other seats.
        deals: How many different deals to play, at least 2.
        seed: Decides the deals and the agents' random choices.
        seconds: Stop after about so long, compiling included, and report the deals so far.
        progress: Whether to show a progress bar.

    Returns:
        A `Report` of how the agent did.

    Example:
        >>> env = mjenv.make("sparrow_mahjong")
        >>> greedy, random = (mjenv_agents.load(name, env) for name in ("greedy", "random"))
        >>> report = mjenv_agents.evaluate(env, greedy, random, deals=200)
        >>> report.mean - report.ci95 > 0
        True
    """
    hands = play_hands(env, agent, opponent, deals, seed, seconds=seconds, progress=progress)
    return summarise(env, hands)


def play_hands(
    env: Env,
    agent: Policy,
    opponent: Policy,
    deals: int,
    seed: int = 0,
    *,
    seconds: float | None = None,
    progress: bool = False,
) -> Hands:
    """Plays the games of `evaluate`, and gives every hand's outcome, for statistics of your own.

    Args:
        env: The game.
        agent: A policy, as from `load`, or a `NumpyAgent`.
        opponent: The policy in all the other seats.
        deals: How many different deals to play, at least 2.
        seed: Decides the deals and the agents' random choices.
        seconds: Stop after about so long, compiling included, and give the deals so far.
        progress: Whether to show a progress bar.

    Returns:
        `Hands`, a named tuple of NumPy arrays with a row for each hand.

    Example:
        >>> env = mjenv.make("sparrow_mahjong")
        >>> random = mjenv_agents.load("random", env)
        >>> mjenv_agents.play_hands(env, random, random, deals=200).outcome.payments.shape
        (600, 3)
    """
    contest = Contest({("", ""): Arena(env).play(agent, opponent, deals, seed)}, deals)
    contest.run(seconds, progress)
    return contest.hands()["", ""]


def compare(
    env: Env,
    agent: Policy,
    baseline: Policy,
    opponent: Policy,
    deals: int,
    seed: int = 0,
    *,
    seconds: float | None = None,
    progress: bool = False,
) -> Comparison:
    """Measures two agents against a third on the same deals, so that their luck cancels.

    Args:
        env: The game.
        agent: A policy, as from `load`, or a `NumpyAgent`.
        baseline: The policy to compare it with.
        opponent: The policy in all the other seats.
        deals: How many different deals each plays, at least 2.
        seed: Decides the deals and the agents' random choices.
        seconds: Stop after about so long, and report the deals that both have played.
        progress: Whether to show a progress bar.

    Returns:
        A `Comparison`.

    Example:
        >>> env = mjenv.make("sparrow_mahjong")
        >>> greedy, random = (mjenv_agents.load(name, env) for name in ("greedy", "random"))
        >>> found = mjenv_agents.compare(env, greedy, random, random, deals=200)
        >>> found.difference - found.ci95 > 0
        True
    """
    arena, agents = Arena(env), {"agent": agent, "baseline": baseline}
    playing = {(name, ""): arena.play(x, opponent, deals, seed) for name, x in agents.items()}
    contest = Contest(playing, deals)
    contest.run(seconds, progress)
    return paired(env, *contest.hands().values())


def round_robin(
    env: Env,
    agents: Mapping[str, Policy],
    deals: int,
    seed: int = 0,
    *,
    seconds: float | None = None,
    progress: bool = False,
) -> RoundRobin:
    """Measures every agent against every other on the same deals, and rates them.

    Args:
        env: The game.
        agents: Two or more policies, by name.
        deals: How many different deals each pair plays, at least 2.
        seed: Decides the deals and the agents' random choices.
        seconds: Stop after about so long, and report the deals that every pair has played.
        progress: Whether to show a progress bar.

    Returns:
        A `RoundRobin`.

    Example:
        >>> env = mjenv.make("sparrow_mahjong")
        >>> agents = {name: mjenv_agents.load(name, env) for name in ("random", "greedy")}
        >>> found = mjenv_agents.round_robin(env, agents, deals=200)
        >>> list(found.reports), list(found.ratings)
        ([('random', 'greedy'), ('greedy', 'random')], ['greedy', 'random'])
    """
    contest = Contest.between_all(env, agents, deals, seed)
    contest.run(seconds, progress)
    return contest.round_robin(env)


class Contest:
    """Keeps several pairs level as they play the same deals, so that it can stop at any time."""

    def __init__(self, playing: Mapping[Names, Playing], deals: int) -> None:
        self._playing, self._deals = playing, deals
        self._found: dict[Names, list[Hands]] = {pair: [] for pair in playing}

    @staticmethod
    def between_all(env: Env, agents: Mapping[str, Policy], deals: int, seed: int) -> "Contest":
        require(len(agents) >= 2, "a round robin needs at least two different agents")
        arena, pairs = Arena(env), itertools.permutations(agents, 2)
        return Contest(
            {(a, b): arena.play(agents[a], agents[b], deals, seed) for a, b in pairs}, deals
        )

    @property
    def played(self) -> int:
        """How many deals every pair has finished."""
        return min(map(self._played_by, self._found))

    def run(self, seconds: float | None, progress: bool) -> None:
        """Plays to the end, or until the time is up and there are enough deals for an interval."""
        require(seconds is None or seconds > 0, f"seconds must be above 0, not {seconds}")
        started, budget = time.monotonic(), seconds or math.inf
        with progress_bar(progress) as bar:
            task = bar.add_task("compiling", total=1)
            while self.played < self._deals:
                spent = (time.monotonic() - started) / budget
                if spent >= 1 and self.played >= 2:
                    return
                pair = min(self._found, key=self._played_by)
                if len((hands := next(self._playing[pair])).deal):
                    self._found[pair].append(hands)
                done = max(spent, self.played / self._deals)
                bar.update(task, completed=done, description=f"{self.played:,} deals")

    def hands(self) -> dict[Names, Hands]:
        found = {pair: joined(parts) for pair, parts in self._found.items()}
        return {pair: select(each, each.deal < self.played) for pair, each in found.items()}

    def reports(self, env: Env) -> dict[Names, Report]:
        return {pair: summarise(env, each) for pair, each in self.hands().items()}

    def round_robin(self, env: Env) -> RoundRobin:
        return RoundRobin(self.reports(env), rate(env, self.hands()))

    def close(self) -> None:
        """Ends the games that are under way, and stops any outside bots."""
        for each in self._playing.values():
            each.close()

    def _played_by(self, pair: Names) -> int:
        return int(self._found[pair][-1].deal[-1]) + 1 if self._found[pair] else 0
