"""`mjenv bot`."""

import importlib.util
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from tyro.conf import Positional, arg

import mjenv_agents
from mjenv._util.files import decode
from mjenv._util.validation import InputError, require
from mjenv.cli.flags import AgentFlags
from mjenv.env.env import Env
from mjenv.env.internals import traits_of
from mjenv_agents.policy import Policy
from mjenv_agents.protocols.botzone_bot import BotzoneResponder, env_for_botzone
from mjenv_agents.protocols.mjai_bot import Responder
from mjenv_agents.protocols.mjai_voice import Dialect
from mjenv_agents.protocols.process import MAX_LINE

REFUSED = 1


@dataclass(frozen=True)
class Bot(AgentFlags):
    """Play riichi or sanma over mjai, or mcr as on Botzone, on standard input and output.

    In mjai, a line that is an array of events gets one reply, and a line that is one event gets a
    reply only if there is a decision. Botzone's input may be in its simple or its JSON form.

    Example: mjenv bot riichi --agent ppo --seat 0
    """

    id: Positional[str]
    """riichi, sanma or mcr."""
    agent: str = "greedy"
    """random, greedy, careful, ppo (the shipped weights), a run's folder or py:MODULE:FACTORY."""
    seat: int = 0
    """For mjai: from 0, the first dealer. An id in start_game overrides it."""
    keep_running: bool = False
    """For Botzone: ask to be kept running after each answer, and wait for the next request."""
    seed: int = 0
    dialect: Dialect | None = None
    """For sanma: the word for extracting a North. By default the one that the table speaks."""
    connect: Annotated[str | None, arg(metavar="URL")] = None
    """For riichi: play one game on RiichiLab instead, with the token in RIICHILAB_TOKEN."""

    def run(self) -> int:
        env = env_for_botzone(self.id, self.rule_options())
        policy = mjenv_agents.load(self.agent, env)
        if self.connect is not None:
            return 0 if self._play_on_ladder(env, policy, self.connect) else REFUSED
        self._converse(env, policy)
        return 0

    def _play_on_ladder(self, env: Env, policy: Policy, url: str) -> bool:
        require(env.num_players == 4, f"--connect is for riichi, not {env.id}")
        has_extra = all(map(importlib.util.find_spec, ("riichienv", "websockets")))
        hint = "pip install riichienv websockets"
        require(has_extra, f"--connect needs mjenv's extra `riichilab`: {hint}")
        from mjenv_agents.protocols.riichilab import Ladder

        ladder = Ladder(url, partial(print, file=sys.stderr))
        return ladder.play(Responder(env, policy, self.seat, self.seed))

    def _converse(self, env: Env, policy: Policy) -> None:
        lines = _Lines()
        if traits_of(env).speaks_botzone:
            replies = BotzoneResponder(env, policy, self.seed).converse(lines, self.keep_running)
        else:
            answers = map(Responder(env, policy, self.seat, self.seed, self.dialect).answer, lines)
            replies = (json.dumps(reply, separators=(",", ":")) for reply in answers if reply)
        try:
            for reply in replies:
                print(reply, flush=True)
        except InputError as error:
            cause = str(error).removeprefix("line 1: ")
            raise InputError(f"input line {lines.number}: {cause}") from None


class _Lines(Iterator[str]):
    """Standard input, counted."""

    number = 0

    def __next__(self) -> str:
        if not (line := sys.stdin.buffer.readline(MAX_LINE + 1)):
            raise StopIteration
        self.number += 1
        require(len(line) <= MAX_LINE, f"it is over the limit of {MAX_LINE >> 20} MiB")
        return decode(line)
