"""Vectors of words and common word pairs. A text's is the sum of its terms', scaled to length 1."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from glotta.errors import ModelError
from glotta.kernels import Array, float32, inner, uint64
from glotta.kernels.operations import prefetch
from glotta.models.classifier.lexicon import frozen
from glotta.models.classifier.terms import add_up
from glotta.models.file import ModelFile

ENGLISH = Path(__file__).parent.with_name("builtin") / "english.vectors"

_LEAST_LENGTH = np.float32(0.05)  # of a typical word's, so that marks alone make a short vector


class WordVectors(NamedTuple):
    """The term with keys[i] has the vector rows[i] * scales[i]."""

    keys: Array
    rows: Array
    scales: Array

    @classmethod
    def read(cls, file: ModelFile) -> Self:
        keys = file.array("vectors.keys", np.uint32, None)
        rows = file.array("vectors.rows", np.int8, len(keys), None)
        scales = file.array("vectors.scales", np.float32, len(keys))
        if not (np.abs(scales) < 1e3).all():
            raise ModelError("its word vectors are out of range")
        return cls(*map(frozen, (keys, rows, scales)))

    @classmethod
    def english(cls) -> Self:
        """The table that glotta ships. A model that uses it keeps a copy."""
        return cls.read(ModelFile.read(ENGLISH))

    @classmethod
    def none(cls) -> Self:
        keys, scales = np.empty(0, np.uint32), np.empty(0, np.float32)
        return cls(frozen(keys), frozen(np.empty((0, 0), np.int8)), frozen(scales))

    def arrays(self) -> dict[str, Array]:
        return {f"vectors.{name}": array for name, array in self._asdict().items()}


@inner
def embed(
    rows: Array, scales: Array, terms: Array, amounts: Array, spare: Array, vector: Array
) -> np.float32:
    """Write the vector of the terms with these rows or -1, spoiling them. Gives its scale."""
    count = 0
    for at in range(len(terms)):  # gathered first, since which terms have rows follows no pattern
        row = terms[at]
        terms[uint64(count)], spare[uint64(count)] = row, amounts[at]
        count += row >= 0
    for at in range(count):
        spare[at] *= scales[uint64(terms[at])]
        prefetch(rows, terms[at] * len(vector))
        prefetch(rows, (terms[at] + 1) * len(vector) - 1)
    vector[:] = 0
    add_up(rows, terms[:count].view(np.uint32), spare[:count], vector)
    square = _LEAST_LENGTH * _LEAST_LENGTH
    for axis in range(len(vector)):
        square += vector[axis] * vector[axis]
    scale = float32(1) / np.sqrt(square)
    for axis in range(len(vector)):
        vector[axis] *= scale
    return scale  # type: ignore[no-any-return]


@inner
def add_products(weights: Array, vector: Array, logits: Array) -> None:
    """Add to each label's logit the product of its row of weights and the vector."""
    for label in range(len(logits) if len(vector) else 0):
        row, total = weights[label], float32(0)
        for axis in range(len(vector)):
            total += row[axis] * vector[axis]
        logits[label] += total
