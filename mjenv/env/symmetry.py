"""Renames the numbered suits in an observation, a mask and an action."""

import functools
from itertools import permutations
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from mjenv._util.validation import InputError
from mjenv.core.rules import Rules

SUITS = "mps"

Order = tuple[int, ...]  # the new suit of each suit


class _Renaming(NamedTuple):
    order: Order
    kinds: list[int]  # the new row of each kind
    actions: list[int]  # the new number of each action


@functools.cache
def _renamings(rules: Rules) -> list[_Renaming]:
    """Lists the orders under which the box holds the same tiles. The first changes nothing."""
    tiles, actions, found = rules.flow.tiles, rules.flow.actions, []
    box = sorted(tiles.name(tile) for tile in tiles.tiles.tolist())
    with_a_tile = actions.names[: actions.first_named]
    for order in permutations(range(len(SUITS))):
        if sorted(_renamed(name, order) for name in box) == box:
            kinds = [tiles.kinds.index(_renamed(name, order)) for name in tiles.kinds]
            moved = [with_a_tile.index(_renamed(name, order)) for name in with_a_tile]
            found.append(_Renaming(order, kinds, [*moved, *range(len(moved), len(actions.names))]))
    return found


def _renamed(name: str, order: Order) -> str:
    """Renames the suit of a tile such as `5pr`, or of an action such as `discard 5pr`."""
    verb, space, tile = name.rpartition(" ")
    if not (tile[0].isdecimal() and tile[1] in SUITS):
        return name
    return f"{verb}{space}{tile[0]}{SUITS[order[SUITS.index(tile[1])]]}{tile[2:]}"


def orders(rules: Rules) -> tuple[Order, ...]:
    return tuple(each.order for each in _renamings(rules))


def permute(
    rules: Rules, observation: Array, mask: Array, action: Array, order: Array
) -> tuple[Array, Array, Array]:
    """Takes any leading axes. An `order` that the game lacks changes nothing."""
    known, kinds, actions = map(np.array, zip(*_renamings(rules), strict=True))
    which = (known == order).all(-1).argmax()
    if (kinds != kinds[0]).any():
        if rules.kind_planes is None:
            raise InputError(f"{rules.id} must list its `own_kind_planes` to permute suits")
        moved = observation[..., jnp.asarray(np.argsort(kinds))[which], :]
        observation = jnp.where(np.isin(rules.plane_names, rules.kind_planes), moved, observation)
    is_action = (action >= 0) & (action < actions.shape[1])
    renamed = jnp.where(is_action, jnp.asarray(actions, action.dtype)[which, action], action)
    return observation, mask[..., jnp.asarray(np.argsort(actions))[which]], renamed
