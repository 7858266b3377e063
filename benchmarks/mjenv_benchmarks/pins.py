"""Seeded play whose digest is pinned to each game's version, on every platform."""

import hashlib
import itertools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np

import mjenv
from mjenv.env.env import Env

TABLES = 64
KEYS = np.arange(2 * TABLES, dtype=np.uint32).reshape(TABLES, 2)

_STEPS = 320
_PUBLIC = "current_player observation rewards terminated truncated legal_action_mask"


def pinned_env(env_id: str, preset: str | None = None) -> Env:
    """Makes the env that a preset is pinned in, which has as much of its game as there is."""
    options = _pins()["options"].get(env_id, {})
    return mjenv.make(env_id, preset=preset, **options)


def pin(env: Env, resets: bool = False) -> str | None:
    """Gives the digest of `pinned_env`, or with `resets` that of `trajectory_with_resets`."""
    name = f"{env.id} {env.options['preset']} {env.version}"
    return _pins()["with_resets" if resets else "digests"].get(name)


def _pins() -> dict[str, Any]:
    return json.loads(Path(__file__).with_name("pins.json").read_text())


def trajectory(env: Env, state: Any, step: Callable[..., Any]) -> tuple[str, Any]:
    """Plays on from the batch that `KEYS` deal, and returns a digest and the last states.

    The moves rely on no bot, nor on JAX's or NumPy's newer generators.
    """
    rng, digest = np.random.RandomState(0), hashlib.sha256()
    names, kinds = env.action_names, len(env.kind_names)
    eagerness = np.array([{"win": 99, "riichi": 50, "pass": 0.7}.get(name, 0) for name in names])
    is_near = np.abs(np.arange(kinds) - np.arange(kinds)[:, None]).clip(max=3)
    hand = [env.plane_names.index(f"hand/{copies}") for copies in range(1, 5)]
    for _ in range(_STEPS):
        seen = {name: np.asarray(getattr(state, name)) for name in _PUBLIC.split()}
        seen["rewards"] = np.round(seen["rewards"] * env.reward_scale).astype(np.int32)
        digest.update(b"".join(field.tobytes() for field in seen.values()))
        company = seen["observation"][..., hand].sum(-1) @ np.array([4, 2, 1, 0])[is_near]
        liking = eagerness + rng.random_sample((TABLES, len(names)))
        liking[:, :kinds] += 20 / (1 + company)  # The loneliest tile goes, so that hands are won.
        actions = np.where(seen["legal_action_mask"], liking, -1).argmax(-1)
        state = step(state, actions.astype(np.int32))
    return digest.hexdigest()[:16], state


def trajectory_with_resets(env: Env) -> str:
    """Plays single hands under `auto_reset`, several at each table, and returns a digest."""
    step = jax.jit(jax.vmap(mjenv.auto_reset(env.step, env.init)))
    keys = (KEYS + number for number in itertools.count(2 * TABLES, 2 * TABLES))
    first = jax.jit(jax.vmap(env.init))(KEYS)
    return trajectory(env, first, lambda state, actions: step(state, actions, next(keys)))[0]
