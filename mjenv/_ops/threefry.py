"""The random numbers behind every wall."""

import jax
import jax.numpy as jnp
from jax import Array

from mjenv._arrays import iota, padded, stack, u32
from mjenv._ops import once

_ROTATIONS = ((13, 15, 26, 6), (17, 29, 16, 24))
_PARITY = 0x1BD11BDA


def threefry(key: Array, high: Array, low: Array) -> tuple[Array, Array]:
    """The two words that Threefry-2x32-20 gives a counter (`high`, `low`) under a uint32[2] key.

    This is the generator of `jax.random`, unrolled. On a CPU JAX compiles its own as a loop of
    small kernels, which took a third of the smallest game's step. Walls also stay the same
    whatever JAX's version and flags.
    """
    schedule = (key[0], key[1], key[0] ^ key[1] ^ _PARITY)
    left, right = high + schedule[0], low + schedule[1]
    for block in range(5):
        for rotation in _ROTATIONS[block % 2]:
            left += right
            right = (right << rotation | right >> 32 - rotation) ^ left
        left += schedule[(block + 1) % 3]
        right += schedule[(block + 2) % 3] + block + 1
    return left, right


def random_words(key: Array, stream: Array, attempt: Array, count: int) -> Array:
    """At least `count` words, up to 512, that no other `stream` or `attempt` shares."""
    counters = (attempt << 8) + u32(iota(padded(-(-count // 2))))
    return once(jnp.concatenate(once(threefry(key, stream, counters))))


def key_words(key: Array) -> Array:
    """Turns any JAX key into uint32[2]. An old-style key and its typed twin give the same."""
    words = jax.random.key_data(key)
    return words if words.shape == (2,) else jax.random.bits(key, (2,), jnp.uint32)


def split_key(key: Array, index: int) -> Array:
    """Computes `jax.random.split(key)[index]`, without JAX's loop for the default kind of key."""
    is_default = jax.random.key_impl(key) == "threefry2x32"
    if not (is_default and jax.config.values["jax_threefry_partitionable"]):
        return jax.random.split(key)[index]
    words = once(stack(threefry(jax.random.key_data(key), u32(0), u32(index))))
    return jax.random.wrap_key_data(words, impl="threefry2x32")
