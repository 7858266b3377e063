"""Reads Botzone's hands of Chinese Official mahjong: the data set's text, and match logs."""

import contextlib
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, TypedDict

import msgspec

from mjenv._util.validation import InputError, choose, require
from mjenv.records import events
from mjenv.records.events import Event
from mjenv.variants.mcr.fan import CALCULATOR

TILES = {
    **{
        f"{code}{n}": f"{n}{suit}"
        for code, suit in zip("WBT", "mps", strict=True)
        for n in range(1, 10)
    },
    **dict(zip(("F1", "F2", "F3", "F4", "J1", "J2", "J3"), "ESWNCFP", strict=True)),
}
CODES = {name: code for code, name in TILES.items()}
HAND_STARTS = re.compile(r"^(?=[ \t]*Match\s)", re.MULTILINE)  # in the data set

_FAN = {fan.chinese: fan.name for fan in CALCULATOR.values()} | {"单钓": "single_wait"}
_OWN_WALL, _DEALT = 34, 13


class _Fan(TypedDict):
    name: str
    cnt: int


class _Display(TypedDict, total=False):
    """What the judge shows of a move."""

    action: str
    quan: Any  # the round's wind
    player: Any
    hand: list[list[str]]
    tile: str | None
    tileCHI: str | None
    fan: list[_Fan]
    fanCnt: int


class _Output(TypedDict, total=False):
    command: str
    content: dict[str, Any]  # by seat: its request, or at the end its points
    display: _Display


def tile(code: str) -> str:
    return TILES[choose(str(code).upper(), TILES, "tile")]


def number(word: Any, what: str) -> int:
    """Reads a seat or a wind."""
    require(str(word) in ("0", "1", "2", "3"), f"{what} must be 0 to 3, not {word!r:.20}")
    return int(word)


def start_hand(wind: int, hands: list[list[str]]) -> Event:
    start = {"type": "start_kyoku", "bakaze": events.WINDS[wind], "kyoku": 1, "oya": 0}
    return start | {"scores": [0] * 4, "tehais": hands}


def move(verb: str, seat: int, code: str | None, last: Event) -> Event:
    """Makes the event of a move, by its verb in the data set. `last` is the draw or move before.

    A chow's tile is its middle one, and a claimed pung or kong needs none.
    """
    verb, event = verb.lower(), dict[str, Any](actor=seat)
    if verb in ("draw", "play", "angang", "bugang"):
        own = tile(code or "")
        kind = {"draw": "tsumo", "play": "dahai", "angang": "ankan", "bugang": "kakan"}[verb]
        event |= {"type": kind} | ({} if kind == "ankan" else {"pai": own})
        return event | (
            {"consumed": [own] * (3 + (kind == "ankan"))} if kind in events.KONGS else {}
        )
    kinds = {"chi": "chi", "peng": "pon", "gang": "daiminkan", "hu": "hora"}
    kind = kinds[choose(verb, kinds, "move")]
    require("pai" in last, f"there is no tile for {verb}")
    event |= {"type": kind, "target": last["actor"], "pai": last["pai"]}
    if kind == "chi":
        middle = tile(code or "")
        run = [f"{int(middle[0]) + n}{middle[1]}" for n in (-1, 0, 1)] if middle[1:] else []
        return event | {"consumed": [name for name in run if name != last["pai"]]}
    return event | ({} if kind == "hora" else {"consumed": [last["pai"]] * (2 + (verb == "gang"))})


def _value(total: Any, fan: Iterable[tuple[str, Any]]) -> Event:
    counts = {name.removeprefix("独听・"): int(count) for name, count in fan}
    for name in counts:
        require(name in _FAN, f"unknown fan {name!r:.40}: is the file saved as UTF-8?")
    return {"points": int(total), "patterns": {_FAN[name]: n for name, n in counts.items()}}


def _game(names: list[str], played: list[Event]) -> list[Event]:
    start = events.start_game("mcr", {"preset": "botzone"}, names)
    return [start, *played, {"type": "end_kyoku"}, {"type": "end_game"}]


def is_data_set(text: str) -> bool:
    return re.match(r"\s*Match\s", text) is not None


def read_data_set(text: str) -> list[Event]:
    """Reads one hand of the data set."""
    played = [start_hand(0, [[] for _ in range(4)])]
    for line in filter(str.strip, text.splitlines()):
        try:
            _take_line(played, line.split())
        except (LookupError, ValueError) as error:
            raise InputError(f"the line {line.strip()!r:.80}: {_cause(error)}") from None
    return _game([], played)


def _cause(error: Exception) -> str:
    if isinstance(error, InputError | msgspec.ValidationError):
        return str(error)
    return f"it lacks {error}" if isinstance(error, KeyError) else "it is damaged"


