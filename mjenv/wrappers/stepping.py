"""What the Gymnasium and PettingZoo wrappers share, to step one table from Python."""

from typing import Any

import numpy as np

from mjenv.env import checks
from mjenv.env.env import Env
from mjenv.env.state import State

RENDER_MODES = ["ansi", "human"]


def next_key(rng: np.random.Generator) -> Any:
    return rng.integers(2**32, size=2, dtype=np.uint32)


def as_action(action: Any, env: Env) -> np.int32:
    """One out of range stays so, even where an env would count a negative one from the end."""
    action = action if action >= 0 else env.num_actions
    return checks.action(action if isinstance(action, int) else np.asarray(action)[()])


def render(state: State, render_mode: str | None) -> str | None:
    if render_mode == "human":
        print(state.to_text())
    return state.to_text() if render_mode == "ansi" else None
