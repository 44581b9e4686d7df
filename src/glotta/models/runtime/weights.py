"""Matrices are stored once, as int8 with a scale for each row. Vectors stay float32."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from glotta.models.file import ModelFile

Floats = NDArray[np.float32]

_LARGEST = 63  # with larger weights, sums of products saturate on processors without VNNI


def pack(name: str, weight: Floats) -> dict[str, NDArray[Any]]:
    """The arrays that store one weight."""
    if weight.ndim == 1:
        return {name: weight}
    return dict(zip((name, f"{name}.scale"), round_rows(weight), strict=True))


def round_rows(matrix: Floats) -> tuple[NDArray[np.int8], Floats]:
    """A matrix in int8, and the scale of each row. Rounding it again changes nothing."""
    scale = np.maximum(np.abs(matrix).max(axis=-1), 1e-12) / np.float32(_LARGEST)
    return np.rint(matrix / scale[..., None]).astype(np.int8), scale


def packed(file: ModelFile, name: str) -> tuple[NDArray[np.int8], Floats]:
    """A stored matrix and the scale of its rows."""
    matrix = file.array(name, np.int8, None, None)
    return matrix, file.array(f"{name}.scale", np.float32, len(matrix))


def unpack(file: ModelFile, name: str) -> Floats:
    """A stored weight as floats."""
    if f"{name}.scale" not in file.arrays:
        return file.array(name, np.float32, None)
    matrix, scale = packed(file, name)
    return np.multiply(matrix, scale[:, None], dtype=np.float32)
