"""The outermost keys that commands print with `--json`, where no class of theirs lists them."""

import json

_GAME = "env version options"
KEYS = {
    "agree": f"{_GAME} agent seed kinds",
    "ask": f"{_GAME} agent moves",
    "bench": "format options seconds results stopped",
    "dataset": "env games decisions skipped",
    "eval --baseline": f"{_GAME} seed agent opponent difference difference_ci95 baseline",
    "eval --duplicate": f"{_GAME} seed deals standings",
    "eval --round-robin": f"{_GAME} seed results ratings",
    "eval": f"{_GAME} seed agent opponent",
    "exploit": f"{_GAME} agent temperature steps seed mean ci95 lower_bound unit deals curve",
    "soak": "seed results",
    "study": "env findings",
}


def assert_kept(arguments, output):
    """Checks a command's output against the first entry that fits its arguments."""
    for words, keys in KEYS.items():
        command, *flags = words.split()
        if arguments[0] == command and {"--json", *flags} <= set(arguments):
            assert set(keys.split()) <= json.loads(output).keys(), "released programs read these"
            return
