"""Bots, PPO and an arena for mjenv's environments."""

from typing import TYPE_CHECKING

from mjenv._util.lazy import exports

if TYPE_CHECKING:
    from mjenv_agents.analysis.prospects import Prospects, prospects
    from mjenv_agents.evaluation.arena import evaluate, round_robin
    from mjenv_agents.evaluation.report import Report
    from mjenv_agents.exporting import export
    from mjenv_agents.loading import load
    from mjenv_agents.networks.features.common import Features
    from mjenv_agents.networks.features.reading import feature_names
    from mjenv_agents.networks.registry import register_network
    from mjenv_agents.numpy_agent import NumpyAgent
    from mjenv_agents.policy import Policy
    from mjenv_agents.training.config import Config
    from mjenv_agents.training.loop import train

__all__ = [
    "Config",
    "Features",
    "NumpyAgent",
    "Policy",
    "Prospects",
    "Report",
    "evaluate",
    "export",
    "feature_names",
    "load",
    "prospects",
    "register_network",
    "round_robin",
    "train",
]

__getattr__, __dir__ = exports(
    __name__,
    {
        "evaluation.report": ["Report"],
        "evaluation.arena": ["evaluate", "round_robin"],
        "training.config": ["Config"],
        "numpy_agent": ["NumpyAgent"],
        "exporting": ["export"],
        "networks.registry": ["register_network"],
        "networks.features.common": ["Features"],
        "networks.features.reading": ["feature_names"],
        "loading": ["load"],
        "policy": ["Policy"],
        "analysis.prospects": ["Prospects", "prospects"],
        "training.loop": ["train"],
    },
)
