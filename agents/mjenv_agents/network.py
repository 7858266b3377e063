"""The actor and the critic."""

from abc import abstractmethod
from typing import Any, cast

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from mjenv.env import Env
from mjenv.options import require
from mjenv_agents.config import Config
from mjenv_agents.features import four_sets, sparrow
from mjenv_agents.features.common import ONE, Features, own_heads
from mjenv_agents.policy import best_legal
from mjenv_agents.view import View, has_four_sets

Weights = Any  # flax's nested dict of arrays

_ILLEGAL = -1e9  # finite, so that its zero probability times its logarithm is still zero
_MATCH_PLANES = ("score", "passes", "honba", "hands_played", "counters")


def _layer(size: int, name: str) -> nn.Dense:
    return nn.Dense(size, kernel_init=nn.initializers.he_normal(), name=name)


def _head(size: int, name: str) -> nn.Dense:
    return nn.Dense(size, kernel_init=nn.initializers.normal(0.001), name=name)


def _other_hands(hidden: Array | None) -> Array | None:
    return None if hidden is None else hidden[:, 5:].ravel()


class Network(nn.Module):
    """`read` takes one table and uses no weights. The rest takes any batch."""

    env: Env
    hidden_sizes: tuple[int, ...]
    critic_sees_all: bool
    sees_match: bool  # otherwise it has learned nothing of scores and rounds, and is blind to them

    @abstractmethod
    def read(self, observation: Array, hidden: Array | None = None) -> tuple[Any, Array | None]:
        """The inputs, and the secrets that the critic takes from `Env.observe_hidden`, if given."""

    @abstractmethod
    def logits_and_summary(self, inputs: Any) -> tuple[Array, Array]:
        """As float32[..., action], and float32[..., feature] for the critic."""

    @nn.nowrap
    def familiar(self, observation: Array) -> Array:
        is_strange = [name.endswith(_MATCH_PLANES) for name in self.env.plane_names]
        return observation if self.sees_match else observation & ~np.array(is_strange)

    @nn.nowrap
    def as_numbers(self, inputs: Array) -> Array:
        return inputs.astype(jnp.float32) / (1 if inputs.dtype == bool else ONE)

    @nn.compact
    def __call__(self, inputs: Any, mask: Array, secrets: Array | None) -> tuple[Array, Array]:
        """Log-probabilities as float32[..., action], and the value as float32[...].

        Only the value depends on `secrets`, and is zero if the critic needs them and has none.
        """
        logits, summary = self.logits_and_summary(inputs)
        log_probabilities = jax.nn.log_softmax(jnp.where(mask, logits, _ILLEGAL))
        if self.critic_sees_all:
            if secrets is None:
                return log_probabilities, jnp.zeros(mask.shape[:-1], jnp.float32)
            summary = jnp.concatenate([summary, self.as_numbers(secrets)], axis=-1)
            summary = nn.relu(_layer(self.hidden_sizes[-1], "critic")(summary))
        return log_probabilities, _head(1, "value")(summary)[..., 0]

    @nn.nowrap
    def judge(
        self, weights: Weights, inputs: Any, mask: Array, secrets: Array | None = None
    ) -> tuple[Array, Array]:
        return cast(tuple[Array, Array], self.apply(weights, inputs, mask, secrets))

    @nn.nowrap
    def first_weights(self, key: Array) -> Weights:
        env = self.env
        observation = jnp.zeros(env.observation_shape, bool)
        hidden = jnp.zeros((len(env.kind_names), 5 * env.num_players), bool)
        inputs, secrets = jax.tree.map(
            jnp.zeros_like, jax.eval_shape(self.read, observation, hidden)
        )
        return self.init(key, inputs, jnp.ones(env.num_actions, bool), secrets)


class FlatNetwork(Network):
    """A multi-layer perceptron over the whole observation."""

    @nn.nowrap
    def read(self, observation: Array, hidden: Array | None = None) -> tuple[Any, Array | None]:
        return self.familiar(observation).ravel(), _other_hands(hidden)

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
        if not has_four_sets(self.env):
            return sparrow.describe(self.env, self.familiar(observation)), _other_hands(hidden)
        view = View(self.env, self.familiar(observation))
        secrets = None if hidden is None else four_sets.describe_hidden(view, hidden)
        return four_sets.describe(view), secrets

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


def build(config: Config, env: Env) -> Network:
    is_shared = config.network == "shared"
    sizes = config.hidden_sizes or ((48, 128) if is_shared else (128, 128))
    require(len(sizes) > is_shared, "the shared network needs hidden_sizes for moves and the table")
    kind = SharedNetwork if is_shared else FlatNetwork
    return kind(env, sizes, config.critic_sees_all, config.options.get("episode") == "match")


@struct.dataclass(eq=False)
class NetworkPolicy:
    """Plays the most probable legal action. It is a pytree of its weights."""

    weights: Weights
    network: Network = struct.field(pytree_node=False)

    def probabilities(self, observation: Array, legal_action_mask: Array) -> Array:
        """As float32[action]."""
        inputs = self.network.read(observation)[0]
        return jnp.exp(self.network.judge(self.weights, inputs, legal_action_mask)[0])

    def __call__(self, observation: Array, mask: Array, key: Array) -> Array:
        return best_legal(self.probabilities(observation, mask), mask)
