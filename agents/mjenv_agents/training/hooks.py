"""The functions of a user's own that a script can give to a run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import jax
import jax.numpy as jnp
import optax
from jax import Array

from mjenv._tracing import plain_type
from mjenv._util.validation import require
from mjenv.env.env import Env
from mjenv.env.state import State
from mjenv_agents.loading import load
from mjenv_agents.policy import Policy
from mjenv_agents.training.config import A_FUNCTION, Config

ShapeRewards = Callable[[State, Array, State], Array]
StartState = Callable[[Array], State]


@dataclass(frozen=True)
class Hooks:
    """`train` documents each."""

    shape_rewards: ShapeRewards | None = None
    start_state: StartState | None = None
    optimiser: optax.GradientTransformation | None = None
    agents: Mapping[str, Policy] = field(default_factory=dict)  # by the config's key

    @property
    def names(self) -> list[str]:
        return [name for name, hook in vars(self).items() if name != "agents" and hook is not None]

    def agent(self, config: Config, key: str, env: Env) -> Policy:
        """Gives the policy that a key of the config stands for."""
        if (name := getattr(config, key)) != A_FUNCTION:
            return load(name, env)
        require(key in self.agents, f"this run's {key} was a function: give it again from a script")
        return self.agents[key]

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
