"""The environments by id."""

import functools
import warnings
from collections.abc import Mapping
from importlib.metadata import entry_points
from typing import Any

from mjenv._util import user_modules
from mjenv._util.overrides import override
from mjenv._util.validation import choose, require
from mjenv.core.rules import Rules
from mjenv.env.env import Env
from mjenv.env.internals import rules_of
from mjenv.env.pgx_v1 import PgxEnv, PgxRules
from mjenv.variants.chinese_classical.rules import ClassicalRules
from mjenv.variants.hong_kong.rules import HongKongRules
from mjenv.variants.mcr import rules as mcr
from mjenv.variants.riichi import presets as riichi
from mjenv.variants.singapore.rules import SingaporeRules
from mjenv.variants.sparrow.rules import SparrowRules, SuzumeRules
from mjenv.variants.two_player import rules as two_player
from mjenv.variants.zung_jung.rules import ZungJungRules

# The first preset of each is its default.
_PRESETS: dict[str, Mapping[str, Rules]] = {
    "sparrow_mahjong": {"standard": SparrowRules(), "pgx_v1": PgxRules()},
    "suzume_jong": {"standard": SuzumeRules()},
    "riichi": riichi.RIICHI,
    "sanma": riichi.SANMA,
    "singapore": {"standard": SingaporeRules()},
    "zung_jung": {"standard": ZungJungRules()},
    "hong_kong": {"standard": HongKongRules()},
    "chinese_classical": {"standard": ClassicalRules()},
    "mcr": mcr.PRESETS,
    "two_player": two_player.PRESETS,
}
BUILT_IN = tuple(_PRESETS)
_PLACED = "episode='match' and reward='placement' or 'both'"


def register(rules: Rules, **presets: Rules) -> None:
    """Offers a variant of your own to `make` and to the commands, under `rules.id`.

    Args:
        rules: A value of a class written with `mjenv.kit`. It becomes the preset `standard`.
        **presets: Further values of that class, by name.

    Example:
        >>> mjenv.register(Teahouse(), strict=Teahouse(min_fan=3))  # doctest: +SKIP
    """
    is_sound = all(isinstance(x, Rules) and x.id == rules.id for x in (rules, *presets.values()))
    require(is_sound, "register takes values of one Rules class, such as MyRules()")
    require(rules.id not in BUILT_IN, f"{rules.id} is one of mjenv's own games: use another id")
    user_modules.REGISTERED.add(rules.id)
    _PRESETS[rules.id] = {"standard": rules} | presets


@functools.cache
def _load_installed_variants() -> None:
    for point in entry_points(group="mjenv.variants"):
        point.load()


def available_envs() -> tuple[str, ...]:
    """Lists the ids that `make` accepts, those of registered variants included.

    Example:
        >>> mjenv.available_envs()[:3]
        ('sparrow_mahjong', 'suzume_jong', 'riichi')
    """
    _load_installed_variants()
    return tuple(_PRESETS)


def presets_of(env_id: str) -> Mapping[str, Rules]:
    return _PRESETS[choose(env_id, available_envs(), "environment")]


def make(env_id: str, *, preset: str | None = None, **options: Any) -> Env:
    """Makes an environment.

    Args:
        env_id: One of `available_envs()`.
        preset: A named set of rules; by default the game's first.
        **options: Rules to change from the preset. Each game's page lists them.

    Returns:
        An `Env`, which is a `pgx.Env`.

    Raises:
        ValueError: For an unknown id, preset or option, naming the nearest one.

    Example:
        >>> env = mjenv.make("riichi", preset="wrc", episode="match")
        >>> env.num_players, env.observation_shape, env.num_actions
        (4, (34, 128), 85)
    """
    env = make_quietly(env_id, preset=preset, **options)
    _warn_of_idle_options(rules_of(env), presets_of(env_id)[env.options["preset"]])
    return env


def make_quietly(env_id: str, *, preset: str | None = None, **options: Any) -> Env:
    """Makes an env from options that a file states, which are not the user's to mend."""
    presets = presets_of(env_id)
    name = next(iter(presets)) if preset is None else choose(preset, presets, f"{env_id} preset")
    rules = override(presets[name], options, f"{env_id} option")
    return (PgxEnv if isinstance(rules, PgxRules) else Env)(rules, name)


def _warn_of_idle_options(rules: Rules, preset: Rules) -> None:
    idle = dict.fromkeys(rules.placement_options * (rules.reward == "points"), _PLACED)
    if rules.episode == "hand":
        # Starting points are a match's, but a single hand starts with them too.
        names = (name for name in rules.match_options if name != "starting_points")
        idle = dict.fromkeys(names, "episode='match'") | idle
    for name, needed in idle.items():
        if getattr(rules, name) != getattr(preset, name):
            warnings.warn(f"{name} changes no play and no reward without {needed}", stacklevel=3)
