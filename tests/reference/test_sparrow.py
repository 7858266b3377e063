"""Pin the Sparrow referee to the worked examples and counts of the rules."""

import random
from itertools import combinations, combinations_with_replacement, product

import pytest

from tests.reference import sparrow
from tests.reference.sparrow import KINDS, TILES, Hand, Match, best_self_draw, value


def tiles(text):
    """Read "1r 2 G R": bamboo by number, G the green dragon, R the red one."""
    dragons = {"G": "6z", "R": "7zr"}
    return [dragons.get(word, f"{word[0]}s{word[1:]}") for word in text.split()]


def wall(hands, draws, dora):
    front = tiles(" ".join([*hands, draws]))
    rest = list(TILES)
    for tile in front + tiles(dora):
        rest.remove(tile)
    return front + rest + tiles(dora)


def play(hand, *moves):
    for move in moves:
        hand.play(move)
    return hand


def complete_hands():
    for shape in sparrow.SHAPES:
        choices = [
            set(combinations([t for t in TILES if sparrow.kind(t) == k], shape.count(k)))
            for k in set(shape)
        ]
        for groups in product(*choices):
            yield [tile for group in groups for tile in group]


def test_tile_counts():
    assert (len(KINDS), len(TILES)) == (11, 44)
    assert [sparrow.kind(t) for t in TILES] == [k for k in KINDS for _ in range(4)]
    assert sum(map(sparrow.is_red, TILES)) == 13


@pytest.mark.parametrize(("n", "stock"), [(2, 33), (3, 28), (4, 23), (5, 18), (6, 13)])
def test_an_unwon_hand_uses_the_whole_stock(n, stock):
    hand = Hand(n, 0, TILES, boxed=True)
    while not hand.over:
        hand.play(min(hand.legal() - {"win"}))
    assert sum(map(len, hand.rivers)) == stock
    assert (hand.winners, hand.payments, hand.to_act) == ([], [0] * n, (stock - 1) % n)


def test_160_shapes_each_with_one_split():
    pairs = combinations_with_replacement(sparrow.RUNS + sparrow.TRIPLETS, 2)
    possible = [a + b for a, b in pairs if max(map((a + b).count, KINDS)) <= 4]
    assert len(possible) == len(sparrow.SHAPES) == 160


def test_best_values():
    assert max(value(h, dora)[0] for h in complete_hands() for dora in KINDS) == 23
    assert [best_self_draw(n) for n in range(2, 7)] == [25, 26, 27, 28, 25]


def test_limits_never_overlap():
    for hand in complete_hands():
        red = all(map(sparrow.is_red, hand))
        outside = set(map(sparrow.kind, hand)) <= sparrow.OUTSIDE
        assert red + outside + (set(hand) <= sparrow.GREEN) <= 1


@pytest.mark.parametrize(
    ("text", "dora", "points", "elements"),
    [
        ("1r 1 1 7 8 9", "7s", 7, "chanta dora red run triplet"),
        ("1r 1 1 9 9 9", "1s", 19, "chinyao triplet triplet"),
        ("2 3 4 5r 6 7", "9s", 4, "red run run tanyao"),
        ("2 3 4 6 6 6", "6s", 13, "all_green run triplet"),
        ("2r 3 4 6 6 6", "8s", 5, "red run tanyao triplet"),
        ("R R R 3 4 5", "9s", 6, "red red red run triplet"),
        ("R R R 3r 4r 5r", "7z", 23, "run super_red triplet"),
        ("1 2 3 4 5r 6", "5s", 4, "dora red run run"),
        ("G G G 1 2 3", "6z", 8, "chanta dora dora dora run triplet"),
    ],
)
def test_value(text, dora, points, elements):
    assert value(tiles(text), dora) == (points, elements.split())


@pytest.mark.parametrize("text", ["8 9 1 5 5 5", "9 G R 5 5 5", "1 1 2 2 4 4"])
def test_incomplete(text):
    assert value(tiles(text), "1s") is None


def test_dealer_chanta_example():
    hands = ["1r 1 1 7 8", "2 2 5 G R", "3 3 6 G R"]
    drawn = play(Hand(3, 0, wall(hands, "9", "7"), boxed=True), "win")
    assert (drawn.payments, drawn.self_draw) == ([10, -5, -5], True)
    ron = play(Hand(3, 0, wall(hands, "4 9", "7")), "discard 4s", "discard 9s")
    assert (ron.payments, ron.self_draw, ron.to_act) == ([9, -9, 0], False, 1)


