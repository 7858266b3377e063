"""Refuses bad input, with an error that names the cause."""

import difflib
from collections.abc import Collection


class InputError(ValueError):
    """The user's input is at fault. A command shows any other error as a fault of its own."""


def choose(name: object, known: Collection[str], what: str) -> str:
    """Return `name` if it is known; otherwise raise, naming the nearest one that is."""
    if isinstance(name, str) and name in known:
        return name
    near = difflib.get_close_matches(str(name), list(known), n=1)
    hint = f"did you mean {near[0]!r}?" if near else f"choose from {', '.join(known)}"
    raise InputError(f"unknown {what} {name!r}: {hint}")


def require(condition: object, message: str) -> None:
    """Refuse the input with `message`, unless `condition` holds."""
    if not condition:
        raise InputError(message)
