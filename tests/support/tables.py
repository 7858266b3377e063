"""Looking inside tables, and drawing them from all stages of a hand."""

import functools
from collections import Counter

import jax
import numpy as np

from mjenv.core import host_table as host
from tests.support.games import TABLES, lane, whole_games


def tiles_in_play(env, table):
    """Every tile that has left the wall, and what the wall says should have."""
    flow, found = env._rules.flow, Counter()
    thrown = host.discards(table)
    found.update(discard.tile for discard in thrown if discard.claimant is None)
    for seat in range(env.num_players):
        found.update(host.concealed_tiles(table, seat) + host.set_aside(env._rules, table, seat))
        found.update(tile for meld in host.melds_of(table, seat, thrown) for tile in meld.tiles)
    wall = table.wall.tolist()
    taken = wall[: flow.dealt + table.draws] + wall[len(wall) - table.replacements :]
    if flow.private_walls:
        counts = np.roll(table.draws_by_seat, -table.match.dealer)
        taken = wall[:52] + [x for n in range(4) for x in wall[52 + n :: 4][: counts[n]]]
    return +found, Counter(taken)


@functools.cache
def resampler(env):
    return jax.jit(jax.vmap(env.resample))


def moments(env, count):
    """Batches of states from all stages of a hand, and a player for each: half are to act."""
    states, rng = whole_games(env)[0], np.random.default_rng(0)
    lengths = (~states.terminated).sum(0)
    for _ in range(count):
        batch = lane(states, (rng.integers(lengths + 1), np.arange(TABLES)))
        anyone = rng.integers(env.num_players, size=TABLES, dtype=np.int32)
        yield batch, np.where(rng.random(TABLES) < 0.5, batch.current_player, anyone)
