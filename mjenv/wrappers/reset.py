"""Starting a new episode as soon as one ends."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from mjenv._util.validation import require
from mjenv._xla.rarely import rarely
from mjenv.env import given, internals
from mjenv.env.env import Env
from mjenv.env.internals import rules_of
from mjenv.env.state import State


def auto_reset(
    step_fn: Callable[..., State], init_fn: Callable[[Array], State]
) -> Callable[..., State]:
    """Wraps a step so that an episode that ends is replaced at once.

    It gives the same results as pgx's `auto_reset`, but under `vmap` it deals only where needed.

    Args:
        step_fn: An env's `step`.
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

    env: Any = getattr(step_fn, "__self__", None)
    is_plain = type(env) is Env and (step_fn, init_fn) == (env.step, env.init)

    def restart(state: State, key: Array) -> State:
        ended = {name: getattr(state, name) for name in ("terminated", "truncated", "rewards")}
        return replace(init_fn(jax.random.split(key)[1]), **ended)

    @jax.jit
    def advance(state: State, action: Array, key: Array) -> State:
        cleared = jnp.zeros_like(state.terminated)
        state = replace(state, terminated=cleared, truncated=cleared)
        if is_plain:  # One pass settles and deals, and the observation is built only once.
            return internals.step_and_reset(env, state, action, key)
        state = step_fn(state, action, jax.random.split(key)[0])
        has_ended = state.terminated | state.truncated
        return rarely(restart, has_ended, state, key, one_in=rules_of(state).flow.hand_ends_one_in)

    def step(state: State, action: ArrayLike, key: Array | None = None) -> State:
        require(key is not None, "auto_reset needs a key: call it as step(state, action, key)")
        given.one_table(state, "step")
        return advance(state, given.action(action), key)

    return step
