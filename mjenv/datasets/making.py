"""`dataset`, the way in for scripts."""

from collections.abc import Iterable
from pathlib import Path

from mjenv._util.files import home_path
from mjenv._util.validation import require
from mjenv.datasets.building import converter, of_play, of_records
from mjenv.datasets.dataset import Dataset, load_dataset
from mjenv.datasets.decisions import layout_of
from mjenv.env.env import Env
from mjenv.records.formats import sources
from mjenv.records.reading import departures
from mjenv.wrappers.policies import Policy
from mjenv_agents import dataset_extras


def dataset(
    source: sources.Paths | Policy,
    env: Env,
    *,
    tokens: bool = False,
    hidden: bool = False,
    features: str | None = None,
    players: str | Iterable[str] | None = None,
    min_rating: float | None = None,
    games: int | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
) -> Dataset:
    """Turns records, or an agent's own play, into decisions with their rewards.

    A game that cannot be used is skipped with a warning, and listed in the result's `skipped`.

    Args:
        source: Files, folders or archives of records, or a policy to play every seat.
        env: The game, whose `reward` says what is paid for. A record is played under its own rules,
            but for the options in which `env` departs from the game's defaults.
        tokens: Also keep what `env.observe_tokens` shows.
        hidden: Also keep what `env.observe_hidden` shows, and each opponent's shanten and waits.
        features: Also keep this set of `mjenv_agents.features`, such as `v3`.
        players: Keep only the decisions of the players with these names.
        min_rating: Keep only those of players with at least this rating in the record.
        games: How many episodes a policy plays.
        seed: Decides their deals and the policy's random choices.
        out: A folder to write to as it goes, so that the dataset need not fit in memory.
        resume: Go on from the games that are already in that folder.
        overwrite: Replace a dataset that is already there.

    Returns:
        A `Dataset`.

    Example:
        >>> env = mjenv.make("sparrow_mahjong")
        >>> data = mjenv.dataset(mjenv_agents.load("greedy", env), env, games=100)
        >>> data[:32]["observation"].shape, len(data.games)
        ((32, 11, 15), 100)
    """
    layout = layout_of(env, tokens, hidden)
    if callable(source):
        require(players is None and min_rating is None, "only records have names and ratings")
        plan = of_play(env, layout, source, games, seed)
    else:
        require(games is None, "`games` is for an agent's own play, not for records")
        plan = of_records(converter(env, layout, departures(env), players, min_rating), source)
    require(out is not None or not (resume or overwrite), "resume and overwrite need `out`")
    plan = dataset_extras.added(plan, env, features, home_path(out) if out and resume else None)
    if out is None:
        return plan.in_memory()
    plan.write(home_path(out), resume, overwrite)
    return load_dataset(out)
