"""`mjenv bot`."""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from tyro.conf import Positional

import mjenv_agents
from mjenv._util.files import decode
from mjenv._util.validation import InputError, require
from mjenv.cli.flags import AgentFlags
from mjenv.env.internals import traits_of
from mjenv_agents.protocols.botzone_bot import BotzoneResponder, env_for_botzone
from mjenv_agents.protocols.mjai_bot import Responder
from mjenv_agents.protocols.mjai_voice import Dialect
from mjenv_agents.protocols.process import MAX_LINE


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

    def run(self) -> None:
        env, lines = env_for_botzone(self.id, self.rule_options()), _Lines()
        policy = mjenv_agents.load(self.agent, env)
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
