"""A hand's chance, after each move, of reaching each kind of hand that is worth aiming for."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from mjenv._arrays import any_of, i32, iota, row, union_of
from mjenv._ops import once
from mjenv.core.traits import Aim, Minimum
from mjenv.env.internals import rules_of
from mjenv.hand import packed
from mjenv.hand.chances import DRAW, chances
from mjenv.hand.packed import RUN
from mjenv.tiles.kinds import RANKS
from mjenv_agents.analysis.after_moves import AfterMoves
from mjenv_agents.analysis.moves import KEEP

# What a missing tile costs: a particular one, one that anybody may supply, and one of several.
_NEEDED, _FOR_A_PUNG, _ONE_OF_SEVERAL = 3.5 * DRAW, 6 * DRAW, 6 * DRAW
_AIMS_FOR_EACH_TRY = 12


class _Plan(NamedTuple):
    """Aims as uint32[..., suit], packed."""

    kinds: Array  # a set
    chows: Array  # a set
    knitted: Array  # a set


def chances_by_name(after: AfterMoves, aims: Sequence[Aim]) -> dict[str, Array]:
    """Computes the chances of the nearest aims of each name, as float32[slot]."""
    families = {name: [*each] for name, each in groupby(aims, lambda aim: aim.name)}
    plans = {name: _nearest(after, family) for name, family in families.items()}
    of_sets = [name for name, family in families.items() if family[0].shape == "sets"]
    together = jax.tree.map(lambda *each: once(jnp.concatenate(each)), *map(plans.get, of_sets))
    found = iter(jax.vmap(partial(_of_sets, after))(together))

    def chance(name: str) -> Array:
        if name in of_sets:
            return sum((next(found) for _ in plans[name].kinds), jnp.float32(0))
        return _OF_OTHER_SHAPES[families[name][0].shape](after, plans[name].kinds[0])

    return {name: chance(name) for name in families}


def chance_of_enough(after: AfterMoves, minimum: Minimum, by_name: dict[str, Array]) -> Array:
    """Adds up `chances_by_name`, each by how likely it is to be worth enough, as float32[slot]."""
    seen, valued = after.seen, packed.pack(after.seen.valued)
    held = {
        "valued_pung": packed.size(after.triplets & valued)
        + packed.size(after.live_pairs & valued) / 2,
        "scoring_bonus": seen.scoring_bonus(0),
        "no_bonus": seen.number("player0/bonus") == 0,
        "closed": after.is_closed,
    }
    extras = sum(worth * held[name].astype(jnp.float32) for name, worth in minimum.extras.items())
    shortfalls = {
        aim.name: jnp.maximum(minimum.points - aim.worth - extras, 0) for aim in minimum.aims
    }
    return sum((by_name[name] * minimum.luck**x for name, x in shortfalls.items()), jnp.float32(0))


def _nearest(after: AfterMoves, family: list[Aim]) -> _Plan:
    """Picks those of one name's aims that the hand, with any tile on offer, has most of."""
    fields = [[aim.kinds, aim.chows, aim.knitted] for aim in family]
    plans = _Plan(
        *np.array([[packed.from_tiles(x, 4) for x in aim] for aim in fields]).swapaxes(0, 1)
    )
    if len(family) == 1:
        return plans
    seen, chows = after.seen, after.chows[KEEP]
    hand = seen.packed_hand + packed.pack(seen.plane("offer"))
    rest, missing, sets = _set_aside(plans, hand, chows)
    is_ruled_out = (sets + after.melds[KEEP] > 4) | any_of(after.melded[KEEP] & ~plans.kinds)
    usable = packed.total(
        packed.among(hand, plans.kinds) if family[0].shape != "singles" else packed.kinds(rest)
    )
    nearness = once(usable - packed.total(missing) - 99 * is_ruled_out)
    picks = []
    for _ in range(1 + len(family) // _AIMS_FOR_EACH_TRY):
        picks.append(once(i32(jnp.argmax(nearness))))
        nearness -= 999 * (iota(len(family)) == picks[-1])
    return row(plans, jnp.stack(picks))


def _set_aside(plan: _Plan, hand: Array, melded_chows: Array) -> tuple[Array, Array, Array]:
    """Takes from a hand what a plan must hold. Returns the rest, what is missing, and its sets."""
    unmelded = plan.chows & ~packed.kinds(melded_chows)
    wanted = RUN * unmelded + plan.knitted
    held = sum(packed.at_least(wanted, n) & packed.at_least(hand, n) for n in (1, 2, 3))
    sets = packed.size(unmelded) + packed.size(plan.knitted) // 3
    return packed.among(hand, plan.kinds) - held, wanted - held, sets


def _of_sets(after: AfterMoves, plan: _Plan) -> Array:
    flow, suit = rules_of(after.seen.env).flow, once(after.moves.kind // RANKS)
    rests, missing, sets = _set_aside(plan, after.hand, after.chows)
    sets = once(jnp.where(any_of(after.melded & ~plan.kinds), -1, 4 - after.melds - sets))
    changed = once(union_of(rests * (iota(4) == suit[:, None])))
    found = chances(
        flow.shapes, flow.tiles, once(rests[KEEP]), changed, suit, sets, plan.kinds != 0
    )
    is_live = packed.only(missing, packed.kinds(after.seen.packed_unseen))
    return found * _cost(_NEEDED, packed.total(missing), is_live)


def _of_pungs(after: AfterMoves, kinds: Array) -> Array:
    groups = 5 - packed.size(after.triplets)
    pairs = jnp.minimum(packed.size(after.live_pairs), groups)
    return _cost(_FOR_A_PUNG, 2 * groups - pairs - 1, ~any_of(after.chows))


def _of_pairs(after: AfterMoves, kinds: Array) -> Array:
    pairs = packed.size(packed.at_least(after.hand, 2)) + packed.size(
        packed.at_least(after.hand, 4)
    )
    return _cost(_ONE_OF_SEVERAL, 7 - pairs, after.melds == 0) / 2


def _of_singles(after: AfterMoves, kinds: Array) -> Array:
    held = packed.size(packed.kinds(after.hand) & kinds)
    return _cost(2 * _ONE_OF_SEVERAL, 14 - held, after.melds == 0)


def _cost(each: float, tiles: Array, is_possible: Array) -> Array:
    return jnp.exp(once(tiles + 99 * ~is_possible).astype(jnp.float32) * np.float32(np.log(each)))


_OF_OTHER_SHAPES = {"pungs": _of_pungs, "pairs": _of_pairs, "singles": _of_singles}
