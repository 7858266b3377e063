"""An agent's decisions between those of outside bots, in one call from Python."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from mjenv._tracing import usual_promotion
from mjenv.env.env import Env
from mjenv.env.state import State
from mjenv.records.live.game import flat_of, flat_step
from mjenv.wrappers.policies import Memories

_LONGEST = 8  # A longer run of an agent's moves takes a further call.


class Turns(NamedTuple):
    """A move of anyone's, and those of the agent that follow it."""

    length: Array  # int32[]: how many moves were made
    rows: Array  # uint32[_LONGEST, 1 + word]: each action, and the packed state after it
    key: Array  # for the agent's next choice
    memories: Memories  # the agent's, after its last choice

    def moves(self) -> list[tuple[int, np.ndarray]]:
        return [(int(row[0]), row[1:]) for row in np.asarray(self.rows)[: int(self.length)]]


@usual_promotion()
def play(
    env: Env,
    choose: Callable[[State, Array, Memories], tuple[Array, Memories, Array]],
    words: Array,
    action: Array,
    is_own: Array,
    key: Array,
    memories: Memories,
) -> Turns:
    """Plays an action in a packed state, and goes on while a seat that `is_own` is to act."""
    flat = flat_of(env)

    def move(carried: Any) -> Any:
        _, words, action, so_far = carried
        words = flat_step(env, words, action)
        rows = so_far.rows.at[so_far.length].set(jnp.append(action.astype(words.dtype), words))
        so_far, state = so_far._replace(length=so_far.length + 1, rows=rows), flat.unpack(words)[0]

        def decide() -> tuple[Array, Turns]:
            action, memories, key = choose(state, so_far.key, so_far.memories)
            return action, so_far._replace(key=key, memories=memories)

        goes_on = is_own[state.current_player] & ~state.terminated & (so_far.length < _LONGEST)
        return goes_on, words, *lax.cond(goes_on, decide, lambda: (action, so_far))

    empty = Turns(jnp.int32(0), jnp.zeros((_LONGEST, 1 + len(words)), words.dtype), key, memories)
    return lax.while_loop(lambda carried: carried[0], move, (True, words, action, empty))[-1]
