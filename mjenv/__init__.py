"""Mahjong environments for reinforcement learning in JAX."""

from typing import TYPE_CHECKING

from mjenv._util.lazy import exports

if TYPE_CHECKING:
    from mjenv._devices.cores import use_all_cores
    from mjenv.datasets.building import dataset
    from mjenv.datasets.dataset import Dataset, load_dataset
    from mjenv.env.env import Env
    from mjenv.env.outcome import Outcome
    from mjenv.env.state import State, save_svg_animation
    from mjenv.env.tokens import Tokens
    from mjenv.positions.building import position
    from mjenv.records.live.mjai_client import MjaiClient
    from mjenv.records.record import Record
    from mjenv.registry import available_envs, make, register
    from mjenv.variants.riichi.placement import placement
    from mjenv.wrappers.adapters import to_gymnasium, to_gymnasium_vector, to_pettingzoo
    from mjenv.wrappers.reset import auto_reset
    from mjenv.wrappers.rollout import Transition, rollout
    from mjenv.wrappers.single import SingleAgentEnv

__version__ = "0.2.0"

__all__ = [
    "Dataset",
    "Env",
    "MjaiClient",
    "Outcome",
    "Record",
    "SingleAgentEnv",
    "State",
    "Tokens",
    "Transition",
    "auto_reset",
    "available_envs",
    "dataset",
    "load_dataset",
    "make",
    "placement",
    "position",
    "register",
    "rollout",
    "save_svg_animation",
    "to_gymnasium",
    "to_gymnasium_vector",
    "to_pettingzoo",
    "use_all_cores",
]

__getattr__, __dir__ = exports(
    __name__,
    {
        "_devices.cores": ["use_all_cores"],
        "env.env": ["Env"],
        "env.outcome": ["Outcome"],
        "datasets.building": ["dataset"],
        "datasets.dataset": ["Dataset", "load_dataset"],
        "positions.building": ["position"],
        "records.live.mjai_client": ["MjaiClient"],
        "records.record": ["Record"],
        "registry": ["available_envs", "make", "register"],
        "env.state": ["State", "save_svg_animation"],
        "env.tokens": ["Tokens"],
        "variants.riichi.placement": ["placement"],
        "wrappers.adapters": ["to_gymnasium", "to_gymnasium_vector", "to_pettingzoo"],
        "wrappers.reset": ["auto_reset"],
        "wrappers.rollout": ["Transition", "rollout"],
        "wrappers.single": ["SingleAgentEnv"],
    },
)
