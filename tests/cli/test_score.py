"""What `mjenv score` refuses, in every game, rather than give a wrong value."""

import json

import pytest

pytestmark = pytest.mark.xdist_group("score")

FOUR_SETS = "riichi", "sanma", "singapore", "zung_jung", "hong_kong", "chinese_classical", "mcr"
HAND = "123456p234678s9s9s"  # It waits on its pair.
CASE = {"concealed": "234m567p2267s345s", "win_tile": "8s"}


@pytest.mark.parametrize("game", FOUR_SETS)
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (f"{HAND} --self-draw --flag replacement", "replacement needs a kong"),
        (f"{HAND} --flag robbing_kong", "three other copies in that kong"),
        ("456p234s55z23p1p --meld pung:111p --flag robbing_kong", "three other copies"),
        ("123456p234s99s78s6s --flag robbing_kong --flag last_tile", "cannot go with last_tile"),
    ],
)
def test_flags_that_no_game_allows(refusal, game, arguments, cause):
    assert cause in refusal("score", game, *arguments.split())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (f"mcr {HAND} --flag fourth_copy", "on the table, but the hand holds one"),
        (f"mcr {HAND} --self-draw --flag replacement --bonus flower1", "needs a kong"),
        (f"mcr {HAND} --dora 1m", "mcr has no dora"),
        (f"zung_jung {HAND} --self-draw --flag heavenly", "seat wind of East"),
        (f"hong_kong {HAND} --flag earthly --seat-wind E", "other than East"),
        (f"hong_kong {HAND} --self-draw --flag flower_replacement", "needs a bonus tile"),
        (f"singapore {HAND[3:]} --meld kong:1111z --self-draw --flag kong_on_kong", "2 kongs"),
        (f"chinese_classical {HAND[3:]} --meld pung:111z --flag original_call", "no meld"),
        (f"chinese_classical {HAND} --flag thirteenth_win", "seat wind of East"),
        ("riichi 123456p234s99s78s6s --flag robbing_kong --dora 6s", "three other copies"),
    ],
)
def test_flags_of_one_game(refusal, arguments, cause):
    assert cause in refusal("score", *arguments.split())


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"tsumo": True}, "'tsumo': did you mean 'self_draw'"),
        ({"isTsumo": True}, "did you mean 'self_draw'"),
        ({"is_riichi": True, "flags": []}, "did you mean 'flags'"),
        ({"dora_indicators": "1m"}, "did you mean 'dora'"),
        ({"uradora_markers": "1m"}, "did you mean 'ura_dora'"),
        ({"seat": "E"}, "did you mean 'seat_wind'"),
        ({"preset": "wrc"}, "did you mean 'options'"),
        ({"melds": [{"type": "kong", "tiles": "1111z", "open": "no"}]}, "not 'open'"),
    ],
)
def test_a_field_that_was_meant_to_count_is_refused(refusal, tmp_path, fields, cause):
    (tmp_path / "a.jsonl").write_text(json.dumps(CASE | fields))
    assert cause in refusal("score", "riichi", "--file", tmp_path / "a.jsonl")


def test_other_fields_are_named_and_an_id_stays_text(run, tmp_path):
    own = {"id": "\x1b[2Jx\nid y", "note": "mine", "points": 2000, "han": 2}
    (tmp_path / "a.jsonl").write_text(json.dumps(CASE | own))
    with pytest.warns(UserWarning, match="play no part: 'han', 'note', 'points'$"):
        status, output, _ = run("score", "riichi", "--file", tmp_path / "a.jsonl")
    assert status == 0 and output.startswith(r"id \x1b[2Jx\nid y, value 2000")
