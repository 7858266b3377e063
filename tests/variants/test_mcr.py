"""Chinese Official mahjong against PyMahjongGB, and what only it asks of the core."""

import random
from collections import Counter

import jax
import numpy as np
import pytest
from MahjongGB import MahjongShanten

import mjenv
from mjenv.hand import knitted, packed
from mjenv.hand.shanten import shanten
from mjenv.records.formats.botzone import TILES
from mjenv.scoring.batches import score_all
from mjenv.scoring.case import Case, to_win
from mjenv.tiles.kinds import STANDARD
from mjenv.variants.mcr.scoring import SHAPES
from tests.reference import mcr
from tests.support import games, refereed
from tests.support.envs import HANDS, HOUSES, MATCHES
from tests.support.games import TABLES, assert_same, lane
from tests.support.scenes import Scene
from tests.support.tables import resampler

OFFICIAL, MATCH, BOTZONE = HANDS["mcr"], MATCHES["mcr-match"], mjenv.make("mcr", preset="botzone")
CODES = [*list(TILES)[:31], "J3", "J2", "J1"]  # by kind
pytestmark = pytest.mark.xdist_group("mcr")


def test_totals_are_those_of_pymahjonggb(full):
    rng, rules, reached = random.Random(1), OFFICIAL._rules, set()
    cases = [mcr.generate(rng) for _ in range(200_000 if full else 8000)]
    scored = score_all([(rules, to_win(rules, Case(**case))) for case in cases])
    other_lists = 0
    for case, ours in zip(cases, scored, strict=True):
        value, elements = mcr.by_calculator(case)
        assert ours["value"] == value, case
        other_lists += ours["elements"] != elements
        reached.update(ours["elements"])
    print(f"{len(cases):,} hands, of which {other_lists} have another list of the same total")
    assert reached == set(OFFICIAL.pattern_names) and len(reached) == 82


@pytest.mark.thorough
@pytest.mark.xdist_group("mcr-match")
def test_bots_may_win_just_where_pymahjonggb_counts_eight(full):
    """The referee's masks are compared with ours, and its verdict on each hand with theirs."""
    verdicts, events, seed = Counter(), Counter(), 0

    def check(case, is_legal):
        assert (mcr.by_calculator(case)[0] - len(case["bonus"]) >= 8) == is_legal, case
        verdicts[is_legal] += 1

    while events["decisions"] < (1_000_000 if full else 10_000):
        env, seed = (
            (MATCH, mjenv.make("mcr", episode="match", **HOUSES["mcr"][1]))[seed % 2],
            seed + 1,
        )
        start = games.batched(env)[0](games.keys(seed))
        events += refereed.follow(mcr, env, seed, start, {"on_complete": check}, bot_share=0.98)
    print(f"{events['decisions']:,} decisions; complete hands that may win: {verdicts}")
    assert min(verdicts[True], verdicts[False]) > 20


def near_knitted_hands(rng, count):
    """Hands of 13 or 10 tiles, a few tiles away from either knitted shape."""
    for _ in range(count):
        straight, low, size = list(knitted.STRAIGHTS[rng.integers(6)]), rng.integers(7), 13
        tiles = [*straight, *range(27, 34)]
        if rng.random() < 0.6:
            group = [low, low + 1, low + 2] if rng.random() < 0.5 else 3 * [rng.integers(34)]
            size = rng.choice([13, 13, 10])
            tiles = [*straight, *2 * [rng.integers(34)], *group[: size - 10]]
        strays = rng.integers(34, size=rng.integers(4)).tolist()
        hand = [*strays, *rng.permutation(tiles)][:size]
        if max(Counter(hand).values()) < 4:  # PyMahjongGB waits on a fifth copy.
            yield hand


