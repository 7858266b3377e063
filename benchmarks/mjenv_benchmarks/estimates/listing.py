"""Reads a compiled program's text, and adds up what it does."""

import math
import re
from collections import Counter
from typing import NamedTuple

from mjenv_benchmarks.estimates.chips import H100_BYTES_A_US, H100_PRODUCTS_A_US

_COMPUTATION = re.compile(r"^(ENTRY )?%(\S+) \(.*\{\n((?:  .*\n)*)", re.MULTILINE)
_OPERATION = re.compile(r"^ +(?:ROOT )?%(\S+) = (.*?) ([a-z][a-z-]*)\((.*)", re.MULTILINE)
_FREE = {"bitcast", "constant", "get-tuple-element", "opt-barrier", "parameter", "tuple"}


class _Operation(NamedTuple):
    name: str
    result: str
    opcode: str
    details: str

    def field(self, pattern: str) -> str:
        found = re.search(pattern, self.details)
        return found[1] if found else ""

    def calls(self, roles: str) -> list[str]:
        return re.findall(r"%([\w.-]+)", self.field(rf"(?:{roles})=(\{{.*?\}}|%[\w.-]+)"))

    @property
    def shape(self) -> list[int]:
        return [int(size) for size in re.findall(r"\d+", re.split(r"[][]", self.result)[1])]

    @property
    def result_bytes(self) -> int:
        arrays = re.findall(r"(pred|[a-z]+\d+)\[([\d,]*)\]", self.result)
        return sum(
            int(re.sub(r"\D", "", dtype) or 8) // 8 * math.prod(map(int, re.findall(r"\d+", shape)))
            for dtype, shape in arrays
        )


class Listing:
    def __init__(self, text: str) -> None:
        self._computations = {
            "main" if is_entry else name: [_Operation(*each) for each in _OPERATION.findall(body)]
            for is_entry, name, body in _COMPUTATION.findall(text)
        }

    def whole(self) -> Counter[str]:
        """Counts `kernels` and `loop_tests`, and sums the compiler's own estimates.

        Those are `nanoseconds` on a GPU and `cycles` on a TPU. Kernels that have neither add their
        results to `other_bytes`. A GPU's Triton kernels are priced here, because the compiler's
        estimates of them are many times too high.
        """
        return self._total(["main"])

    def one_turn(self) -> Counter[str]:
        """Counts as `whole` does, for one turn of the main loop."""
        loops = [each for each in self._computations["main"] if each.opcode == "while"]
        turns = [self._total(loop.calls("body")) for loop in loops]
        return max(turns, key=lambda turn: turn["kernels"])

    def _total(self, names: list[str]) -> Counter[str]:
        operations = (each for name in names for each in self._computations[name])
        return sum(map(self._cost, operations), Counter())

    def _cost(self, operation: _Operation) -> Counter[str]:
        if operation.opcode == "while":
            return self._cost_of_loop(operation)
        if operation.opcode in ("call", "conditional"):
            inner = self._total(operation.calls("to_apply|branch_computations"))
            return inner + Counter(loop_tests=int(operation.opcode == "conditional"))
        if operation.opcode in _FREE or operation.opcode.endswith("-start"):
            return Counter()
        if '"kind":"__triton' in operation.details:
            return Counter(kernels=1, nanoseconds=self._roofline(operation))
        if operation.opcode.endswith("-done") and "dynamic_update_slice" in operation.details:
            return Counter(kernels=1, other_bytes=operation.result_bytes // operation.shape[0])
        if microseconds := operation.field(r'exec_time_us":([^,}]+)'):
            return Counter(kernels=1, nanoseconds=round(1000 * float(microseconds)))
        if cycles := operation.field(r'estimated_cycles":"(\d+)'):
            return Counter(kernels=1, cycles=int(cycles))
        return Counter(kernels=1, other_bytes=operation.result_bytes)

    def _roofline(self, fusion: _Operation) -> int:
        """Gives the nanoseconds that an H100's memory or its tensor cores need, the longer."""
        inner = {each.name: each for each in self._computations[fusion.calls("calls")[0]]}
        read = sum(each.result_bytes for each in inner.values() if each.opcode == "parameter")
        computing = 0.0
        for dot in (each for each in inner.values() if each.opcode == "dot"):
            left = inner[dot.field(r"%([\w.-]+)")]
            axes = dot.field(r"lhs_contracting_dims=\{(.*?)\}").split(",")
            products = math.prod([*dot.shape, *(left.shape[int(axis)] for axis in axes)])
            computing += products / H100_PRODUCTS_A_US * (2 if left.result.startswith("f32") else 1)
        return round(1000 * max((read + fusion.result_bytes) / H100_BYTES_A_US, computing))

    def _cost_of_loop(self, loop: _Operation) -> Counter[str]:
        """Takes an overflow loop not to turn, and another of unknown length to turn once."""
        if "overflow" in loop.field('op_name="(.*?)"'):
            return Counter(loop_tests=1)
        body, turns = self._total(loop.calls("body")), loop.field(r'trip_count":\{"n":"(\d+)')
        test = {each.opcode: each for each in self._computations[loop.calls("condition")[0]]}
        if not turns and test.keys() - _FREE == {"compare"} and "constant" in test:
            turns = test["constant"].field(r"^(\d+)")  # A TPU keeps the count only in the test.
        if not turns:
            return body + Counter(loop_tests=2)
        return Counter({name: count * int(turns) for name, count in body.items()})
