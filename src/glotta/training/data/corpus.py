"""Examples ready to learn from, and how often an epoch reads each."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glotta.search.protocol import Ints
from glotta.training.data.alignment import Translations, count_translations
from glotta.training.data.sequences import Sequences

_STRIDE = 2_654_435_761  # a prime, so that its multiples reach every example, far apart


@dataclass(frozen=True)
class Corpus:
    """A language model's has no sources."""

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

    @cached_property
    def translations(self) -> Translations:
        return count_translations(self.sources, self.targets)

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
