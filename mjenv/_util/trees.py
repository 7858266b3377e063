"""The structure of a tree of arrays as JSON. Reading one imports nothing."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any

import jax
from jax.tree_util import PyTreeDef


def to_json(structure: PyTreeDef) -> Any:
    """Names each node's type, and gives the `repr` of its static fields."""
    if (node := structure.node_data()) is None:
        return None
    kind, static = node
    fields = list(map(repr, static)) if isinstance(static, tuple) else static
    return [kind.__module__, kind.__name__, fields, list(map(to_json, structure.children()))]


def from_json(data: Any, known: Mapping[str, Any]) -> PyTreeDef:
    """Undoes `to_json`, given the static fields by their `repr`. Any other raises `LookupError`."""
    if data is None:
        return jax.tree.structure(0)
    module, name, static, children = data
    kind = type(None) if name == "NoneType" else vars(sys.modules[module])[name]
    if static is not None and kind is not dict:
        static = tuple(known[each] for each in static)
    inner = [from_json(child, known) for child in children]
    return PyTreeDef.from_node_data_and_children(
        jax.tree_util.default_registry, (kind, static), inner
    )


def static_fields(structure: PyTreeDef) -> Iterator[Any]:
    node = structure.node_data()
    yield from node[1] if node and isinstance(node[1], tuple) else ()
    for child in structure.children():
        yield from static_fields(child)
