"""The settings of a training run, and reading them from a TOML file."""

import dataclasses
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from mjenv._util.files import decode, read_bytes, require_format
from mjenv._util.overrides import override
from mjenv._util.validation import InputError, require

FORMAT = 1
MAX_BYTES = 1 << 20

_POSITIVE = (
    *("steps", "pool_size", "pool_interval", "teacher_steps", "record_epochs", "devices", "tables"),
    *("rollout_steps", "minibatches", "epochs", "clip", "max_grad_norm"),
    *("learning_rate", "imitation_learning_rate"),
)
_NOT_NEGATIVE = (
    *("entropy_weight", "final_entropy_weight", "value_weight", "reference_weight"),
    *("evaluations", "checkpoint_seconds"),
)


@dataclass(frozen=True)
class Config:
    """The settings of a run: PPO, after an optional warm start. docs/training.md lists the keys.

    Example:
        >>> mjenv_agents.Config(env="riichi", tables=256, rollout_steps=32).steps_per_iteration
        8192
    """

    env: str = "sparrow_mahjong"
    options: dict[str, Any] = field(default_factory=dict)  # keywords of `mjenv.make`
    seed: int = 0
    steps: int = 12_000_000  # of PPO, rounded up to whole iterations

    opponent: str = "self"  # or "pool", or any agent that `load` takes
    pool_size: int = 8
    pool_interval: int = 25  # iterations between additions to it

    network: Literal["shared", "flat"] = "shared"
    hidden_sizes: tuple[int, ...] = ()  # empty: the network's own default
    critic_sees_all: bool = False

    start_from: str | None = None  # a run's folder, or "ppo": its weights are the first
    teacher: str | None = None  # an agent to imitate first
    teacher_steps: int = 1_000_000
    records: tuple[str, ...] = ()  # files or folders of games to imitate first
    record_epochs: int = 1
    imitation_learning_rate: float = 1e-2  # of both

    devices: int | None = None  # over all hosts; None: as many as can share the tables evenly
    tables: int = 512  # over all devices
    rollout_steps: int = 64  # at each table, in one iteration
    minibatches: int = 32
    epochs: int = 1

    learning_rate: float = 3e-3  # falls in a straight line to zero
    discount: float = 1.0  # from one of a player's decisions to their next
    gae_lambda: float = 0.5
    clip: float = 0.2
    entropy_weight: float = 0.01
    final_entropy_weight: float | None = None  # reached in a straight line; None: no change
    value_weight: float = 1.0
    reference_weight: float = 0.0  # of the KL pull towards the reference policy
    reference_rate: float = 0.02  # how far that moves towards the learner in an iteration
    max_grad_norm: float = 1.0

    evaluations: int = 8  # against `greedy`, evenly spaced, and at least 10 iterations apart
    evaluation_deals: int = 1000
    checkpoint_seconds: float = 30.0
    tensorboard: bool = False

    def __post_init__(self) -> None:
        for name in _POSITIVE:
            value = getattr(self, name)
            require(value is None or value > 0, f"{name} must be above 0, not {value}")
        for name in _NOT_NEGATIVE:
            require((getattr(self, name) or 0) >= 0, f"{name} must not be negative")
        for name in ("discount", "gae_lambda", "reference_rate"):
            require(0 <= getattr(self, name) <= 1, f"{name} must be between 0 and 1")
        require(all(size > 0 for size in self.hidden_sizes), "hidden_sizes must be above 0")
        require(self.evaluation_deals >= 2, "evaluation_deals must be at least 2")
        require("env_id" not in self.options, "unknown option 'env_id': the game's key is `env`")
        require(not (self.teacher and self.records), "give a teacher or records, not both")
        require(
            self.steps_per_iteration % self.minibatches == 0,
            f"minibatches must divide tables x rollout_steps, which is {self.steps_per_iteration}",
        )
        require(self.iterations < 2**31, "steps make too many iterations")

    @property
    def steps_per_iteration(self) -> int:
        """The decisions in one iteration, over all tables."""
        return self.tables * self.rollout_steps

    @property
    def teacher_iterations(self) -> int:
        """The iterations spent imitating the teacher."""
        return -(-self.teacher_steps // self.steps_per_iteration) if self.teacher else 0

    @property
    def iterations(self) -> int:
        """The iterations of the whole run, the teacher's included."""
        return self.teacher_iterations + -(-self.steps // self.steps_per_iteration)

    @staticmethod
    def from_file(path: str | Path) -> "Config":
        """Reads a TOML file at `path` that lists departures from the defaults."""
        text = decode(read_bytes(Path(path), MAX_BYTES))
        try:
            settings = tomllib.loads(text)
            require(settings, "the file holds no settings")
            require_format(settings.pop("format", FORMAT), FORMAT)
            return Config.from_dict(settings)
        except RecursionError:
            raise InputError(f"{path}: nested too deeply") from None
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None

    @staticmethod
    def from_dict(settings: dict[str, Any]) -> "Config":
        """Makes a config from departures from the defaults, and checks their names and types."""
        return override(Config(), settings, "config key")

    def to_dict(self) -> dict[str, Any]:
        """Lists every key with its value."""
        return dataclasses.asdict(self)
