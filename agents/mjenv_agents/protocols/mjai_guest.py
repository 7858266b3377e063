"""An outside bot that speaks mjai."""

import contextlib
import json
from typing import Any

from mjenv.env.internals import rules_of
from mjenv.records import events
from mjenv.records.events import Event, Fields
from mjenv.records.formats.mjai import Dialects
from mjenv.records.live.game import LiveGame
from mjenv_agents.protocols.mjai_voice import Dialect, Voice
from mjenv_agents.protocols.outside import OutsideBot, refusal

# The last two are the first two for three-player bots that say `nukidora`, in arrays for four.
PROTOCOLS = ("mjai", "mjai-batch", "mjai-nukidora", "mjai-batch-nukidora")


class MjaiGuest(OutsideBot):
    """Its processes stay running from game to game."""

    def __init__(self, agent: str, timeout: float) -> None:
        super().__init__(agent, timeout)
        self._told: dict[int, int] = {}  # by seat: how many of the game's events
        self._voice: Voice | None = None

    def _decide(self, live: LiveGame) -> int:
        reply = self._tell(live, live.seat, has_decision=True)[0]
        action = _action(live, reply)
        if live.move(action)["type"] == "kita":
            self._voice_at(live).listen(json.loads(reply))
        return action

    def _voice_at(self, live: LiveGame) -> Voice:
        dialect: Dialect | None = "nukidora" if self.protocol.endswith("nukidora") else None
        self._voice = self._voice or Voice(live.env.num_players, dialect)
        return self._voice

    def _finish_hand(self, live: LiveGame, seat: int) -> None:
        self._tell(live, seat, has_decision=False)
        if live.is_over:
            del self._told[seat]

    def _tell(self, live: LiveGame, seat: int, has_decision: bool) -> list[str]:
        process, start = self._process(seat), self._told.get(seat, 0)
        say = self._voice_at(live).say
        news = [say(events.as_seen_by(event, seat)) for event in live.events[start:]]
        self._told[seat] = len(live.events)

        def exchange(values: list[Any], wants_reply: bool) -> list[str]:
            return process.exchange([*map(json.dumps, values)], bool if wants_reply else None)

        if "batch" not in self.protocol:
            quiet = [event | {"can_act": False} for event in news[: len(news) - has_decision]]
            return exchange(quiet + news[len(quiet) :], has_decision)
        if start == 0:  # Such bots expect the start of a game by itself.
            exchange([[news.pop(0)]], wants_reply=True)
        return exchange([news], wants_reply=True)


def _action(live: LiveGame, line: str) -> int:
    flow = rules_of(live.env).flow

    def gist(event: Event) -> tuple[str, int, list[int]]:
        fields = Fields(flow, event)
        return event["type"], fields.number("actor", live.seat), sorted(fields.own_tiles())

    with contextlib.suppress(ValueError, RecursionError):
        reply = Dialects().translate(json.loads(line))
        wanted, actions = gist(reply), live.legal_actions
        if reply["type"] == "dahai":  # Only these can be that discard.
            likely = {Fields(flow, reply).action(is_drawn) for is_drawn in (False, True)}
            actions = [action for action in actions if action in likely]
        legal = {action: live.move(action) for action in actions}
        same = [action for action, event in legal.items() if gist(event) == wanted]
        # The drawn tile and its twin in the hand differ only by this flag, which some bots omit.
        return max(
            same, key=lambda action: legal[action].get("tsumogiri") == reply.get("tsumogiri", True)
        )
    raise refusal(live, line)
