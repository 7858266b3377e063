"""The functions of a user's own that a script can give to a run."""

from collections.abc import Callable
from dataclasses import dataclass, fields

import jax
import jax.numpy as jnp
import optax
from jax import Array

from mjenv._tracing import plain_type
from mjenv._util.validation import require
from mjenv.env.env import Env
from mjenv.env.state import State

ShapeRewards = Callable[[State, Array, State], Array]
StartState = Callable[[Array], State]


@dataclass(frozen=True)
class Hooks:
    """`train` documents each."""

    shape_rewards: ShapeRewards | None = None
    start_state: StartState | None = None
    optimiser: optax.GradientTransformation | None = None

    @property
    def names(self) -> list[str]:
        return [field.name for field in fields(self) if getattr(self, field.name) is not None]

    def check(self, env: Env) -> None:
        key, action = jax.random.PRNGKey(0), jax.ShapeDtypeStruct((), jnp.int32)
        state = jax.eval_shape(env.init, key)
        if self.start_state:
            ours, theirs = (
                jax.tree.map(plain_type, x) for x in (state, jax.eval_shape(self.start_state, key))
            )
            is_same = jax.tree.flatten(ours) == jax.tree.flatten(theirs)
            require(
                is_same, "start_state must return one State of an env with the config's options"
            )
        if self.shape_rewards:
            shape = getattr(jax.eval_shape(self.shape_rewards, state, action, state), "shape", None)
            wanted = state.rewards.shape
            require(shape == wanted, f"shape_rewards returned shape {shape}, not {wanted}")
        is_optax = self.optimiser is None or isinstance(
            self.optimiser, optax.GradientTransformation
        )
        require(is_optax, "optimiser must be an optax transformation, such as optax.adam(1e-3)")
