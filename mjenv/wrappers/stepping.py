"""What the wrappers for other libraries share, to step from Python."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from jax import Array

from mjenv._util import plots
from mjenv._util.validation import InputError, require
from mjenv.env import checks
from mjenv.env.env import Env
from mjenv.env.state import State

RENDER_MODES = ["ansi", "human", "rgb_array"]
RENDERING = {"render_modes": RENDER_MODES, "render_fps": 2}


def next_key(rng: np.random.Generator) -> Any:
    return rng.integers(2**32, size=2, dtype=np.uint32)


def as_action(action: Any, env: Env) -> np.int32:
    """One out of range stays so, even where an env would count a negative one from the end."""
    action = action if action >= 0 else env.num_actions
    return checks.action(action if isinstance(action, int) else np.asarray(action)[()])


def checked_count(num_envs: Any) -> int:
    is_count = isinstance(num_envs, int | np.integer) and num_envs > 0
    require(is_count, f"num_envs must be a whole number above 0, not {num_envs!r}")
    return int(num_envs)


def as_actions(actions: Any, tables: int, num_actions: int) -> np.ndarray:
    """Checks one action for each table, and gives int32[table]. Those out of range stay so."""
    wanted = np.asarray(actions)
    if wanted.shape != (tables,) or wanted.dtype.kind not in "iu":
        found = f"{wanted.dtype} of shape {wanted.shape}"
        raise InputError(f"step takes {tables} whole numbers, not {found}")
    is_known = (wanted >= 0) & (wanted < num_actions)
    return np.where(is_known, wanted.astype(np.int32), np.int32(num_actions))


def handed_over(array: Array) -> np.ndarray:
    """Gives a result that JAX will not read again as a writable NumPy array, without a copy."""
    view = np.asarray(array)
    interface = view.__array_interface__ | {"data": (view.ctypes.data, False)}
    return np.asarray(SimpleNamespace(owner=view, __array_interface__=interface))


def render(state: State, render_mode: str | None) -> Any:
    if render_mode == "human":
        print(state.to_text())
    if render_mode == "rgb_array":
        return plots.text_as_pixels(state.to_text())
    return state.to_text() if render_mode == "ansi" else None
