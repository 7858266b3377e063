"""What a network can read: planes, tokens, the named features, or a function of its own.

Each input has a compact form, which training stores for every decision, and the form that the
network gets.
"""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from mjenv._ops import unpack_bits
from mjenv._ops.bit_planes import pack_bits
from mjenv._util.validation import choose
from mjenv.env import checks, internals
from mjenv.env.env import Env
from mjenv.env.episode import hand_planes
from mjenv.env.state import State
from mjenv.env.tokens import Tokens
from mjenv_agents.networks import blinding
from mjenv_agents.networks.features import reading
from mjenv_agents.networks.features.common import (
    Features,
    FeatureSet,
    Words,
    as_fractions,
    expanded,
)

_INPUTS, _CRITIC_INPUTS = ("planes", "tokens", "features"), ("hidden", "features")


class PlayerView(NamedTuple):
    """What a player sees, from which every input is made."""

    words: Words
    tokens: Tokens | None  # None unless an input needs them


@dataclass(frozen=True)
class Reader:
    env: Env
    inputs: Any  # a name of `_INPUTS` or a function, or a tuple or dict of those
    critic_inputs: Any  # likewise, from `_CRITIC_INPUTS`; None without a privileged critic
    feature_set: FeatureSet
    match_reads_as: Literal["it_is", "zero", "start"]  # for scores, rounds and counters

    def check(self) -> None:
        for field, names in (("inputs", _INPUTS), ("critic_inputs", _CRITIC_INPUTS)):
            for each in jax.tree.leaves(getattr(self, field)):
                if not callable(each):
                    choose(each, names, field)

    @property
    def views(self) -> Any:
        """The `inputs` of a policy that serves these."""
        views = {"tokens" if x == "tokens" else "planes" for x in jax.tree.leaves(self.inputs)}
        return views.pop() if len(views) == 1 else ("planes", "tokens")

    def from_state(self, state: State) -> tuple[Any, Any]:
        """Reads the current player's inputs and the critic's, in their compact forms."""
        tokens = None if self.views == "planes" else self.env.observe_tokens(state)
        seen = self._familiar(PlayerView(internals.packed_observation(self.env, state), tokens))
        hands = internals.packed_hands(self.env, state)
        return (
            jax.tree.map(lambda each: self._read(each, seen), self.inputs),
            jax.tree.map(lambda each: self._read_hidden(each, seen, *hands), self.critic_inputs),
        )

    def from_view(self, view: Any) -> Any:
        """Reads the inputs, in their compact forms, from what `views` names."""
        is_one = isinstance(self.views, str)
        parts = {self.views: view} if is_one else dict(zip(self.views, view, strict=True))
        if "planes" in parts:
            checks.observation(parts["planes"], self.env.observation_shape)
        words = pack_bits(jnp.asarray(parts["planes"], bool)) if "planes" in parts else []
        seen = self._familiar(PlayerView(words, parts.get("tokens")))
        return jax.tree.map(lambda each: self._read(each, seen), self.inputs)

    def expand(self, inputs: Any, critic_inputs: Any, dtype: Any) -> tuple[Any, Any]:
        """Turns compact forms into what the network gets, with fractions as `dtype`."""

        def expand(name: Any, x: Any) -> Any:
            if name == "planes":
                return self._planes(x)
            if name == "hidden":
                return hand_planes(x[0], x[1], len(self.env.kind_names))
            if name != "features":
                return as_precision(x, dtype)
            return expanded(x, dtype) if isinstance(x, Features) else as_fractions(x, dtype)

        return jax.tree.map(expand, (self.inputs, self.critic_inputs), (inputs, critic_inputs))

    def _read(self, name: Any, seen: PlayerView) -> Any:
        if callable(name):
            return name(self._planes(seen.words))
        if name == "features":
            return reading.in_64ths(self.env, seen.words, self.feature_set)
        return seen.words if name == "planes" else seen.tokens

    def _read_hidden(self, name: Any, seen: PlayerView, hands: Array, reds: Array) -> Any:
        if callable(name):
            hidden = hand_planes(hands, reds, len(self.env.kind_names))
            return name(self._planes(seen.words), hidden)
        if name == "features":
            return reading.critic_features(self.env, seen.words, hands, reds, self.feature_set)
        return hands, reds

    def _planes(self, words: Words) -> Array:
        return unpack_bits(words, len(self.env.plane_names))

    def _familiar(self, seen: PlayerView) -> PlayerView:
        """Hides the match from a network that was trained on single hands."""
        if self.match_reads_as == "it_is":
            return seen
        hide = blinding.as_zeros if self.match_reads_as == "zero" else blinding.as_at_the_start
        return PlayerView(*hide(self.env, *seen))


def as_precision(tree: Any, dtype: Any) -> Any:
    """Converts the floating-point leaves of a tree."""
    return jax.tree.map(
        lambda x: x.astype(dtype) if jnp.issubdtype(x.dtype, jnp.floating) else x, tree
    )
