"""The kit's parts, and what a variant from outside the package can count on."""

import runpy
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement
from pathlib import Path

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mjenv
import mjenv_agents
from mjenv import kit, registry
from mjenv.hand import packed
from mjenv.hand.shanten import shanten
from mjenv.tiles import notation
from tests.support.scenes import Scene

EXAMPLE = Path(__file__).parents[2] / "examples" / "teahouse.py"
PATTERNS = kit.Patterns(("a", "b", "c"), most={"b": 2})

pytestmark = pytest.mark.xdist_group("kit")


@pytest.fixture
def example(monkeypatch):
    monkeypatch.setattr(registry, "_PRESETS", dict(registry._PRESETS))
    return runpy.run_path(EXAMPLE)["Teahouse"]


def tiles(text):
    return packed.from_tiles(notation.parse(text, kit.STANDARD), 4)


def test_thirteen_orphans_is_no_win_where_the_shapes_leave_it_out(example, run):
    orphans = "19m19p19s1234567z1m"
    assert kit.Shapes().is_thirteen_orphans(tiles(orphans))
    assert not kit.Shapes(thirteen_orphans=False).is_thirteen_orphans(tiles(orphans))
    assert "not a legal win" in run("score", "teahouse", orphans, "--self-draw")[1]


@pytest.mark.parametrize("fields", [{"sets": 5}, {"sets": 0}, {"seven_pairs": True}], ids=str)
def test_shapes_that_the_tables_cannot_read_are_refused(fields):
    with pytest.raises(ValueError, match=r"1 to 4 sets|seven_pairs"):
        kit.Shapes(**fields)


@given(st.lists(st.integers(-9, 300), min_size=3, max_size=3))
def test_no_count_spills_into_another_pattern(counts):
    expected = np.clip(counts, 0, [1, 2, 1]).tolist()
    for pack in (PATTERNS.pack, jax.jit(PATTERNS.pack)):
        assert PATTERNS.unpack(pack(dict(zip("abc", counts, strict=True)))).tolist() == expected


def test_a_misspelt_pattern_is_named():
    with pytest.raises(ValueError, match="unknown pattern 'bb': did you mean 'b'"):
        PATTERNS.pack({"bb": 1})
    with pytest.raises(ValueError, match="unknown pattern 'bb'"):
        kit.Patterns(("a", "b"), most={"bb": 2})
    with pytest.raises(ValueError, match="name of its own"):
        kit.Patterns(("a", "a"), most={})


def test_shanten_without_honours():
    tile_set = replace(kit.STANDARD, missing=kit.STANDARD.kinds[27:])
    found, useful = shanten(kit.Shapes(), tile_set, tiles("123456789m1234p")[None])
    assert found.tolist() == [0] and packed.to_kinds(useful[0]) == [9, 12]


@pytest.mark.parametrize("kept", ["12345m1379p789s15z", "2468m456p", "19m123s1234567z"])
def test_shanten_counts_only_the_kinds_in_the_game(kept):
    """Against every complete hand of two sets and a pair."""
    kinds, rng = notation.parse(kept, kit.STANDARD), np.random.default_rng(0)
    missing = tuple(name for n, name in enumerate(kit.STANDARD.kinds) if n not in kinds)
    runs = [[k, k + 1, k + 2] for k in kinds if k < 27 and k % 9 < 7 and {k + 1, k + 2} < {*kinds}]
    sets = combinations_with_replacement([3 * [kind] for kind in kinds] + runs, 2)
    goals = np.array([np.bincount([*a, *b, k, k], minlength=34) for a, b in sets for k in kinds])
    goals = goals[goals.max(-1) <= 4]

    def expected(hand):
        return np.maximum(goals - np.bincount(hand, minlength=34), 0).sum(-1).min() - 1

    hands = [rng.choice(4 * kinds, 7, replace=False).tolist() for _ in range(100)]
    words = np.array([packed.from_tiles(hand, 4) for hand in hands])
    tile_set = replace(kit.STANDARD, missing=missing)
    found = jax.jit(lambda words: shanten(kit.Shapes(sets=2), tile_set, words))(words)
    for hand, ours, useful in zip(hands, *jax.device_get(found), strict=True):
        draws = [kind for kind in kinds if Counter(hand)[kind] < 4]
        assert ours == expected(hand), hand
        assert packed.to_kinds(useful) == [k for k in draws if expected([*hand, k]) < ours], hand


def test_agents_play_a_variant_with_a_declaration_of_its_own(example, tmp_path):
    @dataclass(frozen=True, kw_only=True)
    class Boastful(example):
        id = "boastful"

        @cached_property
        def flow(self):
            return replace(super().flow, declarations=("boast",))

        def limit_turn(self, table, moves):
            return replace(moves, named={**moves.named, "boast": table.num_discards == 0})

    mjenv.register(Boastful())
    scene = Scene("boastful", ["123456789m1145p"], "7z")
    seen = scene.state.observation, scene.state.legal_action_mask, jax.random.key(0)
    action = jax.jit(mjenv_agents.load("greedy", scene.env))(*seen)
    assert "boast" in scene.legal and scene.env.action_names[action] == "discard 7z"


@pytest.mark.thorough
def test_a_variant_from_outside_trains(example, tmp_path):
    config = mjenv_agents.Config(
        "teahouse", teacher="greedy", teacher_steps=4096, steps=1, tables=16, minibatches=8
    )
    env = mjenv.make("teahouse")
    agent = mjenv_agents.train(config, tmp_path, progress=False)
    jax.tree.map(
        np.testing.assert_array_equal,
        *(x.weights for x in (agent, mjenv_agents.load(tmp_path, env))),
    )


def test_a_variants_own_refusal_of_an_option_is_bad_input(example, refusal):
    @dataclass(frozen=True, kw_only=True)
    class Strict(example):
        def __post_init__(self):
            if self.min_fan > 10:
                raise ValueError("min_fan is at most 10")

    mjenv.register(Strict())
    assert "at most 10" in refusal("score", "teahouse", "1m", "--option", "min_fan=11")


@pytest.mark.parametrize("env_id", ["riichi", "hong_kong"])
def test_the_id_of_a_built_in_game_is_refused(example, env_id):
    with pytest.raises(ValueError, match=f"{env_id} is one of mjenv's own games"):
        mjenv.register(type("Mine", (example,), {"id": env_id})())


def test_a_method_that_would_never_be_asked_is_refused(example):
    with pytest.raises(ValueError, match="rename the method dealer_stays to keeps_deal"):
        type("Mine", (example,), {"dealer_stays": example.keeps_deal})()


@pytest.mark.parametrize(
    ("hand", "may_win"), [("123m456p789s111s2z", False), ("123456999m555z2z", True)]
)
def test_a_dealers_first_hand_needs_the_minimum_too(example, hand, may_win):
    """The first has one fan, for the self-draw."""
    env = mjenv.make("teahouse", preset="three_fan")
    assert ("win" in Scene(env, [hand], "2z").legal) == may_win
