"""Scores many typed hands at once."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import numpy as np

from mjenv._devices.trace_cache import cached_trace
from mjenv.core.rules import Rules
from mjenv.core.win import Win

_AT_ONCE = 256


@partial(jax.jit, static_argnums=0)
@cached_trace
def _score_batch(rules: Rules, wins: Win) -> Any:
    values, is_legal = jax.vmap(rules.score)(wins)
    return values, rules.patterns.unpack(values.patterns), is_legal


def score_all(hands: Sequence[tuple[Rules, Win]]) -> list[dict[str, Any]]:
    """Scores each hand, and returns what its rules report and whether it is `legal`."""
    by_rules = defaultdict(list)
    for index, (rules, _) in enumerate(hands):
        by_rules[rules].append(index)
    reports = {}
    for rules, indices in by_rules.items():
        for first in range(0, len(indices), _AT_ONCE):
            batch = indices[first : first + _AT_ONCE]
            wins = [hands[index][1] for index in np.resize(batch, _AT_ONCE)]
            scored = _score_batch(rules, jax.tree.map(lambda *leaves: np.stack(leaves), *wins))
            values, counts, is_legal = jax.device_get(scored)
            for lane, index in enumerate(batch):
                named = zip(rules.patterns.names, counts[lane].tolist(), strict=True)
                value = jax.tree.map(lambda x, lane=lane: x[lane], values)
                report = rules.report(value, {name: count for name, count in named if count})
                reports[index] = report | {"legal": bool(is_legal[lane])}
    return [reports[index] for index in range(len(hands))]
