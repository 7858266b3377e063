"""Mahjong environments for reinforcement learning in JAX."""

from typing import TYPE_CHECKING

from mjenv.lazy import exports

if TYPE_CHECKING:
    from mjenv.env import Env, Outcome
    from mjenv.records.lessons import Lessons, lessons
    from mjenv.records.record import Record
    from mjenv.registry import available_envs, make, register
    from mjenv.state import State, save_svg_animation
    from mjenv.tokens import Tokens
    from mjenv.variants.riichi.presets import placement
    from mjenv.wrappers.adapters import to_gymnasium, to_pettingzoo
    from mjenv.wrappers.reset import auto_reset
    from mjenv.wrappers.rollout import Transition, rollout
    from mjenv.wrappers.single import SingleAgentEnv

__all__ = [
    "Env",
    "Lessons",
    "Outcome",
    "Record",
    "SingleAgentEnv",
    "State",
    "Tokens",
    "Transition",
    "auto_reset",
    "available_envs",
    "lessons",
    "make",
    "placement",
    "register",
    "rollout",
    "save_svg_animation",
    "to_gymnasium",
    "to_pettingzoo",
]

__getattr__, __dir__ = exports(
    __name__,
    {
        "env": ["Env", "Outcome"],
        "records.lessons": ["Lessons", "lessons"],
        "records.record": ["Record"],
        "registry": ["available_envs", "make", "register"],
        "state": ["State", "save_svg_animation"],
        "tokens": ["Tokens"],
        "variants.riichi.presets": ["placement"],
        "wrappers.adapters": ["to_gymnasium", "to_pettingzoo"],
        "wrappers.reset": ["auto_reset"],
        "wrappers.rollout": ["Transition", "rollout"],
        "wrappers.single": ["SingleAgentEnv"],
    },
)
