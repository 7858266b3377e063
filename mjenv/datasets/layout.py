"""How a dataset keeps a decision: as one row of a fixed size, with its planes packed into bits."""

import math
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
_FEATURE_UNIT = 64  # Features are stored as whole numbers of 64ths.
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
    # Format 2 adds these.
    opponents: int = 0  # whose shanten and waits are kept
    slots: int = 0  # for moves, if features are kept
    move_features: int = 0
    move_bytes: int = 0  # for each of those
    table_features: int = 0

    @cached_property
    def dtype(self) -> np.dtype:
        fields: list[Any] = [
            ("observation", "u1", (self.kinds * -(-self.planes // 32) * 4,)),  # whole words a kind
            ("legal_action_mask", "u1", (-(-self.actions // 8),)),
            *_NUMBERS.items(),
        ]
        fields += [("tokens", _TOKEN, (self.tokens,))] * bool(self.tokens)
        hidden_bytes = -(-self.kinds * self.hidden_planes // 8)
        if hidden_bytes:
            fields.append(("hidden", "u1", (hidden_bytes,)))
        if self.opponents:
            fields.append(("opponent_shanten", "i1", (self.opponents,)))
            fields.append(("opponent_waits", "u1", (-(-self.opponents * self.kinds // 8),)))
        if self.slots:
            number = "u1" if self.move_bytes == 1 else "<i2"
            fields.append(("move_features", number, (self.slots, self.move_features)))
            fields.append(("table_features", "<i2", (self.table_features,)))
            fields.append(("heads", "u1", (self.actions,)))
        return np.dtype(fields)

    @cached_property
    def _bit_shapes(self) -> dict[str, tuple[int, ...]]:
        """The fields that are truth values packed end to end."""
        return {
            "legal_action_mask": (self.actions,),
            "hidden": (self.kinds, self.hidden_planes),
            "opponent_waits": (self.opponents, self.kinds),
        }

    def pack(self, **fields: Any) -> np.ndarray:
        """Makes rows from arrays of [decision, ...]. The observation is uint32[..., kind, word]."""
        rows = np.zeros(len(fields["observation"]), self.dtype)
        self.fill(rows, **fields)
        return rows

    def fill(self, rows: np.ndarray, **fields: Any) -> None:
        for name, values in fields.items():
            if name == "tokens":
                for (part, _), each in zip(_TOKEN, values, strict=True):
                    rows[name][part] = each
            elif name == "observation":
                rows[name] = values.astype("<u4").reshape(len(rows), -1).view(np.uint8)
            elif name in self._bit_shapes:
                rows[name] = np.packbits(values.reshape(len(rows), -1), -1, bitorder="little")
            else:
                rows[name] = values

    def unpack(self, rows: np.ndarray, names: Iterable[str] | None = None) -> dict[str, np.ndarray]:
        """Turns rows of any shape into the arrays that users get."""
        return {name: self._unpacked(name, rows[name]) for name in names or self.dtype.names or ()}

    def _unpacked(self, name: str, values: np.ndarray) -> np.ndarray:
        if name == "tokens":
            return np.stack([values[part] for part, _ in _TOKEN], -1, dtype=np.int32)
        if name.endswith("_features"):
            return np.divide(values, _FEATURE_UNIT, dtype=np.float32)
        if name not in ("observation", *self._bit_shapes):
            return np.array(values, np.float32 if values.dtype.kind == "f" else np.int32)
        bits, batch = np.unpackbits(values, -1, bitorder="little").view(bool), values.shape[:-1]
        if name == "observation":
            width = bits.shape[-1] // self.kinds
            bits = bits.reshape(*batch, self.kinds, width)[..., : self.planes]
        else:
            shape = self._bit_shapes[name]
            bits = bits[..., : math.prod(shape)].reshape(*batch, *shape)
        return np.ascontiguousarray(bits)
