"""`mjenv soak`."""

import json
import math
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import islice
from typing import Any

from rich.progress import Progress
from tyro.conf import Positional

import mjenv
from mjenv._util.progress import progress_bar
from mjenv._util.validation import require
from mjenv.cli.flags import RuleFlags
from mjenv.env.env import Env
from mjenv.env.internals import rules_of
from mjenv.registry import make_quietly
from mjenv_agents.policy import seed_key
from mjenv_benchmarks.soak.runs import STEPS_PER_CALL, Counts, Soaker, random_options

BROKEN = 1


@dataclass
class Result:
    env: str
    options: dict[str, Any]  # departures from the defaults
    agent: str
    steps: int = 0
    episodes: int = 0
    hands: int = 0
    wins: int = 0
    broken: dict[str, int] = field(default_factory=dict)  # on how many steps, by invariant

    def add(self, counts: Counts) -> None:
        self.episodes += counts.episodes
        self.hands += counts.hands
        self.wins += counts.wins
        self.broken = dict(Counter(self.broken) + Counter(counts.broken))

    def __str__(self) -> str:
        options = "".join(f" {name}={value}" for name, value in self.options.items())
        faults = ", ".join(f"{name} on {count:,} steps" for name, count in self.broken.items())
        played = f"{self.steps:,} steps, {self.episodes:,} episodes, {self.hands:,} hands"
        verdict = f"BROKEN: {faults}" if faults else "all held"
        return f"{self.env}{options}, {self.agent}: {played}, {self.wins:,} won; {verdict}"


@dataclass(frozen=True)
class Soak(RuleFlags):
    """Play for a long time, checking the invariants after every step.

    The exit status is 1 if one was broken.

    Example: mjenv soak riichi --steps 100000000
    """

    ids: Positional[tuple[str, ...]] = ()
    """The environments; by default all."""
    steps: int = 1_000_000
    """For each set of rules, half in single hands and half in matches."""
    bot_share: float = 0.05
    """Of those steps, the share that greedy plays. The rest are random."""
    tables: int = 512
    """Played at once."""
    random_rules: int = 0
    """Play this many random combinations of each game's options, in place of its own."""
    check_indices: bool = False
    """Also check every array index, with checkify. This is far slower."""
    seed: int = 0
    json: bool = False
    """Print one JSON object."""

    def run(self) -> int:
        require(self.steps > 0 and self.tables > 0, "--steps and --tables must be above 0")
        require(0 <= self.bot_share <= 1, "--bot-share must be between 0 and 1")
        require(self.random_rules >= 0, "--random-rules must not be negative")
        ids = self.ids or mjenv.available_envs()
        rule_sets = [rule_set for env_id in ids for rule_set in self._sets(env_id)]
        results = []
        with progress_bar() as bar:
            for result in (x for rule_set in rule_sets for x in self._soak(*rule_set, bar)):
                results.append(result)
                if not self.json:
                    print(result, flush=True)
        if self.json:
            print(json.dumps({"seed": self.seed, "results": list(map(asdict, results))}))
        return BROKEN * any(result.broken for result in results)

    def _sets(self, env_id: str) -> list[tuple[Env, dict[str, Any], float]]:
        """Lists each set of rules, its departures from the defaults, and its steps."""
        given, rng = self.rule_options(), random.Random(f"{self.seed} {env_id}")
        if self.random_rules:
            drawn = [random_options(env_id, rng) | given for _ in range(self.random_rules)]
            return [(make_quietly(env_id, **options), options, self.steps) for options in drawn]
        sets = [given]
        if "episode" not in given and rules_of(mjenv.make(env_id, **given)).has_matches:
            sets.append(given | {"episode": "match"})
        return [(mjenv.make(env_id, **each), each, self.steps / len(sets)) for each in sets]

    def _soak(
        self, env: Env, options: dict[str, Any], steps: float, bar: Progress
    ) -> Iterator[Result]:
        soaker = Soaker(env, self.tables, self.check_indices)
        steps_a_call = self.tables * STEPS_PER_CALL
        for agent, share in (("random", 1 - self.bot_share), ("greedy", self.bot_share)):
            if calls := math.ceil(steps * share / steps_a_call):
                result = Result(env.id, options, agent, calls * steps_a_call)
                played = islice(soaker.play(seed_key(self.seed), agent == "greedy"), calls)
                for counts in bar.track(played, calls, description=f"{env.id}, {agent}"):
                    result.add(counts)
                yield result
