"""The few operations that run in plain JAX, or faster through `mjenv._fast`.

The results are the same, and no caller knows which runs.
"""

import functools
import importlib.util
import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar, cast

import jax

from mjenv import _plain, _rarely, _ways

F = TypeVar("F", bound=Callable[..., Any])

_FAST = "mjenv._fast"
NEWEST_TRIED_JAX = (0, 12, 2)


@functools.cache
def _fast_package() -> ModuleType | None:
    """Imports the optional package, which rests on what JAX and XLA do not promise to keep."""
    if jax.__version_info__ <= NEWEST_TRIED_JAX and importlib.util.find_spec(_FAST):
        return importlib.import_module(_FAST)
    cause = f"mjenv has no tuned kernels for JAX {jax.__version__}"
    warnings.warn(f"{cause}: its games are the same, but slower", stacklevel=1)
    return None


def _tunable(plain: F) -> F:
    @functools.wraps(plain)
    def call(*arguments: Any, **keywords: Any) -> Any:
        fast = _ways.in_use.value not in _ways.PLAIN and _fast_package()
        return (getattr(fast, plain.__name__) if fast else plain)(*arguments, **keywords)

    return cast(F, call)


rarely = _tunable(_rarely.rarely)
once = _tunable(_plain.once)
fused = _tunable(_plain.fused)
short_loop = _tunable(_plain.short_loop)
for_marked = _tunable(_plain.for_marked)
step_device = _tunable(_plain.step_device)
unpack_bits = _tunable(_plain.unpack_bits)
words_behind = _tunable(_plain.words_behind)
with_plain_products = _tunable(_plain.with_plain_products)
