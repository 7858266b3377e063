"""`mjenv agree`."""

import json
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text
from tyro.conf import Positional

import mjenv
import mjenv_agents
from mjenv.cli.flags import AgentFlags
from mjenv.records.record import first_env
from mjenv_agents.evaluation.agreement import agree_under


@dataclass(frozen=True)
class Agree(AgentFlags):
    """Measure how often an agent decides as the players of recorded games did.

    Example: mjenv agree logs/ --agent ppo
    """

    paths: Positional[tuple[Path, ...]]
    """Files or folders of records."""
    agent: str
    """As for `mjenv eval`, but not an outside bot."""
    game: str | None = None
    """The environment; by default that of the first record. Other games' records are skipped."""
    seed: int = 0
    json: bool = False
    """Print one JSON object."""

    def run(self) -> None:
        options = self.rule_options()
        env = mjenv.make(self.game, **options) if self.game else first_env(self.paths, options)
        agent = mjenv_agents.load(self.agent, env)
        rules = {name: x for name, x in options.items() if name not in ("episode", "reward")}
        found = agree_under(rules, self.paths, env, agent, self.seed, progress=True)
        if self.json:
            kinds = {kind: each._asdict() for kind, each in found.items()}
            game = {"env": env.id, "version": env.version, "options": env.options}
            print(json.dumps(game | {"agent": self.agent, "seed": self.seed, "kinds": kinds}))
            return
        table = Table("", box=None)
        for heading in ("decisions", "agreed", "players did it", "the agent would"):
            table.add_column(heading, justify="right")
        for kind, (decisions, *shares) in found.items():
            shown = ("" if share is None else f"{share:.1%}" for share in shares)
            table.add_row(Text(kind), f"{decisions:,}", *shown)
        print(f"{self.agent} beside the recorded players of {env.id}:")
        Console().print(table)
