"""Reads tenhou.net/6 JSON, which lists each seat's moves apart."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, unquote_plus

import msgspec

from mjenv._util.json_text import json_values
from mjenv._util.validation import InputError, require
from mjenv.records import events
from mjenv.records.events import Event, UnsupportedRulesError
from mjenv.records.formats import mjai, tenhou
from mjenv.tiles.kinds import RED, STANDARD
from mjenv.variants.riichi.ledger import DEPOSIT
from mjenv.variants.riichi.yaku import DORA, YAKUMAN_HAN

_MAX_TURNS = 64  # of one seat in one hand
_MAX_ORDERS = 2000  # steps of search for the order of play; a real hand takes about a hundred

_LINK = re.compile(r"#json=(?=\{|%7[Bb])")
_OWN_RULES = re.compile("友人戦|大会戦|Friendly|Tour?nament")  # rooms whose hosts set the rules
_MAHJONG_SOUL = re.compile(f"の間|交流戦|Room|Casual|{_OWN_RULES.pattern}")
_NUMBER = re.compile(r"\s*[-+]?[0-9]{1,9}(\.[0-9]{1,9})?\s*")
_ITEMS = 17  # of a hand, with its result
_DRAWN = 60
_CALLS = {"c": "chi", "p": "pon", "m": "daiminkan"}
_CODE = re.compile(r"((?:\d\d)*)([cpmakfr])(\d\d)((?:\d\d)*)")
_YAKU = {name: ours for ours, *names in tenhou.YAKU for name in names}

_Log = list[list[list[Any]]]  # by hand, then by its items


class _Game(msgspec.Struct):
    log: _Log
    name: list[Any] = []
    rule: dict[str, Any] | list[Any] | None = None
    rate: Any = None
    sc: list[Any] | None = None  # each seat's final points, then its result with uma


def has_links(text: str) -> bool:
    return _LINK.search(text) is not None


def from_links(text: str) -> list[dict[str, Any]]:
    """Gathers the games in links to Tenhou's viewer, which often hold a hand each."""
    games: list[dict[str, Any]] = []
    for number, link in enumerate(_LINK.split(text)[1:], 1):
        # Only in a link that is wholly encoded can a plus stand for a space.
        plain = unquote(link) if link.startswith("{") else unquote_plus(link.split()[0])
        try:
            _, part = next(json_values(plain))
        except InputError as error:
            raise InputError(f"link {number}: {error}") from None
        require(isinstance(part.get("log"), list), f"link {number} holds no game")
        if games and _goes_on(games[-1], part):
            part["log"] = games.pop()["log"] + part["log"]
        games.append(part)
    return games


def _goes_on(game: dict[str, Any], part: dict[str, Any]) -> bool:
    """Whether a link has the same players as a game, and a later hand by its number and honba."""
    try:
        logs = msgspec.convert([game["log"], part["log"]], list[_Log])
        places = [_with_numbers(hand[0][:2]) for hand in (logs[0][-1], logs[1][0])]
        last, first = msgspec.convert(places, list[list[int]])
    except (IndexError, msgspec.ValidationError):
        return False
    return first > last and game.get("name") == part.get("name")


def read(stated: dict[str, Any]) -> list[Event]:
    found: list[Event] = []
    where = "its header"
    try:
        game = msgspec.convert(stated, _Game)
        seats = 4 if game.log[0][13] else 3
        for number, hand in enumerate(game.log, 1):
            where = f"hand {number}"
            found += _hand(_with_numbers(hand), seats)
        where = "its header"
        found.insert(0, _start_game(game, seats, found))
        where, final = "its final scores", _with_numbers(game.sc or [])[: 2 * seats]
    except UnsupportedRulesError:
        raise
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None
    except LookupError:
        raise InputError(f"{where}: a value is missing or out of place") from None
    return tenhou.close(found, final[::2], final[1::2])


def _with_numbers(value: Any) -> Any:
    """Reads the numbers that were saved as text. A call is never taken for one: it has a letter."""
    if isinstance(value, list):
        return [each if type(each) is int else _with_numbers(each) for each in value]
    number = _NUMBER.fullmatch(value) if isinstance(value, str) else None
    return (float if number[1] else int)(value) if number else value


def _start_game(game: _Game, seats: int, hands: list[Event]) -> Event:
    rule = game.rule or {}
    if isinstance(rule, list):  # A lobby's has its dates, then the type, then rules of its own.
        options, is_known = tenhou.options_of_type(int(msgspec.convert(rule[2], str), 16)), False
    else:
        options = _options(rule, seats)
        is_known = "rounds" in options and not tenhou.has_custom_start(hands)
        is_known &= not _OWN_RULES.search(rule.get("disp") or "")
    options |= {} if is_known else mjai.shown_below_zero(hands)
    options["red_fives"] |= mjai.shows_reds(hands)
    env_id, names = "riichi" if seats == 4 else "sanma", game.name[:seats]
    start = events.start_game(env_id, options, names, **({} if is_known else {"assumed": True}))
    return start | tenhou.ratings(game.rate, seats)


