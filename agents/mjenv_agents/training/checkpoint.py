"""A run's weights on disk: a NumPy `.npz` archive with a JSON header. Nothing is pickled."""

import io
import json
import warnings
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import jax
import msgspec
import numpy as np

from mjenv._util.array_files import read_arrays
from mjenv._util.files import read_bytes, require_format
from mjenv._util.overrides import override
from mjenv._util.validation import InputError, require
from mjenv.env.env import Env
from mjenv.env.internals import rules_of
from mjenv_agents.networks import registry
from mjenv_agents.networks.features.common import FEATURE_SETS
from mjenv_agents.networks.network import NetworkPolicy, Weights
from mjenv_agents.networks.registry import Design
from mjenv_agents.training.config import Config

FORMAT = 2
FILE_NAME = "checkpoint.npz"
HEADER = "header.json"
MAX_BYTES = 1 << 30

_PROGRESS = "progress/"
_ADDED_FIELDS = "/ledger/laid_in_riichi", "/ledger/shots"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, OSError, RuntimeError)

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class _Header:
    """The keys of the header that loading reads. Format 1 lacks the last three."""

    env: str = ""
    version: str = ""
    observation_shape: tuple[int, ...] = ()
    num_actions: int = 0
    config: dict[str, Any] = field(default_factory=dict)
    steps: int = 0
    features: str = "v1"
    hooks: tuple[str, ...] = ()
    network_module: str = ""


@dataclass(frozen=True)
class Checkpoint:
    config: Config
    steps: int
    policy: NetworkPolicy
    hooks: list[str] = field(default_factory=list)  # the names of those that the run was given
    # A run also keeps its optimiser and, until it ends, its tables, under the keys of `named`.
    progress: Arrays = field(default_factory=dict)

    @property
    def weights(self) -> Weights:
        return self.policy.weights


def design_of(config: Config, hooks: Sequence[str]) -> Design:
    """Describes a config's network. Start states of a user's own may vary the scores."""
    stated = {"hidden_sizes": config.hidden_sizes, "critic_sees_all": config.critic_sees_all}
    options = {name: value for name, value in stated.items() if value} | config.network_options
    is_match = config.options.get("episode") == "match"
    sees_match = is_match or "start_state" in hooks
    name, features = config.network or "shared", config.features or "v2"
    return Design(name, options, config.precision, features, sees_match, is_match)


def named(tree: Any) -> dict[str, Any]:
    """The leaves of a tree by their paths."""
    leaves = jax.tree.leaves_with_path(tree)
    return {jax.tree_util.keystr(path, simple=True, separator="/"): leaf for path, leaf in leaves}


def fill(shapes: Any, arrays: Arrays) -> Any:
    """The inverse of `named`, checked against a tree of `shapes`."""
    for name, wanted in named(shapes).items():
        require(
            name in arrays,
            f"it lacks the array {name}: was it cut short, or has its network changed?",
        )
        found, expected = (
            f"{_stored_type(x.dtype)}{list(x.shape)}" for x in (arrays[name], wanted)
        )
        require(found == expected, f"{name} is {found}, not {expected}")
        require(np.isfinite(arrays[name]).all(), f"{name} holds numbers that are not finite")
    leaves = [np.asarray(arrays[name], wanted.dtype) for name, wanted in named(shapes).items()]
    return jax.tree.unflatten(jax.tree.structure(shapes), leaves)


def with_added_fields(shapes: Any, arrays: Arrays) -> Arrays:
    """Gives the tables of 0.2.0 and before the fields that came later, as a new hand has them."""
    added = {name: x for name, x in named(shapes).items() if name.endswith(_ADDED_FIELDS)}
    return {name: np.zeros(x.shape, x.dtype) for name, x in added.items()} | arrays


def _fingerprint(env: Env) -> dict[str, Any]:
    """What tells whether weights make sense in an env. Other rule options may differ."""
    shape = env.observation_shape
    return {"env": env.id, "observation_shape": shape, "num_actions": env.num_actions}


