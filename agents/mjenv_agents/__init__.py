"""Bots, PPO and an arena for mjenv's environments."""

from typing import TYPE_CHECKING

from mjenv._util.lazy import exports

if TYPE_CHECKING:
    from mjenv_agents.analysis.prospects import Prospects, prospects
    from mjenv_agents.evaluation.arena import evaluate, round_robin
    from mjenv_agents.evaluation.report import Report
    from mjenv_agents.loading import load
    from mjenv_agents.policy import Policy
    from mjenv_agents.training.config import Config
    from mjenv_agents.training.loop import train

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
        "evaluation.report": ["Report"],
        "evaluation.arena": ["evaluate", "round_robin"],
        "training.config": ["Config"],
        "loading": ["load"],
        "policy": ["Policy"],
        "analysis.prospects": ["Prospects", "prospects"],
        "training.loop": ["train"],
    },
)
