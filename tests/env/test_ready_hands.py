"""The hands that `resample` builds for players in tenpai, and the beliefs that a user can add."""

import functools
from itertools import islice

import jax
import numpy as np
import pytest
from mahjong.shanten import Shanten

import mjenv
from mjenv.hand import packed
from mjenv.records.playback import Playback, take
from tests.support.envs import ALIKE, HANDS, over
from tests.support.games import TABLES, assert_same, keys, lane
from tests.support.scenes import Scene
from tests.support.tables import moments, resampler, tiles_in_play

RIICHI, SANMA = HANDS["riichi"], HANDS["sanma"]
JAPANESE = over({"riichi": RIICHI, "sanma": SANMA})
riichi = pytest.mark.xdist_group("riichi")


def counts(hand):
    return np.bincount(packed.to_kinds(hand), minlength=34)


def shanten(tiles):
    return Shanten().calculate_shanten(tiles.tolist())


def waits(tiles):
    """Those of the `mahjong` package."""
    more = tiles + np.eye(34, dtype=int)
    return {kind for kind in range(34) if tiles[kind] < 4 and shanten(more[kind]) == -1}


def worlds(env, state, player, batches):
    states = lane(jax.tree.map(lambda x: np.asarray(x)[None], state), np.zeros(TABLES, int))
    players = np.full(TABLES, player, np.int32)
    found = [resampler(env)(states, players, keys(seed))._table for seed in range(batches)]
    return jax.tree.map(lambda *x: np.concatenate(x), *found)


def is_furiten(tables):
    thrown = packed.kinds(tables.discarded)
    return tables.ledger.missed_win | np.asarray(tables.waits & thrown).any(-1)


def declared_others(env, states, players):
    is_other = np.arange(env.num_players) != players[:, None]
    return (states._table.ledger.stage > 1) & is_other & ~states.terminated[:, None]


@JAPANESE
def test_an_opponent_in_riichi_gets_another_ready_hand_and_is_seldom_furiten(env):
    furiten = []
    for seed, (states, players) in enumerate(moments(env, 40)):
        tables = jax.device_get(resampler(env)(states, players, keys(seed))._table)
        declared = declared_others(env, states, players)
        for table, seat in np.argwhere(declared):
            assert shanten(counts(tables.hands[table, seat])) <= 0
            assert (tables.hands[table, seat] != states._table.hands[table, seat]).any()
        furiten += is_furiten(tables)[declared].tolist()
    assert len(furiten) > 100 and np.mean(furiten) < 0.04


@pytest.mark.thorough
@JAPANESE
def test_furiten_is_within_two_points_of_real_games(env, shared):
    records = mjenv.Record.load_all(shared / "records" / f"tenhou{env.num_players}")
    hands = [hand for x in islice(records, 150) if x.env._for_one_hand == env for hand in x._hands]
    found = []
    for first in range(0, len(hands), TABLES):
        for number, step in enumerate(Playback(env, hands[first : first + TABLES])):
            states = jax.device_get(step.before)
            declared = declared_others(env, states, states.current_player)[step.lanes]
            new = resampler(env)(states, states.current_player, keys(first + number))
            found.append([take(is_furiten(x._table), step.lanes)[declared] for x in (states, new)])
    real, dealt = np.concatenate(found, 1)
    assert len(real) > 5000 and dealt.any() and abs(real.mean() - dealt.mean()) < 0.02


@riichi
def test_a_declared_hand_can_have_every_shape():
    scene = Scene(RIICHI, ["234567m23456p55s", "234678m234678s8p"], "8s 7p")
    scene.play("0 riichi, 0 discard drawn").pass_all()
    shapes = set()
    for hand in np.unique(worlds(RIICHI, scene.state, 1, 120).hands[:, 0], axis=0):
        tiles = counts(hand)
        if Shanten().calculate_shanten_for_regular_hand(tiles.tolist()):
            shapes.add("seven pairs" if (tiles == 2).sum() == 6 else "thirteen orphans")
        elif len(shapes) < 6:
            shapes.add(min(len(waits(tiles)), 4))
    assert shapes == {1, 2, 3, 4, "seven pairs", "thirteen orphans"}


@riichi
@pytest.mark.parametrize("is_after_riichi", [True, False])
def test_a_kong_in_riichi_has_left_the_waits_as_they_were(is_after_riichi):
    hands = ["666p123m789m23s99s", "147m19p47s123456z", "", ""]
    scene = Scene(RIICHI, hands, "7z 7z 7z 7z 6p" if is_after_riichi else "6p", end="1z 1z")
    if is_after_riichi:
        scene.play("0 riichi, 0 discard drawn, 1 discard drawn, 2 discard drawn, 3 discard drawn")
        scene.play("0 kong 6p, 0 discard drawn")
    else:
        scene.play("0 kong 6p, 0 riichi, 0 discard drawn")
    pung = 3 * np.eye(34, dtype=int)[RIICHI.kind_names.index("6p")]
    found = map(counts, worlds(RIICHI, scene.pass_all().state, 1, 8).hands[:, 0])
    near = [tiles for tiles in found if tiles[12:17].any()]
    changes = [waits(tiles) != waits(tiles + pung) for tiles in near]
    assert len(near) > 100 and any(changes) != is_after_riichi


