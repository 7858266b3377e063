"""`mjenv view`."""

import base64
import gzip
import json
from dataclasses import dataclass
from pathlib import Path

from tyro.conf import Positional

from mjenv._util.files import home_path, names_folder, require_new, write_atomically
from mjenv._util.validation import require
from mjenv.cli.flags import AgentFlags
from mjenv.env.internals import rules_of
from mjenv.records.formats import sources
from mjenv.records.record import naming, unchecked
from mjenv_agents.loading import load
from mjenv_agents.player import Player
from mjenv_agents.web import html, replay_data


@dataclass(frozen=True)
class View(AgentFlags):
    """Write a page on which to step through a game.

    Example: mjenv view game.jsonl --out game.html --agent ppo
    """

    record: Positional[Path]
    """A saved game, mjai, Tenhou XML, tenhou.net/6 JSON, Botzone's hands or a player's own log."""
    out: str
    """The HTML file to write, or a folder for it."""
    agent: str | None = None
    """Show what this agent would do at each decision, and mark where it disagrees."""
    game: int | None = None
    """Which game of a file that holds several, from 1."""
    overwrite: bool = False
    """Replace the file if it is already there."""

    def run(self) -> None:
        out = home_path(self.out)
        if names_folder(self.out):
            out /= f"{sources.SUFFIXES.sub('', self.record.name)}.html"
        require(out.resolve() != home_path(self.record).resolve(), "--out would replace the record")
        require_new(out, self.overwrite)
        game = self._game()
        record, agent = unchecked(game, self.rule_options()), None
        if self.agent is not None:
            agent = Player(record.env, load(self.agent, record.env))
        with naming(game):
            shown = replay_data.of(record, agent) | {"agent": self.agent}
        packed = gzip.compress(json.dumps(shown, separators=(",", ":")).encode(), mtime=0)
        title = f"{record.env.id}: {game.path.name}"
        page = html.page("view", title, rules_of(record.env), base64.b64encode(packed).decode())
        out.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(out, page.encode(errors="replace"))
        print(f"Wrote {out}: open it in a browser")

    def _game(self) -> sources.UnreadGame:
        games = list(sources.find_games(self.record))
        require(games, f"{self.record} holds no record")
        is_named = len(games) == 1 if self.game is None else 0 < self.game <= len(games)
        require(
            is_named, f"{self.record} holds {len(games):,} games: give --game 1 to {len(games)}"
        )
        return games[(self.game or 1) - 1]
