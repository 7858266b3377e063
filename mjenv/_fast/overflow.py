"""Plays again, the exact way, the few tables for which an accelerator's usual path fell short."""

import math
from collections.abc import Sequence
from dataclasses import replace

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
    batch, types = operands[0].batch, program.out_avals
    others = {place: x.whole for place, x in enumerate(operands) if place not in replaces}
    chunk = replace(batch, size=math.ceil(batch.size / _TURNS))

    def turn(carry: tuple[Array, Leaves]) -> tuple[Array, Leaves]:
        waiting, packed = carry
        places, queue = line_up(waiting, chunk.size)
        kept = batched.unpack(batched.take_packed(packed, queue), types, chunk)
        old = dict(zip(replaces, kept, strict=True))
        taken = [
            take(others[i], queue) if i in others else old[i].whole for i in range(len(operands))
        ]
        found = [Batched(chunk, whole=x) for x in on_tables(program, (chunk.size,))(*taken)]
        words, *long = batched.take_packed(batched.pack(found, types, chunk), places)
        is_done = waiting & (places < chunk.size)
        long = [
            batch.laid_out(jax.vmap(lax.select)(is_done, *pair))
            for pair in zip(long, packed[1:], strict=True)
        ]
        return waiting & ~is_done, [
            batch.laid_out(jnp.where(is_done, words, packed[0]), axis=1),
            *long,
        ]

    start = waiting, batched.pack(results, types, batch)
    with jax.named_scope("overflow"):
        nobody, (words, *long) = lax.while_loop(lambda carry: carry[0].any(), turn, start)
    if not batch.on_tpu:  # A GPU merges the kernels that unpack only if they share an input.
        words = jnp.where(nobody, 0, words)
    return batched.unpack([words, *long], types, batch)
