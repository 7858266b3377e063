"""Reads tenhou.net/6 JSON, which lists each seat's moves apart."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from mjenv._util.json_text import json_values
from mjenv._util.validation import InputError, require
from mjenv.records import events
from mjenv.records.events import Event
from mjenv.records.formats import mjai, tenhou
from mjenv.tiles.kinds import RED, STANDARD
from mjenv.variants.riichi.ledger import DEPOSIT

_MAX_TURNS = 64  # of one seat in one hand
_MAX_ORDERS = 2000  # steps of search for the order of play; a real hand takes about a hundred

_LINK = re.compile(r"#json=([^&\n]*)")
_DRAWN = 60
_CALLS = {"c": "chi", "p": "pon", "m": "daiminkan"}
_CODE = re.compile(r"((?:\d\d)*)([cpmakfr])(\d\d)((?:\d\d)*)")
_YAKU = {name: ours for ours, *names in tenhou.YAKU for name in names}


def from_links(text: str) -> dict[str, Any]:
    """The game in links to Tenhou's viewer, which often hold a hand each."""
    parts = [value for link in _LINK.findall(text) for _, value in json_values(unquote(link))]
    is_sound = all(isinstance(part, dict) and isinstance(part.get("log"), list) for part in parts)
    require(parts and is_sound, "the link holds no game, which would follow #json=")
    return parts[-1] | {"log": [hand for part in parts for hand in part["log"]]}


def read(game: dict[str, Any]) -> list[Event]:
    found: list[Event] = []
    where = "its header"
    try:
        seats = 4 if game["log"][0][13] else 3
        for number, hand in enumerate(game["log"], 1):
            where = f"hand {number}"
            found += _hand(hand, seats)
        where = "its header"
        found.insert(0, _start_game(game, seats, found))
        where, final = "its final scores", list(game.get("sc") or [])[: 2 * seats]
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None
    except (LookupError, TypeError, AttributeError):
        raise InputError(f"{where}: a value is missing or out of place") from None
    return tenhou.close(found, final[::2], final[1::2])


def _start_game(game: dict[str, Any], seats: int, hands: list[Event]) -> Event:
    """Reads the rules from `disp`, which names a room, or is whatever the file's maker wrote."""
    rule = game.get("rule") or {}
    shown = rule.get("disp") or ""
    has_reds = any(rule.get(name) for name in ("aka", "aka51", "aka52", "aka53"))
    options: dict[str, Any] = {"episode": "match", "red_fives": has_reds or mjai.shows_reds(hands)}
    if re.search("の間|友人戦|Room|Friendly", shown):
        options["preset"], length = "mahjong_soul", re.search("(東|East)|南|South", shown)
    elif length := re.search("[般上特鳳](?:(東)|南)", shown):
        options["open_tanyao"] = "喰" in shown
    if length:
        options["rounds"] = 1 if length[1] else 2
    more = {} if length and not tenhou.has_custom_start(hands) else {"assumed": True}
    names = list(game.get("name", []))[:seats]
    return events.start_game("riichi" if seats == 4 else "sanma", options, names, **more)


def _tile(number: Any) -> str:
    suit, rank = divmod(int(number), 10) if events.is_number(number) else (0, 0)
    is_known = 1 <= suit <= 5 and 1 <= rank <= (9, 9, 9, 7, 3)[suit - 1]
    require(is_known, f"there is no tile {number!r:.40}")
    tile = RED + 9 * rank - 5 if suit == 5 else 9 * suit + rank - 10
    return events.tile_name(STANDARD, tile)


def _hand(hand: list[Any], seats: int) -> list[Event]:
    situation, scores, indicators, hidden, *lists, result = hand
    is_whole = all(type(number) is int for number in [*situation, *scores]) and len(scores) >= seats
    require(is_whole, "its counts and each seat's score must be whole numbers")
    hands = [[_tile(tile) for tile in lists[3 * seat]] for seat in range(seats)]
    turns = [_turns(seat, *lists[3 * seat + 1 : 3 * seat + 3]) for seat in range(seats)]
    first, *later = map(_tile, indicators)
    dealer = situation[0] % 4
    start = tenhou.start_kyoku(situation, dealer, scores[:seats], dora_marker=first, tehais=hands)
    results = _results(result, [_tile(tile) for tile in hidden], seats)
    moves = list(_with_consequences(_merge(turns, dealer), later, results[0]))
    if results[0]["type"] == "hora" and not sum(sum(win["deltas"]) for win in results):
        # Some converters leave the deposits out of a win.
        deposits = situation[2] + sum(move["type"] == "reach_accepted" for move in moves)
        results[0]["deltas"][results[0]["actor"]] += DEPOSIT * deposits
    return [start, *moves, *results, {"type": "end_kyoku"}]


def _turns(seat: int, takes: list[Any], gives: list[Any]) -> list[list[Event]]:
    """Lists one seat's turns, each as what it took and then what it did."""
    require(len(gives) <= len(takes) <= _MAX_TURNS, f"seat {seat}'s draws and discards disagree")
    turns = [[_take(seat, take)] for take in takes]
    for turn, give in zip(turns, gives, strict=False):
        turn += _give(seat, give, turn[0]["pai"]) if give != 0 else []
    return turns


