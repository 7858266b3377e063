"""Reads the features of any game, and lists their names."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from mjenv._ops.bit_planes import pack_bits
from mjenv._tracing import usual_promotion
from mjenv.env import checks
from mjenv.env.env import Env
from mjenv.env.internals import rules_of, traits_of
from mjenv_agents.networks.features import four_sets, sparrow
from mjenv_agents.networks.features.common import Features, FeatureSet, Words, expanded, named_set

_DESCRIBE = {"four_sets": four_sets.describe, "two_sets": sparrow.describe}
_FOR_CRITIC = {"four_sets": four_sets.for_critic, "two_sets": sparrow.for_critic}


def in_64ths(env: Env, words: Words, feature_set: FeatureSet) -> Features:
    """Computes the features as whole numbers of 64ths."""
    return _DESCRIBE[traits_of(env).encoding](env, words, feature_set)[0]


def critic_features(
    env: Env, words: Words, hands: Array, reds: Array, feature_set: FeatureSet
) -> Array:
    """Computes the critic's features from everyone's packed tiles, the observer's first."""
    return _FOR_CRITIC[traits_of(env).encoding](env, words, hands, reds, feature_set)[0]


def features(env: Env, observation: Array, features: str = "v2") -> Features:
    """Computes the features that the networks `shared`, `gated` and `residual` read.

    Args:
        env: Any game.
        observation: One table's, as `bool[kind, plane]`.
        features: The set, as a config names it. `feature_names` names each number.

    Returns:
        `Features`, with `float32` numbers.

    Example:
        >>> env = mjenv.make("sparrow_mahjong")
        >>> mjenv_agents.features(env, env.init(jax.random.key(0)).observation).moves.shape
        (6, 37)
    """
    checks.observation(observation, env.observation_shape)
    return _features(env, jnp.asarray(observation, bool), named_set(features))


@partial(jax.jit, static_argnums=(0, 2))
@usual_promotion()
def _features(env: Env, observation: Array, feature_set: FeatureSet) -> Features:
    return expanded(in_64ths(env, pack_bits(observation), feature_set), jnp.float32)


def feature_names(env: Env, features: str = "v2") -> dict[str, tuple[str, ...]]:
    """Names the features that a network gets with `inputs = "features"`.

    Args:
        env: Any game.
        features: The set, as a config names it.

    Returns:
        The names along the last axis of `moves` and of `table`, and those for the `critic`.

    Example:
        >>> "move/ukeire" in mjenv_agents.feature_names(mjenv.make("sparrow_mahjong"))["moves"]
        True
    """
    encoding, names = traits_of(env).encoding, {}
    feature_set = named_set(features)

    @usual_promotion()
    def note_names() -> None:
        words = pack_bits(jnp.zeros(env.observation_shape, bool))
        hands = jnp.zeros((env.num_players, rules_of(env).flow.tiles.num_suits), jnp.uint32)
        names.update(_DESCRIBE[encoding](env, words, feature_set)[1]._asdict())
        names["critic"] = _FOR_CRITIC[encoding](env, words, hands, hands, feature_set)[1]

    jax.eval_shape(note_names)
    return names
