"""Plays games beside a plain-Python referee, and compares every mask and payment."""

import functools
from collections import Counter

import jax
import numpy as np

from tests.support import games
from tests.support.games import TABLES


@functools.cache
def dealing(env):
    passes = 4 * "ESWN".index(wind) if len(wind := env.options.get("round_wind", "")) == 1 else 0
    return jax.jit(jax.vmap(lambda wall, dealer: env.init_from(wall, dealer=dealer, passes=passes)))


@functools.cache
def _by_player(env):
    def read(state):
        outcome = env.outcome(state)
        return outcome.hands, outcome.winners, env.scores(state), env.dealer(state)

    return jax.jit(jax.vmap(read))


def follow(referee, env, seed, start=None, more=None, **how):
    """Play matches to their end or, from `start`, for one hand. Returns the referee's events."""
    options = {name: value for name, value in env.options.items() if value is not None}
    options = {name: options[name] for name in options.keys() - {"preset", "episode", "reward"}}
    matches, events = {}, Counter()

    def deal(table, state):
        matches[table].deal(games.tile_names(env, state._table.wall[table]))

    for before, actions, after in games.playout(env, seed, start=start, **how):
        for table in range(TABLES if start is not None else 12) if not matches else ():
            dealer = int(before._table.match.dealer[table])
            matches[table] = referee.Match(dealer, **options, **more or {})
            deal(table, before)
        hands, winners, scores, dealers = games.on_host(_by_player(env)(after))
        for table, match in list(matches.items()):
            ours = {env.action_names[a] for a in np.flatnonzero(before.legal_action_mask[table])}
            if match.hand_over:  # won by the deal itself
                assert ours == {"pass"}
            else:
                assert (before.current_player[table], ours) == (match.to_act, match.legal()), table
                match.play(env.action_names[actions[table]])
                events["decisions"] += 1
            assert hands[table] == match.hands_played
            if match.hand_over:
                assert np.flatnonzero(winners[table]).tolist() == match.winners
                assert after.terminated[table] == match.over
                assert match.over or dealers[table] == match.dealer
                for name in env._rules.situation:
                    assert np.array_equal(
                        getattr(after._table.ledger, name)[table], getattr(match, name)
                    )
                is_done = match.over or start is not None
                if not match.over:
                    deal(table, after)
                if is_done:
                    events += matches.pop(table).events
            assert (match.hand_over and not match.over) or scores[table].tolist() == match.scores
        if not matches:
            return events
    raise AssertionError("the referee's match goes on")
