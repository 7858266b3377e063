"""Reads the features of any game, and lists their names."""

import jax
import jax.numpy as jnp
from jax import Array

from mjenv.env.env import Env
from mjenv.env.internals import traits_of
from mjenv_agents.networks.features import four_sets, sparrow
from mjenv_agents.networks.features.common import Features, FeatureSet

_DESCRIBE = {"four_sets": four_sets.describe, "two_sets": sparrow.describe}
_FOR_CRITIC = {"four_sets": four_sets.for_critic, "two_sets": sparrow.for_critic}


def features(env: Env, observation: Array, feature_set: FeatureSet) -> Features:
    return _DESCRIBE[traits_of(env).encoding](env, observation, feature_set)[0]


def critic_features(env: Env, observation: Array, hidden: Array, feature_set: FeatureSet) -> Array:
    return _FOR_CRITIC[traits_of(env).encoding](env, observation, hidden, feature_set)[0]


def feature_names(env: Env, feature_set: FeatureSet) -> dict[str, tuple[str, ...]]:
    """The names of the features of the `moves`, of the `table` and for the `critic`."""
    encoding, names = traits_of(env).encoding, {}

    def note_names() -> None:
        observation = jnp.zeros(env.observation_shape, bool)
        hidden = jnp.zeros((len(env.kind_names), 5 * env.num_players), bool)
        names.update(_DESCRIBE[encoding](env, observation, feature_set)[1]._asdict())
        names["critic"] = _FOR_CRITIC[encoding](env, observation, hidden, feature_set)[1]

    jax.eval_shape(note_names)
    return names
