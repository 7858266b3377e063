"""The actor and the critic."""

from abc import abstractmethod
from typing import Any, cast

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from mjenv._util.validation import require
from mjenv._xla.programs import usual_promotion
from mjenv.env import given
from mjenv.env.env import Env
from mjenv.env.internals import traits_of
from mjenv_agents.networks.features import reading
from mjenv_agents.networks.features.common import (
    LATEST,
    ONE,
    Features,
    FeatureSet,
    other_hands,
    own_heads,
)
from mjenv_agents.policy import best_legal
from mjenv_agents.training.config import Config

Weights = Any  # flax's nested dict of arrays

_ILLEGAL = -1e9  # finite, so that its zero probability times its logarithm is still zero


def _layer(size: int, name: str) -> nn.Dense:
    return nn.Dense(size, kernel_init=nn.initializers.he_normal(), name=name)


def _head(size: int, name: str) -> nn.Dense:
    return nn.Dense(size, kernel_init=nn.initializers.normal(0.001), name=name)


class Network(nn.Module):
    """An actor and a critic. `read` takes one table and no weights; the rest takes any batch."""

    env: Env
    hidden_sizes: tuple[int, ...]
    critic_sees_all: bool
    sees_match: bool  # otherwise it has learned nothing of scores and rounds, and is blind to them
    feature_set: FeatureSet

    @abstractmethod
    def read(self, observation: Array, hidden: Array | None = None) -> tuple[Any, Array | None]:
        """The inputs, and what the critic takes from `Env.observe_hidden`, if given."""

    @abstractmethod
    def logits_and_summary(self, inputs: Any) -> tuple[Array, Array]:
        """Computes logits as float32[..., action], and float32[..., feature] for the critic."""

    @nn.nowrap
    def familiar(self, observation: Array) -> Array:
        is_strange = [name in traits_of(self.env).match_planes for name in self.env.plane_names]
        return observation if self.sees_match else observation & ~np.array(is_strange)

    @nn.nowrap
    def as_numbers(self, inputs: Array) -> Array:
        return inputs.astype(jnp.float32) / (1 if inputs.dtype == bool else ONE)

    @nn.compact
    def __call__(
        self, inputs: Any, mask: Array, critic_inputs: Array | None
    ) -> tuple[Array, Array]:
        """Log-probabilities as float32[..., action], and the value as float32[...].

        Only the value depends on `critic_inputs`. It is zero if they are needed and not given.
        """
        logits, summary = self.logits_and_summary(inputs)
        log_probabilities = jax.nn.log_softmax(jnp.where(mask, logits, _ILLEGAL))
        if self.critic_sees_all:
            if critic_inputs is None:
                return log_probabilities, jnp.zeros(mask.shape[:-1], jnp.float32)
            summary = jnp.concatenate([summary, self.as_numbers(critic_inputs)], axis=-1)
            summary = nn.relu(_layer(self.hidden_sizes[-1], "critic")(summary))
        return log_probabilities, _head(1, "value")(summary)[..., 0]

    @nn.nowrap
    def forward(
        self, weights: Weights, inputs: Any, mask: Array, critic_inputs: Array | None = None
    ) -> tuple[Array, Array]:
        return cast(tuple[Array, Array], self.apply(weights, inputs, mask, critic_inputs))

    @nn.nowrap
    def init_params(self, key: Array) -> Weights:
        env = self.env
        observation = jnp.zeros(env.observation_shape, bool)
        hidden = jnp.zeros((len(env.kind_names), 5 * env.num_players), bool)
        inputs, critic_inputs = jax.tree.map(
            jnp.zeros_like, jax.eval_shape(self.read, observation, hidden)
        )
        return self.init(key, inputs, jnp.ones(env.num_actions, bool), critic_inputs)


class FlatNetwork(Network):
    """A multi-layer perceptron over the whole observation."""

    @nn.nowrap
    def read(self, observation: Array, hidden: Array | None = None) -> tuple[Any, Array | None]:
        return self.familiar(observation).ravel(), None if hidden is None else other_hands(
            self.env, hidden
        )[0]

    @nn.nowrap
    def logits_and_summary(self, inputs: Array) -> tuple[Array, Array]:
        x = self.as_numbers(inputs)
        for index, size in enumerate(self.hidden_sizes):
            x = nn.relu(_layer(size, f"layer{index}")(x))
        return _head(self.env.num_actions, "actions")(x), x


class SharedNetwork(Network):
    """Scores every move with the same weights, whatever its tile and suit, given the table."""

    @nn.nowrap
    def read(self, observation: Array, hidden: Array | None = None) -> tuple[Any, Array | None]:
        seen = self.env, self.familiar(observation)
        features = reading.features(*seen, self.feature_set)
        if hidden is None:
            return features, None
        return features, reading.critic_features(*seen, hidden, self.feature_set)

    @nn.nowrap
    def logits_and_summary(self, inputs: Features) -> tuple[Array, Array]:
        *move_sizes, table_size = self.hidden_sizes
        moves, table = self.as_numbers(inputs.moves), self.as_numbers(inputs.table)
        for index in range(2):
            table = nn.relu(_layer(table_size, f"table{index}")(table))
        for index, size in enumerate(move_sizes):
            context = _layer(size, f"context{index}")(table)[..., None, :]
            moves = nn.relu(_layer(size, f"move{index}")(moves) + context / 2)
        plain = _head(1, "moves")(moves)[..., 0]
        own = _head(1 + len(own_heads(self.env)), "actions")(table)
        heads = jnp.concatenate([plain, plain + own[..., :1], own[..., 1:]], axis=-1)
        return jnp.take_along_axis(heads, inputs.heads.astype(jnp.int32), -1, mode="clip"), table


def build(config: Config, env: Env, feature_set: FeatureSet = LATEST) -> Network:
    is_shared = config.network == "shared"
    sizes = config.hidden_sizes or ((48, 128) if is_shared else (128, 128))
    require(len(sizes) > is_shared, "the shared network needs hidden_sizes for moves and the table")
    kind = SharedNetwork if is_shared else FlatNetwork
    sees_match = config.options.get("episode") == "match"
    return kind(env, sizes, config.critic_sees_all, sees_match, feature_set)


@struct.dataclass(eq=False)
class NetworkPolicy:
    """Plays the most probable legal action. It is a pytree of its weights."""

    weights: Weights
    network: Network = struct.field(pytree_node=False)

    @usual_promotion()
    def probabilities(self, observation: Array, legal_action_mask: Array) -> Array:
        """The probability of each action, as `float32[action]`."""
        given.observation(observation, self.network.env.observation_shape)
        inputs = self.network.read(observation)[0]
        return jnp.exp(self.network.forward(self.weights, inputs, legal_action_mask)[0])

    def __call__(self, observation: Array, mask: Array, key: Array) -> Array:
        return best_legal(self.probabilities(observation, mask), mask)
