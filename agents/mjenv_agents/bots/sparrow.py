"""`greedy` for the Sparrow games: keep the five tiles that promise the most points."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from mjenv._arrays import either, i32, iota, row, sum_of
from mjenv._ops import once
from mjenv._tracing import usual_promotion
from mjenv.env import checks
from mjenv.env.env import Env
from mjenv.variants.sparrow import scoring
from mjenv_agents.analysis.sparrow import SHAPES, hand_and_unseen, shape_worth
from mjenv_agents.policy import Policy

_KINDS = scoring.TILES.num_kinds
_RED_COPIES = np.array([scoring.TILES.reds.count(name) for name in scoring.TILES.kinds], np.int32)
_DRAW_CHANCE = 0.07  # of drawing one given tile in time, roughly
_WITHOUT_RON = 0.7  # what is left of that chance for a kind that is furiten

# The ways to draw some of up to four copies, by [unseen, missing], as powers of 2 and of 3.
_WAYS = np.array([[math.comb(unseen, missing) or 1 for missing in range(5)] for unseen in range(5)])
_TWOS, _THREES = (_WAYS % 2 == 0).astype(np.int32) + (_WAYS == 4), _WAYS % 3 == 0
# The chance of each way, by [missing tiles, furiten kinds among them]. Sums of them fit an int32.
_CHANCES = (1 << 18) * _DRAW_CHANCE ** np.arange(-1, 6)[:, None] * _WITHOUT_RON ** np.arange(7)

_HAS_COPIES = (SHAPES.T[:, None] == np.arange(5)[:, None]).reshape(-1, len(SHAPES)).astype(np.int32)
_FIELD = 4  # bits for each count that is summed over a shape


def _by_shape(*terms: Array) -> list[Array]:
    """Sums each `term[kind, copies of it in the shape]` over the kinds. No sum may pass 15."""
    fields = either(i32(term) << _FIELD * place for place, term in enumerate(terms))
    sums = once(once(fields).ravel() @ _HAS_COPIES)
    return [sums >> _FIELD * place & (1 << _FIELD) - 1 for place in range(len(terms))]


def _expected_points(hand: Array, reds: Array, dora: Array, unseen: Array, furiten: Array) -> Array:
    """The points of every shape, weighted by how likely five kept tiles are to reach it.

    Only whole numbers are added, so that equal discards come out equal, and alike on every device.
    """
    hand, reds, unseen, furiten = (x[:, None] for x in (hand, reds, unseen, furiten))
    copies, red_copies = iota(5), _RED_COPIES[:, None]
    missing = jnp.maximum(copies - hand, 0)
    lacking, furiten_kinds, dead_kinds, twos, threes, sure_reds, red_quarters = _by_shape(
        missing,
        furiten & (missing > 0),
        missing > unseen,
        *(jnp.asarray(powers)[unseen, missing] for powers in (_TWOS, _THREES)),
        jnp.where(red_copies == 4, copies, jnp.minimum(reds, copies)),
        missing * (red_copies == 1) * (reds == 0),
    )
    worth, red_quarters = shape_worth(dora), jnp.minimum(red_quarters, 4)
    points = (4 - red_quarters) * worth(sure_reds) + red_quarters * worth(sure_reds + 1)
    ways = (row(3 ** np.arange(7, dtype=np.int32), threes) << twos) * (dead_kinds == 0)
    chance = row(_CHANCES.ravel().astype(np.float32), 7 * lacking + furiten_kinds)
    worths = once(i32((ways * points).astype(jnp.float32) * chance))
    return sum_of(worths.reshape(-1, 16).sum(0, dtype=jnp.int32))  # Two short sums are faster.


def greedy(env: Env) -> Policy:
    plane = env.plane_names.index
    discards = [name.split()[1] for name in env.action_names if name.startswith("discard")]
    kinds = np.array([env.kind_names.index(name.removesuffix("r")) for name in discards])
    chooses_red = np.array([name.endswith("r") for name in discards])
    others = np.array([2**30 * (x == "win") for x in env.action_names[len(kinds) :]], np.int32)

    @usual_promotion()
    def policy(observation: Array, mask: Array, key: Array) -> Array:
        checks.observation(observation, env.observation_shape)
        seen = observation.astype(jnp.int32)
        hand, unseen = hand_and_unseen(env, observation, counts_copies=False)
        reds = jnp.where(_RED_COPIES == 4, hand, seen[:, plane("hand/red")])
        dora, thrown = seen[:, plane("dora")], seen[:, plane("player0/discarded")]

        def after(kind: ArrayLike, is_red: ArrayLike) -> Array:
            tile = jax.nn.one_hot(kind, _KINDS, dtype=jnp.int32)
            kept = jnp.maximum(hand - tile, 0)
            kept_reds = jnp.clip(reds - tile * is_red, 0, kept)
            return _expected_points(kept, kept_reds, jnp.argmax(dora), unseen, thrown + tile > 0)

        ratings = jnp.concatenate([jax.vmap(after)(kinds, chooses_red), others])
        return i32(jnp.argmax(jnp.where(mask, ratings, -1)))

    return policy
