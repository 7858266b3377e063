"""`sparrow_mahjong` against the rulebook and the plain-Python referee."""

import itertools
from collections import Counter

import jax
import numpy as np
import pytest

import mjenv
from mjenv.hand import packed
from mjenv.tiles import notation
from mjenv.variants.sparrow import scoring
from tests.reference import sparrow as referee
from tests.support import games
from tests.support.games import TABLES, lane, playout
from tests.support.scenes import Scene


def colourings(kinds):
    """Every way to make the tiles of a shape red or plain."""
    ways = []
    for kind, copies in Counter(kinds).items():
        box = [tile for tile in referee.TILES if referee.kind(tile) == kind]
        ways.append(set(itertools.combinations(box, copies)))
    return [[tile for part in parts for tile in part] for parts in itertools.product(*ways)]


def test_every_shape_with_every_red_and_dora():
    assert len(referee.SHAPES) == 160
    cases = [
        (tiles, dora)
        for shape in referee.SHAPES
        for tiles in sorted(colourings(shape))
        for dora in referee.KINDS
        if shape.count(dora) < 4
    ]
    hands = [notation.parse(" ".join(tiles), scoring.TILES) for tiles, _ in cases]
    found = jax.vmap(scoring.find_patterns)(
        np.array([packed.from_tiles(hand, 2) for hand in hands]),
        np.array([packed.from_tiles([t for t in hand if t >= 64], 2) for hand in hands]),
        np.array([referee.KINDS.index(dora) for _, dora in cases]),
    )
    points, counted = jax.device_get(scoring.score(found))
    for index, case in enumerate(cases):
        elements = sorted(name for name, n in counted.items() for _ in range(n[index]))
        assert (points[index], elements) == referee.value(*case), case
    assert points.max() == 23


def test_waits_of_every_five_tiles():
    hands = [h for h in itertools.combinations_with_replacement(range(11), 5) if h[0] != h[4]]
    shapes = mjenv.make("sparrow_mahjong")._rules.flow.shapes
    waits = np.asarray(shapes.waits(np.array([packed.from_tiles(hand, 2) for hand in hands])))
    for hand, found in zip(hands, waits, strict=True):
        names = [referee.KINDS[kind] for kind in hand]
        complete = [tuple(sorted([*names, kind])) in referee.SHAPES for kind in referee.KINDS]
        assert packed.to_kinds(found) == np.flatnonzero(complete).tolist()


@pytest.mark.parametrize("num_players", range(2, 7))
def test_every_step_of_seeded_games(num_players):
    env = mjenv.make("sparrow_mahjong", num_players=num_players)
    look, scale = jax.jit(jax.vmap(env.observe)), referee.best_self_draw(num_players)
    self_draws, several_winners = set(), 0
    for seed in range(8):
        hands = None
        for before, actions, state in playout(env, seed):
            hands = hands or [
                referee.Hand(num_players, int(dealer), games.tile_names(env, wall))
                for dealer, wall in zip(before.current_player, env.wall(before), strict=True)
            ]
            onlookers = (state.current_player + 1 + seed) % num_players
            views = np.asarray(look(state, onlookers))
            for table in np.flatnonzero(~before.terminated):
                hand, mask = hands[table], before.legal_action_mask[table]
                assert {env.action_names[a] for a in np.flatnonzero(mask)} == hand.legal()
                hand.play(env.action_names[actions[table]])
                assert (state.terminated[table], state.current_player[table]) == (
                    hand.over,
                    hand.to_act,
                )
                assert state.observation[table].tolist() == hand.observation(hand.to_act)
                assert views[table].tolist() == hand.observation(onlookers[table])
                assert (state.rewards[table] * scale).round().tolist() == hand.payments
            assert np.abs(state.rewards).max() <= 1
        outcomes = jax.device_get(jax.vmap(env.outcome)(state))
        for table, hand in enumerate(hands):
            assert np.flatnonzero(outcomes.winners[table]).tolist() == sorted(hand.winners)
            several_winners += len(hand.winners) > 1
            if hand.self_draw:
                self_draws.add((hand.winners[0] - int(env.dealer(state)[table])) % num_players)
    assert self_draws == set(range(num_players))
    assert several_winners or num_players == 2


def test_the_dealer_adds_two_and_self_draws_round_up():
    hands = ["1r11s78s", "2244s6z", "3366s6z"]
    scene = Scene("sparrow_mahjong", hands, draws="6z 9s", end="7s")
    assert scene.play("0 discard 6z, 1 discard 9s").payments == [9, -9, 0]
    assert scene.patterns(0) == {"run": 1, "triplet": 1, "red": 1, "dora": 1, "chanta": 1}
    scene = Scene("sparrow_mahjong", hands, draws="6z 7z 7z 9s", end="7s")
    assert scene.play("0 discard 6z, 1 discard 7z, 2 discard 7z").payments == [10, -5, -5]


def test_the_dealers_two_do_not_count_towards_the_minimum():
    scene = Scene("sparrow_mahjong", ["2345r6s", "1188s6z", "188r3s6z"], "6z 7s 7z 7s", end="9s")
    scene.play("0 discard 6z, 1 discard 7s, 2 discard 7z")
    assert not scene.state.terminated


def test_a_discarder_pays_at_most_26_in_turn_order():
    scene = Scene("sparrow_mahjong", ["5678s7z", "111s99s", "777z7r8rs"], "9rs", end="2s")
    scene.play("0 discard 9s")
    assert scene.outcome.points.tolist() == [0, 19, 23]
    assert scene.payments == [-26, 19, 7]


def test_no_deal_wins_by_itself():
    env = mjenv.make("sparrow_mahjong")
    states = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.key(0), 100 * TABLES))
    assert not states.terminated.any()
    values = []
    for wall in np.asarray(env.wall(states)):
        names = games.tile_names(env, wall)
        values.append(referee.value([*names[:5], names[15]], referee.kind(names[-1])))
    assert {value[0] for value in values if value} <= {2, 3, 4}
    assert any(values), "a complete hand below the minimum is no win, and stays"
    assert lane(states, 0).observation.shape == (11, 15)
