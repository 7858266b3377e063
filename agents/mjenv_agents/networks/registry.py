"""The networks by name."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from typing import Any, Literal

import flax.linen as nn

from mjenv._util import user_modules
from mjenv._util.validation import InputError, choose, require
from mjenv.env.env import Env
from mjenv_agents.networks.attention import ConvAttention, TokenTransformer
from mjenv_agents.networks.features.common import named_set
from mjenv_agents.networks.inputs import Reader
from mjenv_agents.networks.network import Network
from mjenv_agents.networks.perceptrons import Flat, Gated, Residual, Shared

Factory = Callable[..., nn.Module]

_FACTORIES: dict[str, Factory] = {
    "shared": Shared,
    "gated": Gated,
    "residual": Residual,
    "flat": Flat,
    "conv_attention": ConvAttention,
    "token_transformer": TokenTransformer,
}
_BUILT_IN = tuple(_FACTORIES)


def register_network(name: str, factory: Factory) -> None:
    """Offers a network of your own to `Config`, `load` and the commands.

    Args:
        name: What a config's `network` and a checkpoint call it.
        factory: `factory(env, **network_options)` makes a `flax.linen.Module` for one table, which
            maps `bool[kind, plane]` to `float[action]` logits and a `float[]` value.
            docs/train/networks.md lists what else it can read and keep.

    Example:
        >>> import flax.linen as nn
        >>> class Linear(nn.Module):
        ...     num_actions: int
        ...
        ...     @nn.compact
        ...     def __call__(self, planes):
        ...         out = nn.Dense(self.num_actions + 1)(planes.ravel())
        ...         return out[1:], out[0]
        >>> mjenv_agents.register_network("linear", lambda env: Linear(env.num_actions))
    """
    is_factory = callable(factory) and not isinstance(factory, nn.Module)
    require(isinstance(name, str) and is_factory, "register_network takes a name and factory(env)")
    require(name not in _BUILT_IN, f"{name} is one of mjenv's own networks")
    user_modules.REGISTERED.add(name)
    _FACTORIES[name] = factory


@functools.cache
def _load_installed_networks() -> None:
    """Loads every entry point, whichever network is wanted. One may name a factory or a module."""
    for point in entry_points(group="mjenv.networks"):
        if callable(loaded := point.load()):
            register_network(point.name, loaded)


def home_of(name: str) -> str:
    """Names the module that defines a network's factory."""
    factory = _FACTORIES[name]
    return getattr(getattr(factory, "func", factory), "__module__", "")


def require_registered(name: str, home: str | None = None) -> None:
    """Refuses an unknown name. `home` is the module that a checkpoint says it came from."""
    _load_installed_networks()
    if name in _FACTORIES:
        return
    if home is None:
        try:
            choose(name, _FACTORIES, "network")
        except InputError as error:
            raise InputError(f"{error} (--import MODULE can register your own)") from None
    hint = f"import {home!r:.80} first, or give a command --import {home!r:.80}"
    if home == "__main__":
        hint = "move it from the training script to a module, and import that or give --import"
    raise InputError(f"its network {name!r:.80} is not registered: {hint}")


def make_network(env: Env, name: str, /, **options: Any) -> nn.Module:
    """Makes a built-in or registered network, for a trainer of your own.

    Args:
        env: The game.
        name: Such as `gated`. docs/train/networks.md lists them, with what each reads.
        **options: Its options, such as `hidden_sizes`.

    Returns:
        A `flax.linen.Module` for one table, which gives `float[action]` logits and a `float[]`
        value. It does not mask the illegal actions.

    Example:
        >>> env = mjenv.make("sparrow_mahjong")
        >>> network = mjenv_agents.make_network(env, "gated", hidden_sizes=(32, 32, 64))
        >>> inputs = mjenv_agents.features(env, env.init(jax.random.key(0)).observation)
        >>> logits, value = network.apply(network.init(jax.random.key(1), inputs), inputs)
        >>> logits.shape, value.shape
        ((11,), ())
    """
    require_registered(name)
    options = {key: _as_tuples(value) for key, value in options.items()}
    try:
        module = _FACTORIES[name](env, **options)
    except TypeError as error:
        raise InputError(f"the network {name!r} refuses {options}: {error}") from error
    complaint = f"the factory of {name!r} made a {type(module).__name__}"
    require(isinstance(module, nn.Module), f"{complaint}, not a flax.linen.Module")
    return module


@dataclass(frozen=True)
class Design:
    """All that it takes to build a network again."""

    name: str
    options: dict[str, Any] = field(default_factory=dict)  # keywords of its factory
    precision: str = "float32"
    features: str = "v2"
    sees_match: bool = False
    plays_matches: bool = False

    def build(self, env: Env) -> Network:
        module = make_network(env, self.name, **self.options)
        inputs = getattr(module, "inputs", "planes"), getattr(module, "critic_inputs", None)
        reader = Reader(env, *inputs, named_set(self.features), self._match_reads_as)
        matches = self.sees_match, self.plays_matches
        return Network(self.name, module, reader, self.precision, *matches, dict(self.options))

    @property
    def _match_reads_as(self) -> Literal["it_is", "zero", "start"]:
        """A built-in network learns single hands with zeros there, and a user's with the planes."""
        if self.sees_match:
            return "it_is"
        return "zero" if self.name in _BUILT_IN else "start"


def _as_tuples(value: Any) -> Any:
    """Gives a factory the same value whether it came from a script, from TOML or from JSON."""
    return tuple(map(_as_tuples, value)) if isinstance(value, list | tuple) else value
