"""Exports that load on first use.

Importing pgx starts JAX's backend, and `jax.distributed.initialize` refuses to run after that.
"""

import importlib
from collections.abc import Callable
from typing import Any


def exports(package: str, names_by_module: dict[str, list[str]]) -> tuple[Callable[..., Any], ...]:
    """A `__getattr__` and a `__dir__` for `package`."""

    def load(name: str) -> Any:
        for module, names in names_by_module.items():
            if name in names:
                return getattr(importlib.import_module(f"{package}.{module}"), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return load, lambda: [name for names in names_by_module.values() for name in names]
