"""Token sequences in memory-mapped temporary files, so that memory does not grow with the data."""

import math
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from glotta.errors import DataError
from glotta.search.protocol import Ints

_STRIDE = 2_654_435_761  # a prime, so that its multiples reach every example, far apart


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
        tokens = np.fromiter(chain.from_iterable(sequences), self._dtype)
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


@dataclass(frozen=True)
class Corpus:
    """Examples ready to learn from. A language model's has no sources."""

    sources: Sequences
    targets: Sequences
    target_counts: Ints
    parts: list[tuple[int, float]]  # runs of examples: how many, and how often an epoch reads each
    replayed: int = 0  # the last so many examples rehearse what a base model knew

    def __len__(self) -> int:
        """The examples of an epoch."""
        return int(self._taken.sum())

    @cached_property
    def _taken(self) -> Ints:
        return np.array([math.ceil(count * weight) for count, weight in self.parts], np.int64)

    @cached_property
    def _starts(self) -> Ints:
        return np.cumsum([0, *(count for count, _ in self.parts)], dtype=np.int64)

    @cached_property
    def epoch_tokens(self) -> float:
        """About how many target tokens an epoch has."""
        tokens = np.diff(self.targets.bounds[self._starts])
        return float((tokens * self._taken / np.diff(self._starts)).sum())

    def examples(self, numbers: Ints, epoch: int) -> Ints:
        """The indexes of some of an epoch's examples. Epochs take turns over a part, evenly."""
        ends = self._taken.cumsum()
        part = ends.searchsorted(numbers, "right")
        counts, turn = np.diff(self._starts)[part], numbers - ends[part] + epoch * self._taken[part]
        indexes: Ints = self._starts[part] + turn % counts * _STRIDE % counts
        return indexes

    def length_limit(self) -> dict[str, float]:
        """Output may be `slope` tokens for each source token, and `slack` more."""
        some = self.targets.spread()
        source, target = self.sources.lengths(some), self.targets.lengths(some)
        slope = max(1.5, 1.5 * float(target.sum() / source.sum()))
        return {"slope": slope, "slack": max(0.0, float((target - slope * source).max())) + 8}
