"""The environments by id."""

import functools
from collections.abc import Mapping
from importlib.metadata import entry_points
from typing import Any

from mjenv.core.rules import Rules
from mjenv.env import Env
from mjenv.options import choose, override, require
from mjenv.pgx_v1 import PgxEnv, PgxRules
from mjenv.variants.riichi import presets as riichi
from mjenv.variants.singapore.rules import SingaporeRules
from mjenv.variants.sparrow.rules import SparrowRules, SuzumeRules
from mjenv.variants.zung_jung.rules import ZungJungRules

# The first preset of each is its default.
_PRESETS: dict[str, Mapping[str, Rules]] = {
    "sparrow_mahjong": {"standard": SparrowRules(), "pgx_v1": PgxRules()},
    "suzume_jong": {"standard": SuzumeRules()},
    "riichi": riichi.RIICHI,
    "sanma": riichi.SANMA,
    "singapore": {"standard": SingaporeRules()},
    "zung_jung": {"standard": ZungJungRules()},
}
_BUILT_IN = tuple(_PRESETS)


def register(rules: Rules, **presets: Rules) -> None:
    """Offer a variant under `rules.id`, with `rules` as its default preset, named `standard`."""
    is_sound = all(isinstance(x, Rules) and x.id == rules.id for x in (rules, *presets.values()))
    require(is_sound, "register takes values of one Rules class, such as MyRules()")
    require(rules.id not in _BUILT_IN, f"{rules.id} is one of mjenv's own games")
    _PRESETS[rules.id] = {"standard": rules} | presets


@functools.cache
def _load_installed_variants() -> None:
    for point in entry_points(group="mjenv.variants"):
        point.load()


def available_envs() -> tuple[str, ...]:
    """The ids that `make` accepts."""
    _load_installed_variants()
    return tuple(_PRESETS)


def presets_of(env_id: str) -> Mapping[str, Rules]:
    return _PRESETS[choose(env_id, available_envs(), "environment")]


def make(env_id: str, *, preset: str | None = None, **options: Any) -> Env:
    """The environment `env_id` under a preset's rules, with any of them changed by keyword."""
    presets = presets_of(env_id)
    name = next(iter(presets)) if preset is None else choose(preset, presets, f"{env_id} preset")
    rules = override(presets[name], options, f"{env_id} option")
    return (PgxEnv if isinstance(rules, PgxRules) else Env)(rules, name)
