"""Agents in plain Python, which JAX cannot trace."""

import threading
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from mjenv._util.validation import require
from mjenv.wrappers.policies import require_same_memory
from mjenv_agents.networks.features.reading import features


class NumpyAgent:
    """Makes a policy of a plain Python function, such as a PyTorch model, that takes batches.

    `evaluate` calls it once a step, with all the tables at which it is to act. Inside a compiled
    program, such as `train`, it is called back for every table, which is slower.

    Args:
        choose: `choose(observations, masks) -> int[table]`, on NumPy arrays `bool[table, kind,
            plane]` and `bool[table, action]`.
        inputs: What `observations` holds: `planes`, `tokens`, `features` of the set `v2`, a
            function `(env, observation)` of one table, or a tuple of those.
        initial_memory: Makes one seat's first memory. With it, the call is `choose(observations,
            masks, memory) -> (actions, memory)`, with a first axis of tables on each array.

    Example:
        >>> env = mjenv.make("sparrow_mahjong")
        >>> lowest = mjenv_agents.NumpyAgent(lambda observations, masks: masks.argmax(-1))
        >>> mjenv_agents.evaluate(env, lowest, mjenv_agents.load("random", env), deals=20).deals
        20
    """

    def __init__(
        self,
        choose: Callable[..., Any],
        *,
        inputs: Any = "planes",
        initial_memory: Callable[[], Any] | None = None,
    ) -> None:
        require(callable(choose), "NumpyAgent takes a function of observations and masks")
        require("world" not in jax.tree.leaves(inputs), "only a JAX function can read a world")
        self.inputs = jax.tree.map(lambda name: features if name == "features" else name, inputs)
        self._choose, self.initial_memory = choose, initial_memory
        self._one_at_a_time = threading.Lock()  # Each device calls back from a thread of its own.

    def __call__(self, observation: Any, mask: Array, key: Array, memory: Any = None) -> Any:
        question = observation, mask, memory
        if any(isinstance(x, jax.core.Tracer) for x in jax.tree.leaves(question)):
            types = jax.eval_shape(lambda: (jnp.int32(0), memory))
            found = jax.pure_callback(self._answer, types, *question, vmap_method="broadcast_all")
        else:
            found = self._answer(*question)
        return found if self.initial_memory else found[0]

    def _answer(self, observation: Any, mask: Any, memory: Any) -> tuple[np.ndarray, Any]:
        """Decides at the tables, under any leading axes, whose mask allows something."""
        is_asked = np.asarray(mask).any(-1)
        actions, memory = np.zeros(is_asked.shape, np.int32), jax.tree.map(np.array, memory)
        if not is_asked.any():
            return actions, memory
        *seen, before = jax.tree.map(lambda x: np.asarray(x)[is_asked], (observation, mask, memory))
        with self._one_at_a_time:
            answer = (
                self._choose(*seen, before) if self.initial_memory else (self._choose(*seen), None)
            )
        is_pair = isinstance(answer, tuple) and len(answer) == 2
        require(is_pair, "a NumpyAgent with memory must return (actions, memory)")
        chosen, after = np.asarray(answer[0]), jax.tree.map(np.asarray, answer[1])
        wanted = (len(seen[1]),)
        complaint = f"a NumpyAgent returned {chosen.dtype} of shape {chosen.shape}"
        require(
            chosen.shape == wanted and chosen.dtype.kind in "iu", f"{complaint}, not int {wanted}"
        )
        require_same_memory(before, after, "a NumpyAgent")
        actions[is_asked] = chosen.astype(np.int64).clip(-1, np.iinfo(np.int32).max)
        for whole, part in zip(jax.tree.leaves(memory), jax.tree.leaves(after), strict=True):
            whole[is_asked] = part
        return actions, memory
