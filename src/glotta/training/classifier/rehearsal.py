"""Made-up examples of a model's old labels, so that learning new ones does not erase them."""

import numpy as np

from glotta.kernels import Array
from glotta.training.classifier.start import StartingPoint
from glotta.training.classifier.terms import UNSPELLED, Occurrences

_POOL = 4000  # terms drawn once for each label
_MOST_TERMS = 4_000_000  # in the examples for one batch
_LEAST_EACH = 20
_OWN_SHARE = 0.5  # the rest is drawn from all labels, or the examples would be too easy to teach


class Rehearsal:
    """Draws a label's terms by how common they are and how much of their weight it has."""

    def __init__(self, start: StartingPoint, labels: Array, rng: np.random.Generator) -> None:
        self._start, self._rng = start, rng
        claims = np.maximum(start.weights, 0).sum(axis=1) + 1
        common = (start.frequencies + 1e-12) / (start.frequencies + 1e-12).sum()
        self._pools = np.zeros((len(labels), _POOL), np.uint32)
        for pool, label in zip(self._pools, labels, strict=True):
            own = common * (np.maximum(start.weights[:, label], 0) / claims + 1e-9)
            odds = _OWN_SHARE * own / own.sum() + (1 - _OWN_SHARE) * common
            pool[:] = rng.choice(start.keys, _POOL, p=odds / odds.sum())

    def examples(self, each: float) -> Occurrences:
        """About `each` texts for every label. The old model is to give them their labels."""
        size = self._start.text_size
        room = _MOST_TERMS // (size * len(self._pools))
        owners = np.repeat(np.arange(len(self._pools)), min(max(int(each), _LEAST_EACH), room + 1))
        draws = self._rng.integers(_POOL, size=(len(owners), size))
        keys = np.sort(self._pools[owners[:, None], draws], axis=1)
        first = np.diff(keys, axis=1, prepend=0) != 0
        bounds = np.append(0, first.sum(axis=1).cumsum()).astype(np.int64)
        tf, words = np.ones(bounds[-1], np.float32), np.full(bounds[-1], UNSPELLED, np.int32)
        return Occurrences(keys[first], tf, words, bounds)
