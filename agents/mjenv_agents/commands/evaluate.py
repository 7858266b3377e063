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
from mjenv._devices.cores import usable_cores
from mjenv._util.outputs import OutputFolder
from mjenv._util.validation import require
from mjenv.cli.flags import AgentFlags
from mjenv.env.env import Env
from mjenv_agents.evaluation import duplicate, host_arena
from mjenv_agents.evaluation.arena import Arena
from mjenv_agents.evaluation.contest import Contest
from mjenv_agents.evaluation.hands import Playing
from mjenv_agents.evaluation.report import Comparison, paired, with_interval
from mjenv_agents.protocols.botzone_bot import env_for_botzone
from mjenv_agents.protocols.guests import guest, is_outside

_PATTERNS_SHOWN = 8
_USUAL_TABLES = 4
_DUPLICATE = ("", "")  # its one entry in a `Contest`
_UNITS = {"points": "points", "placement": "placement reward", "both": "reward"}


@dataclass(frozen=True)
class Eval(AgentFlags):
    """Measure an agent against an opponent, playing each deal from every seat.

    Example: mjenv eval sparrow_mahjong --agent greedy --opponent random --deals 2000
    """

    id: Positional[str]
    """The environment."""
    agent: str | None = None
    """random, greedy, careful, ppo (the shipped weights), ppo_v1, ppo_v2, a run's folder,
    py:MODULE:FACTORY, or an outside bot: "mjai:COMMAND" for one event a line, "mjai-batch:COMMAND"
    for arrays, "botzone:COMMAND" in mcr. {seat} is filled in."""
    opponent: str | None = None
    """Who takes all the other seats; by default greedy."""
    baseline: str | None = None
    """A second agent, which meets the same opponent on the same deals, for a paired interval."""
    round_robin: tuple[str, ...] = ()
    """Instead of those two: several agents, each measured against every other."""
    duplicate: bool = False
    """Play Botzone's duplicate format, with --deals walls in all 24 seatings: between four agents
    of --round-robin, or --agent and three of --opponent."""
    deals: int = 1000
    seconds: float | None = None
    """Stop after about so long, even if deals are left, and report those that were played."""
    seed: int = 0
    save: Path | None = None
    """A folder for the record of every game. Games are then played from the host, which is slow."""
    overwrite: bool = False
    """Replace the records that are already in that folder."""
    tables: int | None = None
    """How many games outside bots play at once, each with processes of its own. By default one for
    each core, up to 4."""
    timeout: float = 60.0
    """The seconds that an outside bot may take to answer."""
    json: bool = False
    """Print one JSON object."""

    def run(self) -> None:
        require(self.agent or self.round_robin, "give --agent, or --round-robin and several agents")
        is_clear = not (self.round_robin and (self.agent or self.opponent))
        require(is_clear, "--round-robin takes the place of --agent and --opponent")
        is_plain = not (self.round_robin or self.duplicate or self.save)
        is_plain &= not any(map(is_outside, (*self._names, self.baseline or "")))
        require(is_plain or not self.baseline, "--baseline goes with --agent and --opponent alone")
        require(self.baseline != self._names[0], "--baseline must differ from --agent")
        is_botzone = self.duplicate or any(name.startswith("botzone:") for name in self._names)
        options = self.rule_options()
        env = env_for_botzone(self.id, options) if is_botzone else mjenv.make(self.id, **options)
        show = self._show_standings if self.duplicate else self._show
        with ExitStack() as running:
            contest = running.enter_context(closing(self._contest(env, self._output(running))))
            try:
                contest.run(self.seconds, progress=True)
            except KeyboardInterrupt:
                print(f"mjenv: stopped after {contest.played:,} whole deals", file=sys.stderr)
                if contest.played >= 2:
                    show(env, contest)
                raise
        show(env, contest)

    @property
    def _names(self) -> tuple[str, ...]:
        return self.round_robin or (self.agent or "", self.opponent or "greedy")

    def _output(self, running: ExitStack) -> OutputFolder | None:
        if self.save is None:
            return None
        require(self.duplicate or self.agent, "--save takes --agent and --opponent, or --duplicate")
        output = OutputFolder(self.save, host_arena.SAVED_GAMES, overwrite=self.overwrite)
        return running.enter_context(output).open()

    def _contest(self, env: Env, output: OutputFolder | None) -> Contest:
        names, has_outsider = self._names, any(map(is_outside, self._names))
        if self.duplicate:
            return Contest({_DUPLICATE: self._play_duplicate(env, output)}, self.deals)
        if self.round_robin:
            require(
                not has_outsider, "an outside bot plays as --agent or --opponent, or in --duplicate"
            )
            agents = {name: mjenv_agents.load(name, env) for name in names}
            return Contest.between_all(env, agents, self.deals, self.seed)
        if self.save or has_outsider:
            games = [f"player{player}" for player in range(env.num_players)]
            playing = host_arena.play(env, *self._on_the_host(env, names, output, games))
            return Contest({(names[0], names[1]): playing}, self.deals)
        arena, opponent = Arena(env), mjenv_agents.load(names[1], env)
        pairs = {
            (name, names[1]): arena.play(
                mjenv_agents.load(name, env), opponent, self.deals, self.seed
            )
            for name in filter(None, (names[0], self.baseline))
        }
        return Contest(pairs, self.deals)

    def _entrants(self, env: Env) -> tuple[str, ...]:
        return self.round_robin or (self._names[0], *self._names[1:] * (env.num_players - 1))

    def _play_duplicate(self, env: Env, output: OutputFolder | None) -> Playing:
        is_sound = env.num_players == len(self._entrants(env)) == 4
        require(
            is_sound, "--duplicate takes a game of four, and four agents or one and its opponent"
        )
        require(env.options["episode"] == "hand", "--duplicate plays single hands")
        games = [f"seating{''.join(map(str, order))}" for order in duplicate.seatings(env)]
        return duplicate.play(env, *self._on_the_host(env, self._entrants(env), output, games))

    def _on_the_host(
        self, env: Env, names: tuple[str, ...], output: OutputFolder | None, games: list[str]
    ) -> tuple[Any, ...]:
        """Checks and gathers the sides, deals, seed, tables and files of games on the host."""
        require(0 < self.timeout <= 1e6, f"--timeout must be above 0, not {self.timeout}")
        usual = min(usable_cores(), _USUAL_TABLES) if any(map(is_outside, names)) else 1
        tables, most = usual if self.tables is None else self.tables, host_arena.MAX_TABLES
        require(0 < tables <= most, f"--tables must be between 1 and {most}, not {tables}")
        save = None if output is None else host_arena.Save(output, games)

        def side(name: str) -> host_arena.Entrant:
            agent = (
                guest(name, env, self.timeout) if is_outside(name) else mjenv_agents.load(name, env)
            )
            return host_arena.Entrant(env, name, agent)

        sides = {name: side(name) for name in dict.fromkeys(names)}
        return [sides[name] for name in names], self.deals, self.seed, tables, save

    def _header(self, env: Env) -> dict[str, Any]:
        return {"env": env.id, "version": env.version, "options": env.options, "seed": self.seed}

    def _show_standings(self, env: Env, contest: Contest) -> None:
        found = duplicate.standings(env, self._entrants(env), contest.hands()[_DUPLICATE])
        if self.json:
            rows = list(map(dataclasses.asdict, found))
            print(json.dumps(self._header(env) | {"deals": contest.played, "standings": rows}))
            return
        table = _table("ranking points", "a wall (95%)", "score")
        for each in found:
            a_wall = with_interval(each.mean, each.ci95, 2, sign="")
            table.add_row(Text(each.agent), f"{each.ranking_points:g}", a_wall, f"{each.score:+,}")
        print(f"{self.id}, {contest.played:,} walls in 24 seatings each:")
        Console().print(table)

    def _show(self, env: Env, contest: Contest) -> None:
        reports, episode = contest.reports(env), env.options["episode"]
        rows = [
            {"agent": agent, "opponent": opponent} | dataclasses.asdict(report)
            for (agent, opponent), report in reports.items()
        ]
        ratings = {} if self.agent else contest.round_robin(env).ratings
        if self.baseline:
            self._show_paired(env, paired(env, *contest.hands().values()), rows)
        elif self.json:
            rated = {name: rating._asdict() for name, rating in ratings.items()}
            results = rows[0] if self.agent else {"results": rows, "ratings": rated}
            print(json.dumps(self._header(env) | results))
        elif self.agent:
            print(_describe(self.id, episode, rows[0]))
        else:
            unit = f"{_UNITS[rows[0]['unit']]} a {episode}"
            print(f"{self.id}, {contest.played:,} deals: {unit} against each column (95%)")
            Console().print(_cross_table(ratings, reports))

    def _show_paired(self, env: Env, found: Comparison, rows: list[dict[str, Any]]) -> None:
        if self.json:
            more = {"difference": found.difference, "difference_ci95": found.ci95}
            print(json.dumps(self._header(env) | rows[0] | more | {"baseline": rows[1]}))
            return
        episode = env.options["episode"]
        print(*(_describe(self.id, episode, row) for row in rows), sep="\n")
        lead = f"{_points(found.difference, found.ci95)} {_UNITS[found.agent.unit]} a {episode}"
        print(f"{self.agent} less {self.baseline}, deal by deal: {lead} (95%)")


