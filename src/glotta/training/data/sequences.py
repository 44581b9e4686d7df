"""Token sequences in memory-mapped temporary files, so that memory does not grow with the data."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from glotta.errors import DataError
from glotta.search.protocol import Ints


@dataclass(frozen=True)
class Sequences:
    """Sequence `i` is `tokens[bounds[i] : bounds[i + 1]]`."""

    tokens: NDArray[Any]
    bounds: Ints

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def lengths(self, indexes: Ints) -> Ints:
        return self.bounds[indexes + 1] - self.bounds[indexes]

    def spread(self) -> Ints:
        """The indexes of at most 100,000 sequences, evenly spread."""
        return np.arange(0, len(self), len(self) // 100_000 + 1)

    def usual_longest(self) -> float:
        """The length that all but one in fifty stay within."""
        return float(np.percentile(self.lengths(self.spread()), 98)) if len(self) else 0.0

    def padded(self, indexes: Ints, lengths: Ints, filler: int) -> Ints:
        """The last `lengths` tokens of some sequences, as the rows of one array."""
        columns = np.arange(lengths.max())
        places = (self.bounds[indexes + 1] - lengths)[:, None] + columns
        tokens = self.tokens.take(places, mode="clip").astype(np.int64)
        return np.where(columns < lengths[:, None], tokens, filler)


class SequenceWriter:
    """Collects sequences, and counts their tokens."""

    def __init__(self, vocabulary: int) -> None:
        self.counts = np.zeros(vocabulary, np.int64)
        self._dtype = np.uint16 if vocabulary <= 2**16 else np.uint32
        self._tokens, self._bounds = (tempfile.TemporaryFile() for _ in range(2))  # noqa: SIM115
        self._size = 0
        _write(self._bounds, np.zeros(1, np.int64))

    def add(self, sequences: Sequence[Sequence[int]]) -> None:
        tokens: NDArray[Any] = np.fromiter(chain.from_iterable(sequences), self._dtype)
        _write(self._tokens, tokens)
        _write(self._bounds, self._size + np.fromiter(map(len, sequences), np.int64).cumsum())
        self._size += len(tokens)
        self.counts += np.bincount(tokens, minlength=len(self.counts))

    def finish(self) -> Sequences:
        return Sequences(_mapped(self._tokens, self._dtype), _mapped(self._bounds, np.int64))


def _write(file: IO[bytes], array: NDArray[Any]) -> None:
    try:
        file.write(array.tobytes())
        file.flush()
    except OSError as error:
        raise DataError(
            f"Cannot write the tokenised data to {tempfile.gettempdir()}: {error.strerror}. "
            "Free some space, or set TMPDIR to another folder."
        ) from error


def _mapped(file: IO[bytes], dtype: DTypeLike) -> NDArray[Any]:
    with file:
        return np.asarray(np.memmap(file, dtype, "r")) if file.tell() else np.zeros(0, dtype)
