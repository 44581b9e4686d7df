"""Labelled examples in a new random order for each pass, in bounded memory."""

import marshal
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple, Self

import numpy as np

from glotta.data import label_key
from glotta.errors import DataError
from glotta.kernels import Array
from glotta.models.classifier.model import MAX_LABELS

BATCH_CHARACTERS = 2_000_000
_PILES = 512
_COST_OF_A_RECORD = 8  # in characters, so that tiny texts also fill a batch


class LabelledTexts(NamedTuple):
    """Texts, and the number of each one's label."""

    labels: Array
    texts: list[str]

    def take(self, chosen: Array) -> Self:
        return type(self)(self.labels[chosen], [self.texts[at] for at in chosen.tolist()])


class LabelSet:
    """Numbers labels as they are met, after those of the model that training starts from."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self.labels = list(known)
        self._by_key = {label_key(label): number for number, label in enumerate(self.labels)}
        self._by_spelling: dict[str, int] = {}

    def find(self, label: str) -> int | None:
        return self._by_key.get(label_key(label))

    def add(self, label: str) -> int:
        if label not in self._by_spelling:
            number = self._by_key.setdefault(label_key(label), len(self.labels))
            if number == len(self.labels):
                self.labels.append(label)
            if number == MAX_LABELS:
                raise DataError(
                    f"The data has more than {MAX_LABELS:,} labels, such as {label[:60]!r}. "
                    "The label comes first and the text second; --columns names other columns."
                )
            self._by_spelling[label] = number
        return self._by_spelling[label]


class Examples:
    """Data that fits one batch stays in memory. More is dealt at random into piles on disk."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.counts: Counter[int] = Counter()
        self._rng = rng
        self._labels: list[int] = []
        self._texts: list[str] = []
        self._characters = 0
        self._file: IO[bytes] | None = None
        self._offsets: list[Array] = []  # for each deal, where each pile's part starts and ends

    @property
    def in_memory(self) -> bool:
        return self._file is None

    def read(self, records: Iterable[tuple[str, str]], labels: LabelSet) -> None:
        for label, text in records:
            self._labels.append(labels.add(label))
            self._texts.append(text)
            self._characters += len(text) + _COST_OF_A_RECORD
            if self._characters > 2 * BATCH_CHARACTERS:
                self._deal()
        if self.in_memory:
            self.counts.update(self._labels)
        else:
            self._deal()

    def close(self) -> None:
        if self._file:
            self._file.close()

    def batches(self) -> Iterator[LabelledTexts]:
        """Every example once. Each batch is a random sample of the whole, in random order."""
        if self._file is None:
            yield self._shuffled(self._labels, self._texts)
            return
        labels: list[int] = []
        texts: list[str] = []
        size = 0
        for pile in self._rng.permutation(_PILES):
            for deal in self._rng.permutation(len(self._offsets)):
                offsets = self._offsets[deal]
                self._file.seek(offsets[pile])
                packed = self._file.read(offsets[pile + 1] - offsets[pile])
                more_labels, more_texts = marshal.loads(packed)
                labels += more_labels
                texts += more_texts
                size += len(packed)
                if size >= BATCH_CHARACTERS:
                    yield self._shuffled(labels, texts)
                    labels, texts, size = [], [], 0
        if texts:
            yield self._shuffled(labels, texts)

    def _shuffled(self, labels: list[int], texts: list[str]) -> LabelledTexts:
        return LabelledTexts(np.array(labels, np.int32), texts).take(
            self._rng.permutation(len(texts))
        )

    def _deal(self) -> None:
        self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
        self.counts.update(self._labels)
        labels, texts = self._shuffled(self._labels, self._texts)
        offsets = [self._file.tell()]
        for first in self._rng.permutation(_PILES).tolist():
            part = (labels[first::_PILES].tolist(), texts[first::_PILES])
            offsets.append(offsets[-1] + self._file.write(marshal.dumps(part)))
        self._offsets.append(np.array(offsets, np.int64))
        self._labels, self._texts, self._characters = [], [], 0
