"""Tells a record's format by its text, and splits a stream of text into its games."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from mjenv._util.json_text import JsonError, json_values
from mjenv._util.validation import InputError, require
from mjenv.records.events import Event
from mjenv.records.formats import botzone, mjai, tenhou_json, tenhou_xml

Reader = Callable[[str], list[Event]]
Part = tuple[Reader, str]  # one game's own text, with the function that reads it

BLOCK = 1 << 20  # characters that are read at once
MAX_GAME = 8 << 20  # A long match takes about 150 thousand.
NO_RECORD = (
    "it is no record that mjenv reads: those are its saved games, mjai, Tenhou XML, tenhou.net/6"
    " JSON or links to it, Botzone's hands, and the database of houou-logs"
)

_SIGNS = re.compile(r'<mjloggm|"(type|logs?)"\s*:|#json=(\{|%7[Bb])')
_STARTS_AS_JSON = re.compile(r"[\s\[]*\{")
_GAME_IN_JSON = re.compile(r'"(?:start_game|log)"')
_PLAY_IN_JSON = re.compile(r'"\s*(?:start_game|start_kyoku|tsumo|dahai)\s*"|"log"\s*:\s*\[', re.I)
_NOT_WHOLE = "not Tenhou XML or whole JSON, saved as UTF-8"


class NoRecordError(InputError):
    """The file is whole JSON, but of no format that mjenv reads."""


def may_be_record(start: str) -> bool:
    return bool(_SIGNS.search(start)) or botzone.is_data_set(start) or botzone.is_log(start)


def split(blocks: Iterator[str]) -> Iterator[Part]:
    """Yields the games in a text, and holds no more of it than a game and a few blocks."""
    since_a_game = 0

    def limited() -> Iterator[str]:
        nonlocal since_a_game
        for block in blocks:
            since_a_game += len(block)
            require(since_a_game <= MAX_GAME, f"a game passes the limit of {MAX_GAME >> 20} MiB")
            yield block

    for part in _split(limited()):
        since_a_game = 0
        yield part


def _split(blocks: Iterator[str]) -> Iterator[Part]:
    first = next(blocks, "")
    is_whole, blocks = len(first) < BLOCK, chain([first], blocks)
    if first.lstrip().startswith("<") and "<mjloggm" in first:
        parts = _cut(blocks, tenhou_xml.GAME_ENDS)
        yield tenhou_xml.read, next(parts)
        yield from ((tenhou_xml.read, x.lstrip("\ufeff \n")) for x in parts if "<mjloggm" in x)
    elif botzone.is_data_set(first):
        parts = _cut(blocks, botzone.HAND_STARTS)
        yield from ((botzone.read_data_set, part) for part in parts if part.strip())
    elif botzone.is_log(first):
        matches = botzone.split_logs(value for _, value in json_values(blocks))
        yield from ((_read_botzone_log, json.dumps(match)) for match in matches)
    elif tenhou_json.has_links(first) and not _STARTS_AS_JSON.match(first):
        games = tenhou_json.from_links("".join(blocks))
        yield from ((_read_json, json.dumps(game)) for game in games)
    elif is_whole and _PLAY_IN_JSON.search(first) and len(_GAME_IN_JSON.findall(first)) <= 1:
        yield _read_json, first  # It is parsed only once, and perhaps by another process.
    else:
        yield from ((_read_json, json.dumps(game)) for game in _games_in_json(first, blocks))


def _cut(blocks: Iterable[str], between: re.Pattern[str]) -> Iterator[str]:
    rest = ""
    for block in blocks:
        *parts, rest = between.split(rest + block)
        yield from parts
    yield rest


def _games_in_json(first: str, blocks: Iterator[str]) -> Iterator[Any]:
    has_link = first.lstrip().startswith(("http://", "https://"))
    require(not has_link, "the link holds no game, which would follow #json=")
    values = _values(blocks)
    if not _PLAY_IN_JSON.search(first):
        require(_STARTS_AS_JSON.match(first) or not first.strip(), NO_RECORD)
        # A record that was cut short is refused here as damaged.
        require(list(islice(values, 1)), "the file holds nothing")
        raise NoRecordError(NO_RECORD)
    start = next(values, None)
    values = chain([start], values)
    yield from values if _is_tenhou_json(start) else mjai.split(values)


def _read_botzone_log(text: str) -> list[Event]:
    return botzone.read_log(json.loads(text))


def _read_json(text: str) -> list[Event]:
    values = list(_values([text]))
    if values and _is_tenhou_json(values[0]):
        require(len(values) == 1, "something else follows the game")
        return tenhou_json.read(values[0])
    return mjai.read(values)


def _values(blocks: Iterable[str]) -> Iterator[Any]:
    """Yields JSON values. A fault is placed by the hand and the event of its game."""
    hands = events = 0
    try:
        for _, value in json_values(blocks):
            kind = value.get("type") if isinstance(value, dict) else None
            hands, events = (0, 1) if kind == "start_game" else (hands, events + 1)
            hands += kind == "start_kyoku"
            yield value
    except JsonError as error:
        place = f"hand {hands}, event {events + 1}" if events else _NOT_WHOLE
        raise InputError(f"{place}: {error}") from None


def _is_tenhou_json(value: Any) -> bool:
    return isinstance(value, dict) and "log" in value and "type" not in value
