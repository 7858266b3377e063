"""Gymnasium's interface, for one agent against a fixed policy."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from mjenv.env import packed_state
from mjenv.env.env import Env
from mjenv.wrappers import stepping
from mjenv.wrappers.policies import Policy
from mjenv.wrappers.single import SingleAgentEnv, SingleAgentState


class GymEnv(gymnasium.Env):
    metadata = stepping.RENDERING

    def __init__(self, env: Env, opponent: Policy, render_mode: str | None) -> None:
        self._env, self._single, self.render_mode = env, SingleAgentEnv(env, opponent), render_mode
        self.observation_space = gymnasium.spaces.Box(0, 1, env.observation_shape, np.int8)
        self.action_space = gymnasium.spaces.Discrete(env.num_actions)
        self._latest: SingleAgentState | None = None

    @property
    def _state(self) -> SingleAgentState:
        if self._latest is None:
            raise ResetNeeded("call reset() first")
        return self._latest

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._latest = self._single.init(stepping.next_key(self.np_random))
        return self._look()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        state = self._latest = self._single.step(self._state, stepping.as_action(action, self._env))
        view, info = self._look()
        seen = packed_state.public_on_host(state)
        return view, seen.rewards.item(), seen.terminated.item(), False, info

    def _look(self) -> tuple[np.ndarray, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        mask = self.action_masks().astype(np.int8)  # `Discrete.sample` takes only this type.
        view = packed_state.public_on_host(self._state).observation
        return view.view(np.int8).copy(), {"action_mask": mask}

    def action_masks(self) -> np.ndarray:
        """The legal actions as bool[action], under the name that sb3-contrib calls."""
        return packed_state.public_on_host(self._state).legal_action_mask.copy()

    def render(self) -> Any:
        return stepping.render(self._state.game, self.render_mode)
