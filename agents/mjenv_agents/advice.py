"""An agent's probabilities beside the shanten and ukeire of each move, for a person to read."""

from functools import partial
from typing import NamedTuple

import jax
import numpy as np

from mjenv._devices.trace_cache import cached_trace
from mjenv.core import melding
from mjenv.core.actions import CHOWS
from mjenv.core.table import Table
from mjenv.env.env import Env
from mjenv.env.internals import for_one_hand, rules_of, table_of
from mjenv.env.state import State
from mjenv.hand import packed
from mjenv.records import events
from mjenv.records.events import Fields
from mjenv.records.live import narration
from mjenv.tiles.kinds import RED
from mjenv_agents.analysis.prospects import Prospects, prospects

Figures = tuple[int | None, int | None, list[str]]  # the last three fields of `Advice`


class Advice(NamedTuple):
    """One legal move. A call's or a declaration's figures are those after its best discard.

    They are None for a move that leaves no hand to play, such as a win.
    """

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
    rules, table = rules_of(env), jax.device_get(table_of(state))
    seat, planes = (
        list(rules.players(table)).index(int(state.current_player)),
        np.asarray(state.observation),
    )
    now, found = jax.device_get(_prospects(for_one_hand(env), planes)), []
    held = packed.to_kinds(table.hands[seat])
    is_waiting = len(held) % 3 == rules.flow.shapes.hand_size % 3
    for action in np.flatnonzero(state.legal_action_mask).tolist():
        name, move = env.action_names[action], narration.move(rules, table, seat, action)
        used = [tile % RED for tile in Fields(rules.flow, move).own_tiles()]
        if name == "discard drawn":
            name += f" {env.kind_names[used[0]]}"
        figures: Figures = None, None, []
        if move["type"] == "dahai":
            figures = _best(env, now, used)
        elif name == rules.traits.tenpai_declaration or (name == "pass" and is_waiting):
            figures = _best(env, now, held)
        elif move["type"] in (*events.CLAIMS, "ankan", "kakan"):
            banned = _swap_discards(table, name) if rules.flow.bans_swap_discards else []
            figures = _after_meld(env, planes, held, used, banned)
        found.append(Advice(action, name, float(probabilities[action]), *figures))
    return sorted(found, key=lambda x: (-round(x.probability, 4), x.shanten or 0, -(x.ukeire or 0)))


def _best(env: Env, found: Prospects, discards: list[int]) -> Figures:
    """Gives the figures after the best of these discards, or with none to make, as they are."""
    kind = min(discards, key=lambda x: (found.shanten[x], -found.ukeire[x]))
    draws = [env.kind_names[each] for each in np.flatnonzero(found.useful[kind])]
    return int(found.shanten[kind]), int(found.ukeire[kind]), draws


def _swap_discards(table: Table, name: str) -> list[int]:
    """Lists the kinds that would have made the same chow or pung as the action of that name."""
    if "kong" in name:
        return []
    name, tile = name.removesuffix(" red"), packed.one(table.offer % RED, len(table.banned))
    place = CHOWS.index(name) if name in CHOWS else 1
    return packed.to_kinds(np.asarray(melding.swap_discards(tile, place)))


def _after_meld(
    env: Env, planes: np.ndarray, held: list[int], used: list[int], banned: list[int]
) -> Figures:
    """Shows `prospects` a hand without the meld's tiles, and counts those as seen again."""
    counts, gone = (np.bincount(x, minlength=len(planes)) for x in (held, used))
    planes, first = planes.copy(), env.plane_names.index("hand/1")
    planes[:, first : first + 4] = (counts - gone)[:, None] > np.arange(4)
    planes[:, env.plane_names.index("offer")] = False
    found = jax.device_get(_prospects(for_one_hand(env), planes))
    found = found._replace(ukeire=found.ukeire - found.useful @ gone)
    return _best(env, found, np.setdiff1d(np.flatnonzero(counts - gone), banned).tolist())
