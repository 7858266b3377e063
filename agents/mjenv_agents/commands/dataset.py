"""`mjenv dataset`."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from tyro.conf import Positional, UseAppendAction, arg

import mjenv
import mjenv_agents
from mjenv._util.files import home_path
from mjenv._util.validation import require
from mjenv.cli.flags import AgentFlags
from mjenv.datasets import building, folder
from mjenv.datasets.decisions import layout_of
from mjenv.env.env import Env
from mjenv.records.record import first_env
from mjenv.registry import make_quietly
from mjenv_agents import dataset_extras


@dataclass(frozen=True, kw_only=True)
class Build(AgentFlags):
    """Turn records, or an agent's own play, into a dataset of decisions.

    Example: mjenv dataset logs/ --out data/logs --min-rating 2100
    """

    paths: Positional[tuple[Path, ...]] = ()
    """Files, folders or archives of records."""
    out: Path
    """The folder to write."""
    game: str | None = None
    """The environment; by default that of the first record. Other games' records are skipped."""
    agent: str | None = None
    """Instead of records: an agent, as for `mjenv eval`, to play every seat."""
    games: int | None = None
    """How many episodes the agent plays."""
    seed: int = 0
    player: Annotated[tuple[str, ...], UseAppendAction, arg(metavar="NAME")] = ()
    """Keep only this player's decisions. It can be given several times."""
    min_rating: float | None = None
    """Keep only the decisions of players with at least this rating in the record."""
    tokens: bool = False
    """Also keep each decision's tokens."""
    hidden: bool = False
    """Also keep everyone's hands, and each opponent's shanten and waits."""
    features: str | None = None
    """Also keep this set of features, such as v3."""
    resume: bool = False
    """Go on from the games that are already in the folder."""
    overwrite: bool = False
    """Replace a dataset that is already there."""
    json: bool = False
    """Print one JSON object."""

    def run(self) -> None:
        require(bool(self.paths) != bool(self.agent), "give records or --agent, but not both")
        out, (env, plan) = (
            home_path(self.out),
            (self._of_play if self.agent else self._of_records)(),
        )
        plan = dataset_extras.added(plan, env, self.features, out if self.resume else None)
        header = plan.write(out, self.resume, self.overwrite, progress=True)
        if self.json:
            skipped = [about for about in folder.read_games(out, header) if "skipped" in about]
            counts = {name: header[name] for name in ("env", "games", "decisions")}
            print(json.dumps(counts | {"skipped": skipped}))
        else:
            print(f"Wrote {header['decisions']:,} decisions of {header['games']:,} games to {out}")
            if header["skipped"]:
                print(f"Left out {header['skipped']:,} games: {out / folder.GAMES} says why")
        require(header["games"], "every game was left out")

    def _of_play(self) -> tuple[Env, building.Plan]:
        require(self.game and self.games, "--agent needs --game and --games")
        require(not self.player and self.min_rating is None, "only records have names and ratings")
        env = mjenv.make(self.game or "", **self.rule_options())
        agent, layout = (
            mjenv_agents.load(self.agent or "", env),
            layout_of(env, self.tokens, self.hidden),
        )
        return env, building.of_play(env, layout, agent, self.games, self.seed, name=self.agent)

    def _of_records(self) -> tuple[Env, building.Plan]:
        require(self.games is None, "--games is for an agent's own play, not for records")
        out = home_path(self.out).resolve()
        is_inside = any(out.is_relative_to(home_path(path).resolve()) for path in self.paths)
        require(not is_inside, "--out cannot be inside a folder of records")
        options = self.rule_options()
        rules = {name: x for name, x in options.items() if name not in ("episode", "reward")}
        found = make_quietly(self.game, **rules) if self.game else first_env(self.paths, rules)
        placed = {"episode": "match"} if options.get("reward", "points") != "points" else {}
        env = make_quietly(found.id, **found.options | {"reward": "points"} | placed | options)
        layout = layout_of(env, self.tokens, self.hidden)
        convert = building.converter(env, layout, rules, self.player or None, self.min_rating)
        return env, building.of_records(convert, self.paths, workers=None)
