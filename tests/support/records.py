"""A small made-up record, a small outside bot, and RiichiEnv's side of things."""

import json

from riichienv import ActionType, MjaiReplay

RED_IDS = (16, 52, 88)


def our_tile(tile_id):
    return tile_id // 4 + 64 * (tile_id in RED_IDS)


def ids(*kinds):
    return ",".join(str(4 * kind + copy) for kind, copy in kinds)


# Seat 1 has 123m 456m 789p 23s 99s, and wins pinfu on the dealer's first discard.
HANDS = [
    [(kind, 2) for kind in (0, 3, 6, 10, 13, 16, 20, 23, 27, 28, 29, 30, 31)],
    [*((kind, 1) for kind in (0, 1, 2, 3, 4, 5, 15, 16, 17, 19, 20, 26)), (26, 2)],
    [(kind, 3) for kind in (0, 3, 6, 10, 13, 16, 20, 23, 27, 28, 29, 30, 31)],
    [(kind, 0) for kind in (0, 3, 6, 10, 14, 16, 20, 23, 27, 28, 29, 30, 31)],
]
RECORD = (
    '<mjloggm ver="2.3"><GO type="169" lobby="0"/><UN n0="A" n1="B" n2="C" n3="D"/>'
    '<INIT seed="7,0,0,1,1,132" ten="5,400,300,295" oya="0" '
    + " ".join(f'hai{seat}="{ids(*hand)}"' for seat, hand in enumerate(HANDS))
    + '/><T84/><D84/><AGARI who="1" fromWho="0" ten="30,1000,0" yaku="7,1" '
    'sc="5,-10,400,10,300,0,295,0" owari="-5,-50.5,410,51.0,300,10.0,295,-10.5"/></mjloggm>'
)


# Discards what it draws and never calls. It stops at once if it is told a secret.
PLAIN_BOT = """
import json, sys, time
seat, fault = int(sys.argv[1]), sys.argv[2]
for line in sys.stdin:
    heard = json.loads(line)
    for event in heard if isinstance(heard, list) else [heard]:
        assert not {"wall", "mjenv", "overruled"} & event.keys()
        assert event["type"] != "tsumo" or (event["pai"] == "?") == (event["actor"] != seat)
        for owner, hand in enumerate(event.get("tehais", [])):
            assert (hand[0] == "?") == (owner != seat)
    reply = {"type": "none"}
    if event["type"] == "tsumo":
        time.sleep(60 * (fault == "hangs"))
        assert fault != "dies", "out of memory"
        reply = event | {"type": "hora" if fault == "cheats" else "dahai"}
    if event.get("can_act", True):
        print(json.dumps(reply), flush=True)
"""


def assert_riichienv_follows(path, record):
    """It must find every hand, and in each the decisions that the events show."""
    kyokus = list(MjaiReplay.from_jsonl(str(path), rule="tenhou").take_kyokus())
    starts = [event for event in record.events if event["type"] == "start_kyoku"]
    assert [list(kyoku.scores) for kyoku in kyokus] == [start["scores"] for start in starts]
    steps = [step for kyoku in kyokus for step in kyoku.steps(skip_single_action=False)]
    discards = sum(json.loads(step[-1].to_mjai())["type"] == "dahai" for step in steps)
    assert discards == sum(event["type"] == "dahai" for event in record.events)


# Plays Botzone's game by discarding what it draws, in the form that its first argument names.
BOTZONE_BOT = """
import json, sys, time
form, fault = sys.argv[1:]
def answer(request):
    assert "DRAW" not in request or len(request.split()) == 3
    if request.startswith("3") and fault == "claims":
        return "HU"
    if not request.startswith("2"):
        return "PASS"
    time.sleep(60 * (fault == "hangs"))
    assert fault != "dies", "out of memory"
    return "HU" if fault == "cheats" else "PLAY " + request.split()[1]
if "json" in form:
    given = json.loads(input())
    turn, request, data = len(given["requests"]), given["requests"][-1], given["data"]
else:
    turn = int(input())
    *_, request, data = [input() for _ in range(2 * turn)]
assert data == (str(turn - 1) if turn > 1 else "")
while True:
    said = answer(request)
    print(json.dumps({"response": said, "data": str(turn)}) if "json" in form else said)
    if "running" not in form:
        sys.exit(None if "json" in form else print("", turn, sep=chr(10)))
    print(">>>BOTZONE_REQUEST_KEEP_RUNNING<<<", flush=True)
    request = next(filter(str.strip, sys.stdin)).strip().strip('"')
"""


def eager_choice(rng, actions):
    bold = [
        each for each in actions if each.action_type not in (ActionType.DISCARD, ActionType.PASS)
    ]
    return rng.choice(bold if bold and rng.random() < 0.4 else actions)
