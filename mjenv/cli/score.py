"""`mjenv score`."""

import dataclasses
import difflib
import functools
import json
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from tyro.conf import Positional, UseAppendAction

from mjenv._util.files import decode, read_bytes
from mjenv._util.json_text import json_values
from mjenv._util.overrides import override
from mjenv._util.text import printable
from mjenv._util.validation import InputError, require
from mjenv.cli.flags import RuleFlags
from mjenv.core.rules import Rules
from mjenv.core.win import Win
from mjenv.env.internals import rules_of
from mjenv.registry import make
from mjenv.scoring.batches import score_all
from mjenv.scoring.case import Case, to_win
from mjenv.tiles import notation

MAX_BYTES = 64 << 20

Repeated = Annotated[tuple[str, ...], UseAppendAction]

_FIELDS = [field.name for field in dataclasses.fields(Case)]
_SYNONYMS = {  # what other scorers call them
    "concealed": "hand closed tehai",
    "melds": "calls open furo fuuro packs",
    "win_tile": "winning agari machi",
    "self_draw": "tsumo zimo self_drawn ron",
    "seat_wind": "seat wind player_wind jikaze dealer oya",
    "round_wind": "round prevalent_wind prevailing_wind bakaze",
    "bonus": "flowers seasons animals",
    "flags": "reach daburu_riichi haitei houtei rinshan chankan tenhou chiihou",
    "dora": "indicators",
    "ura_dora": "ura",
    "extracted": "kita nuki nukidora",
    "options": "rules",
}
_FILLERS = (
    "is",
    "has",
    "num",
    "count",
    "tile",
    "tiles",
    "indicator",
    "indicators",
    "marker",
    "markers",
)


@dataclass(frozen=True)
class Score(RuleFlags):
    """Value a hand and list its patterns, with the environment's own scorer.

    Example: mjenv score riichi 234m567p2267s8s --meld pung:777z --self-draw --dora 1m
    """

    id: Positional[str]
    """The environment."""
    hand: Positional[tuple[str, ...]] = ()
    """The concealed tiles in mpsz notation, with the winning tile last."""
    meld: Repeated = ()
    """TYPE:TILES, where TYPE is chow, pung, kong, added_kong or concealed_kong."""
    self_draw: bool = False
    seat_wind: str = "S"
    """E for the dealer."""
    round_wind: str = "E"
    flag: Repeated = ()
    """A circumstance, such as riichi, ippatsu, last_tile, replacement or robbing_kong."""
    dora: str = ""
    """The tiles turned up: indicators in riichi, the dora itself in Sparrow."""
    ura_dora: str = ""
    """The indicators under them."""
    bonus: Repeated = ()
    """A flower, season or animal, such as flower1 or cat."""
    extracted: int = 0
    """Norths set aside in sanma."""
    exhausted: str = ""
    """The kinds whose four copies all lie on the table, for Chinese Classical's only place."""
    file: Path | None = None
    """Score each hand of a JSON lines file instead."""
    json: bool = False
    """Print one JSON object for each hand."""

    def run(self) -> None:
        require(bool(self.hand) != bool(self.file), "give either a hand or --file")
        rules = self._rules({})
        if self.file:
            alone = Score(
                self.id, file=self.file, json=self.json, preset=self.preset, option=self.option
            )
            require(self == alone, "with --file, each hand's circumstances come from the file")
            names, hands = self._read(self.file, rules)
        else:
            names, hands = [None], [(rules, to_win(rules, self._typed_case(rules)))]
        for name, report in zip(names, score_all(hands), strict=True):
            named = report if name is None else {"id": name} | report
            print(json.dumps(named) if self.json else printable(_describe(named)))

    def _rules(self, options: dict[str, Any]) -> Rules:
        return rules_of(make(self.id, **self.rule_options() | options))

    def _typed_case(self, rules: Rules) -> Case:
        tile_set = rules.flow.tiles
        tiles = [tile_set.name(tile) for tile in notation.parse(" ".join(self.hand), tile_set)]
        require(tiles, "the hand is empty")
        require(all(":" in meld for meld in self.meld), "--meld takes TYPE:TILES, as in pung:777z")
        known = rules.traits.flags
        has_tile = all(known[flag].has_tile for flag in self.flag if flag in known)
        return Case(
            concealed=" ".join(tiles[: len(tiles) - has_tile]),
            melds=tuple(
                dict(zip(("type", "tiles"), meld.split(":", 1), strict=True)) for meld in self.meld
            ),
            win_tile=tiles[-1] if has_tile else None,
            flags=self.flag,
            **{name: getattr(self, name) for name in _FIELDS if hasattr(self, name)},
        )

    def _read(self, path: Path, rules: Rules) -> tuple[list[Any], list[tuple[Rules, Win]]]:
        names, hands, known, ignored = [], [], {}, set[str]()
        for line, fields in _objects(path):
            try:
                case = _case(fields, rules)
                key = json.dumps(case.options, sort_keys=True)
                if key not in known:
                    known[key] = self._rules(case.options)
                hands.append((known[key], to_win(known[key], case)))
            except InputError as error:
                raise InputError(f"{path}, line {line}: {error}") from None
            names.append(fields.get("id"))
            ignored |= fields.keys() - {"id", *_FIELDS}
        if ignored:
            listed = ", ".join(map(repr, sorted(ignored)))
            warnings.warn(f"{path}: these fields play no part: {listed:.500}", stacklevel=1)
        require(hands, f"{path} holds no hands")
        return names, hands


