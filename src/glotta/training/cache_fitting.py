"""Fits a language model's cache to validation text, by maximum likelihood."""

import numpy as np

from glotta.models.language_model.cache import MOST_LOGIT, WINDOW, History, NeuralCache
from glotta.models.language_model.model import LanguageModel
from glotta.search.protocol import Floats, Ints
from glotta.text.tokenizers import END

# Where the fit starts, and is drawn toward: one head that looks for like contexts, and a broad one.
_START = np.array([[-10, 8, -0.3, -3, 1, 0], [-10, 3, -0.5, -3, 0, 0.3]], np.float32)
_PULL = np.array([0.1, 0.1, 1, 0.3, 0.3, 10], np.float32)
_STREAM = 4000  # tokens, at least, that are read as one text
_ALONE = 4  # one place in so many sees only its own line, as `score` does
_ROUNDS = 12
_LEAST_GAIN = 2e-4  # in log-probability a token


def fit_cache(model: LanguageModel, tokens: Ints, counts: Ints, places: int) -> NeuralCache | None:
    """The cache that suits about `places` of these tokens best, unless none helps.

    `counts` are those of the tokens in the training data.
    """
    rarity = np.log((counts.sum() + 1) / (counts + 1)).astype(np.float32)
    sample = _Sample(model, NeuralCache(_START, rarity), tokens, places)
    coefficients, pull = _START, np.tile(_PULL, len(_START))
    best, gradients = sample.gain(coefficients)
    for _ in range(_ROUNDS):
        # The gradients' outer product stands in for the curvature (Berndt, Hall, Hall and Hausman).
        gradient = gradients.sum(0) - pull * (coefficients - _START).ravel()
        step = np.linalg.solve(gradients.T @ gradients + np.diag(pull), gradient)
        for size in 1, 0.3, 0.1:
            tried = (coefficients + size * step.reshape(_START.shape)).astype(np.float32)
            gain, tried_gradients = sample.gain(tried)
            if gain > best:
                break
        else:
            break
        coefficients, gradients, best, earlier = tried, tried_gradients, gain, best
        if best < earlier + _LEAST_GAIN:
            break
    # By chance alone, each coefficient gains about a half in all the places together.
    return NeuralCache(coefficients, rarity) if best * len(gradients) > _START.size else None


class _Sample:
    """N places in the text, each with the features (N, F, K) of the K tokens before it."""

    def __init__(self, model: LanguageModel, cache: NeuralCache, tokens: Ints, places: int) -> None:
        count = max(1, len(tokens) // _STREAM)
        streams = tokens[: len(tokens) // count * count].astype(np.int64).reshape(count, -1)
        contexts = model.stepper.start.repeat(count, axis=0)
        read = model.stepper.read(contexts, streams.tolist())
        hidden = np.concatenate([stretch.hidden for stretch in read], axis=1)
        chosen = np.arange(1, streams.shape[1], max(1, streams.size // places))
        back = chosen[:, None] - np.arange(1, min(WINDOW, streams.shape[1]) + 1)
        inside, back = back >= 0, back.clip(0)
        alone = np.arange(len(chosen))[:, None] % _ALONE == 0
        self._parts = []
        for stream, own in zip(streams, hidden, strict=True):
            history = History.empty(1, own.shape[1]).extended(own[None], stream[None], 0)
            features, shape = cache.features(history, chosen)[0], (1, len(chosen), len(stream))
            features = [np.take_along_axis(np.broadcast_to(f, shape)[0], back, 1) for f in features]
            seen = inside & ~(alone & ((stream[back] == END).cumsum(1) > 0))
            same = seen & (stream[back] == stream[chosen, None])
            network = np.exp(model.softmax.log_probs(own[chosen], stream[chosen]), dtype=np.float64)
            self._parts.append((np.stack(features, axis=1), seen[:, None], same[:, None], network))

    def gain(self, coefficients: Floats) -> tuple[float, Floats]:
        """What the cache adds to the mean log-probability, and the gradient at each place."""
        gains, gradients = [], []
        for features, seen, same, network in self._parts:
            weights = np.exp(np.minimum(coefficients @ features, MOST_LOGIT)) * seen
            votes = weights * same
            total, own = 1 + weights.sum((1, 2)), network + votes.sum((1, 2))
            gains.append(np.log(own / total / network))
            votes /= np.maximum(own, 1e-30).astype(np.float32)[:, None, None]
            votes -= weights / total[:, None, None]
            gradients.append((votes @ features.transpose(0, 2, 1)).reshape(len(own), -1))
        return float(np.concatenate(gains).mean()), np.concatenate(gradients)
