"""One of our agents at a table that speaks mjai."""

from typing import Any

from mjenv._util.json_text import json_values
from mjenv.env.env import Env
from mjenv.records import events
from mjenv.records.events import Event
from mjenv.records.live.mjai_client import MjaiClient
from mjenv_agents.player import Player
from mjenv_agents.policy import Policy, seed_key
from mjenv_agents.protocols.mjai_voice import Dialect, Voice

_NO_MOVE = {"type": "none"}


class Responder:
    """Answers lines of mjai for one seat."""

    def __init__(
        self, env: Env, policy: Policy, seat: int, seed: int, dialect: Dialect | None = None
    ) -> None:
        self.client, self._voice = MjaiClient(env, seat), Voice(env.num_players, dialect)
        self._player, self._key = Player(env, policy), seed_key(seed)
        # Servers time every reply, so compile before the first line is read.
        self._player.suggest(self.client.warm_up(), self._key)

    def answer(self, line: str) -> Event | None:
        heard = [value for _, value in json_values(line)]
        for event in heard:
            self.hear(event)
        if line.lstrip().startswith("["):
            return (
                self._answer_to(heard[-1]) if any(map(_can_prompt, heard)) else None
            ) or _NO_MOVE
        return self._answer_to(heard[-1]) if heard and _can_prompt(heard[-1]) else None

    def hear(self, event: Any) -> None:
        self.client.hear(event)
        self._voice.listen(event)
        if event["type"] == "start_game":
            self._player.start_episode()
        elif event["type"] == "start_kyoku":
            self._player.start_hand()

    def _answer_to(self, last: Event) -> Event | None:
        return None if last.get("can_act") is False else self.decide()

    def decide(self) -> Event | None:
        """Makes the seat's move, if it has one to make."""
        if (state := self.client.decision) is None:
            return None
        action, self._key = self._player.choose(state, self._key)
        return self._voice.say(self.client.move(action))


def _can_prompt(event: Any) -> bool:
    """Whether an event can ask for a decision. Others may follow one that has been answered."""
    return event["type"].strip().lower() in ("tsumo", "nukidora", "kan", *events.MOVES)