def _take_line(played: list[Event], words: list[str]) -> None:
    start, last = played[0], played[-1]
    match [words[0].capitalize(), *words[1:]]:
        case ["Match", *_]:
            pass
        case ["Wind", wind]:
            start["bakaze"] = events.WINDS[number(wind, "the wind")]
        case ["Player", seat, "Deal", *codes]:
            start["tehais"][number(seat, "a seat")] = list(map(tile, codes))
        case ["Player", *_]:
            clauses = map(str.split, re.split("(?i) Ignore ", " ".join(words)))
            made, *ignored = (move(x[2], number(x[1], "a seat"), x[3], last) for x in clauses)
            played.append(made | ({"overruled": ignored} if ignored else {}))
        case ["Huang"]:
            played.append({"type": "ryukyoku", "reason": "exhaustive_draw"})
        case ["Fan", total, fan] if last["type"] == "hora":
            last |= _value(total, (each.partition("*")[::2] for each in fan.split("+")))
        case ["Score", *changes] if last["type"] in ("hora", "ryukyoku"):
            last["deltas"] = list(map(int, changes))
        case _:
            raise InputError("it has no place here")


def is_log(text: str) -> bool:
    return '"canHu"' in text or '"walltiles' in text


def split_logs(values: Iterable[Any]) -> Iterator[dict[str, Any]]:
    """Yields each match. Its entries may have been saved alone, without the object around them."""
    entries: list[Any] = []
    for value in values:
        require(isinstance(value, dict), "a match log holds only JSON objects")
        if "logs" in value:
            yield value
            continue
        if "initdata" in value:  # The site saves a match's players and wall beside its hand.
            continue
        entries.append(value)
        if isinstance(output := value.get("output"), dict) and output.get("command") == "finish":
            yield {"logs": entries}
            entries = []
    if entries:
        yield {"logs": entries}


def read_log(match: dict[str, Any]) -> list[Event]:
    played, answers = list[Event](), dict[str, Any]()
    for count, entry in enumerate(match["logs"] if isinstance(match["logs"], list) else [], 1):
        try:
            if "output" in msgspec.convert(entry, dict):
                output = msgspec.convert(entry["output"], _Output, strict=False)
                played += _shown(output, played, answers)
            else:
                answers = entry
        except (LookupError, ValueError) as error:
            raise InputError(f"entry {count} of the log: {_cause(error)}") from None
    require(played, "the log holds no hand")
    try:
        players = msgspec.convert(match.get("players") or [], list[dict[str, Any] | None])
        names = [str((player or {}).get("name") or "") for player in players]
        played[0] |= _wall(match.get("initdata"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"the players or the initdata are damaged ({error})") from None
    return _game(names, played)


def _wall(initdata: Any) -> Event:
    """Lays the four walls out as `Env.init_from` takes them. Each is taken from its end."""
    given = json.loads(initdata) if initdata and isinstance(initdata, str) else initdata or {}
    codes = msgspec.convert(msgspec.convert(given, dict).get("walltiles", ""), str)
    tiles = list(map(tile, codes.split()))
    walls = [tiles[first : first + _OWN_WALL][::-1] for first in range(0, len(tiles), _OWN_WALL)]
    draws = [x for lap in zip(*(wall[_DEALT:] for wall in walls), strict=True) for x in lap]
    return {"wall": [x for wall in walls for x in wall[:_DEALT]] + draws} if tiles else {}


def _shown(output: _Output, played: list[Event], answers: dict[str, Any]) -> list[Event]:
    """Reads what the judge shows after these `answers`."""
    shown = output["display"]
    action = shown["action"]
    if action == "INIT":
        return [start_hand(number(shown["quan"], "the wind"), [])]
    if action == "DEAL":
        played[0]["tehais"] = [list(map(tile, hand)) for hand in shown["hand"]]
        return []
    if action == "HUANG":
        return [{"type": "ryukyoku", "reason": "exhaustive_draw", "deltas": [0] * 4}]
    last, seat = played[-1], number(shown["player"], "a seat")
    if output["command"] == "finish":
        deltas = {"deltas": [output["content"][str(each)] for each in range(4)]}
        if action != "HU":
            foul = {"type": "ryukyoku", "reason": "false_win" if action == "WH" else "foul"}
            return [foul | {"actor": seat} | deltas]
        value = _value(shown["fanCnt"], ((x["name"], x["cnt"]) for x in shown["fan"]))
        return [_with_overruled(move("Hu", seat, None, last), answers, last) | value | deltas]
    if action in ("DRAW", "PLAY", "BUGANG") or (action == "GANG" and last["type"] == "tsumo"):
        return [move("AnGang" if action == "GANG" else action, seat, shown["tile"], last)]
    claim = _with_overruled(move(action, seat, shown.get("tileCHI"), last), answers, last)
    return [claim] if action == "GANG" else [claim, move("Play", seat, shown["tile"], last)]


def _with_overruled(claim: Event, answers: dict[str, Any], offer: Event) -> Event:
    """Adds the weaker claims. The judge does not check those, so one may make no sense."""
    weaker = []
    for seat in {0, 1, 2, 3} - {claim["actor"], offer["actor"]}:
        answer = msgspec.convert(answers.get(str(seat), {}), dict)
        verb, *codes = str(answer.get("response") or "PASS").split()
        with contextlib.suppress(InputError):
            weaker.append(move(verb, seat, codes[0] if codes else None, offer))
    sound = [x for x in weaker if x["type"] != "chi" or len(x["consumed"]) == 2]
    sound = [x for x in sound if x["type"] in ("hora", *events.CLAIMS) and offer["type"] != "tsumo"]
    return claim | ({"overruled": sound} if sound else {})
