"""Labelled examples in a random order, in bounded memory."""

import marshal
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple, Self

import numpy as np

from glotta.kernels import Array

BATCH_CHARACTERS = 8_000_000
_PILES = 512
_COST_OF_A_RECORD = 8  # in characters, so that tiny texts also fill a batch


class LabelledTexts(NamedTuple):
    """Texts, and the number of each one's label, or of its entry in `Targets`."""

    labels: Array
    texts: list[str]

    def take(self, chosen: Array) -> Self:
        return type(self)(self.labels[chosen], [self.texts[at] for at in chosen.tolist()])


class Examples:
    """Data that fits one batch stays in memory. More is dealt at random into piles on disk."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.counts: Counter[int] = Counter()
        self._rng, self._seed = rng, rng.integers(2**62)
        self._numbers: Array | None = None
        self._labels: list[int] = []
        self._texts: list[str] = []
        self._characters = 0
        self._file: IO[bytes] | None = None
        self._offsets: list[Array] = []  # for each deal, where each pile's part starts and ends

    @property
    def in_memory(self) -> bool:
        return self._file is None

    def read(self, records: Iterable[tuple[int, str]]) -> None:
        for label, text in records:
            self._labels.append(label)
            self._texts.append(text)
            self._characters += len(text) + _COST_OF_A_RECORD
            if self._characters > 2 * BATCH_CHARACTERS:
                self._deal()
        if self.in_memory:
            self.counts.update(self._labels)
        else:
            self._deal()

    def renumber(self, numbers: Array) -> None:
        """From now on, give numbers[n] for the label that was read as n."""
        self._numbers, counts = numbers, self.counts
        self.counts = Counter()
        for label, count in counts.items():
            self.counts[int(numbers[label])] += count

    def close(self) -> None:
        if self._file:
            self._file.close()

    def batches(self) -> Iterator[LabelledTexts]:
        """Every example once, alike at each call. A batch is a random sample of the whole."""
        rng = np.random.default_rng(self._seed)
        if self._file is None:
            yield self._shuffled(self._labels, self._texts, rng)
            return
        labels: list[int] = []
        texts: list[str] = []
        size = 0
        for pile in rng.permutation(_PILES):
            for deal in rng.permutation(len(self._offsets)):
                offsets = self._offsets[deal]
                self._file.seek(offsets[pile])
                packed = self._file.read(offsets[pile + 1] - offsets[pile])
                more_labels, more_texts = marshal.loads(packed)
                labels += more_labels
                texts += more_texts
                size += len(packed)
                if size >= BATCH_CHARACTERS:
                    yield self._shuffled(labels, texts, rng)
                    labels, texts, size = [], [], 0
        if texts:
            yield self._shuffled(labels, texts, rng)

    def _shuffled(
        self, labels: list[int], texts: list[str], rng: np.random.Generator
    ) -> LabelledTexts:
        numbers = np.array(labels, np.int32) if self._numbers is None else self._numbers[labels]
        return LabelledTexts(numbers, texts).take(rng.permutation(len(texts)))

    def _deal(self) -> None:
        self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
        self.counts.update(self._labels)
        labels, texts = self._shuffled(self._labels, self._texts, self._rng)
        offsets = [self._file.tell()]
        for first in self._rng.permutation(_PILES).tolist():
            part = (labels[first::_PILES].tolist(), texts[first::_PILES])
            offsets.append(offsets[-1] + self._file.write(marshal.dumps(part)))
        self._offsets.append(np.array(offsets, np.int64))
        self._labels, self._texts, self._characters = [], [], 0
