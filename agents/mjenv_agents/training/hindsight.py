"""Takes luck out of the advantages, with what only the simulator knows.

A second network sees the next draws and every hand, and predicts the advantage of each action. PPO
learns from what that prediction misses, and adds its exact mean under the policy. So the gradient
keeps its expectation however wrong the prediction is, and has less noise the better it is.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from mjenv._arrays import any_of, i32, iota, row
from mjenv._devices.sharding import TABLES
from mjenv._ops import once
from mjenv._util.validation import require
from mjenv.core import wall
from mjenv.core.actions import Move
from mjenv.env import internals
from mjenv.env.env import Env
from mjenv.env.state import State
from mjenv.hand import packed
from mjenv.hand.shanten import shanten as find_shanten
from mjenv.tiles.kinds import NO_TILE, is_red, kind_of
from mjenv_agents.analysis.observed import Observed
from mjenv_agents.networks.features.common import as_fractions
from mjenv_agents.networks.inputs import as_precision
from mjenv_agents.networks.network import Network, Weights
from mjenv_agents.networks.perceptrons import head, layer
from mjenv_agents.training.decisions import of_action
from mjenv_agents.training.losses import Metrics, Minibatch
from mjenv_agents.training.optimiser import Learner, Optimiser

_DRAWS = 16
_STRIDE = 8  # It learns from one step in so many.
_ADAM = Optimiser(max_grad_norm=1.0)


class Fate(NamedTuple):
    """What the player to act cannot see. Players are in turn order, from that one."""

    draws: Array  # bool[draw, fact]: what each of the next tiles would do, if nobody claims one
    hands: Array  # int8[fact]: who holds a tile that another waits on, and who is in furiten
    waits: Array  # uint32[opponent, suit], a set; empty out of tenpai
    drawn: Array  # int32[]: the kind that `discard drawn` would throw


def fate(env: Env, state: State) -> Fate:
    flow, table = internals.rules_of(env).flow, internals.table_of(state)
    seen = Observed(env, internals.packed_observation(env, state))
    hands, _ = internals.packed_hands(env, state)
    shanten, useful = find_shanten(flow.shapes, flow.tiles, hands)
    waits = once(useful * (shanten == 0)[:, None])

    players = env.num_players
    lap, drawer = np.divmod(np.arange(_DRAWS // players * players, dtype=np.int32), players)
    ahead = once(lap * players + (drawer - seen.whose_turn - 1) % players)
    tile = once(wall.tile_at(table, flow.dealt + table.draws + ahead))
    kind, draws_it = kind_of(tile), np.arange(players)[:, None] == drawer
    helps, held = packed.counts_of(useful, kind) > 0, packed.counts_of(hands, kind) * draws_it
    needs = shanten[:, None]
    facts = [
        *((helps & draws_it & (needs.clip(max=3) == n)).any(0) for n in (1, 2, 3)),
        *(helps & (needs == 0)),
        *(helps & ~draws_it & (needs == 1)),
        *((held > n).any(0) for n in (0, 1)),
        helps[0] & ~draws_it[0],
        (packed.counts_of(packed.pack(i32(seen.dora > 0)), kind) > 0) | is_red(tile),
        jnp.ones(len(drawer), bool),
    ]
    draws = jnp.stack(facts, -1) & (ahead < seen.number("tiles_left"))[:, None]

    holds = packed.size(waits[:, None] & packed.kinds(hands)).clip(0, 2).ravel()
    furiten = any_of(waits[1:] & jnp.stack([*map(packed.pack, seen.furiten.values())]))
    about_hands = jnp.concatenate([holds, i32(furiten)]).astype(jnp.int8)
    return Fate(draws, about_hands, waits[1:], seen.kind("drawn"))


class _Luck(nn.Module):
    """Predicts what the draws are worth whatever the action, and what feeding each wait costs."""

    env: Env

    @nn.compact
    def __call__(self, table: Array, critic_inputs: Array, value: Array, fate: Fate) -> Array:
        known = nn.silu(layer(128, "table")(table))
        hidden = critic_inputs, fate.hands.astype(table.dtype), value[None].astype(table.dtype)
        context = nn.silu(layer(256, "context")(jnp.concatenate([known, *hidden])))
        draws = layer(256, "draws")(fate.draws.ravel().astype(table.dtype))
        both = draws * layer(256, "gate")(context) / 2 + nn.silu(draws + context)
        shared = head(1, "shared")(nn.silu(layer(128, "both")(both)))
        costs = head(len(fate.waits), "costs")(context)

        move = Move(internals.rules_of(self.env).flow.actions, iota(self.env.num_actions))
        kind = jnp.where(move.named("discard drawn"), fate.drawn, move.kind)
        deals_in = packed.counts_of(fate.waits, jnp.where(move.is_discard, kind, NO_TILE))
        return (jnp.float32(shared) + (jnp.float32(costs)[:, None] * deals_in).sum(0)) / 2


@dataclass(frozen=True)
class Hindsight:
    network: Network  # the learner's

    def __post_init__(self) -> None:
        env, reader = self.network.env, self.network.reader
        is_four_sets = internals.traits_of(env).encoding == "four_sets"
        require(is_four_sets, f"hindsight is for the four-set games, not {env.id}")
        reads_features = reader.inputs == reader.critic_inputs == "features"
        require(reads_features, "hindsight needs critic_sees_all, and a network on features")

    def init(self, key: Array, states: State) -> Learner:
        """Makes the first weights. A batch of `states` gives their shapes."""
        state = jax.tree.map(lambda x: x[0], states)
        features, critic_inputs = self.network.reader.from_state(state)
        inputs = jnp.float32(features.table), jnp.float32(critic_inputs), jnp.float32(0)
        weights = _Luck(self.network.env).init(key, *inputs, fate(self.network.env, state))
        return dict(weights), _ADAM.init(dict(weights))

    def explain(
        self, learner: Learner, played: Minibatch, fates: Fate, learning_rate: Array
    ) -> tuple[Learner, Minibatch, Metrics]:
        """Predicts the `luck` of what was `played` at [step, table], and only then learns of it."""

        def update(learner: Learner, step: Array) -> tuple[Learner, None]:
            part, its_fates = row((played, fates), step)

            def loss(weights: Weights) -> Array:
                return _unexplained(part._replace(luck=self._luck(weights, part, its_fates)))

            gradients = lax.pmean(jax.grad(loss)(learner[0]), TABLES)
            return _ADAM.update(*learner, gradients, learning_rate), None

        luck = lax.map(lambda step: self._luck(learner[0], *step), (played, fates))
        learner, _ = lax.scan(update, learner, iota(len(luck))[::_STRIDE])
        played = played._replace(luck=luck)
        return learner, played, {"luck": 1 - lax.pmean(_unexplained(played), TABLES)}

    def _luck(self, weights: Weights, played: Minibatch, fates: Fate) -> Any:
        at, dtype = played.positions, self.network.precision
        inputs = (as_fractions(x, dtype) for x in (at.inputs.table, at.critic_inputs))
        at_tables = jax.vmap(_Luck(self.network.env).apply, (None, 0, 0, 0, 0))
        return at_tables(as_precision(weights, dtype), *inputs, played.decisions.value, fates)


def _unexplained(played: Minibatch) -> Array:
    """Gives the share of the advantages' mean square that the luck leaves."""
    left = played.advantage - of_action(played.luck, played.decisions.action)
    return (left**2 * played.weight).sum() / ((played.advantage**2 * played.weight).sum() + 1e-6)
