"""Stable-Baselines3's vector interface, over Gymnasium's."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from mjenv.wrappers.gym_vector import GymVectorEnv


class Sb3VecEnv(VecEnv):
    def __init__(self, envs: GymVectorEnv) -> None:
        self._envs = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> np.ndarray:
        observations, _ = self._envs.reset(seed=self._seeds)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        observations, rewards, has_ended, _, info = self._envs.step(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for table in np.flatnonzero(has_ended).tolist():
            last = info["final_obs"][table]
            infos[table] = {"terminal_observation": last, "TimeLimit.truncated": False}
        return observations, rewards, has_ended, infos

    def action_masks(self) -> np.ndarray:
        """The legal actions as bool[table, action]."""
        return self._envs.action_masks()

    def env_method(self, method_name: str, *_: Any, indices: Any = None, **__: Any) -> Any:
        """Only `action_masks` is offered, since there is no env for each table."""
        if method_name != "action_masks":
            raise AttributeError(f"mjenv's tables have no method {method_name!r}")
        masks = self.action_masks()
        return masks if indices is None else masks[list(self._get_indices(indices))]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise AttributeError(f"mjenv's tables are compiled, so {attr_name!r} cannot be set")

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self._envs.close()
