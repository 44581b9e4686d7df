"""Making probabilities match how often the answers are right, on text that was held out."""

from dataclasses import replace

import numpy as np

from glotta.kernels import Array
from glotta.models.classifier.tagging import Tagging, evidence

_LEAST, _MOST = 0.1, 20.0
_ROUNDS = 12
_DOUBT = 0.01  # the share of labels that may be wrong, which must not flatten all the others
PRIOR_SHIFT, _SHIFTS = 0.04, np.linspace(-0.04, 0.2, 25)
_SHIFT_BLUR, _SHIFT_DOUBT, _RAREST = 0.02, 5, 4
_SLOPE_PULL, _OFFSET_PULL, _F1_PULL = 0.5, 1.0, 4
_MICRO_WEIGHT = 3  # against macro F1, in the choice of thresholds
_LEAST_SLOPES = 0.5, 0.5, -2  # a higher score is never less likely


def log_losses(logits: Array, labels: Array) -> Array:
    """Minus the log probability of each true label, with room for wrong labels."""
    shares = np.exp(logits - logits.max(axis=1, keepdims=True))
    true = shares[np.arange(len(labels)), labels] / shares.sum(axis=1)
    losses: Array = -np.log((1 - _DOUBT) * true + _DOUBT / logits.shape[1])
    return losses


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


def commonness(counts: Array) -> Array:
    """The log of each label's count, less for the rarest, which the SVM holds back most."""
    found: Array = np.log(counts.clip(1)) - _RAREST / counts.clip(1)
    return np.asarray(found - found.mean(), np.float32)


def prior_shift(scores: Array, labels: Array, common: Array) -> float:
    """How much of its `commonness` to take from a label's score, so that rare ones can win.

    It is the amount with the best sum of accuracy and macro F1, smoothed over its neighbours.
    The fewer examples the rare labels have, the nearer it stays to PRIOR_SHIFT.
    """
    if np.ptp(common) < 0.2:
        return PRIOR_SHIFT
    size, merits = len(common), []
    true = np.bincount(labels, minlength=size)
    for shift in _SHIFTS:
        answers = (scores - np.float32(shift) * common).argmax(axis=1)
        right = np.bincount(answers[answers == labels], minlength=size)
        f1 = 2 * right[true > 0] / (true + np.bincount(answers, minlength=size))[true > 0]
        merits.append(right.sum() / len(labels) + f1.mean())
    near = np.exp(-0.5 * np.square((_SHIFTS[:, None] - _SHIFTS) / _SHIFT_BLUR))
    noise = np.sqrt((1 / true[true > 0]).sum()) / (true > 0).sum()  # of macro F1, up to a factor
    doubt = np.abs(_SHIFTS - PRIOR_SHIFT) * _SHIFT_DOUBT * noise
    return float(_SHIFTS[(near @ merits / near.sum(axis=1) - doubt).argmax()])


def fit_tagging(scores: Array, truth: Array, prior: Tagging) -> tuple[Tagging, Array]:
    """Logistic regression that stays near `prior` where data is scant, and its probabilities."""
    clues = np.stack(evidence(scores), dtype=np.float32)
    slopes, offsets = prior.slopes.astype(float), prior.offsets.astype(float)
    for _ in range(_ROUNDS):
        shares = _sigmoid(np.tensordot(slopes.astype(np.float32), clues, 1) + offsets)
        errors, curved = shares - truth, clues * (spread := shares * (1 - shares))
        # Newton's step. The offsets' block of the Hessian is diagonal, so they are eliminated.
        diagonal, cross = spread.sum(axis=0) + _OFFSET_PULL, curved.sum(axis=1)
        corner = np.tensordot(curved, clues, ((1, 2), (1, 2))) + _SLOPE_PULL * np.eye(len(slopes))
        by_offset = errors.sum(axis=0) + _OFFSET_PULL * (offsets - prior.offsets)
        by_slope = np.tensordot(clues, errors, 2) + _SLOPE_PULL * (slopes - prior.slopes)
        scaled = cross / diagonal
        step = np.linalg.solve(corner - scaled @ cross.T, by_slope - scaled @ by_offset)
        shift = (by_offset - step @ cross) / diagonal
        size = max(np.abs(step).max(), np.abs(shift).max())
        slopes = np.maximum(slopes - step / max(size, 1), _LEAST_SLOPES)
        offsets -= shift / max(size, 1)
        if size < 0.02:
            break
    shares = _sigmoid(np.tensordot(slopes.astype(np.float32), clues, 1) + offsets)
    thresholds = _thresholds(shares, truth)
    return replace(prior, slopes=slopes, offsets=offsets, thresholds=thresholds), shares


def _sigmoid(odds: Array) -> Array:
    shares: Array = 1 / (1 + np.exp(-odds.astype(np.float32).clip(-30, 30)))
    return shares


def _thresholds(shares: Array, truth: Array) -> Array:
    """Those that give the best weighted sum of micro and macro F1.

    For true probabilities, the best threshold is half the F1 that it gives (Lipton et al. 2014).
    That rests on far more examples than a search among each label's scores would.
    """
    thresholds = np.full(shares.shape[1], 0.3)
    for _ in range(4):
        chosen = shares >= thresholds
        right, sizes = 2 * (chosen & truth).sum(axis=0), chosen.sum(axis=0) + truth.sum(axis=0)
        micro = (right.sum() + 1) / (sizes.sum() + 2)
        own = (right + _F1_PULL * micro) / (sizes + _F1_PULL)
        own_share = 1 / (1 + _MICRO_WEIGHT * len(sizes) * (sizes + 1) / (sizes + 1).sum())
        thresholds = (own_share * own + (1 - own_share) * micro) / 2
    return thresholds
