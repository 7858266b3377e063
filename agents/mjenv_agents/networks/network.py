"""A flax module for one table, as the trainer and a policy use it."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from flax import struct
from jax import Array
from jax.typing import ArrayLike

from mjenv._devices.trace_cache import cached_types
from mjenv._tracing import reaches_result, usual_promotion
from mjenv._util.validation import InputError, require
from mjenv.env.env import Env
from mjenv.wrappers import policies
from mjenv_agents.networks.features.common import FeatureSet
from mjenv_agents.networks.inputs import Reader, as_precision
from mjenv_agents.policy import best_legal, sample

Weights = dict[str, Any]  # flax's nested dict of arrays

_ILLEGAL = -1e9  # finite, so that its zero probability times its logarithm is still zero


class Output(NamedTuple):
    log_probabilities: Array  # float32[action]
    value: Array  # float32[]
    memory: Any  # None for a network without one


@dataclass(frozen=True, eq=False)
class Network:
    """All methods take one table."""

    name: str
    module: nn.Module
    reader: Reader
    precision: str  # the dtype that it computes in; its weights are kept as float32
    sees_match: bool  # it was trained with scores, rounds and counters that varied
    plays_matches: bool
    options: dict[str, Any]  # that its factory was given

    def __eq__(self, other: object) -> bool:
        """Equal networks share their compiled programs, whichever files their weights came from."""
        return isinstance(other, Network) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self.name)

    @cached_property
    def _identity(self) -> Any:
        try:
            hash(self.module)
        except TypeError:  # A module with a field such as an array cannot be compared.
            return id(self)
        return [getattr(self, each.name) for each in fields(self) if each.name != "options"]

    @property
    def env(self) -> Env:
        return self.reader.env

    @property
    def feature_set(self) -> FeatureSet:
        return self.reader.feature_set

    @property
    def is_recurrent(self) -> bool:
        return hasattr(self.module, "initial_memory")

    def initial_memory(self) -> Any:
        """One seat's first memory; None unless the module is recurrent."""
        return policies.initial_memory(self.module)

    @cached_property
    def _input_types(self) -> tuple[Any, Any]:
        return cached_types(_first_inputs, self.reader)

    def forward(
        self, weights: Weights, inputs: Any, mask: Array, critic_inputs: Any, memory: Any
    ) -> Output:
        """Runs the module on compact inputs. Without `critic_inputs` the value means nothing."""
        logits, value, *after = self._apply(weights, inputs, critic_inputs, memory)
        logits = jnp.where(mask, logits.astype(jnp.float32), _ILLEGAL)
        memory = jax.tree.map(lambda old, new: new.astype(old.dtype), memory, *after or [None])
        return Output(jax.nn.log_softmax(logits), value.astype(jnp.float32).reshape(()), memory)

    @usual_promotion()
    def init_params(self, key: Array) -> Weights:
        arguments, keywords = self._arguments(None, None, self.initial_memory(), jnp.float32)
        return dict(self.module.init(key, *arguments, **keywords))

    def _apply(self, weights: Weights, inputs: Any, critic_inputs: Any, memory: Any) -> Any:
        arguments, keywords = self._arguments(inputs, critic_inputs, memory, self.precision)
        return self.module.apply(as_precision(weights, self.precision), *arguments, **keywords)

    def _arguments(
        self, inputs: Any, critic_inputs: Any, memory: Any, dtype: Any
    ) -> tuple[list[Any], dict[str, Any]]:
        """Makes the module's arguments, with zeros for inputs that are None."""
        has_critic = self.reader.critic_inputs is not None
        if inputs is None:
            inputs = jax.tree.map(jnp.zeros_like, self._input_types[0])
        if critic_inputs is None and has_critic:
            critic_inputs = jax.tree.map(jnp.zeros_like, self._input_types[1])
        inputs, critic_inputs = self.reader.expand(inputs, critic_inputs, dtype)
        arguments = [inputs, as_precision(memory, dtype)] if self.is_recurrent else [inputs]
        return arguments, {"critic_inputs": critic_inputs} if has_critic else {}

    @usual_promotion()
    def check(self) -> Weights:
        """Refuses a module that breaks the contract, at once. Returns its weights' types."""
        owner = f"the network {self.name!r}"
        try:
            self.reader.check()
            weights = jax.eval_shape(self.init_params, jax.random.PRNGKey(0))
            memory = jax.eval_shape(self.initial_memory)
            found = jax.eval_shape(self._apply, weights, *self._input_types, memory)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"{owner} fails on one table's inputs ({cause:.400})") from error
        parts = ("logits", "value", "memory")[: 2 + self.is_recurrent]
        is_whole = isinstance(found, tuple | list) and len(found) == len(parts)
        require(is_whole, f"{owner} must return ({', '.join(parts)})")
        logits, value = (getattr(x, "shape", type(x).__name__) for x in found[:2])
        wanted = (self.env.num_actions,)
        require(logits == wanted, f"{owner} returned logits of shape {logits}, not {wanted}")
        require(value in ((), (1,)), f"{owner} returned a value of shape {value}, not ()")
        policies.require_same_memory(memory, found[2] if self.is_recurrent else None, owner)
        require("params" in weights, f"{owner} has no weights to train")
        if self.reader.critic_inputs is not None:
            leak = f"{owner} lets critic_inputs reach its logits or memory: only the value may"
            require(not self._leaks(weights), leak)
        return weights

    def _leaks(self, weight_types: Weights) -> bool:
        def policy_of(critic_inputs: Any) -> Any:
            weights = jax.tree.map(jnp.zeros_like, weight_types)
            return self._apply(weights, None, critic_inputs, self.initial_memory())[::2]

        return reaches_result(policy_of, self._input_types[1])


