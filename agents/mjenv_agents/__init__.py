"""Bots, PPO and an arena for mjenv's environments."""

from typing import TYPE_CHECKING

from mjenv._util.lazy import exports

if TYPE_CHECKING:
    from mjenv_agents.analysis.prospects import Prospects, prospects
    from mjenv_agents.evaluation.agreement import Agreement, agree
    from mjenv_agents.evaluation.contest import RoundRobin, evaluate, play_hands, round_robin
    from mjenv_agents.evaluation.hands import Hands
    from mjenv_agents.evaluation.report import Rates, Rating, Report
    from mjenv_agents.exporting import export
    from mjenv_agents.loading import load
    from mjenv_agents.networks.features.common import Features
    from mjenv_agents.networks.features.reading import feature_names
    from mjenv_agents.networks.registry import register_network
    from mjenv_agents.numpy_agent import NumpyAgent
    from mjenv_agents.policy import Policy
    from mjenv_agents.studies.config import Study
    from mjenv_agents.studies.findings import Finding
    from mjenv_agents.studies.running import study
    from mjenv_agents.training.config import Config
    from mjenv_agents.training.loop import train

__all__ = [
    "Agreement",
    "Config",
    "Features",
    "Finding",
    "Hands",
    "NumpyAgent",
    "Policy",
    "Prospects",
    "Rates",
    "Rating",
    "Report",
    "RoundRobin",
    "Study",
    "agree",
    "evaluate",
    "export",
    "feature_names",
    "load",
    "play_hands",
    "prospects",
    "register_network",
    "round_robin",
    "study",
    "train",
]

__getattr__, __dir__ = exports(
    __name__,
    {
        "evaluation.report": ["Rates", "Rating", "Report"],
        "evaluation.contest": ["RoundRobin", "evaluate", "play_hands", "round_robin"],
        "evaluation.agreement": ["Agreement", "agree"],
        "evaluation.hands": ["Hands"],
        "training.config": ["Config"],
        "numpy_agent": ["NumpyAgent"],
        "exporting": ["export"],
        "networks.registry": ["register_network"],
        "networks.features.common": ["Features"],
        "networks.features.reading": ["feature_names"],
        "loading": ["load"],
        "policy": ["Policy"],
        "analysis.prospects": ["Prospects", "prospects"],
        "studies.config": ["Study"],
        "studies.findings": ["Finding"],
        "studies.running": ["study"],
        "training.loop": ["train"],
    },
)
