"""Reads Tenhou's XML records (mjlog)."""

import re
from collections import Counter
from typing import Any
from urllib.parse import unquote
from xml.parsers import expat

from mjenv._util.validation import InputError, require
from mjenv.records import events
from mjenv.records.events import Event, UnsupportedRulesError
from mjenv.records.formats import tenhou
from mjenv.tiles.kinds import RED, STANDARD

MAX_DEPTH = 8
MAX_NUMBER = 1_000_000
GAME_ENDS = re.compile(r"(?<=</mjloggm>)")  # Several files may have been joined into one.

Element = tuple[str, dict[str, str]]

_RED_IDS = (16, 52, 88)
_DRAWS, _DISCARDS = "TUVW", "DEFG"
_DRAW_OR_DISCARD = re.compile(f"([{_DRAWS}{_DISCARDS}])([0-9]+)")


def read(text: str) -> list[Event]:
    elements = _elements(text)
    reader = _Reader(*_rules(elements))
    for number, (tag, attributes) in enumerate(elements):
        try:
            reader.take(tag, attributes)
        except (LookupError, ValueError) as error:
            cause = error if isinstance(error, ValueError) else "a value is missing or out of range"
            where = f"hand {reader.hands}, element {number} <{tag[:20]}>"
            raise InputError(f"{where}: {cause}") from None
    reader.end_hand()
    if tenhou.has_custom_start(reader.events):
        raise UnsupportedRulesError("played under a lobby's custom rules: other starting points")
    return tenhou.close(reader.events, reader.final_scores, reader.results)


def _elements(text: str) -> list[Element]:
    elements: list[Element] = []
    depth = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > MAX_DEPTH:
            raise InputError(f"elements are nested more than {MAX_DEPTH} deep")
        require(elements or tag == "mjloggm", "not a Tenhou XML record: the root is not <mjloggm>")
        elements.append((tag, attributes))

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1

    def refuse_doctype(*_: Any) -> None:
        raise InputError("a record may not declare a DOCTYPE or entities")

    text = text.strip()
    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.StartDoctypeDeclHandler = refuse_doctype
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        hand = sum(tag == "INIT" for tag, _ in elements)
        raise InputError(f"truncated or damaged XML in hand {hand}: {error}") from None
    return elements


def _rules(elements: list[Element]) -> tuple[str, dict[str, Any]]:
    go = next((attributes for tag, attributes in elements if tag == "GO"), {})
    require(go.get("type", "").strip().isdecimal(), "no <GO type> says which rules were played")
    kind = int(go["type"])
    options = tenhou.options_of_type(kind)
    if go.get("csrule", "").strip(", "):
        raise UnsupportedRulesError("played under a lobby's custom rules")
    if any(tag == "INIT" and "shuffle" in attributes for tag, attributes in elements):
        # These were the rules in 2009.
        options |= {"dealer_stop": "win", "extension_rounds": 4 - options["rounds"]}
    return "sanma" if kind & tenhou.SANMA else "riichi", options


def _numbers(text: str) -> list[int]:
    numbers = [int(part) for part in text.split(",") if part.strip()]
    require(all(abs(number) <= MAX_NUMBER for number in numbers), "a number is out of range")
    return numbers


