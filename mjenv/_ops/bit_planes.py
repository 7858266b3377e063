"""Turns planes of truth values into the bits of words."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import Array

from mjenv._arrays import columns, either, u32
from mjenv._ops import once, words_behind


def pack_bits(planes: Array) -> list[Array]:
    """Undoes `unpack_bits` for bool[row, width]."""
    whole = jnp.pad(planes, ((0, 0), (0, -planes.shape[1] % 32)))
    bits = columns(whole.reshape(-1, 8).astype(jnp.uint8))
    octets = once(either(bit << place for place, bit in enumerate(bits))).reshape(-1, 4)
    words = once(either(u32(octet) << 8 * place for place, octet in enumerate(columns(octets))))
    return once(columns(words.reshape(len(planes), -1)))


def packed_result(function: Callable[..., Array], *arguments: Any) -> list[Array]:
    """Computes `pack_bits(function(*arguments))`, if possible without the planes in between."""
    return words_behind(function, *arguments) or pack_bits(function(*arguments))
