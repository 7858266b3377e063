"""How a dataset keeps a decision: as one row of a fixed size, with its planes packed into bits."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

_NUMBERS = {
    "action": "<i2",
    "player": "i1",
    "reward": "<f4",
    "return": "<f4",
    "placement": "i1",
    "game": "<i4",
    "hand": "<i2",
}
_TOKEN = [("role", "u1"), ("player", "u1"), ("tile", "u1"), ("value", "<i4")]

About = dict[str, Any]  # a game's line of `games.jsonl`


class Entry(NamedTuple):
    """One game on its way into a dataset."""

    about: About
    rows: np.ndarray | None = None  # None for one that is skipped


@dataclass(frozen=True)
class Layout:
    kinds: int
    planes: int
    actions: int
    tokens: int  # the length of the sequence, or 0 if it is not kept
    hidden_planes: int  # likewise

    @cached_property
    def dtype(self) -> np.dtype:
        fields: list[Any] = [
            ("observation", "u1", (self.kinds * -(-self.planes // 32) * 4,)),  # whole words a kind
            ("legal_action_mask", "u1", (-(-self.actions // 8),)),
            *_NUMBERS.items(),
        ]
        fields += [("tokens", _TOKEN, (self.tokens,))] * bool(self.tokens)
        hidden_bytes = -(-self.kinds * self.hidden_planes // 8)
        return np.dtype(fields + [("hidden", "u1", (hidden_bytes,))] * bool(hidden_bytes))

    def pack(self, **fields: Any) -> np.ndarray:
        """Makes rows from arrays of [decision, ...]. The observation is uint32[..., kind, word]."""
        rows = np.zeros(len(fields["observation"]), self.dtype)
        for name, values in fields.items():
            if name == "tokens":
                for (part, _), each in zip(_TOKEN, values, strict=True):
                    rows[name][part] = each
            elif name == "observation":
                rows[name] = values.astype("<u4").reshape(len(rows), -1).view(np.uint8)
            elif name in _NUMBERS:
                rows[name] = values
            else:
                rows[name] = np.packbits(values.reshape(len(rows), -1), -1, bitorder="little")
        return rows

    def unpack(self, rows: np.ndarray, names: Iterable[str] | None = None) -> dict[str, np.ndarray]:
        """Turns rows of any shape into the arrays that users get."""
        return {name: self._unpacked(name, rows[name]) for name in names or self.dtype.names or ()}

    def _unpacked(self, name: str, values: np.ndarray) -> np.ndarray:
        if name in _NUMBERS:
            return np.array(values, np.float32 if values.dtype.kind == "f" else np.int32)
        if name == "tokens":
            return np.stack([values[part] for part, _ in _TOKEN], -1, dtype=np.int32)
        bits, batch = np.unpackbits(values, -1, bitorder="little").view(bool), values.shape[:-1]
        if name == "observation":
            width = bits.shape[-1] // self.kinds
            bits = bits.reshape(*batch, self.kinds, width)[..., : self.planes]
        elif name == "hidden":
            shape = self.kinds, self.hidden_planes
            bits = bits[..., : self.kinds * self.hidden_planes].reshape(*batch, *shape)
        else:
            bits = bits[..., : self.actions]
        return np.ascontiguousarray(bits)
