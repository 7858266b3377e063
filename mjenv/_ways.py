"""The ways of doing rare work, and how one is chosen. All of them give the same results."""

import math
import os

import jax

from mjenv._util.validation import choose, require

WAY = "MJENV_RARE_WORK"
CHUNK_SCALE = "MJENV_CHUNK_SCALE"

WAYS = ("native", "chunk", "loop")
CONDITIONAL = "conditional"  # This is for `checkify`, which cannot look inside the others.
PLAIN = ("loop", CONDITIONAL)  # These use JAX's public API alone.

# From about this many tables, a GPU's kernels take longer than the round trips that `chunk` saves.
_LARGE_BATCH = 1 << 17

# `with in_use(way):` overrules the user's choice. None leaves it to the platform.
in_use = jax.make_user_context(choose(os.environ[WAY], WAYS, WAY) if os.environ.get(WAY) else None)


def chosen(platform: str, tables: int = 1) -> str:
    """Gives the user's way if they named one, and otherwise the fastest for a device's batch."""
    fastest = {"cpu": "native", "gpu": "chunk" if tables < _LARGE_BATCH else "loop"}
    return in_use.value or fastest.get(platform, "loop")


def chunk_size(expected: float) -> int:
    """Makes room for the tables that need some work on nearly every step, given their mean."""
    return math.ceil(chunk_scale() * (expected + 4 * math.sqrt(expected) + 2))


def chunk_scale() -> float:
    """Reads the user's factor for a chunk's size."""
    text = os.environ.get(CHUNK_SCALE) or "1"
    is_number = text.replace(".", "", 1).isdecimal()
    require(is_number and float(text) > 0, f"{CHUNK_SCALE} must be above 0, not {text!r}")
    return float(text)
