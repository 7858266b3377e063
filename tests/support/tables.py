"""Looking inside tables, and drawing them from all stages of a hand."""

import functools
from collections import Counter

import jax
import numpy as np

from mjenv.core import host_table as host
from mjenv.core.table import CLAIMS
from mjenv.hand import packed
from mjenv.tiles.kinds import NO_TILE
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


@functools.cache
def viewer(env):
    return jax.jit(jax.vmap(lambda *seen: (env.observe(*seen), env.observe_tokens(*seen))))


def reshuffle_unseen(env, table, seat, rng):
    """The table with new tiles in the wall and in the others' hands, and their answers changed."""
    flow, table = env._rules.flow, jax.tree.map(np.copy, table)
    size = len(table.wall)
    is_unseen = np.arange(size) >= flow.dealt + table.draws
    is_unseen &= np.arange(size) < size - table.replacements
    if hasattr(table.ledger, "indicators"):
        is_unseen[
            size - 1 - env._rules.max_replacements - 2 * np.arange(table.ledger.indicators)
        ] = False
    elif not flow.allows_melds:
        is_unseen[-1] = False  # the dora
    is_unseen &= (table.wall < 36) | (table.wall >= 64)  # a bonus tile cannot be in a hand
    hands = {other: host.concealed_tiles(table, other) for other in range(flow.seats)}
    del hands[seat]
    pool = [*table.wall[is_unseen].tolist(), *(tile for hand in hands.values() for tile in hand)]
    rng.shuffle(pool)
    for other, hand in hands.items():
        tiles = [pool.pop() for _ in hand]
        table.hands[other] = packed.from_tiles(tiles, flow.tiles.num_suits)
        table.reds[other] = packed.from_tiles([t for t in tiles if t >= 64], flow.tiles.num_suits)
        table.waits[other] = packed.from_tiles(tiles[:1], flow.tiles.num_suits)
        table.claims[other] = 0
        table.winners[other] = table.phase == CLAIMS and rng.random() < 0.5
        if other == table.turn and table.drawn != NO_TILE:
            table.drawn[...], table.can_self_draw[...] = tiles[0], rng.random() < 0.5
        if hasattr(table.ledger, "missed_win"):
            table.ledger.missed_win[other] = rng.random() < 0.5
    table.wall[is_unseen] = pool
    return table
