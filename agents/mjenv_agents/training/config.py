"""The settings of a training run, and reading them from a TOML file."""

import dataclasses
import tomllib
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar

from mjenv._util.files import decode, read_bytes, require_format
from mjenv._util.overrides import override
from mjenv._util.validation import InputError, require

T = TypeVar("T")

FORMAT = 1
MAX_BYTES = 1 << 20
IN_PYTHON = "py:"  # An agent's name that starts so is imported.
A_FUNCTION = "(a function)"  # This is stored in place of a policy that a script gave.
AGENT_KEYS = ("start_from", "teacher", "opponent", "evaluation_opponent")

_WIDEST_LAYER = 1 << 16

_POSITIVE = (
    *("steps", "pool_size", "pool_interval", "teacher_steps", "record_epochs", "devices", "tables"),
    *("rollout_steps", "minibatches", "epochs", "learned_share", "clip", "max_grad_norm"),
    *("learning_rate", "imitation_learning_rate"),
)
_NOT_NEGATIVE = (
    *("entropy_weight", "final_entropy_weight", "value_weight", "reference_weight"),
    *("final_learning_rate", "evaluations", "checkpoint_seconds", "keep_every"),
)
_OUTSIDE_THE_PROGRAM = (
    *("seed", "steps", "start_from", "teacher_steps", "records", "record_epochs", "devices"),
    *("imitation_learning_rate", "learning_rate", "final_learning_rate", "schedule", "discount"),
    *("gae_lambda", "clip", "entropy_weight", "final_entropy_weight", "value_weight"),
    *("reference_rate", "evaluations", "evaluation_opponent", "evaluation_deals"),
    *("checkpoint_seconds", "keep_every", "tensorboard", "permute_suits"),
)


