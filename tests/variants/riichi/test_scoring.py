"""`mjenv score` for riichi, the options that change a hand's value, and placement."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mjenv

pytestmark = pytest.mark.xdist_group("riichi_scoring")

FOUR_30 = "234m345p45688s67m8m --flag riichi --dora 1m"  # riichi, pinfu, tanyao, dora
THIRTEEN_HAN = "2233445566778m8m --flag riichi --self-draw"


@pytest.fixture
def score(run):
    def score(text, env_id="riichi"):
        status, output, errors = run("score", env_id, *text.split(), "--json")
        assert (status, errors) == (0, "")
        return json.loads(output)

    return score


@pytest.mark.parametrize(
    ("hand", "option", "by_default", "with_option"),
    [
        (FOUR_30, "kiriage=true", 7700, 8000),
        (THIRTEEN_HAN, "counted_yakuman=false", 32000, 24000),
        ("19m19p19s1234567z1m", "double_yakuman=true", 32000, 64000),
        ("5556667772z2z --meld pung:111z", "stacked_yakuman=false", 64000, 32000),
        ("345p45688s67m8m --meld chow:234m", "open_tanyao=false", 1000, 0),
        ("999m123p456s11z78p9p --flag riichi --seat-wind E", "double_wind_fu=2", 2400, 2000),
    ],
)
def test_options_of_scoring(score, hand, option, by_default, with_option):
    assert score(hand)["value"] == by_default
    assert score(f"{hand} --option {option}")["value"] == with_option


def test_a_typed_hand_lists_its_patterns(score, run):
    elements = ["dora", "pinfu", "riichi", "tanyao"]
    assert score(FOUR_30) == {
        "value": 7700,
        "han": 4,
        "fu": 30,
        "elements": elements,
        "legal": True,
    }
    assert (
        run("score", "riichi", *FOUR_30.upper().split()[:1])[1]
        == "value 2000, han 2, fu 30: pinfu, tanyao\n"
    )
    assert "not a legal win" in run("score", "riichi", "147m258p369s1234z5z")[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("riichi 123m", "14 tiles"),
        ("riichi 11111m234p456s789s", "5 of 1m"),
        ("riichi 00m234p456s789s111z", "2 of 5mr"),
        ("riichi 055m234p456s789s11z --option red_fives=false", "no red 5m"),
        ("sanma 123m234p456s789s11z", "no tile 2m"),
        ("riichi 234p456s789s11z --meld chow:891m", "not a chow"),
        ("riichi 234p456s789s11z --meld pung", "TYPE:TILES"),
        ("riichi 234p456s789s11z --meld pung:777z --flag riichi", "closed hand"),
        ("riichi 123m234p456s789s11z --flag richi", "did you mean 'riichi'"),
        ("riichi 123m234p456s789s11z --flag replacement", "self-drawn"),
        ("sanma 111m234p456s789s11z --seat-wind N", "seat wind"),
        ("riichi 234p456s789s11z --meld pung:777z --self-draw --flag first_turn", "no meld"),
        ("riichi 123m234p456s789s11z --self-draw --flag replacement", "needs a kong"),
        ("riichi --file hands.jsonl --self-draw", "come from the file"),
        ("riichi 123m234p456s789s11z --preset wrc --option round_results=true", "ties='seat'"),
        ("riichi", "either a hand or --file"),
    ],
)
def test_impossible_hands_are_named(refusal, arguments, cause):
    assert cause in refusal("score", *arguments.split())


CASE = {"id": "a", "concealed": "234m345p45688s67m", "win_tile": "8m", "note": "caf\xe9"}


@pytest.mark.parametrize(
    "data",
    [
        (json.dumps(CASE) + "\r\n\r\n").encode("utf-8-sig"),
        json.dumps(CASE, ensure_ascii=False).encode("utf-16"),
        json.dumps([CASE], indent=2).encode(),
        f"# hands\n// more\n{json.dumps(CASE)}".encode(),
        json.dumps(CASE | {"concealed": "234M 345P 456 88S 67M", "seat_wind": "south"}).encode(),
    ],
    ids=["bom", "utf-16", "pretty", "comments", "typed"],
)
def test_files_read_alike_however_they_were_saved(score, tmp_path, data):
    (tmp_path / "hands").write_bytes(data)
    assert score(f"--file {tmp_path / 'hands'}") == {"id": "a"} | score("234m345p45688s67m8m")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"concealed": ', "not JSON"),
        ("7", "JSON object"),
        (json.dumps(CASE | {"selfdraw": True}), "did you mean 'self_draw'"),
        (json.dumps(CASE | {"self_draw": "yes"}), "true or false"),
        (json.dumps(CASE | {"options": {"kiriage": 3}}), "true or false"),
        ('{"a":' * 100_000, "nested more than 32 deep"),
    ],
    ids=range(6),
)
def test_a_bad_line_is_named(refusal, tmp_path, line, cause):
    (tmp_path / "hands").write_text(f"{json.dumps(CASE)}\n{line}")
    complaint = refusal("score", "riichi", "--file", tmp_path / "hands")
    assert "line 2" in complaint and cause in complaint


SLIDING = ((12, -1, -3, -8), (8, 4, -4, -8), (8, 3, 1, -12))


@pytest.mark.parametrize(
    ("scores", "options", "expected"),
    [
        ([41400, 32600, 27700, 18300], {"uma": (15, 5, -5, -15)}, [26.4, 7.6, -7.3, -26.7]),
        ([18300, 41400, 27700, 32600], {"uma": (30, 0, -10, -20)}, [-31.7, 41.4, -12.3, 2.6]),
        ([32500, 25500, 21300, 20700], {"preset": "tenhou"}, [42.5, 5.5, -18.7, -29.3]),
        (
            [32500, 25500, 21300, 20700],
            {"preset": "tenhou", "round_results": True},
            [42, 6, -19, -29],
        ),
        ([32500, 25500, 21300, 20700], {"preset": "mahjong_soul"}, [22.5, 5.5, -8.7, -19.3]),
        ([32500, 25500, 21300, 20700], {"preset": "tenhou", "oka": 0}, [22.5, 5.5, -18.7, -29.3]),
        ([35000, 35000, 30000, 20000], {"preset": "wrc"}, [15, 15, -5, -25]),
        ([35000, 35000, 30000, 20000], {"ties": "seat"}, [20, 10, -5, -25]),
        ([30000, 30000, 25000, 15000], {"preset": "m_league"}, [30, 30, -15, -45]),
        ([45000, 29000, 26000, 20000], {"sliding_uma": SLIDING}, [27, -2, -7, -18]),
        ([40000, 31000, 30000, 19000], {"sliding_uma": SLIDING}, [18, 4, 1, -23]),
        ([30000] * 4, {"sliding_uma": SLIDING}, [0] * 4),
        (
            [41400, 32600, 27700, 18300],
            {"uma": (1e6, 0, 0, -1e6), "oka": 1e6},
            [2_000_011.4, 2.6, -2.3, -1_000_011.7],
        ),
        ([50000, 35000, 20000], {"preset": "tenhou"}, [45, -5, -40]),
    ],
)
def test_placement(scores, options, expected):
    assert mjenv.placement(scores, **options) == expected


@given(
    st.lists(st.integers(-50, 400), min_size=3, max_size=3),
    st.sampled_from(["tenhou", "mahjong_soul", "m_league"]),
)
def test_results_sum_to_zero_and_keep_the_order(hundreds, preset):
    scores = [100 * each for each in (*hundreds, 1000 - sum(hundreds))]
    results = mjenv.placement(scores, preset=preset)
    assert sum(results) == pytest.approx(0, abs=1e-4)
    pairs = list(zip(scores, results, strict=True))
    assert all(ours > theirs for high, ours in pairs for low, theirs in pairs if high > low)


@pytest.mark.parametrize(
    "options", [{"uma": (15, -5, 5, -15)}, {"sliding_uma": [*SLIDING[:2], (8, 1, 3, -12)]}]
)
def test_an_uma_that_favours_a_lower_place_is_refused(options):
    with pytest.raises(ValueError, match="lower place more"):
        mjenv.make("riichi", **options)
    with pytest.raises(ValueError, match="lower place more"):
        mjenv.placement([25000] * 4, **options)


@pytest.mark.parametrize("options", [{"uma": (2e6, 0, 0, -2e6), "oka": 1e6}, {"oka": 3e6}])
def test_a_bonus_that_would_overflow_is_refused(options):
    with pytest.raises(ValueError, match="1,000,000"):
        mjenv.placement([25000] * 4, **options)


@pytest.mark.parametrize(
    "hand", ["119m19p19s123456z7z", "111m222p333s44z55z5z", "1112234567899m9m"]
)
def test_a_dealers_first_hand_has_no_last_tile_in_mahjong_soul(score, hand):
    """Its double forms then count: 48,000 for each of three yakuman, against two."""
    dealt = f"{hand} --self-draw --flag first_turn --preset mahjong_soul --seat-wind"
    assert score(f"{dealt} E")["value"] == 144000
    assert score(f"{dealt} E --option heavenly_wait=drawn")["value"] == 96000
    assert score(f"{dealt} S")["value"] == 64000
