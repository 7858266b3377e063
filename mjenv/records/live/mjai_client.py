"""A game of riichi or sanma as one seat is told it over mjai."""

from typing import Any

from mjenv.env.env import Env
from mjenv.env.internals import rules_of
from mjenv.env.state import State
from mjenv.records.events import Event
from mjenv.records.formats.mjai import Dialects, require_mjai
from mjenv.records.live.follower import Follower


class MjaiClient:
    """Turns the mjai events that one seat is told into what an agent sees, and actions into events.

    Args:
        env: `riichi` or `sanma`, under the table's rules.
        seat: From 0, the first dealer. An `id` in `start_game` overrides it.

    Example:
        >>> client = mjenv.MjaiClient(mjenv.make("riichi"), seat=0)
        >>> hand = "1m 2m 3m 4m 5m 6m 7m 8m 9m 1p 2p 3p E".split()
        >>> start = {"type": "start_kyoku", "bakaze": "E", "kyoku": 1, "oya": 0}
        >>> client.hear(start | {"dora_marker": "9s", "tehais": [hand, *[["?"] * 13] * 3]})
        >>> client.hear({"type": "tsumo", "actor": 0, "pai": "S"})
        >>> client.move(int(client.decision.legal_action_mask.argmax()))["pai"]
        '1m'
    """

    def __init__(self, env: Env, seat: int) -> None:
        require_mjai(rules_of(env))
        self._follower, self._scores = Follower(env, seat), [env.starting_points] * env.num_players
        self._dialects = Dialects(self._scores)

    @property
    def seat(self) -> int:
        """The seat that it plays."""
        return self._follower.seat

    @seat.setter
    def seat(self, seat: int) -> None:
        self._follower.seat = seat

    def warm_up(self) -> State:
        """Compiles now, on a made-up deal, so that the first real event is answered in time.

        Call it before a hand starts. It returns that deal's `decision`, to compile an agent on.
        """
        return self._follower.warm_up()

    def hear(self, event: Any) -> None:
        """Follows one `event`, a dict in any dialect. Raises `ValueError` if it cannot happen."""
        event = self._dialects.translate(event)
        if event["type"] == "start_game":
            self._dialects = Dialects(self._scores)
        self._follower.follow(event)

    @property
    def decision(self) -> State | None:
        """A state whose current player is this seat, if it has a decision to make.

        Read its `observation` and `legal_action_mask`, or give it to `Env.observe_tokens`. It holds
        no other hand and no wall, so it cannot be stepped.
        """
        return self._follower.decision

    def move(self, action: int) -> Event:
        """Makes the event that asks for a legal `action`."""
        return self._follower.move(action)
