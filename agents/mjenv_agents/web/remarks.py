"""Tells a person why a complete hand cannot win, and why a claim came to nothing."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import numpy as np

from mjenv._tracing import usual_promotion
from mjenv.core import host_table
from mjenv.core.rules import Rules
from mjenv.core.table import HostTable
from mjenv.hand import packed
from mjenv.records.events import Event
from mjenv.tiles.kinds import RED

_CLAIMS = {"chi": "chow", "pon": "pung", "daiminkan": "kong", "hora": "win"}


@partial(jax.jit, static_argnums=0)
@usual_promotion()
def _judge(rules: Rules, *arguments: Any) -> Any:
    return rules.judge_wait(*arguments)


def without(table: HostTable, seat: int, tile: int) -> HostTable:
    """Takes one tile from a seat's hand, in a copy of the table."""
    table, suits = jax.tree.map(np.array, table), table.hands.shape[-1]
    table.hands[seat] -= packed.from_tiles([tile], suits)
    table.reds[seat] -= packed.from_tiles([tile] * (tile >= RED), suits)
    return table


def shortfall(rules: Rules, waiting: HostTable, seat: int, tile: int, self_draw: bool) -> str:
    """Says what a hand would lack with this tile; nothing if it would be worth enough."""
    found = jax.device_get(_judge(rules, waiting, np.int32(seat), np.int32(tile), self_draw))
    if found is None or found[1] or host_table.public(rules, waiting).declared[seat]:
        return ""
    value, words = found[0], rules.words
    figures = {"points": int(value.points), "doubles": float(value.doubles)}
    worth = words.towards_minimum(figures | {"patterns": rules.patterns.read(value.patterns)})
    return words.too_little.format(worth=worth, minimum=words.minimum, unit=words.unit)


def on_waits(rules: Rules, waiting: HostTable, seat: int, kinds: Sequence[int]) -> list[str]:
    """Marks each wait as "dead" if it cannot win, as "drawn" if only a draw can, or with ""."""

    def wins(kind: int, self_draw: bool) -> bool:
        tiles = {int(tile) for tile in rules.flow.tiles.tiles if tile % RED == kind}
        return not all(shortfall(rules, waiting, seat, tile, self_draw) for tile in tiles)

    return ["" if wins(x, False) else "drawn" if wins(x, True) else "dead" for x in kinds]


def on_draw(rules: Rules, table: HostTable, seat: int) -> str:
    """Explains why a seat may not win on the tile that it has drawn, if that completes its hand."""
    if (tile := int(table.drawn)) % RED not in packed.to_kinds(table.waits[seat]):
        return ""
    lack = shortfall(rules, without(table, seat, tile), seat, tile, True)
    return lack and f"Your hand is complete, but it {lack}."


def on_discard(rules: Rules, before: HostTable, seat: int, tile: int, thrower: str) -> str:
    """Does the same for another player's discard."""
    if tile % RED not in packed.to_kinds(before.waits[seat]):
        return ""
    lack = shortfall(rules, before, seat, tile, False)
    cause = f"that hand {lack}" if lack else "a tile that you threw or let pass bars the win"
    return f"{thrower}'s discard would complete your hand, but {cause}."


def on_claim(claim: Event, since: Sequence[Event], names: Sequence[str]) -> str:
    """Says who overruled a claim, given the events that followed it."""
    ending = (*_CLAIMS, "tsumo", "dahai")
    first = next((event for event in since if event["type"] in ending), None)
    if claim["type"] not in _CLAIMS or not first or first["type"] not in _CLAIMS:
        return ""
    takers = [x["actor"] for x in since if x is first or x["type"] == first["type"] == "hora"]
    if claim["actor"] in takers:
        return ""
    ours, theirs = _CLAIMS[claim["type"]], _CLAIMS[first["type"]]
    return f"Your {ours} gave way to {names[first['actor']]}'s {theirs}."
