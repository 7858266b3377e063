"""JSON as people save it: many values to a file, with comments and trailing commas.

Python's own parser reads the values, so that a large file streams at the speed of C.
"""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, pairwise
from typing import Any

from mjenv._util.validation import InputError

MAX_DEPTH = 32

_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|(?://|#)[^\n]*|/\*[\s\S]*?(?:\*/|\Z)")
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])")
_MAY_HAVE_TRAILING_COMMA = re.compile(r",\s*+[\]}]")
_NOT_A_BRACKET = re.compile(rf'(?:{_STRING}|[^"\[\]{{}}\n]++)++')
_STEPS = {"[": 1, "{": 1, "]": -1, "}": -1, "\n": 0}
_BETWEEN_VALUES = re.compile(r"[\s,\[\]\ufeff]*")


class JsonError(InputError):
    """The text is not JSON, even of a lenient kind."""


def json_values(text: str | Iterable[str]) -> Iterator[tuple[int, Any]]:
    """Yields each value with its line. Lists at the top level are opened, however deep.

    The text may come in blocks, which can end anywhere. Only a value's own are held at once.
    """
    rest, line, open_lists, decoder = "", 1, 0, json.JSONDecoder()
    for block, following in pairwise(chain([text] if isinstance(text, str) else text, [None])):
        is_last = following is None
        rest = _plain(rest + str(block), line, is_last)
        start = end = 0
        while gap := _BETWEEN_VALUES.match(rest, end):
            line, start = line + rest.count("\n", start, gap.end()), gap.end()
            open_lists += gap[0].count("[") - gap[0].count("]")
            if start == len(rest):
                break
            try:
                value, end = decoder.raw_decode(rest, start)
            except json.JSONDecodeError as error:
                if is_last or _is_settled(rest, error.pos):
                    place = line + rest.count("\n", start, error.pos)
                    raise JsonError(f"line {place}: not JSON: {error.msg}") from None
                break
            except ValueError:
                raise JsonError(f"line {line}: a number has too many digits") from None
            except RecursionError:  # Stray closing brackets can hide the depth from the count.
                raise _too_deep(line) from None
            if not (is_last or isinstance(value, dict) or _is_settled(rest, end)):
                break  # A number may go on in the next block.
            yield line, value
        rest = rest[start:]
    if open_lists > 0:
        raise JsonError(f"line {line}: the list is cut short")


def _is_settled(text: str, place: int) -> bool:
    """Whether the next block cannot change what stands at a place, as its line has ended."""
    return text.find("\n", place) >= 0 and not text.startswith("/*", place)


def _plain(text: str, line: int, is_last: bool) -> str:
    """Drops comments and trailing commas. A comment that the next block may go on with stays."""

    def without_comment(found: re.Match[str]) -> str:
        is_kept = found[1] or (found.end() == len(text) and not is_last)
        return found[0] if is_kept else "\n" * found[0].count("\n")

    # A substitution visits every string, so it is tried only where it could change something.
    plain = _COMMENT.sub(without_comment, text) if "/" in text or "#" in text else text
    brackets = _NOT_A_BRACKET.sub("", plain)
    for place, depth in enumerate(accumulate(map(_STEPS.__getitem__, brackets))):
        if depth > MAX_DEPTH:
            raise _too_deep(line + brackets.count("\n", 0, place))
    return _TRAILING_COMMA.sub(r"\1", plain) if _MAY_HAVE_TRAILING_COMMA.search(plain) else plain


def _too_deep(line: int) -> JsonError:
    return JsonError(f"line {line}: nested more than {MAX_DEPTH} deep")
