"""Builds frozen dataclasses from users' keywords, each checked against its field's type."""

import dataclasses
import math
import types
import typing
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

import msgspec
import numpy as np

from mjenv._util.validation import InputError, choose

T = TypeVar("T")

_PLAIN_TYPES = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def override(defaults: T, changes: Mapping[str, Any], what: str) -> T:
    """A copy of the dataclass `defaults` with `changes`, each checked against its field's type."""
    record: Any = defaults
    hints = typing.get_type_hints(type(record))
    names = [field.name for field in dataclasses.fields(record)]
    checked = {}
    for name, value in changes.items():
        hint = hints[choose(name, names, what)]
        try:
            checked[name] = msgspec.convert(_plain(value), hint)
        except ValueError:
            raise InputError(f"{what} {name!r} must be {_describe(hint)}, not {value!r}") from None
        except OverflowError:
            raise InputError(f"{what} {name!r} is too large") from None
    try:
        return dataclasses.replace(record, **checked)
    except ValueError as error:  # A user's own variant refuses an option with a plain ValueError.
        raise InputError(str(error)) from None


def _plain(value: Any) -> Any:
    """Lets NumPy's numbers stand for Python's, and a float such as 1e6 for a whole number."""
    match value:
        case np.generic() | np.ndarray():
            return _plain(value.tolist())
        case list() | tuple():
            return list(map(_plain, value))
        case int() | float() if not math.isfinite(value):
            raise ValueError(value)
        case float() if value.is_integer():
            return int(value)
    return value


def _describe(hint: Any) -> str:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Literal:
        return " or ".join(map(repr, arguments))
    if origin is tuple:
        return f"a list, each item {_describe(arguments[0])}"
    if origin in (types.UnionType, typing.Union):
        return " or ".join(_describe(each) for each in arguments if each is not type(None))
    return _PLAIN_TYPES.get(hint, "a table")
