"""The built-in networks with attention. Both end with a vector for each kind of tile."""

from typing import ClassVar

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jax import Array

from mjenv._util.validation import require
from mjenv.env.env import Env
from mjenv.env.internals import rules_of
from mjenv.env.tokens import Tokens
from mjenv.tiles.kinds import RANKS
from mjenv_agents.networks.perceptrons import head, layer, value_of

_SMALL_VALUES = 32  # A token's value has a vector of its own up to here.


class _Block(nn.Module):
    """Attention between the rows of [row, width], and then a perceptron on each."""

    heads: int

    @nn.compact
    def __call__(self, x: Array, is_there: Array | None = None, rows: int | None = None) -> Array:
        """Gives only the first `rows`, if the others will not be read."""
        width, attention = x.shape[-1], nn.MultiHeadDotProductAttention(self.heads)
        mask, normed = None if is_there is None else is_there[None, None], nn.LayerNorm()(x)
        x = x[:rows] + attention(normed[:rows], normed, mask=mask)
        return x + nn.Dense(width)(nn.relu(nn.Dense(2 * width)(nn.LayerNorm()(x))))


class _ByKind(nn.Module):
    """What the two networks share."""

    env: Env
    width: int = 64
    blocks: int = 2
    heads: int = 4
    critic_sees_all: bool = False

    @property
    def critic_inputs(self) -> str | None:
        return "features" if self.critic_sees_all else None

    @nn.nowrap
    def vectors(self, name: str, rows: int) -> Array:
        is_sound = min(self.width, self.blocks, self.heads) > 0 and self.width % self.heads == 0
        require(is_sound, "width, blocks and heads must be above 0, and heads must divide width")
        return self.param(name, nn.initializers.normal(0.3), (rows, self.width))

    @nn.nowrap
    def decide(self, by_kind: Array, critic_inputs: Array | None) -> tuple[Array, Array]:
        """Scores the discards and kongs of a kind from its vector, and the rest from them all."""
        actions, by_kind = rules_of(self.env).flow.actions, nn.LayerNorm()(by_kind)
        # The gradient of a hard maximum is NaN if XLA recomputes its input with other rounding.
        pooled = jnp.concatenate([by_kind.mean(0), nn.logsumexp(by_kind, 0)])
        summary = nn.relu(layer(2 * self.width, "summary")(pooled))
        plain, red, kong = head(3, "by_kind")(by_kind).T
        parts = [plain, (plain + red)[np.array(actions.red_kinds, int)]]
        parts += [kong] if actions.has_kongs else []
        parts += [head(len(actions.named), "named")(summary)] if actions.named else []
        return jnp.concatenate(parts), value_of(summary, critic_inputs)


class ConvAttention(_ByKind):
    """Reads the planes. Each block convolves along each suit, then attends across all kinds."""

    @nn.compact
    def __call__(self, planes: Array, critic_inputs: Array | None = None) -> tuple[Array, Array]:
        kinds = len(planes)
        x = self.vectors("kinds", kinds) + layer(self.width, "planes")(planes)
        for _ in range(self.blocks):
            by_suit = jnp.pad(nn.LayerNorm()(x), ((0, -kinds % RANKS), (0, 0)))
            near = nn.Conv(self.width, (3,))(by_suit.reshape(-1, RANKS, self.width))
            x = _Block(self.heads)(x + nn.relu(near).reshape(-1, self.width)[:kinds])
        return self.decide(x, critic_inputs)


class TokenTransformer(_ByKind):
    """Reads the tokens, beside one row for each kind that gathers what bears on it."""

    inputs: ClassVar[str] = "tokens"

    @nn.compact
    def __call__(self, tokens: Tokens, critic_inputs: Array | None = None) -> tuple[Array, Array]:
        env, kinds = self.env, len(self.env.kind_names)
        tiles = self.vectors("tiles", len(env.token_tiles))
        x = tiles[tokens.tile] + self.vectors("places", len(tokens.role)) / 4
        x += self.vectors("roles", len(env.token_roles))[tokens.role]
        x += self.vectors("players", 1 + env.num_players)[tokens.player]
        x += self.vectors("values", _SMALL_VALUES)[tokens.value.clip(0, _SMALL_VALUES - 1)]
        sizes = jnp.tanh(tokens.value[:, None] / np.array([64, 4 * env.reward_scale], np.float32))
        x += nn.Dense(self.width, name="sizes")(sizes.astype(x.dtype))
        x = jnp.concatenate([tiles[1 : 1 + kinds] + self.vectors("query", 1), x])
        is_there = jnp.concatenate([jnp.ones(kinds, bool), tokens.role != 0])
        for block in range(1, self.blocks + 1):
            x = _Block(self.heads)(x, is_there, kinds if block == self.blocks else None)
        return self.decide(x, critic_inputs)
