"""Checks on what users hand to an env. A traced value can be checked only for its shape."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from mjenv._util.validation import InputError, require
from mjenv.tiles import notation
from mjenv.tiles.kinds import TileSet

MAX_POINTS = 2**30
MAX_COUNT = 1_000_000  # of hands or counters; many more would overflow the payments

_NEVER_LEGAL = 2**31 - 1


def _is_known(value: Any) -> bool:
    return not any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(value))


def _shown(value: Any) -> str:
    return f"{np.asarray(value).tolist()!r:.60}"


def _is_whole(value: Any, least: int, most: int) -> bool:
    """Whether a known value holds only whole numbers in a range. It is read before any cast."""
    found = np.ravel(np.asarray(value)).tolist()
    return all(isinstance(x, int | float) and least <= x <= most and x == int(x) for x in found)


def numbers(value: Any, shape: tuple[int, ...], name: str, least: int, most: int) -> Array:
    """Checks whole numbers against a shape and a range, and returns them as int32."""
    if _is_known(value):
        wanted = f"{name} must be whole, from {least:,} to {most:,}"
        require(_is_whole(value, least, most), f"{wanted}, not {_shown(value)}")
    return _shaped(value, shape, name, np.int32)


def counts(value: Any, shape: tuple[int, ...], name: str) -> Array:
    if _is_known(value) and _is_whole(value, -MAX_POINTS, MAX_POINTS):
        require(np.min(value, initial=0) >= 0, f"{name} must not be negative")
    return numbers(value, shape, name, 0, MAX_COUNT)


def points(value: Any, num_players: int) -> Array:
    return numbers(value, (num_players,), "scores", -MAX_POINTS, MAX_POINTS)


def marks(value: Any, shape: tuple[int, ...], name: str) -> Array:
    """Checks truth values, and returns them as bool."""
    if _is_known(value):
        require(_is_whole(value, 0, 1), f"{name} takes true or false for each, not {_shown(value)}")
    return _shaped(value, shape, name, bool)


def one_of(value: Any, rows: tuple[tuple[int, ...], ...], name: str) -> Array:
    """Checks that some numbers are one of the `rows`, and returns them as int32."""
    if _is_known(value):
        is_listed = np.asarray(value).tolist() in map(list, rows)
        require(is_listed, f"{name} must be one of {rows} in this game, not {_shown(value)}")
    return _shaped(value, (len(rows[0]),), name, np.int32)


def odds(value: Any, shape: tuple[int, ...]) -> Array:
    """Checks relative odds, and returns them as float32."""
    array = _shaped(value, shape, "weights", np.float32)
    if _is_known(array):
        require(np.all(np.isfinite(array) & (array >= 0)), "weights must be finite, and from 0")
    return array


def _shaped(value: Any, shape: tuple[int, ...], name: str, dtype: type) -> Array:
    array: Any = (np if _is_known(value) else jnp).asarray(value, dtype)
    require(array.shape == shape, f"{name} must have shape {shape}, not {array.shape}")
    return array


def player(value: Any, num_players: int) -> Array:
    require(np.ndim(value) == 0, "give one player: use jax.vmap for several")
    if _is_known(value):
        require(_is_whole(value, 0, num_players - 1), f"there is no player {_shown(value)}")
    return _shaped(value, (), "the player", np.int32)


def action(value: Any) -> Any:
    """Converts an action to int32[]. A number that would be cut or wrapped is never legal.

    Call it before `jit`, which narrows a 64-bit argument in silence.
    """
    if isinstance(value, int | np.integer):
        return np.int32(value if -_NEVER_LEGAL <= int(value) <= _NEVER_LEGAL else _NEVER_LEGAL)
    require(np.ndim(value) == 0, "step takes one action: use jax.vmap for a batch of tables")
    if not isinstance(value, Array):
        is_number = isinstance(np.asarray(value).item(), int | float)
        require(is_number, f"an action is a number, not {value!r:.60}")
        return np.int32(value if _is_whole(value, -_NEVER_LEGAL, _NEVER_LEGAL) else _NEVER_LEGAL)
    if value.dtype == np.int32:
        return value
    narrow = value.astype(np.int32)
    is_same = (narrow.astype(value.dtype) == value) & ((narrow < 0) == (value < 0))
    return jnp.where(is_same, narrow, _NEVER_LEGAL)


def one_table(state: Any, method: str) -> None:
    """Refuses a batch of states."""
    if batch := np.shape(state.terminated):
        raise InputError(f"{method} takes one table, not a batch of {batch}: use jax.vmap")


def observation(planes: Any, shape: tuple[int, int]) -> None:
    """Refuses a batch of observations, or one of another game."""
    found = np.shape(planes)
    require(len(found) <= len(shape), f"give one observation, not {found}: use jax.vmap")
    require(found == shape, f"this game's observation has the shape {shape}, not {found}")


def one_key(key: Any, method: str) -> None:
    is_typed = jax.dtypes.issubdtype(key.dtype, jax.dtypes.prng_key)
    require(np.ndim(key) == (not is_typed), f"{method} takes one key: use jax.vmap for a batch")


def wall(tiles: Any, tile_set: TileSet) -> Array:
    if isinstance(tiles, list | tuple) and all(isinstance(tile, str) for tile in tiles):
        tiles = " ".join(tiles)
    if isinstance(tiles, str):
        tiles = notation.parse(tiles, tile_set)
    size = len(tile_set.tiles)
    require(np.shape(tiles) == (size,), f"a wall has {size} tiles, not {np.size(tiles)}")
    if _is_known(tiles):
        for tile, copies in zip(*np.unique(tile_set.tiles, return_counts=True), strict=True):
            held, name = (np.asarray(tiles) == tile).sum(), tile_set.name(int(tile))
            require(held == copies, f"the wall has {held} of {name}, not {copies}")
    return jnp.asarray(tiles, jnp.uint8)
