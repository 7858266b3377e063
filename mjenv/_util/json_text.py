"""JSON as people save it: many values to a file, with comments and trailing commas."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from mjenv._util.validation import InputError, require

MAX_DEPTH = 32

_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|(?://|#)[^\n]*|/\*[\s\S]*?(?:\*/|\Z)")
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])")
_NOT_A_BRACKET = re.compile(rf'{_STRING}|[^"\[\]{{}}\n]++')
_STEPS = {"[": 1, "{": 1, "]": -1, "}": -1, "\n": 0}
_BETWEEN_VALUES = re.compile(r"[\s,\[\]\ufeff]*")


def json_values(text: str) -> Iterator[tuple[int, Any]]:
    """Yields each value with its line. Lists at the top level are opened, however deep."""
    text = _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    brackets = _NOT_A_BRACKET.sub("", text)
    for place, depth in enumerate(accumulate(map(_STEPS.__getitem__, brackets))):
        if depth > MAX_DEPTH:
            raise _too_deep(brackets.count("\n", 0, place) + 1)
    text, decoder = _TRAILING_COMMA.sub(r"\1", text), json.JSONDecoder()
    line, start, end = 1, 0, 0
    while (gap := _BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(f"line {error.lineno}: not JSON: {error.msg}") from None
        except ValueError:
            raise InputError(f"line {line}: a number has too many digits") from None
        except RecursionError:  # Stray closing brackets can hide the depth from the count.
            raise _too_deep(line) from None
        yield line, value
    require(brackets.count("[") <= brackets.count("]"), f"line {line}: the list is cut short")


def _too_deep(line: int) -> InputError:
    return InputError(f"line {line}: nested more than {MAX_DEPTH} deep")