def test_chinyao_example():
    hands = ["2 2 5 G R", "1r 1 1 9 9", "3 3 6 G R", "4 4 7 G R"]
    assert play(Hand(4, 0, wall(hands, "9", "1")), "discard 9s").payments == [-19, 19, 0, 0]
    assert play(Hand(4, 0, wall(hands, "8 9", "1")), "discard 8s").payments == [-7, 21, -7, -7]


@pytest.mark.parametrize(
    ("text", "dora", "paid"), [("2 3 6 6 6", "6r", 13), ("2r 3 6 6 6", "8", 5)]
)
def test_green_examples(text, dora, paid):
    hand = play(Hand(2, 1, wall(["1 1 9 G R", text], "4", dora)), "discard 4s")
    assert hand.payments == [paid, -paid]


def test_dealer_bonus_does_not_reach_the_minimum():
    hand = Hand(2, 0, wall(["2 3 4 5r 6", "1 1 9 G R"], "7", "9"), boxed=True)
    assert "win" not in hand.legal()


def test_rl_game_has_no_heavenly_hand_and_sheds_plain_tiles_first():
    hand = Hand(2, 0, wall(["1r 1 1 7 8", "2 2 5 G R"], "9", "7"))
    assert hand.legal() == {"discard 1s", "discard 7s", "discard 8s", "discard 9s"}
    assert play(hand, "discard 1s").rivers[0] == ["1s"]


def test_furiten_is_per_kind_and_spares_self_draws():
    hands = ["R R R 4 5", "1 1 9 9 G"]
    opening = ["discard 3sr", "discard 3s"]
    hand = play(Hand(2, 0, wall(hands, "3r 3 8 6", "2"), boxed=True), *opening)
    assert "pass" not in hand.legal()
    assert play(hand, "discard 8s", "discard 6s").legal() == {"win", "pass"}
    assert "win" in play(Hand(2, 0, wall(hands, "3r 3 3", "2"), boxed=True), *opening).legal()


DOUBLE_RON = wall(["2 2 5 5 8", "1 1 1 9 9", "R R R 7r 8r"], "9r", "3")


def test_rl_game_caps_several_rons():
    hand = play(Hand(3, 2, DOUBLE_RON), "discard 9s")
    assert (hand.winners, hand.payments, hand.to_act) == ([0, 1], [19, 7, -26], 2)


@pytest.mark.parametrize(
    ("score", "answers", "payments"),
    [
        (50, ["win", "win"], [19, 23, -42]),
        (20, ["win", "win"], [19, 1, -20]),
        (10, ["win", "win"], [10, 0, -10]),
        (20, ["pass", "win"], [0, 20, -20]),
    ],
)
def test_boxed_game_collects_answers_then_pays(score, answers, payments):
    hand = play(Hand(3, 2, DOUBLE_RON, boxed=True, scores=[40, 40, score]), "discard 9sr")
    for player, answer in enumerate(answers):
        assert (hand.to_act, hand.payments) == (player, [0, 0, 0])
        hand.play(answer)
    assert (hand.over, hand.payments) == (True, payments)


def test_observation():
    hand = Hand(3, 0, wall(["1 1r 5 8 R", "2 2 6 9 G", "3 3 7 9 G"], "4 4 4 5 8 6", "7r"))
    play(hand, *(f"discard {k}" for k in ["4s", "2s", "3s", "8s", "6z"]))
    rows = hand.observation(0)
    planes = [[k for k, on in zip(KINDS, p, strict=True) if on] for p in zip(*rows, strict=True)]
    assert planes[:6] == [["1s", "5s", "7z"], ["1s", "5s"], [], [], ["1s", "7z"], ["7s"]]
    assert planes[6:9] == [["4s", "8s"], ["2s", "6z"], ["3s"]]
    assert planes[9:] == [["6z"], ["2s"], [], ["3s"], [], []]


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="permutation"):
        Hand(3, 0, TILES[1:])
    with pytest.raises(ValueError, match="illegal"):
        Hand(3, 0, TILES).play("pass")


@pytest.mark.parametrize("n", range(2, 7))
def test_match(n):
    rng = random.Random(n)
    match = Match(n, 1)
    dealers = []
    while not match.over:
        dealers.append(match.dealer)
        hand = match.deal(rng.sample(TILES, 44))
        while not hand.over:
            hand.play("win" if "win" in hand.legal() else rng.choice(sorted(hand.legal())))
        match.finish(hand)
        assert match.winners == sorted(hand.winners)
        assert sum(match.scores) == 40 * n
        assert min(match.scores) >= 0
    assert dealers == [(1 + i) % n for i in range(4 * n)]
