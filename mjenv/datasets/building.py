"""Gathers games from records or from play, in memory or in a folder."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from mjenv._devices.workers import in_parts
from mjenv._util.outputs import OutputFolder
from mjenv._util.progress import progress_bar
from mjenv._util.validation import require
from mjenv.datasets import from_play
from mjenv.datasets.dataset import Dataset
from mjenv.datasets.folder import DATASET, Header, Writer
from mjenv.datasets.from_records import UNWANTED, Converter
from mjenv.datasets.layout import About, Entry, Layout
from mjenv.env.env import Env
from mjenv.records.formats import sources
from mjenv.records.reading import Repeats
from mjenv.registry import BUILT_IN
from mjenv.wrappers.policies import Policy

_GAMES_AT_ONCE = 100


@dataclass(frozen=True)
class Plan:
    """What a dataset will hold."""

    header: Header
    entries: Callable[[Iterator[About]], Iterator[Entry]]  # takes the games that are already done
    inputs: Sequence[Path] = ()

    def in_memory(self) -> Dataset:
        entries = list(_warning(self.entries(iter(()))))
        parts = [rows for _, rows in entries if rows is not None]
        for number, rows in enumerate(parts):
            rows["game"] = number
        rows = np.concatenate([np.zeros(0, Layout(**self.header["layout"]).dtype), *parts])
        return Dataset(self.header, [about for about, _ in entries], rows)

    def write(self, folder: Path, resume: bool, overwrite: bool, progress: bool = False) -> Header:
        output = OutputFolder(
            folder, DATASET, resume=resume, overwrite=overwrite, inputs=self.inputs
        )
        with output, progress_bar(progress) as bar:
            writer = Writer(output, self.header)
            task = bar.add_task("compiling", total=None)

            def shown(entry: Entry) -> Entry:
                bar.update(task, description="{games:,} games".format(**writer.header))
                return entry

            writer.add_all(map(shown, _warning(self.entries(writer.games()))))
        return writer.header


def _warning(entries: Iterator[Entry]) -> Iterator[Entry]:
    for entry in entries:
        if entry.about.get("skipped", UNWANTED) != UNWANTED:
            warnings.warn("skipped {source}: {skipped}".format(**entry.about), stacklevel=1)
        yield entry


def _header(env: Env, layout: Layout, **origin: Any) -> Header:
    game = {"env": env.id, "version": env.version, "options": env.options}
    return game | {"origin": origin, "layout": asdict(layout)}


def of_play(
    env: Env, layout: Layout, agent: Policy, games: int | None, seed: int, **more: Any
) -> Plan:
    require(games and 0 < games < 2**31, f"give the number of games to play, not {games}")
    require(0 <= seed < 2**32, f"seed must be between 0 and {2**32 - 1}, not {seed}")

    def entries(done: Iterator[About]) -> Iterator[Entry]:
        played, wanted = sum(1 for _ in done), games or 0
        require(played <= wanted, f"cannot resume: it already has {played:,} games, not {wanted:,}")
        return from_play.entries(env, layout, agent, range(played, wanted), seed)

    return Plan(_header(env, layout, seed=seed, **more), entries)


def converter(
    env: Env,
    layout: Layout,
    options: dict[str, Any],
    players: str | Iterable[str] | None = None,
    min_rating: float | None = None,
) -> Converter:
    names = [players] if isinstance(players, str) else players
    return Converter(env, layout, options, None if names is None else tuple(names), min_rating)


def of_records(convert: Converter, paths: sources.Paths, workers: int | None = 1) -> Plan:
    files = sources.find_files(paths)
    require(files, "there are no files of records")
    if convert.env.id not in BUILT_IN:  # Another process would not know the game.
        workers = 1

    def entries(done: Iterator[About]) -> Iterator[Entry]:
        games, repeats = sources.games_in(files), Repeats()
        for about in done:
            source, found = about.get("source"), next(games, "nothing")
            require(str(found) == source, f"cannot resume: it has {source} where {found} now is")
            _once(repeats, Entry(about))
        converted = chain.from_iterable(in_parts(convert, games, _GAMES_AT_ONCE, workers))
        return map(partial(_once, repeats), converted)

    filters = {"players": convert.players, "min_rating": convert.min_rating}
    header = _header(convert.env, convert.layout, rules=convert.options, **filters)
    return Plan(header, entries, [file.path for file in files])


def _once(repeats: Repeats, entry: Entry) -> Entry:
    """Skips a game that has come before, which could otherwise be both learned and held out."""
    source, digest = entry.about["source"], entry.about.get("digest")
    cause = digest and repeats.note(str(digest), source)
    return Entry({"source": source, "skipped": cause}) if cause else entry