def _case(fields: Any, rules: Rules) -> Case:
    """Refuses a field of the user's own that looks as if it was meant to count."""
    require(isinstance(fields, dict), "each hand must be a JSON object")
    given = {name: fields[name] for name in _FIELDS if fields.get(name) is not None}
    for name in sorted(fields.keys() - _FIELDS):
        meant = _meant_by(name, rules)
        is_given = meant in given and meant not in ("flags", "options")
        require(not meant or is_given, f"unknown field {name!r:.40}: did you mean {meant!r}?")
    case = override(Case(), given, "field")
    for name in sorted({name for meld in case.melds for name in meld} - {"type", "tiles"}):
        raise InputError(f"a meld has only a 'type' and 'tiles', not {name!r:.40}")
    return case


@functools.lru_cache(maxsize=1024)
def _meant_by(name: str, rules: Rules) -> str | None:
    """Finds the field in which to say what a name seems to be about."""
    fields = dict.fromkeys(
        ("preset", *(each.name for each in dataclasses.fields(rules))), "options"
    )
    fields |= dict.fromkeys(rules.traits.flags, "flags")
    fields |= {
        word: field for field in _FIELDS for word in (field, *_SYNONYMS.get(field, "").split())
    }
    plain = {_plain(word): field for word, field in fields.items()}
    near = difflib.get_close_matches(_plain(name), plain, n=1, cutoff=0.85)
    return plain[near[0]] if near else None


def _plain(name: str) -> str:
    """Drops case, punctuation, and the words that other programs put around a name."""
    words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name[:80]).lower())
    return "".join([word for word in words if word not in _FILLERS] or words)


def _objects(path: Path) -> Iterator[tuple[int, Any]]:
    text = decode(read_bytes(path, MAX_BYTES))
    try:
        yield from json_values(text)
    except InputError as error:
        raise InputError(f"{path}, {error}") from None


def _describe(report: dict[str, Any]) -> str:
    figures = [f"{name} {report[name]}" for name in report if name not in ("elements", "legal")]
    counts = Counter(report["elements"])
    elements = [name if count == 1 else f"{name} x{count}" for name, count in counts.items()]
    verdict = "" if report["legal"] else " (not a legal win: incomplete, or below the minimum)"
    return f"{', '.join(figures)}: {', '.join(elements) or 'no patterns'}{verdict}"
