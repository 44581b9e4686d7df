"""Made-up examples of a model's old labels, so that learning new ones does not erase them."""

import numpy as np

from glotta.models.classifier import Classifier
from glotta.models.classifier_bag import Bag
from glotta.text.compiled import Array

_POOL = 4000  # features drawn once for each label
_MOST_FEATURES = 8_000_000  # in the examples for one batch
_LEAST_EACH = 10
_OWN_SHARE = 0.5  # the rest is drawn from all labels, or the examples would be too easy to teach


class Rehearsal:
    """Draws a label's features by how common they are and how much of their weight it has."""

    def __init__(self, model: Classifier, labels: list[int], rng: np.random.Generator) -> None:
        weights, self._rarities = model.file.arrays["weights"], model.file.arrays["rarities"]
        self._labels, self._rng = np.array(labels, np.int32), rng
        self._size = max(round(model.file.settings["bag_size"]), 1)
        self._length = 1 if model.features == "words" else 2**0.5
        frequencies = np.exp(-np.square(self._rarities, dtype=float))
        claims = np.maximum(weights, 0).sum(axis=1) + 1
        common = frequencies / frequencies.sum()
        self._pools = np.zeros((len(labels), _POOL), np.uint32)
        for pool, label in zip(self._pools, labels, strict=True):
            own = frequencies * np.maximum(weights[:, label], 0) / claims + 1e-30
            odds = _OWN_SHARE * own / own.sum() + (1 - _OWN_SHARE) * common
            pool[:] = rng.choice(len(odds), _POOL, p=odds / odds.sum())

    def examples(self, each: float) -> tuple[Bag, Array, Array]:
        """About `each` examples of every label: their features, bounds and labels."""
        room = _MOST_FEATURES // (self._size * len(self._labels))
        owners = np.repeat(np.arange(len(self._labels)), min(max(int(each), _LEAST_EACH), room + 1))
        draws = self._rng.integers(_POOL, size=(len(owners), self._size))
        features = self._pools[owners[:, None], draws]
        values = self._rarities[features]
        values *= self._length / np.linalg.norm(values, axis=1, keepdims=True)
        bag = Bag(features.ravel(), values.ravel(), np.zeros(features.size, np.uint32))
        return bag, np.arange(len(owners) + 1) * self._size, self._labels[owners]
