"""Keeps users' text from acting on a terminal or a spreadsheet."""

import re

# Control characters, line separators, lone surrogates, and those that turn the text around.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """Spells out such characters, as in `\\x1b`, so that the text is one harmless line."""
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def as_cell(text: str) -> str:
    """Does the same for a CSV file, and marks what would be read as a formula as text."""
    return printable(f"'{text}" if text.lstrip().startswith(tuple("=+-@")) else text)