@usual_promotion()
def _first_inputs(reader: Reader) -> tuple[Any, Any]:
    return reader.from_state(reader.env.init(jax.random.PRNGKey(0)))


@struct.dataclass(eq=False)
class NetworkPolicy(policies.Weighted):
    """Plays the most probable legal action, or samples one. It is a pytree of its weights."""

    weights: Weights
    network: Network = struct.field(pytree_node=False)
    # float32[1 + width], the bias first: stands in for a critic that saw every hand
    value_head: ArrayLike | None = None
    temperature: ArrayLike | None = None  # float32[]; None plays the most probable action

    @property
    def inputs(self) -> Any:
        return self.network.reader.views

    @property
    def initial_memory(self) -> Any:
        return self.network.initial_memory if self.network.is_recurrent else None

    @property
    def forgets_each_hand(self) -> bool:
        return not self.network.plays_matches

    def probabilities(self, observation: Any, legal_action_mask: Array, memory: Any = None) -> Any:
        """Gives `float32[action]`; for a recurrent network, paired with its next memory."""
        found = self._forward(observation, legal_action_mask, memory)
        return self._paired(jnp.exp(found.log_probabilities), found.memory)

    def value(self, observation: Any, memory: Any = None) -> Array:
        """Gives `float32[]`: the reward that the player who is to act can expect from here on."""
        return self._logits_and_value(observation, memory)[1]

    def __call__(self, observation: Any, mask: Array, key: Array, memory: Any = None) -> Any:
        found = self._forward(observation, mask, memory)
        chances = jnp.exp(found.log_probabilities)
        action = best_legal(chances, mask) if self.temperature is None else sample(chances, key)
        return self._paired(action, found.memory)

    def _logits_and_value(self, observation: Any, memory: Any = None) -> tuple[Array, Array]:
        """Rates every action, legal or not."""
        everything = jnp.ones(self.network.env.num_actions, bool)
        found = self._without_critic()._forward(observation, everything, memory)
        return found.log_probabilities, found.value

    def _without_critic(self) -> "NetworkPolicy":
        network = self.network
        if network.reader.critic_inputs is None:
            return self
        if self.value_head is None:
            hint = "for a value from what a player sees, train without critic_sees_all"
            raise InputError(f"this agent's critic reads the other hands: {hint}")
        module = network.module.clone(critic_sees_all=False)
        reader = replace(network.reader, critic_inputs=None)
        bias, kernel = jnp.split(self.value_head, [1])
        params = {name: x for name, x in self.weights["params"].items() if name != "critic"}
        params["value"] = {"bias": bias, "kernel": kernel[:, None]}
        return NetworkPolicy({"params": params}, replace(network, module=module, reader=reader))

    @usual_promotion()
    def _forward(self, observation: Any, mask: Array, memory: Any) -> Output:
        is_fed = memory is not None or not self.network.is_recurrent
        require(is_fed, "a recurrent policy also takes its memory: start with initial_memory()")
        inputs = self.network.reader.from_view(observation)
        found = self.network.forward(self.weights, inputs, mask, None, memory)
        if self.temperature is None:
            return found
        logits = (found.log_probabilities - found.log_probabilities.max()) / self.temperature
        return found._replace(log_probabilities=jax.nn.log_softmax(logits, where=mask))

    def _paired(self, result: Array, memory: Any) -> Any:
        return (result, memory) if self.network.is_recurrent else result
