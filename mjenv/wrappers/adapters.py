"""The ways in to other libraries, which are imported only when they are asked for."""

import importlib.metadata
import importlib.util
from typing import Any

from mjenv._util.validation import choose
from mjenv.env.env import Env
from mjenv.env.forks import refuse_fork
from mjenv.wrappers.policies import Policy
from mjenv.wrappers.stepping import RENDER_MODES


def to_pettingzoo(env: Env, *, render_mode: str | None = None) -> Any:
    """Wraps a game as a PettingZoo `AECEnv`. It needs the extra `pettingzoo`.

    Args:
        env: The game.
        render_mode: `ansi` returns the table as text, `rgb_array` a picture of that, and
            `human` prints it after each step.

    Returns:
        An env whose observations are dicts of `observation` and `action_mask`.

    Example:
        >>> mjenv.to_pettingzoo(mjenv.make("sparrow_mahjong")).possible_agents
        ['player_0', 'player_1', 'player_2']
    """
    _need("pettingzoo", render_mode)
    from mjenv.wrappers.aec import AecEnv

    return AecEnv(env, render_mode)


def to_gymnasium(env: Env, opponent: Policy, *, render_mode: str | None = None) -> Any:
    """Wraps one seat of a game as a `gymnasium.Env`. It needs the extra `gymnasium`.

    Args:
        env: The game.
        opponent: The policy in all other seats, as for `SingleAgentEnv`.
        render_mode: `ansi` returns the table as text, `rgb_array` a picture of that, and
            `human` prints it after each step.

    Returns:
        An env that gives the mask as `info["action_mask"]`, and from `action_masks()`.

    Example:
        >>> game = mjenv.make("sparrow_mahjong")
        >>> mjenv.to_gymnasium(game, mjenv_agents.load("random", game)).action_space
        Discrete(11)
    """
    _need("gymnasium", render_mode)
    from mjenv.wrappers.gym import GymEnv

    return GymEnv(env, opponent, render_mode)


def to_gymnasium_vector(
    env: Env,
    opponent: Policy,
    num_envs: int = 1024,
    *,
    autoreset_mode: Any = "same_step",
    render_mode: str | None = None,
) -> Any:
    """Wraps one seat at many tables as a Gymnasium `VectorEnv`. It needs the extra `gymnasium`.

    Args:
        env: The game.
        opponent: The policy in all other seats, as for `SingleAgentEnv`.
        num_envs: The number of tables.
        autoreset_mode: `same_step` starts a new episode as one ends, and gives the last observation
            in `info["final_obs"]`. `next_step`, `disabled` and any `AutoresetMode` are taken too.
        render_mode: `ansi` returns the tables as text, `rgb_array` pictures of that, and
            `human` prints them after each step.

    Returns:
        An env that gives the masks as `info["action_mask"]`, and from `action_masks()`.

    Example:
        >>> game = mjenv.make("sparrow_mahjong")
        >>> envs = mjenv.to_gymnasium_vector(game, mjenv_agents.load("random", game), num_envs=8)
        >>> observations, info = envs.reset(seed=0)
        >>> envs.step(info["action_mask"].argmax(-1))[0].shape
        (8, 11, 15)
    """
    _need("gymnasium", render_mode)
    _need_sound_statistics()
    from mjenv.wrappers.gym_vector import GymVectorEnv

    return GymVectorEnv(env, opponent, num_envs, autoreset_mode, render_mode)


def to_sb3(env: Env, opponent: Policy, num_envs: int = 256) -> Any:
    """Wraps one seat at many tables as a Stable-Baselines3 `VecEnv`. It needs the extra `sb3`.

    Args:
        env: The game.
        opponent: The policy in all other seats, as for `SingleAgentEnv`.
        num_envs: The number of tables.

    Returns:
        An env whose masks sb3-contrib's `MaskablePPO` finds by itself.

    Example:
        >>> game = mjenv.make("sparrow_mahjong")
        >>> envs = mjenv.to_sb3(game, mjenv_agents.load("random", game))  # doctest: +SKIP
    """
    _need("stable_baselines3", None, extra="sb3")
    from mjenv.wrappers.sb3 import Sb3VecEnv

    return Sb3VecEnv(to_gymnasium_vector(env, opponent, num_envs))


def _need(package: str, render_mode: str | None, extra: str | None = None) -> None:
    refuse_fork()
    if render_mode is not None:
        choose(render_mode, RENDER_MODES, "render_mode")
    if importlib.util.find_spec(package) is None:
        raise ModuleNotFoundError(
            f"this needs mjenv's extra `{extra or package}`: pip install {package}"
        )


def _need_sound_statistics() -> None:
    found = importlib.metadata.version("gymnasium")
    if [*map(int, found.split(".")[:2])] < [1, 4]:
        cause = (
            f"Gymnasium {found} miscounts the returns of vector envs that reset on the same step"
        )
        raise ImportError(f"{cause}: pip install --upgrade 'gymnasium>=1.4'")
