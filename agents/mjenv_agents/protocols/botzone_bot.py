"""One of our agents as a bot on Botzone."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from mjenv._util.json_text import json_values
from mjenv._util.validation import InputError, require
from mjenv.env.env import Env
from mjenv.env.state import State
from mjenv.records.live.botzone_client import PASS, BotzoneClient
from mjenv.registry import make, presets_of
from mjenv_agents.player import Player
from mjenv_agents.policy import Policy, seed_key

KEEP_RUNNING = ">>>BOTZONE_REQUEST_KEEP_RUNNING<<<"


def env_for_botzone(env_id: str, options: dict[str, Any]) -> Env:
    """Makes an env. Unless `options` name a preset, it is that of Botzone if the game has one."""
    presets = (name for name, rules in presets_of(env_id).items() if rules.traits.speaks_botzone)
    return make(env_id, **{"preset": next(presets, None)} | options)


class BotzoneResponder:
    """Answers requests for one seat, in the form in which they come."""

    def __init__(self, env: Env, policy: Policy, seed: int) -> None:
        self._client, self._last_answer = BotzoneClient(env), PASS
        self._player, self._key = Player(env, policy), seed_key(seed)

    def converse(self, lines: Iterator[str], keeps_running: bool) -> Iterator[str]:
        """Yields the output for a whole history and then, if it keeps running, for each request."""
        lines = filter(None, map(str.strip, lines))
        first = next(lines, "")
        in_json = first.startswith("{")
        requests, responses = _json_history(first) if in_json else _simple_history(first, lines)
        if keeps_running:  # The first turn has more time than the others, so it compiles.
            self._player.suggest(self._client.table.warm_up(), self._key)
        for request, response in zip(requests, responses, strict=False):
            self.answer(request)
            self._last_answer = response
        later = (line.strip('"') for line in lines)
        for request in chain(requests[-1:], later):
            said = self.answer(request)
            yield (
                json.dumps({"response": said}) if in_json else said
            ) + f"\n{KEEP_RUNNING}" * keeps_running
            if not keeps_running:
                return

    def answer(self, request: str) -> str:
        try:
            self._client.hear(request, self._last_answer)
        except InputError as error:
            raise InputError(f"the request {request!r:.80}: {error}") from None
        if request.startswith("0"):
            self._player.start_episode()
        self._last_answer = self._client.answer(self._choose)
        return self._last_answer

    def _choose(self, state: State) -> int:
        action, self._key = self._player.choose(state, self._key)
        return action


def _json_history(line: str) -> tuple[list[str], list[str]]:
    given: Any = next(json_values(line))[1]
    requests, responses = given.get("requests"), given.get("responses") or []
    is_whole = isinstance(requests, list) and isinstance(responses, list)
    require(
        is_whole and len(requests) == len(responses) + 1,
        "it needs one more of 'requests' than of 'responses'",
    )
    return [*map(str, requests)], [*map(str, responses)]


def _simple_history(first: str, lines: Iterator[str]) -> tuple[list[str], list[str]]:
    is_count = re.fullmatch("[1-9][0-9]{0,3}", first)
    require(
        is_count, f"the input must start with the turn's number or with JSON, not {first!r:.40}"
    )
    history = list(islice(lines, 2 * int(first) - 1))
    require(
        len(history) == 2 * int(first) - 1, f"turn {first} needs {2 * int(first) - 1} more lines"
    )
    return history[::2], history[1::2]
