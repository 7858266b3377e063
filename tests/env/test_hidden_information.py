"""What a player sees, and what `resample` gives them, depends on no tile hidden from them."""

import functools
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np

from mjenv._arrays import bit
from mjenv.core import claims
from mjenv.core import host_table as host
from mjenv.core.step import legal_actions
from mjenv.core.table import CLAIMS, TURN
from mjenv.hand import packed
from mjenv.tiles.kinds import NO_TILE
from tests.support import games
from tests.support.envs import ALIKE, HANDS, over
from tests.support.games import TABLES, assert_same, keys, lane
from tests.support.tables import moments, resampler, reshuffle_unseen, viewer

NOT_PGX = {name: env for name, env in HANDS.items() if name != "pgx_v1"}


@over(NOT_PGX, thorough=ALIKE)
def test_unseen_tiles_change_neither_observation_nor_mask(env):
    rules, rng, asked = env._rules, np.random.default_rng(0), 0

    @jax.jit
    @jax.vmap
    def seen(table, seat):
        # Claims are worked out afresh, as they would have been with these tiles.
        is_asking = table.phase == CLAIMS
        asked = claims.ask(rules, table, is_asking).claims
        table = replace(table, claims=asked * (table.seats == seat))
        return rules.observe(table, seat), bit(
            legal_actions(rules, table), jnp.arange(env.num_actions)
        )

    for count, (state, _, _) in enumerate(games.playout(env, seed=7, eager_share=0.5)):
        if count % 3:
            continue
        is_live = ~state.terminated
        onlookers = (
            state.current_player + rng.integers(1, env.num_players, TABLES)
        ) % env.num_players
        for seats in (state.current_player, onlookers.astype(np.int32)):
            tables = [lane(state._table, i) for i in range(TABLES)]
            for i in np.flatnonzero(is_live):
                tables[i] = reshuffle_unseen(env, tables[i], seats[i], rng)
            view, mask = seen(jax.tree.map(lambda *x: np.stack(x), *tables), seats)
            assert_same(view[is_live], seen(state._table, seats)[0][is_live])
            if seats is state.current_player:
                assert_same(
                    (view[is_live], mask[is_live]),
                    (state.observation[is_live], state.legal_action_mask[is_live]),
                )
        asked += (is_live & (state._table.phase == CLAIMS)).sum()
    assert asked or rules.flow.automatic_wins


def stacked(trees):
    return jax.tree.map(lambda *x: np.stack(x), *trees)


def has_left(env, table):
    """Which places of a shared wall have been taken."""
    places, size = np.arange(len(table.wall)), len(table.wall)
    return (places < env._rules.flow.dealt + table.draws) | (places >= size - table.replacements)


def is_playing_tile(tiles):
    return tiles % 64 < 36


@functools.cache
def dealer_of_walls(env):
    return jax.jit(jax.vmap(lambda wall: env.init_from(wall)))


def unshown_places(env, tables):
    """For each seat, the wall's places of the tiles that it still holds after these tables."""
    size, held = env._rules.flow.shapes.hand_size, {}
    for seat in range(env.num_players):
        dealt = range(seat * size, (seat + 1) * size)
        held[seat] = [place for place in dealt if is_playing_tile(tables[0].wall[place])]
    for before, after in pairwise(tables):
        taken = np.flatnonzero(has_left(env, after) & ~has_left(env, before))
        for seat, places in held.items():
            had, has = (host.concealed_tiles(table, seat) for table in (before, after))
            if seat == after.turn and after.drawn != NO_TILE and len(taken):
                has.remove(after.drawn)
                places += [x for x in taken if after.wall[x] == after.drawn][:1]
            for tile in {*had}:
                # A drawn tile may be thrown as such, so its like in the hand counts as shown too.
                if had.count(tile) > has.count(tile):
                    places[:] = [x for x in places if after.wall[x] != tile or x in taken]
    return held


