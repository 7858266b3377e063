"""Says mjai events as the other side expects them."""

from typing import Literal

from mjenv.records import events
from mjenv.records.events import Event

Dialect = Literal["kita", "nukidora"]  # of three-player games, by their word for extracting North

_PADDING = {"names": "", "scores": 0, "deltas": 0, "tehais": [events.HIDDEN] * 13}


class Voice:
    """Speaks a given dialect, or with None the one that it has heard."""

    def __init__(self, seats: int, dialect: Dialect | None) -> None:
        self._seats, self._is_fixed = seats, dialect is not None
        self._says_nukidora = self._pads = dialect == "nukidora"

    def listen(self, event: Event) -> None:
        if self._is_fixed:
            return
        if event["type"] in ("kita", "nukidora"):
            self._says_nukidora = event["type"] == "nukidora"
        elif event["type"] == "start_kyoku":
            self._says_nukidora |= len(event["tehais"]) > self._seats

    def say(self, event: Event) -> Event:
        said = dict(event)
        if event["type"] == "kita" and self._says_nukidora:
            said["type"] = "nukidora"
        if event.get("reason") == events.REASONS["nine_terminals"]:
            said["reason"] = (
                "kyushukyuhai"  # The original server takes no other, and all take this.
            )
        for name in _PADDING.keys() & event.keys() if self._pads else ():
            said[name] = [*event[name], *[_PADDING[name]] * (4 - self._seats)]
        return said
