"""`greedy` for the Sparrow games: keep the five tiles that promise the most points."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from mjenv._xla.programs import usual_promotion
from mjenv.env import given
from mjenv.env.env import Env
from mjenv.variants.sparrow import scoring
from mjenv_agents.analysis.sparrow import SHAPES, hand_and_unseen, shape_worth
from mjenv_agents.policy import Policy, best_legal

_KINDS = scoring.TILES.num_kinds
_RED_COPIES = np.array([scoring.TILES.reds.count(name) for name in scoring.TILES.kinds], np.float32)
_DRAW_CHANCE = 0.07  # of drawing one given tile in time, roughly
_WITHOUT_RON = 0.7  # what is left of that chance for a kind that is furiten


_HAS_COPIES = (SHAPES.T[:, None] == np.arange(5)[:, None]).reshape(-1, len(SHAPES))


def _by_shape(terms: Array) -> Array:
    """Sums `terms[kind, copies of it in the shape]` over the kinds, for each shape."""
    return terms.astype(jnp.float32).ravel() @ _HAS_COPIES.astype(np.float32)


def _expected_points(hand: Array, reds: Array, dora: Array, unseen: Array, furiten: Array) -> Array:
    """The points of every shape, weighted by how likely five kept tiles are to reach it."""
    hand, reds, unseen, furiten = (x[:, None] for x in (hand, reds, unseen, furiten))
    copies, red_copies = jnp.arange(5), _RED_COPIES[:, None]
    missing = jnp.maximum(copies - hand, 0)
    odds = jnp.where(furiten & (missing > 0), _WITHOUT_RON, 1.0)
    for nth in range(4):
        odds *= jnp.where(missing > nth, _DRAW_CHANCE * (unseen - nth) / (nth + 1), 1)
    chance = jnp.exp(_by_shape(jnp.log(jnp.maximum(odds * (missing <= unseen), 1e-9))))

    sure_reds = _by_shape(jnp.where(red_copies == 4, copies, jnp.minimum(reds, copies)))
    red_chance = jnp.minimum(_by_shape(missing / 4 * (red_copies == 1) * (reds == 0)), 1)
    worth = shape_worth(dora)
    sure_reds = jnp.round(sure_reds)
    return (
        chance * ((1 - red_chance) * worth(sure_reds) + red_chance * worth(sure_reds + 1))
    ).sum()


def greedy(env: Env) -> Policy:
    plane = env.plane_names.index
    discards = [name.split()[1] for name in env.action_names if name.startswith("discard")]
    kinds = np.array([env.kind_names.index(name.removesuffix("r")) for name in discards])
    chooses_red = np.array([name.endswith("r") for name in discards])
    others = np.array([np.inf if name == "win" else 0 for name in env.action_names[len(kinds) :]])

    @usual_promotion()
    def policy(observation: Array, mask: Array, key: Array) -> Array:
        given.observation(observation, env.observation_shape)
        seen = observation.astype(jnp.int32)
        hand, unseen = hand_and_unseen(env, observation, counts_copies=False)
        reds = jnp.where(_RED_COPIES == 4, hand, seen[:, plane("hand/red")])
        dora, thrown = seen[:, plane("dora")], seen[:, plane("player0/discarded")]

        def after(kind: ArrayLike, is_red: ArrayLike) -> Array:
            tile = jax.nn.one_hot(kind, _KINDS, dtype=jnp.int32)
            kept = jnp.maximum(hand - tile, 0)
            kept_reds = jnp.clip(reds - tile * is_red, 0, kept)
            return _expected_points(kept, kept_reds, jnp.argmax(dora), unseen, thrown + tile > 0)

        return best_legal(jnp.concatenate([jax.vmap(after)(kinds, chooses_red), others]), mask)

    return policy
