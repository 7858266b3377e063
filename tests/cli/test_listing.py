"""Reading a compiled program's text."""

import pytest

from mjenv_benchmarks.estimates.listing import Listing

PRODUCT = """%product (a: {t}[{m},{k}], b: {t}[{k},{n}]) -> {t}[{m},{n}] {{
  %a = {t}[{m},{k}]{{1,0}} parameter(0)
  %b = {t}[{k},{n}]{{1,0}} parameter(1)
  ROOT %c = {t}[{m},{n}]{{1,0}} dot(%a, %b), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}
}}

ENTRY %main (x: {t}[{m},{k}]) -> {t}[{m},{n}] {{
  ROOT %y = {t}[{m},{n}]{{1,0}} fusion(%x, %w), calls=%product, backend_config={{"kind":"__triton"}}
}}
"""


@pytest.mark.parametrize(
    ("dtype", "m", "k", "n", "seconds"),
    [
        ("bf16", 8192, 4096, 2048, 2 * 8192 * 4096 * 2048 / 800e12),
        ("f32", 8192, 4096, 2048, 2 * 8192 * 4096 * 2048 / 400e12),
        ("bf16", 10**6, 96, 32, 2 * (10**6 * (96 + 32) + 96 * 32) / 3e12),
    ],
)
def test_a_product_costs_its_arithmetic_or_its_bytes(dtype, m, k, n, seconds):
    counts = Listing(PRODUCT.format(t=dtype, m=m, k=k, n=n)).whole()
    assert counts == {"kernels": 1, "nanoseconds": pytest.approx(seconds * 1e9, abs=1)}
