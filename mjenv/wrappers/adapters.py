"""The way in to PettingZoo and Gymnasium, which are imported only when they are asked for."""

import importlib.util
from typing import Any

import jax
import numpy as np
from jax import Array

from mjenv.env import Env
from mjenv.options import choose
from mjenv.state import State
from mjenv.wrappers.single import Opponent

RENDER_MODES = ["ansi", "human"]


def to_pettingzoo(env: Env, *, render_mode: str | None = None) -> Any:
    """`env` as a PettingZoo `AECEnv`, whose observations come with an `action_mask`."""
    _need("pettingzoo", render_mode)
    from mjenv.wrappers.aec import AecEnv

    return AecEnv(env, render_mode)


def to_gymnasium(env: Env, opponent: Opponent, *, render_mode: str | None = None) -> Any:
    """`SingleAgentEnv(env, opponent)` as a `gymnasium.Env`, with `info["action_mask"]`."""
    _need("gymnasium", render_mode)
    from mjenv.wrappers.gym import GymEnv

    return GymEnv(env, opponent, render_mode)


def _need(package: str, render_mode: str | None) -> None:
    if render_mode is not None:
        choose(render_mode, RENDER_MODES, "render_mode")
    if importlib.util.find_spec(package) is None:
        raise ModuleNotFoundError(f"this needs mjenv's extra `{package}`: pip install {package}")


def next_key(rng: np.random.Generator) -> Array:
    return jax.random.PRNGKey(0) + rng.integers(2**32, size=2, dtype=np.uint32)


def as_action(action: Any, env: Env) -> np.int32:
    """One out of range stays so, however large it is."""
    return np.int32(action if 0 <= action < env.num_actions else -env.num_actions - 1)


def render(state: State, render_mode: str | None) -> str | None:
    if render_mode == "human":
        print(state.to_text())
    return state.to_text() if render_mode == "ansi" else None
