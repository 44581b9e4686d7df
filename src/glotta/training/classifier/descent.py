"""The kernels that train a bag of features: counting them, and gradient descent."""

from typing import Any, NamedTuple

import numpy as np

from glotta.kernels import Array, float32, inner, kernel, uint64
from glotta.models.classifier.bag import KEYS_PER_WORD, Bag, add_up, feature_keys, most_keys
from glotta.models.classifier.softmax import softmax
from glotta.text.features import Words, split
from glotta.text.folding import folding

_RATE, _BIAS_RATE = np.float32(6.5), np.float32(0.2)
_INERTIA = np.float32(15)  # every sum of squares starts here, so rare features take no giant steps
_MARGIN = 2.5  # the true label must win by this much more, as in a support vector machine
_DROPOUT = 0.18  # the share of an example's features that each step leaves out
_NEGLIGIBLE = np.float32(0.003)  # an error in a probability that is not worth a step


class Parameters(NamedTuple):
    """What descent changes: the weights (features by labels) and their squared gradients."""

    weights: Array
    bias: Array
    squares: Array  # one sum for each feature, and last the bias's


def document_counts(texts: list[str], words_only: bool) -> tuple[Array, Array]:
    """The keys of the texts' features, and in how many texts each occurs."""
    found = _list_keys(*split(texts, folding(letters_only=False)), words_only)
    found.sort()
    return _count_runs(found)


@kernel
def _list_keys(words: Words, firsts: Array, words_only: bool) -> Array:
    """Each feature's key above the number of its text."""
    found, keys = np.empty(most_keys(words), np.int64), np.empty(KEYS_PER_WORD, np.uint32)
    size = 0
    for text in range(len(firsts) - 1):
        first, end = firsts[text], firsts[text + 1]
        for word in range(first, end):
            for number in range(feature_keys(words, first, end, word, words_only, keys)[1]):
                found[size] = np.int64(keys[number]) << 31 | text
                size += 1
    return found[:size]


@kernel
def _count_runs(found: Array) -> tuple[Array, Array]:
    keys, counts = np.empty(len(found), np.uint32), np.empty(len(found), np.int64)
    size = 0
    for at in range(len(found)):
        if at == 0 or found[at] >> 31 != found[at - 1] >> 31:
            keys[size], counts[size] = found[at] >> 31, 1
            size += 1
        elif found[at] != found[at - 1]:
            counts[size - 1] += 1
    return keys[:size], counts[:size]


@kernel
def descend(
    params: Parameters,
    bag: Bag,
    bounds: Array,
    labels: Array,
    order: Array,
    seed: int,
    lr_scale: float,
) -> float:
    """One step of AdaGrad on each example in `order`. Gives the summed loss.

    No step can move a weight by more than _RATE, so the weights stay finite on any data.
    """
    weights, bias, _ = params
    most = (bounds[1:] - bounds[:-1]).max()
    features, values = np.empty(most + 1, np.uint32), np.empty(most + 1, np.float32)
    logits, errors = np.empty_like(bias), np.empty_like(bias)
    wrong = np.empty(len(bias) + 1, np.uint32)
    random, loss = uint64(seed), 0.0
    for example in order:
        size = 0
        for at in range(bounds[example], bounds[example + 1]):
            random = random * uint64(6364136223846793005) + uint64(1442695040888963407)
            features[size] = bag.features[uint64(at)]
            values[size] = bag.values[uint64(at)] * float32(1 / (1 - _DROPOUT))
            size += random >> uint64(48) >= uint64(_DROPOUT * 65536)
        add_up(weights, bias, features[:size], values[:size], logits)
        logits[labels[example]] -= _MARGIN
        softmax(logits, errors)
        loss -= np.log(errors[labels[example]])
        errors[labels[example]] -= 1
        _step(params, features[:size], values[:size], errors, wrong, float32(lr_scale))
    return loss


@inner
def _step(
    params: Parameters, features: Array, values: Array, errors: Array, wrong: Array, lr_scale: Any
) -> None:
    weights, bias, squares = params
    count, square = 0, float32(0)
    for label in range(len(errors)):
        wrong[count] = label
        count += abs(errors[label]) > _NEGLIGIBLE
        square += errors[label] * errors[label]
    if count == 0:
        return
    squares[-1] += square
    for label in range(len(errors)):
        bias[label] -= lr_scale * _BIAS_RATE / np.sqrt(squares[-1] + _INERTIA) * errors[label]
    for at in range(len(features)):
        feature, value = features[at], values[at]
        squares[feature] += square * value * value
        row, size = (
            weights[feature],
            lr_scale * _RATE * value / np.sqrt(squares[feature] + _INERTIA),
        )
        if count * 8 < len(errors):
            for number in range(count):
                row[wrong[number]] -= size * errors[wrong[number]]
        else:
            for label in range(len(errors)):
                row[label] -= size * errors[label]


@kernel
def all_logits(params: Parameters, bag: Bag, bounds: Array) -> Array:
    logits = np.empty((len(bounds) - 1, len(params.bias)), np.float32)
    for text in range(len(logits)):
        start, end = bounds[text], bounds[text + 1]
        features, values = bag.features[start:end], bag.values[start:end]
        add_up(params.weights, params.bias, features, values, logits[text])
    return logits
