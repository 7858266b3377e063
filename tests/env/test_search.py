"""`resample` and tokens: what search and sequence models are given."""

from collections import Counter

import jax
import numpy as np
import pytest
from scipy import stats

from mjenv.core import host_table as host
from mjenv.core.table import CLAIMS
from mjenv.tiles.kinds import RED
from tests.support import games
from tests.support.envs import HANDS, over, some_games
from tests.support.games import TABLES, assert_same, keys, lane, whole_games
from tests.support.scenes import Scene
from tests.support.tables import moments, resampler, tiles_in_play, viewer


@some_games
def test_resample_keeps_the_view_and_a_sound_table(env):
    changed = asked = 0
    for seed, (states, players) in enumerate(moments(env, 8)):
        new = jax.device_get(resampler(env)(states, players, keys(seed)))
        assert_same(viewer(env)(new, players), viewer(env)(states, players))
        is_own = players == states.current_player
        assert_same(*(games.public(lane(each, is_own)) for each in (new, states)))
        assert new.legal_action_mask.any(-1).all() and (new.terminated == states.terminated).all()
        # `pgx_v1` makes the dealer's first draw plain, which the others cannot know.
        walls = (x._table.wall % (64 if env is HANDS["pgx_v1"] else 128) for x in (new, states))
        assert_same(*map(np.sort, walls))
        for table in range(TABLES):
            found, taken = tiles_in_play(env, lane(new._table, table))
            assert found == taken
        # Had anything hidden leaked through, a second resampling would show it.
        other = resampler(env)(states, players, keys(99))
        assert_same(resampler(env)(other, players, keys(seed)), new)
        changed += (new._table.hands != states._table.hands).any((1, 2))[~states.terminated].mean()
        asked += (states._table.phase == CLAIMS).sum()
    assert changed > 7.8 and (asked or env._rules.flow.automatic_wins)
    last = games.final_states(env, 0, start=new, bot_share=0.8)
    assert "illegal_action" not in np.array(env.ending_names)[last._table.ending]


@over({name: HANDS[name] for name in ("sparrow_mahjong", "singapore")})
def test_hidden_tiles_are_equally_likely_everywhere(env):
    states = lane(whole_games(env)[0], (np.zeros(TABLES, int), 0))
    player, flow, places = states.current_player, env._rules.flow, [Counter() for _ in range(4)]
    for seed in range(40):
        tables = jax.device_get(resampler(env)(states, player, keys(seed))._table)
        next_draw = flow.dealt + int(tables.draws[0])
        places[0].update(tables.wall[:, next_draw].tolist())
        places[1].update(tables.wall[:, -1 - flow.reserve].tolist())
        for table in range(TABLES):
            for after in (1, 2):
                hand = host.concealed_tiles(lane(tables, table), (player[0] + after) % flow.seats)
                places[1 + after].update([hand[(seed + table) % len(hand)]])
    for first, second in (places[:2], places[2:]):
        tiles = sorted(first | second)
        assert (
            stats.chi2_contingency([[each[x] for x in tiles] for each in (first, second)])[1] > 1e-3
        )


@some_games
def test_tokens_agree_with_the_table(env):
    for states, players in moments(env, 2):
        tokens = jax.device_get(viewer(env)(states, players)[1])
        assert not tokens.role[:, -1].any() and all(x.dtype == np.int32 for x in tokens)
        for index in range(TABLES):
            table, own = lane(states._table, index), lane(tokens, index)
            seat, name = env._rules.players(table).index(players[index]), env._rules.flow.tiles.name

            def of(role, own=own):
                chosen = lane(own, own.role == env.token_roles.index(role))
                return [
                    (p - 1, env.token_tiles[t])
                    for p, t in zip(chosen.player, chosen.tile, strict=True)
                ]

            assert of("hand") == [(0, name(tile)) for tile in host.concealed_tiles(table, seat)]
            thrown = host.discards(table)
            assert of("discard") == [
                ((x.seat - seat) % env.num_players, name(x.tile)) for x in thrown
            ]
            assert not np.any([field[own.role == 0] for field in own])
            if not env._rules.flow.allows_melds:
                continue
            seats = [(seat + place) % env.num_players for place in range(env.num_players)]
            melds = [
                (place, role_of(meld), name(min(tile % RED for tile in meld.tiles)))
                for place, each in enumerate(seats)
                for meld in host.melds_of(table, each, thrown)
            ]
            for role in ("chow", "pung", "claimed_kong", "added_kong", "concealed_kong"):
                is_hidden = role == "concealed_kong" and env._rules.flow.hides_concealed_kongs
                expected = {
                    (place, "none" if is_hidden and place else lowest)
                    for place, each, lowest in melds
                    if each == role
                }
                assert set(of(role)) == expected
            if "bonus" in env.token_roles:
                laid = [host.set_aside(env._rules, table, each) for each in seats]
                assert of("bonus") == [(p, name(x)) for p, tiles in enumerate(laid) for x in tiles]


def role_of(meld):
    if len(meld.tiles) == 3:
        return "pung" if len({tile % RED for tile in meld.tiles}) == 1 else "chow"
    return "added_kong" if meld.added else "claimed_kong" if meld.claimed else "concealed_kong"


@pytest.mark.xdist_group("riichi")
def test_the_tokens_of_a_known_position():
    hands = ["147m258p369s1234z", "258m147p369s1234z", "110m369p147s1234z"]
    scene = Scene("riichi", hands, draws="9m", honba=2).play("0 discard 1m, 2 pung")
    states = lane(jax.tree.map(lambda x: np.asarray(x)[None], scene.state), np.zeros(TABLES, int))
    env, tokens = scene.env, lane(viewer(scene.env)(states, np.full(TABLES, 2, np.int32))[1], 0)
    rows = zip(*(field.tolist() for field in tokens), strict=True)
    found = [
        (env.token_roles[role], player, env.token_tiles[tile], value)
        for role, player, tile, value in rows
    ]
    assert {
        ("dealer", 3, "none", 0),
        ("turn", 1, "none", 69),
        ("score", 4, "none", 25000),
        ("honba", 0, "none", 2),
        ("hand", 1, "5mr", 0),
        ("pung", 1, "1m", 0),
        ("discard", 3, "1m", 8),  # claimed two seats on
    } <= set(found)