def twin_wall(env, tables, observer, rng):
    """A wall with other tiles wherever the observer has seen none. Declared hands must stay."""
    last, held = tables[-1], unshown_places(env, tables)
    is_free = ~has_left(env, last) & is_playing_tile(last.wall)
    is_free[[x for x in np.asarray(env._rules.face_up(last)) if x >= 0]] = False
    for seat, has_declared in enumerate(np.asarray(env._rules.known_tenpai(last))):
        is_free[held[seat]] = seat != observer and not has_declared
    wall = last.wall.copy()
    wall[is_free] = rng.permutation(wall[is_free])
    return wall


def lies_open(table):
    melds = table.melds or ()
    return jax.tree.leaves((table.rivers, melds, table.bonus, table.draws, table.replacements))


def play_alike(env, walls, choices, observers, horizons):
    """Makes the same public moves, by whoever is asked. Yields each decision of an observer, and
    each turn, as (table, moment, state of the batch)."""
    state, made = games.on_host(dealer_of_walls(env)(walls)), np.zeros(TABLES, int)
    passing = env.action_names.index("pass") if "pass" in env.action_names else 0
    is_live = np.ones(TABLES, bool)
    while (is_live := is_live & ~state.terminated).any():
        actions, phases = np.zeros(TABLES, np.int32), state._table.phase
        for table in np.flatnonzero(is_live):
            moment = made[table], phases[table], state.current_player[table]
            if moment[1] == TURN or moment[2] == observers[table]:
                yield table, moment, state
            actions[table] = choices[table].get(moment, passing)
            if not state.legal_action_mask[table, actions[table]]:
                actions[table], is_live[table] = passing, moment[1] == CLAIMS
            is_live[table] &= moment[:2] != (horizons[table], TURN)
        made += is_live & (phases == TURN)
        state = games.on_host(games.batched(env)[1](state.replace(truncated=~is_live), actions))


def long_hands(env, walls, rng, bot_share):
    """Plays on through every call and past every win. Gives states and actions as [step, table]."""
    names = np.array(env.action_names)
    liking = np.where(np.char.startswith(names, "discard") | (names == "pass"), 1, 9)
    liking[np.isin(names, ["win", "nine terminals"])] = -1
    state, steps = games.on_host(dealer_of_walls(env)(walls)), []
    while not state.terminated.all():
        mask = state.legal_action_mask
        ratings = liking + rng.random(mask.shape)
        if bot_share:
            chosen = games.batched_policy(env, "greedy")(state.observation, mask, keys(0))
            ratings[np.arange(TABLES), chosen] += rng.random(TABLES) < bot_share
        steps.append((state, np.where(mask, ratings, -9).argmax(-1).astype(np.int32)))
        state = games.on_host(games.batched(env)[1](*steps[-1]))
    return stacked(steps)


def telling_steps(states, rng):
    """Picks a turn at each table, most often just after a rare change to the variant's ledger."""
    is_turn = (states._table.phase == TURN) & ~states.terminated
    odds = is_turn * 1e-6
    for field in jax.tree.leaves(states._table.ledger):
        has_changed = np.diff(field, axis=0, prepend=field[:1]).reshape(*odds.shape, -1).any(-1)
        odds += is_turn * has_changed / max(has_changed.sum(), 1) ** 2
    return np.array([rng.choice(len(x), p=x / x.sum()) if x.any() else 0 for x in odds.T])


