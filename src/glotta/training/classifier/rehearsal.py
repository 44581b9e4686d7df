"""Made-up examples of a model's old labels, so that learning new ones does not erase them."""

import numpy as np

from glotta.kernels import Array, kernel
from glotta.models.classifier.bag import Bag, add_up
from glotta.models.classifier.model import Classifier

_POOL = 4000  # features drawn once for each label
_MOST_FEATURES = 8_000_000  # in the examples for one batch
_LEAST_EACH = 10
_OWN_SHARE = 0.5  # the rest is drawn from all labels, or the examples would be too easy to teach


class Rehearsal:
    """Draws a label's features by how common they are and how much of their weight it has."""

    def __init__(self, model: Classifier, labels: list[int], rng: np.random.Generator) -> None:
        weights, idf = model.file.arrays["weights"], model.file.arrays["rarities"]
        self._arrays, self._rng = model.file.arrays, rng
        self._size = max(round(model.file.settings["bag_size"]), 1)
        words_only = model.features == "words"
        self._worth = np.ones_like(idf) if words_only else idf
        self._length: float = 1 if words_only else 2**0.5
        frequencies = np.exp(-np.square(idf, dtype=float))
        claims = np.maximum(weights, 0).sum(axis=1) + 1
        common = frequencies / frequencies.sum()
        self._pools = np.zeros((len(labels), _POOL), np.uint32)
        for pool, label in zip(self._pools, labels, strict=True):
            own = frequencies * np.maximum(weights[:, label], 0) / claims + 1e-30
            odds = _OWN_SHARE * own / own.sum() + (1 - _OWN_SHARE) * common
            pool[:] = rng.choice(len(odds), _POOL, p=odds / odds.sum())

    def examples(self, each: float) -> tuple[Bag, Array, Array]:
        """About `each` examples of every label: their features, bounds, and the old answers."""
        room = _MOST_FEATURES // (self._size * len(self._pools))
        owners = np.repeat(np.arange(len(self._pools)), min(max(int(each), _LEAST_EACH), room + 1))
        draws = self._rng.integers(_POOL, size=(len(owners), self._size))
        features = self._pools[owners[:, None], draws]
        values = self._worth[features]
        values *= self._length / np.linalg.norm(values, axis=1, keepdims=True)
        bag = Bag(features.ravel(), values.ravel(), np.zeros(features.size, np.uint32))
        bounds = np.arange(len(owners) + 1, dtype=np.int64) * self._size
        arrays = self._arrays
        scaled = bag.values * arrays["scales"][bag.features]
        return (
            bag,
            bounds,
            _answers(arrays["weights"], arrays["bias"], bag.features, scaled, bounds),
        )


@kernel
def _answers(weights: Array, bias: Array, features: Array, values: Array, bounds: Array) -> Array:
    labels, logits = np.empty(len(bounds) - 1, np.int32), np.empty(len(bias), np.float32)
    for example in range(len(labels)):
        start, end = bounds[example], bounds[example + 1]
        add_up(weights, bias, features[start:end], values[start:end], logits)
        labels[example] = logits.argmax()
    return labels