class _Reader:
    def __init__(self, env_id: str, options: dict[str, Any]) -> None:
        self.events = [events.start_game(env_id, options, [])]
        self.final_scores, self.results, self.hands = list[int](), list[float](), 0
        self._seats, reds = 3 if env_id == "sanma" else 4, _RED_IDS * options["red_fives"]
        self._names = [events.tile_name(STANDARD, x // 4 + RED * (x in reds)) for x in range(136)]
        self._drawn: int | None = None  # the id

    def take(self, tag: str, attributes: dict[str, str]) -> None:
        if tile_event := _DRAW_OR_DISCARD.fullmatch(tag):
            self._draw_or_discard(tile_event[1], int(tile_event[2]))
        elif tag == "UN" and not self.events[0]["names"]:  # A later one is a reconnection.
            names = (attributes.get(f"n{seat}", "") for seat in range(self._seats))
            self.events[0]["names"] = [unquote(name) for name in names]
            self.events[0] |= tenhou.ratings(attributes.get("rate", "").split(","), self._seats)
        elif tag == "INIT":
            self._deal(attributes)
        elif tag == "N":
            self._meld(self._seat(attributes["who"]), int(attributes["m"]))
        elif tag == "REACH":
            kind = "reach" if int(attributes["step"]) == 1 else "reach_accepted"
            self._add(kind, actor=self._seat(attributes["who"]))
        elif tag == "DORA":
            self._add("dora", dora_marker=self._tile(int(attributes["hai"])))
        elif tag in ("AGARI", "RYUUKYOKU"):
            self._result(tag, attributes)

    def end_hand(self) -> None:
        if self.events[-1]["type"] in ("hora", "ryukyoku"):
            self._add("end_kyoku")

    def _add(self, kind: str, **fields: Any) -> None:
        self.events.append({"type": kind} | fields)

    def _seat(self, text: str | int) -> int:
        if not 0 <= (seat := int(text)) < self._seats:
            raise InputError(f"there is no seat {text}")
        return seat

    def _tile(self, tile_id: int) -> str:
        if not 0 <= tile_id < len(self._names):
            raise InputError(f"there is no tile {tile_id}")
        return self._names[tile_id]

    def _tiles(self, ids: list[int]) -> list[str]:
        return [self._tile(tile_id) for tile_id in ids]

    def _points(self, hundreds: list[int]) -> list[int]:
        require(len(hundreds) >= self._seats, "a seat's points are missing")
        return [100 * each for each in hundreds[: self._seats]]

    def _deal(self, attributes: dict[str, str]) -> None:
        self.end_hand()
        self.hands += 1
        *situation, _, _, indicator = _numbers(attributes["seed"])
        dealer, scores = self._seat(attributes["oya"]), self._points(_numbers(attributes["ten"]))
        hands = [self._tiles(_numbers(attributes[f"hai{seat}"])) for seat in range(self._seats)]
        tiles = {"dora_marker": self._tile(indicator), "tehais": hands}
        self.events.append(tenhou.start_kyoku(situation, dealer, scores, **tiles))

    def _draw_or_discard(self, letter: str, tile_id: int) -> None:
        tile = self._tile(tile_id)
        if letter in _DRAWS:
            self._add("tsumo", actor=self._seat(_DRAWS.index(letter)), pai=tile)
        else:
            seat = self._seat(_DISCARDS.index(letter))
            self._add("dahai", actor=seat, pai=tile, tsumogiri=tile_id == self._drawn)
        self._drawn = tile_id if letter in _DRAWS else None

    def _meld(self, seat: int, code: int) -> None:
        require(0 <= code < 1 << 16, f"there is no meld {code}")
        if code & 4:
            run, place = divmod(code >> 10, 3)
            lowest = run // 7 * 9 + run % 7
            kind, ids = "chi", [4 * (lowest + i) + (code >> 3 + 2 * i & 3) for i in range(3)]
        elif code & 24:
            alike, place = divmod(code >> 9, 3)
            kind, ids, spare = "pon", [4 * alike + i for i in range(4)], code >> 5 & 3
            if code & 8:
                del ids[spare]
            else:
                kind, place = "kakan", spare
        elif code & 32:
            return self._add("kita", actor=seat, pai="N")
        else:
            kind, ids, place = "daiminkan", [code >> 8 & ~3 | i for i in range(4)], code >> 8 & 3
            if not code & 3:
                return self._add("ankan", actor=seat, consumed=self._tiles(ids))
        target = {} if kind == "kakan" else {"target": self._seat((seat + code) % 4)}
        tile = self._tile(ids.pop(place))
        return self._add(kind, actor=seat, **target, pai=tile, consumed=self._tiles(ids))

    def _result(self, tag: str, attributes: dict[str, str]) -> None:
        deltas = self._points(_numbers(attributes["sc"])[1::2])
        if tag == "AGARI":
            self._win(attributes, deltas)
        else:
            self.events.append(tenhou.ryukyoku(attributes.get("type", ""), deltas))
        if "owari" in attributes:
            figures = attributes["owari"].split(",")
            self.final_scores = self._points(_numbers(",".join(figures[::2])))
            self.results = [float(figure) for figure in figures[1::2][: self._seats]]

    def _win(self, attributes: dict[str, str], deltas: list[int]) -> None:
        yaku, limits = _numbers(attributes.get("yaku", "")), _numbers(attributes.get("yakuman", ""))
        patterns = Counter(tenhou.YAKU[number][0] for number in limits)
        for number, han in zip(yaku[::2], yaku[1::2], strict=True):
            patterns[tenhou.YAKU[number][0]] += han
        fu, points, _ = _numbers(attributes["ten"])
        self._add(
            "hora",
            actor=self._seat(attributes["who"]),
            target=self._seat(attributes["fromWho"]),
            **({"pai": self._tile(int(attributes["machi"]))} if "machi" in attributes else {}),
            deltas=deltas,
            ura_markers=self._tiles(_numbers(attributes.get("doraHaiUra", ""))),
            patterns=dict(+patterns),
            points=points,
            **({} if limits else {"minipoints": fu}),
        )
