"""Making probabilities match how often the answers are right, on text that was held out."""

import numpy as np

from glotta.kernels import Array

_LEAST, _MOST = 0.1, 10.0
_ROUNDS = 12
_DOUBT = 0.01  # the share of labels that may be wrong, which must not flatten all the others


def log_loss(logits: Array, labels: Array) -> float:
    """The mean of minus the log probability of the true labels, with room for wrong labels."""
    shares = np.exp(logits - logits.max(axis=1, keepdims=True))
    true = shares[np.arange(len(labels)), labels] / shares.sum(axis=1)
    return float(-np.log((1 - _DOUBT) * true + _DOUBT / logits.shape[1]).mean())


def fit_logit_scale(logits: Array, labels: Array, offsets: Array | float = 0) -> float:
    """The factor on the logits at which the mean confidence equals the share of right answers."""
    low, high = _LEAST, _MOST
    for _ in range(_ROUNDS):
        middle = (low * high) ** 0.5
        scaled = logits * middle + offsets
        confidence = 1 / np.exp(scaled - scaled.max(axis=1, keepdims=True)).sum(axis=1)
        # Laplace's rule, so that a few right answers do not pass for certainty.
        accuracy = ((scaled.argmax(axis=1) == labels).sum() + 1) / (len(labels) + 2)
        low, high = (low, middle) if confidence.mean() > accuracy else (middle, high)
    return float((low * high) ** 0.5)
