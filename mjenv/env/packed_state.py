"""Steps one table from Python quickly, by keeping a state as one array of words.

A compiled call costs some microseconds for each array that it takes or gives, and a state has
dozens. A field becomes an array of its own only when it is read.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.core import Tracer

from mjenv._devices.flat import Flat, jit_for_host
from mjenv._tracing import usual_promotion
from mjenv.env import checks

T = TypeVar("T")


class Public(NamedTuple):
    """The fields that every state begins with, as NumPy arrays that cannot be written to."""

    current_player: np.ndarray  # int32[]
    observation: np.ndarray  # bool[kind, plane]
    rewards: np.ndarray  # float32[player]
    terminated: np.ndarray  # bool[]
    truncated: np.ndarray  # bool[]
    legal_action_mask: np.ndarray  # bool[action]


_PLACES = {name: place for place, name in enumerate(Public._fields)}


@jax.tree_util.register_dataclass
@dataclass
class _Packed:
    words: Any  # uint32[word]: the whole state; NumPy's between steps
    flat: Flat = field(metadata={"static": True})

    def leaf(self, place: int) -> np.ndarray:
        return self.flat.leaf_on_host(self.words, place)


class Packable:
    """A state that `step` may return packed.

    No field may have a default, which Python would find before it asked for the packed value.
    """

    if not TYPE_CHECKING:  # mypy would otherwise accept any misspelt field.

        def __getattr__(self, name: str) -> Any:
            fields = vars(self)
            if name not in self.__dataclass_fields__ or "_packed" not in fields:
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
            packed = fields["_packed"]
            if name in _PLACES:
                fields[name] = _concrete(_to_device, packed.leaf(_PLACES[name]))
            else:
                fields.update(vars(_concrete(_unpack, packed)) | fields)
            return fields[name]


S = TypeVar("S", bound=Packable)


def step(method: Callable[..., S], env: Any, state: S, *arguments: Any) -> S:
    """Computes `method(env, state, *arguments)`, and keeps the result packed if it is concrete."""
    packed = vars(state).get("_packed")
    if packed is None:
        checks.one_table(state, "step")
    if any(map(_is_traced, arguments if packed else jax.tree.leaves((state, arguments)))):
        return method(env, state, *arguments)
    packed = packed or jax.tree.map(np.asarray, _concrete(_pack, state))
    packed = _step(method, env, packed, *map(np.asarray, arguments))
    if _is_traced(packed.words):  # A function under `jit` stepped a constant state.
        return method(env, state, *arguments)
    packed.words, after = np.asarray(packed.words), object.__new__(type(state))
    vars(after)["_packed"] = packed
    return after


def read(method: Callable[..., Array], env: Any, state: Packable, *arguments: Any) -> np.ndarray:
    """Computes `method(env, state, *arguments)` from Python, and leaves a packed state packed."""
    if packed := vars(state).get("_packed"):
        return np.asarray(_read(method, env, packed, *arguments))
    return np.asarray(method(env, state, *arguments))


def public_on_host(state: Packable) -> Public:
    """Reads a state's public fields. Those of a packed one never become JAX arrays."""
    if packed := vars(state).get("_packed"):
        return Public._make(map(packed.leaf, _PLACES.values()))
    return Public(*(np.asarray(getattr(state, name)) for name in Public._fields))


def on_host(state: S) -> S:
    """Reads a state as NumPy arrays. Those of a packed one never become JAX arrays."""
    packed = vars(state).get("_packed")
    return packed.flat.on_host(packed.words) if packed else jax.device_get(state)


def _is_traced(x: Any) -> bool:
    return isinstance(x, Tracer)


def _concrete(jitted: Callable[..., T], *arguments: Any) -> T:
    """Calls a function on concrete arrays at once, even from a function that is being traced."""
    found = jitted(*arguments)
    if isinstance(found if jitted is _to_device else jax.tree.leaves(found)[0], Tracer):
        with jax.ensure_compile_time_eval():
            return jitted(*arguments)
    return found


@jax.jit
def _to_device(array: np.ndarray) -> Array:
    """This is several times faster than `jax.device_put`."""
    return jnp.asarray(array)


@jax.jit
@usual_promotion()
def _pack(state: Any) -> _Packed:
    flat = Flat.of(state)
    return _Packed(flat.pack(state), flat)


@jax.jit
@usual_promotion()
def _unpack(packed: _Packed) -> Any:
    return packed.flat.unpack(packed.words)


@partial(jit_for_host, static_argnums=(0, 1))
def _read(method: Any, env: Any, packed: _Packed, *arguments: Any) -> Array:
    return method(env, _unpack(packed), *arguments)


@partial(jit_for_host, static_argnums=(0, 1))
def _step(method: Any, env: Any, packed: _Packed, *arguments: Any) -> _Packed:
    return _pack(method(env, _unpack(packed), *arguments))
