"""The ways of doing rare work, and how one is chosen. All of them give the same results."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import jax

from mjenv._util.validation import choose, require

WAY = "MJENV_RARE_WORK"
CHUNK_SCALE = "MJENV_CHUNK_SCALE"

WAYS = ("native", "chunk", "everywhere", "loop")

_FIRST_UNTRIED_JAX = (0, 13)  # All ways but `loop` rest on what JAX and XLA do not promise to keep.
_IN_USE = ContextVar[str | None]("way", default=None)


def chosen(platform: str, tables: int) -> str:
    """The user's way if they named one, otherwise the best known for a platform and a batch."""
    if way := _IN_USE.get() or os.environ.get(WAY):
        return choose(way, WAYS, WAY)
    if jax.__version_info__ >= _FIRST_UNTRIED_JAX:
        return "loop"
    if platform == "cpu":
        return "loop" if os.environ.get(CHUNK_SCALE) else "native"
    return "chunk"


def chunk_size(expected: float) -> int:
    """Makes room for the tables that need some work on nearly every step, given their mean."""
    return math.ceil(chunk_scale() * (expected + 4 * math.sqrt(expected) + 2))


def chunk_scale() -> float:
    """Reads the user's factor for a chunk's size."""
    text = os.environ.get(CHUNK_SCALE) or "1"
    is_number = text.replace(".", "", 1).isdecimal()
    require(is_number and float(text) > 0, f"{CHUNK_SCALE} must be above 0, not {text!r}")
    return float(text)


@contextmanager
def using(way: str | None) -> Iterator[None]:
    """Makes programs that are lowered meanwhile use `way`, unless that is None."""
    token = _IN_USE.set(way)
    try:
        yield
    finally:
        _IN_USE.reset(token)
