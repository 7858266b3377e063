"""How often an agent decides as the players of recorded games did."""

import functools
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from mjenv._devices.trace_cache import cached_trace
from mjenv._tracing import usual_promotion
from mjenv._util.progress import progress_bar
from mjenv._util.validation import require
from mjenv.core.actions import Move
from mjenv.env.env import Env
from mjenv.env.internals import rules_of, table_of
from mjenv.env.state import State
from mjenv.records.formats.sources import Paths, find_files, games_in
from mjenv.records.playback import HANDS_AT_ONCE, take
from mjenv.records.reading import departures, playbacks
from mjenv.tiles.kinds import is_red, kind_of
from mjenv.wrappers import policies
from mjenv.wrappers.policies import Entry, Memories
from mjenv_agents.policy import Policy, seed_key


class Agreement(NamedTuple):
    """How an agent compares with the records in one kind of decision.

    Attributes:
        decisions: How many there were.
        agreed: The share in which the agent decided as the player did.
        recorded_rate: The share in which the player took the chance; None for `all` and `discard`.
        agent_rate: The same for the agent.
    """

    decisions: int
    agreed: float
    recorded_rate: float | None = None
    agent_rate: float | None = None


def agree(
    paths: str | Path | Iterable[str | Path],
    env: Env,
    agent: Policy,
    seed: int = 0,
    *,
    progress: bool = False,
) -> dict[str, Agreement]:
    """Asks an agent about every recorded decision that left a choice.

    A file that cannot be used is skipped with a warning.

    Args:
        paths: Files or folders of records, in any format that `Record.load` reads.
        env: The game. A record is played under its own rules, but for the options in which `env`
            departs from the game's defaults.
        agent: A policy, as from `load`, or a `NumpyAgent`.
        seed: Decides the agent's random choices.
        progress: Whether to show a progress bar.

    Returns:
        An `Agreement` for `all`, for `discard`, and for each other kind of action that was ever
        legal, such as `riichi` or `pung`. docs/evaluate/evaluation.md says what each counts.

    Example:
        >>> env = mjenv.make("riichi")
        >>> found = mjenv_agents.agree("game.mjlog", env, mjenv_agents.load("random", env))
        >>> found["discard"].agreed <= 1
        True
    """
    return agree_under(departures(env), paths, env, agent, seed, progress)


def agree_under(
    options: dict[str, Any], paths: Paths, env: Env, agent: Policy, seed: int, progress: bool
) -> dict[str, Agreement]:
    """Does what `agree` does, with `options` in place of the records' own."""
    files, key, rows = find_files(paths), seed_key(seed), []
    entry = jax.tree.map(jnp.asarray, policies.as_entry(agent))
    ask = _asker() if policies.may_change(entry) else _kept_asker(jax.tree.structure(entry))
    with progress_bar(progress) as bar:
        games = games_in(bar.track(files, description=f"{len(files):,} files"))
        for theirs, steps in playbacks(env, games, options):
            memories = policies.new_memories(agent, HANDS_AT_ONCE, env.num_players)
            for step in steps:
                key, keys = _more_keys(key)
                found, memories = ask(theirs, entry, step.before, step.actions, keys, memories)
                rows.append(take(found, step.known_lanes))
    require(rows, f"the records hold no usable game of {env.id}")
    return _count(env, _Decision(*map(np.concatenate, zip(*rows, strict=True))))


class _Decision(NamedTuple):
    """Actions are int32[], and a discard of the drawn tile is named as one of its like."""

    mask: Any  # bool[action]
    recorded: Any
    chosen: Any
    chosen_discard: Any  # if the agent may do nothing else


@jax.jit
def _more_keys(key: Array) -> tuple[Array, Array]:
    keys = jax.random.split(key, 1 + HANDS_AT_ONCE)
    return keys[0], keys[1:]


def _asker(*_: Any) -> Any:
    return jax.jit(partial(_ask_all), static_argnums=0)  # Its programs go when it does.


_kept_asker = functools.lru_cache(maxsize=2)(_asker)


@cached_trace
def _ask_all(env: Env, entry: Entry, *batch: Any) -> tuple[_Decision, Memories]:
    return jax.vmap(partial(_ask, env, policies.unwrapped(entry)))(*batch)


@usual_promotion()
def _ask(
    env: Env, agent: Policy, state: State, recorded: Array, key: Array, memories: Memories
) -> tuple[_Decision, Memories]:
    actions, drawn, mask = (
        rules_of(env).flow.actions,
        table_of(state).drawn,
        state.legal_action_mask,
    )
    every, drawn_tile = jnp.arange(env.num_actions, dtype=jnp.int32), kind_of(drawn)
    for action, kind in enumerate(actions.red_kinds, actions.tiles.num_kinds):
        drawn_tile = jnp.where(is_red(drawn) & (kind_of(drawn) == kind), action, drawn_tile)
    by_tile = jnp.where(Move(actions, every).named("discard drawn"), drawn_tile, every)
    discards = mask & Move(actions, every).is_discard

    def act(mask: Array) -> tuple[Array, Memories]:
        return policies.act(env, agent, replace(state, legal_action_mask=mask), key, memories)

    chosen, after = jax.vmap(act)(jnp.stack([mask, jnp.where(discards.any(), discards, mask)]))
    allowed = (mask & (by_tile == every[:, None])).any(-1)
    found = _Decision(allowed, by_tile[recorded], *by_tile[chosen])
    return found, jax.tree.map(lambda x: x[0], after)


def _count(env: Env, found: _Decision) -> dict[str, Agreement]:
    kinds = np.array([_kind_of_action(name) for name in env.action_names])
    has_choice, is_discard = found.mask.sum(-1) > 1, kinds == "discard"
    threw_one_of_several = is_discard[found.recorded] & (found.mask[:, is_discard].sum(-1) > 1)
    same = {
        "all": (found.chosen == found.recorded)[has_choice],
        "discard": (found.chosen_discard == found.recorded)[threw_one_of_several],
    }
    counted = {kind: Agreement(len(x), float(x.mean())) for kind, x in same.items() if len(x)}
    for kind in dict.fromkeys(kinds[~is_discard & (kinds != "pass")].tolist()):
        could = found.mask[:, kinds == kind].any(-1) & has_choice
        if could.any():
            theirs, ours = (kinds[each[could]] == kind for each in (found.recorded, found.chosen))
            shares = (float(each.mean()) for each in (theirs == ours, theirs, ours))
            counted[kind] = Agreement(len(ours), *shares)
    return counted


def _kind_of_action(name: str) -> str:
    """Drops the tile that an action names, and how a claim is made."""
    first, *_ = name.removeprefix("claim ").split()
    return first if first in ("discard", "chow", "pung", "kong") else name
