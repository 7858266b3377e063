"""Scripted hands: a stacked wall, played by naming moves."""

from collections import Counter

import jax
import numpy as np

import mjenv
from mjenv.tiles import notation
from tests.support.games import TABLES, batched, lane, legal, patterns, tile_names


def stacked_wall(env, hands, draws="", end=""):
    """A wall with the given hands (the dealer's first), first draws, and tiles from the end.

    `draws` and `end` may also map offsets to tiles. The rest is shuffled, bonus tiles last.
    """
    flow = env._rules.flow
    size, known = len(flow.tiles.tiles), {}

    def place(texts, position):
        for offset, text in (texts if isinstance(texts, dict) else {0: texts}).items():
            for index, tile in enumerate(notation.parse(text, flow.tiles), offset):
                known[position(index)] = tile

    place({flow.shapes.hand_size * seat: text for seat, text in enumerate(hands)}, lambda i: i)
    place(draws, lambda index: flow.dealt + index)
    place(end, lambda index: size - 1 - index)
    given, box = Counter(known.values()), Counter(flow.tiles.tiles.tolist())
    assert given <= box, f"too many of {tile_names(env, given - box)}"
    spare = list((box - given).elements())
    np.random.default_rng(1).shuffle(spare)
    spare.sort(key=lambda tile: 36 <= tile < 63)
    return np.array([known[index] if index in known else spare.pop(0) for index in range(size)])


class Scene:
    """One table that is played by naming moves."""

    def __init__(self, env, hands, draws="", end="", **situation):
        self.env = mjenv.make(env) if isinstance(env, str) else env
        self.state = self.env.init_from(stacked_wall(self.env, hands, draws, end), **situation)

    @property
    def legal(self):
        return legal(self.env, self.state)

    @property
    def player(self):
        return int(self.state.current_player)

    @property
    def outcome(self):
        return jax.device_get(self.env.outcome(self.state))

    @property
    def ending(self):
        return self.env.ending_names[self.outcome.ending]

    @property
    def payments(self):
        return self.outcome.payments.tolist()

    @property
    def scores(self):
        return self.env.scores(self.state).tolist()

    def plane(self, name):
        return np.asarray(self.state.observation)[:, self.env.plane_names.index(name)]

    def number(self, name):
        """What a plane of the current player's holds in binary."""
        return sum(1 << int(row) for row in np.flatnonzero(self.plane(name)))

    def patterns(self, player):
        return patterns(self.env, self.outcome, player)

    def act(self, name):
        assert name in self.legal and not self.state.terminated, (name, self.player, self.legal)
        copies = jax.tree.map(
            lambda x: np.broadcast_to(np.asarray(x), (TABLES, *x.shape)), self.state
        )
        actions = np.full(TABLES, self.env.action_names.index(name), np.int32)
        self.state = lane(jax.device_get(batched(self.env)[1](copies, actions)), 0)
        return self

    def play(self, moves):
        """Such as "0 discard 5m, 2 pung". Whoever is asked in between passes."""
        for move in moves.split(", "):
            player, name = int(move[0]), move[2:]
            while "pass" in self.legal and not (self.player == player and name in self.legal):
                self.act("pass")
            assert self.player == player, move
            self.act(name)
        return self

    def pass_all(self):
        while "pass" in self.legal and not self.state.terminated:
            self.act("pass")
        return self
