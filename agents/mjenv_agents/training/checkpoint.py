"""A run's weights on disk: a NumPy `.npz` archive with a JSON header. Nothing is pickled."""

import io
import json
import warnings
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jax
import numpy as np

from mjenv._util.files import read_bytes, require_format, write_atomically
from mjenv._util.validation import InputError, require
from mjenv._xla.programs import usual_promotion
from mjenv.env.env import Env
from mjenv_agents.networks import network
from mjenv_agents.networks.features.common import FEATURE_SETS, FeatureSet
from mjenv_agents.networks.network import NetworkPolicy, Weights
from mjenv_agents.training.config import Config

FORMAT = 2
FILE_NAME = "checkpoint.npz"
MAX_BYTES = 1 << 30

_HEADER = "header.json"
_PROGRESS = "progress/"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, OSError, RuntimeError, TypeError)

Header = dict[str, Any]
Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Checkpoint:
    config: Config
    steps: int
    weights: Weights
    feature_set: FeatureSet
    # An unfinished run also keeps its optimiser, tables and so on, under the keys of `named`.
    progress: Arrays = field(default_factory=dict)

    def policy(self, env: Env) -> NetworkPolicy:
        return NetworkPolicy(self.weights, network.build(self.config, env, self.feature_set))


def named(tree: Any) -> dict[str, Any]:
    """The leaves of a tree by their paths."""
    leaves = jax.tree.leaves_with_path(tree)
    return {jax.tree_util.keystr(path, simple=True, separator="/"): leaf for path, leaf in leaves}


def fill(shapes: Any, arrays: Arrays) -> Any:
    """The inverse of `named`, checked against a tree of `shapes`."""
    for name, wanted in named(shapes).items():
        require(name in arrays, f"{name} is missing")
        found, expected = (f"{x.dtype}{list(x.shape)}" for x in (arrays[name], wanted))
        require(found == expected, f"{name} is {found}, not {expected}")
        require(np.isfinite(arrays[name]).all(), f"{name} holds numbers that are not finite")
    return jax.tree.unflatten(jax.tree.structure(shapes), [arrays[name] for name in named(shapes)])


def _fingerprint(env: Env) -> dict[str, Any]:
    """What tells whether weights make sense in an env. Other rule options may differ."""
    shape = list(env.observation_shape)
    return {"env": env.id, "observation_shape": shape, "num_actions": env.num_actions}


def save(path: Path, env: Env, checkpoint: Checkpoint) -> None:
    header = {
        "format": FORMAT,
        **_fingerprint(env),
        "version": env.version,
        "options": env.options,
        "config": checkpoint.config.to_dict(),
        "features": checkpoint.feature_set.name,
        "steps": checkpoint.steps,
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(_HEADER, json.dumps(header, indent=1))
        progress = {_PROGRESS + name: array for name, array in checkpoint.progress.items()}
        for name, array in (named(checkpoint.weights) | progress).items():
            with archive.open(f"{name}.npy", "w") as file:
                np.save(file, np.asarray(array), allow_pickle=False)
    write_atomically(path, buffer.getvalue())


def load(path: Path, env: Env) -> Checkpoint:
    data = read_bytes(path, MAX_BYTES)
    try:
        return _read(data, env)
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged or is not a checkpoint ({error})") from None
    except ValueError as error:
        raise InputError(f"cannot load {path}: {error}") from None


@usual_promotion()
def _read(data: bytes, env: Env) -> Checkpoint:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        require(size <= MAX_BYTES, f"it unpacks to more than {MAX_BYTES >> 20} MiB")
        header = json.loads(archive.read(_HEADER))
        require_format(header["format"], FORMAT)
        for name, ours in _fingerprint(env).items():
            require(header[name] == ours, f"it was trained for {name} {header[name]}, not {ours}")
        if header["version"] != env.version:  # A corrected rule must not lock weights away.
            versions = f"{header['version']}, and {env.id} is now {env.version}"
            warnings.warn(f"this checkpoint was trained under {versions}", stacklevel=1)
        arrays = {
            name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
            for name in archive.namelist()
            if name != _HEADER
        }
    if header["format"] < 2:
        header, arrays = _from_format_1(header, arrays)
    config, features = Config.from_dict(header["config"]), header["features"]
    require(features in FEATURE_SETS, f"its features, {features!r:.20}, need a newer mjenv")
    feature_set = FEATURE_SETS[features]
    shapes = jax.eval_shape(
        network.build(config, env, feature_set).init_params, jax.random.PRNGKey(0)
    )
    progress = {
        name.removeprefix(_PROGRESS): array
        for name, array in arrays.items()
        if name.startswith(_PROGRESS)
    }
    return Checkpoint(config, header["steps"], fill(shapes, arrays), feature_set, progress)


def _from_format_1(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    """Format 1 knew one set of features, and had other names for two fields of a table."""

    def renamed(name: str) -> str:
        name = name.replace("/_table/extra", "/_table/ledger")
        return name.replace("/_table/match/passes", "/_table/match/dealer_rotations")

    return header | {"features": "v1"}, {renamed(name): x for name, x in arrays.items()}
