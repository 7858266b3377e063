"""The results of a riichi match, from final scores that a user gives."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp

from mjenv._tracing import usual_promotion
from mjenv._util.overrides import override
from mjenv._util.validation import choose, require
from mjenv.variants.riichi import standings
from mjenv.variants.riichi.options import MAX_POINTS
from mjenv.variants.riichi.presets import RIICHI, SANMA


def placement(scores: Sequence[int], *, preset: str | None = None, **options: Any) -> list[float]:
    """Works out the results of a riichi match: (score - return) / 1000, plus uma and oka.

    Args:
        scores: Three or four final scores, in seat order from the first dealer.
        preset: Whose rules to use. Without one there is no oka, ties share, the uma is 5-15, and
            start and return are 30,000.
        **options: Options of `make`, such as `uma` and `oka`.

    Returns:
        Each player's result.

    Example:
        >>> mjenv.placement([41400, 32600, 27700, 18300], uma=(15, 5, -5, -15))
        [26.4, 7.6, -7.3, -26.7]
    """
    require(len(scores) in (3, 4), f"placement needs 3 or 4 scores, not {len(scores)}")
    is_sound = all(abs(score) <= MAX_POINTS and score == int(score) for score in scores)
    require(is_sound, f"scores must be whole points, up to {MAX_POINTS:,}")
    presets = RIICHI if len(scores) == 4 else SANMA
    plain = replace(
        presets["mahjong_soul"], starting_points=30000, return_points=30000, ties="share"
    )
    base = plain if preset is None else presets[choose(preset, presets, "preset")]
    rules, order = override(base, options, "option"), jnp.arange(len(scores), dtype=jnp.int32)
    with (
        jax.enable_x64(),
        usual_promotion(),
    ):  # Under a large uma, 32 bits would round the scores away.
        points = standings.results(
            rules, jnp.array(scores, jnp.int32), order, 0 * order, jnp.float64
        )
        return [result / 1000 for result in points.tolist()]
