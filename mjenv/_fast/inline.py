"""Runs small programs on the calling thread.

JAX's CPU client hands each call to another thread, which takes several times as long as one
table's step. A second client, which the user never sees, runs them where they are called.
"""

import functools
from typing import Any

import jax
from jaxlib import xla_client

from mjenv import _plain


def step_device() -> jax.Device:
    return _own_device() if jax.default_backend() == "cpu" else _plain.step_device()


@functools.cache
def _own_device() -> jax.Device:
    client: Any = xla_client.make_cpu_client(asynchronous=False, num_devices=1)
    return client.local_devices()[0]
