"""A linear SVM for each label against the rest, by dual coordinate descent (Hsieh et al. 2008).

The loss is the squared hinge. All labels share each pass over an example's features.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from glotta.kernels import Array, float32, inner, kernel, uint64
from glotta.models.classifier.terms import add_up
from glotta.models.classifier.vectors import add_products
from glotta.training.classifier.design import Design

_BIAS_SQUARE = np.float32(0.05)  # the bias is the weight of a feature that has this square
_MOST_RIVALS = 40  # wrong labels that one example may push against at a time


class Parameters(NamedTuple):
    weights: Array  # features by labels
    vector_weights: Array  # labels by the vectors' width
    bias: Array


class Duals(NamedTuple):
    """For each example, the labels whose dual variables are not 0, and those times their sign."""

    labels: Array
    values: Array

    @classmethod
    def zeros(cls, examples: int, label_count: int, most_labels: int) -> Self:
        shape = examples, min(label_count, most_labels + _MOST_RIVALS)
        return cls(np.zeros(shape, np.uint16), np.zeros(shape, np.float32))


class Costs(NamedTuple):
    """What a mistake costs: the example's cost, times the label's where it should have held."""

    members: Array  # the labels of each example, padded with -1
    of_examples: Array
    of_labels: Array


@inner
def _merge(design: Design, text: int, sums: Array, features: Array, values: Array) -> int:
    """List a text's features, each once, and give their number. `sums` is left as zeros."""
    terms, worth, bounds, parts, shares, part_bounds, _ = design
    count = uint64(0)
    for at in range(bounds[text], bounds[text + 1]):
        term, value = terms[uint64(at)], worth[uint64(at)]
        for part in range(uint64(part_bounds[term]), uint64(part_bounds[term + uint64(1)])):
            feature = features[count] = parts[part]
            count += uint64(sums[feature] == 0)
            sums[feature] += value * shares[part]
    for at in range(count):
        values[at], sums[features[at]] = sums[features[at]], 0
    return int(count)


@inner
def _score(params: Parameters, features: Array, values: Array, vector: Array, scores: Array) -> Any:
    """Write the score of each label. Gives the squared length of the example."""
    weights, vector_weights, bias = params
    square = _BIAS_SQUARE
    for label in range(len(scores)):
        scores[label] = bias[label]
    for at in range(len(values)):
        square += values[at] * values[at]
    add_up(weights, features, values, scores)
    add_products(vector_weights, vector, scores)
    for axis in range(len(vector)):
        square += vector[axis] * vector[axis]
    return square


@kernel
def descend(params: Parameters, design: Design, costs: Costs, duals: Duals, order: Array) -> float:
    """Solve for the dual variables of each example in `order`. Gives the summed loss."""
    weights, _, bias = params
    sums, room = np.zeros(len(weights), np.float32), len(weights) + 1
    features, values = np.empty(room, np.uint32), np.empty(room, np.float32)
    scores, old, new = np.empty_like(bias), np.zeros_like(bias), np.empty_like(bias)
    changed, loss = np.empty(len(bias) + 1, np.uint32), 0.0
    for text in order:
        size, vector = _merge(design, text, sums, features, values), design.vectors[text]
        square = _score(params, features[:size], values[:size], vector, scores)
        labels, own = duals.labels[text], duals.values[text]
        for place in range(len(own)):
            old[labels[place]] += own[place]
        loss += _solve(costs, text, square, scores, old, new)
        _keep_largest(new, labels, own)
        count = 0
        for label in range(len(bias)):
            new[label], old[label], changed[count] = new[label] - old[label], 0, label
            count += new[label] != 0
        if count:
            _move(params, features[:size], values[:size], vector, changed[:count], new)
    return loss


@inner
def _solve(costs: Costs, text: int, square: Any, scores: Array, old: Array, new: Array) -> Any:
    """Write the best dual variables for one example, given the others'. Gives its loss."""
    damping, loss = float32(0.5) / costs.of_examples[text], float32(0)
    for label in range(len(new)):
        free = (square * old[label] - scores[label] - float32(1)) / (square + damping)
        new[label] = min(free, float32(0))
    for label in costs.members[text]:
        if label >= 0:
            free = square * old[label] - scores[label] + float32(1)
            new[label] = max(free / (square + damping / costs.of_labels[label]), float32(0))
            loss += max(float32(1) - scores[label], float32(0)) ** 2
    return loss


@inner
def _keep_largest(new: Array, labels: Array, values: Array) -> None:
    """Store the variables that are not 0. If there is no room, the weakest rivals become 0."""
    floor, count = float32(0), len(new)
    while count > len(values):
        count = 0
        for label in range(len(new)):
            new[label] = float32(0) if floor < new[label] < 0 else new[label]
            count += new[label] != 0
        floor = float32(1.5) * floor - float32(1e-4)
    values[:], count = 0, 0
    for label in range(len(new)):
        if new[label] != 0:
            labels[count], values[count] = label, new[label]
            count += 1


@inner
def _move(
    params: Parameters, features: Array, values: Array, vector: Array, changed: Array, steps: Array
) -> None:
    weights, vector_weights, bias = params
    if len(changed) * 6 < len(steps) or len(steps) < 8:
        for label in changed:
            step = steps[label]
            for at in range(len(features)):
                weights[features[at], label] += step * values[at]
    else:
        for at in range(len(features)):
            row, value = weights[features[at]], values[at]
            for label in range(len(steps)):
                row[label] += value * steps[label]
    for label in changed:
        row, step = vector_weights[label], steps[label]
        bias[label] += _BIAS_SQUARE * step
        for axis in range(len(vector)):
            row[axis] += step * vector[axis]


@kernel
def all_scores(params: Parameters, design: Design, texts: Array) -> Array:
    sums, room = np.zeros(len(params.weights), np.float32), len(params.weights) + 1
    features, values = np.empty(room, np.uint32), np.empty(room, np.float32)
    scores = np.empty((len(texts), len(params.bias)), np.float32)
    for at, text in enumerate(texts):
        size = _merge(design, text, sums, features, values)
        _score(params, features[:size], values[:size], design.vectors[text], scores[at])
    return scores


@kernel
def fold(weights: Array, design: Design, terms: Array, sign: float) -> None:
    """Add to each of these words' rows those of its n-grams, or with a sign of -1 take them out."""
    for term in terms:
        start = design.feature_bounds[term]
        row = weights[design.features[start]]
        for at in range(start + 1, design.feature_bounds[term + 1]):
            gram, share = weights[design.features[at]], float32(sign * design.shares[at])
            for label in range(len(row)):
                row[label] += share * gram[label]


@kernel
def quantize(weights: Array) -> tuple[Array, Array]:
    """The weights in eight bits, and a scale for each row."""
    rounded, scales = np.zeros(weights.shape, np.int8), np.empty(len(weights), np.float32)
    for feature in range(len(weights)):
        row, top = weights[feature], np.int32(0)
        for label in range(len(row)):  # by their bits, since integer maxima vectorise
            top = max(top, np.int32(np.float32(row[label]).view(np.int32) & 0x7FFFFFFF))
        scale = scales[feature] = np.int32(top).view(np.float32) / float32(127)
        for label in range(len(row) if scale > 1e-12 else 0):
            rounded[feature, label] = np.int32(np.rint(row[label] / scale))
    return rounded, scales