@dataclass(frozen=True)
class Config:
    """The settings of a run: PPO, after an optional warm start.

    docs/train/training.md lists the keys.

    Example:
        >>> mjenv_agents.Config(env="riichi", tables=256, rollout_steps=32).steps_per_iteration
        8192
    """

    env: str = "sparrow_mahjong"
    options: dict[str, Any] = field(default_factory=dict)  # keywords of `mjenv.make`
    seed: int = 0
    steps: int = 12_000_000  # of PPO, rounded up to whole iterations

    opponent: str = "self"  # or "pool", any agent that `load` takes, or in a script a policy
    pool_size: int = 8
    pool_interval: int = 25  # iterations between additions to it

    network: str | None = None  # None: that of `start_from`, or else "shared"
    network_options: dict[str, Any] = field(default_factory=dict)  # keywords of its factory
    hidden_sizes: tuple[int, ...] = ()  # empty: the network's own default
    features: str | None = None  # a set of them; None: that of `start_from`, or else "v2"
    critic_sees_all: bool = False
    precision: Literal["float32", "bfloat16"] = "float32"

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
    learned_share: float = 1.0  # of the decisions; those with large advantages are preferred

    learning_rate: float = 3e-3
    discount: float = 1.0  # from one of a player's decisions to their next
    gae_lambda: float = 0.5
    clip: float = 0.2
    entropy_weight: float = 0.01
    final_entropy_weight: float | None = None  # None: no change
    value_weight: float = 1.0
    reference_weight: float = 0.0  # of the KL pull towards the reference policy
    reference_rate: float = 0.02  # how far that moves towards the learner in an iteration
    max_grad_norm: float = 1.0
    spread_placement: bool = True  # pay for places hand by hand, as the expected place changes

    evaluations: int = 8  # evenly spaced, and at least 10 iterations apart
    evaluation_opponent: str = "greedy"
    evaluation_deals: int = 1000
    checkpoint_seconds: float = 30.0
    keep_every: int = 0  # steps between the earlier checkpoints that are kept; 0 keeps none
    tensorboard: bool = False

    final_learning_rate: float = 0.0
    schedule: Literal["linear", "cosine"] = (
        "linear"  # of the learning rate and the entropy's weight
    )
    permute_suits: bool = False  # imitate each recorded decision with its suits renamed at random
    optimiser: Literal["adam", "muon"] = "adam"
    hindsight: bool = False  # take out of the advantages the luck that the wall explains

    def __post_init__(self) -> None:
        for name in _POSITIVE:
            value = getattr(self, name)
            require(value is None or value > 0, f"{name} must be above 0, not {value}")
        for name in _NOT_NEGATIVE:
            require((getattr(self, name) or 0) >= 0, f"{name} must not be negative")
        for name in ("discount", "gae_lambda", "reference_rate", "learned_share"):
            require(0 <= getattr(self, name) <= 1, f"{name} must be between 0 and 1")
        is_sound = all(0 < size <= _WIDEST_LAYER for size in self.hidden_sizes)
        require(is_sound, f"hidden_sizes must be above 0 and at most {_WIDEST_LAYER:,}")
        require(self.steps_per_iteration < 2**31, "tables x rollout_steps must be below 2**31")
        require(self.evaluation_deals >= 2, "evaluation_deals must be at least 2")
        require("env_id" not in self.options, "unknown option 'env_id': the game's key is `env`")
        require(self.records or not self.permute_suits, "permute_suits is for imitating records")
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
    def from_file(path: str | Path, *, accelerator: bool = False) -> "Config":
        """Reads a TOML file at `path` that lists departures from the defaults.

        With `accelerator`, the keys in the file's table of that name take the place of the others.
        """
        chosen = partial(_for_device, accelerator=accelerator)
        return read_toml(path, FORMAT, lambda settings: Config.from_dict(chosen(settings)), chosen)

    @staticmethod
    def from_dict(settings: dict[str, Any]) -> "Config":
        """Makes a config from departures from the defaults, and checks their names and types."""
        for name in settings.keys() - Config.__dataclass_fields__.keys():
            hint = f"{name!r} is a rule option, not a config key: put it under [options]"
            require(name not in _rule_options(settings.get("env", Config.env)), hint)
        return override(Config(), settings, "config key")

    @property
    def _program(self) -> str:
        """Sums up all the keys that an iteration's compiled program depends on."""
        keys = {name: x for name, x in vars(self).items() if name not in _OUTSIDE_THE_PROGRAM}
        return repr(keys | {"reference_weight": self.reference_weight > 0})

    def to_dict(self) -> dict[str, Any]:
        """Lists every key with its value."""
        return dataclasses.asdict(self)


def read_toml(
    path: str | Path,
    newest: int,
    build: Callable[[dict[str, Any]], T],
    training: Callable[[dict[str, Any]], Any],
) -> T:
    """Reads a file of settings, of which `training` picks out those of a `Config`."""
    text = decode(read_bytes(Path(path), MAX_BYTES))
    try:
        settings = tomllib.loads(text)
        require(settings, "the file holds no settings")
        require_format(settings.pop("format", newest), newest)
        keys = training(settings)
        for name in AGENT_KEYS if isinstance(keys, dict) else ():
            hint = f"a file imports nothing, so give it as --set {name}=py:MODULE:FACTORY"
            require(not str(keys.get(name)).startswith(IN_PYTHON), hint)
        return build(settings)
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _for_device(settings: dict[str, Any], accelerator: bool) -> dict[str, Any]:
    keys = dict(settings)
    changes = keys.pop("accelerator", {})
    require(isinstance(changes, dict), "accelerator must be a table of keys, under [accelerator]")
    require(changes or not accelerator, "it has no keys under [accelerator]")
    for name, value in changes.items() if accelerator else ():
        is_table = isinstance(value, dict) and isinstance(keys.get(name), dict)
        keys[name] = keys[name] | value if is_table else value
    return keys


def _rule_options(env_id: Any) -> Collection[str]:
    from mjenv import registry  # Importing it starts JAX, which only a refusal may do here.

    return registry.make(env_id).options if env_id in registry.available_envs() else ()
