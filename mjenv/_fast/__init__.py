"""Faster forms of the operations in `mjenv._plain`, for a CPU and a GPU. mjenv runs without them.

Most are JAX primitives, so that how they run is chosen once the platform and the batch are known.
"""

from mjenv._fast.bits import unpack_bits, words_behind
from mjenv._fast.hints import once
from mjenv._fast.inline import step_device
from mjenv._fast.loops import for_marked, short_loop
from mjenv._fast.products import with_plain_products
from mjenv._fast.rare_work import rarely
from mjenv._fast.stages import fused

__all__ = [
    "for_marked",
    "fused",
    "once",
    "rarely",
    "short_loop",
    "step_device",
    "unpack_bits",
    "with_plain_products",
    "words_behind",
]