def to_bytes(checkpoint: Checkpoint) -> bytes:
    network = checkpoint.policy.network
    env = network.env
    header = {
        "format": FORMAT,
        **_fingerprint(env),
        "version": env.version,
        "options": env.options,
        "config": checkpoint.config.to_dict(),
        "network_module": registry.home_of(network.name),
        "features": network.feature_set.name,
        "hooks": checkpoint.hooks,
        "steps": checkpoint.steps,
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(HEADER, json.dumps(header, indent=1))
        progress = {_PROGRESS + name: array for name, array in checkpoint.progress.items()}
        for name, array in (named(checkpoint.weights) | progress).items():
            with archive.open(f"{name}.npy", "w") as file:
                np.save(file, np.asarray(array, _stored_type(array.dtype)), allow_pickle=False)
    return buffer.getvalue()


def _stored_type(dtype: Any) -> np.dtype:
    """NumPy's files have no bfloat16, so it is kept as float32, which holds it exactly."""
    return np.dtype(np.float32 if dtype == jax.numpy.bfloat16 else dtype)


def load(path: Path, env: Env) -> Checkpoint:
    data = read_bytes(path, MAX_BYTES)
    try:
        try:
            header, arrays = _unpack(data, env)
        except _DAMAGE as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"it is damaged or is not a checkpoint ({cause})") from None
        features = header.features
        require(features in FEATURE_SETS, f"its features, {features!r:.20}, need a newer mjenv")
        config = replace(Config.from_dict(header.config), features=features)
        design = design_of(config, header.hooks)
        registry.require_registered(design.name, header.network_module)
        network = design.build(env)
        policy = NetworkPolicy(fill(network.check(), arrays), network)
    except ValueError as error:
        raise InputError(f"cannot load {path}: {error}") from error.__cause__
    progress = {
        name.removeprefix(_PROGRESS): array
        for name, array in arrays.items()
        if name.startswith(_PROGRESS)
    }
    return Checkpoint(config, header.steps, policy, list(header.hooks), progress)


def config_of(path: Path) -> Config:
    """Reads the config alone, which needs neither the game nor the network."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open(HEADER) as file:
            header = msgspec.convert(json.loads(file.read(MAX_BYTES)), dict)
        require_format(header["format"], FORMAT)
        return Config.from_dict(msgspec.convert(header["config"], dict))
    except (*_DAMAGE, ValueError) as error:
        raise InputError(f"cannot read {path}: {error}") from None


def _unpack(data: bytes, env: Env) -> tuple[_Header, Arrays]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        require(size <= MAX_BYTES, f"it unpacks to more than {MAX_BYTES >> 20} MiB")
        stated = json.loads(archive.read(HEADER))
        require(isinstance(stated, dict), f"it is damaged: {HEADER} must hold an object")
        require_format(stated["format"], FORMAT)
        is_first_format, names = stated["format"] < 2, [*vars(_Header())]
        keys = {name: stated[name] for name in (names[:-3] if is_first_format else names)}
        header = override(_Header(), keys, "it is damaged: its")
        for name, ours in _fingerprint(env).items():
            theirs = getattr(header, name)
            require(theirs == ours, f"it was trained for {name} {theirs}, not {ours}")
        # A corrected rule must not lock weights away.
        if header.version not in (env.version, *rules_of(env).earlier_versions):
            versions = f"{header.version}, and {env.id} is now {env.version}"
            warnings.warn(f"this checkpoint was trained under {versions}", stacklevel=1)
        arrays = read_arrays(archive)
    return header, {_renamed(name) if is_first_format else name: x for name, x in arrays.items()}


def _renamed(name: str) -> str:
    """Format 1 had other names for two fields of a table."""
    name = name.replace("/_table/extra", "/_table/ledger")
    return name.replace("/_table/match/passes", "/_table/match/dealer_rotations")
