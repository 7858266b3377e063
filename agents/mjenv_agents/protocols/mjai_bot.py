"""`mjenv bot`."""

import json
import sys
from dataclasses import dataclass
from typing import Any

from tyro.conf import Positional

import mjenv
from mjenv._util.files import decode
from mjenv._util.json_text import json_values
from mjenv._util.validation import InputError, require
from mjenv.cli.flags import AgentFlags
from mjenv.env.env import Env
from mjenv.env.internals import for_one_hand
from mjenv.records import events
from mjenv.records.events import Event
from mjenv.records.live.mjai_client import MjaiClient
from mjenv_agents.loading import load
from mjenv_agents.player import Player
from mjenv_agents.policy import Policy, seed_key

MAX_LINE = 1 << 20

_NO_MOVE = {"type": "none"}


class Responder:
    """Answers lines of mjai for one seat."""

    def __init__(self, env: Env, policy: Policy, seat: int, seed: int) -> None:
        self.client = MjaiClient(env, seat)
        self._player, self._key = Player(for_one_hand(env), policy), seed_key(seed)
        # Servers time every reply, so compile before the first line is read.
        self._player.suggest(self.client.warm_up(), self._key)

    def answer(self, line: str) -> Event | None:
        heard = [value for _, value in json_values(line)]
        for event in heard:
            self.client.hear(event)
            if event["type"] == "start_game":
                self._player.start_episode()
            elif event["type"] == "start_kyoku":
                self._player.start_hand()
        if line.lstrip().startswith("["):
            return self._decide(heard[-1] if heard else {}) or _NO_MOVE
        return self._decide(heard[-1]) if heard and _can_prompt(heard[-1]) else None

    def _decide(self, last: Event) -> Event | None:
        state = self.client.decision
        if state is None or last.get("can_act") is False:
            return None
        action, self._key = self._player.choose(state, self._key)
        return self.client.move(action)


def _can_prompt(event: Any) -> bool:
    """Whether an event can ask for a decision. Others may follow one that has been answered."""
    return event["type"] in ("tsumo", "nukidora", "kan", *events.MOVES)


@dataclass(frozen=True)
class Bot(AgentFlags):
    """Play riichi or sanma over mjai, on standard input and output.

    A line that is an array of events gets one reply. A line that is one event gets a reply only
    if there is a decision.

    Example: mjenv bot riichi --agent ppo --seat 0
    """

    id: Positional[str]
    """riichi or sanma."""
    agent: str = "greedy"
    """random, greedy, careful, ppo (the shipped weights), a run's folder or py:MODULE:FACTORY."""
    seat: int = 0
    """From 0, the first dealer. An id in start_game overrides it."""
    seed: int = 0

    def run(self) -> None:
        env = mjenv.make(self.id, **self.rule_options())
        responder = Responder(env, load(self.agent, env), self.seat, self.seed)
        lines = iter(lambda: sys.stdin.buffer.readline(MAX_LINE + 1), b"")
        for number, line in enumerate(lines, 1):
            try:
                require(len(line) <= MAX_LINE, f"it is over the limit of {MAX_LINE >> 20} MiB")
                reply = responder.answer(decode(line))
            except InputError as error:
                cause = str(error).removeprefix("line 1: ")
                raise InputError(f"input line {number}: {cause}") from None
            if reply:
                print(json.dumps(reply, separators=(",", ":")), flush=True)
