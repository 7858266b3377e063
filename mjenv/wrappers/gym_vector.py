"""Gymnasium's vector interface: one agent at many tables, in one compiled step."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from mjenv._util.validation import require
from mjenv.env.env import Env
from mjenv.env.forks import refuse_fork
from mjenv.wrappers import stepping
from mjenv.wrappers.policies import Policy
from mjenv.wrappers.single import SingleAgentEnv
from mjenv.wrappers.single_batch import Orders, Seen, batch_of


class GymVectorEnv(VectorEnv):
    def __init__(
        self, env: Env, opponent: Policy, num_envs: int, mode: Any, render_mode: str | None
    ) -> None:
        self.num_envs = num_envs = stepping.checked_count(num_envs)
        self.autoreset_mode, self.render_mode = _autoreset_mode(mode), render_mode
        self.metadata = {"autoreset_mode": self.autoreset_mode, **stepping.RENDERING}
        self.single_observation_space = spaces.Box(0, 1, env.observation_shape, np.int8)
        self.single_action_space = spaces.Discrete(env.num_actions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._batch, self._num_actions = batch_of(SingleAgentEnv(env, opponent)), env.num_actions
        self._tables, self._nowhere = self._batch.vacant(num_envs), np.zeros(num_envs, bool)
        self._seen: Seen | None = None
        self._rngs: list[np.random.Generator | None] = [None] * num_envs

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Seeds table i with `seed + i`, or with its entry of a list, as Gymnasium's own do."""
        refuse_fork()
        if seed is None or np.ndim(seed) == 0:
            super().reset(seed=None if seed is None else int(seed))
            seed = [None if seed is None else seed + place for place in range(self.num_envs)]
        require(len(seed) == self.num_envs, f"give {self.num_envs} seeds, not {len(seed)}")
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        is_mask = chosen.shape == (self.num_envs,) and chosen.dtype == bool
        require(is_mask, f"reset_mask must be {self.num_envs} truth values")
        if not chosen.all():
            self._current()
        keys = np.array(self._tables.keys)
        for place in np.flatnonzero(chosen).tolist():
            rng, own_seed = self._rngs[place], seed[place]
            rng = np.random.default_rng(own_seed) if own_seed is not None or not rng else rng
            self._rngs[place], keys[place] = rng, stepping.next_key(rng)
        self._tables = self._tables._replace(keys=keys)
        self._deal(chosen)
        return self._look()

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        before = self._current()
        narrow = stepping.as_actions(actions, self.num_envs, self._num_actions)
        deals = np.asarray(before.terminated) & (self.autoreset_mode == AutoresetMode.NEXT_STEP)
        after = self._advance(Orders(narrow, ~deals, deals))
        has_ended, final = np.array(after.terminated), {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP and has_ended.any():
            self._deal(has_ended.copy())
            final = _final_info(np.asarray(after.observation), has_ended)
        observations, info = self._look()
        return observations, np.array(after.reward), has_ended, self._nowhere.copy(), info | final

    def action_masks(self) -> np.ndarray:
        """The legal actions as bool[table, action]."""
        return np.array(self._current().legal_action_mask)

    def render(self) -> Any:
        self._current()
        games = self._batch.games(self._tables)
        pictures = tuple(stepping.render(game, self.render_mode) for game in games)
        return None if self.render_mode in (None, "human") else pictures

    def _deal(self, chosen: np.ndarray) -> None:
        self._advance(Orders(np.zeros(self.num_envs, np.int32), self._nowhere, chosen))

    def _advance(self, orders: Orders) -> Seen:
        self._tables, self._seen = self._batch.advance(self._tables, orders)
        return self._seen

    def _current(self) -> Seen:
        if self._seen is None:
            raise ResetNeeded("call reset() first")
        return self._seen

    def _look(self) -> tuple[np.ndarray, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        masks = self.action_masks().view(np.int8)
        info = {"action_mask": masks, "_action_mask": np.ones(self.num_envs, bool)}
        return stepping.handed_over(self._current().observation).view(np.int8), info


def _autoreset_mode(mode: Any) -> AutoresetMode:
    words = str(getattr(mode, "value", mode)).replace("_", "").lower()
    known = {each.value.lower(): each for each in AutoresetMode}
    require(words in known, f"autoreset_mode is same_step, next_step or disabled, not {mode!r}")
    return known[words]


def _final_info(observations: np.ndarray, has_ended: np.ndarray) -> dict[str, Any]:
    """Lays the final observations out as Gymnasium's own vector envs do."""
    final = np.full(len(has_ended), None, object)
    final[has_ended] = np.fromiter(observations[has_ended].view(np.int8), object)
    flags = {"_final_obs": has_ended.copy(), "_final_info": has_ended.copy()}
    return {"final_obs": final, "final_info": {}} | flags
