"""What a study compares."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mjenv._util.overrides import override
from mjenv._util.validation import require
from mjenv_agents.training.config import Config, read_toml

FORMAT = 1

_MOST_RUNS, _MOST_DEALS = 1000, 10**7
_OWN_KEYS = ("env", "options", "seed")  # of a `Config`, which the study fills in


@dataclass(frozen=True)
class Study:
    """A game, and several settings of its options to compare.

    docs/change-rules/studies.md lists the keys.

    Example:
        >>> settings = {"three": {"num_players": 3}, "four": {"num_players": 4}}
        >>> mjenv_agents.Study("suzume_jong", settings).seeds
        3
    """

    env: str = ""
    settings: dict[str, Any] = field(default_factory=dict)  # options by name; the first is the base
    options: dict[str, Any] = field(default_factory=dict)  # that all settings share
    training: dict[str, Any] = field(default_factory=dict)  # keys of a `Config`
    statistics: tuple[str, ...] = ()  # empty: all those that take no qualifier
    seeds: int = 3  # agents for each setting
    deals: int = 2000  # episodes that each agent plays

    @staticmethod
    def from_file(path: str | Path) -> "Study":
        """Reads a TOML file at `path`."""
        return read_toml(path, FORMAT, _from_dict, lambda settings: settings.get("training"))

    def _config(self, setting: str, seed: int) -> Config:
        own = {"env": self.env, "options": self.options | self.settings[setting], "seed": seed}
        return Config.from_dict({"evaluations": 0} | self.training | own)


def _from_dict(keys: dict[str, Any]) -> Study:
    study = override(Study(), keys, "study key")
    require(study.env, "a study needs its `env`")
    require(len(study.settings) >= 2, "a study needs at least two [settings.NAME] to compare")
    for name, options in study.settings.items():
        require(isinstance(options, dict), f"the setting {name!r} must be a table of options")
    require(study.seeds >= 2, "seeds must be at least 2, or their spread is unknown")
    runs = study.seeds * len(study.settings)
    require(runs <= _MOST_RUNS, f"a study has at most {_MOST_RUNS:,} runs, not {runs:,}")
    require(10 <= study.deals <= _MOST_DEALS, f"deals must be 10 to {_MOST_DEALS:,}")
    for name in _OWN_KEYS:
        require(name not in study.training, f"[training] takes no {name!r}: the study sets it")
    return study


def checked(study: Study) -> Study:
    """Checks a script's study as a file's is."""
    return _from_dict(vars(study))
