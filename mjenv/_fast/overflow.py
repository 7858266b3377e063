"""Plays again, the exact way, the few tables for which a GPU's usual path fell short."""

import math
from collections.abc import Sequence

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.extend.core import ClosedJaxpr

from mjenv._arrays import Leaves
from mjenv._fast import batched
from mjenv._fast.batched import Batched, Values
from mjenv._fast.programs import on_tables
from mjenv._rarely import line_up, take

_TURNS = 32  # The loop gets through a whole batch in so many.


Replaces = Sequence[int | None]  # for each result, the operand whose place it takes


def play_again(
    waiting: Array, program: ClosedJaxpr, operands: Values, results: Values, replaces: Replaces
) -> Values:
    """Mends the `results` of the bool[table] `waiting`, which hold the operands that they replace.

    The loop carries the results packed. Apart, a GPU would copy each in a kernel of its own.
    """
    chunk, types = math.ceil(len(waiting) / _TURNS), program.out_avals
    others = {place: x.whole for place, x in enumerate(operands) if place not in replaces}

    def turn(carry: tuple[Array, Leaves]) -> tuple[Array, Leaves]:
        waiting, packed = carry
        places, queue = line_up(waiting, chunk)
        kept = batched.unpack(batched.take_packed(packed, queue), types)
        old = dict(zip(replaces, kept, strict=True))
        taken = [
            take(others[i], queue) if i in others else old[i].whole for i in range(len(operands))
        ]
        found = [Batched(chunk, whole=x) for x in on_tables(program, (chunk,))(*taken)]
        words, *long = batched.take_packed(batched.pack(found, types), places)
        is_done = waiting & (places < chunk)
        long = [jax.vmap(lax.select)(is_done, *pair) for pair in zip(long, packed[1:], strict=True)]
        return waiting & ~is_done, [jnp.where(is_done, words, packed[0]), *long]

    start = waiting, batched.pack(results, types)
    with jax.named_scope("overflow"):
        nobody, (words, *long) = lax.while_loop(lambda carry: carry[0].any(), turn, start)
    # This changes no word. A GPU merges the kernels that unpack only if they share an input.
    return batched.unpack([jnp.where(nobody, 0, words), *long], types)
