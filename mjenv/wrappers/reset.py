"""Starting a new episode as soon as one ends."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from mjenv._ops import rarely
from mjenv._tracing import jit_method, usual_promotion
from mjenv._util.validation import require
from mjenv.env import checks, internals
from mjenv.env.env import Env
from mjenv.env.internals import rules_of
from mjenv.env.state import State

KEPT_BY_A_RESET = "terminated", "truncated", "rewards"


def auto_reset(
    step_fn: Callable[..., State], init_fn: Callable[[Array], State]
) -> Callable[..., State]:
    """Wraps a step so that an episode that ends is replaced at once.

    It gives the same results as pgx's `auto_reset`, but under `vmap` it deals only where needed.

    Args:
        step_fn: An env's `step`, jitted or not.
        init_fn: That env's `init`.

    Returns:
        `step(state, action, key)` for one table. When an episode ends, the state keeps its
        `terminated`, `truncated` and `rewards`, and all else belongs to the new episode.

    Example:
        >>> env = mjenv.make("sparrow_mahjong")
        >>> state = env.init(jax.random.key(0))
        >>> step = mjenv.auto_reset(env.step, env.init)
        >>> state = step(state, state.legal_action_mask.argmax(), jax.random.key(1))
    """
    return _AutoReset(without_jit(step_fn), without_jit(init_fn))


def without_jit(function: Callable[..., Any]) -> Callable[..., Any]:
    """Gives the function that `jax.jit` wrapped. Any other wrapper may change it, and so stays."""
    is_jitted = isinstance(function, jax.stages.Wrapped)
    return getattr(function, "__wrapped__", function) if is_jitted else function


@dataclass(frozen=True)
class _AutoReset:
    """Is a class and not a closure, so that it can be sent to another process."""

    step_fn: Callable[..., State]
    init_fn: Callable[[Array], State]

    def __call__(self, state: State, action: ArrayLike, key: Array | None = None) -> State:
        require(key is not None, "auto_reset needs a key: call it as step(state, action, key)")
        checks.one_table(state, "step")
        return self._advance(state, checks.action(action), key)

    @jit_method
    def _advance(self, state: State, action: Array, key: Array) -> State:
        env: Any = getattr(self.step_fn, "__self__", None)
        if type(env) is Env and (self.step_fn, self.init_fn) == (env.step, env.init):
            # One pass settles and deals, and the observation is built only once.
            return internals.step_and_reset(env, cleared(state), action, key)
        return step_then_reset(self.step_fn, self.init_fn, state, action, key)[1]


def cleared(state: State) -> State:
    """Takes the last episode's end flags off a state that has been reset."""
    no = jnp.zeros_like(state.terminated)
    return replace(state, terminated=no, truncated=no)


@usual_promotion()
def step_then_reset(
    step_fn: Callable[..., State],
    init_fn: Callable[[Array], State],
    state: State,
    action: Array,
    key: Array,
) -> tuple[State, State]:
    """Steps as `auto_reset` does. Returns the state before any reset, and the one after it."""

    def restart(state: State, key: Array) -> State:
        ended = {name: getattr(state, name) for name in KEPT_BY_A_RESET}
        return replace(init_fn(jax.random.split(key)[1]), **ended)

    state = step_fn(cleared(state), action, jax.random.split(key)[0])
    one_in = rules_of(state).flow.hand_ends_one_in
    return state, rarely(restart, state.terminated | state.truncated, state, key, one_in=one_in)
