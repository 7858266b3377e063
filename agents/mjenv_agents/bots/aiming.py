"""The bot for four-set games in which most complete hands are worth too little to win."""

import jax.numpy as jnp
from jax import Array

from mjenv._arrays import row
from mjenv.core.traits import Minimum
from mjenv_agents.analysis.after_moves import AfterMoves
from mjenv_agents.analysis.aims import chance_of_enough, chances_by_name
from mjenv_agents.analysis.moves import CALLS, KEEP, KONG, Moves
from mjenv_agents.analysis.observed import Observed

_GAIN_FOR_A_CALL, _LOSS_FOR_A_KONG = 0.7, 0.5  # in the logarithm of the chance


def judge(seen: Observed, moves: Moves, minimum: Minimum) -> tuple[Array, Array, Array]:
    """Rates each kind as a discard and each of `CALLS`, and says whether a kong would do.

    A call is worth making if its rating is above zero.
    """
    after = AfterMoves(seen, moves)
    chance = chance_of_enough(after, minimum, chances_by_name(after, minimum.aims))
    # The chances know little of the tiles that are gone, so a dead wait is marked down here.
    is_dead = (moves.shanten == 0) & (moves.ukeire == 0)
    # Equal chances may differ in their last bits, and not in the same way on every device.
    ratings = jnp.round(256 * jnp.log(chance + 1e-20)) / 256 - 1.5 * is_dead
    discards = row(ratings, moves.slot_of_kind) - seen.unseen * (1 + 2 * seen.valued) / 128
    gains = ratings - ratings[KEEP]
    return discards, gains[: len(CALLS)] - _GAIN_FOR_A_CALL, gains[KONG] > -_LOSS_FOR_A_KONG
