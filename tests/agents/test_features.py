"""The features of set v3: chances, aims, threats and standings."""

import functools
import math
from itertools import combinations_with_replacement

import jax
import numpy as np
import pytest

import mjenv
from mjenv._ops.bit_planes import pack_bits
from mjenv.hand import packed
from mjenv.hand.chances import DRAW, chances
from mjenv.hand.shapes import Shapes
from mjenv.tiles.kinds import STANDARD
from mjenv_agents.networks.features import four_sets
from mjenv_agents.networks.features.common import FEATURE_SETS, ONE
from tests.support.scenes import Scene

RIICHI = mjenv.make("riichi")
pytestmark = pytest.mark.xdist_group("riichi")


def test_a_chance_adds_up_every_complete_hand():
    """Against a list of all hands of two sets and a pair, after each discard from eight tiles."""
    runs = [[k, k + 1, k + 2] for k in range(27) if k % 9 < 7]
    sets = combinations_with_replacement([3 * [kind] for kind in range(34)] + runs, 2)
    goals = np.unique(
        [np.bincount([*a, *b, k, k], minlength=34) for a, b in sets for k in range(34)], axis=0
    )
    goals = goals[goals.max(-1) <= 4]
    ways = np.array([[math.comb(4 - held, n) * DRAW**n for n in range(5)] for held in range(5)])

    def expected(hand, suits):
        held = np.bincount(hand, minlength=34)
        fits = ~goals[:, ~np.repeat(suits, 9)[:34]].any(-1)
        return ways[held, np.maximum(goals[fits] - held, 0)].prod(-1).sum()

    found, rng = jax.jit(functools.partial(chances, Shapes(), STANDARD)), np.random.default_rng(0)
    for trial in range(8):
        hand = np.sort(rng.choice(4 * [*range(34 if trial % 2 else 12)], 8, replace=False))
        rests, suits = [np.delete(hand, n) for n in range(8)], np.arange(4) != trial // 2 - 1
        changed = np.array(
            [packed.from_tiles(x, 4)[k // 9] for x, k in zip(rests, hand, strict=True)]
        )
        ours = found(packed.from_tiles(hand, 4), changed, np.int32(hand // 9), np.full(8, 2), suits)
        np.testing.assert_allclose(ours, [expected(rest, suits) for rest in rests], rtol=0.02)


@functools.cache
def describer():
    names = []

    @jax.jit
    def describe(planes):
        found, named = four_sets.describe(RIICHI, pack_bits(planes), FEATURE_SETS["v3"])
        names.append(named)
        return found

    return describe, names


def features(scene):
    """Gives `of(action or "table", feature)`."""
    describe, names = describer()
    found = jax.device_get(describe(scene.state.observation))

    def of(action, name):
        if action == "table":
            return found.table[names[0].table.index(name)] / ONE
        slot = found.heads[RIICHI.action_names.index(action)]
        return found.moves[slot, names[0].moves.index(f"move/{name}")] / ONE

    return of


def test_a_lone_middle_tile_is_worth_more_than_a_terminal_or_an_honour():
    of = features(Scene(RIICHI, ["123m78m456p22s5s9p3z"], "6z"))
    assert 0 == of("discard 3z", "chance_lost") < of("discard 9p", "any_chance_lost")
    assert of("discard 9p", "chance_lost") < of("discard 5s", "chance_lost")
    assert of("discard 5s", "chance_lost") < of("discard 7m", "chance_lost")


def test_a_pattern_that_only_one_wait_makes_is_less_likely():
    of = features(
        Scene(RIICHI, ["234m234p34s678s88p"], "7z")
    )  # 2s makes the like chows; 5s does not.
    assert of("discard 7z", "simples_chance") == pytest.approx(2, abs=0.05)
    assert 0.5 < of("discard 7z", "like_chows_chance") < 1.5
    assert of("discard 7z", "flush_chance") == 0 < of("discard 7z", "two_sided")
    assert of("discard 3m", "like_chows_nearness") < of("discard 7s", "like_chows_nearness")


def test_a_call_that_rules_a_pattern_out_leaves_it_no_chance():
    game = Scene(RIICHI, ["3m", "1245m234p567s88s7z"], "1z").play("0 discard 3m")
    of = features(game)
    assert of("chow high", "simples_nearness") == 0 < of("chow low", "simples_nearness")
    assert (of("chow low", "opens_hand"), of("pass", "opens_hand")) == (1, 0)


def test_the_player_in_riichi_is_the_first_threat():
    hands = ["123456m789p34s11z", "9m9s", "147p3p19m2579s23z7z"]
    game = Scene(RIICHI, hands, "7z 4p 2z", end={4: "4z"})
    of = features(game.play("0 riichi, 0 discard drawn, 1 discard drawn").pass_all())
    assert [of("table", f"threat{n}/riichi") for n in range(3)] == [1, 0, 0]
    assert (of("table", "threat0/dealer"), of("table", "threat0/safe_held") * 3) == pytest.approx(
        (1, 2), abs=0.1
    )
    two_sided, others = (
        {tile: of(f"discard {tile}", f"threat0/{name}") for tile in ("4p", "7z", "1p", "7p", "5s")}
        for name in ("two_sided", "other_waits")
    )
    assert [tile for tile in others if not others[tile]] == ["4p", "7z"]  # They were let pass.
    assert [tile for tile in two_sided if two_sided[tile]] == ["5s"]  # 1p and 7p are suji.


def test_in_the_last_hand_only_the_swings_that_change_places_count():
    def standing(passes):
        return features(Scene(RIICHI, [], passes=passes, scores=[40000, 5000, 47000, 8000]))

    last, first = standing(7), standing(0)
    assert (last("table", "last_hand"), first("table", "last_hand")) == (1, 0)
    assert last("table", "ahead_of") == pytest.approx(2, abs=0.02)
    assert last("table", "first/large_win") == pytest.approx(2, abs=0.05)
    assert last("table", "ahead_of/large_loss") == 0 > first("table", "ahead_of/large_loss")
