"""Gymnasium's vector interface: one agent at many tables, in one compiled step."""

from functools import partial
from typing import Any

import jax
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from jax import Array

from mjenv._ops import rarely
from mjenv._ops.masks import when
from mjenv._tracing import usual_promotion
from mjenv._util.validation import InputError, require
from mjenv.env.env import Env
from mjenv.env.internals import rules_of
from mjenv.wrappers import stepping
from mjenv.wrappers.policies import Policy
from mjenv.wrappers.single import SingleAgentEnv, SingleAgentState

Tables = tuple[SingleAgentState, Array]  # with each one's key for its later episodes


class GymVectorEnv(VectorEnv):
    def __init__(
        self, env: Env, opponent: Policy, num_envs: int, mode: Any, render_mode: str | None
    ) -> None:
        require(
            isinstance(num_envs, int) and num_envs > 0,
            f"num_envs must be above 0, not {num_envs!r}",
        )
        self._mode, self.num_envs, self.render_mode = _autoreset_mode(mode), num_envs, render_mode
        self.metadata = {"autoreset_mode": self._mode, "render_modes": stepping.RENDER_MODES}
        self.single_observation_space = spaces.MultiBinary(env.observation_shape)
        self.single_action_space = spaces.Discrete(env.num_actions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        single, self._num_actions = SingleAgentEnv(env, opponent), env.num_actions
        self._begin = jax.jit(jax.vmap(partial(_begin, single)))
        self._step = jax.jit(jax.vmap(partial(_step, single, self._mode)))
        self._tables: Tables | None = None
        self._rngs: list[np.random.Generator | None] = [None] * num_envs

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Seeds table i with `seed + i`, or with its entry of a list, as Gymnasium's own do."""
        stepping.refuse_fork()
        if seed is None or np.ndim(seed) == 0:
            super().reset(seed=None if seed is None else int(seed))
            seed = [None if seed is None else seed + place for place in range(self.num_envs)]
        require(len(seed) == self.num_envs, f"give {self.num_envs} seeds, not {len(seed)}")
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        is_mask = chosen.shape == (self.num_envs,) and chosen.dtype == bool
        require(is_mask, f"reset_mask must be {self.num_envs} truth values")
        keys = np.zeros((self.num_envs, 2), np.uint32)
        for place in np.flatnonzero(chosen).tolist():
            rng, own_seed = self._rngs[place], seed[place]
            rng = np.random.default_rng(own_seed) if own_seed is not None or not rng else rng
            self._rngs[place], keys[place] = rng, stepping.key_words(rng)
        fresh = self._begin(keys)
        self._tables = fresh if chosen.all() else _mixed(chosen, fresh, self._current())
        return self._look()

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        tables, wanted = self._current(), np.asarray(actions)
        is_sound = wanted.shape == (self.num_envs,) and wanted.dtype.kind in "iu"
        if not is_sound:
            found = f"{wanted.dtype} of shape {wanted.shape}"
            raise InputError(f"step takes {self.num_envs} whole numbers, not {found}")
        is_known = (wanted >= 0) & (wanted < self._num_actions)
        narrow = np.where(is_known, wanted.astype(np.int32), np.int32(self._num_actions))
        self._tables, (rewards, has_ended, final) = self._step(tables, narrow)
        (observations, info), has_ended = self._look(), np.array(has_ended)
        if self._mode == AutoresetMode.SAME_STEP and has_ended.any():
            info |= _final_info(np.asarray(final), has_ended)
        return observations, np.array(rewards), has_ended, np.zeros_like(has_ended), info

    def action_masks(self) -> np.ndarray:
        """The legal actions as bool[table, action]."""
        return np.array(self._current()[0].legal_action_mask)

    def render(self) -> Any:
        games = jax.device_get(self._current()[0].game)
        each = (jax.tree.map(lambda x, n=n: x[n], games) for n in range(self.num_envs))
        texts = tuple(stepping.render(game, self.render_mode) for game in each)
        return texts if self.render_mode == "ansi" else None

    def _current(self) -> Tables:
        if self._tables is None:
            raise ResetNeeded("call reset() first")
        return self._tables

    def _look(self) -> tuple[np.ndarray, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        masks = self.action_masks().view(np.int8)
        info = {"action_mask": masks, "_action_mask": np.ones(self.num_envs, bool)}
        return np.array(self._current()[0].observation).view(np.int8), info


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


@usual_promotion()
def _begin(single: SingleAgentEnv, words: Array) -> Tables:
    key = jax.random.wrap_key_data(words, impl="threefry2x32")
    return single.init(key), jax.random.key_data(jax.random.fold_in(key, 2))


@jax.jit
def _mixed(chosen: Array, fresh: Tables, old: Tables) -> Tables:
    return jax.vmap(when)(chosen, fresh, old)


@usual_promotion()
def _step(single: SingleAgentEnv, mode: AutoresetMode, table: Tables, action: Array) -> Any:
    before, key = table
    after = single.step(before, action)
    rewards, table, one_in = after.rewards[0], (after, key), _episodes_end_one_in(before)
    if mode == AutoresetMode.DISABLED:
        return table, (rewards, after.terminated, None)
    is_due = (after if mode == AutoresetMode.SAME_STEP else before).terminated
    table = rarely(lambda table: _begin(single, table[1]), is_due, table, one_in=one_in)
    if mode == AutoresetMode.SAME_STEP:
        return table, (rewards, after.terminated, after.observation)
    return table, (rewards, table[0].terminated, None)


def _episodes_end_one_in(state: SingleAgentState) -> int:
    flow = rules_of(state.game).flow
    return max(flow.hand_ends_one_in // flow.seats, 1)
