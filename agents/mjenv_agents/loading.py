"""Agents by name."""

from collections.abc import Callable
from pathlib import Path

from mjenv._util.files import home_path
from mjenv._util.validation import choose, require
from mjenv.env.env import Env
from mjenv.env.internals import traits_of
from mjenv_agents.bots import four_sets, sparrow
from mjenv_agents.policy import Policy, random_policy
from mjenv_agents.training import checkpoint

_SHIPPED = Path(__file__).with_name("weights")
_GREEDY = {"four_sets": four_sets.greedy, "two_sets": sparrow.greedy}


def _from_file(file: Path, env: Env) -> Policy:
    require(file.exists(), f"there is no checkpoint at {file}")
    return checkpoint.load(file, env).policy(env)


_BY_NAME: dict[str, Callable[[Env], Policy]] = {
    "random": lambda env: random_policy,
    "greedy": lambda env: _GREEDY[traits_of(env).encoding](env),
    "careful": four_sets.careful,
    "ppo": lambda env: _from_file(_SHIPPED / f"{env.id}.npz", env),
}


def load(agent: str | Path, env: Env) -> Policy:
    """Loads an agent.

    Args:
        agent: `random`, `greedy`, `careful`, `ppo` for the shipped weights, or a run's folder or
            checkpoint file.
        env: The game that it will play.

    Returns:
        `policy(observation, legal_action_mask, key) -> action` for one table. A trained one also
        has `probabilities(observation, legal_action_mask) -> float32[action]`.

    Example:
        >>> env = mjenv.make("sparrow_mahjong")
        >>> state = env.init(jax.random.key(0))
        >>> greedy = jax.jit(mjenv_agents.load("greedy", env))
        >>> action = greedy(state.observation, state.legal_action_mask, jax.random.key(1))
        >>> bool(state.legal_action_mask[action])
        True
    """
    path = home_path(agent)
    if isinstance(agent, str) and (agent in _BY_NAME or (path.name == agent and not path.exists())):
        return _BY_NAME[choose(agent, _BY_NAME, "agent or run folder")](env)
    return _from_file(path / checkpoint.FILE_NAME if path.is_dir() else path, env)
