"""Reads NumPy's `.npy` files from a zip archive, with no pickle and no trust in their headers."""

import io
import math
import zipfile
from typing import Any

import numpy as np
from numpy.lib import format as npy

from mjenv._util.validation import require


def read_arrays(archive: zipfile.ZipFile) -> dict[str, Any]:
    names = (name for name in archive.namelist() if name.endswith(".npy"))
    return {name.removesuffix(".npy"): _read(name, archive.read(name)) for name in names}


def _read(name: str, data: bytes) -> np.ndarray:
    file = io.BytesIO(data)
    is_short = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_short else npy.read_array_header_2_0)(file)
    held = len(data) - file.tell()
    claim = f"{name:.80} claims the shape {shape!s:.80}, but holds only {held:,} bytes"
    require(math.prod(shape) * dtype.itemsize <= held, claim)
    return np.load(io.BytesIO(data), allow_pickle=False)
