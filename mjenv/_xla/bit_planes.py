"""Turns the bits of words into planes of truth values, and back."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from mjenv._xla.arrays import columns, either, stack, u32
from mjenv._xla.hints import once
from mjenv._xla.programs import shorthand, trace


def unpack_bits(words: Sequence[Array], width: int) -> Array:
    """The lowest `width` bits of some uint32[...] words, as bool[..., width]."""
    types = (jax.core.ShapedArray((*words[0].shape, width), np.bool_),)
    return _UNPACK_BITS.bind(*words, width=width, types=types)[0]


def _unpack_bits(*words: Array, width: int) -> list[Array]:
    # Whole vectors are unpacked and the spare bits cut off, which is several times faster.
    joined = once(stack(words)) if len(words) > 1 else words[0][..., None]
    bits = (joined[..., None] >> lax.iota(joined.dtype, 16 if width <= 16 else 32)) & 1 != 0
    bits = lax.collapse(bits, words[0].ndim)
    return [bits if bits.shape[-1] == width else once(bits)[..., :width]]


_UNPACK_BITS = shorthand("unpack_bits", _unpack_bits)


def pack_bits(planes: Array) -> list[Array]:
    """Undoes `unpack_bits` for bool[row, width]."""
    whole = jnp.pad(planes, ((0, 0), (0, -planes.shape[1] % 32)))
    bits = columns(whole.reshape(-1, 8).astype(jnp.uint8))
    octets = once(either(bit << place for place, bit in enumerate(bits))).reshape(-1, 4)
    words = once(either(u32(octet) << 8 * place for place, octet in enumerate(columns(octets))))
    return once(columns(words.reshape(len(planes), -1)))


def packed_result(function: Callable[..., Array], *arguments: Any) -> list[Array]:
    """Computes `pack_bits(function(*arguments))`, with no work if that ends by unpacking."""
    program = trace(function, *arguments)[0]
    *earlier, last = program.eqns
    if last.primitive is not _UNPACK_BITS or list(last.outvars) != list(program.jaxpr.outvars):
        return pack_bits(function(*arguments))
    names = program.jaxpr.debug_info.with_unknown_names()
    shorter = program.jaxpr.replace(eqns=earlier, outvars=last.invars, debug_info=names)
    return jax.core.eval_jaxpr(shorter, program.consts, *jax.tree.leaves(arguments))
