"""pgx's own API, which here also knows mjenv's games: `import mjenv.pgx as pgx`."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import jax
import jax.numpy as jnp
import pgx
from pgx import Array, BaselineModelId, Env, EnvId, PRNGKey, State, set_visualization_config
from pgx._src.visualizer import global_config

import mjenv
from mjenv._util.validation import choose, require
from mjenv.pgx import experimental

__all__ = [
    "Array",
    "BaselineModelId",
    "Env",
    "EnvId",
    "PRNGKey",
    "State",
    "api_test",
    "available_envs",
    "experimental",
    "make",
    "make_baseline_model",
    "save_svg",
    "save_svg_animation",
    "set_visualization_config",
]


def __getattr__(name: str) -> Any:
    return getattr(pgx, name)


def available_envs() -> tuple[str, ...]:
    """Lists pgx's games, and then mjenv's."""
    return tuple(dict.fromkeys([*pgx.available_envs(), *mjenv.available_envs()]))


def make(env_id: str, **options: Any) -> Any:
    """Makes a game of either. `sparrow_mahjong` is mjenv's; `preset="pgx_v1"` plays as pgx's."""
    if choose(env_id, available_envs(), "environment") in mjenv.available_envs():
        return mjenv.make(env_id, **options)
    return pgx.make(env_id, **options)


def save_svg(
    state: Any, filename: str | Path, *, color_theme: Any = None, scale: float | None = None
) -> None:
    """Draws a state of either, or a batch of them."""
    if _is_ours(state):
        state.save_svg(filename, **_style(color_theme, scale))
    else:
        pgx.save_svg(state, filename, color_theme=color_theme, scale=scale)


def save_svg_animation(
    states: Sequence[Any],
    filename: str | Path,
    *,
    color_theme: Any = None,
    scale: float | None = None,
    frame_duration_seconds: float | None = None,
) -> None:
    """Draws states of either, one after another."""
    save = mjenv.save_svg_animation if not states or _is_ours(states[0]) else pgx.save_svg_animation
    seconds = frame_duration_seconds
    seconds = global_config.frame_duration_seconds if seconds is None else seconds
    save(states, filename, **_style(color_theme, scale), frame_duration_seconds=seconds)


def _is_ours(state: Any) -> bool:
    return type(state).__module__.startswith("mjenv.")


def _style(color_theme: Any, scale: float | None) -> dict[str, Any]:
    scale = global_config.scale if scale is None else scale
    return {"color_theme": color_theme or global_config.color_theme, "scale": scale}


def make_baseline_model(model_id: str, download_dir: str = "baselines") -> Callable[..., Any]:
    """Gives `model(observations) -> (logits, values)` for a batch.

    For one of mjenv's games, as `riichi_v0` or `riichi`, this is the shipped `ppo`. Its value is
    the reward that the player can expect from the rest of the hand, among copies of that agent.
    """
    env_id = model_id.removesuffix("_v0")
    if env_id not in mjenv.available_envs():
        known = [*BaselineModelId.__args__, *(f"{name}_v0" for name in mjenv.available_envs())]
        return pgx.make_baseline_model(choose(model_id, known, "baseline model"), download_dir)
    from mjenv_agents import loading  # It is slow to import, and only needed here.

    policy = loading.shipped("ppo", mjenv.make(env_id)).policy

    def model(observations: Any) -> tuple[Array, Array]:
        require(jnp.ndim(observations) == 3, "the model takes a batch of observations")
        return jax.vmap(policy._logits_and_value)(observations)

    return model


def api_test(env: Any, num: int = 100, use_key: bool = True) -> None:
    """Runs pgx's checks on `num` random games at one table, and as many at several."""
    # The checks get our ids, and a helper for random actions that takes a single table.
    act, ids = jax.jit(experimental.act_randomly), available_envs()
    with mock.patch.multiple(
        sys.modules[pgx.api_test.__module__], act_randomly=act, get_args=lambda _: ids
    ):
        pgx.api_test(env, num, use_key)
