"""Adds what the agents can work out to a dataset's rows: features, and how ready the others are."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import jax
import numpy as np
from jax import Array

from mjenv._devices.trace_cache import cached_trace, cached_types
from mjenv._tracing import usual_promotion
from mjenv.datasets import folder
from mjenv.datasets.building import Plan
from mjenv.datasets.layout import Entry, Layout
from mjenv.env.env import Env
from mjenv_agents.analysis.prospects import readiness
from mjenv_agents.networks.features import reading
from mjenv_agents.networks.features.common import Features, named_set

_BATCH = 1024


def added(plan: Plan, env: Env, features: str | None, resumed: Path | None) -> Plan:
    """Adds a set of `features`, and with hidden hands each opponent's shanten and waits."""
    layout = plain = Layout(**plan.header["layout"])
    if plain.hidden_planes and not _began_without_opponents(resumed):
        layout = replace(layout, opponents=env.num_players - 1)
    if features is not None:
        words = np.zeros((plain.kinds, -(-plain.planes // 32)), np.uint32)
        moves, table, _ = cached_types(_features, env, features, words)
        slots, width = moves.shape
        layout = replace(layout, slots=slots, move_features=width, table_features=table.size)
        layout = replace(layout, move_bytes=moves.dtype.itemsize)
    if layout == plain:
        return plan
    origin = plan.header["origin"] | ({} if features is None else {"features": features})
    header = plan.header | {"layout": asdict(layout), "origin": origin}
    widen = partial(_widened, env, features, layout)
    return replace(plan, header=header, entries=lambda done: _in_groups(widen, plan.entries(done)))


def _began_without_opponents(resumed: Path | None) -> bool:
    """A dataset of format 1 has hidden hands without them, and goes on as it began."""
    if resumed is None or not folder.holds_dataset(resumed):
        return False
    return not folder.read_header(resumed)["layout"]["opponents"]


def _in_groups(
    widen: Callable[[list[Entry]], Iterator[Entry]], entries: Iterator[Entry]
) -> Iterator[Entry]:
    group, rows = list[Entry](), 0
    for entry in entries:
        group.append(entry)
        if (rows := rows + (0 if entry.rows is None else len(entry.rows))) >= 8 * _BATCH:
            yield from widen(group)
            group, rows = [], 0
    yield from widen(group)


def _widened(env: Env, features: str | None, layout: Layout, group: list[Entry]) -> Iterator[Entry]:
    parts = [rows for _, rows in group if rows is not None]
    wide = np.zeros(sum(map(len, parts)), layout.dtype)
    for name in parts[0].dtype.names or () if parts else ():
        wide[name] = np.concatenate([rows[name] for rows in parts])
    for first in range(0, len(wide), _BATCH):
        rows = wide[first : first + _BATCH]
        full = rows[np.arange(_BATCH) % len(rows)]
        words = full["observation"].copy().view("<u4").reshape(_BATCH, layout.kinds, -1)
        hidden = layout.unpack(full, ["hidden"])["hidden"] if layout.opponents else None
        found = jax.device_get(_extras(env, features, words, hidden))
        layout.fill(rows, **{name: x[: len(rows)] for name, x in found.items()})
    games = iter(np.split(wide, np.cumsum([len(rows) for rows in parts])))
    return (Entry(about, rows if rows is None else next(games)) for about, rows in group)


@usual_promotion()
def _features(env: Env, features: str, words: Array) -> Features:
    return reading.in_64ths(env, list(words.T), named_set(features))


@partial(jax.jit, static_argnums=(0, 1))
@cached_trace
@usual_promotion()
def _extras(env: Env, features: str | None, words: Array, hidden: Array | None) -> dict[str, Array]:
    found: dict[str, Array] = {}
    if features is not None:
        each = jax.vmap(partial(_features, env, features))(words)
        found.update(zip(("move_features", "table_features", "heads"), each, strict=True))
    if hidden is not None:
        shanten, waits = jax.vmap(partial(readiness, env))(hidden)
        found.update(opponent_shanten=shanten, opponent_waits=waits)
    return found
