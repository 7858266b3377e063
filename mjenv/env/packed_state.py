"""Steps one table from Python quickly, by keeping a state's private fields in one array.

A compiled call costs some microseconds for each array that it takes or gives, and a state has
dozens. The private ones are unpacked only when something other than a step reads them.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import jax
from flax import struct
from jax import Array
from jax.core import Tracer

from mjenv._devices.flat import Flat
from mjenv._tracing import usual_promotion

_PUBLIC = "current_player", "observation", "rewards", "terminated", "truncated", "legal_action_mask"
_PACKED = "_packed"


@struct.dataclass
class _Packed:
    words: Array  # uint32[word]: the whole state
    flat: Flat = struct.field(pytree_node=False)


class Packable:
    """A state that `step` may return with only its public fields unpacked.

    No field may have a default, which Python would find before it asked for the packed value.
    """

    if not TYPE_CHECKING:  # mypy would otherwise accept any misspelt field.

        def __getattr__(self, name: str) -> Any:
            if name not in self.__dataclass_fields__ or _PACKED not in vars(self):
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
            with jax.ensure_compile_time_eval():  # The reader may be a function under `jit`.
                whole = _unpack(vars(self)[_PACKED])
            vars(self).update(vars(whole) | vars(self))
            return vars(self)[name]


S = TypeVar("S", bound=Packable)


def step(method: Callable[..., S], env: Any, state: S, *arguments: Any) -> S:
    """Computes `method(env, state, *arguments)`, and keeps the result packed if it is concrete."""
    packed = vars(state).get(_PACKED)
    inputs = arguments if packed else jax.tree.leaves((state, arguments))
    if any(isinstance(x, Tracer) for x in inputs):
        return method(env, state, *arguments)
    packed, public = _step(method, env, packed or _pack(state), *arguments)
    if isinstance(packed.words, Tracer):  # A function under `jit` stepped a constant state.
        return _unpack(packed)
    after = object.__new__(type(state))
    vars(after).update(zip(_PUBLIC, public, strict=True), _packed=packed)
    return after


@jax.jit
@usual_promotion()
def _pack(state: Any) -> _Packed:
    flat = Flat.of(state)
    return _Packed(flat.pack(state), flat)


@jax.jit
@usual_promotion()
def _unpack(packed: _Packed) -> Any:
    return packed.flat.unpack(packed.words)


@partial(jax.jit, static_argnums=(0, 1))
def _step(method: Any, env: Any, packed: _Packed, *arguments: Any) -> tuple[_Packed, list[Array]]:
    after = method(env, _unpack(packed), *arguments)
    return _pack(after), [getattr(after, name) for name in _PUBLIC]
