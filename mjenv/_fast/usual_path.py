"""Interprets one table's program for a batch on a GPU, with no loop in its usual path.

A GPU returns to the host for every test of a loop. So rare work gets one chunk of a fixed size, and
a short loop gets its usual number of turns. A table for which either falls short has *overflowed*,
and is played again by a last loop that seldom turns.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.extend.core import ClosedJaxpr, JaxprEqn, Literal

from mjenv import _ways
from mjenv._arrays import Leaves, iota, stack
from mjenv._fast import batched, cells, overflow
from mjenv._fast.batched import MOST_CELLS, Batched, Values
from mjenv._fast.loops import loop_operands
from mjenv._fast.overflow import Replaces
from mjenv._rarely import line_up, take

_NEGLIGIBLE = 0.002  # Rare work that so few tables of a batch need on a step is left to overflow.


@dataclass
class UsualPath:
    tables: int
    share: float = 1  # of the tables, those whose results are expected to count
    uses_cells: bool = True
    overflows: Any = None  # bool[table]; None while no table can

    def run(self, program: ClosedJaxpr, operands: Sequence[Batched]) -> Values:
        jaxpr = program.jaxpr
        constants = [Batched(self.tables, shared=x) for x in program.consts]
        values = dict(zip([*jaxpr.constvars, *jaxpr.invars], [*constants, *operands], strict=True))

        def read(var: Any) -> Batched:
            if isinstance(var, Literal):
                return Batched(self.tables, shared=np.asarray(var.val, cast(Any, var.aval).dtype))
            return values[var]

        for equation in jaxpr.eqns:
            found = self._apply(equation, [read(var) for var in equation.invars])
            values.update(zip(equation.outvars, found, strict=True))
        return [read(var) for var in jaxpr.outvars]

    def exactly(self, operands: Values, program: ClosedJaxpr, replaces: Replaces) -> Values:
        """Runs a program, and then plays the tables that overflowed again.

        Result i takes the place of operand `replaces[i]`, which such a table keeps meanwhile.
        """
        path = self._within(self.tables, self.share)
        results = path.run(program, operands)
        if path.overflows is None:
            return results
        for index, (place, aval) in enumerate(zip(replaces, program.out_avals, strict=True)):
            if place is not None:
                results[index] = path.where(path.overflows, operands[place], results[index], aval)
        return overflow.play_again(path.overflows, program, operands, results, replaces)

    def where(self, condition: Array, new: Batched, old: Batched, aval: Any) -> Batched:
        """Chooses between two arrays by bool[table] `condition`."""
        if new is old:
            return old
        if self._is_small(aval) or "cells" in vars(new):
            chosen = cells.elementwise(partial(cells.select, condition), old.cells, new.cells)
            return Batched(self.tables, cells=chosen)
        return self._whole(jax.vmap(lax.select)(condition, new.whole, old.whole))

    def _apply(self, equation: JaxprEqn, operands: Values) -> Values:
        params = equation.params
        match equation.primitive.name:
            case "once":
                return operands
            case "optimization_barrier" if self.share < 1:  # Nothing is folded through rare work.
                return operands
            case "jit":
                return self.run(params["jaxpr"], operands)
            case "fused":
                return self.exactly(operands, **params)
            case "rarely":
                return self._rarely(operands[0].whole, operands[1:], **params)
            case "short_loop":
                return self._unrolled(operands, params["test"], params["body"], params["usually"])
            case "for_marked":
                return self._every_row(operands[0].whole, operands[1:], params["body"])
            case "unpack_bits":
                return [self._unpack_bits(stack([x.whole for x in operands]), params["width"])]
        return self._on_cells(equation, operands) or self._on_wholes(equation, operands)

    def _is_small(self, aval: Any) -> bool:
        is_key = jax.dtypes.issubdtype(aval.dtype, jax.dtypes.extended)
        return self.uses_cells and 0 < aval.size <= MOST_CELLS and not is_key

    def _on_cells(self, equation: JaxprEqn, operands: Values) -> Values:
        types = [var.aval for var in (*equation.invars, *equation.outvars)]
        if not (cells.has_rule(equation.primitive) and all(map(self._is_small, types))):
            return []
        found = cells.apply(equation.primitive, [x.cells for x in operands], equation.params)
        return [Batched(self.tables, cells=x) for x in found or ()]

    def _on_wholes(self, equation: JaxprEqn, operands: Values) -> Values:
        primitive = equation.primitive

        def bind(*arrays: Any) -> list[Any]:
            found = primitive.bind(*arrays, **primitive.get_bind_params(equation.params))
            return found if primitive.multiple_results else [found]

        axes = tuple(0 if x.shared is None else None for x in operands)
        arrays = [x.whole if x.shared is None else x.shared for x in operands]
        if 0 not in axes:
            return [Batched(self.tables, shared=x) for x in bind(*arrays)]
        found = jax.vmap(bind, axes)(*arrays)
        return [self._whole(x) for x in found]

    def _whole(self, array: Array) -> Batched:
        return Batched(self.tables, whole=array)

    def _overflow(self, tables: Array) -> None:
        self.overflows = tables if self.overflows is None else self.overflows | tables

    def _merge(self, condition: Array, new: Values, old: Values, program: ClosedJaxpr) -> Values:
        triples = zip(new, old, program.out_avals, strict=True)
        return [self.where(condition, *triple) for triple in triples]

    def _within(self, size: int, share: float) -> "UsualPath":
        return replace(self, tables=size, share=share, overflows=None)

    def _rarely(self, needed: Array, operands: Values, program: ClosedJaxpr, one_in: int) -> Values:
        old, size = operands[: len(program.out_avals)], self.tables
        expected = size * self.share / one_in
        if expected < _NEGLIGIBLE:
            self._overflow(needed)
            return old
        chunk = _ways.chunk_size(expected)
        if 2 * chunk > size:
            inner = self._within(size, expected / size)
            new, overflows = inner.run(program, operands), inner.overflows
        else:
            places, queue = line_up(needed, chunk, on_gpu=True)
            inner = self._within(chunk, expected / chunk)
            found = inner.run(program, batched.gather(operands, queue))
            new, overflows = batched.gather(found, places), places >= chunk
            if inner.overflows is not None:
                overflows |= take(inner.overflows, places)
        if overflows is not None:
            self._overflow(needed & overflows)
        return self._merge(needed, new, old, program)

    def _unrolled(
        self, operands: Values, test: ClosedJaxpr, body: ClosedJaxpr, turns: int
    ) -> Values:
        carry, test_context, context = loop_operands(operands, test, body)
        for _ in range(turns):
            goes_on = self.run(test, carry + test_context)[0].whole
            carry = self._merge(goes_on, self.run(body, carry + context), carry, body)
        self._overflow(self.run(test, carry + test_context)[0].whole)
        return carry

    def _every_row(self, marks: Array, operands: Values, body: ClosedJaxpr) -> Values:
        """Computes all rows of `for_marked` side by side, as a batch so many times larger."""
        default, context = operands[: len(body.out_avals)], operands[len(body.out_avals) :]
        size, rows = marks.shape
        inner = self._within(rows * size, self.share)
        inner.uses_cells = False  # A scorer is long, and as cells it would compile slowly.
        copies = (jnp.concatenate([x.whole] * rows) for x in context)
        found = inner.run(body, list(map(inner._whole, (iota(rows * size) // size, *copies))))

        def by_table(x: Array) -> Array:
            return x.reshape(rows, size, *x.shape[1:]).swapaxes(0, 1)

        if inner.overflows is not None:
            self._overflow((by_table(inner.overflows) & marks).any(1))
        choose = jax.vmap(jax.vmap(lax.select))
        return [
            self._whole(choose(marks, by_table(new.whole).astype(old.whole.dtype), old.whole))
            for new, old in zip(found, default, strict=True)
        ]

    def _unpack_bits(self, words: Array, width: int) -> Batched:
        """Reads long rows a byte at a time, since a GPU reads its input again for each bit."""
        if width <= 32:
            return self._whole(_bits(words[..., 0], width))
        octets = lax.collapse(lax.bitcast_convert_type(words, np.uint8), words.ndim - 1)
        bits = _bits(lax.optimization_barrier(octets), 8)
        return self._whole(lax.collapse(bits, words.ndim - 1)[..., :width])


def _bits(words: Array, count: int) -> Array:
    return words[..., None] & 1 << lax.iota(words.dtype, count) != 0


def run(*operands: Array, program: ClosedJaxpr, replaces: Replaces) -> Leaves:
    tables = len(operands[0])
    given = [Batched(tables, whole=x) for x in operands]
    return [x.whole for x in UsualPath(tables).exactly(given, program, replaces)]
