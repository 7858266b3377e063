"""Bots, PPO and an arena for mjenv's environments."""

from typing import TYPE_CHECKING

from mjenv.lazy import exports

if TYPE_CHECKING:
    from mjenv_agents.arena import Report, evaluate, round_robin
    from mjenv_agents.config import Config
    from mjenv_agents.loading import load
    from mjenv_agents.policy import Policy
    from mjenv_agents.readiness import Prospects, prospects
    from mjenv_agents.training import train

__all__ = [
    "Config",
    "Policy",
    "Prospects",
    "Report",
    "evaluate",
    "load",
    "prospects",
    "round_robin",
    "train",
]

__getattr__, __dir__ = exports(
    __name__,
    {
        "arena": ["Report", "evaluate", "round_robin"],
        "config": ["Config"],
        "loading": ["load"],
        "policy": ["Policy"],
        "readiness": ["Prospects", "prospects"],
        "training": ["train"],
    },
)
