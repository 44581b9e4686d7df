"""From terms to numbers: which features there are, and what each is worth in each text."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from glotta.kernels import Array, float32, kernel, uint64
from glotta.models.classifier.lexicon import distinct, frozen, index, numbers_of
from glotta.models.classifier.tfidf import Weighting
from glotta.models.classifier.vectors import WordVectors, embed
from glotta.training.classifier.terms import Terms

_PRIOR_EXAMPLES = 10  # a term's labels are smoothed as if by this many examples drawn at random


class FeatureCounts(NamedTuple):
    """Features, in how many texts each is, and of what kind."""

    keys: Array
    counts: Array
    is_pair: Array
    is_gram: Array

    @classmethod
    def of(cls, terms: Terms) -> Self:
        """An n-gram counts once for each word of a text that has it."""
        is_gram = np.ones(len(terms.parts), bool)
        is_gram[terms.part_bounds[:-1]] = False
        counts, is_pair = map(terms.for_parts, (terms.document_counts(), terms.is_pair))
        return cls.join([cls(terms.parts, counts, is_pair, is_gram)])

    @classmethod
    def join(cls, parts: Iterable[Self]) -> Self:
        whole = cls(*map(np.concatenate, zip(*parts, strict=True)))
        numbers, firsts = distinct(whole.keys)
        return whole.take(firsts)._replace(counts=np.bincount(numbers, whole.counts))

    def take(self, chosen: Array) -> Self:
        return type(self)(*(array[chosen] for array in self))

    def commonest(self, most: int) -> Self:
        if len(self.keys) <= most:
            return self
        # Words before the n-grams that they hold, or a rare label could lose all that marks it.
        worth = self.counts * np.where(self.is_pair | self.is_gram, 1, 3)
        return self.take(np.argsort(-worth, kind="stable")[:most])


class Design(NamedTuple):
    """Texts as numbers. A text has values for terms, and a term has shares for features."""

    terms: Array
    values: Array
    bounds: Array
    features: Array
    shares: Array
    feature_bounds: Array
    vectors: Array  # a row for each text


class FeatureSpace:
    """The features of a model in training. `folded` marks words whose rows hold their n-grams'."""

    def __init__(self, keys: Array, folded: Array, vectors: WordVectors) -> None:
        self.keys, self.folded, self.vectors = keys, folded, vectors
        self._slots, self._vector_slots = index(frozen(keys)), index(vectors.keys)

    def find(self, keys: Array) -> Array:
        return numbers_of(self._slots, frozen(keys))

    def embed(self, terms: Terms) -> Array:
        rows = numbers_of(self._vector_slots, frozen(terms.keys))
        return _embed_all(*self.vectors[1:], rows[terms.numbers], terms.tf, terms.bounds)

    def design(self, terms: Terms, vectors: Array, idf: Array, weighting: Weighting) -> Design:
        """The values that the scorer will give these texts. `vectors` are from `embed`."""
        unseen = weighting.unseen_idf, weighting.unseen_idf * weighting.pair_weight
        numbers = np.array([*unseen, weighting.gram_weight], np.float32)
        vectors = vectors * np.float32(weighting.vector_weight)
        return _design(terms, self.find(terms.parts), idf, self.folded, numbers, vectors)


def relevance(terms: Terms, members: Array, chosen: Array) -> Array:
    """How much each term tells of the labels in the chosen texts, against a term that is met once.

    It is the root of the KL divergence of the term's labels from those of all texts.
    """
    labels = members[chosen].astype(np.int64)
    texts, places = np.nonzero((labels >= 0) | (np.arange(labels.shape[1]) == 0))
    labels = labels[texts, places] + 1  # a text with no label counts as having one of its own
    order = np.argsort(labels, kind="stable")
    starts = np.append(0, np.cumsum(np.bincount(labels))).astype(np.int64)
    divergences, totals = _divergences(terms, chosen[texts[order]], starts)
    roots = np.sqrt(divergences.clip(0))
    once = np.median(roots[totals == 1]) if (totals == 1).any() else 0
    return np.where(totals > 0, roots / once + 0.05, 1) if once > 1e-4 else np.ones_like(roots)


