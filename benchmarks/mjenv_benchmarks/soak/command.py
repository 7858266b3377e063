"""`mjenv soak`."""

import json
import random
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from typing import Any

from rich.progress import Progress
from tyro.conf import Positional

import mjenv
from mjenv.console import RuleFlags, progress_bar
from mjenv.env import Env
from mjenv.options import require
from mjenv_agents.policy import seed_key
from mjenv_benchmarks.soak.runs import STEPS_PER_CALL, Soaker, random_options

BROKEN = 1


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
    bot_share: float = 0.25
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
        rule_sets = [
            each for name in self.ids or mjenv.available_envs() for each in self._sets(name)
        ]
        rows = []
        with progress_bar() as bar:
            for env, options, steps in rule_sets:
                for row in self._soak(env, steps, bar):
                    rows.append({"env": env.id, "options": options} | row)
                    if not self.json:
                        print(_describe(rows[-1]), flush=True)
        if self.json:
            print(json.dumps({"seed": self.seed, "results": rows}))
        return BROKEN * any(row["broken"] for row in rows)

    def _sets(self, env_id: str) -> list[tuple[Env, dict[str, Any], float]]:
        """Each set of rules, its departures from the defaults, and its steps."""
        given, rng = self.rule_options(), random.Random(f"{self.seed} {env_id}")
        if self.random_rules:
            drawn = [random_options(env_id, rng) | given for _ in range(self.random_rules)]
            return [(mjenv.make(env_id, **options), options, self.steps) for options in drawn]
        sets = [given]
        if "episode" not in given and mjenv.make(env_id, **given)._rules.has_matches:
            sets.append(given | {"episode": "match"})
        return [(mjenv.make(env_id, **each), each, self.steps / len(sets)) for each in sets]

    def _soak(self, env: Env, steps: float, bar: Progress) -> list[dict[str, Any]]:
        soaker, rows = Soaker(env, self.tables, self.check_indices), []
        steps_a_call = self.tables * STEPS_PER_CALL
        for agent, share in (("random", 1 - self.bot_share), ("greedy", self.bot_share)):
            calls, totals, broken = (
                -int(-steps * share // steps_a_call),
                Counter[str](),
                Counter[str](),
            )
            played = islice(soaker.play(seed_key(self.seed), agent == "greedy"), calls)
            for counts in bar.track(played, calls, description=f"{env.id}, {agent}"):
                totals.update(episodes=counts.episodes, hands=counts.hands, wins=counts.wins)
                broken += Counter(counts.broken)
            if calls:
                sums = {"steps": calls * steps_a_call, **totals, "broken": dict(broken)}
                rows.append({"agent": agent} | sums)
        return rows


def _describe(row: dict[str, Any]) -> str:
    options = "".join(f" {name}={value}" for name, value in row["options"].items())
    faults = ", ".join(f"{name} on {count:,} steps" for name, count in row["broken"].items())
    played = "{steps:,} steps, {episodes:,} episodes, {hands:,} hands, {wins:,} won".format(**row)
    verdict = f"BROKEN: {faults}" if faults else "all held"
    return f"{row['env']}{options}, {row['agent']}: {played}; {verdict}"
