"""Marks where bits are unpacked, so that a GPU can do it its own way and a packer can skip it."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax import Array

from mjenv import _plain
from mjenv._arrays import Leaves
from mjenv._fast.programs import shorthand, trace

_UNPACK_BITS = shorthand("unpack_bits", lambda *words, width: [_plain.unpack_bits(words, width)])


def unpack_bits(words: Sequence[Array], width: int) -> Array:
    types = (jax.core.ShapedArray((*words[0].shape, width), np.bool_),)
    return _UNPACK_BITS.bind(*words, width=width, types=types)[0]


def words_behind(function: Callable[..., Array], *arguments: Any) -> Leaves | None:
    program = trace(function, *arguments)[0]
    *earlier, last = program.eqns
    if last.primitive is not _UNPACK_BITS or list(last.outvars) != list(program.jaxpr.outvars):
        return None
    names = program.jaxpr.debug_info.with_unknown_names()
    shorter = program.jaxpr.replace(eqns=earlier, outvars=last.invars, debug_info=names)
    return jax.core.eval_jaxpr(shorter, program.consts, *jax.tree.leaves(arguments))
