"""`pgx.experimental`, for pgx's games and mjenv's."""

from collections.abc import Callable
from typing import Any

import pgx.experimental
from jax import Array

import mjenv
from mjenv.wrappers.reset import without_jit

__all__ = ["act_randomly", "auto_reset"]


def __getattr__(name: str) -> Any:
    return getattr(pgx.experimental, name)


def act_randomly(rng: Array, legal_action_mask: Array) -> Array:
    """Picks a legal action at each table of a batch, or at one table."""
    if getattr(legal_action_mask, "ndim", None) == 1:
        return pgx.experimental.act_randomly(rng, legal_action_mask[None])[0]
    return pgx.experimental.act_randomly(rng, legal_action_mask)


def auto_reset(step_fn: Callable[..., Any], init_fn: Callable[..., Any]) -> Callable[..., Any]:
    """Gives the results of pgx's wrapper, and for mjenv's games gives them faster."""
    is_ours = isinstance(
        getattr(without_jit(step_fn), "__self__", None), mjenv.Env | mjenv.SingleAgentEnv
    )
    return (mjenv.auto_reset if is_ours else pgx.experimental.auto_reset)(step_fn, init_fn)
