"""`mjenv eval`."""

import dataclasses
import json
import sys
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text
from tyro.conf import Positional

import mjenv
import mjenv_agents
from mjenv._util.files import home_path
from mjenv._util.validation import require
from mjenv.cli.flags import AgentFlags
from mjenv.env.internals import rules_of

_PATTERNS_SHOWN = 8
_UNITS = {"points": "points", "placement": "placement reward", "both": "reward"}


@dataclass(frozen=True)
class Eval(AgentFlags):
    """Measure an agent against an opponent, playing each deal from every seat.

    Example: mjenv eval sparrow_mahjong --agent greedy --opponent random --deals 2000
    """

    id: Positional[str]
    """The environment."""
    agent: str | None = None
    """random, greedy, careful, ppo (the shipped weights), a run's folder, py:MODULE:FACTORY, or an
    outside bot: "mjai:COMMAND" for one event a line, "mjai-batch:COMMAND" for arrays. {seat} is
    filled in."""
    opponent: str | None = None
    """Who takes all the other seats; by default greedy."""
    round_robin: tuple[str, ...] = ()
    """Instead of those two: several agents, each measured against every other."""
    deals: int = 1000
    seed: int = 0
    save: Path | None = None
    """A folder for the record of every game. Games are then played one at a time."""
    overwrite: bool = False
    """Replace the records that are already in that folder."""
    timeout: float = 60.0
    """The seconds that an outside bot may take to answer."""
    json: bool = False
    """Print one JSON object."""

    def run(self) -> None:
        is_duel = self.agent is not None
        require(is_duel or self.round_robin, "give --agent, or --round-robin and several agents")
        is_clear = not (self.round_robin and (is_duel or self.opponent))
        require(is_clear, "--round-robin takes the place of --agent and --opponent")
        env = mjenv.make(self.id, **self.rule_options())
        pair = self.agent or "", self.opponent or "greedy"
        if is_duel:
            self._duel(env, pair)
            return
        require(not self.save, "--save takes --agent and --opponent, not --round-robin")
        agents = {name: mjenv_agents.load(name, env) for name in self.round_robin}
        self._show(env, mjenv_agents.round_robin(env, agents, self.deals, self.seed, progress=True))

    def _show(self, env: Any, reports: dict[tuple[str, str], Any]) -> None:
        is_duel = self.agent is not None
        rows = [
            {"agent": agent, "opponent": opponent} | dataclasses.asdict(report)
            for (agent, opponent), report in reports.items()
        ]
        episode = env.options["episode"]
        if self.json:
            results = rows[0] if is_duel else {"results": rows}
            game = {"env": env.id, "version": env.version, "options": env.options}
            print(json.dumps(game | {"seed": self.seed} | results))
        elif is_duel:
            print(_describe(self.id, episode, rows[0]))
        else:
            unit = f"{_UNITS[rows[0]['unit']]} a {episode}"
            print(f"{self.id}, {self.deals:,} deals: {unit} against each column (95%)")
            Console().print(_cross_table(list(dict.fromkeys(self.round_robin)), reports))

    def _duel(self, env: Any, pair: tuple[str, str]) -> None:
        # Importing these starts JAX's backend, which `train` must not do before joining its hosts.
        from mjenv.records.formats.mjai import require_mjai
        from mjenv_agents.evaluation import host_arena
        from mjenv_agents.evaluation.report import stacked, summarise
        from mjenv_agents.protocols.outside import OutsideBot, is_outside

        if not (self.save or any(map(is_outside, pair))):
            agent, opponent = (mjenv_agents.load(name, env) for name in pair)
            report = mjenv_agents.evaluate(
                env, agent, opponent, self.deals, self.seed, progress=True
            )
            return self._show(env, {pair: report})
        require(0 < self.timeout <= 1e6, f"--timeout must be above 0, not {self.timeout}")
        folder = self.save and home_path(self.save)
        paths = host_arena.files(folder, env, self.deals, self.overwrite) if folder else []
        with ExitStack() as running:

            def seat(name: str) -> Any:
                if not is_outside(name):
                    return mjenv_agents.load(name, env)
                require_mjai(rules_of(env))
                return running.enter_context(closing(OutsideBot(name, self.timeout)))

            players, played = [(name, seat(name)) for name in pair], list[Any]()
            try:
                played.extend(host_arena.play(env, players, self.deals, self.seed, paths))
            except KeyboardInterrupt:
                print(f"mjenv: stopped after {len(played):,} whole deals", file=sys.stderr)
                if len(played) >= 2:
                    self._show(env, {pair: summarise(env, stacked(played))})
                raise
        return self._show(env, {pair: summarise(env, stacked(played))})


def _points(mean: float, ci95: float) -> str:
    digits = 0 if ci95 >= 10 else 3
    return f"{mean:+,.{digits}f} +/- {ci95:,.{digits}f}"


def _describe(env_id: str, episode: str, row: dict[str, Any]) -> str:
    lines = [
        f"{row['agent']} against {row['opponent']} in {env_id}, {row['deals']:,} deals:",
        f"  {_points(row['mean'], row['ci95'])} {_UNITS[row['unit']]} a {episode} (95%)",
        *[f"  {_points(row['points'], row['points_ci95'])} points"] * (row["unit"] != "points"),
        "  place {placement:.3f} +/- {placement_ci95:.3f}".format(**row),
        "  wins {win_rate:.1%} of hands, deals in {deal_in_rate:.1%}, calls in {call_rate:.1%};"
        " {draw_rate:.1%} are drawn".format(**row),
    ]
    if row["hand_value"] is not None:
        commonest = list(row["patterns"].items())[:_PATTERNS_SHOWN]
        shares = ", ".join(f"{name} {share:.0%}" for name, share in commonest)
        lines.append(f"  its wins are worth {row['hand_value']:,.1f}: {shares or 'no patterns'}")
    return "\n".join(lines)


def _cross_table(names: list[str], reports: dict[tuple[str, str], Any]) -> Table:
    table = Table(box=None)
    for heading in ("", *names):
        table.add_column(Text(heading), justify="right" if heading else "left", overflow="fold")
    for agent in names:
        found = (reports.get((agent, opponent)) for opponent in names)
        table.add_row(
            Text(agent), *(_points(each.mean, each.ci95) if each else "" for each in found)
        )
    return table
