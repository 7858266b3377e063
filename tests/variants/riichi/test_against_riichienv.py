"""Whole masks against RiichiEnv, an independent engine, which mirrors our games move by move."""

import functools
from collections import Counter

import jax
import numpy as np
import pytest
from riichienv import ActionType, GameRule, RiichiEnv

import mjenv
from mjenv.core.actions import CHOWS
from mjenv.tiles.kinds import STANDARD
from tests.support import games
from tests.support.games import TABLES
from tests.support.records import RED_IDS, our_tile

PLAIN_NAMES = {
    ActionType.RON: "win",
    ActionType.TSUMO: "win",
    ActionType.RIICHI: "riichi",
    ActionType.PASS: "pass",
    ActionType.DAIMINKAN: "claim kong",
    ActionType.KYUSHU_KYUHAI: "nine terminals",
    ActionType.KITA: "extract",
}


def our_name(action, drawn):
    kind, used = action.action_type, action.consume_tiles
    red = " red" * any(tile in RED_IDS for tile in used)
    if kind == ActionType.DISCARD:
        return "discard " + (
            "drawn" if action.tile == drawn else STANDARD.name(our_tile(action.tile))
        )
    if kind == ActionType.CHI:
        return CHOWS[sum(tile < action.tile for tile in used)] + red
    if kind == ActionType.PON:
        return "pung" + red
    if kind in (ActionType.ANKAN, ActionType.KAKAN):
        return f"kong {STANDARD.kinds[used[0] // 4]}"
    return PLAIN_NAMES[kind]


class Mirror:
    def __init__(self, ids, scores):
        seats = len(scores)
        hands = ids[: 13 * seats].reshape(seats, 13)
        blocks = [hands[:, start : start + 4].ravel() for start in (0, 4, 8, 12)]
        wall = np.concatenate([*blocks, ids[13 * seats :]]).tolist()
        self.engine = RiichiEnv(f"{seats}p-red-single", True, rule=GameRule.default_tenhou())
        self.views = self.engine.reset(oya=0, wall=wall, scores=scores.tolist())
        self.answers = {}

    def options(self, seat):
        actions = self.views[seat].legal_actions() if seat in self.views else []
        return {our_name(action, self.engine.drawn_tile): action for action in actions}

    def play(self, seat, action):
        self.answers[seat] = action
        if self.answers.keys() == self.views.keys():
            self.views, self.answers = self.engine.step(self.answers), {}


def compare(env, seed, seen):
    rng, seats = np.random.default_rng(seed), env.num_players
    box = np.array([i for i in range(136) if seats == 4 or not 4 <= i < 32])
    walls = [games.clustered(rng, box, box // 4) for _ in range(TABLES)]
    scores = rng.choice([900, 1000, 25000, 25000, 25000, 25000], (TABLES, seats)).astype(np.int32)
    tiles = np.array([[our_tile(tile) for tile in wall] for wall in walls], np.uint8)
    mirrors = [Mirror(*each) for each in zip(walls, scores, strict=True)]
    start = starter(env)(tiles, scores)
    for before, actions, after in games.playout(env, seed, 0.85, start, eager_share=0.15):
        for table in np.flatnonzero(~before.terminated):
            mirror, seat = mirrors[table], int(before.current_player[table])
            ours = {env.action_names[a] for a in np.flatnonzero(before.legal_action_mask[table])}
            theirs, name = mirror.options(seat), env.action_names[actions[table]]
            seen.update(["decisions", *(each.split()[0] for each in ours)])
            assert ours == theirs.keys(), f"masks differ: seed {seed}, table {table}"
            mirror.play(seat, theirs[name])
            assert mirror.engine.done() == after.terminated[table]
            if after.terminated[table]:
                assert mirror.engine.scores() == after._table.match.scores[table].tolist()


@functools.cache
def starter(env):
    return jax.jit(jax.vmap(lambda wall, scores: env.init_from(wall, scores=scores)))


@pytest.mark.parametrize(
    "env_id",
    [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in ("riichi", "sanma")],
)
def test_every_mask(env_id, full):
    env, seen, seed = mjenv.make(env_id), Counter(), 0
    while seen["decisions"] < (1_000_000 if full else 25_000):
        compare(env, seed, seen)
        seed += 1
    assert min(seen[name] for name in ("pung", "claim", "kong", "riichi", "win", "nine")) > 0


@pytest.mark.xdist_group("riichi")
def test_the_comparison_notices_a_difference(monkeypatch):
    monkeypatch.setitem(PLAIN_NAMES, ActionType.DAIMINKAN, "pung")  # as if it offered no kong
    with pytest.raises(AssertionError, match="masks differ"):
        compare(mjenv.make("riichi"), 0, Counter())