def _split(code: str) -> tuple[str, int, int, list[str]]:
    """The letter, the number after it, how many tiles come before it, and the other tiles."""
    parts = _CODE.fullmatch(code.strip().lower())
    require(parts, f"cannot read the move {code!r:.40}")
    assert parts is not None
    others = [_tile(int(number)) for number in re.findall("..", parts[1] + parts[4])]
    return parts[2], int(parts[3]), len(parts[1]) // 2, others


def _take(seat: int, take: Any) -> Event:
    if not isinstance(take, str):
        return {"type": "tsumo", "actor": seat, "pai": _tile(take)}
    letter, tile, place, others = _split(take)
    target = (seat + 3 - min(place, 2)) % 4
    fields = {"target": target, "pai": _tile(tile), "consumed": others}
    return {"type": _CALLS[letter], "actor": seat} | fields


def _give(seat: int, give: Any, drawn: str) -> list[Event]:
    letter, number, _, others = _split(give) if isinstance(give, str) else ("", give, 0, [])
    tile = drawn if number == _DRAWN else _tile(number)
    moves: dict[str, list[Event]] = {
        "": [{"type": "dahai", "pai": tile, "tsumogiri": number == _DRAWN}],
        "a": [{"type": "ankan", "consumed": [*others, tile]}],
        "k": [{"type": "kakan", "pai": tile, "consumed": others}],
        "f": [{"type": "kita", "pai": tile}],
    }
    moves["r"] = [{"type": "reach"}, *moves[""]]
    return [{"type": move["type"], "actor": seat} | move for move in moves[letter]]


def _merge(turns: list[list[list[Event]]], dealer: int) -> list[Event]:
    """The turns in the order of play. A kind thrown twice and called once can need a second try."""
    budget = iter(range(_MAX_ORDERS))

    def followers(last: Event | None, taken: tuple[int, ...]) -> Iterator[int]:
        waiting = {s: turns[s][done][0] for s, done in enumerate(taken) if done < len(turns[s])}
        seat = dealer if last is None else last["actor"]
        if last and last["type"] == "dahai":
            offer = seat, last["pai"]
            callers = [
                s for s, take in waiting.items() if (take.get("target"), take["pai"]) == offer
            ]
            yield from sorted(callers, key=lambda caller: waiting[caller]["type"] == "chi")
            seat = (seat + 1) % len(turns)
        if seat in waiting and waiting[seat]["type"] == "tsumo":
            yield seat

    def rest(last: Event | None, taken: tuple[int, ...]) -> list[Event] | None:
        if taken == tuple(map(len, turns)):
            return []
        for seat in followers(last, taken) if next(budget, None) is not None else ():
            turn = turns[seat][taken[seat]]
            later = rest(turn[-1], (*taken[:seat], taken[seat] + 1, *taken[seat + 1 :]))
            if later is not None:
                return turn + later
        return None

    merged = rest(None, (0,) * len(turns))
    require(merged, "the seats' draws and discards fit no order of play")
    return merged or []


def _with_consequences(moves: list[Event], indicators: list[str], result: Event) -> Iterator[Event]:
    """Adds the new indicators and the accepted riichis, which the format does not place."""
    turned, owed = iter({"type": "dora", "dora_marker": tile} for tile in indicators), 0
    is_won_on = result["type"] == "hora" or result["reason"] == events.REASONS["triple_ron"]
    for index, move in enumerate(moves):
        previous = moves[index - 1]["type"]
        if owed and (move["type"] == "dahai" or previous == "ankan"):
            yield from (event for _, event in zip(range(owed), turned, strict=False))
            owed = 0
        yield move
        owed += move["type"] in events.KONGS
        if previous == "reach" and not (is_won_on and index == len(moves) - 1):
            yield {"type": "reach_accepted", "actor": move["actor"]}
    yield from turned


def _results(result: list[Any], hidden: list[str], seats: int) -> list[Event]:
    name, *rest = result
    if name != "和了":
        return [tenhou.ryukyoku(name, rest[0][:seats] if rest else [0] * seats)]
    wins = []
    for deltas, (winner, source, _, *texts) in zip(rest[::2], rest[1::2], strict=True):
        win = {"type": "hora", "actor": winner, "target": source, "deltas": deltas[:seats]}
        wins.append(win | {"ura_markers": hidden} | _value(texts))
    return wins


def _value(texts: list[str]) -> dict[str, Any]:
    """What the texts say in words that are known. Some converters translate them."""
    value: dict[str, Any] = {}
    texts = [unicodedata.normalize("NFKC", text[:40]) for text in texts]
    if texts and (fu := re.match(r"(\d{2,3})符", texts[0])):
        value["minipoints"] = int(fu[1])
    yaku = [re.fullmatch(r"(.+)\((?:(\d\d?)飜|役満)\)", text) for text in texts[1:]]
    if yaku and all(each and each[1] in _YAKU for each in yaku):
        patterns = Counter[str]()
        for each in filter(None, yaku):
            patterns[_YAKU[each[1]]] += int(each[2] or 1)
        value["patterns"] = dict(+patterns)
    return value
