"""An agent's probabilities beside the shanten and ukeire of each move, for a person to read."""

from functools import partial
from typing import NamedTuple

import jax
import numpy as np

from mjenv._devices.trace_cache import cached_trace
from mjenv.env.env import Env
from mjenv.env.internals import for_one_hand, table_of
from mjenv.env.state import State
from mjenv.tiles.kinds import RED
from mjenv_agents.analysis.prospects import Prospects, prospects


class Advice(NamedTuple):
    """One legal move. The figures are those after a discard or a pass, and None for the rest."""

    action: int
    name: str
    probability: float
    shanten: int | None
    ukeire: int | None
    useful: list[str]  # the kinds that would lower the shanten


@partial(jax.jit, static_argnums=0)
@cached_trace
def _prospects(env: Env, observation: jax.Array) -> Prospects:
    return prospects(env, observation)


def advise(env: Env, state: State, probabilities: np.ndarray) -> list[Advice]:
    """Lists the current player's legal moves, the likeliest first."""
    shanten, useful, ukeire = jax.device_get(_prospects(for_one_hand(env), state.observation))
    found, drawn = [], int(table_of(state).drawn) % RED
    for action in np.flatnonzero(state.legal_action_mask).tolist():
        name = env.action_names[action]
        advice = Advice(action, name, float(probabilities[action]), None, None, [])
        if name == "discard drawn":
            kind, advice = drawn, advice._replace(name=f"discard drawn {env.kind_names[drawn]}")
        elif name.startswith("discard"):
            kind = env.kind_names.index(name.split()[1][:2])
        elif name == "pass" and drawn >= len(env.kind_names):
            kind = 0  # With nothing to discard, every kind stands for the hand as it is.
        else:
            found.append(advice)
            continue
        draws = [env.kind_names[each] for each in np.flatnonzero(useful[kind])]
        found.append(
            advice._replace(shanten=int(shanten[kind]), ukeire=int(ukeire[kind]), useful=draws)
        )
    return sorted(found, key=lambda x: (-round(x.probability, 4), x.shanten or 0, -(x.ukeire or 0)))
