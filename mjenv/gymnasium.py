"""Importing this registers each game with Gymnasium, as `mjenv/riichi` and so on.

`gymnasium.make` and `make_vec` then take an `opponent`, which is a policy or a name for
`mjenv_agents.load`, and any keyword of `mjenv.make`.
"""

import functools
from typing import Any

import gymnasium

import mjenv
import mjenv_agents
from mjenv.env.env import Env
from mjenv.wrappers.policies import Policy, constant
from mjenv_agents.loading import is_built_in

__all__: list[str] = []


def _seated(game: str, opponent: Any, options: dict[str, Any]) -> tuple[Env, Policy]:
    env = mjenv.make(game, **options)
    if callable(opponent):
        return env, opponent
    return env, (_built_in if is_built_in(opponent) else mjenv_agents.load)(opponent, env)


@functools.lru_cache(maxsize=32)
def _built_in(opponent: str, env: Env) -> Policy:
    """Loads it once, so that the envs of one `make_vec` compile once between them."""
    return constant(mjenv_agents.load(opponent, env))


def _one(
    game: str, opponent: Any = "greedy", render_mode: str | None = None, **options: Any
) -> Any:
    return mjenv.to_gymnasium(*_seated(game, opponent, options), render_mode=render_mode)


def _many(
    game: str,
    num_envs: int = 1,
    opponent: Any = "greedy",
    autoreset_mode: Any = "same_step",
    render_mode: str | None = None,
    **options: Any,
) -> Any:
    seated = _seated(game, opponent, options)
    return mjenv.to_gymnasium_vector(
        *seated, num_envs, autoreset_mode=autoreset_mode, render_mode=render_mode
    )


for _game in mjenv.available_envs():
    gymnasium.register(
        f"mjenv/{_game}",
        entry_point=f"{__name__}:_one",
        vector_entry_point=f"{__name__}:_many",
        kwargs={"game": _game},
    )