@pytest.mark.xdist_group("sanma")
def test_a_north_that_passed_in_riichi_is_furiten():
    scene = Scene(SANMA, ["123406789p234s4z", "4z19m19p19s123567z", ""], "7z 8s", end="8s")
    table = scene.play("0 riichi, 0 discard drawn, 1 extract").pass_all().state._table
    inferred = SANMA._rules.after_resample(table, np.ones(3, bool))
    assert inferred.ledger.missed_win[0] and table.ledger.missed_win[0]
    assert packed.has(worlds(SANMA, scene.state, 1, 50).waits[:, 0], 30).mean() < 0.001


@JAPANESE
def test_everyone_else_in_riichi_at_the_end_of_the_wall(env):
    """The unseen tiles are then hardly more than those hands."""
    others, turns = range(1, env.num_players), 17
    for seed in range(6):
        hand = "19m19p19s1234567z 5p"
        state = mjenv.position(env, hand, riichi=others, turn=turns, key=jax.random.key(seed))
        tables = worlds(env, state, 0, 1)
        assert len(np.unique(tables.hands[:, 1], axis=0)) > TABLES // 2
        for table in range(TABLES):
            assert all(shanten(counts(tables.hands[table, seat])) == 0 for seat in others)
            assert_same(*tiles_in_play(env, lane(tables, table)))


@functools.cache
def believer(env):
    def resample(state, player, key, tenpai, weights):
        return env.resample(state, player, key, tenpai=tenpai, weights=weights)

    return jax.jit(jax.vmap(resample, (0, 0, 0, None, None)))


@over({name: env for name, env in HANDS.items() if name != "pgx_v1"}, thorough=ALIKE)
def test_beliefs_give_ready_hands_and_keep_tiles_out(env):
    tenpai, weights = (
        np.arange(env.num_players) == 1,
        np.ones((env.num_players, len(env.kind_names))),
    )
    weights[1:, -2:], ready = 0, []
    for seed, (states, players) in enumerate(moments(env, 3)):
        new = jax.device_get(believer(env)(states, players, keys(seed), tenpai, weights))
        assert_same(*(jax.vmap(env.observe)(x, players) for x in (new, states)))
        is_early = env._rules.flow.tiles_left(states._table) > 12
        for table in np.flatnonzero(~states.terminated & is_early & (players == 0)):
            at = lane(new._table, table)
            assert_same(*tiles_in_play(env, at))
            assert not np.asarray(packed.unpack(at.hands, len(env.kind_names)))[1:, -2:].any()
            is_full = at.turn == 1 and at.phase == 0
            ready.append(is_full or at.waits[1].any())
            if env._rules.flow.allows_melds:
                hand, alike_are_pairs = (
                    counts(at.hands[1]),
                    env._rules.flow.shapes.seven_pairs == "any",
                )
                assert shanten(hand) <= 0 or (alike_are_pairs and (hand // 2).sum() >= 6)
    assert len(ready) > 10 and all(ready)


@pytest.mark.xdist_group("sparrow_mahjong")
def test_weights_are_relative_odds():
    """Two light kinds are held in the ratio of their weights, by that player alone."""
    env = HANDS["sparrow_mahjong"]
    state = mjenv.position(env, "113579s", indicators="9s")
    states = lane(jax.tree.map(lambda x: np.asarray(x)[None], state), np.zeros(TABLES, int))
    weights, nobody = np.ones((3, 11)), np.zeros(3, bool)
    weights[1, 9:] = 0.01, 0.04  # Four of each dragon are unseen.
    found = [
        believer(env)(states, states.current_player, keys(seed), nobody, 1000 * weights)
        for seed in range(400)
    ]
    green, red = (
        np.asarray(packed.unpack(np.concatenate([x._table.hands for x in found]), 11)).sum(0).T[9:]
    )
    assert red[1] / green[1] == pytest.approx(4, rel=0.25)
    assert red[2] / green[2] == pytest.approx(1, rel=0.05)


@pytest.mark.parametrize(
    ("beliefs", "cause"),
    [
        ({"tenpai": [1, 2, 0]}, "true or false"),
        ({"tenpai": [True]}, r"shape \(3,\)"),
        ({"weights": np.ones(11)}, r"shape \(3, 11\)"),
        ({"weights": -np.ones((3, 11))}, "from 0"),
        ({"weights": np.full((3, 11), np.nan)}, "finite"),
    ],
)
def test_bad_beliefs_are_named(beliefs, cause):
    env = HANDS["sparrow_mahjong"]
    with pytest.raises(ValueError, match=cause):
        env.resample(jax.eval_shape(env.init, keys(0)[0]), 0, keys(0)[0], **beliefs)
