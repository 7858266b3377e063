"""Builds frozen dataclasses from users' keywords, each checked against its field's type."""

import dataclasses
import math
import numbers
import types
import typing
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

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
            checked[name] = _convert(value, hint)
        except TypeError:
            raise InputError(f"{what} {name!r} must be {_describe(hint)}, not {value!r}") from None
        except OverflowError:
            raise InputError(f"{what} {name!r} is too large") from None
    try:
        return dataclasses.replace(record, **checked)
    except ValueError as error:  # A user's own variant refuses an option with a plain ValueError.
        raise InputError(str(error)) from None


def _convert(value: Any, hint: Any) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    is_flag = isinstance(value, bool)
    if origin in (types.UnionType, typing.Union):
        for alternative in arguments:
            try:
                return _convert(value, alternative)
            except TypeError:
                continue
    elif origin is Literal:
        if not is_flag and value in arguments:
            return arguments[arguments.index(value)]
    elif origin is tuple:
        if isinstance(value, list | tuple):
            return tuple(_convert(item, arguments[0]) for item in value)
    elif hint in (int, float):
        is_number = isinstance(value, numbers.Real) and not is_flag and math.isfinite(value)
        if is_number and (hint is float or value == int(value)):
            return hint(value)
    elif isinstance(value, origin or hint):
        return value
    raise TypeError


def _describe(hint: Any) -> str:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Literal:
        return " or ".join(map(repr, arguments))
    if origin is tuple:
        return f"a list, each item {_describe(arguments[0])}"
    if origin in (types.UnionType, typing.Union):
        return " or ".join(_describe(each) for each in arguments if each is not type(None))
    return _PLAIN_TYPES.get(hint, "a table")
