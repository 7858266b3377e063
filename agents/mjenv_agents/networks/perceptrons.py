"""The built-in networks that are small enough to train on a CPU."""

from typing import ClassVar

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from mjenv._util.validation import require
from mjenv.env.env import Env
from mjenv_agents.networks.features.common import Features, own_heads

_UNLISTED = -1e4  # the score of a slot that holds no move


def layer(size: int, name: str) -> nn.Dense:
    return nn.Dense(size, kernel_init=nn.initializers.he_normal(), name=name)


def head(size: int, name: str) -> nn.Dense:
    return nn.Dense(size, kernel_init=nn.initializers.normal(0.001), name=name)


def value_of(summary: Array, critic_inputs: Array | None) -> Array:
    """Adds a value head, after a layer for what the critic alone reads if there is any."""
    if critic_inputs is not None:
        both = jnp.concatenate([summary, critic_inputs.astype(summary.dtype)])
        summary = nn.relu(layer(len(summary), "critic")(both))
    return head(1, "value")(summary)[0]


class Flat(nn.Module):
    """A multi-layer perceptron over the whole observation."""

    env: Env
    hidden_sizes: tuple[int, ...] = (128, 128)
    critic_sees_all: bool = False

    @property
    def critic_inputs(self) -> str | None:
        return "hidden" if self.critic_sees_all else None

    @nn.compact
    def __call__(self, planes: Array, critic_inputs: Array | None = None) -> tuple[Array, Array]:
        x = planes.ravel()
        for index, size in enumerate(self.hidden_sizes):
            x = nn.relu(layer(size, f"layer{index}")(x))
        own_planes = 5
        others = None if critic_inputs is None else critic_inputs[:, own_planes:].ravel()
        return head(self.env.num_actions, "actions")(x), value_of(x, others)


class Shared(nn.Module):
    """Scores every move with the same weights, whatever its tile and suit, given the table."""

    env: Env
    hidden_sizes: tuple[int, ...] = (48, 128)
    critic_sees_all: bool = False

    inputs: ClassVar[str] = "features"

    @property
    def critic_inputs(self) -> str | None:
        return "features" if self.critic_sees_all else None

    @nn.compact
    def __call__(
        self, features: Features, critic_inputs: Array | None = None
    ) -> tuple[Array, Array]:
        (*move_sizes, table_size), (moves, table, heads) = self.hidden_sizes, features
        require(move_sizes, "it needs hidden_sizes for the moves and for the table")
        for index in range(2):
            table = nn.relu(layer(table_size, f"table{index}")(table))
        for index, size in enumerate(move_sizes):
            context = layer(size, f"context{index}")(table)
            moves = nn.relu(layer(size, f"move{index}")(moves) + context / 2)
        plain = head(1, "moves")(moves)[:, 0]
        own = head(1 + len(own_heads(self.env)), "actions")(table)
        scores = jnp.concatenate([plain, plain + own[0], own[1:]])
        logits = jnp.take_along_axis(scores, heads, 0, mode="clip")
        return logits, value_of(table, critic_inputs)


class Gated(Shared):
    """As `Shared`, but the table also sets the weights that score a move, and the move that is
    preferred informs the value and the other actions, such as riichi."""

    hidden_sizes: tuple[int, ...] = (64, 32, 128)

    @nn.compact
    def __call__(
        self, features: Features, critic_inputs: Array | None = None
    ) -> tuple[Array, Array]:
        (*move_sizes, table_size), (moves, table, heads) = self.hidden_sizes, features
        require(move_sizes, "it needs hidden_sizes for the moves and for the table")
        table = nn.relu(layer(table_size, "table0")(table))
        table += nn.relu(layer(table_size, "table1")(table)) / 2
        x = nn.relu(
            layer(move_sizes[0], "move0")(moves) + layer(move_sizes[0], "context")(table) / 2
        )
        for index, size in enumerate(move_sizes[1:], 1):
            x = nn.relu(layer(size, f"move{index}")(x))
        weights = head(x.shape[-1], "gate")(table) / 4 + self.param(
            "moves", nn.initializers.normal(0.001), x.shape[-1:]
        )
        plain = (x * weights).sum(-1)
        listed = jnp.where(moves.sum(-1) > 0, plain, _UNLISTED)
        preferred = (nn.softmax(listed)[:, None] * x).sum(0)
        summary = nn.relu(layer(table_size, "summary")(jnp.concatenate([table, preferred])))
        own = head(1 + len(own_heads(self.env)), "actions")(summary)
        scores = jnp.concatenate([plain, plain + own[0], own[1:] + nn.logsumexp(listed)])
        return jnp.take_along_axis(scores, heads, 0, mode="clip"), value_of(summary, critic_inputs)