def _options(rule: dict[str, Any], seats: int) -> dict[str, Any]:
    """Reads the rules from `disp`, which names a room, or is whatever the file's maker wrote."""
    shown = msgspec.convert(rule.get("disp") or "", str)
    reds = _with_numbers([rule.get(f"aka{x}") or 0 for x in ("", 51, 52, 53)])
    require(all(type(x) in (int, float, bool) for x in reds), "each `aka` must be a number")
    by_suit = reds[1 + (seats == 3) :]  # Sanma has no five of characters.
    if reds[0] not in (0, 1) or by_suit not in ([0] * len(by_suit), [1] * len(by_suit)):
        raise UnsupportedRulesError("played with other red fives than one in each suit")
    options: dict[str, Any] = {"episode": "match", "red_fives": any(reds)}
    if _MAHJONG_SOUL.search(shown):
        options["preset"], length = "mahjong_soul", re.search("(東|East)|南|South", shown)
    elif length := re.search("[般上特鳳](?:(東)|南)", shown):
        options["open_tanyao"] = "喰" in shown
    return options | ({"rounds": 1 if length[1] else 2} if length else {})


def _tile(number: Any) -> str:
    suit, rank = divmod(int(number), 10) if events.is_number(number) else (0, 0)
    is_known = 1 <= suit <= 5 and 1 <= rank <= (9, 9, 9, 7, 3)[suit - 1]
    require(is_known, f"there is no tile {number!r:.40}")
    tile = RED + 9 * rank - 5 if suit == 5 else 9 * suit + rank - 10
    return events.tile_name(STANDARD, tile)


def _hand(hand: list[Any], seats: int) -> list[Event]:
    situation, scores, indicators, hidden, *lists, result = hand + [[]] * (len(hand) == _ITEMS - 1)
    is_whole = all(type(number) is int for number in [*situation, *scores]) and len(scores) >= seats
    require(is_whole, "its counts and each seat's score must be whole numbers")
    hands = [[_tile(tile) for tile in lists[3 * seat]] for seat in range(seats)]
    turns = [_turns(seat, *lists[3 * seat + 1 : 3 * seat + 3]) for seat in range(seats)]
    first, *later = map(_tile, indicators)
    dealer = situation[0] % 4
    start = tenhou.start_kyoku(situation, dealer, scores[:seats], dora_marker=first, tehais=hands)
    results = _results(result, [_tile(tile) for tile in hidden], seats)
    moves = list(_with_consequences(_merge(turns, dealer), later, results))
    if not results:
        return [start, *moves, {"type": "end_kyoku", "unfinished": True}]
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


def _with_consequences(
    moves: list[Event], indicators: list[str], results: list[Event]
) -> Iterator[Event]:
    """Adds the new indicators and the accepted riichis, which the format does not place."""
    turned, owed = iter({"type": "dora", "dora_marker": tile} for tile in indicators), 0
    reason = results[0].get("reason") if results else None
    is_won_on = reason in (None, events.REASONS["triple_ron"])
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
    """Reads a hand's result, of which an editor may have written none."""
    first, *others = result or ["不明"]
    name = msgspec.convert(first, str)
    if tenhou.is_one_of(name, "不明", "Unknown"):
        return []
    if not tenhou.is_one_of(name, "和了", "Agari"):
        deltas = msgspec.convert(others[0], list) if others else [0] * seats
        return [tenhou.ryukyoku(name, deltas[:seats])]
    rest, wins = msgspec.convert(others, list[list[Any]]), []
    for deltas, about in zip(rest[::2], rest[1::2], strict=True):
        require(all(map(events.is_number, deltas[:seats])), "a win's payments must be numbers")
        winner, source = msgspec.convert(about[:2], tuple[int, int])
        win = {"type": "hora", "actor": winner, "target": source, "deltas": deltas[:seats]}
        wins.append(win | {"ura_markers": hidden} | _value(msgspec.convert(about[3:], list[str])))
    return wins


def _value(texts: list[str]) -> dict[str, Any]:
    """What the texts say in words that are known. Some converters translate them."""
    value: dict[str, Any] = {}
    texts = [unicodedata.normalize("NFKC", text[:40]) for text in texts]
    yaku = [re.fullmatch(r"(.+)\((?:(\d\d?)飜|役満)\)", text) for text in texts[1:]]
    # Some converters give a yakuman in han, with fu. Neither counts, nor does any lesser yaku.
    limits = [each for each in yaku if each and int(each[2] or YAKUMAN_HAN) >= YAKUMAN_HAN]
    limits = [each for each in limits if _YAKU.get(each[1]) not in DORA]
    if texts and not limits and (fu := re.match(r"(\d{2,3})(?:符|Fu)", texts[0])):
        value["minipoints"] = int(fu[1])
    if yaku and all(each and each[1] in _YAKU for each in yaku):
        patterns = Counter[str]()
        for each in limits or filter(None, yaku):
            patterns[_YAKU[each[1]]] += 1 if limits else int(each[2] or 1)
        value["patterns"] = dict(+patterns)
    return value
