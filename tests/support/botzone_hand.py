"""One made-up hand in both of Botzone's formats."""

# The rulebook's second example: a mixed straight, a mixed double chow and a single wait.
DEALS = (
    "W2 W5 W8 B1 B4 B6 T4 T6 T8 F1 F2 F3 F4",
    "W1 W3 W4 W5 W6 B7 B8 B9 T1 T2 T3 J3 J1",
    "W7 W7 W9 B1 B4 B6 T4 T6 T8 F1 F2 F3 F4",
    "W7 W8 W9 B1 B4 B6 T4 T6 T8 F1 F2 F3 F4",
)
MOVES = ["0 Draw B2", "0 Play W2", "1 Chi W2", "1 Play J1", "2 Draw J3", "2 Play J3", "1 Hu J3"]
FAN = {"花龙": 8, "喜相逢": 1, "单钓将": 1}
HAND = "\r\n".join(
    [
        *("Match 0123", "Wind 2", *(f"Player {n} Deal {x}" for n, x in enumerate(DEALS))),
        *(f"Player {move}" for move in MOVES),
        *(f"Fan 10 {'+'.join(f'{name}*1' for name in FAN)}", "Score -8 34 -18 -8", "", ""),
    ]
)


def log(ending, scores, answers=None):
    """The same hand as a match log, up to its last discard."""
    shown = [
        {"action": "INIT", "quan": 2, "canHu": [0] * 4},
        {"action": "DEAL", "hand": [hand.split() for hand in DEALS]},
        {"action": "DRAW", "player": 0, "tile": "B2"},
        {"action": "PLAY", "player": 0, "tile": "W2"},
        {"action": "CHI", "player": 1, "tile": "J1", "tileCHI": "W2"},
        {"action": "DRAW", "player": 2, "tile": "J3"},
        {"action": "PLAY", "player": 2, "tile": "J3"},
    ]
    said = {str(seat): {"response": (answers or {}).get(seat, "PASS")} for seat in range(4)}
    entries = [
        x for each in shown for x in ({"output": {"command": "request", "display": each}}, said)
    ]
    content = {str(seat): score for seat, score in enumerate(scores)}
    return [*entries, {"output": {"command": "finish", "content": content, "display": ending}}]


WIN = {"action": "HU", "player": 1, "fanCnt": 10, "fan": [{"name": x, "cnt": 1} for x in FAN]}
