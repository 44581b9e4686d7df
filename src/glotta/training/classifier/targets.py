"""What examples should get: one label or several, and a weight."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from glotta.data import label_key
from glotta.errors import DataError
from glotta.kernels import Array
from glotta.models.classifier.model import MAX_LABELS
from glotta.text.labels import SEPARATORS, guess_separator, split_label


class Targets(NamedTuple):
    """Entry i has the labels members[i], padded with -1. The first entries are each label alone."""

    labels: list[str]
    members: Array
    weights: Array
    separator: str | None

    def label_counts(self, entries: Mapping[int, int]) -> Array:
        """How many examples have each label, given how many have each entry."""
        members = self.members[list(entries)]
        counts = np.repeat(list(entries.values()), members.shape[1])
        return np.bincount(members.ravel() + 1, counts, len(self.labels) + 1)[1:]

    def sizes(self, entries: Iterable[int]) -> Array:
        """The number of labels in each entry."""
        sizes: Array = (self.members[list(entries)] >= 0).sum(axis=1)
        return sizes

    def matrix(self, entries: Array) -> Array:
        """For each entry, whether it has each label."""
        has = np.zeros((len(entries), len(self.labels) + 1), bool)
        np.put_along_axis(has, self.members[entries], True, axis=1)
        return has[:, :-1]


class TargetReader:
    """Numbers labels as they are written. Whether `a,b` is two shows only when all are read."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[tuple[str, ...], float], int] = {}
        self._plain: set[str] = set()

    def add(self, cells: tuple[str, ...], weight: float = 1) -> int:
        if (number := self._numbers.get((cells, weight))) is None:
            number = self._numbers[cells, weight] = len(self._numbers)
            self._plain.update(cell for cell in cells if set(cell).isdisjoint(f"{SEPARATORS} "))
            _check_count(self._plain, cells)
        return number

    def resolve(
        self, known: Iterable[str], separator: str | None, taught: int
    ) -> tuple[Targets, Array]:
        """The targets, and the entry for each number. Only the first `taught` bring new labels."""
        written, labels = list(self._numbers), list(known)
        if separator is None:
            separator = guess_separator({cell for cells, _ in written[:taught] for cell in cells})
        by_key = {label_key(label): number for number, label in enumerate(labels)}
        sets = []
        for number, (cells, _) in enumerate(written):
            own = {label_key(part): part for cell in cells for part in split_label(cell, separator)}
            for key, label in own.items():
                if key not in by_key and number < taught:
                    by_key[key] = len(labels)
                    labels.append(label)
                    _check_count(labels, cells)
            sets.append([by_key[key] for key in own if key in by_key])
        count = len(labels)
        members = np.full((count + len(sets), max(1, *map(len, sets))), -1, np.int32)
        members[:count, 0] = np.arange(count)
        entries = np.arange(count, len(members), dtype=np.int32)
        for number, own_set in enumerate(sets):
            members[count + number, : len(own_set)] = own_set
            if len(own_set) == 1 and written[number][1] == 1:
                entries[number] = own_set[0]
        weights = np.array([1] * count + [weight for _, weight in written], np.float32)
        return Targets(labels, members, weights, separator), entries


def _check_count(labels: list[str] | set[str], cells: tuple[str, ...]) -> None:
    if len(labels) > MAX_LABELS:
        raise DataError(
            f"The data has more than {MAX_LABELS:,} labels, such as {cells[0][:60]!r}. "
            "The label comes first and the text second; --columns names other columns."
        )
