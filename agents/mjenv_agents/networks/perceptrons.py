"""The built-in networks that are small enough to train on a CPU."""

from typing import Any, ClassVar

import flax.linen as nn
import jax.numpy as jnp
from jax import Array, lax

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

    @nn.nowrap
    def sizes(self) -> tuple[list[int], int]:
        """Gives the widths of a move's layers, and that of the table's."""
        *move_sizes, table_size = self.hidden_sizes
        require(move_sizes, "it needs hidden_sizes for the moves and for the table")
        return move_sizes, table_size

    @nn.compact
    def __call__(
        self, features: Features, critic_inputs: Array | None = None
    ) -> tuple[Array, Array]:
        (move_sizes, table_size), (moves, table, heads) = self.sizes(), features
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
        (move_sizes, table_size), (moves, table, heads) = self.sizes(), features
        table = nn.relu(layer(table_size, "table0")(table))
        table += nn.relu(layer(table_size, "table1")(table)) / 2
        x = nn.relu(
            layer(move_sizes[0], "move0")(moves) + layer(move_sizes[0], "context")(table) / 2
        )
        for index, size in enumerate(move_sizes[1:], 1):
            x = nn.relu(layer(size, f"move{index}")(x))
        plain, listed, preferred = self.score(x, table, moves)
        summary = nn.relu(layer(table_size, "summary")(jnp.concatenate([table, preferred])))
        return self.logits(plain, listed, summary, heads), value_of(summary, critic_inputs)

    @nn.nowrap
    def score(
        self, x: Array, table: Array, moves: Array, dtype: Any = None
    ) -> tuple[Array, Array, Array]:
        """Gives each slot's score, the same with empty slots ruled out, and the preferred `x`."""
        weights = head(x.shape[-1], "gate")(table) / 4 + self.param(
            "moves", nn.initializers.normal(0.001), x.shape[-1:]
        )
        plain = (x * weights).sum(-1, dtype)
        listed = jnp.where(moves.sum(-1) > 0, plain, _UNLISTED)
        return plain, listed, (nn.softmax(listed).astype(x.dtype)[:, None] * x).sum(0)

    @nn.nowrap
    def logits(self, plain: Array, listed: Array, summary: Array, heads: Array) -> Array:
        own = head(1 + len(own_heads(self.env)), "actions")(summary).astype(plain.dtype)
        scores = jnp.concatenate([plain, plain + own[0], own[1:] + nn.logsumexp(listed)])
        return jnp.take_along_axis(scores, heads, 0, mode="clip")


class Residual(Gated):
    """As `Gated`, with normalised residual blocks and SiLU, so that a long run kills no units."""

    hidden_sizes: tuple[int, ...] = (160, 96, 320)

    @nn.compact
    def __call__(
        self, features: Features, critic_inputs: Array | None = None
    ) -> tuple[Array, Array]:
        (move_sizes, table_size), (moves, table, heads) = self.sizes(), features
        normalised = nn.RMSNorm(use_scale=False, dtype=table.dtype)

        def block(x: Array, name: str) -> Array:
            inner = nn.silu(_scaled(table_size, f"{name}0", 2)(x))
            return _scaled(table_size, f"{name}1", 0.5)(inner)

        table = _scaled(table_size, "table", 1)(table)
        table += block(normalised(table), "block")
        context = normalised(table)
        # Without the barrier, a GPU writes out the context for every slot before it adds it.
        x = lax.optimization_barrier(_scaled(move_sizes[0], "move0", 4)(moves))
        x = nn.silu(x + _scaled(move_sizes[0], "context", 0.5)(context))
        for index, size in enumerate(move_sizes[1:], 1):
            x = nn.silu(_scaled(size, f"move{index}", 2)(x))
        plain, listed, preferred = self.score(x, context, moves, jnp.float32)
        summary = normalised(table + block(jnp.concatenate([context, preferred]), "summary"))
        return self.logits(plain, listed, summary, heads), value_of(summary, critic_inputs) / 4


def _scaled(size: int, name: str, variance: float) -> nn.Dense:
    start = nn.initializers.variance_scaling(variance, "fan_in", "normal")
    return nn.Dense(size, kernel_init=start, name=name)
