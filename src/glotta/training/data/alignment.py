"""Word alignment: IBM Model 1 with a preference for the diagonal, as in fast_align.

Expectation and maximisation run for one target token at a time, over the places where it occurs.
That needs one column of the translation table at once, so memory does not grow with the table.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glotta.kernels import Array, kernel
from glotta.search.protocol import Floats, Ints
from glotta.training.data.sequences import Sequences

_ROUNDS, _ITERATIONS = 2, 3  # over all target tokens, and for each within a round
_PLACES = 1500  # of a target token that are aligned to count its translations
_TENSION = 12.0  # how fast the prior falls away from the diagonal
_SMOOTHING = 2.0  # keeps a rare source token from claiming all that stands beside it


class Links(NamedTuple):
    """Places in the two sides' tokens. A link stands for `weights` occurrences of its target."""

    sources: Ints
    targets: Ints
    posteriors: Floats
    weights: Floats


class Translations(NamedTuple):
    """Pairs of tokens that were linked, in order, and about how often."""

    sources: Ints
    targets: Ints
    counts: NDArray[np.float64]


def count_translations(sources: Sequences, targets: Sequences) -> Translations:
    links, size = align(sources, targets, _PLACES), int(targets.tokens.max()) + 1
    keys = sources.tokens[links.sources].astype(np.int64) * size + targets.tokens[links.targets]
    keys, groups = np.unique(keys, return_inverse=True)
    counts = np.bincount(groups, links.weights).astype(np.float64)
    return Translations(keys // size, keys % size, counts)


def align(sources: Sequences, targets: Sequences, most: int) -> Links:
    """The likeliest source of each target token, at about `most` of its places."""
    counts = np.bincount(targets.tokens)
    strides = counts // most + 1
    places = _every_nth(targets.tokens, strides)
    places = places[np.argsort(targets.tokens[places], kind="stable")]
    tokens = targets.tokens[places]
    pairs = targets.bounds.searchsorted(places, "right") - 1
    shares = (places - targets.bounds[pairs] + 0.5) / targets.lengths(pairs)
    groups = tokens.searchsorted(np.arange(len(counts) + 1))
    spans = sources.bounds[pairs], sources.bounds[pairs + 1]
    totals = np.bincount(sources.tokens).astype(np.float64)
    found, posteriors = np.zeros(len(places), np.int64), np.zeros(len(places), np.float32)
    for _ in range(_ROUNDS):
        totals = _estimate(
            sources.tokens, *spans, shares, groups, strides, totals, found, posteriors
        )
    return Links(found, places, posteriors, strides[tokens].astype(np.float32))


@kernel
def _every_nth(tokens: Array, strides: Ints) -> Ints:
    seen, places = np.zeros_like(strides), []
    for place in range(len(tokens)):
        if seen[tokens[place]] == 0:
            places.append(place)
            seen[tokens[place]] = strides[tokens[place]]
        seen[tokens[place]] -= 1
    return np.array(places, np.int64)


@kernel
def _estimate(
    tokens: Array,
    starts: Ints,
    stops: Ints,
    shares: NDArray[np.float64],
    groups: Ints,
    strides: Ints,
    totals: NDArray[np.float64],
    found: Ints,
    posteriors: Floats,
) -> NDArray[np.float64]:
    """Fill in the links, given how many targets each source token explains. Return those anew."""
    explained, scale = np.zeros_like(totals), 1 / (totals + _SMOOTHING)
    column, counts = np.zeros_like(totals), np.zeros_like(totals)
    scores, met = np.zeros((stops - starts).max()), np.zeros(len(totals), np.int64)
    for target in range(len(groups) - 1):
        size = 0  # of `met`, the source tokens that stand beside this target
        for link in range(groups[target], groups[target + 1]):
            for token in tokens[starts[link] : stops[link]]:
                if column[token] == 0:
                    column[token], met[size] = np.sqrt(scale[token]), token
                    size += 1
        for _ in range(_ITERATIONS):
            for link in range(groups[target], groups[target + 1]):
                start, length = starts[link], stops[link] - starts[link]
                total, best = 1e-30, 0
                for i in range(length):
                    distance = abs((i + 0.5) / length - shares[link])
                    scores[i] = column[tokens[start + i]] / (1 + _TENSION * distance)
                    total, best = total + scores[i], i if scores[i] > scores[best] else best
                for i in range(length):
                    counts[tokens[start + i]] += scores[i] / total
                found[link], posteriors[link] = start + best, scores[best] / total
            for token in met[:size]:
                column[token], counts[token] = counts[token] * scale[token], 0
        for token in met[:size]:
            explained[token] += column[token] / scale[token] * strides[target]
            column[token] = 0
    return explained