def _points(mean: float, ci95: float) -> str:
    return with_interval(mean, ci95, digits=0 if ci95 >= 10 else 3)


def _describe(env_id: str, episode: str, row: dict[str, Any]) -> str:
    has_uma = episode == "match" and row["unit"] != "both"
    lines = [
        f"{row['agent']} against {row['opponent']} in {env_id}, {row['deals']:,} deals:",
        f"  {_points(row['mean'], row['ci95'])} {_UNITS[row['unit']]} a {episode} (95%)",
        *[f"  {_points(row['points'], row['points_ci95'])} points"] * (row["unit"] != "points"),
        *[f"  {_points(row['reward'], row['reward_ci95'])} reward for points and place"] * has_uma,
        f"  place {with_interval(row['placement'], row['placement_ci95'], 3, sign='')}: "
        + ", ".join(f"{share:.1%}" for share in row["places"]),
        f"  {_rates(row)}; {row['draw_rate']:.1%} are drawn",
        f"  each opponent {_rates(row['opponents'])}",
    ]
    if row["hand_value"] is not None:
        commonest = list(row["patterns"].items())[:_PATTERNS_SHOWN]
        commonest += [("no pattern", row["chicken_rate"])] * bool(row["chicken_rate"])
        shares = ", ".join(f"{name} {share:.0%}" for name, share in commonest)
        lines.append(f"  its wins are worth {row['hand_value']:,.1f}: {shares}")
    return "\n".join(lines)


def _rates(rates: dict[str, Any]) -> str:
    text = "wins {win_rate:.1%} of hands, deals in {deal_in_rate:.1%}, calls in {call_rate:.1%}"
    text += ", declares riichi in {riichi_rate:.1%}" * (rates["riichi_rate"] is not None)
    return text.format(**rates)


def _table(*headings: str) -> Table:
    table = Table(box=None)
    for heading in ("", *headings):
        table.add_column(Text(heading), justify="right" if heading else "left", overflow="fold")
    return table


def _cross_table(ratings: dict[str, Any], reports: dict[tuple[str, str], Any]) -> Table:
    table = _table("rating", *ratings)
    for agent, rating in ratings.items():
        found = (rating, *(reports.get((agent, opponent)) for opponent in ratings))
        table.add_row(
            Text(agent), *(_points(each.mean, each.ci95) if each else "" for each in found)
        )
    return table