@kernel
def _divergences(terms: Terms, texts: Array, starts: Array) -> tuple[Array, Array]:
    """`texts` are in order of label, and `starts` tell where each label's begin."""
    size, numbers, bounds = len(terms.is_pair), terms.numbers, terms.bounds
    totals, counts, met = np.zeros(size), np.zeros(size), np.empty(size + 1, np.int64)
    sums, covered = np.zeros(size), np.zeros(size)
    for label in range(len(starts) - 1):
        count = 0
        for text in texts[starts[label] : starts[label + 1]]:
            for term in numbers[bounds[text] : bounds[text + 1]]:
                met[count] = term
                count += counts[uint64(term)] == 0
                counts[uint64(term)] += 1
        prior = (starts[label + 1] - starts[label]) / len(texts)
        for term in met[:count]:
            smoothed = counts[term] + _PRIOR_EXAMPLES * prior
            sums[term] += smoothed * np.log(smoothed / prior)
            totals[term] += counts[term]
            covered[term] += prior
            counts[term] = 0
    for term in range(size):
        rest = (1 - covered[term]) * _PRIOR_EXAMPLES * np.log(_PRIOR_EXAMPLES)
        whole = totals[term] + _PRIOR_EXAMPLES
        sums[term] = (sums[term] + rest) / whole - np.log(whole)
    return sums, totals


@kernel
def _embed_all(rows: Array, scales: Array, words: Array, tf: Array, bounds: Array) -> Array:
    vectors = np.empty((len(bounds) - 1, rows.shape[1]), np.float32)
    spare = np.empty(len(tf), np.float32)
    for text in range(len(vectors) if rows.shape[1] else 0):
        start, end = bounds[text], bounds[text + 1]
        embed(rows, scales, words[start:end], tf[start:end], spare, vectors[text])
    return vectors


@kernel
def _design(
    terms: Terms, found: Array, idf: Array, folded: Array, numbers: Array, vectors: Array
) -> Design:
    """`found` has each part's feature. What has none counts in the lengths, and is then dropped."""
    unseen, unseen_pair, gram_weight = numbers[0], numbers[1], numbers[2]
    features, shares = np.empty(len(found), np.uint32), np.empty(len(found), np.float32)
    feature_bounds = np.zeros(len(terms.part_bounds), np.uint32)
    worth = np.empty(len(terms.is_pair), np.float32)
    size = 0
    for term in range(len(worth)):
        start, end = terms.part_bounds[term], terms.part_bounds[term + 1]
        own = found[start]
        worth[term] = idf[own] if own >= 0 else unseen_pair if terms.is_pair[term] else unseen
        square = float32(0)
        for at in range(start + 1, end):
            square += (idf[found[at]] if found[at] >= 0 else unseen) ** 2
        for at in range(start, start + 1 if own >= 0 and folded[own] else end):
            if found[at] >= 0:
                features[size] = found[at]
                shares[size] = 1 if at == start else gram_weight * idf[found[at]] / np.sqrt(square)
                size += 1
        feature_bounds[term + 1] = size
    kept, values = np.empty(len(terms.tf) + 1, np.uint32), np.empty(len(terms.tf) + 1, np.float32)
    bounds = np.zeros(len(terms.bounds), np.int64)
    size = 0
    for text in range(len(bounds) - 1):
        square = float32(0)
        for at in range(terms.bounds[text], terms.bounds[text + 1]):
            term = uint64(terms.numbers[at])
            kept[size], values[size] = term, terms.tf[at] * worth[term]
            square += values[size] * values[size]
            size += feature_bounds[term + uint64(1)] > feature_bounds[term]
        bounds[text + 1] = size
        for at in range(bounds[text], size):
            values[at] /= np.sqrt(square)
    return Design(kept, values, bounds, features, shares, feature_bounds, vectors)