@over(NOT_PGX, thorough=[name for name in ALIKE if name != "chinese_classical"])
def test_two_worlds_look_alike_after_the_same_public_moves(env):
    """Each hand is played again from a wall that differs in all that an observer has not seen."""
    rng, box = np.random.default_rng(0), env._rules.flow.tiles.tiles
    for bot_share in (0.9, 0, 0, 0):
        walls = np.stack([games.clustered(rng, box, box % 64) for _ in range(TABLES)])
        states, actions = long_hands(env, walls, rng, bot_share)
        ends, at = telling_steps(states, rng), states._table
        made = np.cumsum(at.phase == TURN, 0) - (at.phase == TURN)
        moves = np.stack([made, at.phase, states.current_player, actions], -1).swapaxes(0, 1)
        choices = [{tuple(moment): action for *moment, action in x.tolist()} for x in moves]
        observers = rng.integers(env.num_players, size=TABLES, dtype=np.int32)
        twins = [
            twin_wall(env, [lane(at, (x, table)) for x in range(end + 1)], observers[table], rng)
            for table, end in enumerate(ends)
        ]
        horizons = made[ends, np.arange(TABLES)]
        assert_alike(env, (walls, np.stack(twins)), choices, observers, horizons)


def assert_alike(env, worlds, choices, observers, horizons):
    views, last = defaultdict(list), defaultdict(list)
    for walls in worlds:
        viewed = None
        for table, moment, state in play_alike(env, walls, choices, observers, horizons):
            if state is not viewed:
                viewed, seen = state, jax.tree.leaves(games.on_host(viewer(env)(state, observers)))
                shown = lies_open(state._table)
            mask = state.legal_action_mask[table] & (moment[2] == observers[table])
            views[table, moment].append(
                [[x[table] for x in each] for each in (shown, seen)] + [[mask]]
            )
            if moment[:2] == (horizons[table], TURN):
                last[table, moment].append(lane(state, table))

    def is_same(where, part):
        return all(map(np.array_equal, *(view[part] for view in views[where])))

    # A move may be impossible in the other world, which then parts from this one.
    alike = {where for where, pair in views.items() if len(pair) == 2 and is_same(where, 0)}
    assert [where for where in alike if not (is_same(where, 1) and is_same(where, 2))] == []
    whole = [where for where in last if where in alike]
    assert len(whole) > TABLES // 2
    whole = (whole * 2)[:TABLES]
    ours, theirs = (stacked([last[where][world] for where in whole]) for world in (0, 1))
    # A declared hand is the same in both worlds, and with two players it may be the only other.
    least = 0.7 if env.num_players > 2 else 0.15
    assert (ours._table.hands != theirs._table.hands).any((1, 2)).mean() > least
    players = observers[[table for table, _ in whole]]
    assert_same(*(resampler(env)(x, players, keys(0))._table for x in (ours, theirs)))


def scrambled(env, table, seat, rng):
    """Changes the unseen tiles, the drawn part of the wall and the key, but not the claims."""
    other = reshuffle_unseen(env, table, seat, rng)
    other.claims[...], gone = table.claims, has_left(env, table)
    other.wall[gone], other.match.key[...] = rng.permutation(table.wall[gone]), 7
    if env._rules.flow.hides_concealed_kongs:
        known = table.hands[seat] + table.discarded.sum(0) + table.melds.tiles.sum(0)
        kinds = sorted({*table.wall.tolist()} & {*range(34)})
        spare = [kind for kind in kinds if kind not in packed.to_kinds(known)]
        for each in {*range(env.num_players)} - {seat}:
            kongs = table.melds.concealed_kongs[each]
            new = [spare.pop() for _ in packed.to_kinds(kongs)[: len(spare)]]
            if len(new) == len(packed.to_kinds(kongs)):
                other.melds.alike[each] += 6 * (packed.from_tiles(new, 4) - kongs)
    return other


@over(NOT_PGX, thorough=ALIKE)
def test_resample_gives_the_same_world_whatever_the_hidden_tiles(env):
    rng = np.random.default_rng(1)
    for seed, (states, players) in enumerate(moments(env, 6)):
        is_live = ~states.terminated
        tables = [lane(states._table, table) for table in range(TABLES)]
        for table in np.flatnonzero(is_live):
            tables[table] = scrambled(env, tables[table], players[table], rng)
        twins = states.replace(_table=stacked(tables))
        assert (twins._table.hands != states._table.hands).any((1, 2))[is_live].all()
        assert_same(*(resampler(env)(x, players, keys(seed)) for x in (states, twins)))
