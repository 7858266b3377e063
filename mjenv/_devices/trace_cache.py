"""Keeps traced programs from one command to the next. JAX's own cache spares only compiling.

A program is found again by the text of mjenv's source and by the `repr` of its static arguments.
Those say nothing of a user's code, so the cache is off in scripts, and once any has been loaded.
"""

import contextlib
import functools
import hashlib
import importlib.metadata
import importlib.util
import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np
import pyzstd

from mjenv import _ways
from mjenv._devices.cores import usable_cores
from mjenv._util import trees, user_modules
from mjenv._util.files import write_atomically

T = TypeVar("T")

MAX_BYTES = 256 << 20

_PACKAGES = "mjenv", "mjenv_agents"
_LIBRARIES = "chex", "flax", "jax", "jaxlib", "numpy", "pgx"
_CHECKED: Any = {pyzstd.CParameter.compressionLevel: 1, pyzstd.CParameter.checksumFlag: 1}

folder: Path | None = None  # Only this user may write there, since programs are code.


def cached_trace(function: Callable[..., T]) -> Callable[..., T]:
    """Goes straight under `jax.jit`, on a function that nothing will `vmap` or differentiate."""

    def export(call: "_Call") -> tuple[Any, bytes]:
        structures = []

        def flat(*arrays: Any) -> list[Any]:
            leaves, structure = jax.tree.flatten(call.on(*arrays))
            structures.append(structure)
            return leaves

        flat.__name__ = function.__name__
        exported = jax.export.export(jax.jit(flat))(*map(_type, call.arrays))
        return trees.to_json(structures[0]), bytes(exported.serialize())

    @functools.wraps(function)
    def traced(*arguments: Any) -> T:
        call = _Call(function, arguments)
        if found := call.kept("program", export):
            program = jax.export.deserialize(bytearray(found[1]))
            return found[0].unflatten(program.call(*call.arrays))
        return function(*arguments)

    return traced


def cached_types(function: Callable[..., T], *arguments: Any) -> T:
    """Computes `jax.eval_shape`. Arguments that are not arrays are static."""

    def evaluate(call: "_Call") -> tuple[Any, bytes]:
        leaves, structure = jax.tree.flatten(jax.eval_shape(call.on, *call.arrays))
        types = [(x.shape, x.dtype.name) for x in leaves]
        return trees.to_json(structure), json.dumps(types).encode()

    call = _Call(function, arguments)
    if found := call.kept("types", evaluate):
        return found[0].unflatten(jax.ShapeDtypeStruct(*each) for each in json.loads(found[1]))
    return jax.eval_shape(call.on, *call.arrays)


class _Call:
    """A function and its arguments, parted into arrays and static values."""

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self._function, (self._leaves, self._structure) = function, jax.tree.flatten(arguments)
        self.arrays = list(filter(_is_array, self._leaves))

    def on(self, *arrays: Any) -> Any:
        rest = iter(arrays)
        leaves = [next(rest) if _is_array(x) else x for x in self._leaves]
        return self._function(*jax.tree.unflatten(self._structure, leaves))

    def kept(
        self, kind: str, make: Callable[["_Call"], tuple[Any, bytes]]
    ) -> tuple[Any, bytes] | None:
        """Reads the results' structure and some data from the cache, or else makes them."""
        if (file := self._file(kind)) is None:
            return None
        try:
            header, _, data = pyzstd.decompress(file.read_bytes()).partition(b"\n")
            structure = json.loads(header)
            file.touch()
        except (OSError, ValueError, pyzstd.ZstdError):
            structure, data = make(self)
            _write(file, b"\n".join([json.dumps(structure).encode(), data]))
        try:
            return trees.from_json(structure, self._static_values()), data
        except LookupError:
            return None

    def _static_values(self) -> dict[str, Any]:
        """Lists the static arguments and their attributes, such as an env's rules."""
        given = [x for x in self._leaves if not _is_array(x)]
        given += trees.static_fields(self._structure)
        inner = [each for x in given for each in getattr(x, "__dict__", {}).values()]
        return {repr(x): x for x in (*inner, *given)}

    def _file(self, kind: str) -> Path | None:
        if folder is None or user_modules.any_loaded() or jax.default_backend() != "cpu":
            return None
        leaves = [_type(x) if _is_array(x) else (type(x), x) for x in self._leaves]
        name = f"{self._function.__module__}.{self._function.__qualname__}"
        text = f"{name} {self._structure} {leaves} {_ways.in_use.value} {_setting()}"
        # A module's function is known by its name. Any other address hides what it stands for.
        text = re.sub(r"<function (\w+) at 0x\w+>", r"\1", text)
        if " at 0x" in text or "<" in name:
            return None
        return folder / f"{hashlib.sha256(text.encode()).hexdigest()}.{kind}"


def _is_array(x: Any) -> bool:
    return isinstance(x, jax.Array | np.ndarray | np.generic | jax.ShapeDtypeStruct)


def _type(x: Any) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(x.shape, x.dtype, weak_type=getattr(x, "weak_type", False))


@functools.cache
def _setting() -> str:
    """Sums up all else that decides how a function is traced."""
    source = hashlib.sha256()
    for spec in filter(None, map(importlib.util.find_spec, _PACKAGES)):
        for file in sorted(Path(spec.origin or "").parent.rglob("*.py")):
            source.update(file.read_bytes())
    variables = sorted(x for x in os.environ.items() if x[0].startswith(("JAX_", "XLA_", "MJENV_")))
    versions = list(map(importlib.metadata.version, _LIBRARIES))
    return f"{source.hexdigest()} {variables} {versions} {jax.device_count()} {usable_cores()}"


def _write(file: Path, data: bytes) -> None:
    """Also drops the files that were used longest ago. Without the cache, work is only slower."""
    with contextlib.suppress(OSError):
        file.parent.mkdir(exist_ok=True)
        write_atomically(file, pyzstd.compress(data, _CHECKED))
        room = MAX_BYTES
        ours = file.parent.glob("[0-9a-f]" * 64 + ".*")  # Each is named by its SHA-256.
        for each in sorted(ours, key=lambda x: -x.stat().st_mtime):
            if (room := room - each.stat().st_size) < 0:
                each.unlink()
