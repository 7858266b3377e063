"""Decisions by number, in memory or mapped from a folder."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mjenv._util.files import home_path
from mjenv._util.outputs import OutputFolder
from mjenv._util.validation import require
from mjenv.datasets import folder as files
from mjenv.datasets.folder import Header
from mjenv.datasets.layout import Entry, Layout


class Dataset:
    """Decisions in the order of play, as `dataset` and `load_dataset` give them.

    `data[i]` or `data[indices]` is a dict of NumPy arrays, whose keys docs/train/datasets.md lists.

    Attributes:
        header: A dict of the `env`, its `version` and `options`, and what the data was made from.
        games: A dict for each game, by the key `game`: its `source`, `names` and `decisions`.
        skipped: A dict for each game that was left out: its `source`, and why it was `skipped`.

    Example:
        >>> data = mjenv.dataset("game.mjlog", mjenv.make("riichi"))
        >>> data[0]["observation"].shape, data[:]["player"].tolist()
        ((34, 128), [0, 1])
    """

    header: Header
    games: list[dict[str, Any]]
    skipped: list[dict[str, Any]]

    def __init__(
        self, header: Header, abouts: Sequence[dict[str, Any]], rows: np.ndarray | Path
    ) -> None:
        self.header, self._layout, self._stored = header, Layout(**header["layout"]), rows
        self.games = [about for about in abouts if "skipped" not in about]
        self.skipped = [about for about in abouts if "skipped" in about]
        self._rows = files.map_rows(rows, header) if isinstance(rows, Path) else rows
        self._sizes = np.array([game["decisions"] for game in self.games], np.int64)
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._keep(np.arange(len(self.games)))
        require(len(self) == len(self._rows), "the dataset's games and decisions do not add up")

    def _keep(self, games: np.ndarray) -> None:
        self._kept, self._ends = games, np.cumsum(self._sizes[games])
        self._shifts = (self._starts + self._sizes)[games] - self._ends

    def __len__(self) -> int:
        return int(self._ends[-1]) if len(self._ends) else 0

    def __getitem__(self, index: Any) -> dict[str, np.ndarray]:
        return self._read(index)

    def __getstate__(self) -> dict[str, Any]:
        """Leaves out mapped rows, so that a worker maps the file again and gets no copy of it."""
        return vars(self) | {"_rows": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        stored = self._stored
        self._rows = files.map_rows(stored, self.header) if isinstance(stored, Path) else stored

    def __repr__(self) -> str:
        counts = f"{len(self):,} decisions in {len(self._kept):,} games"
        return f"<Dataset of {self.header['env']}: {counts}>"

    def split(self, share: float, seed: int = 0) -> tuple["Dataset", "Dataset"]:
        """Holds out a random `share` of the games, and gives the rest and those, with no copy."""
        require(0 <= share <= 1, f"share must be between 0 and 1, not {share}")
        order = np.random.default_rng(seed).permutation(self._kept)
        held_out, rest = np.split(order, [round(share * len(order))])
        return self._part(np.sort(rest)), self._part(np.sort(held_out))

    def sequences(self) -> Iterator[np.ndarray]:
        """Yields the indices of one player's decisions in one game, in order, for each in turn."""
        for indices in self._by_game():
            players = self._read(indices, ["player"])["player"]
            yield from (indices[players == player] for player in np.unique(players))

    def save(self, folder: str | Path, *, overwrite: bool = False) -> None:
        """Writes it to a `folder` for `load_dataset`. One that is there needs `overwrite`."""
        inputs = [self._stored / files.ROWS] if isinstance(self._stored, Path) else []
        with OutputFolder(folder, files.DATASET, overwrite=overwrite, inputs=inputs) as output:
            files.Writer(output, self.header).add_all(self._entries())

    def _entries(self) -> Iterator[Entry]:
        for game, indices in zip(self._kept, self._by_game(), strict=True):
            yield Entry(self.games[game], self._rows[self._places(indices)])
        yield from map(Entry, self.skipped)

    def _part(self, games: np.ndarray) -> "Dataset":
        part = object.__new__(Dataset)
        vars(part).update(vars(self))
        part._keep(games)
        return part

    def _by_game(self) -> Iterator[np.ndarray]:
        return map(np.arange, self._ends - self._sizes[self._kept], self._ends)

    def _read(self, index: Any, names: Iterable[str] | None = None) -> dict[str, np.ndarray]:
        places = self._places(index)
        # Rows are gathered as plain bytes, which is many times faster than field by field.
        found = self._rows.view(f"V{self._rows.itemsize}")[places.ravel()].view(self._rows.dtype)
        return self._layout.unpack(found.reshape(places.shape), names)

    def _places(self, index: Any) -> np.ndarray:
        """Finds the stored rows that an index names."""
        size = len(self)
        wanted = np.arange(*index.indices(size)) if isinstance(index, slice) else np.asarray(index)
        if wanted.dtype == bool and wanted.shape == (size,):
            wanted = np.flatnonzero(wanted)
        if wanted.size and wanted.dtype.kind not in "iu":
            raise TypeError(f"index by numbers, as in data[:8]['action'], not {index!r:.40}")
        wanted = wanted.astype(np.int64)
        if wanted.size and not -size <= wanted.min() <= wanted.max() < size:
            raise IndexError(f"there are {size:,} decisions")
        wanted = np.where(wanted < 0, wanted + size, wanted)
        return np.asarray(wanted + self._shifts[np.searchsorted(self._ends, wanted, "right")])


def load_dataset(folder: str | Path) -> Dataset:
    """Opens a saved dataset, without reading it into memory and without importing JAX.

    Args:
        folder: Where `mjenv dataset` or `Dataset.save` wrote it. If that was cut short, it gives
            the whole games so far, with a warning.

    Returns:
        A `Dataset`.

    Example:
        >>> mjenv.dataset("game.mjlog", mjenv.make("riichi")).save("decisions")
        >>> mjenv.load_dataset("decisions")
        <Dataset of riichi: 2 decisions in 1 games>
    """
    path = home_path(folder)
    header = files.read_header(path)
    if not header["finished"]:
        so_far = f"holds only its first {header['games']:,} games: finish it with --resume"
        warnings.warn(f"the dataset in {folder} {so_far}", stacklevel=2)
    return Dataset(header, list(files.read_games(path, header)), path.resolve())
