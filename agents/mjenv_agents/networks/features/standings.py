"""Features of how a match stands, and of what a win or a loss would change."""

import jax
import jax.numpy as jnp
import numpy as np

from mjenv._arrays import sum_of
from mjenv_agents.analysis.observed import Observed
from mjenv_agents.networks.features.common import Named

# Changes in the player's lead over everyone, in the env's `reward_scale`.
_SWINGS = {"large_loss": -0.9, "loss": -0.3, "small_win": 0.2, "win": 0.55, "large_win": 1.2}
_DOUBT = 0.4  # by which one more hand blurs a lead, likewise


def of_table(seen: Observed) -> Named:
    """The hands to come, the player's place, and their chances of the others, as scalars."""
    leads = (seen.scores[0] - seen.scores[1:]).astype(jnp.float32) / seen.env.reward_scale
    to_come = (seen.traits.match_length - 1 - seen.number("passes")).clip(0)
    swings = np.array([0, *_SWINGS.values()], np.float32)[:, None]
    doubt = _DOUBT * jnp.sqrt(to_come.astype(jnp.float32) + 0.05)
    is_ahead = jax.nn.sigmoid((leads + swings) / doubt)  # [swing, opponent]
    outlooks = {
        "ahead_of": is_ahead.sum(-1),
        "first": is_ahead.prod(-1),
        "last": (1 - is_ahead).prod(-1),
    }
    found = {
        "last_hand": to_come == 0,
        "few_hands": 1 / (1 + to_come) - 1 / seen.traits.match_length,
        "leads": sum_of(leads <= 0) == 0,
        "trails": sum_of(leads >= 0) == 0,
    }
    for name, (now, *afterwards) in outlooks.items():
        found[name] = now
        found |= {
            f"{name}/{x}": 2 * (then - now) for x, then in zip(_SWINGS, afterwards, strict=True)
        }
    return found | {
        f"player{n}/counters": seen.number(f"player{n}/counters") / 3 for n in seen.players
    }
