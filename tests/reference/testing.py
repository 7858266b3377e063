"""What the tests of the Chinese games share: cases, stacked walls and random play."""

import json
import os
from collections import Counter
from pathlib import Path
from random import Random

import pytest

from .hands import from_case
from .tiles import BONUS, parse, without


def shared_cases(name: str) -> list:
    """Test parameters for a cases file, which is kept outside the project."""
    folder = os.environ.get("MJENV_SHARED")
    if not folder:
        return [pytest.param(None, marks=pytest.mark.skip(reason="MJENV_SHARED is not set"))]
    lines = (Path(folder) / "cases" / name).read_text().splitlines()
    return [pytest.param(case, id=case["id"]) for case in map(json.loads, lines)]


def check_case(game, case: dict) -> None:
    expect = case["expect"]
    result = game.score({key: value for key, value in case.items() if key != "expect"})
    acceptable = [expect["elements"], *expect.get("elements_alt", [])]
    assert result["value"] == expect["value"]
    assert result["legal"] == expect.get("legal", True)
    assert result["elements"] == sorted(sorted(elements) for elements in acceptable)


def make_case(concealed: str, win_tile: str, melds: str = "", **fields) -> dict:
    """South's win on a discard, unless `fields` says otherwise. Melds: "pung:777z chow:123m"."""
    return {
        "concealed": concealed,
        "melds": [dict(zip(("type", "tiles"), m.split(":"), strict=True)) for m in melds.split()],
        "win_tile": win_tile,
        "self_draw": False,
        "seat_wind": "S",
        "round_wind": "E",
        "bonus": [],
        "flags": [],
    } | fields


def elements_generated(game, count: int, **options) -> set[str]:
    """Also checks that each generated hand is possible and complete."""
    rng, reached = Random(0), set()
    for _ in range(count):
        case = game.generate(rng, **options)
        hand, result = from_case(case), game.score(case)
        assert case.get("options", {}) == options
        assert Counter(hand.tiles + hand.bonus) <= Counter(game.Match.TILES)
        assert result["elements"]
        reached.update(result["elements"][0])
    return reached


def read(text: str) -> list[str]:
    return [tile for word in text.split() for tile in ([word] if word in BONUS else parse(word))]


def stack(match, hands: list[str], draws: str = "", back: str = "", last: str = ""):
    """Deal a wall that is arbitrary except for the tiles given.

    `hands` start with the dealer's and are filled up to 13. `draws` starts with the dealer's
    14th tile, `back` with the first replacement, and `last` ends at the last live tile if no
    replacement is taken. Spare bonus tiles go where they will not be drawn.
    """
    blocks = [read(hand) for hand in [*hands, "", "", ""][:4]]
    front, rear, end = read(draws), read(back), read(last)
    spare = without(match.TILES, [t for part in (*blocks, front, rear, end) for t in part])
    Random(0).shuffle(spare)
    spare.sort(key=lambda tile: tile in BONUS)
    wall = []
    for block in blocks:
        wall += block + [spare.pop(0) for _ in range(13 - len(block))]
    cut = len(spare) + len(rear) - match.DEAD_TILES
    match.deal(wall + front + spare[:cut] + end + spare[cut:] + rear[::-1])
    return match


def script(match, moves: str):
    """Play moves such as "0 discard 5m, 2 pung". Claims that are not listed are passed."""
    for step in moves.split(", "):
        player, move = int(step[0]), step[2:]
        while "pass" in match.legal() and not (match.to_act == player and move in match.legal()):
            match.play("pass")
        assert match.to_act == player, step
        match.play(move)
    return match


def offered(match, player: int) -> set[str]:
    """The player's claims on the latest discard."""
    while "pass" in match.legal() and match.to_act != player:
        match.play("pass")
    return match.legal() - {"pass"} if "pass" in match.legal() else set()


def run_down(match, live: int):
    """Discard every draw and pass every claim, up to the draw that leaves `live` tiles."""
    while not match.hand_over and match.live > live:
        match.play("pass" if "pass" in match.legal() else f"discard {match.drawn}")
    return match


def play_at_random(match, rng: Random):
    """Play a whole match. Partly sorted walls make claims and wins common."""
    while not match.over:
        order = rng.sample(sorted(set(match.TILES)), len(set(match.TILES)))
        match.deal(sorted(match.TILES, key=lambda tile: order.index(tile) + rng.gauss(0, 3)))
        while not match.hand_over:
            moves = sorted(match.legal())
            eager = [move for move in moves if not move.startswith(("discard", "pass"))]
            match.play(rng.choice(eager if eager and rng.random() < 0.9 else moves))
            assert sum(match.scores) == 0
        assert match.winner in match.winners if match.winners else match.winner is None
    return match
