"""Tells a record's format by its text, and splits a text that holds several games."""

import json
import re
from collections.abc import Callable
from typing import Any

from mjenv._util.json_text import json_values
from mjenv._util.validation import InputError, require
from mjenv.records.events import Event
from mjenv.records.formats import botzone, mjai, tenhou_json, tenhou_xml

Reader = Callable[[str], list[Event]]

MAX_BYTES = 8 << 20  # a long match takes about 150 kB
MAX_COLLECTION_BYTES = 512 << 20  # of Botzone's hands

_SIGNS = re.compile(r'<mjloggm|"(type|logs?)"\s*:|#json=(\{|%7[Bb])')
_STARTS_AS_JSON = re.compile(r"[\s\[]*\{")
_GAME_IN_JSON = re.compile(r'"(?:start_game|log)"')
_UNDECODED = "\N{REPLACEMENT CHARACTER}"


def may_be_record(start: str) -> bool:
    return bool(_SIGNS.search(start)) or _is_collection(start)


def limit(start: str) -> int:
    """The most bytes that a text which starts so may have."""
    return MAX_COLLECTION_BYTES if _is_collection(start) else MAX_BYTES


def _is_collection(start: str) -> bool:
    return botzone.is_data_set(start) or botzone.is_log(start)


def split(text: str) -> list[tuple[Reader, str]]:
    """Gives each game's own text, with the function that reads it."""
    if text.lstrip().startswith("<"):
        return [(tenhou_xml.read, part) for part in tenhou_xml.split(text)]
    if botzone.is_data_set(text):
        return [(botzone.read_data_set, part) for part in botzone.split_data_set(text)]
    if botzone.is_log(text):
        matches = botzone.split_logs(value for _, value in json_values(text))
        return [(_read_botzone_log, json.dumps(match)) for match in matches]
    if tenhou_json.has_links(text) and not _STARTS_AS_JSON.match(text):
        games: list[Any] = _explaining(tenhou_json.from_links, text)
    elif len(_GAME_IN_JSON.findall(text)) > 1:
        values = _explaining(_values, text)
        games = values if all(map(_is_tenhou_json, values)) else mjai.split(values)
    else:
        return [(_read_json, text)]
    return [(_read_json, json.dumps(game)) for game in games] or [(_read_json, text)]


def read(reader: Reader, text: str) -> list[Event]:
    return _explaining(reader, text)


def _explaining(use: Callable[[str], Any], text: str) -> Any:
    """Adds the encoding to the causes of a refusal, if that may be what is wrong."""
    try:
        return use(text)
    except InputError as error:
        if _UNDECODED not in text and json.dumps(_UNDECODED)[1:-1] not in text:
            raise
        hint = "it is not UTF-8 text: if it is Shift-JIS or the like, save it as UTF-8"
        raise type(error)(f"{hint} ({error})") from None


def _read_botzone_log(text: str) -> list[Event]:
    return botzone.read_log(json.loads(text))


def _read_json(text: str) -> list[Event]:
    has_link = text.lstrip().startswith(("http://", "https://"))
    require(not has_link, "the link holds no game, which would follow #json=")
    values = _values(text)
    if values and _is_tenhou_json(values[0]):
        require(len(values) == 1, "something else follows the game")
        return tenhou_json.read(values[0])
    return mjai.read(values)


def _values(text: str) -> list[Any]:
    values: list[Any] = []
    try:
        values.extend(value for _, value in json_values(text))
    except InputError as error:
        require(values, f"not Tenhou XML or whole JSON: {error}")
        events = [{"type": value.get("type")} for value in values if isinstance(value, dict)]
        raise InputError(f"{mjai.whereabouts(events)}: {error}") from None
    return values


def _is_tenhou_json(value: Any) -> bool:
    return isinstance(value, dict) and "log" in value and "type" not in value
