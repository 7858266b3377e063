"""`mjenv train` and `mjenv eval`."""

import dataclasses
import json
import shlex
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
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
from mjenv.cli.flags import RuleFlags
from mjenv.env.internals import rules_of
from mjenv_agents.training.config import Config

_PATTERNS_SHOWN = 8


@dataclass(frozen=True)
class Train(RuleFlags):
    """Train an agent by PPO.

    Example: mjenv train sparrow_mahjong --out runs/first --steps 5000000
    """

    id_or_config: Positional[str]
    """An environment's id, or a TOML file of settings."""
    out: Path
    """The folder for metrics and checkpoints."""
    steps: int | None = None
    """Decisions to train on, over all tables."""
    seed: int | None = None
    resume: bool = False
    """Go on from the folder's checkpoint. Give the same settings as at the start."""
    overwrite: bool = False
    """Replace a run that is already in the folder."""
    tensorboard: bool = False
    """Also write the metrics for TensorBoard."""
    hosts: int = 1
    """How many hosts run this command together."""
    host_index: int | None = None
    """This host's number, from 0. JAX finds it by itself on a TPU pod and under Slurm."""
    coordinator: str | None = None
    """HOST:PORT of host 0, likewise."""

    def run(self) -> None:
        name = self.id_or_config
        is_file = name.lower().endswith(".toml") or Path(name).is_file()
        config = Config.from_file(name) if is_file else Config(env=name)
        config = replace(
            config,
            options=config.options | self.rule_options(),
            steps=config.steps if self.steps is None else self.steps,
            seed=config.seed if self.seed is None else self.seed,
            tensorboard=config.tensorboard or self.tensorboard,
        )
        is_first = self._join_hosts()
        mjenv_agents.train(config, self.out, resume=self.resume, overwrite=self.overwrite)
        if not is_first:
            return
        flags = [f"--option={name}={value}" for name, value in config.options.items()]
        # A bare name could be a bot's.
        folder = str(self.out) if len(self.out.parts) > 1 else f"./{self.out}"
        command = shlex.join(["mjenv", "eval", config.env, "--agent", folder, *flags])
        print(f"Saved in {self.out}. To measure it: {command}")

    def _join_hosts(self) -> bool:
        """Returns whether this is the first."""
        import jax

        require(self.hosts > 0, f"--hosts must be above 0, not {self.hosts}")
        require(0 <= (self.host_index or 0) < self.hosts, "--host-index must be below --hosts")
        require(self.hosts > 1 or not self.coordinator, "--coordinator needs --hosts above 1")
        if self.hosts > 1:
            address = self.coordinator
            host, _, port = (address or "").rpartition(":")
            require(not address or (host and port.isdecimal()), "--coordinator takes HOST:PORT")
            # JAX would listen on every interface, even for a coordinator on loopback.
            listens_on = address if host in ("localhost", "127.0.0.1", "[::1]") else None
            jax.distributed.initialize(
                address, self.hosts, self.host_index, coordinator_bind_address=listens_on
            )
        return jax.process_index() == 0


@dataclass(frozen=True)
class Eval(RuleFlags):
    """Measure an agent against an opponent, playing each deal from every seat.

    Example: mjenv eval sparrow_mahjong --agent greedy --opponent random --deals 2000
    """

    id: Positional[str]
    """The environment."""
    agent: str | None = None
    """random, greedy, careful, ppo (the shipped weights), a run's folder, or an outside bot:
    "mjai:COMMAND" for one event a line, "mjai-batch:COMMAND" for arrays. {seat} is filled in."""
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
            reports = {pair: self._duel(env, pair)}
        else:
            require(not self.save, "--save takes --agent and --opponent, not --round-robin")
            agents = {name: mjenv_agents.load(name, env) for name in self.round_robin}
            reports = mjenv_agents.round_robin(env, agents, self.deals, self.seed, progress=True)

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
            print(f"{self.id}, {self.deals:,} deals: points a {episode} against each column (95%)")
            Console().print(_cross_table(list(agents), reports))

    def _duel(self, env: Any, pair: tuple[str, str]) -> Any:
        # Importing these starts JAX's backend, which `train` must not do before joining its hosts.
        from mjenv.records.formats.mjai import require_mjai
        from mjenv_agents.evaluation import host_arena
        from mjenv_agents.evaluation.report import summarise
        from mjenv_agents.protocols.outside import OutsideBot, is_outside

        if not (self.save or any(map(is_outside, pair))):
            agent, opponent = (mjenv_agents.load(name, env) for name in pair)
            return mjenv_agents.evaluate(env, agent, opponent, self.deals, self.seed, progress=True)
        require(0 < self.timeout <= 1e6, f"--timeout must be above 0, not {self.timeout}")
        folder = self.save and home_path(self.save)
        paths = host_arena.files(folder, env, self.deals, self.overwrite) if folder else []
        with ExitStack() as running:

            def seat(name: str) -> Any:
                if not is_outside(name):
                    return mjenv_agents.load(name, env)
                require_mjai(rules_of(env))
                return running.enter_context(closing(OutsideBot(name, self.timeout)))

            players = [(name, seat(name)) for name in pair]
            return summarise(env, host_arena.play(env, players, self.deals, self.seed, paths))


def _points(mean: float, ci95: float) -> str:
    digits = 0 if ci95 >= 10 else 3
    return f"{mean:+,.{digits}f} +/- {ci95:,.{digits}f}"


def _describe(env_id: str, episode: str, row: dict[str, Any]) -> str:
    lines = [
        f"{row['agent']} against {row['opponent']} in {env_id}, {row['deals']:,} deals:",
        f"  {_points(row['mean'], row['ci95'])} points a {episode} (95%)",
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
