"""PettingZoo's agent-environment cycle."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from pettingzoo import AECEnv

from mjenv.env import packed_state
from mjenv.env.env import Env
from mjenv.wrappers import stepping


class AecEnv(AECEnv):
    def __init__(self, env: Env, render_mode: str | None) -> None:
        super().__init__()
        self._env, self._rng, self.render_mode = env, np.random.default_rng(), render_mode
        self.metadata = {
            "name": f"{env.id}_{env.version}",
            "render_modes": stepping.RENDER_MODES,
            "is_parallelizable": False,
        }
        self.possible_agents = [f"player_{number}" for number in range(env.num_players)]
        shapes = {"observation": env.observation_shape, "action_mask": (env.num_actions,)}
        self.action_spaces = {
            name: spaces.Discrete(env.num_actions) for name in self.possible_agents
        }
        self.observation_spaces = {
            name: spaces.Dict({part: spaces.Box(0, 1, shapes[part], np.int8) for part in shapes})
            for name in self.possible_agents
        }

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self._state = self._env.init(stepping.next_key(self._rng))
        self.agents = list(self.possible_agents)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, Any] = {name: {} for name in self.agents}
        self._read_state()

    def step(self, action: Any) -> None:
        if not hasattr(self, "agents"):
            raise ResetNeeded("call reset() first")
        if self.terminations[self.agent_selection] or self.truncations[self.agent_selection]:
            self._was_dead_step(action)
            return
        self._cumulative_rewards[self.agent_selection] = 0.0
        self._state = self._env.step(self._state, stepping.as_action(action, self._env))
        self._read_state()
        self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    def _read_state(self) -> None:
        seen = self._seen = packed_state.public_on_host(self._state)
        self.rewards = dict(zip(self.agents, seen.rewards.tolist(), strict=True))
        self.terminations = dict.fromkeys(self.agents, seen.terminated.item())
        self.agent_selection = self.agents[seen.current_player]

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        """The mask is empty for a player who has nothing to decide."""
        seen, player = self._seen, self.possible_agents.index(agent)
        if player == seen.current_player.item() and not seen.terminated:
            view, mask = seen.observation, seen.legal_action_mask
        else:
            view = packed_state.read(
                type(self._env).observe, self._env, self._state, np.int32(player)
            )
            mask = np.zeros_like(seen.legal_action_mask)
        return {"observation": view.view(np.int8).copy(), "action_mask": mask.view(np.int8).copy()}

    def render(self) -> Any:
        return stepping.render(self._state, self.render_mode)

    def close(self) -> None:
        """There is nothing to release."""