def test_shanten_and_waits_know_the_knitted_shapes():
    def theirs(hand):
        melds = (("CHI", "W2", 1),) * (len(hand) == 10)
        return MahjongShanten(pack=melds, hand=tuple(CODES[kind] for kind in hand))

    hands = list(near_knitted_hands(np.random.default_rng(0), 1500))
    words = np.array([packed.from_tiles(hand, 4) for hand in hands])
    found = jax.jit(lambda x: (*shanten(SHAPES, STANDARD, x), SHAPES.waits(x)))(words)
    for hand, ours, useful, waits in zip(hands, *jax.device_get(found), strict=True):
        assert ours == theirs(hand), hand
        assert packed.to_kinds(waits) == packed.to_kinds(useful) * int(ours == 0), hand
        if ours == 1 and max(Counter(hand).values()) < 3:
            swaps = (
                (k, [*hand[:n], k, *hand[n + 1 :]]) for k in range(34) for n in range(len(hand))
            )
            assert packed.to_kinds(useful) == sorted({k for k, x in swaps if theirs(x) == 0}), hand
    assert (found[0] == 0).sum() > 200


def with_a_hidden_kong(kind):
    hands = [f"{kind * 4}147m258p369s", "2358m147p147s567z"]
    return Scene(OFFICIAL, hands, "9m 2p", end="9p").play(f"0 kong {kind}, 0 discard 9p")


def test_nobody_else_learns_the_kind_of_a_concealed_kong():
    states = [with_a_hidden_kong(kind).state for kind in ("1z", "2z")]

    def views(player):
        return [
            (
                OFFICIAL.observe(x, player),
                OFFICIAL.observe_tokens(x, player),
                x.to_text(player_id=player),
                x.to_svg(player_id=player),
            )
            for x in states
        ]

    assert_same(*views(1))
    assert "(????)" in views(1)[0][2] and "(1111z)" in views(0)[0][2]
    assert views(1)[0][0][0, OFFICIAL.plane_names.index("player3/hidden_kongs")]

    batches = [
        lane(jax.tree.map(lambda x: np.asarray(x)[None], s), np.zeros(TABLES, int)) for s in states
    ]
    guesses = [resampler(OFFICIAL)(x, np.ones(TABLES, np.int32), games.keys(0)) for x in batches]
    assert_same(*guesses)
    kinds = {
        packed.to_kinds(x)[0] for x in np.asarray(guesses[0]._table.melds.concealed_kongs[:, 0])
    }
    assert len(kinds) > 10 and not kinds & set(packed.to_kinds(states[0]._table.hands[1]))


@pytest.mark.xdist_group("mcr-match")
@pytest.mark.thorough
def test_players_change_seats_between_rounds():
    wall = OFFICIAL.wall(OFFICIAL.init(jax.random.key(0)))
    for passes, order in ((0, "ABCD"), (4, "BADC"), (8, "CDBA"), (12, "DCAB"), (5, "ADCB")):
        players = ["ABCD".index(letter) for letter in order]  # from East on
        state = MATCH.init_from(wall, dealer=players[0], passes=passes, scores=[5, 6, 7, 8])
        assert (MATCH.dealer(state), MATCH.scores(state).tolist()) == (players[0], [5, 6, 7, 8])
        winds = [
            MATCH.observe(state, n)[27:31, MATCH.plane_names.index("seat_wind")] for n in players
        ]
        assert_same(np.array(winds), np.eye(4, dtype=bool))


@pytest.mark.xdist_group("botzone")
def test_on_botzone_an_illegal_action_costs_thirty_points():
    init, step = games.batched(BOTZONE)
    state = init(games.keys(0))
    assert not state.current_player.any()
    assert set(state._table.match.dealer_rotations.tolist()) == {0, 4, 8, 12}
    state = step(state, np.full(TABLES, BOTZONE.action_names.index("win"), np.int32))
    assert_same(BOTZONE.scores(state)[0], np.array([-30, 10, 10, 10]))
    assert_same(jax.vmap(BOTZONE.outcome)(state).payments, BOTZONE.scores(state))
    np.testing.assert_allclose(state.rewards * BOTZONE.reward_scale, BOTZONE.scores(state))


def test_options_that_cannot_go_together_are_refused():
    with pytest.raises(ValueError, match="needs flowers=0"):
        mjenv.make("mcr", wall="per_seat")
    with pytest.raises(ValueError, match="is for a single hand"):
        mjenv.make("mcr", episode="match", round_wind="S")
