"""`mjenv ask`."""

import json
import re
from dataclasses import dataclass
from typing import Annotated, Any

import jax
import numpy as np
from rich.console import Console
from rich.table import Table
from rich.text import Text
from tyro.conf import Positional, UseAppendAction, arg

import mjenv
import mjenv_agents
from mjenv._util.progress import progress_bar
from mjenv._util.validation import choose, require
from mjenv.cli.flags import AgentFlags, named_values, read_value
from mjenv.env.env import Env
from mjenv.env.internals import rules_of, table_of
from mjenv.positions import building
from mjenv_agents.advice import Advice, advise
from mjenv_agents.player import Player
from mjenv_agents.policy import seed_key

ByPlayer = Annotated[tuple[str, ...], UseAppendAction, arg(metavar="PLAYER=TILES")]


@dataclass(frozen=True)
class Ask(AgentFlags):
    """Show what an agent would do in a position, beside shanten and ukeire.

    You are player 0, and the others follow in turn order. Leave out what you do not know.

    Example: mjenv ask riichi "123m406p34789s11z 7z" --indicators 2s --turn 6
    """

    id: Positional[str]
    """The environment."""
    hand: Positional[str]
    """Your tiles, with the drawn one last. With one fewer, you may claim the latest discard."""
    agent: str = "ppo"
    """random, greedy, careful, ppo (the shipped weights), a run's folder or py:MODULE:FACTORY."""
    meld: ByPlayer = ()
    """A player's melds, such as 2="555z 123m (1111p)"."""
    river: ByPlayer = ()
    """A player's discards in order, such as 1="1z 9m 3p*". A * marks the riichi tile."""
    indicators: str = ""
    """The tiles that are turned up."""
    riichi: tuple[int, ...] = ()
    """The players in riichi."""
    scores: tuple[int, ...] = ()
    """Each player's points."""
    dealer: int = 0
    round: str = "E1"
    """The round's wind and the hand's number in it."""
    turn: int = 1
    """Which of your turns it is, if your river is not given."""
    situation: Annotated[tuple[str, ...], UseAppendAction, arg(metavar="NAME=VALUE")] = ()
    """What else the hand began with, such as honba=2."""
    seed: int = 0
    """Decides all that is not given."""
    json: bool = False
    """Print one JSON object."""

    def run(self) -> None:
        env = mjenv.make(self.id, **self.rule_options())
        with progress_bar() as bar:
            bar.add_task("compiling, which takes longest the first time", total=None)
            state = self._position(env)
            player = Player(env, mjenv_agents.load(self.agent, env), shown=env)
            found = advise(env, state, player.probabilities(state))
        if self.json:
            game = {"env": env.id, "version": env.version, "options": env.options}
            print(json.dumps(game | {"agent": self.agent, "moves": [x._asdict() for x in found]}))
            return
        print(state.to_text(player_id=state.current_player), end="\n\n")
        Console().print(self._table(found))

    def _position(self, env: Env) -> mjenv.State:
        known = rules_of(env).situation
        situation: dict[str, Any] = {
            choose(name, known, f"{env.id} situation"): read_value(text)
            for name, text in named_values(self.situation, "--situation")
        }
        key = seed_key(self.seed)
        state = building.laid_out(
            env,
            key,
            self.hand,
            _by_player(self.meld, "--meld"),
            _by_player(self.river, "--river"),
            self.indicators,
            self.scores or None,
            self.riichi,
            self.dealer,
            self._passes(env.num_players),
            self.turn,
            **situation,
        )
        # No agent sees the other hands. They are dealt only to check that they can be ready.
        has_declared = np.any(rules_of(env).known_tenpai(jax.device_get(table_of(state))))
        return building.dealt(env, state, key) if has_declared else state

    def _passes(self, seats: int) -> int:
        found = re.fullmatch(rf"([ESWN])[A-Z]*\s*([1-{seats}])", self.round.strip().upper())
        require(
            found, f"--round takes a wind and a number to {seats}, such as S3, not {self.round!r}"
        )
        assert found is not None
        return "ESWN".index(found[1]) * seats + int(found[2]) - 1

    def _table(self, found: list[Advice]) -> Table:
        table = Table("", box=None)
        for heading in (self.agent, "shanten", "ukeire"):
            table.add_column(Text(heading), justify="right")
        table.add_column("useful draws")
        for each in found:
            figures = ("" if x is None else str(x) for x in (each.shanten, each.ukeire))
            table.add_row(
                Text(each.name), f"{each.probability:.1%}", *figures, " ".join(each.useful)
            )
        return table


def _by_player(settings: tuple[str, ...], flag: str) -> dict[int, str]:
    texts: dict[int, str] = {}
    for setting in settings:
        player, equals, text = setting.partition("=")
        require(
            equals and player.strip().isdecimal(), f"{flag} takes PLAYER=TILES, not {setting!r}"
        )
        texts[int(player)] = f"{texts.get(int(player), '')} {text}"
    return texts
